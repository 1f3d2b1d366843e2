"""Samples as the environments show them."""

from typing import Any

from agents.networks.samples import POLICY_MOVES, restore
from tafl_env.kernels.encoding import action_of, write_mask, write_observation
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import MoveList, Position


@kernel
def describe_samples(samples: Any, bench: tuple[Any, Any, Position, MoveList], out: Any) -> None:
    """A place of the policy that holds no move repeats the move played, with its share of 0."""
    images, all_tables, position, found = bench
    planes, masks, played, policies = out
    for row in range(len(samples)):
        sample, tables = samples[row], all_tables[samples[row].variant]
        restore(sample, images[0], position, tables)
        write_observation(position, tables, planes[row])
        write_mask(position, tables, found, masks[row])
        played[row] = action_of(sample.played, tables.size)
        for place in range(POLICY_MOVES):
            move = sample.moves[place] if sample.shares[place] else sample.played
            policies[row, place] = action_of(move, tables.size)
