"""The classic evaluation's weights, and its view of a variant's goals."""

import numpy as np

from agents.kernels.classic import Classic
from tafl_env import Rules
from tafl_env.tables import as_grid

# Results record this. It changes whenever the classic levels' node counts do.
CLASSIC_VERSION = 1

# In hundredths of an attacker, for the defenders. `agents.kernels.classic` defines the terms.
WEIGHTS = {
    "attacker": -100,
    "defender": 180,
    "tempo": 15,
    "road": 30,
    "king_move": 4,
    "opening": 20,
    "fork": 40,
    "onward": 1,
    "to_edge": 10,
    "goal_distance": -10,
    "pressure": -4,
    "exposure": -40,
    "besieger": -3,
    "escort": 1,
    "fort": 30,
    "guard": -35,
    "intruder": 25,
    "open_line": 16,
    "outlet": 2,
    "link": -9,
    "sealed": -200,
    "territory": 1,
}
_EDGE_GOAL_WEIGHTS = {"to_edge": 0, "besieger": -12, "opening": 12}
_SLOW_KING_WEIGHTS = {"goal_distance": -25}
_GUARD_DISTANCE = 2


def configure_classic(classic: Classic, rules: Rules) -> None:
    weights = dict(WEIGHTS)
    if rules.goal == "edge":
        weights |= _EDGE_GOAL_WEIGHTS
    if 0 < rules.king_range <= 2:
        weights |= _SLOW_KING_WEIGHTS
    for term, weight in weights.items():
        classic[term] = weight

    size = rules.size
    squares = np.indices((size, size)).transpose(1, 2, 0)
    goals = np.argwhere(as_grid(rules._tables["is_goal"], size))
    steps = np.abs(squares[:, :, None] - goals).sum(axis=-1).min(axis=-1)
    as_grid(classic["steps_to_goal"], size)[:] = steps - steps[size // 2, size // 2]
    if rules.goal == "corner":
        bits = 2 << np.arange(size)
        classic["guards"][1 : size + 1] = (steps == _GUARD_DISTANCE) @ bits
        classic["approaches"][1 : size + 1] = (steps <= _GUARD_DISTANCE) @ bits
