"""What a glance shows of every legal move: shapes, the last moves, and what it threatens."""

import math
from typing import Any

from agents.human.kernels.book import consult
from agents.human.kernels.look import guide_policy, guide_value, material, take_back, verdict
from agents.human.kernels.state import (
    HABITS,
    MARGIN,
    SPECIAL,
    Mind,
    along,
    change,
    clip,
    coarse,
    face,
    middle_of,
    note,
    offset,
)
from agents.networks.sparse.kernels.forward import Network
from agents.simd.planes import mark_strikes, pop_square
from agents.tactics.forcing import king_outlook
from tafl_env.kernels.board import (
    file_of,
    move_between,
    origin_of,
    rank_of,
    soldier_of,
    square_at,
    target_of,
)
from tafl_env.kernels.captures import is_anvil
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import first_move_to, generate_moves
from tafl_env.kernels.play import make_pass, occurrences, play_move, unmake_pass
from tafl_env.kernels.state import (
    EMPTY,
    KING,
    NO_MOVE,
    ONGOING,
    SQUARES,
    STEPS,
    STRIDE,
    WALL,
    Position,
    Tables,
)
from tafl_env.kernels.threats import count_roads, king_threat

_OLDEST = 7  # moves, beyond which a piece has simply stood there
_LOOSELY = (0, 1, 2, 2, 3, 3)  # by what `scene` holds: the king as a defender, a wall as hostile
_BY_SIDE = (0, 1, 2, 2, 0, 0)


@inline
def past_move(position: Position, plies: int) -> int:
    return position.history[position.ply - plies].move if position.ply >= plies else NO_MOVE


@kernel
def _pattern(tables: Tables, move: int) -> int:
    """The same for a move and its mirror images."""
    origin, target, middle = origin_of(move), target_of(move), middle_of(tables)
    ahead, aside = (1, STRIDE) if rank_of(origin) == rank_of(target) else (STRIDE, 1)
    ahead = ahead if target > origin else -ahead
    ends = along(origin, middle, ahead) * STRIDE + along(target, middle, ahead)
    return ends * STRIDE + abs(along(target, middle, aside))


