"""The general family: a sparse network that also reads the rules.

The rules stay the same all through a game, so what they add is worked out once. That leaves a
plain sparse network for the variant, which plays as fast as one that was trained for it.
"""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.family import Architecture, Arrays, Encoder, Trained
from agents.networks.sparse.compiled import sparse_shapes, square_rows
from agents.networks.sparse.family import SparseFamily, usual_counts
from agents.networks.sparse.kernels.batches import sum_marks
from agents.networks.sparse.kernels.features import END_BASE, PIECE_BASE, SUMMARY_BASE
from agents.networks.sparse.rule_inputs import (
    FIRST_SWITCHES,
    MARKS,
    SWITCHES,
    square_marks,
    switch_inputs,
)
from tafl_env import Rules
from tafl_env.kernels.state import LINES
from tafl_env.rules.symmetry import transform_grid

if TYPE_CHECKING:
    from agents.networks.base import PolicyValueNetwork

# Each switch adds to these tensors, by the amounts in the one whose name has `switch_` in front.
SWITCHED = ("bias", "value_weights", "value_bias", "query_bias")


def rule_shapes(width: int) -> dict[str, tuple[int, ...]]:
    """The tensors that a general model has beyond a sparse one's."""
    plain = sparse_shapes(1, width)
    switched = {f"switch_{name}": (SWITCHES, *plain[name]) for name in SWITCHED}
    return switched | {"mark_rows": (3, MARKS, width)}


def _grown(weights: Arrays) -> Arrays:
    """A switch that is newer than the model adds nothing."""
    return weights | {
        name: np.pad(rows, [(0, SWITCHES - len(rows))] + [(0, 0)] * (rows.ndim - 1))
        for name, rows in weights.items()
        if name.startswith("switch_") and FIRST_SWITCHES <= len(rows) < SWITCHES
    }


def _resized(weights: Arrays, old: int, new: int) -> Arrays:
    """For another board: each line takes after the one that lies as far from the edge."""
    inward = np.minimum(np.arange(new), np.arange(new)[::-1])
    inward = np.where(inward == new // 2, old // 2, np.minimum(inward, old // 2 - 1))
    lines = np.where(np.arange(new) <= new // 2, inward, old - 1 - inward)

    def by_square(table: NDArray[Any]) -> NDArray[Any]:
        grid = table.reshape(old, old, -1, table.shape[-1])
        return grid[np.ix_(lines, lines)].reshape(-1, table.shape[-1])

    before, squares, after = np.split(weights["rows"], [PIECE_BASE, square_rows(old).stop])
    rows = np.concatenate([before, by_square(squares), after])
    ends = rows[END_BASE:SUMMARY_BASE].reshape(4, LINES, -1)
    ends[:, 1 : new + 1] = ends[:, lines + 1]
    return weights | {"rows": rows, "square_keys": by_square(weights["square_keys"])}


def _marks(rules: Rules, architecture: Architecture) -> NDArray[np.float32]:
    """A folded network cannot tell a square from its images, so they share their marks."""
    marks = square_marks(rules)
    if "folded" not in architecture:
        return marks
    cells = np.arange(rules.size**2).reshape(rules.size, rules.size)
    images = [marks[transform_grid(cells, symmetry).ravel()] for symmetry in range(8)]
    return np.array(np.mean(images, axis=0, dtype=np.float64), np.float32)


class GeneralFamily(SparseFamily):
    name = "general"
    specialises_to = SparseFamily.name

    def shapes(self, size: int, width: int, deep: bool) -> dict[str, tuple[int, ...]]:
        return sparse_shapes(size, width, deep) | rule_shapes(width)

    def is_intact(self, model: Trained) -> bool:
        return super().is_intact(dataclasses.replace(model, weights=_grown(model.weights)))

    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PolicyValueNetwork":
        from agents.networks.sparse.module import GeneralNetwork

        size, width, deep = variants[0].size, architecture["width"], "deep" in architecture
        shapes, usual = self.shapes(size, width, deep), usual_counts(variants[0])
        return GeneralNetwork(size, shapes, usual, np.array([switch_inputs(r) for r in variants]))

    def encoder(
        self, variants: Sequence[Rules], architecture: Architecture, positions: int, policies: int
    ) -> Encoder:
        """Its batches also hold `marks`: those of each kind of piece's squares, added up."""
        encode_plain = super().encoder(variants, architecture, positions, policies)
        marks = np.array([_marks(rules, architecture) for rules in variants])
        sums = np.zeros((positions, 3, MARKS), np.float32)

        def encode(samples: NDArray[Any], symmetries: NDArray[np.int64]) -> Arrays:
            sum_marks(samples, marks, variants[0].size, sums)
            return encode_plain(samples, symmetries) | {"marks": sums.reshape(positions, -1)}

        return encode

    def specialise(self, model: Trained, rules: Rules) -> Arrays:
        weights = {name: tensor.astype(np.float32) for name, tensor in model.weights.items()}
        weights = _resized(_grown(weights), model.size, rules.size)
        switches = switch_inputs(rules)
        # In float64, so that the rounded result is the same on every machine.
        for name in SWITCHED:
            amounts = weights.pop(f"switch_{name}").astype(np.float64)
            weights[name] = weights[name] + np.einsum("s,s...", switches, amounts)
        mark_rows = weights.pop("mark_rows").astype(np.float64)
        by_square = np.einsum("cpm,pmu->cpu", _marks(rules, model.architecture), mark_rows)
        weights["rows"][square_rows(rules.size)] += by_square.reshape(-1, by_square.shape[-1])
        return {name: tensor.astype(np.float16) for name, tensor in weights.items()}

    def adopt(self, model: Trained, rules: Rules, architecture: Architecture) -> Arrays:
        """A sparse or general model of any board will do. What it lacks is left out."""
        self._check_growth(model, architecture)
        return _resized(_grown(model.weights), model.size, rules.size)
