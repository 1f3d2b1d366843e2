"""MCTS self-play with a sparse network: a whole game in one call."""

from typing import Any

from agents.alphabeta.kernels.state import Search
from agents.mcts.kernels.batched import play_best
from agents.mcts.kernels.leaves import run_sparse
from agents.mcts.kernels.tree import Edges, Nodes, Tree
from agents.networks.sparse.kernels.forward import Network
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import Position, Tables


@kernel
def play_by_tree(
    tree: Tree,
    nodes: Nodes,
    edges: Edges,
    search: Search,
    network: Network,
    position: Position,
    tables: Tables,
    samples: Any,
) -> None:
    """Play until the game ends or `samples`, one for each ply, are full."""
    goes_on = True
    while goes_on:
        run_sparse(tree, nodes, edges, search, network, position, tables)
        goes_on = play_best(tree, nodes, edges, position, tables, samples)
