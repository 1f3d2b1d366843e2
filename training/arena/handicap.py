"""Starts that help the weaker side, so that both sides win games and both can learn."""

import math

import numpy as np
from numpy.typing import NDArray

from tafl_env import Piece, Rules, engine
from tafl_env.core import SIDES
from tafl_env.kernels.play import set_up
from tafl_env.kernels.state import POSITION, Position, new_record
from tafl_env.kernels.threats import count_roads, king_threat
from tafl_env.rules.layouts import Grid, parse_board

_ATTEMPTS = 20
_MOST_FILLED = 0.8  # of the free squares; random attackers need 0.7 in murray-7


def count_attackers(position: str) -> int:
    return int((parse_board(position) == Piece.ATTACKER).sum())


def handicap_range(rules: Rules) -> tuple[int, int]:
    """The most attackers that can be taken off, as a negative number, and that can be added."""
    spare = max(count_attackers(rules.layout) - rules.defenders_win_at - 1, 0)
    return -spare, int(_MOST_FILLED * free_squares(parse_board(rules.layout), rules).sum())


def level_limits(rules: Rules) -> tuple[int, int]:
    """The lowest and highest levels that make sense for `handicapped_start`."""
    grid = parse_board(rules.layout)
    attackers, defenders = (int((grid == p).sum()) for p in (Piece.ATTACKER, Piece.DEFENDER))
    return -(attackers - rules.defenders_win_at) * 3 // 4, 2 * defenders + 4


def free_squares(grid: Grid, rules: Rules) -> NDArray[np.bool_]:
    """The empty squares outside every zone."""
    free: NDArray[np.bool_] = grid == Piece.EMPTY
    for zone in rules.zones.values():
        for square in zone.locate(rules.size):
            free[square.rank, square.file] = False
    return free


def _put(
    grid: Grid, piece: Piece, count: int, among: NDArray[np.bool_], random: np.random.Generator
) -> None:
    grid.flat[random.permutation(np.flatnonzero(among))[:count]] = piece


def add_attackers(grid: Grid, rules: Rules, count: int, random: np.random.Generator) -> None:
    _put(grid, Piece.ATTACKER, count, free_squares(grid, rules), random)


def remove_soldiers(
    grid: Grid, attackers: int, defenders: int, random: np.random.Generator
) -> None:
    _put(grid, Piece.EMPTY, attackers, grid == Piece.ATTACKER, random)
    _put(grid, Piece.EMPTY, defenders, grid == Piece.DEFENDER, random)


def handicapped_grid(rules: Rules, extra: int, random: np.random.Generator) -> Grid:
    """The layout with `extra` more attackers on random free squares or, below 0, so many fewer."""
    grid = parse_board(rules.layout).copy()
    remove_soldiers(grid, max(-extra, 0), 0, random)
    add_attackers(grid, rules, max(extra, 0), random)
    return grid


def is_open(position: Position, rules: Rules) -> bool:
    """Whether the game goes on, and the king is neither about to escape nor to fall."""
    tables = engine.tables_of(rules)
    return not (
        position["ending"] or count_roads(position, tables) or king_threat(position, tables)
    )


def handicapped_start(
    rules: Rules, level: float, random: np.random.Generator, spread: float = 1.0
) -> Position:
    """A start that is about `level` pieces better for the attackers, and not decided at once.

    Each piece for them takes a defender off or adds an attacker; each against takes one off.
    `spread` is the standard deviation of their number.
    """
    position, layout = new_record(POSITION), parse_board(rules.layout)
    spare = max(int((layout == Piece.DEFENDER).sum()) - 1, 0)
    for _ in range(_ATTEMPTS):
        grid, pieces = layout.copy(), math.floor(random.normal(level, spread) + 0.5)
        defenders = min(int(random.binomial(max(pieces, 0), 0.5)), spare)
        remove_soldiers(grid, max(-pieces, 0), defenders, random)
        add_attackers(grid, rules, max(pieces, 0) - defenders, random)
        set_up(position, engine.tables_of(rules), grid, SIDES.index(rules.first))
        if is_open(position, rules):
            return position
    return engine.start_of(rules)
