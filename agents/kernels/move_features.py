"""What the sparse network's policy sees of a move, beyond its two squares."""

from typing import Any, TypeAlias

import numpy as np

from agents.kernels.features import SHAPES, View, shape_at
from tafl_env.kernels.bits import lowest_bit, slide
from tafl_env.kernels.board import (
    file_occupancy,
    file_of,
    origin_of,
    rank_occupancy,
    rank_of,
    soldier_of,
    square_at,
    target_of,
)
from tafl_env.kernels.captures import is_anvil
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import open_line
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKER,
    KING,
    LINES,
    MAX_MOVES,
    SQUARES,
    STEPS,
    MoveList,
    Position,
    Tables,
)
from tafl_env.kernels.threats import roads_along

TRAITS = 5  # a move has this many traits, and each adds a learned number to its logit
_PLACES = 5 * 5 * 2 * 3
_TACTICS = 3 * 2 * 2 * 2 * 3

# Where each trait starts, within the block of one kind of piece.
_TARGET_SHAPE = SHAPES
_ORIGIN_PLACE = _TARGET_SHAPE + SHAPES
_TARGET_PLACE = _ORIGIN_PLACE + _PLACES
_TACTIC = _TARGET_PLACE + _PLACES
_BLOCK = _TACTIC + _TACTICS
TRAIT_VALUES = 3 * _BLOCK

Traits: TypeAlias = Any
MOVE_TRAITS = np.dtype(
    [
        ("covered", "i4", (2, 2, LINES)),  # [side, axis, line]: where its pieces can slide to
        ("soldier_traits", "i2", (SQUARES, 3)),  # those that depend on the target alone
        ("traits", "i2", (MAX_MOVES, TRAITS)),
    ],
    align=True,
)


@kernel
def _cover(out: Traits, position: Position, tables: Tables) -> None:
    for side in range(2):
        for line in range(LINES):
            out.covered[side, ALONG_RANK, line] = out.covered[side, ALONG_FILE, line] = 0
        for rank in range(1, tables.size + 1):
            pieces = position.ranks[side, rank]
            while pieces:
                square = square_at(rank, lowest_bit(pieces))
                pieces &= pieces - 1
                for axis, line in ((ALONG_RANK, rank), (ALONG_FILE, file_of(square))):
                    reach = open_line(position, tables, position.board[square], square, axis)
                    out.covered[side, axis, line] |= reach


@inline
def _is_covered(out: Traits, square: int, side: int) -> bool:
    rank, file = rank_of(square), file_of(square)
    along_rank, along_file = (
        out.covered[side, ALONG_RANK, rank],
        out.covered[side, ALONG_FILE, file],
    )
    return (along_rank >> file | along_file >> rank) & 1 != 0


@inline
def _tactics_at(out: Traits, position: Position, tables: Tables, square: int, side: int) -> int:
    """For a soldier on `square`: 4 * his captures + 2 if he threatens one + 1 if he is exposed."""
    captures = threatens = exposed = 0
    for step in STEPS:
        neighbour = (square + step) & 0xFFFF
        if position.board[neighbour] == soldier_of(side ^ 1):
            if is_anvil(position, tables, neighbour + step, side):
                captures += 1
                continue
            threatens |= _is_covered(out, neighbour + step, side)
        if is_anvil(position, tables, neighbour, side ^ 1):
            exposed |= _is_covered(out, square - step, side ^ 1)
    return min(captures, 2) * 4 + threatens * 2 + exposed


@inline
def _place(position: Position, tables: Tables, square: int) -> int:
    """Where a square lies from the king, whether he sees it, and how near the edge it is."""
    rank, file = rank_of(position.king), file_of(position.king)
    up, right = abs(rank_of(square) - rank), abs(file_of(square) - file)
    sight = 0
    if up == 0:
        line = slide(rank_occupancy(position, rank), file)
        sight = (line | line << 1 | line >> 1) >> file_of(square) & 1
    elif right == 0:
        line = slide(file_occupancy(position, file), rank)
        sight = (line | line << 1 | line >> 1) >> rank_of(square) & 1
    offset = min(up, right, 4) * 5 + min(max(up, right), 4)
    return (offset * 2 + sight) * 3 + min(tables.edge_distance[square], 2)


@kernel
def describe_moves(
    out: Traits, view: View, position: Position, tables: Tables, found: MoveList
) -> None:
    """Fill `out.traits` for the moves in `found`."""
    _cover(out, position, tables)
    side, known = position.turn, out.soldier_traits
    for index in range(found.count):
        known[target_of(found.moves[index]), 0] = -1
    last = block = origin_shape = origin_place = flees = 0
    for index in range(found.count):
        origin, target = origin_of(found.moves[index]), target_of(found.moves[index])
        piece = position.board[origin]
        if origin != last:
            last, block = origin, (piece - ATTACKER) * _BLOCK
            origin_shape = shape_at(view, position, origin)
            origin_place = _place(position, tables, origin)
            flees = _tactics_at(out, position, tables, origin, side) & 1
        if known[target, 0] < 0:
            known[target, 0] = shape_at(view, position, target)
            known[target, 1] = _place(position, tables, target)
            known[target, 2] = _tactics_at(out, position, tables, target, side)
        shape, distance = known[target, 0], abs(target - origin)
        if distance == STEPS[0] or distance == STEPS[1]:
            # He leaves the block around his target, so look at it without him.
            position.ranks[side, rank_of(origin)] ^= 1 << file_of(origin)
            shape = shape_at(view, position, target)
            position.ranks[side, rank_of(origin)] ^= 1 << file_of(origin)
        roads = 0
        if piece == KING:
            across = ALONG_FILE if rank_of(origin) == rank_of(target) else ALONG_RANK
            roads = roads_along(position, tables, target, across)
        out.traits[index, 0] = block + origin_shape
        out.traits[index, 1] = block + _TARGET_SHAPE + shape
        out.traits[index, 2] = block + _ORIGIN_PLACE + origin_place
        out.traits[index, 3] = block + _TARGET_PLACE + known[target, 1]
        out.traits[index, 4] = block + _TACTIC + (known[target, 2] * 2 + flees) * 3 + roads
