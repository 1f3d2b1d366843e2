"""Whole boards as vectors. A *plane* has a lane for each rank, and in it a bit for each file.

Boards up to `NARROW_SIZE` fit 16 lanes of 16 bits, which is one AVX2 register. A function with a
`blank` argument is compiled twice, for `narrow()` and for `wide()`.
"""

from typing import Any

from agents.simd.lanes import (
    Lanes,
    chosen_lanes,
    fill_across,
    fill_along,
    lane_numbers,
    load,
    next_lanes,
    nonzero_lanes,
    previous_lanes,
    store,
    without,
    zeros,
)
from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import file_of, rank_of, square_at
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import ATTACKERS, DEFENDERS, LINES, Position, Tables

NARROW_SIZE = 14
PLANE = 32  # the length of an array that holds a plane
narrow, wide = zeros(16, 16), zeros(PLANE, 32)


@inline
def board_plane(blank: Lanes, tables: Tables) -> Lanes:
    return chosen_lanes(blank, tables.full_line) & tables.full_line


@inline
def square_plane(blank: Lanes, rank: int, file: int) -> Lanes:
    return (lane_numbers(blank) == rank) & (1 << file)


@inline
def toward(plane: Lanes, direction: int) -> Lanes:
    """The squares whose neighbour in a direction of `STEPS` is in `plane`."""
    if direction & 1:
        return plane >> 1 if direction == 1 else plane << 1
    return next_lanes(plane) if direction == 0 else previous_lanes(plane)


@inline
def beside(plane: Lanes) -> Lanes:
    return plane << 1 | plane >> 1 | next_lanes(plane) | previous_lanes(plane)


@inline
def in_sight(seeds: Lanes, free: Lanes) -> Lanes:
    """The `seeds`, and the `free` squares that one slide takes them to."""
    return fill_along(seeds, free) | fill_across(seeds, free)


@inline
def flood(seeds: Lanes, free: Lanes) -> Lanes:
    """The `seeds`, and the `free` squares that any number of slides take them to."""
    region = fresh = seeds
    while nonzero_lanes(fresh):
        region = fill_along(fill_across(region, free), free)
        fresh = without((next_lanes(region) | previous_lanes(region)) & free, region)
    return region


@inline
def rim_of(board: Lanes) -> Lanes:
    return without(board, next_lanes(board) & previous_lanes(board) & board << 1 & board >> 1)


@inline
def pop_square(rows: Any, pending: int) -> tuple[int, int]:
    """Take the first square out of a stored plane. `pending` has a bit for each rank left.

    One loop over all squares costs fewer mispredicted branches than a loop for each rank.
    """
    rank = lowest_bit(pending) & 31
    row = rows[rank]
    rest = rows[rank] = row & (row - 1)
    return square_at(rank, lowest_bit(row)), pending ^ (rest == 0) << rank


@inline
def start_popping(rows: Any, plane: Lanes) -> int:
    store(rows, 0, plane)
    return nonzero_lanes(plane)


@inline
def prey_and_anvils(
    blank: Lanes, position: Position, tables: Tables, side: int
) -> tuple[Lanes, Lanes]:
    """The soldiers that `side` could take, and the squares that it could take them against."""
    own = load(blank, position.ranks, side * LINES)
    others = load(blank, position.ranks, (side ^ 1) * LINES)
    king = square_plane(blank, rank_of(position.king), file_of(position.king))
    anvils = own if tables.king_waits else without(own, king)
    anvils |= without(load(blank, tables.hostile_ranks, (side ^ 1) * LINES), own | others)
    anvils |= load(blank, tables.hostile_ranks, (2 + (side ^ 1)) * LINES) & (own | others)
    return without(others, king), anvils


@inline
def strike_plane(blank: Lanes, position: Position, tables: Tables, side: int) -> Lanes:
    """The empty squares, in sight of a piece of `side`, where it would sandwich a soldier.

    It is a hint for searches, and leaves out shieldwalls and Linnaean captures.
    """
    prey, anvils = prey_and_anvils(blank, position, tables, side)
    strikes = next_lanes(prey & next_lanes(anvils)) | previous_lanes(prey & previous_lanes(anvils))
    strikes |= (prey & anvils >> 1) >> 1 | (prey & anvils << 1) << 1
    occupied = load(blank, position.ranks, ATTACKERS * LINES)
    occupied |= load(blank, position.ranks, DEFENDERS * LINES)
    empty = without(board_plane(blank, tables), occupied)
    own = load(blank, position.ranks, side * LINES)
    return strikes & empty & in_sight(own, empty)


@kernel
def mark_strikes(position: Position, tables: Tables, rows: Any) -> int:
    """Store the `strike_plane` of the side to move, ready for `pop_square`."""
    if tables.size <= NARROW_SIZE:
        return start_popping(rows, strike_plane(narrow(), position, tables, position.turn))
    return start_popping(rows, strike_plane(wide(), position, tables, position.turn))
