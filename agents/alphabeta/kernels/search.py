"""Principal-variation search with iterative deepening, for either evaluation."""

import math

import numpy as np

from agents.alphabeta.kernels.ordering import (
    FORCING,
    PER_LOGIT,
    learn_from_cutoff,
    order_moves,
    pick_move,
)
from agents.alphabeta.kernels.quiescence import (
    OPEN,
    evaluate,
    follow_forcing,
    settled_score,
    spliced,
)
from agents.alphabeta.kernels.state import (
    DECIDED,
    INFINITY,
    MAX_DEFERRED,
    MAX_PLY,
    SCORE_SCALE,
    UNKNOWN,
    WIN,
    Frame,
    Search,
    Table,
    overlooks,
)
from agents.alphabeta.kernels.table import (
    EXACT,
    LOWER,
    UPPER,
    claim,
    is_claimed,
    prefetch,
    probe,
    remember,
    settles,
)
from agents.networks.sparse.kernels.forward import Network, material_bonus
from agents.tactics.forcing import generate_candidates, generate_replies, is_threatened
from tafl_env.kernels.bits import next_random, next_uniform
from tafl_env.kernels.board import soldier_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import make_move, make_pass, unmake_move, unmake_pass
from tafl_env.kernels.state import MAX_MOVES, NO_MOVE, ONGOING, MoveList, Position, Tables

_LOGS = np.log(np.arange(MAX_MOVES + 1).clip(1)).astype(np.float32)
_QUIESCENCE_PLIES = 8
_PRUNING_DEPTH = 5  # margins and move budgets apply up to this depth
_CLAIM_DEPTH = 1  # threads share out the moves that are searched at least this deep
_PASS_SOLDIERS = 3  # with fewer, having to move can be the very trouble


@inline
def best_value(search: Search, network: Network, position: Position) -> float:
    """The last search's result, from -1 to 1. Only a change of material counts in it."""
    return math.tanh((search.best_score - material_bonus(network, position)) / SCORE_SCALE)


@inline
def _doubt(frame: Frame, index: int) -> int:
    """How far a move's order lies below the best one's, in hundredths of a logit."""
    return max(frame.top - frame.order[index], 0) * 100 // PER_LOGIT


@inline
def _reduction(search: Search, depth: int, tried: int, doubt: int, cuts: int) -> int:
    """The plies that a late move loses."""
    extra = cuts * search.cut_reduction + doubt * search.policy_reduction // 100
    plies = 0.5 + _LOGS[depth] * _LOGS[tried] * search.reduction / 100 + extra / 100
    return min(int(plies), depth - 1)


@kernel
def _was_calm(position: Position, tables: Tables) -> bool:
    """Whether the last move neither captured, nor ended the game, nor threatens to."""
    return position.quiet > 0 and position.ending == ONGOING and not is_threatened(position, tables)


@inline
def _may_pass(position: Position) -> bool:
    after_pass = position.history[position.ply - 1].move == NO_MOVE
    return not after_pass and position.counts[soldier_of(position.turn)] >= _PASS_SOLDIERS


@inline
def _defers(
    frame: Frame, table: Table, position: Position, place: int, move: int, reduction: int
) -> bool:
    """Note the move just made for later, if another thread is searching it. Otherwise claim it."""
    if place < MAX_DEFERRED and is_claimed(table, position.key):
        frame.deferred[place, 0], frame.deferred[place, 1] = move, reduction
        return True
    claim(table, position.key, True)
    return False


