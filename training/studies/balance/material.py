"""What pieces are worth: the handicap that makes a game even, and a defender in attackers."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tafl_env import Rules
from training.arena.balancing import measure_handicap
from training.arena.handicap import handicap_range
from training.stats.logistic import fit_logistic
from training.studies.driver import Row
from training.studies.results import Result

# Plays the first so many games, with so many extra attackers and up to so many soldiers off.
Play: TypeAlias = Callable[[int, int, tuple[int, int]], list[Row]]


class Handicap(Result):
    """The attackers to add for an even game. If none was found, `beyond` may say which way."""

    games: int
    tried: list[int]
    nearest: int
    extra_attackers: float | None
    interval: list[float] | None
    beyond: str | None


class Worth(Result):
    """A defender's, in attackers."""

    games: int
    attackers: float | None
    interval: list[float] | None


def measure_material(rules: Rules, games: int, play: Play) -> tuple[Handicap, Worth]:
    """The worth is the ratio of what a missing defender and a missing attacker do to the odds."""
    found = measure_handicap(
        rules, lambda extra, count: [1 - row["score"] for row in play(count, extra, (0, 0))], games
    )
    attackers, defenders = rules.layout.count("t"), rules.layout.count("T")
    spare = min(found.nearest, 0) - handicap_range(rules)[0]
    most_off = min(max(2, attackers // 3), spare), min(max(1, defenders // 3), defenders)
    rows = play(games, found.nearest, most_off)
    off, scores = (np.array([row[key] for row in rows], float) for key in ("off", "score"))
    design = np.column_stack([np.ones(games), off - off.mean(axis=0)])
    fit = fit_logistic(design, scores, np.arange(games))
    worth = fit.ratio(np.array([0.0, 0, -1]), np.array([0.0, 1, 0]))
    value, interval = (worth.value, [worth.low, worth.high]) if worth else (None, None)
    return Handicap(**found.to_dict()), Worth(games=games, attackers=value, interval=interval)
