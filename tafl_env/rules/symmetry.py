"""The eight symmetries of a square board.

Symmetry `s` first swaps ranks with files if bit 2 is set, then mirrors the files if bit 0 is,
and the ranks if bit 1 is. Symmetry 0 changes nothing.
"""

from typing import Any

import numpy as np

from tafl_env.core import Square
from tafl_env.rules.layouts import parse_board
from tafl_env.rules.switches import Switches


def transform_square(square: Square, symmetry: int, size: int) -> Square:
    file, rank = (square.rank, square.file) if symmetry & 4 else square
    return Square(
        size - 1 - file if symmetry & 1 else file, size - 1 - rank if symmetry & 2 else rank
    )


def transform_grid(grid: Any, symmetry: int) -> Any:
    """The image of an array whose last two axes are rank and file."""
    if symmetry & 4:
        grid = np.swapaxes(grid, -1, -2)
    return grid[..., :: -1 if symmetry & 2 else 1, :: -1 if symmetry & 1 else 1]


def _zone_symmetries(rules: Switches) -> list[int]:
    size = rules.size

    def zones(symmetry: int) -> set[Any]:
        # Camps that have the same rules may trade places; the throne and the corners may not.
        return {
            (
                key.partition(".")[0],
                frozenset(transform_square(square, symmetry, size) for square in zone.locate(size)),
                *(value for name, value in vars(zone).items() if name != "squares"),
            )
            for key, zone in rules.zones.items()
        }

    return [symmetry for symmetry in range(8) if zones(symmetry) == zones(0)]


def is_lopsided(rules: Switches) -> bool:
    """Whether the special squares lack a symmetry, so that a turned position may play otherwise."""
    return len(_zone_symmetries(rules)) < 8


def symmetries_of(rules: Switches) -> tuple[int, ...]:
    """The symmetries that leave both the layout and the special squares as they are."""
    layout = parse_board(rules.layout)
    return tuple(
        symmetry
        for symmetry in _zone_symmetries(rules)
        if np.array_equal(transform_grid(layout, symmetry), layout)
    )
