"""The record that describes a position's moves, and the means of noting features in it.

A move is seen in its own frame: it runs *ahead*, with the middle of the board on its *right*. So
mirror images look alike. The order of the notes is part of the weights' format.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.simd.planes import PLANE
from tafl_env.kernels.bits import highest_bit
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    MAX_MOVES,
    MOVE_LIST,
    SQUARES,
    STRIDE,
    Position,
    Tables,
)

SHORTLIST = 10  # the moves that get a close look
GLANCE_SLOTS, STUDY_SLOTS = 38, 148  # a list of features begins with its length
GLANCE_FEATURES, FEATURES = 2 * 11_800, 2 * 15_000  # each side has its own
GLANCE_WIDTH = 64
NUMBERS = 16  # the inputs of a shortlisted move that are real numbers
HABITS = 6
LEVELS = 14  # of the look ahead
MARGIN = 4 * STRIDE  # of walls, before and after the board in `scene`
SPECIAL = 5  # in `scene`, after the pieces and the wall: an empty square that is hostile

Mind: TypeAlias = Any
MIND = np.dtype(
    [
        # The legal moves, and for each what a glance shows.
        ("legal", MOVE_LIST),
        ("glances", "u2", (MAX_MOVES, GLANCE_SLOTS)),
        ("guide", "f4", MAX_MOVES),  # the log of the guide's probability
        ("values", "f4", MAX_MOVES),  # the guide's value after the move
        ("played", "i8", MAX_MOVES),  # how many games of the book made it
        ("first", "f4", MAX_MOVES),  # the log of the probability that the glance gives
        # The shortlist.
        ("chosen", "i8", SHORTLIST),  # indices of `legal`
        ("searched", "f4", SHORTLIST),
        ("studies", "u2", (SHORTLIST, STUDY_SLOTS)),
        ("numbers", "f4", (SHORTLIST, NUMBERS)),
        # The position.
        ("value", "f8"),
        ("material", "f8"),  # values count material from here
        ("scene", "u1", SQUARES + 2 * MARGIN),
        ("ages", "u1", SQUARES),  # how many of its side's moves ago the piece came here
        ("left", "u1", SQUARES),  # how many plies ago a piece moved away from here
        ("stirred", "u1", SQUARES + 2 * MARGIN),  # and since one came or went, here or beside
        ("habits", "i8", HABITS),  # the `pattern` of each of the side's last moves
        ("wanted", "f4", (2, SQUARES)),  # the chance that the enemy would land here; would pass
        ("images", "i8", 8),  # its key under each symmetry
        ("salt", "i8"),  # stands for the rules in the book's keys
        # The move in hand.
        ("ahead", "i8"),
        ("right", "i8"),
        ("notes", "u2", STUDY_SLOTS),
        ("base", "i8"),  # the first feature of the next note
        ("side", "i8"),
        # Scratch.
        ("lists", MOVE_LIST, LEVELS),
        ("shares", "f4", (LEVELS, MAX_MOVES)),
        ("replies", "i8", LEVELS),  # the best move found at each level
        ("rows", "i4", (3, PLANE)),
        ("hidden", "f4", GLANCE_WIDTH),
    ],
    align=True,
)


@inline
def mark(mind: Mind, level: int) -> None:
    """One of any number of features of the group in hand. Those that find no room are dropped."""
    count = mind.notes[0] + 1
    if count < STUDY_SLOTS:
        mind.notes[0] = count
        mind.notes[count] = 2 * (mind.base + level) + mind.side


@kernel
def note(mind: Mind, level: int, levels: int) -> None:
    """The one feature of the next group, which has so many `levels`."""
    mark(mind, max(min(level, levels - 1), 0))
    mind.base += levels


@inline
def clip(number: int, reach: int) -> int:
    """From 0 to twice `reach`, with `reach` for 0."""
    return max(min(number, reach), -reach) + reach


@inline
def coarse(count: int) -> int:
    """Exact up to 4, and then in two steps to each doubling."""
    shift = highest_bit(count | 2) - 1
    return 2 * shift + (count >> shift)


@kernel
def change(difference: int) -> int:
    """From 0 to 20, with 10 for none."""
    level = min(coarse(abs(difference)), 10)
    return 10 + level if difference > 0 else 10 - level


@inline
def along(square: int, start: int, step: int) -> int:
    """How far `square` lies from `start` in the direction of `step`."""
    if abs(step) == 1:
        return (file_of(square) - file_of(start)) * step
    return (rank_of(square) - rank_of(start)) * (1 if step > 0 else -1)


@inline
def middle_of(tables: Tables) -> int:
    return (tables.size + 1) // 2 * (STRIDE + 1)


@kernel
def face(mind: Mind, position: Position, tables: Tables, move: int) -> None:
    """Take the frame of a move. On a middle line, the king is on its right."""
    origin, target = origin_of(move), target_of(move)
    ahead, right = (1, STRIDE) if rank_of(origin) == rank_of(target) else (STRIDE, 1)
    lean = along(middle_of(tables), target, right) or along(position.king, target, right)
    mind.ahead = ahead if target > origin else -ahead
    mind.right = right if lean >= 0 else -right


@kernel
def offset(mind: Mind, square: int, start: int, reach: int) -> int:
    """Where `square` lies as seen from `start`: one of `(2 * reach + 1) ** 2` levels."""
    ahead, right = along(square, start, mind.ahead), along(square, start, mind.right)
    return clip(ahead, reach) * (2 * reach + 1) + clip(right, reach)