@kernel
def _survey(mind: Mind, position: Position, tables: Tables) -> None:
    for square in range(MARGIN):
        mind.scene[square] = mind.scene[MARGIN + SQUARES + square] = WALL
    for square in range(SQUARES):
        piece = position.board[square]
        special = piece == EMPTY and tables.hostile[0, square] != 0
        mind.scene[MARGIN + square] = SPECIAL if special else piece
        mind.ages[square] = mind.left[square] = mind.stirred[MARGIN + square] = _OLDEST
        mind.wanted[0, square] = mind.wanted[1, square] = 0
    for age in range(_OLDEST - 1, -1, -1):
        mind.ages[target_of(past_move(position, 2 * age + 2))] = age
        move = past_move(position, age + 1)
        mind.left[origin_of(move)] = age
        for near in range(9 if move else 0):
            shift = MARGIN + (near // 3 - 1) * STRIDE + near % 3 - 1
            mind.stirred[origin_of(move) + shift] = mind.stirred[target_of(move) + shift] = age
    for age in range(HABITS):
        move = past_move(position, 2 * age + 2)
        mind.habits[age] = _pattern(tables, move) if move else 0


@kernel
def _note_wishes(mind: Mind) -> None:
    """Where the enemy's moves of the first scratch list would land, and what they would cross."""
    found = mind.lists[0]
    for index in range(found.count):
        origin, target = origin_of(found.moves[index]), target_of(found.moves[index])
        step = 1 if rank_of(origin) == rank_of(target) else STRIDE
        chance = math.exp(mind.shares[0, index])
        mind.wanted[0, target] += chance
        for square in range(min(origin, target) + step, max(origin, target), step):
            mind.wanted[1, square] += chance


@kernel
def _note_shapes(mind: Mind, tables: Tables, square: int, outward: int, royal: int) -> None:
    """One end of the move: its place on the board, and its neighbours. `outward` leads away."""
    at, right, scene, half = MARGIN + square, mind.right, mind.scene, tables.size // 2
    forward = along(square, middle_of(tables), mind.ahead)
    inward = min(half - abs(forward), 5) if forward else 5
    aside = abs(along(square, middle_of(tables), right))
    place = (min(half - aside, 5) if aside else 5) * 11 + (10 - inward if forward > 0 else inward)
    board = min(max(half - 3, 0), 2) * 2 + tables.edge_goal
    note(mind, (board * 2 + royal) * 66 + place, 792)
    sides = (scene[at + outward] * 6 + scene[at + right]) * 6 + scene[at - right]
    note(mind, sides * 2 + royal, 432)
    corners = around = 0
    for step in (outward + right, outward - right, right - outward, -right - outward):
        corners = corners * 4 + _LOOSELY[scene[at + step]]
        around = around * 3 + _BY_SIDE[scene[at + step]]
    for step in (outward, right, -right):
        around = around * 3 + _BY_SIDE[scene[at + step]]
    note(mind, corners, 256)
    note(mind, around, 2187)


@kernel
def _in_view(position: Position, square: int, step: int) -> int:
    """The first piece or wall along a line, from 0 to 3, and 4 more if it is adjacent."""
    far = square + step
    while position.board[far] == EMPTY:
        far += step
    return position.board[far] - 1 + 4 * (far == square + step)


@kernel
def _note_lines(mind: Mind, position: Position, origin: int, target: int, royal: int) -> None:
    before, behind = _in_view(position, target, mind.ahead), _in_view(position, origin, -mind.ahead)
    length = min(along(target, origin, mind.ahead), 10) - 1
    note(mind, (length * 8 + before) * 2 + royal, 160)
    for square in (origin, target):
        beside = _in_view(position, square, mind.right) * 8
        beside += _in_view(position, square, -mind.right)
        note(mind, (beside * 4 + (before & 3)) * 4 + (behind & 3), 1024)


@kernel
def _note_nearness(mind: Mind, position: Position, move: int) -> None:
    """To the king, and to the last moves."""
    origin, target = origin_of(move), target_of(move)
    last, own = past_move(position, 1), past_move(position, 2)
    for square in (origin, target):
        note(mind, offset(mind, position.king, square, 5), 121)
        for other in (target_of(last), origin_of(last), target_of(own)):
            note(mind, offset(mind, other, square, 4) if other else 81, 82)
    returns = (move == move_between(target_of(own), origin_of(own))) + 2 * (
        target == origin_of(past_move(position, 4))
    )
    note(mind, (mind.ages[origin] * 4 + returns) * 2 + (origin == position.king), 64)


@kernel
def _note_habits(mind: Mind, position: Position, tables: Tables, move: int) -> None:
    """People answer what has just changed, and repeat themselves in the other quarters."""
    origin, target, far = origin_of(move), target_of(move), tables.size + 1
    opened = min(2 * mind.ages[origin] + 1, _OLDEST)
    for square in range(target, origin, -mind.ahead):
        opened = min(opened, mind.left[square])
    note(mind, opened * 8 + mind.left[target], 64)
    note(mind, mind.stirred[MARGIN + origin] * 8 + mind.stirred[MARGIN + target], 64)
    pattern, age = _pattern(tables, move), 0
    while age < HABITS and mind.habits[age] != pattern:
        age += 1
    note(mind, age * 8 + min(position.ply // 6, 7), 56)
    twins = 0
    for square in (origin, target):
        twins *= 9
        for up in (rank_of(square), far - rank_of(square)):
            for across in (file_of(square), far - file_of(square)):
                twins += position.board[square_at(up, across)] == soldier_of(mind.side)
                twins += position.board[square_at(across, up)] == soldier_of(mind.side)
    note(mind, twins, 81)


@kernel
def is_exposed(position: Position, tables: Tables, square: int, side: int) -> int:
    """Whether the enemy could sandwich the soldier of `side` on `square`."""
    if position.board[square] == soldier_of(side):
        for step in STEPS:
            if (
                position.board[square - step] == EMPTY
                and is_anvil(position, tables, square + step, side ^ 1)
                and first_move_to(position, tables, square - step, side ^ 1)
            ):
                return 1
    return 0


@kernel
def _count_strikes(mind: Mind, position: Position, tables: Tables, side: int) -> int:
    """On how many squares `side` could capture, up to 3."""
    turn, position.turn = position.turn, side
    count, pending = 0, mark_strikes(position, tables, mind.rows[0])
    position.turn = turn
    while pending:
        square, pending = pop_square(mind.rows[0], pending)
        count += first_move_to(position, tables, square, side) != NO_MOVE
    return min(count, 3)


@kernel
def _tension(
    mind: Mind, position: Position, tables: Tables, side: int
) -> tuple[int, int, int, int, int, int]:
    """The king's roads and peril, his openings, moves and second moves, and each side's strikes."""
    if position.king == 0:
        return 0, 0, 0, 0, 0, 0
    peril = min(count_roads(position, tables), 2) * 2 + (king_threat(position, tables) != NO_MOVE)
    moves, openings, fork, onward, _ = king_outlook(position, tables)
    own = _count_strikes(mind, position, tables, side)
    enemy = _count_strikes(mind, position, tables, side ^ 1)
    return peril, min(openings, 3) + 4 * (fork != NO_MOVE), moves, onward, own, enemy


@kernel
def _note_effects(
    mind: Mind, position: Position, tables: Tables, move: int, fled: int, before: Any
) -> None:
    """Of the move that has just been made."""
    side, target = mind.side, target_of(move)
    royal = 1 if target == position.king else 0
    taken = min(position.fallen - position.history[position.ply - 1].fallen, 2)
    threats = 0
    for step in STEPS:
        threats += is_exposed(position, tables, target + step, side ^ 1)
    tactic = (taken * 3 + min(threats, 2)) * 4 + fled * 2
    tactic += is_exposed(position, tables, target, side)
    answers = position.ply > 1 and position.history[position.ply - 1].quiet == 0
    note(mind, (tactic * 2 + royal) * 2 + answers, 144)
    peril, openings, moves, onward, own, enemy = _tension(mind, position, tables, side)
    note(mind, (peril * 6 + before[0]) * 2 + royal, 72)
    note(mind, (openings * 8 + before[1]) * 2 + royal, 128)
    note(mind, change(moves - before[2]) * 2 + royal, 42)
    note(mind, change(onward - before[3]) * 2 + royal, 42)
    note(mind, (own * 4 + before[4]) * 3 + taken, 48)
    note(mind, (enemy * 4 + before[5]) * 3 + taken, 48)
    result = 0 if position.ending == ONGOING else 1 + (position.winner ^ side)
    note(mind, min(result, 3) * 3 + min(occurrences(position), 3) - 1, 12)


@inline
def _rarity(chance: float) -> int:
    return min(int(-1.5 * math.log(min(chance, 1.0) + 1e-9)), 11)


@kernel
def _note_opinions(mind: Mind, index: int, known: int) -> None:
    """Of the guide, of the enemy and of the book."""
    target, value = target_of(mind.legal.moves[index]), mind.values[index]
    note(mind, int(-3 * mind.guide[index]), 36)
    note(mind, change(int(32 * (value - mind.value))) * 5 + clip(int(1.5 * mind.value), 2), 105)
    note(mind, clip(int(4 * value), 20), 41)
    note(mind, _rarity(mind.wanted[0, target]) * 12 + _rarity(mind.wanted[1, target]), 144)
    count = mind.played[index]
    share = _rarity(count / known) if count else 12
    note(mind, min(coarse(known) // 2, 9) * 13 + share, 130)


@kernel
def glance(mind: Mind, network: Network, position: Position, tables: Tables, book: Any) -> int:
    """Fill `mind.legal` and what goes with it, for an unfinished position. Counts the moves."""
    side, legal = position.turn, mind.legal
    mind.side, mind.material = side, material(position)
    generate_moves(position, tables, legal)
    _survey(mind, position, tables)
    make_pass(position, tables)
    guide_value(mind, network, position, tables)
    if generate_moves(position, tables, mind.lists[0]):
        guide_policy(network, position, tables, mind.lists[0], mind.shares[0])
        _note_wishes(mind)
    unmake_pass(position)
    mind.value = guide_value(mind, network, position, tables)
    guide_policy(network, position, tables, legal, mind.guide)
    known, before = consult(mind, position, tables, book), _tension(mind, position, tables, side)
    for index in range(legal.count):
        move = legal.moves[index]
        origin, target = origin_of(move), target_of(move)
        royal = 1 if position.board[origin] == KING else 0
        mind.notes[0] = mind.base = 0
        face(mind, position, tables, move)
        _note_shapes(mind, tables, origin, -mind.ahead, royal)
        _note_shapes(mind, tables, target, mind.ahead, royal)
        _note_lines(mind, position, origin, target, royal)
        _note_nearness(mind, position, move)
        _note_habits(mind, position, tables, move)
        fled = is_exposed(position, tables, origin, side)
        play_move(position, tables, move)
        _note_effects(mind, position, tables, move, fled, before)
        value = verdict(position, tables)
        if math.isnan(value):
            value = guide_value(mind, network, position, tables)
        mind.values[index] = -value
        take_back(position, tables)
        _note_opinions(mind, index, known)
        for slot in range(mind.notes[0] + 1):
            mind.glances[index, slot] = mind.notes[slot]
    return legal.count
