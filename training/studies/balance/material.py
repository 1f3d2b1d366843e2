"""What pieces are worth: the handicap that makes a game even, and a defender in attackers."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tafl_env import Piece, Rules
from tafl_env.rules.layouts import parse_board
from training.arena.folder import Row
from training.arena.handicap import free_squares
from training.stats.intervals import score_interval
from training.stats.logistic import LogisticFit, fit_logistic
from training.studies.balance.games import Material
from training.studies.balance.ladder import grouped

# Plays the first so many games under some changes of material.
Play: TypeAlias = Callable[[Material, int], list[Row]]

_PILOT_SHARE = 16  # each step of the pilot plays this fraction of the games
_FEWEST_PILOT_GAMES = 4


def _fit(rows: Sequence[Row], columns: NDArray[Any]) -> LogisticFit:
    design = np.column_stack([np.ones(len(rows)), columns])
    scores, groups = (np.array([row[key] for row in rows]) for key in ("score", "number"))
    return fit_logistic(design, scores, groups)


def even_point(rows: Sequence[Row]) -> dict[str, Any]:
    """The extra attackers at which the fitted score is one half.

    If the levels tried do not show such a point, it is None, and `beyond` says which way it lies.
    """
    extra = np.array([row["extra"] for row in rows], float)
    middle, tried = extra.mean(), [int(extra.min()), int(extra.max())]
    fit = _fit(rows, extra - middle)
    found = fit.ratio(np.array([1.0, 0.0]), np.array([0.0, -1.0]))
    result: dict[str, Any] = {"games": len(rows), "tried": tried, "beyond": None}
    if found and tried[0] - 1 <= middle + found.value <= tried[1] + 1:
        interval = [middle + found.low, middle + found.high]
        return result | {"extra_attackers": middle + found.value, "interval": interval}
    third = (tried[1] - tried[0]) / 3
    if score_interval(grouped([row for row in rows if row["extra"] >= tried[1] - third]))[0] > 0.5:
        result["beyond"] = "above"
    if score_interval(grouped([row for row in rows if row["extra"] <= tried[0] + third]))[1] < 0.5:
        result["beyond"] = "below"
    return result | {"extra_attackers": None, "interval": None}


def defender_worth(rows: Sequence[Row]) -> dict[str, Any]:
    """The ratio of what a missing defender and a missing attacker do to the log-odds."""
    off = np.array([row["off"] for row in rows], float)
    found = _fit(rows, off - off.mean(axis=0)).ratio(np.array([0.0, 0, -1]), np.array([0.0, 1, 0]))
    unknown = {"attackers": None, "interval": None}
    return {"games": len(rows), **(found.to_dict("attackers") if found else unknown)}


def measure_material(rules: Rules, games: int, play: Play) -> tuple[dict[str, Any], dict[str, Any]]:
    """The handicap and a defender's worth, each from `games` games near the even point."""
    grid = parse_board(rules.layout)
    attackers, defenders = (int((grid == p).sum()) for p in (Piece.ATTACKER, Piece.DEFENDER))
    spare = max(attackers - rules.defenders_win_at - 1, 0)
    lowest, highest = -spare, min(2 * attackers, int(free_squares(grid, rules).sum()) // 2)
    low, high, level = lowest, highest, 0
    while high - low > 1:  # a rough bisection, whose games only choose where to look
        rows = play(Material((level, level)), max(games // _PILOT_SHARE, _FEWEST_PILOT_GAMES))
        if np.mean([row["score"] for row in rows]) > 0.5:
            low = level
        else:
            high = level
        level = (low + high) // 2
    reach = max(2, math.ceil(attackers / 4))
    around = Material((max(low - reach, lowest), min(high + reach, highest)))
    handicap = even_point(play(around, games))
    if interval := handicap["interval"]:  # a flat fit gives ends that no board could hold
        point = handicap["extra_attackers"]
        ends = min(lowest, point), max(int(free_squares(grid, rules).sum()), point)
        handicap["interval"] = np.clip(interval, *ends).tolist()
    even = low if handicap["extra_attackers"] is None else round(handicap["extra_attackers"])
    even = min(max(even, lowest), highest)
    attackers_off = min(max(2, attackers // 3), spare + min(even, 0))
    thinned = Material((even, even), attackers_off, min(max(1, defenders // 3), defenders))
    return handicap, defender_worth(play(thinned, games))
