"""A network of any family, as Python code asks it: a value, and a logit for each legal move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from agents.models import Model
from agents.networks.families import family_of
from agents.networks.family import Predictor
from agents.networks.planes.evaluators import load_evaluator
from agents.networks.sparse.compiled import compile_network
from agents.networks.sparse.kernels.forward import move_logits, network_logit
from tafl_env import Rules, engine
from tafl_env.encoding import action_count, observation_shape
from tafl_env.kernels.encoding import move_of, write_mask, write_observation
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.state import MAX_MOVES, MOVE_LIST, Position, new_record


@dataclass(frozen=True)
class Judgement:
    value: float  # for the side to move, from -1 to 1
    codes: NDArray[np.int32]  # of all the legal moves; `tafl_env.core.decode_move` reads one
    logits: NDArray[np.float32]


@cache
def _codes_of_actions(size: int, count: int) -> NDArray[np.int32]:
    return np.array([move_of(action, size) for action in range(count)], np.int32)


class Judge:
    """`network` is what a spec gives as `model` or as `evaluator`. It serves one thread."""

    def __init__(
        self, rules: Rules, network: Model | str | Predictor, device: str = "auto"
    ) -> None:
        self._rules, self._source, self._found = rules, (network, device), new_record(MOVE_LIST)
        self._predict: Predictor | None
        if isinstance(network, Model):
            self._predict = family_of(network.family).predictor(network, rules, device)
            self._compiled = None if self._predict else compile_network(network)
        else:
            self._predict = load_evaluator(network, rules) if isinstance(network, str) else network

    def __reduce__(self) -> tuple[object, ...]:
        return Judge, (self._rules, *self._source)

    def __deepcopy__(self, memo: object) -> "Judge":
        return Judge(self._rules, *self._source)

    def __call__(self, positions: Sequence[Position]) -> list[Judgement]:
        """Of unfinished kernel positions, such as `engine.position_of(game)`, in one batch."""
        if not self._predict:
            return [self._in_kernels(position) for position in positions]
        rules, tables = self._rules, engine.tables_of(self._rules)
        planes = np.zeros((len(positions), *observation_shape(rules)), np.float32)
        masks = np.zeros((len(positions), action_count(rules)), np.int8)
        for row, position in enumerate(positions):
            write_observation(position, tables, planes[row])
            write_mask(position, tables, self._found, masks[row])
        codes = _codes_of_actions(rules.size, action_count(rules))
        return [
            Judgement(math.tanh(logit), codes[legal], logits[legal])
            for logit, logits, legal in zip(*self._predict(planes), masks > 0, strict=True)
        ]

    def _in_kernels(self, position: Position) -> Judgement:
        tables, logits = engine.tables_of(self._rules), np.zeros(MAX_MOVES, np.float32)
        value = math.tanh(network_logit(self._compiled, position, tables))
        count = generate_moves(position, tables, self._found)
        move_logits(self._compiled, position, tables, self._found, logits)
        return Judgement(value, self._found["moves"][:count].copy(), logits[:count])
