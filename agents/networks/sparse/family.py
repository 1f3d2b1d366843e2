"""The sparse family: `module` trains it, and `compiled` loads it for the searches."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agents.base import AgentError
from agents.networks.encoding import move_capacity, square_images, workbench
from agents.networks.family import (
    Architecture,
    Arrays,
    Encoder,
    Family,
    NetworkSettings,
    Trained,
    check_board,
)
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
        flags = {"folded": settings.folded, "deep": settings.deep}
        return {"width": settings.width} | {name: 1 for name, flag in flags.items() if flag}

    def shapes(self, size: int, width: int, deep: bool) -> dict[str, tuple[int, ...]]:
        return sparse_shapes(size, width, deep)

    def is_intact(self, model: Trained) -> bool:
        width, deep = model.architecture["width"], "deep" in model.architecture
        settings = NetworkSettings(width=width, deep=deep, folded="folded" in model.architecture)
        shapes = {name: tensor.shape for name, tensor in model.weights.items()}
        return (
            width in range(BLOCK, MAX_WIDTH + 1, BLOCK)
            and model.architecture == self.architecture(settings)
            and shapes == self.shapes(model.size, width, deep)
        )

    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PolicyValueNetwork":
        from agents.networks.sparse.module import SparseNetwork

        size, width, deep = variants[0].size, architecture["width"], "deep" in architecture
        return SparseNetwork(size, self.shapes(size, width, deep), usual_counts(variants[0]))

    def adopt(self, model: Trained, rules: Rules, architecture: Architecture) -> Arrays:
        """A run may fold, widen or deepen its model. What it adds counts for nothing at first."""
        check_board(model, rules)
        self._check_growth(model, architecture)
        return model.weights

    def _check_growth(self, model: Trained, architecture: Architecture) -> None:
        own = model.architecture
        wider = own.get("width", MAX_WIDTH + 1) > architecture["width"]
        if wider or own.get("deep", 0) > architecture.get("deep", 0):
            raise AgentError(
                f"network.start_from is a {model.family} network with {own}, and the recipe asks"
                f" for a {self.name} one with {architecture}. That starts from a sparse or general"
                " network that is no wider and no deeper"
            )

    def encoder(
        self, variants: Sequence[Rules], architecture: Architecture, positions: int, policies: int
    ) -> Encoder:
        """A position's `features` begin at its entry in `offsets`, and its moves at `starts`."""
        size, moves = variants[0].size, move_capacity(variants[0].size, policies)
        bench, view, traits = (
            workbench(variants),
            new_view(size, "deep" in architecture),
            new_record(MOVE_TRAITS),
        )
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
