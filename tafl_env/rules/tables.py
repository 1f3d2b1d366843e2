"""Turns switches into the per-square tables that let one compiled engine serve every variant."""

from itertools import product
from typing import Any

import numpy as np

from tafl_env.core import Square, encode_square
from tafl_env.kernels import state
from tafl_env.kernels.state import STEPS, STRIDE, Tables
from tafl_env.rules.switches import SWITCHES, Switches
from tafl_env.rules.values import PIECE_NAMES

_PIECES = dict(zip(PIECE_NAMES, (state.ATTACKER, state.DEFENDER, state.KING), strict=True))


def as_grid(per_square: Any, size: int) -> Any:
    """A `[..., rank, file]` view, counted from 0, of an array that is indexed by square code."""
    padded = per_square.reshape(*per_square.shape[:-1], state.LINES, STRIDE)
    return padded[..., 1 : size + 1, 1 : size + 1]


def _line_masks(marked: Any) -> Any:
    """A bit mask for each row of a padded boolean board."""
    return (marked.astype(np.int64) << np.arange(marked.shape[-1])).sum(axis=-1)


def _hash_keys(count: int) -> Any:
    """Fixed pseudo-random keys, so that searches repeat on every version of NumPy."""
    keys = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D):
        keys = (keys ^ keys >> np.uint64(29)) * np.uint64(multiplier)
    return ((keys ^ keys >> np.uint64(32)) >> np.uint64(1)).astype(np.int64)


def _fill_scalars(tables: Tables, rules: Switches) -> None:
    tables["size"], tables["full_line"] = rules.size, (2 << rules.size) - 2
    for switch in SWITCHES.values():
        for name, value in switch.work_out(switch.table, rules).items():
            tables[name] = value
    keys = _hash_keys(tables["keys"].size).reshape(tables["keys"].shape)
    tables["keys"] = keys
    tables["turn_key"], tables["warning_key"] = keys[state.EMPTY, :2]


def _fill_squares(tables: Tables, rules: Switches) -> None:
    size = rules.size
    inward = np.minimum(np.arange(size), np.arange(size)[::-1])
    edge_distance = np.minimum.outer(inward, inward)
    as_grid(tables["edge_distance"], size)[:] = edge_distance
    throne = [encode_square(square) for square in rules.throne.locate(size)]
    tables["is_throne"][throne] = True
    tables["is_corner"][[encode_square(square) for square in rules.corners.locate(size)]] = True

    goal = edge_distance == 0 if rules.goal == "edge" else as_grid(tables["is_corner"], size)
    as_grid(tables["is_goal"], size)[:] = goal
    tables["inland_goal"] = edge_distance[goal].any()
    goals = tables["is_goal"].reshape(state.LINES, STRIDE)[:, : state.LINES]
    tables["goal_lines"] = _line_masks(goals), _line_masks(goals.T)

    if rules.king_capture in ("surround", "surround-with-edge"):
        tables["needs_surround"] = True
    elif rules.king_capture != "sandwich":
        steps = (0, *STEPS) if rules.king_capture == "surround-near-throne" else (0,)
        tables["needs_surround"][[square + step for square in throne for step in steps]] = True

    for zone in rules.zones.values():
        squares = [encode_square(square) for square in zone.locate(size)]
        for occupied, names in enumerate((zone.hostile_empty, zone.hostile_occupied)):
            tables["hostile"][occupied, squares] |= sum(1 << _PIECES[name] for name in names)
    hostile = tables["hostile"].reshape(2, state.LINES, STRIDE)
    for side, soldier in enumerate((state.ATTACKER, state.DEFENDER)):
        tables["hostile_ranks"][:, side] = _line_masks(hostile >> soldier & 1)


def _fill_reach(tables: Tables, rules: Switches, name: str) -> None:
    """Where one kind of piece could go from each square of an empty board."""
    size = rules.size
    board = {encode_square(Square(*at)) for at in product(range(size), repeat=2)}
    zones = [(z, set(map(encode_square, z.locate(size)))) for z in rules.zones.values()]
    no_stop = {s for zone, squares in zones if name not in zone.may_stop for s in squares}
    no_pass = {s for zone, squares in zones if name not in zone.may_pass for s in squares}
    closed = [squares for zone, squares in zones if name not in zone.may_enter]
    longest = getattr(rules, f"{name}_range") or size
    for origin in board:
        barred = set().union(*(squares for squares in closed if origin not in squares))
        masks = [0, 0]
        for step in STEPS:
            axis = state.ALONG_RANK if abs(step) == 1 else state.ALONG_FILE
            for square in range(origin + step, origin + step * (longest + 1), step):
                if square not in board or square in barred:
                    break
                if square not in no_stop:
                    masks[axis] |= 1 << (square % STRIDE if abs(step) == 1 else square // STRIDE)
                if square in no_pass:
                    break
        tables["reach"][_PIECES[name], origin] = masks


def build_tables(rules: Switches) -> Tables:
    tables = state.new_record(state.TABLES)
    _fill_scalars(tables, rules)
    _fill_squares(tables, rules)
    for name in PIECE_NAMES:
        _fill_reach(tables, rules, name)
    return tables
