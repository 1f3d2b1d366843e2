"""The alpha-beta opponents of an environment, on many boards in one call."""

from typing import Any

from agents.alphabeta.either import Judge, prepare_root, search_root
from agents.alphabeta.kernels.state import Search, Table
from tafl_env.kernels.batch import move_seed
from tafl_env.kernels.bits import next_random, next_uniform
from tafl_env.kernels.encoding import action_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import Tables


@inline
def _forget(search: Search, words: Any, unused: Any, table_words: Any) -> None:
    for index in range(len(unused)):
        words[index] = unused[index]
    for index in range(len(table_words)):
        table_words[index] = 0
    for ply in range(len(search.frames)):
        search.frames[ply].killers[0] = search.frames[ply].killers[1] = 0


@kernel
def search_replies(
    search: Search,
    judge: Judge,
    table: Table,
    memory: Any,
    loose_share: float,
    loose_noise: float,
    tables: Tables,
    positions: Any,
    boards: Any,
    seeds: Any,
    actions: Any,
) -> None:
    """Search each board afresh, so that no board learns from another.

    `memory` is three arrays of words: the search up to its frames, the same before its first use,
    and the table. With a `loose_share` it plays as `Easy` does.
    """
    for index in range(len(boards)):
        position = positions[boards[index]]
        _forget(search, memory[0], memory[1], memory[2])
        search.seed = move_seed(seeds[boards[index]], position)
        if next_uniform(search) < loose_share:
            search.max_depth, search.noise = 1, loose_noise
        elif loose_share:
            search.max_depth = 1 + next_random(search) % search.max_depth
        prepare_root(search, judge, position, tables)
        search_root(search, judge, table, position, tables, 0)
        actions[index] = action_of(search.best_move, tables.size)
