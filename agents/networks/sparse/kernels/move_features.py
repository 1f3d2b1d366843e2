"""What the sparse network's policy sees of a move, beyond its two squares."""

from typing import Any, TypeAlias

import numpy as np

from agents.networks.sparse.kernels.features import SHAPES, View, neighbourhood
from agents.simd.lanes import (
    Lanes,
    chosen_lanes,
    greater,
    lane_numbers,
    lesser,
    load,
    next_lanes,
    previous_lanes,
    store,
    without,
)
from agents.simd.planes import (
    NARROW_SIZE,
    PLANE,
    board_plane,
    narrow,
    pop_square,
    prey_and_anvils,
    square_plane,
    start_popping,
    toward,
    wide,
)
from tafl_env.kernels.bits import slide
from tafl_env.kernels.board import (
    file_occupancy,
    file_of,
    origin_of,
    rank_occupancy,
    rank_of,
    target_of,
)
from tafl_env.kernels.captures import is_anvil
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import open_line
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKER,
    ATTACKERS,
    DEFENDERS,
    KING,
    LINES,
    MAX_MOVES,
    SQUARE_MASK,
    SQUARES,
    STRIDE,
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

# By origin minus target: the bit of the target's neighbourhood that a step of one square clears.
_VACATED = np.zeros(SQUARE_MASK + 1, np.uint8)
_VACATED[[-1, -STRIDE, STRIDE, 1]] = 2, 8, 16, 64

Traits: TypeAlias = Any
MOVE_TRAITS = np.dtype(
    [
        ("scratch", "i4", (4, PLANE)),
        # `survey` fills these three, for the side to move.
        ("neighbourhoods", "u2", SQUARES),
        ("places", "u1", SQUARES),  # how far from the king, in his sight, and how near the edge
        ("tactics", "u1", SQUARES),  # of a soldier there: 4 * captures + 2 * threatens + exposed
        ("traits", "i2", (MAX_MOVES, TRAITS)),
    ],
    align=True,
)


@inline
def _covered(blank: Lanes, out: Traits, position: Position, tables: Tables, side: int) -> Lanes:
    """Where the pieces of `side` can slide to."""
    covered, rows = blank, out.scratch[0]
    pending = start_popping(rows, load(blank, position.ranks, side * LINES))
    while pending:
        square, pending = pop_square(rows, pending)
        piece = position.board[square]
        along = open_line(position, tables, piece, square, ALONG_RANK)
        across = open_line(position, tables, piece, square, ALONG_FILE)
        covered |= (lane_numbers(blank) == rank_of(square)) & along
        covered |= chosen_lanes(blank, across) & (1 << file_of(square))
    return covered


@inline
def _survey_tactics(blank: Lanes, out: Traits, position: Position, tables: Tables) -> None:
    side = position.turn
    prey, anvils = prey_and_anvils(blank, position, tables, side)
    dangers = prey_and_anvils(blank, position, tables, side ^ 1)[1]
    if tables.linnaean and is_anvil(position, tables, position.king, ATTACKERS):
        king = square_plane(blank, rank_of(position.king), file_of(position.king))
        anvils, dangers = (anvils, dangers | king) if side else (anvils | king, dangers)
    covered = _covered(blank, out, position, tables, side)
    attacked = _covered(blank, out, position, tables, side ^ 1)
    one = two = threatens = exposed = blank
    for direction in range(4):
        taken = prey & toward(anvils, direction)
        two |= one & toward(taken, direction)
        one |= toward(taken, direction)
        threatens |= toward(without(prey, taken) & toward(covered, direction), direction)
        exposed |= toward(without(dangers, taken), direction) & toward(attacked, direction ^ 2)
    store(out.scratch, 0, one)
    store(out.scratch, PLANE, two)
    store(out.scratch, 2 * PLANE, threatens)
    store(out.scratch, 3 * PLANE, exposed)
    for rank in range(1, tables.size + 1):
        row = chosen_lanes(blank, out.scratch[0, rank]) & 4
        row += chosen_lanes(blank, out.scratch[1, rank]) & 4
        row += chosen_lanes(blank, out.scratch[2, rank]) & 2
        store(out.tactics, rank * STRIDE, row + (chosen_lanes(blank, out.scratch[3, rank]) & 1))


