"""Positions as planes, and moves as actions.

An action is `((direction * (size - 1) + distance - 1) * size + rank) * size + file`, with the
origin counted from 0 and directions in the order of `STEPS`. So a convolutional head of
`4 * (size - 1)` planes flattens into the action space.
"""

from typing import Any

from tafl_env.kernels.board import file_of, move_between, origin_of, rank_of, square_at, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import occurrences
from tafl_env.kernels.state import ATTACKER, EMPTY, NO_MOVE, ONGOING, MoveList, Position, Tables

PLANES = 11
(
    ATTACKER_PLANE,  # the first three are in the order of the piece codes
    DEFENDER_PLANE,
    KING_PLANE,
    THRONE_PLANE,
    GOAL_PLANE,
    SPECIAL_PLANE,  # corners, and camps that are hostile to some piece
    TURN_PLANE,  # from here on, a plane holds one value throughout
    REPETITION_PLANE,
    QUIET_PLANE,
    WARNING_PLANE,
    BOARD_PLANE,  # all ones, so that a padded convolution sees the edge
) = range(PLANES)

UP, RIGHT, DOWN, LEFT = range(4)


@inline
def _fill(array: Any, value: float) -> None:
    cells = array.flat
    for index in range(array.size):
        cells[index] = value


@inline
def _progress(count: int, limit: int) -> float:
    return min(count / limit, 1.0) if limit > 0 else 0.0


@kernel
def write_observation(position: Position, tables: Tables, out: Any) -> None:
    """Fill `out`, a float32 `[PLANES, size, size]` array indexed by plane, rank and file."""
    _fill(out[:TURN_PLANE], 0.0)
    for rank in range(tables.size):
        for file in range(tables.size):
            square = square_at(rank + 1, file + 1)
            if position.board[square] != EMPTY:
                out[ATTACKER_PLANE + position.board[square] - ATTACKER, rank, file] = 1.0
            if tables.is_goal[square]:
                out[GOAL_PLANE, rank, file] = 1.0
            if tables.is_throne[square]:
                out[THRONE_PLANE, rank, file] = 1.0
            elif tables.is_corner[square] | tables.hostile[0, square] | tables.hostile[1, square]:
                out[SPECIAL_PLANE, rank, file] = 1.0
    _fill(out[TURN_PLANE], float(position.turn))
    _fill(out[REPETITION_PLANE], _progress(occurrences(position) - 1, tables.repetition_count - 1))
    _fill(out[QUIET_PLANE], _progress(position.quiet, tables.quiet_limit))
    _fill(out[WARNING_PLANE], 1.0 if position.warned else 0.0)
    _fill(out[BOARD_PLANE], 1.0)


@inline
def action_of(move: int, size: int) -> int:
    """The action of a move along a rank or a file of the board."""
    rank, file = rank_of(origin_of(move)), file_of(origin_of(move))
    up, right = rank_of(target_of(move)) - rank, file_of(target_of(move)) - file
    direction = (RIGHT if right else UP) + (DOWN if up + right < 0 else 0)
    return ((direction * (size - 1) + abs(up + right) - 1) * size + rank - 1) * size + file - 1


@inline
def move_of(action: int, size: int) -> int:
    """The move of an action, or `NO_MOVE` if there is no such action or it leaves the board."""
    if not 0 <= action < 4 * (size - 1) * size * size:
        return NO_MOVE
    plane, rank, file = action // (size * size), action // size % size + 1, action % size + 1
    direction, distance = plane // (size - 1), plane % (size - 1) + 1
    if direction >= DOWN:
        distance = -distance
    to_rank, to_file = (rank, file + distance) if direction & RIGHT else (rank + distance, file)
    if not (1 <= to_rank <= size and 1 <= to_file <= size):
        return NO_MOVE
    return move_between(square_at(rank, file), square_at(to_rank, to_file))


@kernel
def write_mask(position: Position, tables: Tables, found: MoveList, out: Any) -> None:
    """Set `out[action]` to 1 for the legal actions and to 0 for the rest. `found` is scratch."""
    _fill(out, 0)
    if position.ending == ONGOING:
        for index in range(generate_moves(position, tables, found)):
            out[action_of(found.moves[index], tables.size)] = 1
