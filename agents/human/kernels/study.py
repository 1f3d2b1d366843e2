"""The close look at the moves that a glance favours: a short search, space, and the whole board."""

import math
from typing import Any

import numpy as np

from agents.human.kernels.glance import past_move
from agents.human.kernels.look import WIN, highest, look, normalise, take_back
from agents.human.kernels.state import (
    GLANCE_FEATURES,
    GLANCE_WIDTH,
    MARGIN,
    SHORTLIST,
    Mind,
    along,
    change,
    clip,
    coarse,
    face,
    mark,
    middle_of,
    note,
    offset,
)
from agents.networks.sparse.kernels.forward import Network
from agents.simd.floats import add_rows, dot
from agents.tactics.forcing import flood_territory
from tafl_env.kernels.bits import count_bits, lowest_bit
from tafl_env.kernels.board import file_of, origin_of, rank_of, square_at, target_of
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.movegen import generate_moves, open_line
from tafl_env.kernels.play import make_pass, play_move, unmake_pass
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    DEFENDERS,
    EMPTY,
    KING,
    ONGOING,
    STRIDE,
    Position,
    Tables,
)

_BUDGETS = (24.0, 10.0, 4.0)  # of the look after each move: up to 7x7, on 9x9, and above
_FAR = 5  # king's moves, from which a goal counts as out of reach


