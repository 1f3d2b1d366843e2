"""Alpha-beta's records, and its scale of scores."""

from typing import Any, TypeAlias

import numpy as np

from agents.simd.planes import PLANE
from agents.tactics.enclosures import TRIALS
from tafl_env.kernels.state import MAX_MOVES, MOVE_LIST, SEARCH_PLIES, SQUARES

MAX_PLY = SEARCH_PLIES - 8
MAX_DEPTH = 64
WIN = 30_000  # a win n plies away scores WIN - n
DECIDED = WIN - 1000
INFINITY = WIN + 2000
SCORE_SCALE = 400  # a value is tanh(score / SCORE_SCALE)

OPEN = INFINITY + 1  # not a score: the position needs a search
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
        ("excluded", "i8"),  # a move that the search here leaves out, or `NO_MOVE`
        ("top", "i8"),  # the highest order that policy and history gave a move
    ],
    align=True,
)

# The learned search's constants. `agents.search.constants` gives their values and meanings.
TUNING = (
    "futility_margin",
    "standing_margin",
    "move_budget",
    "principal_budget",
    "unhinted_depth",
    "reduction",
    "policy_depth",
    "extension_plies",
    "pruning_depth",
    "table_leaves",
    "table_standing",
    "capture_margin",
    "razor_depth",
    "policy_reduction",
    "policy_window",
    "cut_reduction",
    "sharp_reduction",
    "history_discount",
    "enclosures",
    "aspiration",
    "root_gap",
    "gap_reduction",
    "singular_depth",
    "road_bonus",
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
        ("frames", _FRAME, MAX_PLY + 1),
        ("trials", TRIALS),
    ],
    align=True,
)
