"""Feeding the tree search: with the sparse network in place, or with a batch from outside."""

from typing import Any

from agents.alphabeta.kernels.state import INFINITY, SCORE_SCALE, Search
from agents.alphabeta.learned.leaves import quiesce
from agents.mcts.kernels.tree import (
    FINISHED,
    NEEDS_PRIORS,
    NEEDS_VALUE,
    Edges,
    Nodes,
    Tree,
    back_up,
    centred,
    descend,
    expand,
    is_finished,
    list_leaf_moves,
)
from agents.networks.sparse.kernels.forward import (
    Network,
    material_bonus,
    move_logits,
    network_logit,
)
from agents.search.interrupt import is_interrupted
from tafl_env.kernels.encoding import action_of, write_observation
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import Position, Tables


@inline
def _goes_on(tree: Tree, nodes: Nodes, edges: Edges) -> bool:
    """An interrupted search still runs until the root has its moves."""
    stopped = is_interrupted(tree) and nodes[tree.root].edge_count > 0
    return tree.depth > 0 or not (stopped or is_finished(tree, nodes, edges))


@inline
def _leaf_score(
    tree: Tree, nodes: Nodes, search: Search, network: Network, position: Position, tables: Tables
) -> int:
    """Alpha-beta's quiescence plays out the captures and threats, which a network sees badly.

    A move that is already `leaf_margin` worse than the best beside it needs no more refuting.
    """
    parent = nodes[tree.path[max(tree.depth - 1, 0)]]
    nodes[tree.path[tree.depth]].best_score = -INFINITY
    beta = min(tree.leaf_margin - parent.best_score, INFINITY)
    score = quiesce(search, network, position, tables, tree.leaf_plies, -INFINITY, beta)
    if tree.depth:
        parent.best_score = max(parent.best_score, -score)
    return score


@kernel
def run_sparse(
    tree: Tree,
    nodes: Nodes,
    edges: Edges,
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
) -> None:
    """A whole search. Most leaves are never seen again, so priors wait for a second visit."""
    at_root = material_bonus(network, position)
    while _goes_on(tree, nodes, edges):
        need = descend(tree, nodes, edges, position, tables)
        if need == NEEDS_PRIORS:
            network_logit(network, position, tables)
            list_leaf_moves(tree, position, tables)
            move_logits(network, position, tables, tree.found, tree.logits)
            expand(tree, nodes, edges)
        elif need == NEEDS_VALUE and tree.plain:
            value = centred(tree, tree.depth, network_logit(network, position, tables))
            back_up(tree, nodes, edges, position, tables, value)
        elif need == NEEDS_VALUE:
            score = _leaf_score(tree, nodes, search, network, position, tables)
            score += at_root if tree.depth % 2 else -at_root
            value = centred(tree, tree.depth, score / SCORE_SCALE)
            back_up(tree, nodes, edges, position, tables, value)


@kernel
def observe_leaf(
    tree: Tree, nodes: Nodes, edges: Edges, position: Position, tables: Tables, planes: Any
) -> bool:
    """Search on to the next leaf and write its observation. False when the search is over."""
    while _goes_on(tree, nodes, edges):
        if descend(tree, nodes, edges, position, tables) != FINISHED:
            write_observation(position, tables, planes)
            return True
    return False


@kernel
def answer_leaf(
    tree: Tree,
    nodes: Nodes,
    edges: Edges,
    position: Position,
    tables: Tables,
    action_logits: Any,
    logit: float,
) -> None:
    for index in range(list_leaf_moves(tree, position, tables)):
        tree.logits[index] = action_logits[action_of(tree.found.moves[index], tables.size)]
    expand(tree, nodes, edges)
    back_up(tree, nodes, edges, position, tables, centred(tree, tree.depth, logit))
