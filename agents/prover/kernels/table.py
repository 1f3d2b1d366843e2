"""The proof search's records, the keys of its nodes, and its table.

A node is a question: does the prover win this position within `left` plies? Its answer may depend
on how the position was reached, and there are two ways of minding that.

- Without `historic`, repetition is switched off, and a position that the game so far has brought
  to the brink of it is `barred`. The quickest win never visits a position twice, so every proof
  holds under every repetition rule. Only a win *by* repetition is missed.
- With `historic`, the engine judges repetition, and a node's key includes each earlier position
  that could end the game in the plies that are left.

Either way the key includes the count of quiet plies when the quiet limit is within reach.
Searches with different horizons share their answers, and each keeps its own proof numbers.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.tactics.evaluation import CLASSIC
from tafl_env.kernels.bits import scramble
from tafl_env.kernels.board import origin_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    EMPTY,
    LINES,
    MAX_MOVES,
    MOVE_LIST,
    PLY_LIMIT,
    SQUARES,
    WALL,
    Position,
    Tables,
)

MAX_PLIES = 120
# A node's answer is one of these, or the number of plies within which the prover wins.
FAILED, OPEN = -1, -2
WEIGHT_BITS = 18  # the guesses at proof numbers have 2 ** 18 weights
BUCKET = 4
SYMMETRIES = 8
LANES = 2 * SYMMETRIES  # a key and an independent check under each symmetry
CYCLE = 4  # the fewest plies in which a position comes back

ProofTable: TypeAlias = Any
PROOF_ENTRY = np.dtype(
    [
        ("key", "i8"),
        ("check", "i8"),
        ("cost", "f4"),  # its proof number: the nodes that its proof is expected to take
        ("work", "f4"),  # the nodes spent below it
        ("horizon", "i1"),  # of the search that made the entry
        ("won_in", "i1"),  # the prover wins within so many plies; 0 if that is not known
        ("safe_for", "i1"),  # he does not win within so many
    ],
    align=True,
)

Frame: TypeAlias = Any
_FRAME = np.dtype(
    [
        ("lanes", "i8", LANES),
        ("killers", "i4", 2),  # the last moves that settled a node here
        ("found", MOVE_LIST),
        # By move, of the node that it leads to:
        ("keys", "i8", MAX_MOVES),
        ("checks", "i8", MAX_MOVES),
        ("costs", "f4", MAX_MOVES),
        ("answers", "i1", MAX_MOVES),
    ],
    align=True,
)

Proving: TypeAlias = Any
PROVING = np.dtype(
    [
        ("prover", "i8"),
        ("historic", "?"),
        ("root_ply", "i8"),
        ("horizon", "i8"),  # the plies left at the first node
        ("excluded", "i8"),  # a move that the first node may not use
        ("nodes", "i8"),
        ("max_nodes", "i8"),
        ("best_move", "i8"),
        ("cost", "f8"),  # the proof number of the first node, while it is open
        ("barred_count", "i8"),
        ("barred_key", "i8"),  # stands for all of `barred`
        ("barred", "i8", PLY_LIMIT),
        ("moved", "u1", (2, SQUARES)),  # scratch, [side, square]
        ("piece_keys", "i8", (4, SQUARES, LANES)),
        ("classic", CLASSIC),
        ("weights", "f4", 1 << WEIGHT_BITS),  # see `proof_costs`
        ("active", "i4", 4 * LINES),  # the weights of the last position that was guessed at
        ("active_count", "i8"),
        ("frames", _FRAME, MAX_PLIES + 1),  # by the plies left
    ],
    align=True,
)


@inline
def _toggle(proving: Proving, frame: Frame, piece: int, square: int) -> None:
    for lane in range(LANES):
        frame.lanes[lane] ^= proving.piece_keys[piece, square, lane]


@kernel
def hash_board(proving: Proving, position: Position, frame: Frame) -> None:
    for lane in range(LANES):
        frame.lanes[lane] = 0
    for square in range(SQUARES):
        if EMPTY < position.board[square] < WALL:
            _toggle(proving, frame, position.board[square], square)


@kernel
def hash_move(proving: Proving, position: Position, piece: int, above: Frame, frame: Frame) -> None:
    """Fill `frame` from the frame `above`, after `piece` has made the last move."""
    last = position.history[position.ply - 1]
    for lane in range(LANES):
        frame.lanes[lane] = above.lanes[lane]
    _toggle(proving, frame, piece, origin_of(last.move))
    _toggle(proving, frame, piece, target_of(last.move))
    for index in range(last.fallen, position.fallen):
        _toggle(proving, frame, position.fallen_pieces[index], position.fallen_squares[index])


@inline
def near_barred(proving: Proving, position: Position) -> bool:
    """Whether a barred position can still come about. After a capture none can."""
    return proving.barred_count > 0 and position.quiet > position.ply - proving.root_ply


@inline
def _shift(proving: Proving, side: int, move: int) -> int:
    """Mark a move's ends, and return the change in the number of squares that differ."""
    change = 0
    for square in (origin_of(move), target_of(move)):
        proving.moved[side, square] ^= 1
        change += 2 * proving.moved[side, square] - 1
    return change


