"""A variant's ladder: each rung's figures, and whether they settle as play gets stronger."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np

from tafl_env import Reason
from training.arena.folder import Row
from training.stats.intervals import Z_95, score_error, score_interval

# The figures of one agent on one variant. docs/balance.md lists the keys.
Rung: TypeAlias = dict[str, Any]

ROUND_GAMES = 50  # a wanted precision is checked this often
_NOTABLE_CHANGE = 0.05


def grouped(rows: Sequence[Row]) -> list[tuple[int, float]]:
    """Each numbered opening is one independent draw, even if another gave the same moves."""
    return [(row["number"], row["score"]) for row in rows]


def play_to_precision(play: Callable[[int], list[Row]], games: int, precision: float) -> list[Row]:
    """`play(n)` gives the first n games. Stop when half the interval is within `precision`."""
    for count in range(2 * ROUND_GAMES, games if precision else 0, ROUND_GAMES):
        low, high = score_interval(grouped(rows := play(count)))
        if high - low <= 2 * precision:
            return rows
    return play(games)


def summarise(rows: Sequence[Row]) -> Rung:
    scores = [row["score"] for row in rows]
    cut_off = sum(row["reason"] == Reason.PLY_LIMIT for row in rows)
    winners = {1.0: "defenders", 0.0: "attackers", 0.5: "nobody"}
    endings = Counter(f"{winners[row['score']]}: {row['reason']}" for row in rows)
    return {
        "games": len(rows),
        "defenders_score": float(np.mean(scores)),
        "interval": list(score_interval(grouped(rows))),
        "error": score_error(grouped(rows))[1],
        "defenders_wins": scores.count(1),
        "draws": scores.count(0.5) - cut_off,
        "attackers_wins": scores.count(0),
        "cut_off": cut_off,
        "mean_plies": float(np.mean([row["plies"] for row in rows])),
        "distinct_games": len({row["game"] for row in rows}),
        "distinct_openings": len({row["group"] for row in rows}),
        "endings": dict(endings.most_common()),
    }


def differ(first: Rung, second: Rung, z: float = Z_95) -> bool:
    """Whether two scores are further apart than chance explains, and by enough to matter."""
    gap = abs(first["defenders_score"] - second["defenders_score"])
    return bool(gap > max(z * math.hypot(first["error"], second["error"]), _NOTABLE_CHANGE))


def pool_seeds(seeds: Sequence[Rung], rows: Sequence[Row]) -> Rung:
    """The games of all seeds as one rung. Its interval also spans every seed's own."""
    rung = summarise(rows)
    ends = [end for part in (rung, *seeds) for end in part["interval"]]
    scores = [seed["defenders_score"] for seed in seeds]
    between = float(np.var(scores, ddof=1)) / len(seeds) if len(seeds) > 1 else 0.0
    pairs = list(itertools.combinations(seeds, 2))
    z = NormalDist().inv_cdf(1 - 0.025 / max(len(pairs), 1))  # Bonferroni
    return rung | {
        "defenders_score": float(np.mean(scores)),
        "interval": [min(ends), max(ends)],
        "error": max(rung["error"], math.sqrt(between)),
        "seeds": list(seeds),
        "seeds_disagree": any(differ(*pair, z) for pair in pairs),
    }


def climb(rungs: Sequence[Rung]) -> list[Rung]:
    """The rungs up to the strongest. Trained agents that lose their check are not the top."""
    check = rungs[-1].get("check")
    return [r for r in rungs if "seeds" not in r] if check and check["score"] < 0.5 else [*rungs]


def has_settled(rungs: Sequence[Rung]) -> bool | None:
    """Whether the two strongest rungs agree; None if there is only one."""
    *lower, top = climb(rungs)
    return not differ(lower[-1], top) and not top.get("seeds_disagree") if lower else None
