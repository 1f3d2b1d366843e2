"""Principal-variation search with iterative deepening, for either evaluation."""

import math

import numpy as np

from agents.kernels.classic import classic_score
from agents.kernels.interrupt import is_interrupted
from agents.kernels.ordering import FORCING, PER_LOGIT, learn_from_cutoff, order_moves, pick_move
from agents.kernels.search_state import (
    DECIDED,
    EXACT,
    INFINITY,
    LOWER,
    MAX_PLY,
    SCORE_SCALE,
    UPPER,
    WIN,
    Search,
    Table,
    entry_for,
    score_from,
    store,
)
from agents.kernels.sparse import Network, material_bonus, network_logit
from agents.kernels.tactics import (
    generate_candidates,
    generate_replies,
    is_threatened,
    king_outlook,
)
from tafl_env.kernels.bits import next_random, next_uniform
from tafl_env.kernels.board import soldier_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import (
    judge,
    make_move,
    make_pass,
    unmake_move,
    unmake_pass,
)
from tafl_env.kernels.state import (
    DEFENDERS,
    MAX_MOVES,
    NO_MOVE,
    NOBODY,
    ONGOING,
    Position,
    Tables,
)
from tafl_env.kernels.threats import generate_sandwiches, sandwich_squares, winning_move

_OPEN = INFINITY + 1  # not a score: the position needs a search
_LOGS = np.log(np.arange(MAX_MOVES + 1).clip(1)).astype(np.float32)
_QUIESCENCE_PLIES = 8
_FIRST_DEPTH_NODES = 10_000
_PRUNING_DEPTH = 5  # margins and move budgets apply up to this depth
_PASS_SOLDIERS = 3  # with fewer, having to move can be the very trouble


