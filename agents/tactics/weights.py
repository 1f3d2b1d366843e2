"""The classic evaluation's weights, and its view of a variant's goals."""

import numpy as np

from agents.tactics.evaluation import Classic, classic_score
from tafl_env import Rules, Side, engine
from tafl_env.rules.tables import as_grid

# Results record this. It changes whenever the classic levels' node counts do.
CLASSIC_VERSION = 1

# In hundredths of an attacker, for the defenders. `agents.tactics.evaluation` defines the terms.
# They were tuned by SPSA on games between classic searches, for each kind of board.
WEIGHTS = {
    "attacker": -100,
    "defender": 160,
    "tempo": 30,
    "road": 30,
    "king_move": 2,
    "opening": 35,
    "fork": 35,
    "onward": 2,
    "to_edge": 17,
    "goal_distance": -15,
    "pressure": -3,
    "exposure": -36,
    "besieger": -11,
    "escort": 2,
    "fort": 30,
    "guard": -18,
    "intruder": 45,
    "open_line": 24,
    "outlet": 13,
    "link": -12,
    "sealed": -175,
    "territory": 1,
}
_SMALL_BOARD = 7
_SMALL_BOARD_WEIGHTS = {
    "king_move": 4,
    "opening": 12,
    "fork": 60,
    "onward": 1,
    "to_edge": 6,
    "goal_distance": -8,
    "pressure": -9,
    "exposure": -8,
    "besieger": -19,
    "escort": -3,
    "guard": 4,
    "intruder": 20,
    "open_line": 20,
    "link": -3,
}
_EDGE_GOAL_WEIGHTS = {
    "king_move": 2,
    "opening": 10,
    "fork": 35,
    "onward": 1,
    "to_edge": 0,
    "goal_distance": -15,
    "pressure": -6,
    "exposure": -36,
    "besieger": -28,
    "escort": 2,
    "open_line": 21,
    "link": -8,
    "sealed": -100,
}
_SLOW_KING_WEIGHTS = {"goal_distance": -25}
_GUARD_DISTANCE = 2


def configure_classic(classic: Classic, rules: Rules) -> None:
    weights = dict(WEIGHTS)
    if rules.goal == "edge":
        weights |= _EDGE_GOAL_WEIGHTS
    elif rules.size <= _SMALL_BOARD:
        weights |= _SMALL_BOARD_WEIGHTS
    if 0 < rules.king_range <= 2:
        weights |= _SLOW_KING_WEIGHTS
    for term, weight in weights.items():
        classic[term] = weight

    size = rules.size
    squares = np.indices((size, size)).transpose(1, 2, 0)
    goals = np.argwhere(as_grid(engine.tables_of(rules)["is_goal"], size))
    steps = np.abs(squares[:, :, None] - goals).sum(axis=-1).min(axis=-1)
    as_grid(classic["steps_to_goal"], size)[:] = steps - steps[size // 2, size // 2]
    if rules.goal == "corner":
        bits = 2 << np.arange(size)
        classic["guards"][1 : size + 1] = (steps == _GUARD_DISTANCE) @ bits
        classic["approaches"][1 : size + 1] = (steps <= _GUARD_DISTANCE) @ bits

    classic["offset"] = 0
    lead = (
        classic_score(classic, engine.start_of(rules), engine.tables_of(rules)) - weights["tempo"]
    )
    classic["offset"] = lead if rules.first == Side.ATTACKERS else -lead
