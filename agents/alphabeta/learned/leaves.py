"""The learned search's leaves: finished games, the evaluation, and the forced play after it."""

from agents.alphabeta.kernels.state import MAX_PLY, OPEN, SCORE_SCALE, UNKNOWN, WIN, Search
from agents.alphabeta.kernels.steps import (
    CYCLE_PLIES,
    FIRST_DEPTH_NODES,
    bounded,
    is_cycle,
    is_overdue,
    must_stop,
)
from agents.networks.sparse.kernels.forward import Network, material_bonus, network_logit
from agents.simd.planes import mark_strikes
from agents.tactics.enclosures import fort_move, generate_breaches, mark_wall_strikes, ring_move
from agents.tactics.forcing import generate_replies, generate_strikes, is_threatened
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.play import judge, make_move, unmake_move
from tafl_env.kernels.state import (
    ATTACKERS,
    DEFENDERS,
    NO_MOVE,
    NOBODY,
    ONGOING,
    MoveList,
    Position,
    Tables,
)
from tafl_env.kernels.threats import winning_move

SAFE, DIRECT = 0, 1  # threats that are not a fort's, which is given by its move
_TREE_LEAF_NODES = 300


@kernel
def win_in_one(search: Search, position: Position, tables: Tables) -> int:
    """A move that escapes, takes the king, or completes a fort or a ring; or `NO_MOVE`."""
    move = winning_move(position, tables)
    if move != NO_MOVE or not search.enclosures:
        return move
    if position.turn == DEFENDERS:
        return fort_move(search.trials, position, tables) if tables.exit_fort else NO_MOVE
    return ring_move(search.trials, position, tables) if tables.encirclement else NO_MOVE


@kernel
def threat_to(search: Search, position: Position, tables: Tables) -> int:
    """How the side to move would lose if it passed: `DIRECT`, a fort's move, or else `SAFE`."""
    if is_threatened(position, tables):
        return DIRECT
    if search.enclosures and tables.exit_fort and position.turn == ATTACKERS:
        return fort_move(search.trials, position, tables)
    return SAFE


@kernel
def generate_answers(
    search: Search, position: Position, tables: Tables, threat: int, found: MoveList
) -> int:
    """The candidates of a threatened side that has no win in one. None means that it has lost."""
    if threat == DIRECT:
        return generate_replies(position, tables, found)
    return generate_breaches(search.trials, position, tables, threat, found)


@kernel
def settled_score(
    search: Search, network: Network, position: Position, tables: Tables, ply: int
) -> int:
    """Count a node, and score it if the game is over or is won in one. Otherwise `OPEN`."""
    if must_stop(search):
        return 0
    judge(position, tables)
    winner = position.winner
    if position.ending == ONGOING:
        if win_in_one(search, position, tables) != NO_MOVE:
            return WIN - ply - 1
        if not is_cycle(search, position):
            return OPEN
        winner, ply = tables.repetition_winner[position.turn ^ 1], ply + CYCLE_PLIES
    if winner == NOBODY:
        score = -search.draw_score if position.turn == DEFENDERS else search.draw_score
        return bounded(score + material_bonus(network, position))
    return WIN - ply if winner == position.turn else ply - WIN


@inline
def evaluate(network: Network, position: Position, tables: Tables) -> int:
    score = int(network_logit(network, position, tables) * SCORE_SCALE)
    return bounded(score + material_bonus(network, position))


@kernel
def follow_forcing(
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    left: int,
    alpha: int,
    beta: int,
) -> int:
    """Follow captures, the king's forks and forced replies, for `left` plies at most.

    The position is `OPEN`. Its frame's `standing` is used, or else filled in.
    """
    ply = position.ply - search.root_ply
    frame = search.frames[ply]
    found, goes_on = frame.found, left > 0 and ply < MAX_PLY and not is_overdue(search)
    threat = threat_to(search, position, tables) if goes_on else SAFE
    if threat != SAFE:
        best = ply + 2 - WIN
        generate_answers(search, position, tables, threat, found)
    else:
        if frame.standing == UNKNOWN:
            frame.standing = evaluate(network, position, tables)
        best = frame.standing
        if best >= beta or not goes_on:
            return best
        ranks = 0
        if not search.capture_margin or best + search.capture_margin > alpha or search.depth == 1:
            ranks = mark_strikes(position, tables, frame.strikes)
            if search.enclosures and tables.shieldwall:
                ranks = mark_wall_strikes(position, tables, frame.strikes)
        generate_strikes(position, tables, frame.strikes, ranks, found)
    for index in range(found.count):
        make_move(position, tables, found.moves[index])
        score = settled_score(search, network, position, tables, ply + 1)
        if score == OPEN:
            search.frames[ply + 1].standing = UNKNOWN
            floor = max(alpha, best)
            score = follow_forcing(search, network, position, tables, left - 1, -beta, -floor)
        unmake_move(position, tables)
        best = max(best, -score)
        if best >= beta or search.aborted:
            break
    return best


@inline
def quiesce(
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    left: int,
    alpha: int,
    beta: int,
) -> int:
    """A small search of its own, of forcing moves alone, for a leaf of the tree search."""
    search.nodes = FIRST_DEPTH_NODES - _TREE_LEAF_NODES
    search.depth, search.root_ply = 1, position.ply
    score = settled_score(search, network, position, tables, 0)
    if score != OPEN:
        return score
    search.frames[0].standing = UNKNOWN
    return follow_forcing(search, network, position, tables, left, alpha, beta)
