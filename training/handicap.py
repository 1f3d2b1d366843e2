"""Starts that help the weaker side, so that both sides win games and both can learn."""

import math

import numpy as np

from tafl_env import Piece, Rules
from tafl_env.core import SIDES
from tafl_env.kernels.play import set_up
from tafl_env.kernels.state import POSITION, Position, copy_record, new_record
from tafl_env.kernels.threats import count_roads, king_threat
from tafl_env.layouts import Grid, parse_board

_ATTEMPTS = 20
_SPREAD = 1.0  # the standard deviation of one game's handicap around the level, in pieces


def level_limits(rules: Rules) -> tuple[int, int]:
    """The lowest and highest handicap levels that make sense for a layout."""
    grid = parse_board(rules.layout)
    attackers, defenders = (int((grid == p).sum()) for p in (Piece.ATTACKER, Piece.DEFENDER))
    return -(attackers - rules.defenders_win_at) * 3 // 4, 2 * defenders + 4


def _handicap(grid: Grid, rules: Rules, pieces: int, random: np.random.Generator) -> Grid:
    """Each piece for the attackers takes a defender off or adds an attacker; against, one off."""
    grid, size = grid.copy(), rules.size
    ordinary = np.ones_like(grid, bool)
    for zone in rules.zones.values():
        for square in zone.locate(size):
            ordinary[square.rank, square.file] = False
    for _ in range(abs(pieces)):
        if pieces < 0:
            choices, piece = grid == Piece.ATTACKER, Piece.EMPTY
        elif random.random() < 0.5 and (grid == Piece.DEFENDER).sum() > 1:
            choices, piece = grid == Piece.DEFENDER, Piece.EMPTY
        else:
            choices, piece = (grid == Piece.EMPTY) & ordinary, Piece.ATTACKER
        if choices.any():
            grid.flat[random.choice(np.flatnonzero(choices))] = piece
    return grid


def handicapped_start(rules: Rules, level: float, random: np.random.Generator) -> Position:
    """A start that is about `level` pieces better for the attackers, and not decided at once."""
    position, tables, layout = new_record(POSITION), rules._tables, parse_board(rules.layout)
    for _ in range(_ATTEMPTS):
        pieces = math.floor(random.normal(level, _SPREAD) + 0.5)
        set_up(position, tables, _handicap(layout, rules, pieces, random), SIDES.index(rules.first))
        if not (
            position["ending"] or count_roads(position, tables) or king_threat(position, tables)
        ):
            return position
    return copy_record(rules._start)
