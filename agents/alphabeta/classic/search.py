"""The classic search: principal variations and iterative deepening, over a fixed evaluation.

The learned search has the same outline. It is written out again there, so that no experiment on
that one can move the yardstick.
"""

import math

from agents.alphabeta.classic.careless import overlooks
from agents.alphabeta.classic.leaves import follow_forcing, settled_score
from agents.alphabeta.kernels.ordering import (
    FORCING,
    OPENS_ROAD,
    learn_from_cutoff,
    order_plainly,
    pick_move,
    put_forcing_first,
)
from agents.alphabeta.kernels.state import (
    DECIDED,
    INFINITY,
    MAX_PLY,
    OPEN,
    SCORE_SCALE,
    UNKNOWN,
    WIN,
    Search,
    Table,
)
from agents.alphabeta.kernels.steps import (
    CLAIM_DEPTH,
    LOGS,
    QUIESCENCE_PLIES,
    bounded,
    defers,
    keep_root_moves,
    may_pass,
    note_best,
    root_index,
    shuffle,
    was_calm,
)
from agents.alphabeta.kernels.table import (
    EXACT,
    LOWER,
    UPPER,
    claim,
    prefetch,
    probe,
    remember,
    settles,
)
from agents.tactics.evaluation import Classic, classic_score
from agents.tactics.forcing import generate_replies, is_threatened
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import make_move, make_pass, unmake_move, unmake_pass
from tafl_env.kernels.state import NO_MOVE, Position, Tables

_FUTILITY_MARGIN, _STANDING_MARGIN = 70, 90  # a ply
_MOVE_BUDGET, _PRINCIPAL_BUDGET = 12, 40
_PRUNING_DEPTH = _UNHINTED_DEPTH = 5
_EXTENSION_PLIES = 4
_REDUCTION = 50


@inline
def _reduction(depth: int, tried: int) -> int:
    return min(int(0.5 + LOGS[depth] * LOGS[tried] * _REDUCTION / 100), depth - 1)


@kernel
def _search(
    search: Search,
    weights: Classic,
    table: Table,
    position: Position,
    tables: Tables,
    depth: int,
    alpha: int,
    beta: int,
) -> int:
    # 1. The game is over, or this is a leaf.
    ply, key = position.ply - search.root_ply, position.key
    prefetch(table, key)
    best = settled_score(search, position, tables, ply)
    if best != OPEN:
        return best
    if depth <= 0 or ply >= MAX_PLY:
        return follow_forcing(search, weights, position, tables, QUIESCENCE_PLIES, alpha, beta)

    # 2. The table knows.
    frame, principal = search.frames[ply], beta - alpha > 1
    known, known_depth, known_score, hint, standing = probe(table, key, ply)
    if hint != NO_MOVE and not is_legal(position, tables, hint):
        hint = NO_MOVE
    if not principal and known_depth >= depth and settles(known, known_score, beta):
        return known_score

    # 3. The position is good enough as it stands, or even after a pass.
    threatened = is_threatened(position, tables)
    if standing == UNKNOWN and not threatened:
        standing = bounded(classic_score(weights, position, tables))
    calm = not principal and not threatened and abs(beta) < DECIDED
    if calm and depth <= _PRUNING_DEPTH and standing - _STANDING_MARGIN * depth >= beta:
        return standing
    if calm and depth >= 2 and standing >= beta and may_pass(position):
        make_pass(position, tables)
        shallow = depth - 3 - depth // 4
        score = -_search(search, weights, table, position, tables, shallow, -beta, -alpha)
        unmake_pass(position)
        if score >= beta:
            return beta if score >= DECIDED else score

    # 4. How deep and how wide to go.
    if hint == NO_MOVE and depth >= _UNHINTED_DEPTH and not threatened:
        depth -= 1
    hopeless = calm and standing + _FUTILITY_MARGIN * depth <= alpha
    below = depth if threatened and ply + depth < search.depth + _EXTENSION_PLIES else depth - 1
    budget = (_PRINCIPAL_BUDGET if principal else _MOVE_BUDGET) * (1 + depth**2) // 2
    best, best_move, bound, tried, deferred, resumed = ply + 2 - WIN, NO_MOVE, UPPER, 0, 0, 0
    index = -1 if hint != NO_MOVE else 0
    while True:
        # 5. The next move: the table's, the others in order, and those left to another thread.
        if index == 0:
            if threatened:
                generate_replies(position, tables, frame.found)
            else:
                generate_moves(position, tables, frame.found)
            order_plainly(search, position, frame)
            put_forcing_first(search, position, tables, frame, OPENS_ROAD)
        late = index >= 0 and index == frame.found.count
        if late:
            if resumed == deferred:
                break
            move, reduction = frame.deferred[resumed, 0], frame.deferred[resumed, 1]
            resumed += 1
            make_move(position, tables, move)
        else:
            move = hint if index < 0 else pick_move(frame, index)
            quiet = index >= 0 and frame.order[index] < FORCING and not threatened
            index += 1
            if index > 0 and move == hint:
                continue
            if overlooks(search, tables, ply, move):
                best = best if threatened else max(best, standing - SCORE_SCALE)
                continue

            # 6. Late quiet moves are skipped, or lose plies.
            if quiet and depth <= _PRUNING_DEPTH and (hopeless or tried >= budget):
                if hopeless:
                    best = max(best, standing)
                if best > -DECIDED and (principal or calm):
                    frame.found.count = index
                    continue
            make_move(position, tables, move)
            tried, reduction = tried + 1, 0
            if tried > 1 and quiet and depth >= 2 and was_calm(position, tables):
                reduction = max(_reduction(depth, tried) - principal, 0)
        claims = search.shared and tried > 1 and not late and below - reduction >= CLAIM_DEPTH
        if claims and defers(frame, table, position, deferred, move, reduction):
            deferred += 1
            unmake_move(position, tables)
            continue

        # 7. Search it, with a null window unless it is the first or proves better.
        captured, score = position.quiet == 0, INFINITY
        if tried > 1:
            shallow = below - reduction
            score = -_search(search, weights, table, position, tables, shallow, -alpha - 1, -alpha)
            if claims:
                claim(table, position.key, False)
        if tried > 1 and score > alpha and reduction:
            score = -_search(search, weights, table, position, tables, below, -alpha - 1, -alpha)
        if tried == 1 or alpha < score < beta:
            score = -_search(search, weights, table, position, tables, below, -beta, -alpha)
        unmake_move(position, tables)
        if search.aborted:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move, bound = score, move, LOWER if score >= beta else EXACT
        if bound == LOWER:
            if not captured:
                failed = 0 if late else max(index - 1, 0)
                learn_from_cutoff(search, position, frame, move, failed, depth)
            break

    # 8. Remember the result.
    remember(table, key, ply, bound, depth, best, best_move, standing)
    return best


