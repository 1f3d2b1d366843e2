"""The sparse network's inputs, kept up to date by comparing a position with the last one seen.

A *slot* holds at most one active feature, and 0 is none. An update lists the features that came
and went, so the first update after `forget` lists all of a position's features.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.kernels.tactics import flood_territory, king_outlook
from tafl_env.kernels.bits import count_bits, highest_bit, lowest_bit
from tafl_env.kernels.board import (
    file_occupancy,
    file_of,
    rank_occupancy,
    rank_of,
    square_at,
)
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import first_move_to, square_along
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    DEFENDERS,
    EMPTY,
    KING,
    LINES,
    MAX_PIECES,
    NO_MOVE,
    SQUARES,
    STEPS,
    Position,
    Tables,
)
from tafl_env.kernels.threats import king_threat, road_end, sandwich_squares

SHAPES = 1107  # the ways to fill a square's eight neighbours, walls included, up to symmetry
NEAR = 3  # how far from the king a piece gets a feature relative to him
LEVELS = 48  # the values that a summary can take

# The summaries of a position: one slot each, with separate features for each side to move.
(
    THREAT,
    ATTACKER_COUNT,
    DEFENDER_COUNT,
    KING_MOVES,
    KING_OPENINGS,
    KING_ONWARD,
    KING_TO_EDGE,
    TERRITORY,
    TERRITORY_EDGE,
    TERRITORY_GOALS,
    SANDWICHES,
    KING_RAYS,  # one for each direction
) = range(12)
SUMMARIES = KING_RAYS + 4

# Where each group of features starts. The last group's length depends on the board.
_SHAPE_BASE = 1
NEAR_BASE = _SHAPE_BASE + 3 * SHAPES
END_BASE = NEAR_BASE + 2 * (2 * NEAR + 1) ** 2
SUMMARY_BASE = END_BASE + 4 * LINES * 3
PIECE_BASE = SUMMARY_BASE + SUMMARIES * 2 * LEVELS

MAX_FEATURES = PIECE_BASE + 3 * MAX_PIECES
MAX_ACTIVE = 2 * MAX_PIECES + (2 * NEAR + 1) ** 2 + 4 * LINES + SUMMARIES

View: TypeAlias = Any
VIEW = np.dtype(
    [
        ("king", "i8"),
        ("added_count", "i8"),
        ("removed_count", "i8"),
        ("ranks", "i4", (2, LINES)),
        ("changed", "i4", LINES),
        ("scratch", "i4", LINES),
        ("added", "i2", MAX_ACTIVE),
        ("removed", "i2", MAX_ACTIVE),
        ("piece_slots", "i2", SQUARES),
        ("shape_slots", "i2", SQUARES),
        ("near_slots", "i2", SQUARES),
        ("end_slots", "i2", 4 * LINES),
        ("summary_slots", "i2", SUMMARIES),
        ("walls", "i2", SQUARES),  # constant: which of a square's 3x3 block is off the board
        ("shapes", "i2", 1 << 16),  # constant: the shape of attackers | defenders << 8
    ],
    align=True,
)


@kernel
def forget(view: View) -> None:
    view.king = 0
    for line in range(LINES):
        view.ranks[0, line] = view.ranks[1, line] = view.changed[line] = 0
    for square in range(SQUARES):
        view.piece_slots[square] = view.shape_slots[square] = view.near_slots[square] = 0
    for slot in range(4 * LINES):
        view.end_slots[slot] = 0
    for slot in range(SUMMARIES):
        view.summary_slots[slot] = 0


@inline
def _fill(view: View, slots: Any, slot: int, feature: int) -> None:
    old = slots[slot]
    if old != feature:
        slots[slot] = feature
        view.removed[view.removed_count & 0xFFFF] = old
        view.removed_count += old != 0
        view.added[view.added_count & 0xFFFF] = feature
        view.added_count += feature != 0


@inline
def cell_of(square: int, size: int) -> int:
    """A square's index on the bare board."""
    return (rank_of(square) - 1) * size + file_of(square) - 1


@inline
def _neighbours(view: View, position: Position, square: int, side: int) -> int:
    rank, shift = rank_of(square), file_of(square) - 1
    block = (
        (position.ranks[side, (rank - 1) & 31] >> shift & 7)
        | (position.ranks[side, rank] >> shift & 7) << 3
        | (position.ranks[side, rank + 1] >> shift & 7) << 6
        | view.walls[square]
    )
    return (block & 15) | (block >> 1 & 240)


@inline
def shape_at(view: View, position: Position, square: int) -> int:
    attackers = _neighbours(view, position, square, ATTACKERS)
    return view.shapes[attackers | _neighbours(view, position, square, DEFENDERS) << 8]


@inline
def _near_feature(position: Position, square: int) -> int:
    piece = position.board[square]
    up = rank_of(square) - rank_of(position.king)
    right = file_of(square) - file_of(position.king)
    if piece == EMPTY or piece == KING or abs(up) > NEAR or abs(right) > NEAR:
        return 0
    return NEAR_BASE + ((up + NEAR) * (2 * NEAR + 1) + right + NEAR) * 2 + piece - ATTACKER


@inline
def _update_ends(view: View, position: Position, axis: int, line: int) -> None:
    """Who is outermost at each end of a line. An attacker, the usual case, is no feature."""
    along_rank = axis == ALONG_RANK
    occupied = rank_occupancy(position, line) if along_rank else file_occupancy(position, line)
    for end in range(2):
        slot, piece = (axis * 2 + end) * LINES + line, EMPTY
        if occupied:
            index = highest_bit(occupied) if end else lowest_bit(occupied)
            piece = position.board[square_along(square_at(line, line), axis, index)]
        feature = 0 if piece == ATTACKER else END_BASE + slot * 3 + max(piece - 1, 0)
        _fill(view, view.end_slots, slot, feature)


