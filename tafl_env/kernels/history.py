"""Games' moves as a forest, in which games that began alike share their nodes.

A node is a ply: its move, the key of the position before it, and the node of the ply before.
"""

from typing import Any

import numpy as np

from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import Position, Tables

NO_NODE = 0
NODE = np.dtype([("key", "i8"), ("parent", "i4"), ("move", "i4")], align=True)


@inline
def link(nodes: Any, node: int, parent: int, ply: Any) -> None:
    """Make `node` stand for an entry of a position's history."""
    nodes[node].key, nodes[node].parent, nodes[node].move = ply.key, parent, ply.move


@inline
def count_key(nodes: Any, node: int, plies: int, key: int) -> int:
    """How many of the last `plies` plies were played from the position with this key."""
    count = 0
    for _ in range(plies):
        count += nodes[node].key == key
        node = nodes[node].parent
    return count


@kernel
def mark_lines(nodes: Any, ends: Any, marked: Any) -> None:
    """Mark the nodes that lead to `ends`. `NO_NODE` is marked already."""
    for index in range(len(ends)):
        node = ends[index]
        while not marked[node]:
            marked[node] = True
            node = nodes[node].parent


@kernel
def catch_up(position: Position, tables: Tables, nodes: Any, node: int, plies: int) -> None:
    """Play a position that lies on the line to `node`, which is `plies` long, on to its end."""
    for ply in range(plies - 1, position.ply - 1, -1):
        position.history[ply].move = nodes[node].move
        node = nodes[node].parent
    while position.ply < plies:
        play_move(position, tables, position.history[position.ply].move)
