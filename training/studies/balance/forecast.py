"""The defenders' score between people, from the games of a field of uneven, fallible programs.

The field's log-odds become people's by two slopes: one for a lead of the attackers, and one for a
lead of the defenders. The second is the smaller. A short search defends well, since the king wins
by tactics, and attacks badly, since a blockade takes a plan. People have that plan.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tafl_env import InputError, Rules
from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import read_toml
from training.stats.intervals import Z_95
from training.studies.balance.plan import MOST_EXTRA_GAMES
from training.studies.driver import Bench, scratch_bench
from training.studies.games import FIELD, play_field
from training.studies.results import Result

FORECAST_FORMAT = 1
LEVEL = 0.9  # of a forecast's interval
_TALLY = 200  # the interval is for people's score over so many games
_PRIOR_SLOPE, _PRIOR_SPREAD = 1.0, 0.5  # until people's games say otherwise, the field is right
_FIT_STEPS = 50
_LEAST_SCATTER = 0.01**2


class AtRating(Result):
    elo: int
    defenders_score: float
    interval: list[float]


class Forecast(Result):
    """The defenders' score between people."""

    defenders_score: float
    interval: list[float]
    level: float
    beyond_fit: bool
    field_score: float
    field_games: int
    by_rating: list[AtRating]


@dataclass(frozen=True)
class Known:
    """A variant that people have played. Both scores are the defenders'."""

    fingerprint: str
    people: float
    people_games: int
    field: float
    field_games: int


def _odds(score: float, games: int) -> tuple[float, float]:
    """Log-odds and their variance. Two imagined wins a side keep a clean sweep finite."""
    imagined = Z_95**2 / 2
    won, lost = score * games + imagined, (1 - score) * games + imagined
    return math.log(won / lost), 1 / won + 1 / lost


def _score(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


def _leads(odds: Any) -> NDArray[np.float64]:
    return np.stack([np.minimum(odds, 0), np.maximum(odds, 0)], axis=-1)


class Fit:
    """A regression in log-odds. Variants scatter around it by more than their games' noise."""

    def __init__(self, known: Sequence[Known]) -> None:
        from scipy.special import stdtrit  # slow to import

        field, field_noise = np.array([_odds(k.field, k.field_games) for k in known]).T
        people, people_noise = np.array([_odds(k.people, k.people_games) for k in known]).T
        leads, prior, free = _leads(field), np.eye(2) / _PRIOR_SPREAD**2, len(known) - 2
        self.slopes, self.scatter = np.full(2, _PRIOR_SLOPE), 1.0
        for _ in range(_FIT_STEPS):
            noise = people_noise + field_noise * self.slopes[(field > 0).astype(int)] ** 2
            weights = 1 / (self.scatter + noise)
            self._doubt = np.linalg.inv((leads.T * weights) @ leads + prior)
            self.slopes = self._doubt @ (leads.T @ (weights * people) + prior.sum(1) * _PRIOR_SLOPE)
            # As Paule and Mandel do: the scatter at which the misses are as large as expected.
            excess = weights @ (people - leads @ self.slopes) ** 2 / free
            self.scatter = max(self.scatter * excess, _LEAST_SCATTER)
        self._range = field.min(), field.max()
        self._reach = float(stdtrit(free, (1 + LEVEL) / 2))

    def predict(self, score: float, games: int) -> dict[str, Any]:
        """Past the fitted leads, the slope may be anything from its own to the prior's."""
        odds, noise = _odds(score, games)
        inside = float(np.clip(odds, *self._range))
        leads, beyond = _leads(inside), odds - inside
        line = _leads(odds) @ self.slopes
        turn = _leads(beyond) @ (_PRIOR_SLOPE - self.slopes)
        variance = self.scatter + leads @ self._doubt @ leads + 4 / _TALLY
        ends = []
        for way in (-1, 1):
            shaken = _leads(odds + way * self._reach * math.sqrt(noise)) @ self.slopes
            margin = math.hypot(self._reach * math.sqrt(variance), shaken - line)
            ends.append(_score(line + way * (margin + max(way * turn, 0))))
        return {
            "defenders_score": _score(line + turn / 2),
            "interval": ends,
            "level": LEVEL,
            "beyond_fit": abs(beyond) > math.sqrt(noise),
            "field_score": score,
            "field_games": games,
        }


@cache
def known_results() -> tuple[Known, ...]:
    rows = read_toml(CONFIGS / "forecast.toml", FORECAST_FORMAT)["known"]
    return tuple(Known(**row) for row in rows)


@cache
def _fit_without(fingerprint: str) -> Fit:
    return Fit([known for known in known_results() if known.fingerprint != fingerprint])


def forecast(rules: Rules, scores: Sequence[float]) -> dict[str, Any]:
    """From the field's games. People's results under these very rules are left out of the fit."""
    return _fit_without(rules.fingerprint).predict(float(np.mean(scores)), len(scores))


def measure_forecast(bench: Bench, rules: Rules, games: int, seed: int) -> Forecast | None:
    series = bench.series("field", rules=rules.fingerprint, seed=seed, nodes=FIELD)
    rows = series.first(games, partial(play_field, rules, seed))
    return Forecast(**forecast(rules, [row["score"] for row in rows]), by_rating=[])


def people_score(score: float, elo: int) -> float:
    """The defenders' score between people of a rating, from that of `human:` against itself."""
    return score


def track_record() -> dict[str, Any]:
    """How the forecast does on each known variant, when that one is left out of the fit."""
    errors, covered = [], 0
    for known in known_results():
        found = _fit_without(known.fingerprint).predict(known.field, known.field_games)
        errors.append(abs(found["defenders_score"] - known.people))
        covered += found["interval"][0] <= known.people <= found["interval"][1]
    return {"variants": len(errors), "mean_error": float(np.mean(errors)), "covered": covered}


def forecast_people(
    variant: str | os.PathLike[str] | Rules,
    *,
    games: int = 400,
    seed: int = 0,
    workers: int | None = None,
) -> Forecast | None:
    """The defenders' score between people, as a study gives it. It writes no file."""
    rules = Rules.load(variant)
    if not 1 <= games <= MOST_EXTRA_GAMES:
        raise InputError(f"a forecast has from 1 to {MOST_EXTRA_GAMES:,} games, not {games}")
    with scratch_bench(workers) as bench:
        return measure_forecast(bench, rules, games, seed)
