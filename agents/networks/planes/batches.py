"""Samples into the batches of networks that read observations."""

from typing import Any

from agents.networks.samples import list_moves, restore
from tafl_env.kernels.encoding import action_of, write_observation
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import MoveList, Position


@kernel
def fill_plane_batch(
    samples: Any,
    symmetries: Any,
    bench: tuple[Any, Any, Position, MoveList],
    policies: int,
    out: Any,
) -> int:
    """Write a batch's arrays, and return how many moves they hold."""
    images, all_tables, position, found = bench
    planes, owners, shares, actions = out
    count = 0
    for row in range(len(samples)):
        image, tables = images[symmetries[row]], all_tables[samples[row].variant]
        restore(samples[row], image, position, tables)
        write_observation(position, tables, planes[row])
        if row >= policies:
            continue
        for index in range(
            list_moves(samples[row], image, position, tables, found, shares[count:])
        ):
            owners[count], actions[count] = row, action_of(found.moves[index], tables.size)
            count += 1
    return count
