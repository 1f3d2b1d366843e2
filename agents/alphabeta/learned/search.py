"""One node of the learned search: a principal-variation search, pruned by value and policy."""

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
    UNKNOWN,
    WIN,
    Search,
    Table,
)
from agents.alphabeta.kernels.steps import (
    CLAIM_DEPTH,
    LOGS,
    QUIESCENCE_PLIES,
    defers,
    may_pass,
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
from agents.alphabeta.learned.leaves import (
    SAFE,
    evaluate,
    follow_forcing,
    generate_answers,
    settled_score,
    threat_to,
)
from agents.alphabeta.learned.ordering import doubt_of, order_by_policy
from agents.networks.sparse.kernels.forward import Network
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import make_move, make_pass, unmake_move, unmake_pass
from tafl_env.kernels.state import NO_MOVE, Position, Tables

_SINGULAR_MARGIN = 4  # for each ply


@inline
def late_reduction(search: Search, depth: int, tried: int, doubt: int, extra: int) -> int:
    """The plies that a late move loses. `extra` is in hundredths of a ply."""
    extra += doubt * search.policy_reduction // 100
    plies = 0.5 + LOGS[depth] * LOGS[tried] * search.reduction / 100 + extra / 100
    return min(int(plies), depth - 1)


@inline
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
    score = follow_forcing(search, network, position, tables, QUIESCENCE_PLIES, alpha, beta)
    if by_table and not search.aborted:
        bound = LOWER if score >= beta else UPPER if score <= alpha else EXACT
        remember(table, position.key, ply, bound, 0, score, NO_MOVE, frame.standing)
    return score


@inline
def _list_moves(
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    threat: int,
    wants_policy: bool,
    evaluated: bool,
) -> bool:
    """Fill the frame with the moves in order, and say whether the policy gave that order."""
    frame = search.frames[position.ply - search.root_ply]
    if threat == SAFE:
        generate_moves(position, tables, frame.found)
    else:
        generate_answers(search, position, tables, threat, frame.found)
    if not wants_policy or frame.found.count < 2:
        order_plainly(search, position, frame)
        put_forcing_first(search, position, tables, frame, OPENS_ROAD)
        return False
    if not evaluated:  # the network holds another position
        evaluate(network, position, tables)
    order_by_policy(search, network, position, tables, frame)
    return True


@kernel
def search_node(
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
    # Step 1. The game is over or is won in one, or this is a leaf.
    ply, key = position.ply - search.root_ply, position.key
    prefetch(table, key)
    best = settled_score(search, network, position, tables, ply)
    if best != OPEN:
        return best
    if depth <= 0 or ply >= MAX_PLY:
        return _leaf(search, network, table, position, tables, alpha, beta)

    # Step 2. The table: it may settle the node, and else it hints at a move.
    frame, principal = search.frames[ply], beta - alpha > 1
    known, known_depth, known_score, hint, plain = probe(table, key, ply)
    excluded = frame.excluded
    if hint != NO_MOVE and (excluded or not is_legal(position, tables, hint)):
        hint = NO_MOVE
    may_skip = not principal and not excluded
    if may_skip and known_depth >= depth and settles(known, known_score, beta):
        return known_score

    # Step 3. The evaluation, or the table's bound where that says more.
    threat = threat_to(search, position, tables)
    threatened, evaluated = threat != SAFE, plain == UNKNOWN and threat == SAFE
    frame.standing = standing = plain = evaluate(network, position, tables) if evaluated else plain
    bounds_it = abs(known_score) < DECIDED and settles(known, known_score, standing)
    if search.table_standing and bounds_it:
        standing = known_score
    calm = not principal and not threatened and abs(beta) < DECIDED
    may_skip &= calm

    # Step 4. Far above beta, near the leaves: no search.
    near = depth <= search.pruning_depth
    if may_skip and near and standing - search.standing_margin * depth >= beta:
        return standing

    # Step 5. Above beta even after a pass: no search.
    if may_skip and depth >= 2 and standing >= beta and may_pass(position):
        make_pass(position, tables)
        shallow = depth - 3 - depth // 4
        score = -search_node(
            search, network, table, position, tables, shallow, -beta, -alpha, 1 - cuts
        )
        unmake_pass(position)
        if score >= beta:
            return beta if score >= DECIDED else score
        evaluated = False

    # Step 6. Far below alpha, near the leaves: forcing moves only.
    near = depth <= search.razor_depth
    if may_skip and near and standing + search.futility_margin * depth <= alpha:
        return follow_forcing(search, network, position, tables, QUIESCENCE_PLIES, alpha, beta)

    # Step 7. A hint gains a ply if no other move comes near it. If one reaches beta too, that does.
    singular, held = 0, known & LOWER and known_depth >= depth - 3 and abs(known_score) < DECIDED
    if (
        0 < search.singular_depth <= depth
        and hint
        and held
        and not threatened
        and ply < search.depth
    ):
        bar, frame.excluded = known_score - _SINGULAR_MARGIN * (5 + depth), hint
        score = search_node(
            search, network, table, position, tables, (depth - 1) // 2, bar - 1, bar, cuts
        )
        frame.excluded, evaluated, singular = NO_MOVE, False, int(score < bar)
        if score >= bar >= beta:
            return bar

    # Step 8. How deep and how wide. A node without a hint loses a ply, and a threat gains one.
    if hint == NO_MOVE and depth >= search.unhinted_depth and not threatened and not excluded:
        depth -= 1
    hopeless = calm and standing + search.futility_margin * depth <= alpha
    may_extend = ply + depth < search.depth + search.extension_plies
    below = depth if threatened and may_extend else depth - 1
    budget = (search.principal_budget if principal else search.move_budget) * (1 + depth**2) // 2
    window = search.policy_window * (2 + depth + 2 * principal) // 3 or INFINITY
    extra = cuts * search.cut_reduction
    if not threatened and abs(alpha) < DECIDED:
        extra += min(max(alpha - standing, -100), 200) * search.gap_reduction // 100

    best, best_move, bound, tried = ply + 2 - WIN, NO_MOVE, UPPER, 0
    by_policy, deferred, resumed = False, 0, 0
    index = -1 if hint != NO_MOVE else 0
    while bound != LOWER:
        # Step 9. The next move: the hint, the others in order, and those left to another thread.
        if index == 0:
            wanted, evaluated = (
                depth >= search.policy_depth and not hopeless,
                evaluated and not hint,
            )
            by_policy = _list_moves(search, network, position, tables, threat, wanted, evaluated)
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
            doubt = doubt_of(frame, index) if ordinary and by_policy else 0
            index += 1
            if (index > 0 and move == hint) or move == excluded:
                continue

            # Step 10. Near the leaves, the quiet moves that are late or unlikely are skipped.
            needless = hopeless or tried >= budget or doubt > window
            if quiet and depth <= search.pruning_depth and needless:
                if hopeless:
                    best = max(best, standing)
                if best > -DECIDED and (principal or calm):
                    frame.found.count = index
                    continue

            # Step 11. The other late moves lose plies.
            make_move(position, tables, move)
            tried, reduction = tried + 1, 0
            reducible = tried > 1 and ordinary and depth >= 2
            any_move = search.sharp_reduction and best > -DECIDED
            if reducible and (any_move or (quiet and was_calm(position, tables))):
                reduction = max(late_reduction(search, depth, tried, doubt, extra) - principal, 0)

        # Step 12. A move that another thread is searching waits until the end.
        claims = search.shared and tried > 1 and not late and below - reduction >= CLAIM_DEPTH
        if claims and defers(frame, table, position, deferred, move, reduction):
            deferred += 1
            unmake_move(position, tables)
            continue

        # Step 13. Search it: reduced, then at full depth, then in the full window, while it holds.
        captured, score = position.quiet == 0, INFINITY
        if tried > 1:
            shallow, cutting = below - reduction, 1 if reduction else 1 - cuts
            score = -search_node(
                search, network, table, position, tables, shallow, -alpha - 1, -alpha, cutting
            )
            if claims:
                claim(table, position.key, False)
        if tried > 1 and score > alpha and reduction:
            score = -search_node(
                search, network, table, position, tables, below, -alpha - 1, -alpha, 1 - cuts
            )
        if tried == 1 or alpha < score < beta:
            full, cutting = below + singular * (tried == 1), 0 if principal else 1 - cuts
            score = -search_node(
                search, network, table, position, tables, full, -beta, -alpha, cutting
            )
        unmake_move(position, tables)
        if search.aborted:
            return 0

        # Step 14. A better move. If it is a quiet one that cuts off, it is tried sooner elsewhere.
        best = max(best, score)
        if score > alpha:
            alpha, best_move = score, move
            bound = LOWER if score >= beta else EXACT
        if bound == LOWER and not captured:
            learn_from_cutoff(
                search, position, frame, move, 0 if late else max(index - 1, 0), depth
            )

    # Step 15. Remember the result.
    if not excluded:
        remember(table, key, ply, bound, depth, best, best_move, plain)
    return best