@kernel
def _history_key(proving: Proving, position: Position, spare: int) -> int:
    """A sum over the earlier positions that could be on the board again within `spare` plies."""
    total = own = other = 0
    for age in range(1, position.quiet + 1):
        earlier = position.history[position.ply - age]
        if age & 1:
            other += _shift(proving, 1, earlier.move)
        else:
            own += _shift(proving, 0, earlier.move)
        # A piece out of place makes two squares differ, and takes two plies to bring back.
        if max(own - 1, other) <= spare:
            total += scramble(earlier.key)
    for age in range(1, position.quiet + 1):
        _shift(proving, age & 1, position.history[position.ply - age].move)
    return total


@kernel
def node_key(
    proving: Proving, position: Position, tables: Tables, left: int, most: int
) -> tuple[int, int]:
    """The key and the check. `most` is the highest count of a position since the last capture."""
    history = 0
    if proving.historic:
        spare = left - CYCLE * (tables.repetition_count - most - 1)
        history = _history_key(proving, position, spare) if spare > 0 else 0
    elif near_barred(proving, position):
        history = proving.barred_key
    frame, lane = proving.frames[left], 0
    if history == 0:  # a history is not symmetric
        for image in range(1, SYMMETRIES):
            if frame.lanes[image] < frame.lanes[lane]:
                lane = image
    limited = 0 < tables.quiet_limit <= position.quiet + left
    state = position.turn + 2 * position.warned + 4 * proving.prover + 8 * proving.historic
    state += 16 * (position.quiet + 1) if limited else 0
    context = scramble(history + scramble(state))
    return scramble(frame.lanes[lane]) ^ context, frame.lanes[SYMMETRIES + lane] ^ context


@inline
def _bucket(table: ProofTable, key: int) -> int:
    return ((key >> 32) * (len(table) // BUCKET) >> 31) * BUCKET


@inline
def recall(
    proving: Proving, table: ProofTable, key: int, check: int, left: int
) -> tuple[int, float]:
    """A node's answer, and its proof number or else 0."""
    first, cost = _bucket(table, key), 0.0
    for index in range(first, first + BUCKET):
        entry = table[index]
        if entry.key == key and entry.check == check:
            if 0 < entry.won_in <= left:
                return entry.won_in, 0.0
            if entry.safe_for >= left:
                return FAILED, 0.0
            if entry.horizon == proving.horizon:
                cost = entry.cost
    return OPEN, cost


@kernel
def claim_entry(proving: Proving, table: ProofTable, key: int, check: int) -> int:
    """The index of a node's entry. A new one takes the place of the one with the least work."""
    least = first = _bucket(table, key)
    for index in range(first, first + BUCKET):
        entry = table[index]
        if entry.key == key and entry.check == check and entry.horizon == proving.horizon:
            return index
        if entry.work < table[least].work:
            least = index
    entry = table[least]
    entry.key, entry.check, entry.horizon = key, check, proving.horizon
    entry.work = entry.cost = entry.won_in = entry.safe_for = 0
    return least
