"""The rungs between `random` and the lowest level, which wins nearly every game against it."""

from dataclasses import dataclass

import numpy as np

from agents.base import Agent
from agents.specs import Spec
from tafl_env import Game, Move, Rules


class _Blunderer(Agent):
    def __init__(self, agent: Agent, share: float, seed: int) -> None:
        super().__init__(agent.rules)
        self._agent, self._share = agent, share
        self.reset(seed)

    def choose(self, game: Game) -> Move:
        if self._random.random() >= self._share:
            return self._agent.choose(game)
        moves = game.legal_moves()
        return moves[self._random.integers(len(moves))]

    def reset(self, seed: int) -> None:
        self._agent.reset(seed)
        self._random = np.random.default_rng([seed, 1])


@dataclass(frozen=True)
class Blundering(Spec):
    """A spec whose agent plays a `share` of its moves at random."""

    share: float = 0.0

    def build(self, rules: Rules, seed: int) -> Agent:
        return _Blunderer(super().build(rules, seed), self.share, seed)
