"""Several leaves of one search at a time, for a network whose every call is dear.

A waiting leaf counts as a visit to each node above it, at that node's mean value, and as a loss
for the move that leads to it. The next descent therefore goes elsewhere.
"""

from typing import Any

import numpy as np

from agents.mcts.kernels.leaves import answer_leaf, observe_leaf
from agents.mcts.kernels.tree import MAX_PATH, Edges, Nodes, Tree
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.play import make_move, unmake_move
from tafl_env.kernels.state import MAX_MOVES, Position, Tables

_VISITS_A_LEAF = 4  # a young tree knows too little to choose many leaves at once

DESCENT = np.dtype(
    [
        ("row", "i8"),  # of its leaf in the batch, or -1 if an earlier descent has that leaf
        ("depth", "i8"),
        ("lent", "f8", MAX_PATH + 1),  # the value that it added to each node
        ("path", "i4", MAX_PATH + 1),
        ("moves", "i4", MAX_PATH + 1),
    ],
    align=True,
)


@inline
def _hold(tree: Tree, nodes: Nodes, position: Position, tables: Tables, descent: Any) -> None:
    """Note the way to the leaf, lend it a visit, and bring the position back to the root."""
    descent.depth = tree.depth
    for depth in range(tree.depth, -1, -1):
        node = nodes[tree.path[depth]]
        lent = 1.0 if depth == tree.depth else node.total / node.visits
        descent.path[depth], descent.lent[depth] = tree.path[depth], lent
        node.visits += 1
        node.total += lent
        if depth:
            descent.moves[depth] = position.history[position.ply - 1].move
            unmake_move(position, tables)
    tree.depth = 0


@inline
def _release(nodes: Nodes, descent: Any) -> None:
    for depth in range(descent.depth + 1):
        node = nodes[descent.path[depth]]
        node.visits -= 1
        node.total -= descent.lent[depth]


@inline
def _retrace(tree: Tree, position: Position, tables: Tables, descent: Any) -> None:
    tree.depth = descent.depth
    for depth in range(1, descent.depth + 1):
        tree.path[depth] = descent.path[depth]
        make_move(position, tables, descent.moves[depth])


@kernel
def gather_leaves(
    tree: Tree,
    nodes: Nodes,
    edges: Edges,
    position: Position,
    tables: Tables,
    descents: Any,
    planes: Any,
) -> tuple[int, int]:
    """Returns how many `descents` it made, and how many leaves it wrote: none ends the search."""
    wanted = min(len(planes), 1 + nodes[tree.root].visits // _VISITS_A_LEAF)
    wanted = min(wanted, max(1, (len(edges) - tree.edge_count) // MAX_MOVES - 1))
    made = rows = 0
    while rows < wanted and made < len(descents):
        if not observe_leaf(tree, nodes, edges, position, tables, planes[rows]):
            break
        fresh = nodes[tree.path[tree.depth]].visits == 0
        descents[made].row = rows if fresh else -1
        _hold(tree, nodes, position, tables, descents[made])
        made, rows = made + 1, rows + fresh
        tree.done += fresh
    return made, rows


@kernel
def answer_leaves(
    tree: Tree,
    nodes: Nodes,
    edges: Edges,
    position: Position,
    tables: Tables,
    descents: Any,
    values: Any,
    policies: Any,
) -> None:
    """Take back what `gather_leaves` lent, and credit the network's answers in its place."""
    tree.done -= len(values)
    for index in range(len(descents)):
        _release(nodes, descents[index])
    for index in range(len(descents)):
        row = descents[index].row
        if row >= 0:
            _retrace(tree, position, tables, descents[index])
            answer_leaf(tree, nodes, edges, position, tables, policies[row], values[row])