@inline
def _in_sight(occupied: int, index: int) -> int:
    line = slide(occupied, index)
    return line | line << 1 | line >> 1


@inline
def _survey_squares(blank: Lanes, out: Traits, position: Position, tables: Tables) -> None:
    """A rank at a time. Here the lanes are files."""
    walls = board_plane(blank, tables) ^ -1
    attackers = load(blank, position.files, ATTACKERS * LINES) | walls
    defenders = load(blank, position.files, DEFENDERS * LINES) | walls
    king_rank, king_file = rank_of(position.king), file_of(position.king)
    along = _in_sight(rank_occupancy(position, king_rank), king_file)
    across = _in_sight(file_occupancy(position, king_file), king_rank)
    right = lane_numbers(blank) - king_file
    right = lesser(greater(right, blank - right), blank + 4)
    for rank in range(1, tables.size + 1):
        three = (attackers & 7) | (defenders & 7) << 8
        attackers, defenders = attackers >> 1, defenders >> 1
        codes = neighbourhood(previous_lanes(three), three, next_lanes(three))
        store(out.neighbourhoods, rank * STRIDE, codes)
        up = blank + min(abs(rank - king_rank), 4)
        seen = along if rank == king_rank else (across >> rank & 1) << king_file
        offset = lesser(up, right) * 5 + greater(up, right)
        edge = lesser(load(blank, tables.edge_distance, rank * STRIDE), blank + 2)
        store(out.places, rank * STRIDE, offset * 6 + (chosen_lanes(blank, seen) & 3) + edge)


@kernel
def survey(out: Traits, position: Position, tables: Tables) -> None:
    """Describe every square, for `origin_traits` and `target_traits`."""
    if tables.size <= NARROW_SIZE:
        _survey_squares(narrow(), out, position, tables)
        _survey_tactics(narrow(), out, position, tables)
    else:
        _survey_squares(wide(), out, position, tables)
        _survey_tactics(wide(), out, position, tables)


@inline
def origin_traits(out: Traits, view: View, piece: int, origin: int) -> tuple[int, int]:
    block = ((piece - ATTACKER) & 3) * _BLOCK
    shape = view.shapes[out.neighbourhoods[origin]]
    return block + shape, block + _ORIGIN_PLACE + out.places[origin]


@inline
def target_traits(
    out: Traits, view: View, position: Position, tables: Tables, piece: int, move: int
) -> tuple[int, int, int]:
    origin, target, block = origin_of(move), target_of(move), ((piece - ATTACKER) & 3) * _BLOCK
    vacated = _VACATED[(origin - target) & SQUARE_MASK] * (1 if piece == ATTACKER else 256)
    shape = view.shapes[out.neighbourhoods[target] ^ vacated]
    tactic = out.tactics[target] * 6 + (out.tactics[origin] & 1) * 3
    if piece == KING:
        across = ALONG_FILE if rank_of(origin) == rank_of(target) else ALONG_RANK
        tactic += roads_along(position, tables, target, across)
    place = out.places[target]
    return block + _TARGET_SHAPE + shape, block + _TARGET_PLACE + place, block + _TACTIC + tactic


@kernel
def describe_moves(
    out: Traits, view: View, position: Position, tables: Tables, found: MoveList
) -> None:
    """Fill `out.traits` for the moves in `found`."""
    survey(out, position, tables)
    for index in range(found.count):
        move, traits = found.moves[index], out.traits[index]
        piece = position.board[origin_of(move)]
        traits[0], traits[2] = origin_traits(out, view, piece, origin_of(move))
        traits[1], traits[3], traits[4] = target_traits(out, view, position, tables, piece, move)
