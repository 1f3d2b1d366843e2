"""The defenders' score between people, from the games of the human model against itself.

Those games, the *field*, give a level and a trend with rating, both in log-odds. Two regressions
over the variants that people have played turn them into people's. See docs/people.md.
"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from agents.human import USUAL_ELO, Human
from agents.specs import parse_spec
from tafl_env import Game, InputError, Rules, Side
from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import read_toml
from training.arena.games import play_out
from training.stats.logistic import fit_logistic
from training.studies.balance.plan import MOST_EXTRA_GAMES
from training.studies.driver import Bench, Row, scratch_bench
from training.studies.games import WINNERS
from training.studies.results import Result

FORECAST_FORMAT = 2
FORECAST_FILE = CONFIGS / "forecast.toml"
LEVEL = 0.9  # of a forecast's interval
RATINGS = (1700, 1400, 2000)  # of the field, in turn
_ELO_SCALE = 300  # a trend is the change over so many points
_TALLY = 100  # an interval is for people's score over so many games
_MAX_PLIES = 600
_SWEEP_LOGITS = 2.0  # the spread of a prior that keeps a clean sweep finite
# Normal priors of a slope and a constant: their means, and their spreads.
_LEVEL_PRIOR = (1, 0), (0.5, 0.3)
_TREND_PRIOR = (0.5, 0), (0.5, 0.3)
_LEAST_SCATTER = 0.1**2
_FIT_STEPS = 30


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


class Lean(NamedTuple):
    """What some games show of the defenders' log-odds. A noise is a variance."""

    score: float
    games: int
    level: float  # at the usual rating
    level_noise: float
    trend: float
    trend_noise: float

    @property
    def noisy_level(self) -> tuple[float, float]:
        return self.level, self.level_noise

    @property
    def noisy_trend(self) -> tuple[float, float]:
        return self.trend, self.trend_noise


@dataclass(frozen=True)
class Known:
    """A variant that people have played. The model that played its field may have `seen` it."""

    name: str
    fingerprint: str
    family: int  # variants that share their openings are left out together
    seen: bool
    people: Lean
    field: Lean


def lean_of(ratings: Sequence[float], scores: Sequence[float]) -> Lean:
    design = np.column_stack([np.ones(len(scores)), _skill(np.array(ratings))])
    fit = fit_logistic(design, np.array(scores), np.zeros(len(scores)), prior_logits=_SWEEP_LOGITS)
    (level, trend), noises = fit.coefficients.tolist(), fit.plain.diagonal().tolist()
    return Lean(float(np.mean(scores)), len(scores), level, noises[0], trend, noises[1])


def _skill(elo: Any) -> Any:
    return (elo - USUAL_ELO) / _ELO_SCALE


def _score(odds: float) -> float:
    return (1 + math.tanh(odds / 2)) / 2


class _Line:
    """People's figure by the field's. Variants scatter around it by more than their noise."""

    def __init__(self, rows: Sequence[Sequence[float]], prior: Any) -> None:
        """A row is people's figure and its noise, and then the field's."""
        people, noise, self.fields, field_noise = np.array(rows).T
        terms, (means, spreads) = (
            np.column_stack([self.fields, np.ones(len(rows))]),
            np.array(prior),
        )
        self.slope, self._scatter = means[0], 1.0
        for _ in range(_FIT_STEPS):
            trust = 1 / (self._scatter + noise + field_noise * self.slope**2)
            self._doubt = np.linalg.inv((terms.T * trust) @ terms + np.diag(spreads**-2))
            weights = self._doubt @ (terms.T @ (trust * people) + means / spreads**2)
            self.slope, self.constant = weights.tolist()
            # As Paule and Mandel do: the scatter at which the misses are as large as expected.
            excess = trust @ (people - terms @ weights) ** 2 / (len(rows) - 2)
            self._scatter = max(self._scatter * excess, _LEAST_SCATTER)

    def predict(self, field: float, noise: float) -> tuple[float, float]:
        """A mean and a variance."""
        variance = self._scatter + [field, 1] @ self._doubt @ [field, 1] + noise * self.slope**2
        return self.constant + self.slope * field, float(variance)


