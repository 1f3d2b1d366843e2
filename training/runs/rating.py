"""Rates a run's checkpoints against fixed opponents, and notices a side that stops learning."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from agents.specs import Spec
from tafl_env import InputError, Rules, Side
from training.arena.ladder.rating import rate_spec
from training.arena.match import run_match
from training.runs.progress import Progress
from training.runs.recipe import RatingSettings
from training.workers.pool import Pool

# `positions`, `games`, `score`, and for each side a score by opponent.
Rating: TypeAlias = dict[str, Any]

_LADDER_SHARE = 2  # its games, for each against one fixed opponent
_STALL_RATINGS = 3
_STALL_SCORE = 0.25
_STALL_GAIN = 0.05


def rate(
    pool: Pool,
    rules: Rules,
    player: Spec,
    opponents: Sequence[Spec],
    settings: RatingSettings,
    seed: int,
    positions: int,
) -> Rating:
    results = [
        run_match(pool, rules, player, opponent, settings.games, seed, progress=False)
        for opponent in opponents
    ]
    for result in (result for result in results if math.isnan(result.score)):
        raise InputError(
            f"rating.opponents: {result.second} forfeits every game: {result.forfeits}"
        )
    return {
        "positions": positions,
        "games": settings.games * len(results),
        "score": float(np.mean([result.score for result in results])),
        **{
            side.value: {result.second: result.as_side(side)["score"] for result in results}
            for side in Side
        },
    }


def rate_on_ladder(
    pool: Pool, rules: Rules, player: Spec, settings: RatingSettings, seed: int, progress: Progress
) -> dict[str, Any]:
    """A point of the Elo curve: `positions`, `ladder`, `elo`, `interval`, and each side's Elo."""
    near = progress.elos[-1]["elo"] if progress.elos else None
    found = rate_spec(pool, rules, player, _LADDER_SHARE * settings.games, seed, near)
    return {
        "positions": progress.positions,
        "ladder": found.ladder,
        "elo": found.elo,
        "interval": list(found.interval),
        "attackers": found.attackers.value,
        "defenders": found.defenders.value,
    }


def describe_elo(point: dict[str, Any]) -> str:
    low, high = point["interval"]
    return f"Elo {point['elo']:z.0f} ({low:z.0f} to {high:z.0f}) on the ladder {point['ladder']}"


def describe_rating(rating: Rating) -> str:
    scores = (
        f"{opponent} {attacking:.2f}/{rating['defenders'][opponent]:.2f}"
        for opponent, attacking in rating["attackers"].items()
    )
    return f"score attacking/defending against {', '.join(scores)}"


def is_best(rating: Rating, earlier: Sequence[Rating]) -> bool:
    """Short matches are noisy and later networks are usually better, so near ties go to them."""
    alike = [r["score"] for r in earlier if r["attackers"].keys() == rating["attackers"].keys()]
    return bool(rating["score"] >= max(alike, default=0) - 0.5 / math.sqrt(rating["games"]))


def stalled_sides(ratings: Sequence[Rating]) -> list[Side]:
    """The sides that score poorly in the last few ratings, and no better than before."""
    stalled = []
    for side in Side:
        scores = [np.mean(list(rating[side].values())) for rating in ratings[-_STALL_RATINGS:]]
        poor = len(scores) == _STALL_RATINGS and max(scores) < _STALL_SCORE
        if poor and scores[-1] - scores[0] < _STALL_GAIN:
            stalled.append(side)
    return stalled
