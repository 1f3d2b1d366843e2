"""Alpha-beta's leaves: finished games, the evaluation, and the captures and threats after it."""

import numba

from agents.alphabeta.kernels.state import (
    DECIDED,
    INFINITY,
    MAX_PLY,
    SCORE_SCALE,
    UNKNOWN,
    WIN,
    Search,
    overlooks,
)
from agents.networks.sparse.kernels.forward import Network, material_bonus, network_logit
from agents.search.interrupt import is_interrupted
from agents.simd.planes import mark_strikes, pop_square
from agents.tactics.evaluation import classic_score
from agents.tactics.forcing import generate_replies, is_threatened, king_outlook
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import add_moves_to
from tafl_env.kernels.play import judge, make_move, unmake_move
from tafl_env.kernels.state import DEFENDERS, NO_MOVE, NOBODY, ONGOING, Position, Tables
from tafl_env.kernels.threats import winning_move

OPEN = INFINITY + 1  # not a score: the position needs a search
_FIRST_DEPTH_NODES = 10_000
_TREE_LEAF_NODES = 300

# For a thin wrapper of a large kernel. Under `inline`, all that it calls would compile once more.
spliced = numba.njit(inline="always")


@inline
def _bounded(score: int) -> int:
    return min(max(score, -DECIDED // 2), DECIDED // 2)


@inline
def _result(search: Search, network: Network, position: Position, winner: int, ply: int) -> int:
    if winner == NOBODY:
        score = -search.draw_score if position.turn == DEFENDERS else search.draw_score
        return _bounded(score + material_bonus(network, position))
    return WIN - ply if winner == position.turn else ply - WIN


@kernel
def settled_score(
    search: Search, network: Network, position: Position, tables: Tables, ply: int
) -> int:
    """Count a node, and score it if the game is over or is won in one. Otherwise `OPEN`."""
    search.nodes += 1
    if search.depth > 1 and (search.nodes >= search.max_nodes or is_interrupted(search)):
        search.aborted = True
        return 0
    judge(position, tables)
    if position.ending != ONGOING:
        return _result(search, network, position, position.winner, ply)
    win = winning_move(position, tables)
    if win != NO_MOVE and not overlooks(search, tables, ply, win):
        return WIN - ply - 1
    # A cycle inside the search can be gone round again, so it scores as its last lap would.
    for earlier in range(
        position.ply - 4, max(position.ply - position.quiet - 1, search.root_ply), -2
    ):
        if position.history[earlier].key == position.key:
            return _result(
                search, network, position, tables.repetition_winner[position.turn ^ 1], ply + 8
            )
    return OPEN


@kernel
def evaluate(search: Search, network: Network, position: Position, tables: Tables) -> int:
    if search.learned:
        score = int(network_logit(network, position, tables) * SCORE_SCALE)
        return _bounded(score + material_bonus(network, position))
    return _bounded(classic_score(search.classic, position, tables))


@inline
def _is_overdue(search: Search) -> bool:
    """Depth 1 is never aborted, so on a board full of captures it stops following them instead."""
    return search.depth == 1 and search.nodes >= _FIRST_DEPTH_NODES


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
    found, goes_on = frame.found, left > 0 and ply < MAX_PLY and not _is_overdue(search)
    if goes_on and is_threatened(position, tables):
        best = ply + 2 - WIN
        generate_replies(position, tables, found)
    else:
        if frame.standing == UNKNOWN:
            frame.standing = evaluate(search, network, position, tables)
        best = frame.standing
        if best >= beta or not goes_on:
            return best
        found.count = 0
        if not search.capture_margin or best + search.capture_margin > alpha or search.depth == 1:
            pending = mark_strikes(position, tables, frame.strikes)
            while pending:
                target, pending = pop_square(frame.strikes, pending)
                add_moves_to(position, tables, target, found)
        fork = king_outlook(position, tables)[2] if position.turn == DEFENDERS else NO_MOVE
        if fork != NO_MOVE:
            found.moves[found.count] = found.moves[0]
            found.moves[0] = fork
            found.count += 1
    for index in range(found.count):
        if overlooks(search, tables, ply, found.moves[index]):
            continue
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


@spliced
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
    search.nodes = _FIRST_DEPTH_NODES - _TREE_LEAF_NODES
    search.depth, search.root_ply = 1, position.ply
    score = settled_score(search, network, position, tables, 0)
    if score != OPEN:
        return score
    search.frames[0].standing = UNKNOWN
    return follow_forcing(search, network, position, tables, left, alpha, beta)
