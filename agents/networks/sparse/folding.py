"""Folding: a sparse network sees each board turned so that the king lies in one eighth of it.

It then learns a pattern once and not eight times. The board itself stays put: the tables here
rename its features and its squares.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from agents.networks.sparse.kernels.features import (
    DEEP_FEATURES,
    EDGE_LINES,
    END_BASE,
    KING_RAYS,
    LEVELS,
    NEAR,
    NEAR_BASE,
    NEAR_FEATURES,
    PIECE_BASE,
    SUMMARY_BASE,
)
from tafl_env.kernels.state import ALONG_FILE, ALONG_RANK, LINES, SQUARES
from tafl_env.rules.symmetry import transform_grid
from tafl_env.rules.tables import as_grid

_RAY_CELLS = [7, 5, 1, 3]  # up, right, down and left of the middle of a 3x3 block


@dataclass(frozen=True)
class Folding:
    symmetries: Any  # [the king's square code]: the one to see the board under
    features: Any  # [symmetry, feature]: its image
    keys: Any  # [symmetry, row of `square_keys`]: its image


def _rename(images: Any, names: Any, symmetry: int) -> None:
    """`names[..., rank, file]` lie on a grid. Each becomes the name where `symmetry` puts it."""
    images[transform_grid(names, symmetry)] = names


def _on_grid(base: int, size: int, per_square: int) -> Any:
    names = base + np.arange(size * size * per_square).reshape(size, size, per_square)
    return np.moveaxis(names, -1, 0)


def _line_ends(size: int) -> Any:
    """The features of each line's ends, on the rim of a grid around the board. The rest is 0."""
    ends = END_BASE + np.arange(4 * LINES * 3).reshape(2, 2, LINES, 3)[:, :, 1 : size + 1]
    rim = np.zeros((size + 2, size + 2, 3), int)
    rim[1:-1, 0], rim[1:-1, -1] = ends[ALONG_RANK]
    rim[0, 1:-1], rim[-1, 1:-1] = ends[ALONG_FILE]
    return np.moveaxis(rim, -1, 0)


def _rays() -> Any:
    """The features of the king's four rays, around the middle of a 3x3 block. The rest is 0."""
    block = np.zeros((9, 2 * LEVELS), int)
    block[_RAY_CELLS] = np.arange(8 * LEVELS).reshape(4, -1) + SUMMARY_BASE + KING_RAYS * 2 * LEVELS
    return block.T.reshape(-1, 3, 3)


@cache
def folding(size: int) -> Folding:
    deep = PIECE_BASE + 3 * size * size
    features = np.tile(np.arange(deep + DEEP_FEATURES), (8, 1))
    keys = np.tile(np.arange(6 * size * size), (8, 1))
    cells = np.tile(np.arange(size * size), (8, 1))
    bases = NEAR_BASE, *(deep + line * NEAR_FEATURES for line in range(EDGE_LINES))
    near = np.array([_on_grid(base, 2 * NEAR + 1, 2) for base in bases])
    for symmetry in range(8):
        # Shapes, the other summaries and the traits of moves are alike under every symmetry.
        for names in (_on_grid(PIECE_BASE, size, 3), near, _line_ends(size), _rays()):
            _rename(features[symmetry], names, symmetry)
        _rename(keys[symmetry], _on_grid(0, size, 6), symmetry)
        _rename(cells[symmetry], _on_grid(0, size, 1), symmetry)
    symmetries = np.zeros(SQUARES, np.int64)
    as_grid(symmetries, size)[:] = cells.argmin(axis=0).reshape(size, size)
    return Folding(symmetries, features, keys)
