"""What both searches and both evaluations know about the king and about forced play."""

from typing import Any

from agents.simd.planes import pop_square
from tafl_env.kernels.bits import count_bits, lowest_bit, spread
from tafl_env.kernels.board import file_of, move_between, rank_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import add_moves_to, generate_moves, open_line, square_along
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKERS,
    KING,
    NO_MOVE,
    ONGOING,
    MoveList,
    Position,
    Tables,
)
from tafl_env.kernels.threats import (
    count_roads,
    generate_blocks,
    king_capture,
    roads_along,
    winning_move,
)


@inline
def is_threatened(position: Position, tables: Tables) -> bool:
    """Whether the side to move would lose at once, by escape or capture, if it passed."""
    if position.turn == ATTACKERS:
        return count_roads(position, tables) > 0
    return king_capture(position, tables) != NO_MOVE


@kernel
def generate_replies(position: Position, tables: Tables, found: MoveList) -> int:
    """The candidates of a threatened side that has no win in one. None means that it has lost."""
    if position.turn == ATTACKERS:
        return generate_blocks(position, tables, found)
    kept = 0
    for index in range(generate_moves(position, tables, found)):
        move = found.moves[index]
        play_move(position, tables, move)
        if position.ending != ONGOING or king_capture(position, tables) == NO_MOVE:
            found.moves[kept] = move
            kept += 1
        unmake_move(position, tables)
    found.count = kept
    return kept


@kernel
def generate_candidates(position: Position, tables: Tables, found: MoveList) -> int:
    """The moves worth a search: a win in one, or the replies to a threat, or else all."""
    win = winning_move(position, tables)
    if win != NO_MOVE:
        found.moves[0] = win
        found.count = 1
    elif not is_threatened(position, tables) or not generate_replies(position, tables, found):
        generate_moves(position, tables, found)
    return found.count


@kernel
def king_outlook(position: Position, tables: Tables) -> tuple[int, int, int, int, int]:
    """The king's prospects over two moves.

    Returns his moves, those that open a road, a move that opens two (or `NO_MOVE`), the second
    moves that turn a corner, and how many of those end on the edge.
    """
    king, rim = position.king, 2 | 1 << tables.size
    moves = openings = fork = onward = to_edge = 0
    for axis in (ALONG_RANK, ALONG_FILE):
        targets = open_line(position, tables, KING, king, axis)
        while targets:
            target = square_along(king, axis, lowest_bit(targets))
            targets &= targets - 1
            turned = open_line(position, tables, KING, target, axis ^ 1)
            roads = roads_along(position, tables, target, axis ^ 1)
            moves += 1
            openings += roads > 0
            onward += count_bits(turned)
            to_edge += count_bits(turned & rim)
            if roads == 2:
                fork = move_between(king, target)
    return moves, openings, fork, onward, to_edge


@kernel
def add_landings(
    position: Position, tables: Tables, rows: Any, ranks: int, found: MoveList
) -> None:
    """Add the moves to the squares of a plane that is stored for `pop_square`."""
    while ranks:
        target, ranks = pop_square(rows, ranks)
        add_moves_to(position, tables, target, found)


@kernel
def generate_strikes(
    position: Position, tables: Tables, rows: Any, ranks: int, found: MoveList
) -> None:
    """The moves to those squares, and before them any move of the king that opens two roads."""
    found.count = 0
    add_landings(position, tables, rows, ranks, found)
    fork = NO_MOVE if position.turn == ATTACKERS else king_outlook(position, tables)[2]
    if fork != NO_MOVE:
        found.moves[found.count] = found.moves[0]
        found.moves[0] = fork
        found.count += 1


@kernel
def flood_territory(position: Position, tables: Tables, rows: Any, stop_at_goal: bool) -> bool:
    """Flood the rank masks `rows` from the king up to the attackers; say if it meets a goal."""
    for rank in range(tables.size + 2):
        rows[rank] = 0
    rank, fresh = rank_of(position.king), 1 << file_of(position.king)
    pending, meets_goal = 0, False
    while True:
        free = tables.full_line & ~position.ranks[ATTACKERS, rank]
        fresh |= (rows[rank - 1] | rows[rank + 1]) & free & ~rows[rank]
        if fresh:
            rows[rank] |= spread(fresh, free)
            pending |= (5 << (rank - 1)) & tables.full_line
            if rows[rank] & tables.goal_lines[ALONG_RANK, rank]:
                meets_goal = True
                if stop_at_goal:
                    break
        if not pending:
            break
        rank, fresh = lowest_bit(pending), 0
        pending &= pending - 1
    return meets_goal
