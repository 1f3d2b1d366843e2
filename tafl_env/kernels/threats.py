"""What could happen on the next move: the king's roads, and his capture."""

from tafl_env.kernels.bits import highest_bit, lowest_bit
from tafl_env.kernels.board import file_of, move_between, rank_of
from tafl_env.kernels.captures import takes_king
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import (
    add_moves_to,
    first_move_to,
    generate_moves,
    open_line,
    square_along,
)
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKERS,
    EMPTY,
    KING,
    NO_MOVE,
    STEPS,
    MoveList,
    Position,
    Tables,
)


@inline
def _goals_along(position: Position, tables: Tables, square: int, axis: int) -> int:
    goals = tables.goal_lines[axis, rank_of(square) if axis == ALONG_RANK else file_of(square)]
    return open_line(position, tables, KING, square, axis) & goals if goals else 0


@inline
def road_end(position: Position, tables: Tables, square: int, direction: int) -> int:
    """The nearest goal that a king on `square` could move to in a direction of `STEPS`, or 0."""
    axis, index = (ALONG_RANK, file_of(square)) if direction & 1 else (ALONG_FILE, rank_of(square))
    goals = _goals_along(position, tables, square, axis)
    goals &= -2 << index if direction < 2 else (1 << index) - 1
    if not goals:
        return 0
    return square_along(square, axis, lowest_bit(goals) if direction < 2 else highest_bit(goals))


@inline
def roads_along(position: Position, tables: Tables, square: int, axis: int) -> int:
    """How many of the two directions along `axis` lead a king on `square` to a goal."""
    goals = _goals_along(position, tables, square, axis)
    index = file_of(square) if axis == ALONG_RANK else rank_of(square)
    return (goals >> index != 0) + (goals & ((1 << index) - 1) != 0)


@kernel
def count_roads(position: Position, tables: Tables) -> int:
    king = position.king
    return roads_along(position, tables, king, ALONG_RANK) + roads_along(
        position, tables, king, ALONG_FILE
    )


@kernel
def king_threat(position: Position, tables: Tables) -> int:
    """An attackers' move that would take the king, turn and warning aside, or `NO_MOVE`."""
    for step in STEPS:
        landing = position.king + step
        if position.board[landing] == EMPTY and takes_king(position, tables, landing):
            move = first_move_to(position, tables, landing, ATTACKERS)
            if move:
                return move
    return NO_MOVE


@kernel
def king_capture(position: Position, tables: Tables) -> int:
    """An attackers' move that would take the king, turn aside, or `NO_MOVE`."""
    if tables.warning and not position.warned:
        return NO_MOVE
    return king_threat(position, tables)


@kernel
def winning_move(position: Position, tables: Tables) -> int:
    """An escape or a capture of the king that the side to move has, or `NO_MOVE`."""
    if position.turn == ATTACKERS:
        return king_capture(position, tables)
    for axis in (ALONG_RANK, ALONG_FILE):
        goals = _goals_along(position, tables, position.king, axis)
        if goals:
            return move_between(position.king, square_along(position.king, axis, lowest_bit(goals)))
    return NO_MOVE


@kernel
def generate_blocks(position: Position, tables: Tables, found: MoveList) -> int:
    """The attackers' candidates while the king has a road and cannot be taken.

    Those are the moves onto his road, or every move where another rule might end the game first.
    """
    if (
        tables.lone_king_loses
        or position.quiet + 1 == tables.quiet_limit
        or (tables.encirclement and tables.inland_goal)
    ):
        return generate_moves(position, tables, found)
    found.count = 0
    if count_roads(position, tables) == 1:
        for direction in range(4):
            end = road_end(position, tables, position.king, direction)
            while end and end != position.king:
                add_moves_to(position, tables, end, found)
                end -= STEPS[direction]
    return found.count