@spliced
def _leaf(
    search: Search,
    network: Network,
    table: Table,
    position: Position,
    tables: Tables,
    alpha: int,
    beta: int,
) -> int:
    ply = position.ply - search.root_ply
    frame, by_table = search.frames[ply], search.table_leaves and search.depth > 1
    frame.standing = UNKNOWN
    if by_table:
        bound, _, score, _, frame.standing = probe(table, position.key, ply)
        if beta - alpha == 1 and settles(bound, score, beta):
            return score
    score = follow_forcing(search, network, position, tables, _QUIESCENCE_PLIES, alpha, beta)
    if by_table and not search.aborted:
        bound = LOWER if score >= beta else UPPER if score <= alpha else EXACT
        remember(table, position.key, ply, bound, 0, score, NO_MOVE, frame.standing)
    return score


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
    cuts: int,
) -> int:
    """`cuts` is 1 where a cutoff is expected, and else 0."""
    ply, key = position.ply - search.root_ply, position.key
    prefetch(table, key)
    best = settled_score(search, network, position, tables, ply)
    if best != OPEN:
        return best
    if depth <= 0 or ply >= MAX_PLY:
        return _leaf(search, network, table, position, tables, alpha, beta)
    frame, principal = search.frames[ply], beta - alpha > 1
    known, known_depth, known_score, hint, plain = probe(table, key, ply)
    if hint != NO_MOVE and not is_legal(position, tables, hint):
        hint = NO_MOVE
    if not principal and known_depth >= depth and settles(known, known_score, beta):
        return known_score

    threatened, fresh = is_threatened(position, tables), False
    if plain == UNKNOWN and not threatened:
        plain, fresh = evaluate(search, network, position, tables), True
    frame.standing = standing = plain
    if (
        search.table_standing
        and abs(known_score) < DECIDED
        and settles(known, known_score, standing)
    ):
        standing = known_score
    calm = not principal and not threatened and abs(beta) < DECIDED
    if calm and depth <= _PRUNING_DEPTH and standing - search.standing_margin * depth >= beta:
        return standing
    if calm and depth >= 2 and standing >= beta and _may_pass(position):
        make_pass(position, tables)
        shallow = depth - 3 - depth // 4
        score = -_search(search, network, table, position, tables, shallow, -beta, -alpha, 1 - cuts)
        unmake_pass(position)
        if score >= beta:
            return beta if score >= DECIDED else score
        fresh = False
    hopeless = calm and standing + search.futility_margin * depth <= alpha
    if hopeless and depth <= search.razor_depth:
        return follow_forcing(search, network, position, tables, _QUIESCENCE_PLIES, alpha, beta)

    if hint == NO_MOVE and depth >= search.unhinted_depth and not threatened:
        depth -= 1
        hopeless = calm and standing + search.futility_margin * depth <= alpha
    may_extend = ply + depth < search.depth + search.extension_plies
    below = depth if threatened and may_extend else depth - 1
    budget = (search.principal_budget if principal else search.move_budget) * (1 + depth**2) // 2
    window = search.policy_window * (2 + depth + 2 * principal) // 3 or INFINITY
    best, best_move, bound, tried = ply + 2 - WIN, NO_MOVE, UPPER, 0
    by_policy, deferred, resumed = False, 0, 0
    # Index -1 is the table's move, which often saves generating the rest.
    index = -1 if hint != NO_MOVE else 0
    while True:
        if index == 0:
            if threatened:
                generate_replies(position, tables, frame.found)
            else:
                generate_moves(position, tables, frame.found)
            by_policy = (
                search.learned
                and depth >= search.policy_depth
                and not hopeless
                and frame.found.count > 1
            )
            if by_policy and (hint != NO_MOVE or not fresh):  # the network holds another position
                evaluate(search, network, position, tables)
            order_moves(search, network, position, tables, frame, by_policy)
        late = index >= 0 and index == frame.found.count
        if late:
            if resumed == deferred:
                break
            move, reduction = frame.deferred[resumed, 0], frame.deferred[resumed, 1]
            resumed += 1
            make_move(position, tables, move)
        else:
            move = hint if index < 0 else pick_move(frame, index)
            ordinary = index >= 0 and frame.order[index] < FORCING
            quiet = ordinary and not threatened
            doubt = _doubt(frame, index) if ordinary and by_policy else 0
            index += 1
            if index > 0 and move == hint:
                continue
            if overlooks(search, tables, ply, move):
                best = best if threatened else max(best, standing - SCORE_SCALE)
                continue
            needless = hopeless or tried >= budget or doubt > window
            if quiet and depth <= _PRUNING_DEPTH and needless:
                if hopeless:
                    best = max(best, standing)
                if best > -DECIDED and (principal or calm):
                    frame.found.count = index
                    continue
            make_move(position, tables, move)
            tried += 1
            reduction, any_move = 0, search.sharp_reduction and best > -DECIDED
            reducible = tried > 1 and ordinary and depth >= 2
            if reducible and (any_move or (quiet and _was_calm(position, tables))):
                reduction = max(_reduction(search, depth, tried, doubt, cuts) - principal, 0)
        captured, score = position.quiet == 0, INFINITY
        claims = search.shared and tried > 1 and not late and below - reduction >= _CLAIM_DEPTH
        if claims and _defers(frame, table, position, deferred, move, reduction):
            deferred += 1
            unmake_move(position, tables)
            continue
        if tried > 1:
            shallow, expected = below - reduction, 1 if reduction else 1 - cuts
            score = -_search(
                search, network, table, position, tables, shallow, -alpha - 1, -alpha, expected
            )
            if claims:
                claim(table, position.key, False)
            if score > alpha and reduction:
                score = -_search(
                    search, network, table, position, tables, below, -alpha - 1, -alpha, 1 - cuts
                )
        if tried == 1 or alpha < score < beta:
            expected = 0 if principal else 1 - cuts
            score = -_search(
                search, network, table, position, tables, below, -beta, -alpha, expected
            )
        unmake_move(position, tables)
        if search.aborted:
            return 0
        best = max(best, score)
        if score > alpha:
            alpha, best_move, bound = score, move, EXACT
            if score >= beta:
                bound = LOWER
                if not captured:
                    failed = 0 if late else max(index - 1, 0)
                    learn_from_cutoff(search, position, frame, move, failed, depth)
                break
    remember(table, key, ply, bound, depth, best, best_move, plain)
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
    evaluate(search, network, position, tables)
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


