"""The sparse networks in torch, for training. `kernels.forward` runs them in the searches."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agents.networks.base import PolicyValueNetwork, of_side, sum_of
from agents.networks.family import Arrays
from agents.networks.sparse.compiled import square_rows
from agents.networks.sparse.kernels.features import EDGE_LINES, END_BASE, NEAR_BASE, NEAR_FEATURES
from agents.networks.sparse.kernels.forward import INNER, QUERY
from agents.networks.sparse.kernels.gradients import add_gradients
from tafl_env.kernels.state import MAX_MOVES

_SPREADS = {
    "rows": 0.01,
    "value_weights": 0.05,
    "query_weights": 0.1,
    "square_keys": 0.05,
    "inner_weights": 0.15,
}
_FIRST_BIAS = 0.4  # starts every unit on the slope of its activation
_MATERIAL_STEP = 0.5  # the input for one soldier more than usual
_BY_VARIANT = ("bias", "value_weights", "value_bias", "query_bias")
# In the order in which `add_gradients` takes them.
_LAYERS = ("rows", "dense_rows", *_BY_VARIANT, "query_weights", "square_keys", "trait_weights")
_INNER = ("inner_weights", "inner_bias", "outer_weights")
_BATCH = ("features", "offsets", "turn", "variant", "value", "starts", "keys", "traits", "shares")

Shapes: TypeAlias = dict[str, tuple[int, ...]]


class SparseNetwork(PolicyValueNetwork):
    """While it trains, all squares share one extra row for each kind of soldier.

    That teaches the worth of material from every position. Export folds it into the squares.
    """

    def __init__(self, size: int, shapes: Shapes, usual_counts: tuple[int, int]) -> None:
        super().__init__()
        self._squares, self._deep, width = square_rows(size), _INNER[0] in shapes, shapes["bias"][0]
        self.tensors = nn.ParameterDict(
            {name: torch.randn(shape) * _SPREADS.get(name, 0.0) for name, shape in shapes.items()}
        )
        nn.init.constant_(self.tensors["bias"], _FIRST_BIAS)
        self.material = nn.Parameter(torch.randn(2, width) * 0.05)
        self.usual_counts: Tensor
        self.register_buffer("usual_counts", torch.tensor(usual_counts, dtype=torch.float32))

    def layers(self) -> dict[str, Tensor]:
        """The weights as they are used. Those of `_BY_VARIANT` have an entry for each variant."""
        by_variant = {name: self.tensors[name][None] for name in _BY_VARIANT}
        return dict(self.tensors) | by_variant | {"dense_rows": self.material}

    def dense_inputs(self, batch: dict[str, Tensor]) -> Tensor:
        """For each position, how much of each of the `dense_rows` it takes."""
        return (batch["counts"] - self.usual_counts) * _MATERIAL_STEP

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        layers, turn, variant = self.layers(), batch["turn"].long(), batch["variant"].long()
        features, policies = batch["features"].long(), len(batch["starts"]) - 1
        sums = functional.embedding_bag(features, layers["rows"], batch["offsets"][:-1], mode="sum")
        sums = sums + self.dense_inputs(batch) @ layers["dense_rows"]
        sums = sums + functional.embedding(variant, layers["bias"])
        hidden = sums.clamp(0, 1).square()

        def of_mover(name: str) -> Tensor:
            table = layers[name].reshape(2 * len(layers[name]), -1)
            return functional.embedding(2 * variant + turn, table)

        value = (hidden * of_mover("value_weights")).sum(dim=1) + of_mover("value_bias")[:, 0]
        if self._deep:
            inner = (hidden @ layers["inner_weights"] + layers["inner_bias"][:, None]).relu()
            value = (
                value + of_side((inner @ layers["outer_weights"][..., None])[..., 0].T, turn)[:, 0]
            )
        both = functional.linear(hidden[:policies], layers["query_weights"].flatten(0, 1))
        query = of_side(both, turn[:policies]) + of_mover("query_bias")[:policies]
        matches = query @ layers["square_keys"].T
        keys = batch["keys"].T + batch["owners"] * matches.shape[1]
        traits = sum_of(layers["trait_weights"], batch["traits"].T.long())
        return value, sum_of(matches.flatten().float(), keys) + traits

    def add_gradients(self, batch: dict[str, Tensor], policy_weight: float) -> list[float] | None:
        if not self.material.is_cpu:
            return None
        with self._kernel_layers() as (layers, gradients):
            return self._run_kernel(batch, layers, gradients, policy_weight)

    @contextmanager
    def _kernel_layers(self) -> Iterator[tuple[Arrays, Arrays]]:
        """The weights by name, and where their gradients go."""
        own = dict(self.tensors.items()) | {"dense_rows": self.material}
        weights, gradients = {}, {}
        for name, tensor in own.items():
            if tensor.grad is None:
                tensor.grad = torch.zeros_like(tensor)
            shape = (1, *tensor.shape) if name in _BY_VARIANT else tensor.shape
            weights[name] = tensor.detach().numpy().reshape(shape)
            gradients[name] = tensor.grad.numpy().reshape(shape)
        yield weights, gradients

    def _run_kernel(
        self, batch: dict[str, Tensor], layers: Arrays, gradients: Arrays, policy_weight: float
    ) -> list[float]:
        width = self.material.shape[1]
        scratch = (len(batch["turn"]), width), width, width, QUERY, QUERY, MAX_MOVES, INNER
        absent = {
            name: np.zeros((0,) * axes, np.float32)
            for name, axes in zip(_INNER, (3, 2, 2), strict=True)
        }
        losses = add_gradients(
            tuple(batch[name].numpy() for name in _BATCH),
            self.dense_inputs(batch).numpy(),
            tuple((absent | layers)[name] for name in _LAYERS + _INNER),
            tuple((absent | gradients)[name] for name in _LAYERS + _INNER),
            tuple(torch.zeros(shape).numpy() for shape in scratch),
            float(policy_weight),
        )
        return list(losses)

    @torch.no_grad()
    def export_weights(self) -> dict[str, NDArray[np.float32]]:
        weights = {name: tensor.clone() for name, tensor in self.tensors.items()}
        per_soldier = self.material * _MATERIAL_STEP
        weights["rows"][self._squares].unflatten(0, (-1, 3))[:, :2] += per_soldier
        weights["bias"] -= self.usual_counts @ per_soldier
        return {name: tensor.cpu().numpy() for name, tensor in weights.items()}

    @torch.no_grad()
    def import_weights(self, weights: dict[str, NDArray[Any]]) -> None:
        """A narrower network fills the first units. What it lacks counts for nothing at first."""
        rows, units = self.tensors["rows"], slice(len(weights["bias"]))
        for name in ("value_weights", "query_weights"):
            self.tensors[name].zero_()
        if _INNER[0] in weights:
            self.tensors[_INNER[0]].zero_()
        for name, array in weights.items():
            self.tensors[name][tuple(map(slice, array.shape))] = torch.tensor(array)
        if self._deep and _INNER[0] not in weights:
            added = rows[self._squares.stop :, units].zero_()
            added[: EDGE_LINES * NEAR_FEATURES] = rows[NEAR_BASE:END_BASE, units].repeat(
                EDGE_LINES, 1
            )
        squares = self.tensors["rows"][self._squares].unflatten(0, (-1, 3))[:, :2, units]
        per_soldier = squares.mean(dim=0)
        squares -= per_soldier
        self.material[:, units] = per_soldier / _MATERIAL_STEP
        self.tensors["bias"][units] += self.usual_counts @ per_soldier


class GeneralNetwork(SparseNetwork):
    """`switches` has a row for each variant that it trains on."""

    def __init__(
        self,
        size: int,
        shapes: Shapes,
        usual_counts: tuple[int, int],
        switches: NDArray[np.float32],
    ) -> None:
        # Checkpoints hold the optimiser's moments by place, and these tensors' places are last.
        of_rules = [name for name in shapes if name.startswith(("switch_", "mark_"))]
        super().__init__(size, {k: v for k, v in shapes.items() if k not in of_rules}, usual_counts)
        self.tensors.update({name: torch.zeros(shapes[name]) for name in of_rules})
        self.switches: Tensor
        self.register_buffer("switches", torch.tensor(switches), persistent=False)

    def layers(self) -> dict[str, Tensor]:
        layers = super().layers()
        with torch.autocast(self.switches.device.type, enabled=False):
            for name in _BY_VARIANT:
                added = torch.tensordot(self.switches, layers[f"switch_{name}"], dims=1)
                layers[name] = layers[name] + added
        layers["dense_rows"] = torch.cat([self.material, layers["mark_rows"].flatten(0, 1)])
        return layers

    @contextmanager
    def _kernel_layers(self) -> Iterator[tuple[Arrays, Arrays]]:
        """Torch carries the gradients of the derived layers back to the switches' weights."""
        layers = self.layers()
        derived = {name: layers[name] for name in (*_BY_VARIANT, "dense_rows")}
        slopes = {name: torch.zeros_like(layer) for name, layer in derived.items()}
        with super()._kernel_layers() as (weights, gradients):
            yield (
                weights | {name: layer.detach().numpy() for name, layer in derived.items()},
                gradients | {name: slope.numpy() for name, slope in slopes.items()},
            )
        torch.autograd.backward(list(derived.values()), list(slopes.values()))

    def dense_inputs(self, batch: dict[str, Tensor]) -> Tensor:
        return torch.cat([super().dense_inputs(batch), batch["marks"]], dim=1)
