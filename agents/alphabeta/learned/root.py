"""The learned search's root: its list of moves, and iterative deepening over them."""

import math

from agents.alphabeta.kernels.state import (
    DECIDED,
    INFINITY,
    SCORE_SCALE,
    WIN,
    Search,
    Table,
)
from agents.alphabeta.kernels.steps import (
    CLAIM_DEPTH,
    defers,
    gumbel,
    keep_root_moves,
    note_best,
    root_index,
    shuffle,
    was_calm,
)
from agents.alphabeta.kernels.table import (
    claim,
)
from agents.alphabeta.learned.leaves import (
    SAFE,
    evaluate,
    generate_answers,
    threat_to,
    win_in_one,
)
from agents.alphabeta.learned.ordering import PER_LOGIT, doubt_of, order_by_policy
from agents.alphabeta.learned.search import late_reduction, search_node
from agents.networks.sparse.kernels.forward import Network, material_bonus
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import make_move, unmake_move
from tafl_env.kernels.state import NO_MOVE, MoveList, Position, Tables

_ASPIRING_DEPTH = 4
_CLOSE, _FAR = 40, 240  # behind the best: a move that is closer gains depth, and none loses more


@kernel
def list_candidates(search: Search, position: Position, tables: Tables, found: MoveList) -> int:
    """The moves worth a search: a win in one, or the answers to a threat, or else all."""
    win = win_in_one(search, position, tables)
    if win != NO_MOVE:
        found.moves[0], found.count = win, 1
        return 1
    threat = threat_to(search, position, tables)
    if threat == SAFE or not generate_answers(search, position, tables, threat, found):
        generate_moves(position, tables, found)
    return found.count


@kernel
def prepare_root(search: Search, network: Network, position: Position, tables: Tables) -> int:
    """List and count the moves of an unfinished position: best guess first, ties by the seed.

    With `search.breadth`, only that many are kept: the forcing ones, and a sample by the policy.
    """
    frame = search.frames[0]
    if search.breadth:
        count = list_candidates(search, position, tables, frame.found)
    else:
        count = generate_moves(position, tables, frame.found)
    shuffle(search, frame.found)
    frame.standing = evaluate(network, position, tables)
    order_by_policy(search, network, position, tables, frame)
    if search.breadth:
        for index in range(count):
            frame.order[index] += int(PER_LOGIT * gumbel(search))
    return keep_root_moves(search, min(count, search.breadth or count))


@inline
def _root_reduction(search: Search, index: int, first: int, alpha: int) -> int:
    trailed = min(max(alpha - search.root_scores[index], 0), _FAR) - _CLOSE
    doubt, extra = doubt_of(search.frames[0], index), trailed * search.root_gap // 100
    return max(late_reduction(search, search.depth, index - first, doubt, extra) - 1, 0)


@inline
def _full_score(
    search: Search,
    network: Network,
    table: Table,
    position: Position,
    tables: Tables,
    alpha: int,
    reduced: bool,
) -> int:
    """That of the root move just made, if it is above `alpha`. A narrow window may settle it."""
    below, last, reach = search.depth - 1, search.best_score, search.aspiration
    if reach and search.depth >= _ASPIRING_DEPTH:
        if reduced:
            score = -search_node(
                search, network, table, position, tables, below, -alpha - 1, -alpha, 1
            )
            if score <= alpha:
                return score
        elif alpha == -INFINITY and abs(last) < DECIDED:
            low, high = last - reach, last + reach
            score = -search_node(search, network, table, position, tables, below, -high, -low, 0)
            if low < score < high:
                return score
    return -search_node(search, network, table, position, tables, below, -INFINITY, -alpha, 0)


@kernel
def search_root(
    search: Search, network: Network, table: Table, position: Position, tables: Tables, first: int
) -> None:
    """Find the best of the prepared moves from index `first` on, and bring it to that index."""
    search.nodes, search.aborted, search.root_ply = 0, False, position.ply
    frame = search.frames[0]
    for depth in range(1, search.max_depth + 1):
        # `best` holds the move's bonus, unless the game is decided.
        search.depth, best, step, deferred = depth, -INFINITY, first, 0
        while step < frame.found.count + deferred:
            index, late, step = root_index(frame, step), step >= frame.found.count, step + 1
            move, bonus = frame.found.moves[index], search.bonuses[index]
            alpha = best if abs(best) >= DECIDED else best - bonus
            make_move(position, tables, move)
            score, below = INFINITY, depth - 1
            if index > first and below:
                if was_calm(position, tables):
                    below -= _root_reduction(search, index, first, alpha)
                claims = search.shared and not late and below >= CLAIM_DEPTH
                if claims and defers(frame, table, position, deferred, move, 0):
                    deferred += 1
                    unmake_move(position, tables)
                    continue
                score = -search_node(
                    search, network, table, position, tables, below, -alpha - 1, -alpha, 1
                )
                if claims:
                    claim(table, position.key, False)
            if score > alpha:
                reduced = below < depth - 1
                score = _full_score(search, network, table, position, tables, alpha, reduced)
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
def best_value(search: Search, network: Network, position: Position) -> float:
    """The last search's result, from -1 to 1. Only a change of material counts in it."""
    return math.tanh((search.best_score - material_bonus(network, position)) / SCORE_SCALE)
