"""The sparse family: `module` trains it, and `compiled` loads it for the searches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.encoding import move_capacity, square_images, workbench
from agents.networks.family import Architecture, Arrays, Encoder, Family, NetworkSettings, Trained
from agents.networks.sparse.compiled import new_view, sparse_shapes
from agents.networks.sparse.folding import folding
from agents.networks.sparse.kernels.batches import fill_sparse_batch
from agents.networks.sparse.kernels.features import MAX_ACTIVE
from agents.networks.sparse.kernels.move_features import MOVE_TRAITS, TRAITS
from agents.simd.widths import BLOCK, MAX_WIDTH
from tafl_env import Piece, Rules
from tafl_env.kernels.state import SQUARES, new_record
from tafl_env.rules.layouts import parse_board

if TYPE_CHECKING:
    from agents.networks.base import PolicyValueNetwork


def usual_counts(rules: Rules) -> tuple[int, int]:
    """The attackers and the defending soldiers at the start."""
    grid = parse_board(rules.layout)
    return int((grid == Piece.ATTACKER).sum()), int((grid == Piece.DEFENDER).sum())


class SparseFamily(Family):
    name = "sparse"
    searches = ("alphabeta", "mcts")

    def architecture(self, settings: NetworkSettings) -> Architecture:
        return {"width": settings.width} | ({"folded": 1} if settings.folded else {})

    def shapes(self, size: int, width: int) -> dict[str, tuple[int, ...]]:
        return sparse_shapes(size, width)

    def is_intact(self, model: Trained) -> bool:
        width = model.architecture["width"]
        allowed = [self.architecture(NetworkSettings(width=width, folded=f)) for f in (False, True)]
        return (
            width in range(BLOCK, MAX_WIDTH + 1, BLOCK)
            and model.architecture in allowed
            and {k: v.shape for k, v in model.weights.items()} == self.shapes(model.size, width)
        )

    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PolicyValueNetwork":
        from agents.networks.sparse.module import SparseNetwork

        return SparseNetwork(variants[0].size, architecture["width"], usual_counts(variants[0]))

    def encoder(
        self, variants: Sequence[Rules], architecture: Architecture, positions: int, policies: int
    ) -> Encoder:
        """A position's `features` begin at its entry in `offsets`, and its moves at `starts`."""
        size, moves = variants[0].size, move_capacity(variants[0].size, policies)
        bench, view, traits = workbench(variants), new_view(size), new_record(MOVE_TRAITS)
        fold = folding(size)
        turns = fold.symmetries if "folded" in architecture else np.zeros(SQUARES, np.int64)
        names = fold.features.astype(np.uint16), fold.keys.astype(np.uint16)
        by_position: Arrays = {
            "features": np.zeros(positions * MAX_ACTIVE, np.int16),
            "offsets": np.zeros(positions + 1, np.int64),
            "counts": np.zeros((positions, 2), np.float32),
            "starts": np.zeros(policies + 1, np.int64),
        }
        by_move: Arrays = {
            "owners": np.zeros(moves, np.int64),
            "shares": np.zeros(moves, np.float32),
            "keys": np.zeros((moves, 2), np.int16),
            "traits": np.zeros((moves, TRAITS), np.int16),
        }
        out = (*by_position.values(), *by_move.values())

        def encode(samples: NDArray[Any], symmetries: NDArray[np.int64]) -> Arrays:
            folds = turns[square_images(size)[symmetries, samples["king"]]]
            fill_sparse_batch(samples, symmetries, bench, view, traits, folds, names, out)
            arrays = by_position | {k: v[: by_position["starts"][-1]] for k, v in by_move.items()}
            return arrays | {"features": arrays["features"][: arrays["offsets"][-1]]}

        return encode
