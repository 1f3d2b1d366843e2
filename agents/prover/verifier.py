"""Checks a claimed win against every defence. `agents.prover.kernels.check` does the walking."""

from collections.abc import Iterator

import numpy as np

from agents.prover.kernels.check import CHECKING, check_win
from agents.prover.kernels.table import FAILED, OPEN
from agents.prover.prover import Prover
from tafl_env import Game, Side, engine
from tafl_env.core import SIDES, decode_move
from tafl_env.kernels.state import copy_record, new_record
from tafl_env.rules.symmetry import symmetries_of, transform_grid

_SLICE = 20_000_000  # positions between two chances of a Ctrl-C, at first


class ProofError(Exception):
    """A claimed win does not hold."""


def _first_steps(game: Game, winner: Side) -> Iterator[Game]:
    """The game, or if the loser begins it, the game after each move but for mirror images."""
    if game.ply or game.outcome or game.turn is winner:
        yield game
        return
    board, seen = game.board, set[bytes]()
    mirrors = [s for s in symmetries_of(game.rules) if (transform_grid(board, s) == board).all()]
    for move in game.legal_moves():
        after = game.copy()
        after.play(move)
        if after.board.tobytes() not in seen:
            seen.update(transform_grid(after.board, mirror).tobytes() for mirror in mirrors)
            yield after


def verify_win(
    game: Game, winner: Side, plies: int, prover: Prover, historic: bool, megabytes: int
) -> int:
    """Raise `ProofError` unless the prover's moves win in time. Returns the positions checked.

    With `historic`, every road is walked under the full rules. Without it a position is checked
    once, and only repetitions of the game so far count. That is sound because the winner can
    always take the quickest checked win, which repeats nothing.
    """
    checking, tables = new_record(CHECKING), copy_record(engine.tables_of(game.rules))
    checking["winner"], checking["first_ply"] = SIDES.index(winner), game.ply
    if not historic:
        checking["remembers"], checking["repetition_count"] = True, tables["repetition_count"]
        tables["repetition_count"] = 0
    known = np.zeros(1 << ((megabytes << 17).bit_length() - 1), np.int64)
    for start in _first_steps(game, winner):
        answer, effort = OPEN, _SLICE
        while answer == OPEN:
            position, left = engine.position_of(start), plies - (start.ply - game.ply)
            checking["most_checked"] = checking["checked"] + effort
            answer = check_win(checking, known, *prover.lend(), position, tables, left)
            effort = 2 * effort if historic else effort + _SLICE
        if answer == FAILED:
            codes = position["history"]["move"][game.ply : position["ply"]].tolist()
            line = " ".join(str(decode_move(code)) for code in codes) or "the first move"
            raise ProofError(f"the {winner}' win within {plies} plies breaks down at {line}")
    return int(checking["checked"]) + (start is not game)