@inline
def _bounded(score: int) -> int:
    return min(max(score, -DECIDED // 2), DECIDED // 2)


@inline
def best_value(search: Search, network: Network, position: Position) -> float:
    """The last search's result, from -1 to 1. Only a change of material counts in it."""
    return math.tanh((search.best_score - material_bonus(network, position)) / SCORE_SCALE)


@inline
def _result(search: Search, network: Network, position: Position, winner: int, ply: int) -> int:
    if winner == NOBODY:
        score = -search.draw_score if position.turn == DEFENDERS else search.draw_score
        return _bounded(score + material_bonus(network, position))
    return WIN - ply if winner == position.turn else ply - WIN


@kernel
def _settled_score(
    search: Search, network: Network, position: Position, tables: Tables, ply: int
) -> int:
    """Count a node, and score it if the game is over or is won in one. Otherwise `_OPEN`."""
    search.nodes += 1
    if search.depth > 1 and (search.nodes >= search.max_nodes or is_interrupted(search)):
        search.aborted = True
        return 0
    judge(position, tables)
    if position.ending != ONGOING:
        return _result(search, network, position, position.winner, ply)
    if winning_move(position, tables) != NO_MOVE:
        return WIN - ply - 1
    # A cycle inside the search can be gone round again, so it scores as its last lap would.
    for earlier in range(
        position.ply - 4, max(position.ply - position.quiet - 1, search.root_ply), -2
    ):
        if position.history[earlier].key == position.key:
            return _result(
                search, network, position, tables.repetition_winner[position.turn ^ 1], ply + 8
            )
    return _OPEN


@kernel
def _evaluate(search: Search, network: Network, position: Position, tables: Tables) -> int:
    if search.learned:
        score = int(network_logit(network, position, tables) * SCORE_SCALE)
        return _bounded(score + material_bonus(network, position))
    return _bounded(classic_score(search.classic, position, tables))


@inline
def _is_overdue(search: Search) -> bool:
    """Depth 1 is never aborted, so on a board full of captures it stops following them instead."""
    return search.depth == 1 and search.nodes >= _FIRST_DEPTH_NODES


@kernel
def _quiesce(
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    left: int,
    alpha: int,
    beta: int,
) -> int:
    """Follow captures, the king's forks and forced replies, for `left` plies at most."""
    ply = position.ply - search.root_ply
    best = _settled_score(search, network, position, tables, ply)
    if best != _OPEN:
        return best
    if left == 0 or ply >= MAX_PLY or _is_overdue(search):
        return _evaluate(search, network, position, tables)
    frame = search.frames[ply]
    found = frame.found
    if is_threatened(position, tables):
        best = ply + 2 - WIN
        generate_replies(position, tables, found)
    else:
        best = _evaluate(search, network, position, tables)
        if best >= beta:
            return best
        sandwich_squares(position, tables, position.turn, frame.sandwiches)
        generate_sandwiches(position, tables, frame.sandwiches, found)
        fork = king_outlook(position, tables)[2] if position.turn == DEFENDERS else NO_MOVE
        if fork != NO_MOVE:
            found.moves[found.count] = found.moves[0]
            found.moves[0] = fork
            found.count += 1
    for index in range(found.count):
        make_move(position, tables, found.moves[index])
        score = -_quiesce(search, network, position, tables, left - 1, -beta, -max(alpha, best))
        unmake_move(position, tables)
        best = max(best, score)
        if best >= beta or search.aborted:
            break
    return best


@inline
def _reduction(search: Search, depth: int, tried: int) -> int:
    plies = 0.5 + _LOGS[depth] * _LOGS[tried] * search.reduction / 100
    return min(int(plies), depth - 1)


@kernel
def _was_calm(position: Position, tables: Tables) -> bool:
    """Whether the last move neither captured, nor ended the game, nor threatens to."""
    return position.quiet > 0 and position.ending == ONGOING and not is_threatened(position, tables)


@inline
def _may_pass(position: Position) -> bool:
    after_pass = position.history[position.ply - 1].move == NO_MOVE
    return not after_pass and position.counts[soldier_of(position.turn)] >= _PASS_SOLDIERS


@kernel
def _search(
    search: Search,
    network: Network,
    table: Table,
    position: Position,
    tables: Tables,
    depth: int,
    alpha: int,
    beta: int,
) -> int:
    ply = position.ply - search.root_ply
    if depth <= 0 or ply >= MAX_PLY:
        return _quiesce(search, network, position, tables, _QUIESCENCE_PLIES, alpha, beta)
    best = _settled_score(search, network, position, tables, ply)
    if best != _OPEN:
        return best
    principal = beta - alpha > 1
    key, entry = position.key, entry_for(table, position.key)
    hint = NO_MOVE
    if entry.key == key:
        score = score_from(entry, ply)
        if (
            not principal
            and entry.depth >= depth
            and entry.bound & (LOWER if score >= beta else UPPER)
        ):
            return score
        if entry.move != NO_MOVE and is_legal(position, tables, entry.move):
            hint = entry.move

    threatened = is_threatened(position, tables)
    standing = (
        0 if threatened and not search.learned else _evaluate(search, network, position, tables)
    )
    calm = not principal and not threatened and abs(beta) < DECIDED
    if calm and depth <= _PRUNING_DEPTH and standing - search.standing_margin * depth >= beta:
        return standing
    fresh = hint == NO_MOVE  # whether the network still holds this position
    if calm and depth >= 2 and standing >= beta and _may_pass(position):
        make_pass(position, tables)
        shallow = depth - 3 - depth // 4
        score = -_search(search, network, table, position, tables, shallow, -beta, 1 - beta)
        unmake_pass(position)
        if score >= beta:
            return beta if score >= DECIDED else score
        fresh = False

    if hint == NO_MOVE and depth >= search.unhinted_depth and not threatened:
        depth -= 1
    frame = search.frames[ply]
    below = (
        depth if threatened and ply + depth < search.depth + search.extension_plies else depth - 1
    )
    budget = (search.principal_budget if principal else search.move_budget) * (1 + depth**2) // 2
    hopeless = calm and standing + search.futility_margin * depth <= alpha
    best, best_move, bound, tried = ply + 2 - WIN, NO_MOVE, UPPER, 0
    # Index -1 is the table's move, which often saves generating the rest.
    index = -1 if hint != NO_MOVE else 0
    while True:
        if index == 0:
            if threatened:
                generate_replies(position, tables, frame.found)
            else:
                generate_moves(position, tables, frame.found)
            by_policy = search.learned and depth >= search.policy_depth and not hopeless
            if by_policy and not fresh:
                _evaluate(search, network, position, tables)
            order_moves(search, network, position, tables, frame, by_policy)
        if index >= 0 and index == frame.found.count:
            break
        move = hint if index < 0 else pick_move(frame, index)
        quiet = index >= 0 and frame.order[index] < FORCING and not threatened
        index += 1
        if index > 0 and move == hint:
            continue
        if quiet and depth <= _PRUNING_DEPTH and (hopeless or tried >= budget):
            if hopeless:
                best = max(best, standing)
            if best > -DECIDED and (principal or calm):
                break
        make_move(position, tables, move)
        captured = position.quiet == 0
        tried += 1
        score = INFINITY
        if tried > 1:
            reduction = 0
            if quiet and depth >= 2 and _was_calm(position, tables):
                reduction = max(_reduction(search, depth, tried) - principal, 0)
            shallow = below - reduction
            score = -_search(search, network, table, position, tables, shallow, -alpha - 1, -alpha)
            if score > alpha and reduction:
                score = -_search(
                    search, network, table, position, tables, below, -alpha - 1, -alpha
                )
        if tried == 1 or alpha < score < beta:
            score = -_search(search, network, table, position, tables, below, -beta, -alpha)
        unmake_move(position, tables)
        if search.aborted:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move, bound = score, move, EXACT
            if score >= beta:
                bound = LOWER
                if not captured:
                    learn_from_cutoff(search, position, frame, move, max(index - 1, 0), depth)
                break
    store(entry, key, best_move, best, depth, bound, ply)
    return best


@inline
def _gumbel(search: Search) -> float:
    return -math.log(-math.log(next_uniform(search)))


@kernel
def prepare_root(search: Search, network: Network, position: Position, tables: Tables) -> int:
    """List and count the moves of an unfinished position: best guess first, ties by the seed.

    With `search.breadth`, only that many are kept: the forcing ones, and a sample by the policy.
    """
    frame, sampled = search.frames[0], search.learned and search.breadth > 0
    if sampled:
        generate_candidates(position, tables, frame.found)
    else:
        generate_moves(position, tables, frame.found)
    moves, count = frame.found.moves, frame.found.count
    for index in range(count):
        other = next_random(search) % (index + 1)
        moves[index], moves[other] = moves[other], moves[index]
    _evaluate(search, network, position, tables)
    order_moves(search, network, position, tables, frame, search.learned)
    if sampled:
        for index in range(count):
            frame.order[index] += int(PER_LOGIT * _gumbel(search))
    kept = min(count, search.breadth) if sampled else count
    for index in range(kept):
        pick_move(frame, index)
        search.bonuses[index] = int(search.noise * _gumbel(search)) if search.noise else 0
    frame.found.count = kept
    return kept


@inline
def _promote(search: Search, index: int, first: int) -> None:
    moves, bonuses, scores = search.frames[0].found.moves, search.bonuses, search.root_scores
    for place in range(index, first, -1):
        moves[place], moves[place - 1] = moves[place - 1], moves[place]
        bonuses[place], bonuses[place - 1] = bonuses[place - 1], bonuses[place]
        scores[place], scores[place - 1] = scores[place - 1], scores[place]


@kernel
def search_root(
    search: Search, network: Network, table: Table, position: Position, tables: Tables, first: int
) -> None:
    """Find the best of the prepared moves from index `first` on, and bring it to that index.

    Depth 1 always completes, whatever the limits.
    """
    search.nodes, search.aborted, search.root_ply = 0, False, position.ply
    found = search.frames[0].found
    for depth in range(1, search.max_depth + 1):
        search.depth, best = depth, -INFINITY  # with the move's bonus, unless the game is decided
        for index in range(first, found.count):
            bonus = search.bonuses[index]
            alpha = best if abs(best) >= DECIDED else best - bonus
            make_move(position, tables, found.moves[index])
            score, below = INFINITY, depth - 1
            if index > first and below:
                if _was_calm(position, tables):
                    below -= max(_reduction(search, depth, index - first) - 1, 0)
                score = -_search(
                    search, network, table, position, tables, below, -alpha - 1, -alpha
                )
            if score > alpha:
                below = depth - 1
                score = -_search(search, network, table, position, tables, below, -INFINITY, -alpha)
            unmake_move(position, tables)
            if search.aborted:
                return
            search.root_scores[index] = score
            if score > alpha:
                best = score if abs(score) >= DECIDED else score + bonus
                search.best_move, search.best_score = found.moves[index], score
                _promote(search, index, first)
        if WIN - abs(search.best_score) <= depth:
            return
