"""Many games of one variant, stepped and observed in one call."""

from typing import Any, TypeAlias

import numpy as np

from tafl_env.kernels.encoding import move_of, write_mask, write_observation
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import is_legal
from tafl_env.kernels.play import play_move, set_up
from tafl_env.kernels.state import (
    MAX_SIZE,
    MOVE_LIST,
    NOBODY,
    ONGOING,
    TRUNCATED,
    Position,
    Tables,
)

# Orders that stand in for a board's action.
RESTART, WAIT = -1, -2

FORFEITED = TRUNCATED + 3  # the ending code of `Reason.FORFEIT`

# What the games of a batch share.
Batch: TypeAlias = Any
BATCH = np.dtype(
    [
        ("first", "i8"),
        ("ply_limit", "i8"),
        ("layout", "u1", (MAX_SIZE, MAX_SIZE)),
        ("found", MOVE_LIST),  # scratch
    ],
    align=True,
)


@inline
def _act(position: Position, tables: Tables, action: int, ply_limit: int) -> float:
    """Play an action, and return the mover's reward. An illegal action forfeits the game."""
    mover, move = position.turn, move_of(action, tables.size)
    if is_legal(position, tables, move):
        play_move(position, tables, move)
    else:
        position.ending, position.winner = FORFEITED, mover ^ 1
    if position.ending == ONGOING and position.ply >= ply_limit:
        position.ending = TRUNCATED
    if position.winner == NOBODY:
        return 0.0
    return 1.0 if position.winner == mover else -1.0


@kernel
def step_batch(
    batch: Batch,
    tables: Tables,
    positions: Any,
    orders: Any,
    rewards: Any,
    observations: Any,
    masks: Any,
) -> None:
    """Give each board its order, an action or `RESTART` or `WAIT`, and write what follows."""
    for index in range(len(positions)):
        position = positions[index]
        rewards[index] = 0.0
        if orders[index] == RESTART:
            set_up(position, tables, batch.layout, batch.first)
        elif orders[index] != WAIT and position.ending == ONGOING:
            rewards[index] = _act(position, tables, orders[index], batch.ply_limit)
        write_observation(position, tables, observations[index])
        write_mask(position, tables, batch.found, masks[index])
