"""The sparse network's inputs, listed as the features that came and went since another position.

Those of the board come from comparing two *sights* of it. Each summary has a slot that holds one
feature. The first update after `forget` lists all of a position's features. Feature 0 is none.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.networks.sparse.kernels.enclosure import ENCLOSURE_SUMMARIES, coarse, enclosure_levels
from agents.simd.lanes import (
    Lanes,
    chosen_lanes,
    count_all_bits,
    load,
    next_lanes,
    nonzero_lanes,
    previous_lanes,
    store,
    without,
    zeros,
)
from agents.simd.planes import (
    NARROW_SIZE,
    PLANE,
    board_plane,
    flood,
    narrow,
    pop_square,
    rim_of,
    square_plane,
    start_popping,
    strike_plane,
    wide,
)
from agents.tactics.forcing import king_outlook
from tafl_env.kernels.bits import highest_bit, lowest_bit
from tafl_env.kernels.board import file_occupancy, file_of, rank_occupancy, rank_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import first_move_to
from tafl_env.kernels.state import (
    ALONG_RANK,
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    DEFENDERS,
    LINES,
    MAX_PIECES,
    NO_MOVE,
    STRIDE,
    Position,
    Tables,
)
from tafl_env.kernels.threats import king_threat, road_end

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

# A deep network has more features, after those of the pieces' squares: those of `NEAR` again for a
# king on the edge and for one beside it, and then the summaries of `enclosure_levels`.
NEAR_FEATURES = END_BASE - NEAR_BASE
EDGE_LINES = 2
DEEP_FEATURES = EDGE_LINES * NEAR_FEATURES + ENCLOSURE_SUMMARIES * 2 * LEVELS

MAX_FEATURES = PIECE_BASE + 3 * MAX_PIECES + DEEP_FEATURES
MAX_ACTIVE = 2 * MAX_PIECES + (2 * NEAR + 1) ** 2 + 4 * LINES + SUMMARIES + ENCLOSURE_SUMMARIES

SLOTS = 32  # one for each summary, rounded up to a vector
_all_summaries = zeros(SLOTS, 16)

Sight: TypeAlias = Any
SIGHT = np.dtype(
    [
        ("planes", "i4", (2, PLANE)),  # by side; the walls are set in both
        ("ends", "i4", PLANE),  # by line, two bits for each axis and end: see `_ends`
        ("king", "i8"),
        ("near", "i8"),  # the first of the features of the pieces near him
    ],
    align=True,
)

View: TypeAlias = Any
VIEW = np.dtype(
    [
        ("scratch", "i4", PLANE),
        ("old_ends", "i4", PLANE),  # scratch too
        ("sight", SIGHT),  # these two are of the position that `update_view` saw last
        ("slots", "u2", SLOTS),
        ("summaries", "u2", SLOTS),  # of the position in hand
        ("deep", "i8"),  # constant: the first of the `DEEP_FEATURES`, or 0 for none
        ("added_count", "i8"),
        ("removed_count", "i8"),
        ("added", "i2", MAX_ACTIVE + 1),
        ("removed", "i2", MAX_ACTIVE + 1),
        ("shapes", "u2", 1 << 16),  # constant: the shape of each `neighbourhood`
    ],
    align=True,
)


@kernel
def forget(view: View) -> None:
    view.sight.king = 0
    for side in range(2):
        store(view.sight.planes, side * PLANE, wide())
    store(view.sight.ends, 0, wide())
    store(view.slots, 0, _all_summaries())


@inline
def cell_of(square: int, size: int) -> int:
    """A square's index on the bare board."""
    return (rank_of(square) - 1) * size + file_of(square) - 1


@inline
def _append(features: Any, count: int, feature: int, wanted: bool) -> int:
    features[count & 0xFFFF] = feature
    return count + wanted


@inline
def neighbourhood(before: Any, level: Any, after: Any) -> Any:
    """The code of eight neighbours, from three lines of three: attackers | defenders << 8."""
    return before | (level & 0x101) << 3 | (level & 0x404) << 2 | after << 5


@inline
def _three(sight: Sight, rank: int, file: int) -> int:
    attackers, defenders = sight.planes[ATTACKERS, rank & 31], sight.planes[DEFENDERS, rank & 31]
    return (attackers >> (file - 1) & 7) | (defenders >> (file - 1) & 7) << 8


@inline
def _kind(sight: Sight, square: int) -> int:
    """0 for an attacker, 1 for a defender and 2 for the king."""
    defends = sight.planes[DEFENDERS, rank_of(square)] >> file_of(square) & 1
    return defends + (square == sight.king)


@inline
def _append_near(features: Any, count: int, sight: Sight, square: int) -> int:
    up = rank_of(square) - rank_of(sight.king)
    right = file_of(square) - file_of(sight.king)
    place = (up + NEAR) * (2 * NEAR + 1) + right + NEAR
    wanted = (abs(up) <= NEAR) & (abs(right) <= NEAR) & (square != sight.king)
    return _append(features, count, sight.near + place * 2 + _kind(sight, square), wanted)


