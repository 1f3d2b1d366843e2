"""Whether one first move decides the game. The moves race, and the winner plays fresh games."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import TypeAlias

import numpy as np

from tafl_env import Game, Move, Rules, Side
from tafl_env.rules.symmetry import transform_square
from training.studies.balance.why.points import Point, typical
from training.studies.driver import Row
from training.studies.games import finished
from training.studies.results import Result, Score
from training.studies.text import counted, left_out

# Given the first move of every game so far and of some more, gives the rows of them all.
Play: TypeAlias = Callable[[Sequence[str]], list[Row]]

_FRESH_SHARE = 0.3
_DECISIVE = 0.7  # the least score, for the side that begins, that its interval must allow
_HOPELESS = 0.3


class BestMove(Score):
    move: str


class FirstMoves(Result):
    """Scores are those of the side that begins."""

    side: str
    moves: int
    tried: int
    usual: Score
    best: BestMove
    decides: bool
    forfeits: int


def distinct_first_moves(rules: Rules) -> list[str]:
    """One move of each set of mirror images."""

    def lowest(move: Move) -> Move:
        return min(
            Move(*(transform_square(square, symmetry, rules.size) for square in move))
            for symmetry in rules.symmetries
        )

    return [str(move) for move in sorted({lowest(move) for move in Game(rules).legal_moves()})]


def race(rules: Rules, games: int, seed: int, play: Play) -> tuple[FirstMoves, list[Row]] | None:
    """Successive halving in about `games` games. Also returns the best move's fresh games.

    It gives nothing if forfeits leave no game to judge by.
    """
    moves, fresh = distinct_first_moves(rules), max(round(_FRESH_SHARE * games), 1)
    order = np.random.default_rng([seed, 6]).permutation(len(moves))
    entered = left = [moves[place] for place in order[: max((games - fresh) // 3, 1)]]
    rounds, schedule = max(math.ceil(math.log2(len(left))), 1), list[str]()

    def scores(rows: Sequence[Row]) -> list[tuple[int, float]]:
        mine = rules.first is Side.DEFENDERS
        return [(r["number"], r["score"] if mine else 1 - r["score"]) for r in finished(rows)]

    for done in range(rounds):
        schedule += left * max((games - fresh - len(schedule)) // (rounds - done) // len(left), 1)
        so_far = scores(play(schedule))
        if not done:
            at_large = so_far
        means = {m: fmean([s for n, s in so_far if schedule[n] == m] or [0]) for m in left}
        left = sorted(left, key=lambda move: -means[move])[: math.ceil(len(left) / 2)]
    rows = play(schedule + left[:1] * fresh)
    if not (at_large and (last := finished(rows[-fresh:]))):
        return None
    usual, best = Score.of(at_large), BestMove.of(scores(last), move=left[0])
    return FirstMoves(
        side=str(rules.first),
        moves=len(moves),
        tried=len(entered),
        usual=usual,
        best=best,
        decides=best.interval[0] > max(_DECISIVE, usual.interval[1]),
        forfeits=len(rows) - len(finished(rows)),
    ), last


def in_words(rules: Rules, found: FirstMoves, rows: Sequence[Row], agent: str) -> Point:
    side, best, usual = found.side, found.best, found.usual
    if found.decides:
        verdict = f"One opening decides the game: {best.move}."
    elif usual.interval[0] > _DECISIVE:
        verdict = f"No one opening decides the game, because the {side} win after most."
    elif best.interval[1] < _HOPELESS:
        verdict = f"No opening was found that saves the {side}."
    elif best.interval[0] > usual.interval[1]:
        verdict = f"The opening matters, and {best.move} is the best found."
    else:
        verdict = "No opening was found that decides the game."
    among = f"their {counted(found.moves, 'first move')}"
    if found.tried < found.moves:
        among = f"a sample of {found.tried} of {among}"
    text = (
        f"{verdict} The {side} score {usual.score:.0%} over {among}, mirror images aside."
        f" The most promising, {best.move}, scores {best} in {counted(best.games, 'fresh game')}."
    )
    usual_result = max((1.0, 0.0, 0.5), key=[row["score"] for row in rows].count)
    game = typical(rules, [row for row in rows if row["score"] == usual_result], agent)
    return Point("opening", " ".join([text, *left_out(found.forfeits)]), game)
