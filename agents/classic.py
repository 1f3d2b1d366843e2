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
    "defender": 190,
    "tempo": 10,
    "road": 30,
    "king_move": 4,
    "opening": 15,
    "fork": 40,
    "onward": 1,
    "to_edge": 6,
    "goal_distance": -4,
    "pressure": -8,
    "exposure": -15,
    "besieger": -5,
    "escort": 3,
    "fort": 12,
    "guard": -20,
    "intruder": 8,
    "open_line": 8,
    "outlet": 4,
    "link": -4,
    "sealed": -120,
    "territory": 1,
}
_EDGE_GOAL_WEIGHTS = {"open_line": 14, "to_edge": 0}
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