@inline
def _list_pieces(
    view: View,
    features: Any,
    sight: Sight,
    size: int,
    pieces: Lanes,
    changed: Lanes,
    king_moved: bool,
) -> int:
    """List the features of one sight's `pieces` that the `changed` squares bear on."""
    rows, count = view.scratch, 0
    pending = start_popping(rows, pieces & changed)
    while pending:
        square, pending = pop_square(rows, pending)
        feature = PIECE_BASE + cell_of(square, size) * 3 + _kind(sight, square)
        count = _append_near(features, _append(features, count, feature, True), sight, square)
    if king_moved:
        span = (2 << 2 * NEAR) - 1
        near = chosen_lanes(pieces, span << rank_of(sight.king) >> NEAR)
        near &= span << file_of(sight.king) >> NEAR
        pending = start_popping(rows, without(pieces & near, changed))
        while pending:
            square, pending = pop_square(rows, pending)
            count = _append_near(features, count, sight, square)
    around = changed | next_lanes(changed) | previous_lanes(changed)
    pending = start_popping(rows, pieces & (around | around << 1 | around >> 1))
    while pending:
        square, pending = pop_square(rows, pending)
        rank, file = rank_of(square), file_of(square)
        code = neighbourhood(
            _three(sight, rank - 1, file), _three(sight, rank, file), _three(sight, rank + 1, file)
        )
        feature = _SHAPE_BASE + view.shapes[code] * 3 + _kind(sight, square)
        count = _append(features, count, feature, True)
    return count


@inline
def _ends(blank: Lanes, lines: Any, king: Lanes) -> Lanes:
    """Who is outermost at each line's two ends: an attacker 0, nobody 1, a defender 2, the king 3.

    An attacker, the usual case, is no feature.
    """
    attackers = load(blank, lines, ATTACKERS * LINES)
    defenders = load(blank, lines, DEFENDERS * LINES)
    occupied = attackers | defenders
    first = occupied & (blank - occupied)
    low = ((first & defenders) != 0) & 2 | ((first & king) != 0) & 1
    high = (defenders > attackers) & 2 | (king > (occupied ^ king)) & 1
    return low | high << 2 | (occupied == 0) & 5


