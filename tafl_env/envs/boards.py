"""`Boards`: the states of an environment, which move in place."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tafl_env import engine
from tafl_env.core import SIDES, WINNERS
from tafl_env.errors import InputError
from tafl_env.kernels import batch, state
from tafl_env.kernels.play import set_up
from tafl_env.rules.layouts import parse_board
from tafl_env.states.batches import SCRATCH, Numbers, States
from tafl_env.states.forest import FOREST

__all__ = ["Boards", "Numbers"]

_grid_of = lru_cache(maxsize=64)(parse_board)
_NO_LOGITS = np.zeros((0, 0), np.float32)


class Boards(States):
    """`chosen` is always an array of boards' numbers, and results have a row for each of them."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._positions: Any = None
        self._moved, self._replaced = True, np.ones(len(self), bool)  # since `positions` was read

    def __setitem__(self, indices: Any, states: States) -> None:
        super().__setitem__(indices, states)
        self._moved = self._replaced[indices] = True

    @property
    def positions(self) -> Any:
        """Every board's whole position, for searches. They reserve 100 kB each, so none is made
        until one is asked for. From then on only the new moves are played on them."""
        if self._positions is None:
            self._positions = np.zeros(len(self), state.POSITION)
        if self._moved:
            tables = engine.tables_of(self.rules)
            for board in np.flatnonzero(self._replaced).tolist():
                text, turn = self._starts[board]
                set_up(self._positions[board], tables, _grid_of(text), SIDES.index(turn))
            batch.catch_up_all(self._positions, tables, FOREST.nodes, self._trails, self.plies)
            self._moved = self._replaced[:] = False
        return self._positions

    @property
    def outcomes(self) -> Numbers:
        """The codes of `tafl_env.encoding.OutcomeCode`, and 0 where the game goes on."""
        return (self._field("ending") * len(WINNERS) + self._field("winner")) * self.finished

    def play(self, chosen: Numbers, actions: Numbers) -> None:
        """`step`, on some boards."""
        with FOREST.lock:
            self._moved = True
            self._step(chosen, actions, self._heads, self._trails)

    def truncate(self, marked: NDArray[np.bool_]) -> None:
        self._field("ending")[marked & ~self.finished] = state.TRUNCATED

    def observe(self, chosen: Numbers) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        """Fresh observations and action masks."""
        return self._observe(chosen)

    def sample(self, chosen: Numbers, seeds: Numbers, logits: Any = _NO_LOGITS) -> Numbers:
        """Draw legal actions, evenly or by rows of logits. `seeds` has one for every board."""
        actions = np.empty_like(chosen)
        batch.pick_actions(*self._common, chosen, seeds, SCRATCH.found, logits, actions)
        if (actions < 0).any():
            raise InputError(
                "a policy's answer for the legal actions holds a NaN, or rules them all out"
            )
        return actions