@inline
def _index_of(found: MoveList, move: int) -> int:
    index = 0
    while found.moves[index] != move:
        index += 1
    return index


@kernel
def search_root(
    search: Search, network: Network, table: Table, position: Position, tables: Tables, first: int
) -> None:
    """Find the best of the prepared moves from index `first` on, and bring it to that index.

    Depth 1 always completes, whatever the limits.
    """
    search.nodes, search.aborted, search.root_ply = 0, False, position.ply
    frame = search.frames[0]
    found = frame.found
    for depth in range(1, search.max_depth + 1):
        search.depth, best = depth, -INFINITY  # with the move's bonus, unless the game is decided
        step, deferred = first, 0
        while step < found.count + deferred:
            late = step >= found.count
            index = _index_of(found, frame.deferred[step - found.count, 0]) if late else step
            step += 1
            bonus = search.bonuses[index]
            alpha = best if abs(best) >= DECIDED else best - bonus
            make_move(position, tables, found.moves[index])
            score, below = INFINITY, depth - 1
            if index > first and below:
                if _was_calm(position, tables):
                    doubt = _doubt(frame, index)
                    below -= max(_reduction(search, depth, index - first, doubt, 0) - 1, 0)
                claims = search.shared and not late and below >= _CLAIM_DEPTH
                if claims and _defers(frame, table, position, deferred, found.moves[index], 0):
                    deferred += 1
                    unmake_move(position, tables)
                    continue
                score = -_search(
                    search, network, table, position, tables, below, -alpha - 1, -alpha, 1
                )
                if claims:
                    claim(table, position.key, False)
            if score > alpha:
                score = -_search(
                    search, network, table, position, tables, depth - 1, -INFINITY, -alpha, 0
                )
            unmake_move(position, tables)
            if search.aborted:
                return
            search.root_scores[index] = score
            if score > alpha:
                best = score if abs(score) >= DECIDED else score + bonus
                search.best_move, search.best_score = found.moves[index], score
                search.best_depth = depth
                _promote(search, index, first)
        if WIN - abs(search.best_score) <= depth:
            return