@kernel
def budget_for(size: int) -> float:
    return _BUDGETS[min(max(size // 2 - 3, 0), 2)]


@kernel
def sum_rows(lists: Any, table: Any, sums: Any) -> None:
    """Add to each of the `sums` the rows that its list of features names."""
    for index in range(len(sums)):
        add_rows(sums[index], table, lists[index, 1 : lists[index, 0] + 1])


@kernel
def _shortlist(mind: Mind, table: Any, head: Any) -> int:
    count, left = mind.legal.count, mind.shares[0]
    for index in range(count):
        for unit in range(GLANCE_WIDTH):
            mind.hidden[unit] = 0
        add_rows(mind.hidden, table, mind.glances[index, 1 : mind.glances[index, 0] + 1])
        for unit in range(GLANCE_WIDTH):
            mind.hidden[unit] = max(mind.hidden[unit], np.float32(0))
        mind.first[index] = left[index] = dot(mind.hidden, head)
    normalise(mind.first, count)
    for place in range(min(count, SHORTLIST)):
        mind.chosen[place] = highest(left, count)
        left[mind.chosen[place]] = -math.inf
    return min(count, SHORTLIST)


@kernel
def _king_journey(mind: Mind, position: Position, tables: Tables) -> tuple[int, int, int]:
    """If nothing else moved: his moves to a goal, to an edge, and the squares within his reach."""
    seen, front, fresh, size = mind.rows[0], mind.rows[1], mind.rows[2], tables.size
    for rank in range(size + 2):
        seen[rank] = front[rank] = fresh[rank] = 0
    front[rank_of(position.king)] = 1 << file_of(position.king)
    to_goal, to_edge, visited = _FAR, _FAR, 0
    for moves in range(1, _FAR):
        for rank in range(1, size + 1):
            while front[rank]:
                file = lowest_bit(front[rank])
                front[rank] &= front[rank] - 1
                fresh[rank] |= open_line(position, tables, KING, square_at(rank, file), ALONG_RANK)
                ranks = open_line(position, tables, KING, square_at(rank, file), ALONG_FILE)
                while ranks:
                    fresh[lowest_bit(ranks)] |= 1 << file
                    ranks &= ranks - 1
        for rank in range(1, size + 1):
            front[rank] = fresh[rank] & ~seen[rank]
            seen[rank] |= front[rank]
            visited += count_bits(front[rank])
            if front[rank] & (tables.full_line if rank == 1 or rank == size else 2 | 1 << size):
                to_edge = min(to_edge, moves)
            if front[rank] & tables.goal_lines[ALONG_RANK, rank]:
                to_goal = min(to_goal, moves)
        if to_goal < _FAR:
            break
    return to_goal - 1, to_edge - 1, visited


@kernel
def _line_ends(lines: Any, size: int) -> tuple[int, int]:
    """The ends of lines at which a defender is outermost, and the lines without an attacker."""
    loose = unguarded = 0
    for line in range(1, size + 1):
        attackers, defenders = lines[ATTACKERS, line], lines[DEFENDERS, line]
        both = attackers | defenders
        loose += (defenders > attackers) + (both & -both & defenders != 0)
        unguarded += attackers == 0
    return loose, unguarded


@kernel
def _space(mind: Mind, position: Position, tables: Tables) -> Any:
    """The king's journey; his side of the attackers' cordon, and its gaps; each side's moves."""
    if position.king == 0:
        return 0, 0, 0, 0, 0, 0, 0, 0, 0
    to_goal, to_edge, visited = _king_journey(mind, position, tables)
    rows, land, goals = mind.rows[0], 0, 0
    flood_territory(position, tables, rows, False)
    for rank in range(1, tables.size + 1):
        land += count_bits(rows[rank])
        goals += count_bits(rows[rank] & tables.goal_lines[ALONG_RANK, rank])
    ranks, files = _line_ends(position.ranks, tables.size), _line_ends(position.files, tables.size)
    loose, unguarded, turn = ranks[0] + files[0], ranks[1] + files[1], position.turn
    position.turn = ATTACKERS
    attacking = generate_moves(position, tables, mind.lists[0])
    position.turn = DEFENDERS
    defending = generate_moves(position, tables, mind.lists[0])
    position.turn = turn
    return to_goal, to_edge, visited, land, goals, loose, unguarded, attacking, defending


@kernel
def _note_space(mind: Mind, before: Any, after: Any) -> None:
    for part in range(2):
        note(mind, before[part] * _FAR + after[part], _FAR * _FAR)
    for part in range(2, 9):
        note(mind, change(after[part] - before[part]), 21)
    for part in range(2, 7):
        note(mind, coarse(after[part]), 16)


@kernel
def _note_setting(mind: Mind, position: Position, tables: Tables) -> None:
    """The rules, the stage of the game and the material."""
    size, inland = min(max(tables.size // 2 - 3, 0), 3), 2 * STRIDE + 2
    centre = middle_of(tables)
    strength = tables.needs_surround[inland] + tables.needs_surround[centre]
    strength += tables.needs_surround[centre + 1] + tables.edge_surrounds
    note(mind, size * 2 + tables.edge_goal, 8)
    note(mind, strength * 2 + tables.king_strikes, 10)
    note(mind, tables.exit_fort, 2)
    note(mind, coarse(position.ply), 16)
    lead = position.counts[ATTACKER] - 2 * position.counts[DEFENDER]
    note(mind, clip(lead, 8), 17)
    note(mind, min(coarse(position.fallen), 7) * 6 + min(coarse(position.quiet) // 2, 5), 48)


@kernel
def _note_course(mind: Mind, position: Position, move: int) -> None:
    """The move beside the expected reply, and beside those that led up to it."""
    target, reply = target_of(move), mind.replies[0]
    for square in (origin_of(reply), target_of(reply)):
        note(mind, offset(mind, square, target, 3) if reply else 49, 50)
    for plies in (3, 4):
        earlier = target_of(past_move(position, plies))
        note(mind, offset(mind, earlier, target, 3) if earlier else 49, 50)
    for plies in (1, 2):
        earlier = past_move(position, plies)
        way = offset(mind, target_of(earlier), origin_of(earlier), 2)
        note(mind, way * 2 + (target_of(earlier) == position.king), 50)


@kernel
def _mark_window(mind: Mind, square: int, reach: int) -> None:
    cell = 0
    for ahead in range(-reach, reach + 1):
        for right in range(-reach, reach + 1):
            piece = mind.scene[MARGIN + square + ahead * mind.ahead + right * mind.right]
            if ATTACKER <= piece <= KING and (ahead or right):
                mark(mind, cell * 3 + piece - ATTACKER)
            cell += 1
    mind.base += 3 * cell


@kernel
def _mark_board(mind: Mind, position: Position, tables: Tables) -> None:
    size, middle = min(max(tables.size // 2 - 3, 0), 3), middle_of(tables)
    for rank in range(1, tables.size + 1):
        for square in range(square_at(rank, 1), square_at(rank, tables.size + 1)):
            if position.board[square] != EMPTY:
                ahead, right = along(square, middle, mind.ahead), along(square, middle, mind.right)
                cell = size * 169 + clip(ahead, 6) * 13 + clip(right, 6)
                mark(mind, cell * 3 + position.board[square] - ATTACKER)
    mind.base += 4 * 169 * 3


@kernel
def _fill_numbers(mind: Mind, count: int, passed: float) -> None:
    """`passed` is the value of not moving at all. The last number is already there."""
    best, listed = mind.searched[highest(mind.searched, count)], 0.0
    for place in range(count):
        listed += math.exp(mind.first[mind.chosen[place]])
    for place in range(count):
        index, searched = mind.chosen[place], mind.searched[place]
        first, guide, value = mind.first[index], mind.guide[index], mind.values[index]
        numbers = (
            max(first, -12.0) / 3 + 1,
            2.0 * math.exp(first),
            max(guide, -12.0) / 3 + 1,
            2.0 * math.exp(guide),
            1.0 * math.tanh(value),
            1.0 * math.tanh(searched),
            math.tanh((searched - best) / 2),
            math.tanh((searched - best) * 4),
            2.0 * (math.tanh(searched) - math.tanh(best)),
            math.tanh(best / 2),
            math.tanh(2 * (searched - mind.value)),
            math.tanh(2 * (value - searched)),
            math.tanh(best - passed),
            2 * (1 - listed),
            1.0 * (searched == best),
        )
        for slot in range(len(numbers)):
            mind.numbers[place, slot] = numbers[slot]


@kernel
def study(
    mind: Mind, network: Network, position: Position, tables: Tables, table: Any, head: Any
) -> int:
    """After `glance`, rank the moves by its network and fill the shortlist. Gives its length."""
    count, before = _shortlist(mind, table, head), _space(mind, position, tables)
    budget = budget_for(tables.size)
    make_pass(position, tables)
    passed = -look(mind, network, position, tables, budget, -WIN, WIN, 0)
    unmake_pass(position)
    feared = mind.replies[0]
    for place in range(count):
        index = mind.chosen[place]
        move = mind.legal.moves[index]
        for slot in range(mind.glances[index, 0] + 1):
            mind.notes[slot] = mind.glances[index, slot]
        mind.base = GLANCE_FEATURES // 2
        face(mind, position, tables, move)
        play_move(position, tables, move)
        _note_space(mind, before, _space(mind, position, tables))
        searched = threat = -look(mind, network, position, tables, budget, -WIN, WIN, 0)
        reply = mind.replies[0]
        if position.ending == ONGOING:
            make_pass(position, tables)
            threat = look(mind, network, position, tables, budget / 3, -WIN, WIN, 0)
            unmake_pass(position)
        take_back(position, tables)
        mind.searched[place], mind.replies[0] = searched, reply
        mind.numbers[place, -1] = math.tanh(threat - searched)
        note(mind, clip(int(searched / 1.7), 2) * 5 + clip(int(threat / 1.7), 2), 25)
        answered = offset(mind, target_of(feared), target_of(move), 2) if feared else 25
        note(mind, answered * 2 + (reply == feared), 52)
        _note_setting(mind, position, tables)
        _note_course(mind, position, move)
        _mark_window(mind, target_of(move), 3)
        _mark_window(mind, origin_of(move), 2)
        _mark_board(mind, position, tables)
        for slot in range(mind.notes[0] + 1):
            mind.studies[place, slot] = mind.notes[slot]
    _fill_numbers(mind, count, passed)
    return count