@kernel
def prepare_root(search: Search, weights: Classic, position: Position, tables: Tables) -> int:
    """List and count the moves of an unfinished position: best guess first, ties by the seed."""
    frame = search.frames[0]
    count = generate_moves(position, tables, frame.found)
    shuffle(search, frame.found)
    order_plainly(search, position, frame)
    put_forcing_first(search, position, tables, frame, OPENS_ROAD)
    return keep_root_moves(search, count)


@kernel
def search_root(
    search: Search, weights: Classic, table: Table, position: Position, tables: Tables, first: int
) -> None:
    """Find the best of the prepared moves from index `first` on, and bring it to that index."""
    search.nodes, search.aborted, search.root_ply = 0, False, position.ply
    frame = search.frames[0]
    for depth in range(1, search.max_depth + 1):
        search.depth, best, step, deferred = depth, -INFINITY, first, 0
        while step < frame.found.count + deferred:
            index, late, step = root_index(frame, step), step >= frame.found.count, step + 1
            move, bonus = frame.found.moves[index], search.bonuses[index]
            alpha = best if abs(best) >= DECIDED else best - bonus
            make_move(position, tables, move)
            score, below = INFINITY, depth - 1
            if index > first and below:
                if was_calm(position, tables):
                    below -= max(_reduction(depth, index - first) - 1, 0)
                claims = search.shared and not late and below >= CLAIM_DEPTH
                if claims and defers(frame, table, position, deferred, move, 0):
                    deferred += 1
                    unmake_move(position, tables)
                    continue
                score = -_search(
                    search, weights, table, position, tables, below, -alpha - 1, -alpha
                )
                if claims:
                    claim(table, position.key, False)
            if score > alpha:
                full = depth - 1
                score = -_search(search, weights, table, position, tables, full, -INFINITY, -alpha)
            unmake_move(position, tables)
            if search.aborted:
                return
            search.root_scores[index] = score
            if score > alpha:
                best = score if abs(score) >= DECIDED else score + bonus
                note_best(search, index, first, score)
        if WIN - abs(search.best_score) <= depth:
            return


@inline
def best_value(search: Search, weights: Classic, position: Position) -> float:
    """The last search's result, from -1 to 1."""
    return math.tanh(search.best_score / SCORE_SCALE)
