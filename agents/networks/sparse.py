"""The sparse network in torch, for training. `agents.kernels.sparse` runs it in the searches."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agents.kernels.features import PIECE_BASE
from agents.kernels.sparse import add_to_rows
from agents.networks.base import PolicyValueNetwork, of_side, sum_of
from agents.networks.compiled import sparse_shapes

_SPREADS = {"rows": 0.01, "value_weights": 0.05, "query_weights": 0.1, "square_keys": 0.05}
_FIRST_BIAS = 0.4  # starts every unit on the slope of its activation
_MATERIAL_STEP = 0.5  # the input for one soldier more than usual


def _sum_rows(rows: Tensor, features: Tensor, offsets: Tensor) -> Tensor:
    """An embedding bag. On a CPU a kernel adds up its gradient, many times faster than torch."""
    if not (rows.is_cpu and rows.requires_grad and torch.is_grad_enabled()):
        return functional.embedding_bag(features, rows, offsets, mode="sum")

    def pass_back(amounts: Tensor) -> None:
        if rows.grad is None:
            rows.grad = torch.zeros_like(rows)
        arrays = (rows.grad, features, offsets, amounts.contiguous())
        add_to_rows(*(array.numpy() for array in arrays))

    sums = functional.embedding_bag(features, rows.detach(), offsets, mode="sum").requires_grad_()
    sums.register_hook(pass_back)  # type: ignore[no-untyped-call, unused-ignore]
    return sums


class SparseNetwork(PolicyValueNetwork):
    """While it trains, all squares share one extra row for each kind of soldier.

    That teaches the worth of material from every position. Export folds it into the squares.
    """

    def __init__(self, size: int, width: int, usual_counts: tuple[int, int]) -> None:
        super().__init__()
        self.tensors = nn.ParameterDict(
            {
                name: torch.randn(shape) * _SPREADS.get(name, 0.0)
                for name, shape in sparse_shapes(size, width).items()
            }
        )
        nn.init.constant_(self.tensors["bias"], _FIRST_BIAS)
        self.material = nn.Parameter(torch.randn(2, width) * 0.05)
        self.usual_counts: Tensor
        self.register_buffer("usual_counts", torch.tensor(usual_counts, dtype=torch.float32))

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        tensors, turn = self.tensors, batch["turn"]
        sums = _sum_rows(tensors["rows"], batch["features"], batch["offsets"])
        surplus = (batch["counts"] - self.usual_counts) * _MATERIAL_STEP
        hidden = (sums + surplus @ self.material + tensors["bias"]).clamp(0, 1).square()

        def head(name: str, positions: int) -> Tensor:
            weights, bias = tensors[f"{name}_weights"], tensors[f"{name}_bias"]
            both = functional.linear(hidden[:positions], weights.flatten(0, -2), bias.flatten())
            return of_side(both, turn[:positions])

        value = head("value", len(turn))[:, 0]
        matches = head("query", int(batch["owners"][-1]) + 1) @ tensors["square_keys"].T
        keys = batch["keys"] + batch["owners"] * matches.shape[1]
        return value, sum_of(matches.flatten(), keys) + sum_of(
            tensors["trait_weights"], batch["traits"]
        )

    @torch.no_grad()
    def export_weights(self) -> dict[str, NDArray[np.float32]]:
        weights = {name: tensor.clone() for name, tensor in self.tensors.items()}
        per_soldier = self.material * _MATERIAL_STEP
        weights["rows"][PIECE_BASE:].unflatten(0, (-1, 3))[:, :2] += per_soldier
        weights["bias"] -= self.usual_counts @ per_soldier
        return {name: tensor.cpu().numpy() for name, tensor in weights.items()}

    @torch.no_grad()
    def import_weights(self, weights: dict[str, NDArray[Any]]) -> None:
        for name, tensor in self.tensors.items():
            tensor.copy_(torch.tensor(weights[name]))
        squares = self.tensors["rows"][PIECE_BASE:].unflatten(0, (-1, 3))[:, :2]
        per_soldier = squares.mean(dim=0)
        squares -= per_soldier
        self.material.copy_(per_soldier / _MATERIAL_STEP)
        self.tensors["bias"].add_(self.usual_counts @ per_soldier)