@kernel
def _update_pieces(view: View, position: Position, tables: Tables) -> None:
    size, changed = tables.size, view.changed
    for rank in range(1, size + 1):
        changed[rank] = 0
        for side in range(2):
            changed[rank] |= position.ranks[side, rank] ^ view.ranks[side, rank]
            view.ranks[side, rank] = position.ranks[side, rank]
    king_moved, first = view.king != position.king, view.king == 0
    if king_moved:
        changed[rank_of(position.king)] |= 1 << file_of(position.king)
        if not first:
            changed[rank_of(view.king)] |= 1 << file_of(view.king)
        view.king = position.king
    files = tables.full_line if first else 0
    for rank in range(1, size + 1):
        here, occupied = changed[rank], rank_occupancy(position, rank)
        files |= here
        if here or first:
            _update_ends(view, position, ALONG_RANK, rank)
        todo = here | occupied if king_moved else here
        while todo:
            square = square_at(rank, lowest_bit(todo))
            todo &= todo - 1
            piece = position.board[square]
            feature = PIECE_BASE + cell_of(square, size) * 3 + piece - ATTACKER if piece else 0
            _fill(view, view.piece_slots, square, feature)
            _fill(view, view.near_slots, square, _near_feature(position, square))
        around = changed[rank - 1] | here | changed[rank + 1]
        todo = (around | around << 1 | around >> 1) & (occupied | here)
        while todo:
            square = square_at(rank, lowest_bit(todo))
            todo &= todo - 1
            piece = position.board[square]
            shape = _SHAPE_BASE + shape_at(view, position, square) * 3 + piece - ATTACKER
            _fill(view, view.shape_slots, square, shape if piece else 0)
    while files:
        _update_ends(view, position, ALONG_FILE, lowest_bit(files))
        files &= files - 1


@inline
def _summarise(view: View, position: Position, summary: int, level: int) -> None:
    feature = SUMMARY_BASE + (summary * LEVELS + min(level, LEVELS - 1)) * 2 + position.turn
    _fill(view, view.summary_slots, summary, feature)


@inline
def _coarse(count: int) -> int:
    """Exact up to 8, and then in four steps to each doubling."""
    if count < 8:
        return count
    shift = highest_bit(count) - 2
    return 4 * shift + (count >> shift)


@kernel
def _summarise_king(view: View, position: Position, tables: Tables) -> None:
    threatened = king_threat(position, tables) != NO_MOVE
    _summarise(view, position, THREAT, threatened * 2 + position.warned)
    moves, openings, fork, onward, to_edge = king_outlook(position, tables)
    _summarise(view, position, KING_MOVES, _coarse(moves))
    _summarise(view, position, KING_OPENINGS, min(openings, 4) * 2 + (fork != NO_MOVE))
    _summarise(view, position, KING_ONWARD, _coarse(onward) // 2)
    _summarise(view, position, KING_TO_EDGE, min(to_edge, 6))
    for direction in range(4):
        square, length = position.king + STEPS[direction], 0
        while position.board[square] == EMPTY:
            square += STEPS[direction]
            length += 1
        open_road = road_end(position, tables, position.king, direction)
        end = 0 if open_road else position.board[square]
        _summarise(view, position, KING_RAYS + direction, end * 5 + min(length, 4))


@kernel
def _summarise_territory(view: View, position: Position, tables: Tables) -> None:
    size, rows = tables.size, view.scratch
    flood_territory(position, tables, rows, False)
    area = edge = goals = outside = 0
    for rank in range(1, size + 1):
        row = rows[rank]
        area += count_bits(row)
        edge += count_bits(row if rank == 1 or rank == size else row & (2 | 1 << size))
        goals += count_bits(row & tables.goal_lines[ALONG_RANK, rank])
        outside += count_bits(position.ranks[DEFENDERS, rank] & ~row)
    _summarise(view, position, TERRITORY, _coarse(area))
    _summarise(view, position, TERRITORY_EDGE, _coarse(edge) // 2 + (edge > 0))
    _summarise(view, position, TERRITORY_GOALS, min(goals, 4) * 4 + min(outside, 3))


@kernel
def _count_sandwiches(view: View, position: Position, tables: Tables, side: int) -> int:
    """On how many squares `side` could capture, up to two."""
    sandwich_squares(position, tables, side, view.scratch)
    count = 0
    for rank in range(1, tables.size + 1):
        targets = view.scratch[rank]
        while targets:
            square = square_at(rank, lowest_bit(targets))
            targets &= targets - 1
            count += first_move_to(position, tables, square, side) != NO_MOVE
    return min(count, 2)


@kernel
def update_view(view: View, position: Position, tables: Tables) -> None:
    """List in `view.added` and `view.removed` how an unfinished position differs from the last."""
    view.added_count = view.removed_count = 0
    _update_pieces(view, position, tables)
    _summarise(view, position, ATTACKER_COUNT, position.counts[ATTACKER])
    _summarise(view, position, DEFENDER_COUNT, position.counts[DEFENDER])
    _summarise_king(view, position, tables)
    _summarise_territory(view, position, tables)
    attacking = _count_sandwiches(view, position, tables, ATTACKERS)
    defending = _count_sandwiches(view, position, tables, DEFENDERS)
    _summarise(view, position, SANDWICHES, attacking * 3 + defending)
