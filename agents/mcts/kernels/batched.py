"""MCTS self-play in many games at once, for a network that runs outside the kernels.

A call from Python costs ten times a simulation, so one call serves every game.
"""

from typing import Any

from agents.mcts.kernels.leaves import answer_leaf, observe_leaf
from agents.mcts.kernels.tree import Edges, Nodes, Tree, choose_edge, edge_value, plant
from agents.networks.samples import record, record_policy
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import ONGOING, Position, Tables


@kernel
def play_best(
    tree: Tree, nodes: Nodes, edges: Edges, position: Position, tables: Tables, samples: Any
) -> bool:
    """After a search: note its sample, make its move, and clear the tree. True if play goes on."""
    edge, sample = choose_edge(tree, nodes, edges), samples[position.ply]
    move, count = edges[edge].move, tree.found.count
    record(sample, position, move, edge_value(tree, nodes, edges, edge))
    record_policy(sample, tree.found.moves[:count], tree.logits[:count])
    play_move(position, tables, move)
    plant(tree, nodes)
    return position.ending == ONGOING and position.ply < len(samples)


@kernel
def advance_games(
    games: tuple[Any, Any, Any, Any, Any],
    tables: Tables,
    active: Any,
    values: Any,
    policies: Any,
    planes: Any,
) -> int:
    """Give the `active` games the network's answers, if any, and play each on to its next leaf.

    `games` holds a row for each game: its tree, nodes, edges, position and samples. Those that go
    on move to the front of `active`, with their leaves in `planes`. Returns how many they are.
    """
    trees, all_nodes, all_edges, positions, samples = games
    kept = 0
    for place in range(len(active)):
        game = active[place]
        tree, nodes, edges = trees[game], all_nodes[game], all_edges[game]
        position, goes_on = positions[game], True
        if len(values):
            answer_leaf(tree, nodes, edges, position, tables, policies[place], values[place])
        while goes_on and not observe_leaf(tree, nodes, edges, position, tables, planes[kept]):
            goes_on = play_best(tree, nodes, edges, position, tables, samples[game])
        if goes_on:
            active[kept] = game
            kept += 1
    return kept
