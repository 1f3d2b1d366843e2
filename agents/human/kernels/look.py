"""A short search along the moves that the guide, a self-play network, finds likely."""

import math
from typing import Any

from agents.human.kernels.state import LEVELS, Mind
from agents.networks.sparse.kernels.forward import Network, move_logits, network_logit
from agents.tactics.forcing import generate_replies, is_threatened
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.kernels.state import (
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    NO_MOVE,
    NOBODY,
    ONGOING,
    MoveList,
    Position,
    Tables,
)
from tafl_env.kernels.threats import count_roads, winning_move

WIN = 5.0  # values are logits: their tanh is the expected result
_DELAY = 0.1  # what each ply takes off a win
_SUREST = 3.0  # of the guide's own values
_ATTACKER_WORTH, _DEFENDER_WORTH = 0.175, 0.275  # the guide learned with these bonuses
_MOST_MOVES, _FEWEST_REPLIES = 8, 3
_KEPT = 0.9  # of the budget, by a ply


@inline
def material(position: Position) -> float:
    """For the attackers."""
    return _ATTACKER_WORTH * position.counts[ATTACKER] - _DEFENDER_WORTH * position.counts[DEFENDER]


@kernel
def take_back(position: Position, tables: Tables) -> None:
    unmake_move(position, tables)


@kernel
def verdict(position: Position, tables: Tables) -> float:
    """The value to the side to move of a game that is over or as good as over, or else NaN."""
    if position.ending != ONGOING:
        won = WIN if position.winner == position.turn else -WIN
        return 0.0 if position.winner == NOBODY else won
    if winning_move(position, tables) != NO_MOVE:
        return WIN - _DELAY
    if position.turn == ATTACKERS and count_roads(position, tables) > 1:
        return 2 * _DELAY - WIN
    return math.nan


@inline
def guide_value(mind: Mind, network: Network, position: Position, tables: Tables) -> float:
    gained = material(position) - mind.material
    logit = network_logit(network, position, tables)
    logit += gained if position.turn == ATTACKERS else -gained
    return max(min(logit, _SUREST), -_SUREST)


@kernel
def normalise(logits: Any, count: int) -> None:
    """Make them the logs of probabilities."""
    top, total = -math.inf, 0.0
    for index in range(count):
        top = max(top, logits[index])
    for index in range(count):
        total += math.exp(logits[index] - top)
    shift = top + math.log(total)
    for index in range(count):
        logits[index] -= shift


@inline
def guide_policy(
    network: Network, position: Position, tables: Tables, found: MoveList, logits: Any
) -> None:
    """The last `guide_value` must have been of this position."""
    move_logits(network, position, tables, found, logits)
    normalise(logits, found.count)


@kernel
def highest(numbers: Any, count: int) -> int:
    best = 0
    for index in range(count):
        if numbers[index] > numbers[best]:
            best = index
    return best


@kernel
def look(
    mind: Mind,
    network: Network,
    position: Position,
    tables: Tables,
    budget: float,
    alpha: float,
    beta: float,
    level: int,
) -> float:
    """The value to the side to move. Each move gets the share of `budget` that the guide gives it.

    A budget under 1 goes on only to parry a threat. The best move is left in `mind.replies`.
    """
    mind.replies[level] = NO_MOVE
    known = verdict(position, tables)
    if not math.isnan(known):
        return known * (1 - level * _DELAY / WIN)
    found, shares = mind.lists[level], mind.shares[level]
    threatened = is_threatened(position, tables)
    if threatened and not generate_replies(position, tables, found):
        return (level + 2) * _DELAY - WIN
    value = guide_value(mind, network, position, tables)
    if level == LEVELS - 1:
        return value
    if not threatened and (budget < 1 or not generate_moves(position, tables, found)):
        return value
    guide_policy(network, position, tables, found, shares)
    best, width = -WIN, min(int(budget) + 1, _MOST_MOVES)
    for _ in range(min(max(width, _FEWEST_REPLIES * threatened), found.count)):
        index = highest(shares, found.count)
        share, shares[index] = budget * _KEPT * math.exp(shares[index]), -math.inf
        play_move(position, tables, found.moves[index])
        value = -look(mind, network, position, tables, share, -beta, -max(alpha, best), level + 1)
        take_back(position, tables)
        if value > best:
            best, mind.replies[level] = value, found.moves[index]
        if best >= beta:
            break
    return best
