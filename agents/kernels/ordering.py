"""The order in which alpha-beta tries moves."""

import numpy as np

from agents.kernels.search_state import Frame, Search
from agents.kernels.sparse import Network, move_logits
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    KING,
    NO_MOVE,
    STEPS,
    Position,
    Tables,
)
from tafl_env.kernels.threats import roads_along, sandwich_squares

# A move that is ordered at `FORCING` or above is never pruned.
FORCING = 1 << 20
_KILLER = FORCING + 1000
_OPENS_ROAD = 2 << 20
_CAPTURE = 3 << 20
_KING_MOVE = 1500
_BESIDE_KING = 1000
_HISTORY_LIMIT = 8192
PER_LOGIT = 4096


@inline
def _slot(move: int) -> int:
    origin, target = origin_of(move), target_of(move)
    return file_of(target) if rank_of(origin) == rank_of(target) else 32 + rank_of(target)


@inline
def _last_target(position: Position) -> int:
    return target_of(position.history[position.ply - 1].move) if position.ply else 0


@kernel
def order_moves(
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    frame: Frame,
    by_policy: bool,
) -> None:
    """Rank `frame.found`: captures, the king's threats, killers, then policy and history."""
    side, found = position.turn, frame.found
    sandwich_squares(position, tables, side, frame.sandwiches)
    if by_policy:
        move_logits(network, position, tables, found, frame.logits)
    counter = search.counters[side, _last_target(position)]
    for index in range(found.count):
        move = found.moves[index]
        origin, target = origin_of(move), target_of(move)
        piece = position.board[origin]
        order = search.move_history[side, origin, _slot(move)]
        order += search.target_history[piece, target]
        if by_policy:
            order += int(min(max(frame.logits[index], -100), 100) * PER_LOGIT)
        elif piece == KING:
            order += _KING_MOVE
        elif abs(target - position.king) == STEPS[0] or abs(target - position.king) == STEPS[1]:
            order += _BESIDE_KING
        across = ALONG_FILE if rank_of(origin) == rank_of(target) else ALONG_RANK
        if frame.sandwiches[rank_of(target)] >> file_of(target) & 1:
            order += _CAPTURE
        elif piece == KING and roads_along(position, tables, target, across):
            order += _OPENS_ROAD
        elif move == frame.killers[0]:
            order = _KILLER
        elif move == frame.killers[1] or move == counter:
            order = FORCING
        frame.order[index] = order


@inline
def pick_move(frame: Frame, start: int) -> int:
    """Bring the best of the moves from `start` on to that place, and return it."""
    moves, order = frame.found.moves, frame.order
    highest = order[start]
    for index in range(np.uint64(start), np.uint64(frame.found.count)):
        highest = max(highest, order[index])
    best = start
    while order[best & 0xFFFF] != highest:
        best += 1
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
