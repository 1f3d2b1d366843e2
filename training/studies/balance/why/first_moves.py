"""Whether one first move decides the game. The moves race, and the winner plays fresh games."""

import itertools
import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, TypeAlias

import numpy as np

from tafl_env import Game, Move, Rules, Side
from tafl_env.rules.symmetry import transform_square
from training.arena.folder import Row
from training.stats.intervals import score_interval
from training.studies.balance.why.points import Point, counted, typical

# Given the first move of every game so far and of some more, gives the rows of them all.
Play: TypeAlias = Callable[[Sequence[str]], list[Row]]

_FRESH_SHARE = 0.3
_DECISIVE = 0.7  # the least score, for the side that begins, that its interval must allow
_HOPELESS = 0.3


def distinct_first_moves(rules: Rules) -> list[str]:
    """One move of each set of mirror images."""

    def lowest(move: Move) -> Move:
        return min(
            Move(*(transform_square(square, symmetry, rules.size) for square in move))
            for symmetry in rules.symmetries
        )

    return [str(move) for move in sorted({lowest(move) for move in Game(rules).legal_moves()})]


def _figures(scores: Sequence[float]) -> dict[str, Any]:
    interval = list(score_interval(enumerate(scores)))
    return {"games": len(scores), "score": fmean(scores), "interval": interval}


def race(rules: Rules, games: int, seed: int, play: Play) -> tuple[dict[str, Any], list[Row]]:
    """Successive halving in about `games` games. Scores are those of the side that begins.

    Also returns the best move's fresh games.
    """
    moves, fresh = distinct_first_moves(rules), max(round(_FRESH_SHARE * games), 1)
    order = np.random.default_rng([seed, 6]).permutation(len(moves))
    entered = left = [moves[place] for place in order[: max((games - fresh) // 3, 1)]]
    rounds, schedule = max(math.ceil(math.log2(len(left))), 1), list[str]()

    def scores(more: Sequence[str]) -> list[float]:
        schedule.extend(more)
        mine = rules.first is Side.DEFENDERS
        return [row["score"] if mine else 1 - row["score"] for row in play(schedule)]

    for done in range(rounds):
        each = max((games - fresh - len(schedule)) // (rounds - done) // len(left), 1)
        so_far = scores(left * each)
        if not done:
            usual = _figures(so_far)
        means = {m: fmean(itertools.compress(so_far, (s == m for s in schedule))) for m in left}
        left = sorted(left, key=lambda move: -means[move])[: math.ceil(len(left) / 2)]
    best = _figures(scores(left[:1] * fresh)[-fresh:])
    found = {"side": str(rules.first), "moves": len(moves), "tried": len(entered), "usual": usual}
    decides = best["interval"][0] > max(_DECISIVE, usual["interval"][1])
    return found | {"best": {"move": left[0], **best}, "decides": decides}, play(schedule)[-fresh:]


def in_words(rules: Rules, found: dict[str, Any], rows: Sequence[Row], agent: str) -> Point:
    side, best, usual = found["side"], found["best"], found["usual"]
    if found["decides"]:
        verdict = f"One opening decides the game: {best['move']}."
    elif usual["interval"][0] > _DECISIVE:
        verdict = f"No one opening decides the game, because the {side} win after most."
    elif best["interval"][1] < _HOPELESS:
        verdict = f"No opening was found that saves the {side}."
    elif best["interval"][0] > usual["interval"][1]:
        verdict = f"The opening matters, and {best['move']} is the best found."
    else:
        verdict = "No opening was found that decides the game."
    among = f"their {counted(found['moves'], 'first move')}"
    if found["tried"] < found["moves"]:
        among = f"a sample of {found['tried']} of {among}"
    text = (
        f"{verdict} The {side} score {usual['score']:.0%} over {among}, mirror images aside."
        f" The most promising, {best['move']}, scores {best['score']:.0%}"
        f" ({best['interval'][0]:.0%} to {best['interval'][1]:.0%})"
        f" in {counted(best['games'], 'fresh game')}."
    )
    usual_result = max((1.0, 0.0, 0.5), key=[row["score"] for row in rows].count)
    game = typical(rules, [row for row in rows if row["score"] == usual_result], agent)
    return Point("opening", text, game)
