"""Forced positions: the mover wins at once, or must answer a threat. The searches value neither."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.samples import restore
from agents.tactics.forcing import is_threatened
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import NO_MOVE
from tafl_env.kernels.threats import winning_move


@kernel
def _mark(samples: Any, bench: Any, forced: Any) -> None:
    images, all_tables, position, _ = bench
    for row in range(len(samples)):
        tables = all_tables[samples[row].variant]
        restore(samples[row], images[0], position, tables)
        forced[row] = winning_move(position, tables) != NO_MOVE or is_threatened(position, tables)


def are_forced(bench: Any, samples: NDArray[Any]) -> NDArray[np.bool_]:
    """`bench` is a `workbench` of the run's variants."""
    forced = np.zeros(len(samples), np.bool_)
    _mark(samples, bench, forced)
    return forced
