"""Checks a claimed win by playing every defence to the end of the game, in the rules engine.

The solver only suggests the winner's moves. Nothing else that it says or prunes is believed.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.prover.kernels.search import advise
from agents.prover.kernels.table import FAILED, MAX_PLIES, OPEN, ProofTable, Proving
from tafl_env.kernels.bits import scramble
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.kernels.state import MOVE_LIST, ONGOING, Position, Tables

_LENGTH_BITS = 127  # a word of `known` is a position's key, with its win's length in these bits

Checking: TypeAlias = Any
CHECKING = np.dtype(
    [
        ("winner", "i8"),
        ("first_ply", "i8"),
        # The rules' repetition count if `tables` leave repetition out, or else 0.
        ("repetition_count", "i8"),
        ("remembers", "?"),  # a position that has been checked is not checked by another road
        ("checked", "i8"),
        ("most_checked", "i8"),
        ("moves", MOVE_LIST, MAX_PLIES + 1),  # by the plies left
    ],
    align=True,
)


@inline
def _repeats_the_past(checking: Checking, position: Position) -> bool:
    """Whether the game before the claim makes this position end it by repetition."""
    count = 1
    for ply in range(position.ply - position.quiet, checking.first_ply):
        count += position.history[ply].key == position.key
    return 0 < checking.repetition_count <= count


@kernel
def check_win(
    checking: Checking,
    known: Any,
    proving: Proving,
    table: ProofTable,
    position: Position,
    tables: Tables,
    left: int,
) -> int:
    """The plies of the longest line. After `FAILED`, or `OPEN` at the limit, no move is undone."""
    checking.checked += 1
    if position.ending != ONGOING:
        return 0 if position.winner == checking.winner else FAILED
    if left == 0 or _repeats_the_past(checking, position):
        return FAILED
    if checking.checked > checking.most_checked:
        return OPEN

    key = position.key
    if 0 < tables.quiet_limit <= position.quiet + left:
        key ^= scramble(position.quiet + 1)
    place = key & (len(known) - 1)
    found, longest = checking.moves[left], 0
    remembers = checking.remembers and position.turn != checking.winner
    if remembers and 0 < known[place] ^ (key & ~_LENGTH_BITS) <= left:
        return known[place] & _LENGTH_BITS
    if position.turn == checking.winner:
        claimed = advise(proving, table, position, tables, left)
        if not 0 < claimed <= left or not is_legal(position, tables, proving.best_move):
            return FAILED
        found.count, found.moves[0], left = 1, proving.best_move, claimed
    else:
        generate_moves(position, tables, found)
    for index in range(found.count):
        play_move(position, tables, found.moves[index])
        length = check_win(checking, known, proving, table, position, tables, left - 1)
        if length < 0:
            return length
        unmake_move(position, tables)
        longest = max(longest, length + 1)
    if remembers:
        known[place] = key & ~_LENGTH_BITS | longest
    return longest