class Fit:
    def __init__(self, known: Sequence[Known]) -> None:
        self.level = _Line(
            [k.people.noisy_level + k.field.noisy_level for k in known], _LEVEL_PRIOR
        )
        self.trend = _Line(
            [k.people.noisy_trend + k.field.noisy_trend for k in known], _TREND_PRIOR
        )
        normal, free = NormalDist().inv_cdf((1 + LEVEL) / 2), len(known) - 2
        self._reach = normal + (normal**3 + normal) / (4 * free)  # nearly Student's t

    def at(self, field: Lean, elo: int) -> AtRating:
        """Past the fitted leads, the slope may be anything from its own to 1."""
        level, level_variance = self.level.predict(*field.noisy_level)
        trend, trend_variance = self.trend.predict(*field.noisy_trend)
        turn = self._beyond(field) * (1 - self.level.slope)
        odds = level + trend * _skill(elo)
        variance = level_variance + trend_variance * _skill(elo) ** 2
        score = _score(odds + turn / 2)
        margin = self._reach * math.sqrt(variance + 1 / (_TALLY * score * (1 - score) + 1))
        ends = [_score(odds + way * (margin + max(way * turn, 0))) for way in (-1, 1)]
        return AtRating(elo=elo, defenders_score=score, interval=ends)

    def predict(self, field: Lean) -> Forecast:
        usual = self.at(field, USUAL_ELO)
        return Forecast(
            defenders_score=usual.defenders_score,
            interval=usual.interval,
            level=LEVEL,
            beyond_fit=abs(self._beyond(field)) > math.sqrt(field.level_noise),
            field_score=field.score,
            field_games=field.games,
            by_rating=[self.at(field, elo) for elo in sorted(RATINGS)],
        )

    def _beyond(self, field: Lean) -> float:
        fitted = self.level.fields
        return float(field.level - np.clip(field.level, fitted.min(), fitted.max()))


@cache
def known_results() -> tuple[Known, ...]:
    rows = read_toml(FORECAST_FILE, FORECAST_FORMAT)["known"]
    return tuple(Known(**row | {k: Lean(*row[k]) for k in ("people", "field")}) for row in rows)


@cache
def _fit_without(fingerprint: str) -> Fit:
    return Fit([known for known in known_results() if known.fingerprint != fingerprint])


def play_people(rules: Rules, seed: int, numbers: range, weights: Path | None = None) -> list[Row]:
    """Games of the field. Each depends on the seed and its number alone."""
    players, rows = [Human(rules, elo=elo, weights=weights) for elo in RATINGS], []
    for number in numbers:
        player = players[number % len(players)]
        player.reset(int(np.random.default_rng([seed, number, 8]).integers(2**31)))
        winner = play_out(Game(rules), dict.fromkeys(Side, player), _MAX_PLIES)[0].winner
        score = next(score for score, side in WINNERS.items() if side is winner)
        rows.append({"elo": player.elo, "score": score})
    return rows


def field_of(rows: Sequence[Row]) -> Lean:
    return lean_of([row["elo"] for row in rows], [row["score"] for row in rows])


def measure_forecast(bench: Bench, rules: Rules, games: int, seed: int) -> Forecast:
    """People's results under these very rules are left out of the regressions."""
    specs = [parse_spec(f"human:elo={elo}", rules) for elo in RATINGS]
    specs[0].warm_up(rules)
    agents = [spec.identity for spec in specs]
    series = bench.series("people", rules=rules.fingerprint, seed=seed, agents=agents)
    rows = series.first(games, partial(play_people, rules, seed))
    return _fit_without(rules.fingerprint).predict(field_of(rows))


def people_score(score: float, elo: int) -> float:
    """The defenders' score between people of a rating, from that of `human:` against itself."""
    fit, score = _fit_without(""), min(max(score, 0.001), 0.999)
    trend = float(fit.trend.fields.mean())
    level = math.log(score / (1 - score)) - trend * _skill(elo)
    return fit.at(Lean(score, 0, level, 0, trend, 0), elo).defenders_score


def held_out() -> list[tuple[Known, Forecast]]:
    """The forecasts of the variants that neither the field's model nor the fit has seen."""
    known = known_results()
    fits = {k.family: Fit([o for o in known if o.family != k.family]) for k in known if not k.seen}
    return [(k, fits[k.family].predict(k.field)) for k in known if not k.seen]


def track_record() -> dict[str, Any]:
    pairs = [(known.people.score, found) for known, found in held_out()]
    error = float(np.mean([abs(found.defenders_score - score) for score, found in pairs]))
    covered = sum(found.interval[0] <= score <= found.interval[1] for score, found in pairs)
    return {"variants": len(pairs), "mean_error": error, "covered": covered}


def forecast_people(
    variant: str | os.PathLike[str] | Rules,
    *,
    games: int = 400,
    seed: int = 0,
    workers: int | None = None,
) -> Forecast:
    """The defenders' score between people, as a study gives it. It writes no file."""
    rules = Rules.load(variant)
    if not 1 <= games <= MOST_EXTRA_GAMES:
        raise InputError(f"a forecast has from 1 to {MOST_EXTRA_GAMES:,} games, not {games}")
    with scratch_bench(workers) as bench:
        return measure_forecast(bench, rules, games, seed)
