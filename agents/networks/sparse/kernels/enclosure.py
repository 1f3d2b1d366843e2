"""A deep network's summaries of who shuts in whom: rooms, the sites of forts, and open lines."""

from typing import Any, TypeAlias

from agents.simd.lanes import (
    Lanes,
    count_all_bits,
    lane_numbers,
    load,
    next_lanes,
    nonzero_lanes,
    previous_lanes,
    without,
)
from agents.simd.planes import beside, board_plane, flood, in_sight, rim_of, square_plane
from agents.tactics.enclosures import count_outlets
from tafl_env.kernels.bits import highest_bit
from tafl_env.kernels.board import file_of, rank_of
from tafl_env.kernels.jit import inline
from tafl_env.kernels.state import ATTACKERS, DEFENDERS, LINES, Position, Tables

ENCLOSURE_SUMMARIES = 7
_ROOM_STEPS = 6
_FAR = 4  # missing walls, or more

Band: TypeAlias = tuple[Any, Any, Any]  # the three outermost lines, with a lane for each edge
# Of the sites along the edges: those that lack no wall, at most one, at most two and at most three.
Sites: TypeAlias = tuple[Any, Any, Any, Any]


@inline
def coarse(count: int) -> int:
    """Exact up to 8, and then in four steps to each doubling."""
    shift = highest_bit(count | 4) - 2
    return 4 * shift + (count >> shift)


@inline
def _band(ranks: Lanes, files: Lanes, size: int) -> Band:
    """The first and last ranks keep their lanes, and the files take the lanes after those."""
    low, high = lane_numbers(ranks) == 1, lane_numbers(ranks) == size
    edge = ranks & (low | high) | previous_lanes(files & (low | high))
    up, down = next_lanes(ranks), previous_lanes(ranks)
    right, left = next_lanes(files), previous_lanes(files)
    second = up & low | down & high | previous_lanes(right & low | left & high)
    third = next_lanes(up) & low | previous_lanes(down) & high
    return (
        edge,
        second,
        third | previous_lanes(next_lanes(right) & low | previous_lanes(left) & high),
    )


@inline
def _lacking(sites: Sites, wall: Lanes) -> Sites:
    none, one, two, three = sites
    return none & wall, one & wall | none, two & wall | one, three & wall | two


@inline
def _walls(band: Band, shape: int) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]:
    """For the rooms that start at each square of an edge, what stands on each of their walls.

    The shapes are two squares along the edge, three, a block of four, and two going inward.
    """
    edge, second, third = band
    none = edge | -1
    if shape == 0:
        return edge << 1, edge >> 2, second, second >> 1, none, none
    if shape == 1:
        return edge << 1, edge >> 3, second, second >> 1, second >> 2, none
    if shape == 2:
        return edge << 1, edge >> 2, second << 1, second >> 2, third, third >> 1
    return edge << 1, edge >> 1, second << 1, second >> 1, third, third << 1 | third >> 1


@inline
def _in_room(band: Band, shape: int) -> Lanes:
    edge, second, _ = band
    squares = edge | second if shape >= 2 else edge
    squares |= squares >> 1 if shape < 3 else squares
    return squares | edge >> 2 if shape == 1 else squares


@inline
def _all_walls(band: Band, shape: int) -> Lanes:
    first, second, third, fourth, fifth, sixth = _walls(band, shape)
    return first & second & third & fourth & fifth & sixth


@inline
def _fewest(sites: Sites, among: Lanes) -> int:
    fewest = _FAR
    for lacking in sites:
        fewest -= nonzero_lanes(lacking & among) != 0
    return fewest


@inline
def _fort_levels(blank: Lanes, position: Position, tables: Tables) -> tuple[int, int]:
    """How many walls the best sites of a fort lack.

    The first level tells of the sites that hold the king, and of those that he sees. The second
    tells of all sites, and of those that he sees whose every wall a soldier could reach now.
    """
    board, size = board_plane(blank, tables), tables.size
    rank, file = rank_of(position.king), file_of(position.king)
    king, turned_king = square_plane(blank, rank, file), square_plane(blank, file, rank)
    free = without(board, load(blank, position.ranks, ATTACKERS * LINES))
    turned_free = without(board, load(blank, position.files, ATTACKERS * LINES))
    own = load(blank, position.ranks, DEFENDERS * LINES) ^ king
    turned_own = load(blank, position.files, DEFENDERS * LINES) ^ turned_king
    empty, turned_empty = free ^ own ^ king, turned_free ^ turned_own ^ turned_king
    soldiers, kings = _band(own, turned_own, size), _band(king, turned_king, size)
    reach = _band(in_sight(own, empty), in_sight(turned_own, turned_empty), size)
    sight = _band(in_sight(king, empty), in_sight(turned_king, turned_empty), size)
    edge, second, third = _band(free, turned_free, size)
    clear = edge & ~(2 | 1 << size), second, third  # a corner is no wall
    blocked = clear[0] ^ -1, second ^ -1, third ^ -1
    held = seen = anywhere = ready = _FAR
    for shape in range(4):
        possible = without(_all_walls(clear, shape), _in_room(blocked, shape))
        sites = possible, possible, possible, possible
        for wall in _walls(soldiers, shape):
            sites = _lacking(sites, wall)
        in_view = _in_room(sight, shape)
        held = min(held, _fewest(sites, _in_room(kings, shape)))
        seen = min(seen, _fewest(sites, in_view))
        anywhere = min(anywhere, _fewest(sites, possible))
        ready = min(ready, _fewest(sites, in_view & _all_walls(reach, shape)))
    return held * (_FAR + 1) + seen, anywhere * (_FAR + 1) + ready


@inline
def _room_level(king: Lanes, attackers: Lanes, empty: Lanes, exposed: Lanes) -> int:
    """The king's steps to a square beside an attacker, and one more than the most if none."""
    touched, room, steps = beside(attackers), king, 0
    if not nonzero_lanes(beside(king) & exposed):
        return _ROOM_STEPS + 1
    while steps < _ROOM_STEPS and not nonzero_lanes(room & touched):
        room |= beside(room) & empty
        steps += 1
    return steps


@inline
def enclosure_levels(
    blank: Lanes, position: Position, tables: Tables
) -> tuple[int, int, int, int, int, int, int]:
    board = board_plane(blank, tables)
    attackers = load(blank, position.ranks, ATTACKERS * LINES)
    defenders = load(blank, position.ranks, DEFENDERS * LINES)
    king = square_plane(blank, rank_of(position.king), file_of(position.king))
    empty = without(board, attackers | defenders)
    exposed = flood(attackers, empty)
    haven = without(empty, exposed)  # what no attacker can get to without a capture
    room = _room_level(king, attackers, empty, exposed)
    held, near = _fort_levels(blank, position, tables) if tables.exit_fort else (0, 0)
    attacked, defended = in_sight(attackers, empty) & empty, in_sight(defenders, empty) & empty
    return (
        room * 4 + min(tables.edge_distance[position.king], 3),
        held,
        near,
        coarse(count_outlets(blank, position.ranks) + count_outlets(blank, position.files)),
        coarse(count_all_bits(without(defended, attacked))),
        coarse(count_all_bits(attacked & defended)),
        coarse(count_all_bits(haven)) // 2 * 3 + min(count_all_bits(haven & rim_of(board)), 2),
    )