@inline
def _compare(
    blank: Lanes, view: View, old: Sight, new: Sight, position: Position, tables: Tables
) -> None:
    board, rank, file = board_plane(blank, tables), rank_of(position.king), file_of(position.king)
    attackers = load(blank, position.ranks, ATTACKERS * LINES)
    defenders = load(blank, position.ranks, DEFENDERS * LINES)
    old_attackers = load(blank, old.planes, ATTACKERS * PLANE) & board
    old_defenders = load(blank, old.planes, DEFENDERS * PLANE) & board
    king, king_moved = square_plane(blank, rank, file), old.king != position.king
    changed = (attackers ^ old_attackers) | (defenders ^ old_defenders)
    changed |= king ^ square_plane(blank, rank_of(old.king), file_of(old.king))
    pieces, size = old_attackers | old_defenders, tables.size
    removed = _list_pieces(view, view.removed, old, size, pieces, changed, king_moved)

    walls = board ^ -1
    store(new.planes, ATTACKERS * PLANE, attackers | walls)
    store(new.planes, DEFENDERS * PLANE, defenders | walls)
    inward = tables.edge_distance[position.king]
    by_edge = view.deep and inward < EDGE_LINES
    new.king, new.near = position.king, view.deep + inward * NEAR_FEATURES if by_edge else NEAR_BASE
    added = _list_pieces(view, view.added, new, size, attackers | defenders, changed, king_moved)

    ends = _ends(blank, position.files, square_plane(blank, file, rank)) << 4
    ends = (ends | _ends(blank, position.ranks, king)) & (board != 0)
    differing = ends ^ load(blank, old.ends, 0)
    pending = start_popping(view.scratch, (differing | differing >> 1) & 0x55)
    store(view.old_ends, 0, ends ^ differing)
    store(new.ends, 0, ends)
    while pending:
        place, pending = pop_square(view.scratch, pending)
        line, shift = rank_of(place), file_of(place)
        first = END_BASE + (shift // 2 * LINES + line) * 3 - 1
        went, came = view.old_ends[line] >> shift & 3, new.ends[line] >> shift & 3
        removed = _append(view.removed, removed, first + went, went != 0)
        added = _append(view.added, added, first + came, came != 0)
    view.added_count, view.removed_count = added, removed


@kernel
def compare_board(view: View, old: Sight, new: Sight, position: Position, tables: Tables) -> None:
    """List how the board differs from `old`, and note it in `new`, which may be the same record."""
    if tables.size <= NARROW_SIZE:
        _compare(narrow(), view, old, new, position, tables)
    else:
        _compare(wide(), view, old, new, position, tables)


@inline
def _summarise(view: View, turn: int, summary: int, level: int) -> None:
    view.summaries[summary] = SUMMARY_BASE + (summary * LEVELS + min(level, LEVELS - 1)) * 2 + turn


@inline
def _summarise_ray(
    view: View, position: Position, tables: Tables, direction: int, step: int, length: int
) -> None:
    end = position.board[(position.king + step * (length + 1)) & 0xFFFF]
    end *= road_end(position, tables, position.king, direction) == 0
    _summarise(view, position.turn, KING_RAYS + direction, end * 5 + min(length, 4))


@inline
def _summarise_rays(
    view: View, position: Position, tables: Tables, direction: int, line: int, index: int
) -> None:
    """The king's view both ways along a line of pieces, on which he stands at `index`."""
    line |= 1 | 2 << tables.size
    ahead = lowest_bit(line >> (index + 1))
    behind = index - 1 - highest_bit(line & ((1 << index) - 1))
    step = 1 if direction else STRIDE
    _summarise_ray(view, position, tables, direction, step, ahead)
    _summarise_ray(view, position, tables, direction + 2, -step, behind)


@inline
def _summarise_king(view: View, position: Position, tables: Tables) -> None:
    turn, rank, file = position.turn, rank_of(position.king), file_of(position.king)
    threatened = king_threat(position, tables) != NO_MOVE
    _summarise(view, turn, THREAT, threatened * 2 + position.warned)
    moves, openings, fork, onward, to_edge = king_outlook(position, tables)
    _summarise(view, turn, KING_MOVES, coarse(moves))
    _summarise(view, turn, KING_OPENINGS, min(openings, 4) * 2 + (fork != NO_MOVE))
    _summarise(view, turn, KING_ONWARD, coarse(onward) // 2)
    _summarise(view, turn, KING_TO_EDGE, min(to_edge, 6))
    _summarise_rays(view, position, tables, 0, file_occupancy(position, file), rank)
    _summarise_rays(view, position, tables, 1, rank_occupancy(position, rank), file)


@inline
def _count_strikes(view: View, position: Position, tables: Tables, side: int, plane: Lanes) -> int:
    """On how many squares `side` could capture, up to two."""
    count, pending = 0, start_popping(view.scratch, plane)
    while pending and count < 2:
        square, pending = pop_square(view.scratch, pending)
        count += first_move_to(position, tables, square, side) != NO_MOVE
    return count


@inline
def _summarise_planes(blank: Lanes, view: View, position: Position, tables: Tables) -> None:
    """The king's territory, which is all that he could reach but for attackers; and captures."""
    board, turn = board_plane(blank, tables), position.turn
    attacking = strike_plane(blank, position, tables, ATTACKERS)
    defending = strike_plane(blank, position, tables, DEFENDERS)
    free = without(board, load(blank, position.ranks, ATTACKERS * LINES))
    territory = flood(square_plane(blank, rank_of(position.king), file_of(position.king)), free)
    edge = count_all_bits(territory & rim_of(board))
    goals = count_all_bits(territory & load(blank, tables.goal_lines, ALONG_RANK * LINES))
    outside = count_all_bits(without(load(blank, position.ranks, DEFENDERS * LINES), territory))
    _summarise(view, turn, TERRITORY, coarse(count_all_bits(territory)))
    _summarise(view, turn, TERRITORY_EDGE, coarse(edge) // 2 + (edge > 0))
    _summarise(view, turn, TERRITORY_GOALS, min(goals, 4) * 4 + min(outside, 3))
    strikes = _count_strikes(view, position, tables, ATTACKERS, attacking) * 3
    strikes += _count_strikes(view, position, tables, DEFENDERS, defending)
    _summarise(view, turn, SANDWICHES, strikes)
    if view.deep:
        first = view.deep + EDGE_LINES * NEAR_FEATURES + turn
        for slot, level in enumerate(enclosure_levels(blank, position, tables)):
            view.summaries[SUMMARIES + slot] = first + (slot * LEVELS + min(level, LEVELS - 1)) * 2


@kernel
def summarise(view: View, position: Position, tables: Tables) -> None:
    """Fill `view.summaries` for an unfinished position."""
    _summarise(view, position.turn, ATTACKER_COUNT, position.counts[ATTACKER])
    _summarise(view, position.turn, DEFENDER_COUNT, position.counts[DEFENDER])
    _summarise_king(view, position, tables)
    if tables.size <= NARROW_SIZE:
        _summarise_planes(narrow(), view, position, tables)
    else:
        _summarise_planes(wide(), view, position, tables)


@inline
def compare_summaries(view: View, slots: Any) -> None:
    """Go on to list how `view.summaries` differ from `slots`, and put them there."""
    summaries = load(_all_summaries(), view.summaries, 0)
    pending = nonzero_lanes(summaries ^ load(summaries, slots, 0))
    added, removed = view.added_count, view.removed_count
    while pending:
        slot = lowest_bit(pending) & (SLOTS - 1)
        pending &= pending - 1
        removed = _append(view.removed, removed, slots[slot], slots[slot] != 0)
        added = _append(view.added, added, view.summaries[slot], True)
    view.added_count, view.removed_count = added, removed
    store(slots, 0, summaries)


@kernel
def update_view(view: View, position: Position, tables: Tables) -> None:
    """List in `view.added` and `view.removed` how an unfinished position differs from the last."""
    summarise(view, position, tables)
    compare_board(view, view.sight, view.sight, position, tables)
    compare_summaries(view, view.slots)
