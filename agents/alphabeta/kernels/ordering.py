"""The order in which alpha-beta tries moves."""

from agents.alphabeta.kernels.state import PICK_LANES, Frame, Search
from agents.simd.lanes import greater, highest, load, nonzero_lanes, store, zeros
from agents.simd.planes import mark_strikes
from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    MOVE_SHIFT,
    NO_MOVE,
    SQUARE_MASK,
    STEPS,
    Position,
    Tables,
)
from tafl_env.kernels.threats import roads_along

# A move that is ordered at `FORCING` or above is never pruned.
FORCING = 1 << 20
_KILLER = FORCING + 1000
OPENS_ROAD = 2 << 20
_CAPTURE = 3 << 20
_KING_MOVE = 1500
_BESIDE_KING = 1000
_HISTORY_LIMIT = 8192
_LOWEST = -(1 << 30)  # it pads the orders to whole vectors
_orders = zeros(PICK_LANES, 32)


@inline
def _slot(move: int) -> int:
    origin, target = origin_of(move), target_of(move)
    return file_of(target) if rank_of(origin) == rank_of(target) else 32 + rank_of(target)


@inline
def _last_target(position: Position) -> int:
    return target_of(position.history[position.ply - 1].move) if position.ply else 0


@inline
def _promoted(
    search: Search, position: Position, tables: Tables, frame: Frame, index: int, one_road: int
) -> int:
    """The order of a move that may be forcing, or may have refuted another."""
    move, order = frame.found.moves[index], frame.order[index]
    origin, target = origin_of(move), target_of(move)
    across = ALONG_FILE if rank_of(origin) == rank_of(target) else ALONG_RANK
    if frame.strikes[rank_of(target)] >> file_of(target) & 1:
        return order + _CAPTURE
    roads = roads_along(position, tables, target, across) if origin == position.king else 0
    if roads:
        return order + (one_road if roads == 1 else OPENS_ROAD)
    if move == frame.killers[0]:
        return _KILLER
    counter = search.counters[position.turn, _last_target(position)]
    return FORCING if move == frame.killers[1] or move == counter else order


@inline
def history_of(search: Search, position: Position, side: int, move: int) -> int:
    origin, target = origin_of(move), target_of(move)
    own = search.move_history[side, origin, _slot(move)]
    return own + search.target_history[position.board[origin], target]


@kernel
def order_plainly(search: Search, position: Position, frame: Frame) -> None:
    for index in range(frame.found.count):
        move = frame.found.moves[index]
        order = history_of(search, position, position.turn & 1, move)
        distance = abs(target_of(move) - position.king)
        if origin_of(move) == position.king:
            order += _KING_MOVE
        elif distance == STEPS[0] or distance == STEPS[1]:
            order += _BESIDE_KING
        frame.order[index] = order


@inline
def _highest_from(frame: Frame, start: int) -> int:
    tops = load(_orders(), frame.order, start)
    for index in range(start + PICK_LANES, frame.found.count, PICK_LANES):
        tops = greater(tops, load(tops, frame.order, index))
    return highest(tops)


@kernel
def put_forcing_first(
    search: Search, position: Position, tables: Tables, frame: Frame, one_road: int
) -> None:
    """Finish the order of `frame.found`: captures, the king's threats and killers go first.

    A move of the king that opens a single road gains `one_road`.
    """
    found = frame.found
    store(frame.order, found.count, _orders() + _LOWEST)
    frame.top = _highest_from(frame, 0)
    counter = search.counters[position.turn, _last_target(position)]
    striking_ranks = mark_strikes(position, tables, frame.strikes)
    for start in range(0, found.count, PICK_LANES):
        moves = load(_orders(), found.moves, start)
        special = (moves == frame.killers[0]) | (moves == frame.killers[1]) | (moves == counter)
        special |= moves & SQUARE_MASK == position.king
        targets, ranks = moves >> MOVE_SHIFT, striking_ranks
        while ranks:
            rank = lowest_bit(ranks) & 31
            ranks &= ranks - 1
            row = (targets >> 5 == rank) & frame.strikes[rank]
            special |= row >> (targets & 31) & 1
        pending = nonzero_lanes(special) & ((1 << min(found.count - start, PICK_LANES)) - 1)
        while pending:
            index = start + lowest_bit(pending)
            pending &= pending - 1
            frame.order[index] = _promoted(search, position, tables, frame, index, one_road)


@inline
def pick_move(frame: Frame, start: int) -> int:
    """Bring the first of the best moves from `start` on to that place, and return it."""
    moves, order = frame.found.moves, frame.order
    top, best = _highest_from(frame, start), start
    while not nonzero_lanes(load(_orders(), order, best) == top):
        best += PICK_LANES
    best += lowest_bit(nonzero_lanes(load(_orders(), order, best) == top))
    moves[start], moves[best] = moves[best], moves[start]
    order[start], order[best] = order[best], order[start]
    return moves[start]


@inline
def _nudged(history: int, bonus: int) -> int:
    return history + bonus - history * abs(bonus) // _HISTORY_LIMIT


@inline
def _credit(search: Search, position: Position, move: int, bonus: int) -> None:
    side, origin, target, slot = position.turn, origin_of(move), target_of(move), _slot(move)
    piece = position.board[origin]
    search.move_history[side, origin, slot] = _nudged(
        search.move_history[side, origin, slot], bonus
    )
    search.target_history[piece, target] = _nudged(search.target_history[piece, target], bonus)


@kernel
def learn_from_cutoff(
    search: Search, position: Position, frame: Frame, move: int, tried: int, depth: int
) -> None:
    """Promote a quiet move that refuted the last one, and demote the `tried` ones before it."""
    if frame.killers[0] != move:
        frame.killers[1], frame.killers[0] = frame.killers[0], move
    if _last_target(position) != NO_MOVE:
        search.counters[position.turn, _last_target(position)] = move
    bonus = min(32 * depth * depth, 1600)
    _credit(search, position, move, bonus)
    for index in range(tried):
        _credit(search, position, frame.found.moves[index], -bonus // 2)
