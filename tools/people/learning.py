"""Gradient steps for the human model's two networks, written out, since torch is slower at them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.human.kernels.state import FEATURES, GLANCE_FEATURES, GLANCE_WIDTH, NUMBERS
from agents.human.kernels.study import sum_rows
from agents.human.network import Floats, Shortlists, forward
from agents.networks.family import Arrays
from agents.simd.floats import add_scaled, add_to_rows, dot
from tafl_env.kernels.jit import kernel

WIDE, NARROW = 128, 64
_MOMENTUM, _MEMORY = 0.9, 0.99
_ROW_FLOOR = 0.01  # a row's gradient is not scaled up from less than this


@kernel
def _scatter(lists: Any, slopes: Any, gradients: Any, touched: Any) -> None:
    for index in range(len(slopes)):
        features = lists[index, 1 : lists[index, 0] + 1]
        add_to_rows(slopes[index], gradients, features)
        for slot in range(len(features)):
            touched[features[slot]] = True


@kernel
def _step_rows(
    table: Any, gradients: Any, touched: Any, squares: Any, rate: float, decay: float, floor: float
) -> None:
    """RMSprop with one scale a row, for the rows that a batch touched."""
    for row in range(len(table)):
        if touched[row]:
            square = dot(gradients[row], gradients[row]) / table.shape[1]
            squares[row] += (1 - _MEMORY) * (square - squares[row])
            add_scaled(table[row], table[row], -rate * decay)
            add_scaled(table[row], gradients[row], -rate / (squares[row] ** 0.5 + floor))
            add_scaled(gradients[row], gradients[row], -1.0)
            touched[row] = False


class Optimiser:
    """Adam for the dense weights, and `_step_rows` for the one table. Gradients are sums."""

    def __init__(self, weights: Arrays, table: str, decay: float = 0.0) -> None:
        self.weights, self._table, self._decay, self._steps = weights, weights[table], decay, 0
        self._gradients = np.zeros_like(self._table)
        self._touched = np.zeros(len(self._table), bool)
        self._squares = np.zeros(len(self._table))
        self._moments: dict[str, NDArray[Any]] = {}

    def step(self, dense: Arrays, lists: Any, slopes: Floats, rate: float) -> None:
        self._steps += 1
        _scatter(lists, slopes, self._gradients, self._touched)
        _step_rows(
            self._table,
            self._gradients,
            self._touched,
            self._squares,
            rate,
            self._decay,
            _ROW_FLOOR,
        )
        for name, gradient in dense.items():
            mean, square = self._moments.setdefault(name, np.zeros((2, *gradient.shape), "f4"))
            mean += (1 - _MOMENTUM) * (gradient - mean)
            square += (1 - _MEMORY) * (gradient**2 - square)
            scale = np.sqrt(square / (1 - _MEMORY**self._steps)) + 1e-6
            self.weights[name] -= rate * (mean / scale + self._decay * self.weights[name])


def _normal(random: np.random.Generator, spread: float, *shape: int) -> Floats:
    return random.normal(0, spread, shape).astype(np.float32)


def new_glance(random: np.random.Generator) -> Arrays:
    return {
        "glance_table": _normal(random, 0.01, GLANCE_FEATURES, GLANCE_WIDTH),
        "glance_head": _normal(random, 0.2, GLANCE_WIDTH),
    }


def new_study(random: np.random.Generator) -> Arrays:
    inputs = 2 * NUMBERS + 1
    return {
        "table": np.zeros((FEATURES, WIDE), np.float32),
        "inputs": _normal(random, 0.1, inputs, WIDE),
        "narrow": _normal(random, WIDE**-0.5, WIDE, NARROW),
        "context": _normal(random, 0.3 * WIDE**-0.5, WIDE, NARROW),
        "bias": np.zeros(NARROW, np.float32),
        "skill": _normal(random, 0.1, NARROW),
        "head": _normal(random, 0.05, NARROW),
        "wide_head": _normal(random, 0.02, WIDE),
        "input_head": np.zeros(inputs, np.float32),
    }


def step_glance(optimiser: Optimiser, lists: Any, counts: Any, played: Any, rate: float) -> None:
    """`lists` has all the positions' moves in a row; `played` counts from each one's first."""
    weights, starts = optimiser.weights, np.cumsum(counts) - counts
    hidden = np.zeros((len(lists), GLANCE_WIDTH), np.float32)
    sum_rows(lists, weights["glance_table"], hidden)
    logits = np.maximum(hidden, 0, out=hidden) @ weights["glance_head"]
    slopes = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), counts))
    slopes /= np.repeat(np.add.reduceat(slopes, starts), counts)
    slopes[starts + played] -= 1
    below = slopes[:, None] * weights["glance_head"] * (hidden > 0)
    optimiser.step({"glance_head": slopes @ hidden}, lists, below, rate)


def chances(batch: Shortlists, gains: Floats) -> Floats:
    """[position, place], with one more place for all the moves off the shortlist together."""
    rest = (1 - np.exp(batch.first).sum(axis=1, keepdims=True)).clip(1e-7)
    logits = np.concatenate([batch.first + gains, np.log(rest)], axis=1)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)  # type: ignore[no-any-return, unused-ignore]


def study_gradients(weights: Arrays, batch: Shortlists, played: Any) -> tuple[Arrays, Floats]:
    """Of the summed cross-entropy: by the dense weights, and by each move's sum of rows."""
    (count, places), layers = batch.first.shape, forward(weights, batch)
    errors = chances(batch, layers.gains)
    errors[np.arange(count), played] -= 1
    slopes = errors[:, :places].ravel()
    narrow = slopes[:, None] * weights["head"] * (layers.narrow > 0)
    shared = narrow.reshape(count, places, -1).sum(axis=1)
    wide = narrow @ weights["narrow"].T
    wide += slopes[:, None] * weights["wide_head"]
    mixed = layers.shares.swapaxes(1, 2) * (shared @ weights["context"].T)[:, None]
    wide += mixed.reshape(wide.shape)
    wide *= layers.wide > 0
    dense = {
        "inputs": layers.inputs.T @ wide,
        "narrow": layers.wide.T @ narrow,
        "context": layers.context.T @ shared,
        "bias": shared.sum(axis=0),
        "skill": layers.skill[:, 0] @ shared,
        "head": slopes @ layers.narrow,
        "wide_head": slopes @ layers.wide,
        "input_head": slopes @ layers.inputs,
    }
    return dense, wide
