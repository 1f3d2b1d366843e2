"""Alpha-beta's self-play. A search here can be shorter than a call from Python, so this loops."""

from typing import Any

from agents.alphabeta.either import Judge, best_value, prepare_root, search_root
from agents.alphabeta.kernels.state import Search, Table
from agents.networks.samples import record, record_policy
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import DEFENDERS, ONGOING, Position, Tables


@kernel
def play_on(
    search: Search,
    judge: Judge,
    table: Table,
    position: Position,
    tables: Tables,
    samples: Any,
    temperature: float,
    defender_noise: float = 0.0,
) -> None:
    """Play until the game ends or `samples`, one for each ply, are full.

    A policy target is the softmax of the root moves' scores, none above the chosen move's.
    The defenders choose with the search's noise or with `defender_noise`, whichever is larger.
    """
    root, noise = search.frames[0], search.noise
    while position.ending == ONGOING and position.ply < len(samples):
        search.noise = max(noise, defender_noise) if position.turn == DEFENDERS else noise
        count = prepare_root(search, judge, position, tables)
        search_root(search, judge, table, position, tables, 0)
        sample, best = samples[position.ply], search.best_score
        record(sample, position, search.best_move, best_value(search, judge, position))
        for index in range(count):
            root.logits[index] = min(search.root_scores[index] - best, 0) / temperature
        record_policy(sample, root.found.moves[:count], root.logits[:count])
        play_move(position, tables, search.best_move)
    search.noise = noise
