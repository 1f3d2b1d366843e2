"""Agents that do not search: the random one, and the wrapper around a user's own."""

from typing import Any

import numpy as np

from agents.base import Agent, AgentError
from agents.factories import blaming, find_factory
from tafl_env import Game, InputError, Move, Rules, engine


class RandomAgent(Agent):
    def __init__(self, rules: Rules, seed: int = 0) -> None:
        super().__init__(rules)
        self.reset(seed)

    def choose(self, game: Game) -> Move:
        self._check(game)
        moves = game.legal_moves()
        return moves[self._random.integers(len(moves))]

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)


class PythonAgent(Agent):
    """A user's object with `choose(game)`. It gets a copy of the game, and its move is checked.

    Each game gets a new object, unless it has a `reset(seed)` of its own.
    """

    def __init__(self, rules: Rules, seed: int, target: str) -> None:
        super().__init__(rules)
        self._target = target
        self._player: Any = None
        self.reset(seed)

    def choose(self, game: Game) -> Move:
        self._check(game)
        move = self._player.choose(game.copy())
        try:
            engine.check_move(game, move)
        except InputError as error:
            raise AgentError(f"python:{self._target} chose a bad move: {error}") from None
        return move if isinstance(move, Move) else Move.parse(move)

    def reset(self, seed: int) -> None:
        if callable(getattr(self._player, "reset", None)):
            self._player.reset(seed)
            return
        factory, cure = (
            find_factory(self._target),
            "FACTORY(rules, seed) takes the spec's arguments",
        )
        with blaming(f"python:{self._target} cannot be made", cure):
            self._player = factory(self.rules, seed)
        if not callable(getattr(self._player, "choose", None)):
            raise AgentError(f"python:{self._target} returned no object with choose(game)")
