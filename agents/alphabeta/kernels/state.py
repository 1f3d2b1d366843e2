"""Alpha-beta's records, its scale of scores, and what a careless search overlooks."""

import math
from typing import Any, TypeAlias

import numpy as np

from agents.simd.planes import PLANE
from agents.tactics.evaluation import CLASSIC
from tafl_env.kernels.bits import scramble
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import MAX_MOVES, MOVE_LIST, SEARCH_PLIES, SQUARES, Tables

MAX_PLY = SEARCH_PLIES - 8
MAX_DEPTH = 64
WIN = 30_000  # a win n plies away scores WIN - n
DECIDED = WIN - 1000
INFINITY = WIN + 2000
SCORE_SCALE = 400  # a value is tanh(score / SCORE_SCALE)

UNKNOWN = -INFINITY  # not a score: the position has not been evaluated
PICK_LANES = 16
MAX_DEFERRED = 64

Table: TypeAlias = Any  # an array of `agents.alphabeta.kernels.table.ENTRY`, a power of two long

Frame: TypeAlias = Any
_FRAME = np.dtype(
    [
        ("found", MOVE_LIST),
        ("order", "i4", MAX_MOVES + PICK_LANES),
        ("logits", "f4", MAX_MOVES),
        ("strikes", "i4", PLANE),
        ("killers", "i4", 2),
        ("deferred", "i4", (MAX_DEFERRED, 2)),  # moves left to another thread, and their reductions
        ("standing", "i8"),  # the evaluation here, or `UNKNOWN`
        ("top", "i8"),  # the highest order that policy and history gave a move
    ],
    align=True,
)

# How selective a search is. `agents.search.constants` gives the values and says what each means.
TUNING = (
    "futility_margin",
    "standing_margin",
    "move_budget",
    "principal_budget",
    "unhinted_depth",
    "reduction",
    "policy_depth",
    "extension_plies",
    # At 0, as in the classic search, each of the rest is off.
    "table_leaves",
    "table_standing",
    "capture_margin",
    "razor_depth",
    "policy_reduction",
    "policy_window",
    "cut_reduction",
    "sharp_reduction",
    "history_discount",
)

Search: TypeAlias = Any
SEARCH = np.dtype(
    [
        *((name, "i8") for name in TUNING),
        ("max_depth", "i8"),
        ("max_nodes", "i8"),
        ("noise", "f8"),  # the scale of the random bonus of each root move, in score units
        ("breadth", "i8"),  # the root moves that a network's policy samples; 0 for all
        ("draw_score", "i8"),  # what a draw is worth to the attackers
        ("seed", "i8"),
        ("carelessness", "f8"),  # it overlooks the moves whose `salience` is below this
        ("glance", "i8"),  # a random number, which decides the moves that catch its eye
        ("focus", "i8", 2),  # the squares that it watches
        ("learned", "?"),
        ("shared", "?"),  # whether other threads search with the same table
        ("interrupt", "u1"),
        ("aborted", "?"),
        ("nodes", "i8"),
        ("depth", "i8"),  # of the iteration under way
        ("root_ply", "i8"),
        ("best_move", "i8"),
        ("best_score", "i8"),
        ("best_depth", "i8"),  # of the iteration that gave those two
        ("bonuses", "i4", MAX_MOVES),
        ("root_scores", "i4", MAX_MOVES),  # each root move's latest; a bound unless it was best
        ("move_history", "i2", (2, SQUARES, 64)),  # [side, origin, axis and index of the target]
        ("target_history", "i2", (4, SQUARES)),  # [piece, target]
        ("counters", "i4", (2, SQUARES)),  # [side, the last move's target]
        ("classic", CLASSIC),
        ("frames", _FRAME, MAX_PLY + 1),
    ],
    align=True,
)


@inline
def _steps_between(square: int, other: int) -> int:
    return abs(rank_of(square) - rank_of(other)) + abs(file_of(square) - file_of(other))


@kernel
def salience(search: Search, tables: Tables, move: int) -> float:
    """How much a move catches the eye: by chance, and less if it is long or far from the focus."""
    origin, target = origin_of(move), target_of(move)
    away = min(_steps_between(target, search.focus[0]), _steps_between(target, search.focus[1]))
    chance = ((scramble(search.glance + move) >> 11) + 0.5) / (1 << 52)
    return -math.log(chance) * tables.size / (_steps_between(origin, target) + away)


@inline
def overlooks(search: Search, tables: Tables, ply: int, move: int) -> bool:
    """It is twice as careless about the opponent's moves as about its own."""
    limit = search.carelessness
    return limit > 0 and salience(search, tables, move) < limit * (1 + (ply & 1))
