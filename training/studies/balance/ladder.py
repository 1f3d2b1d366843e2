"""A variant's ladder: each rung's figures, and whether they settle as play gets stronger."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import NormalDist, fmean, variance
from typing import Any

from tafl_env import Reason
from training.stats.intervals import Z_95, score_error, score_interval
from training.studies.driver import Row
from training.studies.games import finished
from training.studies.results import Result, Score

ROUND_GAMES = 50  # a wanted precision is checked this often
_NOTABLE_CHANGE = 0.05


class Check(Score):
    """The trained agents' score against the strongest given one."""

    opponent: str
    forfeits: int


class Rung(Result):
    """One agent on both sides of one variant. Forfeited games are in no other figure."""

    variant: str
    agent: str
    player: str  # the agent in a designer's words
    games: int
    defenders_score: float
    interval: list[float]
    error: float
    defenders_wins: int
    draws: int
    attackers_wins: int
    cut_off: int
    forfeits: int
    mean_plies: float
    distinct_games: int
    distinct_openings: int
    endings: dict[str, int]
    model: str | None = None  # its checksum
    training_positions: int | None = None
    seeds: "list[Rung] | None" = None
    seeds_disagree: bool | None = None
    check: Check | None = None


def grouped(rows: Sequence[Row]) -> list[tuple[int, float]]:
    """Each numbered opening is one independent draw, even if another gave the same moves."""
    return [(row["number"], row["score"]) for row in finished(rows)]


def play_to_precision(play: Callable[[int], list[Row]], games: int, precision: float) -> list[Row]:
    """`play(n)` gives the first n games. Stop when half the interval is within `precision`."""
    for count in range(2 * ROUND_GAMES, games if precision else 0, ROUND_GAMES):
        low, high = score_interval(grouped(rows := play(count)))
        if high - low <= 2 * precision:
            return rows
    return play(games)


def summarise(played: Sequence[Row], **names: Any) -> Rung:
    rows = finished(played)
    scores = [row["score"] for row in rows]
    cut_off = sum(row["reason"] == Reason.PLY_LIMIT for row in rows)
    winners = {1.0: "defenders", 0.0: "attackers", 0.5: "nobody"}
    endings = Counter(f"{winners[row['score']]}: {row['reason']}" for row in rows)
    return Rung(
        games=len(rows),
        defenders_score=fmean(scores),
        interval=list(score_interval(grouped(rows))),
        error=score_error(grouped(rows))[1],
        defenders_wins=scores.count(1),
        draws=scores.count(0.5) - cut_off,
        attackers_wins=scores.count(0),
        cut_off=cut_off,
        forfeits=len(played) - len(rows),
        mean_plies=fmean(row["plies"] for row in rows),
        distinct_games=len({row["game"] for row in rows}),
        distinct_openings=len({row["group"] for row in rows}),
        endings=dict(endings.most_common()),
        **names,
    )


def differ(first: Rung, second: Rung, z: float = Z_95) -> bool:
    """Whether two scores are further apart than chance explains, and by enough to matter."""
    gap = abs(first.defenders_score - second.defenders_score)
    return gap > max(z * math.hypot(first.error, second.error), _NOTABLE_CHANGE)


def pool_seeds(seeds: Sequence[Rung], pooled: Rung) -> Rung:
    """`pooled` holds the games of all seeds. Its interval comes to span every seed's own."""
    ends = [end for part in (pooled, *seeds) for end in part.interval]
    scores, pairs = [seed.defenders_score for seed in seeds], [*itertools.combinations(seeds, 2)]
    z = NormalDist().inv_cdf(1 - 0.025 / max(len(pairs), 1))  # Bonferroni
    return dataclasses.replace(
        pooled,
        defenders_score=fmean(scores),
        interval=[min(ends), max(ends)],
        error=max(pooled.error, math.sqrt(variance(scores) / len(seeds)) if pairs else 0),
        seeds=list(seeds),
        seeds_disagree=any(differ(*pair, z) for pair in pairs),
    )


def climb(rungs: Sequence[Rung]) -> list[Rung]:
    """The rungs up to the strongest. Trained agents that lose their check are not the top."""
    check = rungs[-1].check
    return [rung for rung in rungs if not (rung.seeds and check and check.score < 0.5)]


def has_settled(rungs: Sequence[Rung]) -> bool | None:
    """Whether the two strongest rungs agree; None if there is only one."""
    *lower, top = climb(rungs)
    return not differ(lower[-1], top) and not top.seeds_disagree if lower else None
