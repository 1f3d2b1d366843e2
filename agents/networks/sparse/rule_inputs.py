"""The rules as numbers. Their order is part of the general model's file format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tafl_env import Rules, engine
from tafl_env.kernels.state import ATTACKER, KING, STEPS
from tafl_env.rules import switches
from tafl_env.rules.tables import as_grid
from tafl_env.rules.values import PIECE_NAMES

FIRST_SWITCHES = 46  # every general model has at least these
_ZONE_INPUTS = range(30, FIRST_SWITCHES)  # the switches' records number the others
SWITCHES = len(_ZONE_INPUTS) + sum(len(switch.inputs) for switch in switches.SWITCHES.values())
MARKS = 12
_SOLDIER_SCALE = 0.25  # a side's soldiers add their marks up, and the king's stand alone
_GOAL_STEPS = 4


def switch_inputs(rules: Rules) -> NDArray[np.float32]:
    """One number for each way in which a variant can differ from `hnefatafl`, whose are all 0."""
    throne, corners = rules.throne, rules.corners
    has_throne, has_corners = bool(throne.squares), bool(corners.squares)
    inputs = np.zeros(SWITCHES, np.float32)
    for switch in switches.SWITCHES.values():
        for number, value in switch.work_out(switch.inputs, rules).items():
            inputs[number] = value
    inputs[_ZONE_INPUTS] = [
        not has_throne,
        *(not has_throne or piece not in throne.hostile_empty for piece in PIECE_NAMES),
        has_throne and bool(throne.hostile_occupied),
        has_throne and not ("king" in throne.may_stop and "king" in throne.may_enter),
        has_throne and "attacker" not in set(throne.may_pass) & set(throne.may_enter),
        not has_throne or "attacker" in throne.may_stop,
        *(not has_corners or piece not in corners.hostile_empty for piece in PIECE_NAMES),
        *(not has_corners or piece in corners.may_stop for piece in PIECE_NAMES[:2]),
        len(corners.locate(rules.size)) > 4,
        any(camp.hostile_empty for camp in rules.camps.values()),
        any("king" not in camp.may_enter for camp in rules.camps.values()),
    ]
    return inputs


def _beside(marked: NDArray[Any]) -> NDArray[Any]:
    """For each square code, how many of its neighbours are marked."""
    return np.sum([np.roll(marked, step) for step in STEPS], axis=0)


def square_marks(rules: Rules) -> NDArray[np.float32]:
    """[cell, piece, mark]: what the special squares mean for that piece on that square."""
    tables, size = engine.tables_of(rules), rules.size
    goals = np.argwhere(as_grid(tables["is_goal"], size))
    squares = np.indices((size, size)).transpose(1, 2, 0)
    steps = np.abs(squares[:, :, None] - goals).sum(axis=-1).min(axis=-1).clip(1)
    lines = np.arange(1, size + 1)
    king_reach = as_grid(tables["reach"][KING].T, size)
    sees_goal = king_reach[0] & tables["goal_lines"][0, lines][:, None]
    sees_goal |= king_reach[1] & tables["goal_lines"][1, lines][None, :]
    marks = np.zeros((size, size, len(PIECE_NAMES), MARKS), np.float32)
    for index, piece in enumerate(range(ATTACKER, KING + 1)):
        hostile = tables["hostile"] >> piece & 1
        by_code = [
            tables["is_throne"],
            _beside(tables["is_throne"]),
            tables["needs_surround"] == 0,
            hostile[0],
            _beside(hostile[0]),
            _beside(hostile[1]),
            1 - np.bitwise_count(tables["reach"][piece]).sum(axis=1) / (2 * size - 2),
        ]
        grids = [as_grid(mark, size) for mark in by_code]
        grids += [sees_goal != 0, *(steps == step + 1 for step in range(_GOAL_STEPS))]
        marks[:, :, index] = np.stack(grids, axis=-1) * (1 if piece == KING else _SOLDIER_SCALE)
    # For a soldier these two would only count him again, by the same amount on most squares.
    marks[:, :, :2, [2, 6]] = 0
    return marks.reshape(size * size, len(PIECE_NAMES), MARKS)
