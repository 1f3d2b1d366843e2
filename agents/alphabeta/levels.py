"""Graded opponents, and the careless search that the lower ones play."""

from dataclasses import dataclass

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from agents.search.constants import held_at
from tafl_env import Rules
from tafl_env.kernels.board import target_of
from tafl_env.kernels.state import Position

_SMALL_BOARD = 7
# Scores are filed under a level, so its search does not follow the defaults.
LEVEL_CONSTANTS = held_at(
    "alphabeta",
    {
        "futility_margin": 90,
        "standing_margin": 65,
        "move_budget": 8,
        "principal_budget": 14,
        "unhinted_depth": 3,
        "reduction": 75,
        "policy_depth": 1,
        "extension_plies": 2,
        "table_leaves": 1,
        "table_standing": 1,
        "capture_margin": 300,
        "razor_depth": 2,
        "policy_reduction": 25,
        "policy_window": 230,
        "cut_reduction": 60,
        "sharp_reduction": 1,
        "history_discount": 7,
        "pruning_depth": 5,
        "enclosures": 1,
    },
)


@dataclass(frozen=True)
class Level:
    nodes: int  # the first ply is always searched in full
    carelessness: float = 0.0
    noise: float = 0.0  # in score units, of which an attacker is worth about 100
    learned: bool = False  # whether it plays a network: see `steady_model`
    small_nodes: int = 0  # up to 7x7, where a doubling is worth less; 0 for `nodes`

    def nodes_on(self, size: int) -> int:
        return self.small_nodes if self.small_nodes and size <= _SMALL_BOARD else self.nodes


LEVELS = {
    1: Level(1, carelessness=1.7, noise=120),
    2: Level(1, carelessness=0.7, noise=55),
    3: Level(1, carelessness=0.3, noise=27),
    4: Level(300, carelessness=0.17, noise=18),
    5: Level(850, carelessness=0.09, noise=11),
    6: Level(2200, carelessness=0.045, noise=7),
    7: Level(5000, carelessness=0.02, noise=4),
    8: Level(130, learned=True, small_nodes=60),
    9: Level(400, learned=True, small_nodes=250),
    10: Level(1100, learned=True, small_nodes=1000),
    11: Level(3000, learned=True, small_nodes=10_000),
    12: Level(8000, learned=True, small_nodes=200_000),
}


class Careless(AlphaBeta):
    """The classic search with a beginner's blind spots.

    It considers each of its own moves, but overlooks some of what can follow: above all long
    moves, those far from the last move and from the king, and the opponent's. Its blind spots hold
    through one search, and are new in the next.
    """

    def __init__(
        self, rules: Rules, seed: int = 0, *, nodes: int, carelessness: float, noise: float
    ) -> None:
        super().__init__(rules, seed, nodes=nodes)
        self._carelessness = carelessness
        self._random = np.random.default_rng(seed)
        self.set_noise(noise)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._random = np.random.default_rng(seed)

    def _prepare(self, position: Position) -> int:
        self._table.view(np.uint8)[:] = 0  # its scores came of other blind spots
        king, ply = position["king"], position["ply"]
        last = target_of(int(position["history"]["move"][ply - 1])) if ply else king
        self._search["carelessness"], self._search["focus"] = self._carelessness, (king, last)
        self._search["glance"] = self._random.integers(2**62)
        return super()._prepare(position)
