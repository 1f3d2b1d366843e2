"""Loads a sparse model's weights into the record that the searches run."""

import weakref
from functools import cache
from typing import Any

import numpy as np

from agents.networks.family import Trained
from agents.networks.sparse.folding import folding
from agents.networks.sparse.kernels.features import DEEP_FEATURES, PIECE_BASE, SHAPES, VIEW, View
from agents.networks.sparse.kernels.forward import (
    CACHE_LINE,
    CELL_BLOCKS,
    HIDDEN_ONE,
    INNER,
    NETWORK,
    ONE,
    QUERY,
    QUERY_SHIFT,
    WEIGHTS,
    Network,
)
from agents.networks.sparse.kernels.move_features import TRAIT_VALUES
from tafl_env.kernels.state import MAX_PIECES, new_record
from tafl_env.rules.symmetry import transform_grid
from tafl_env.rules.tables import as_grid

_AROUND = [0, 1, 2, 3, 5, 6, 7, 8]  # a 3x3 block without its middle
_LAID_OUT: weakref.WeakKeyDictionary[Trained, Any] = weakref.WeakKeyDictionary()


def square_rows(size: int) -> slice:
    """The features of the pieces' squares. A deep network's own follow them."""
    return slice(PIECE_BASE, PIECE_BASE + 3 * size * size)


def sparse_shapes(size: int, width: int, deep: bool = False) -> dict[str, tuple[int, ...]]:
    """The tensors of a sparse model."""
    inner = {
        "inner_weights": (2, width, INNER),
        "inner_bias": (2, INNER),
        "outer_weights": (2, INNER),
    }
    return {
        "rows": (square_rows(size).stop + DEEP_FEATURES * deep, width),
        "bias": (width,),
        "value_weights": (2, width),
        "value_bias": (2,),
        "query_weights": (2, QUERY, width),
        "query_bias": (2, QUERY),
        "square_keys": (6 * size * size, QUERY),
        "trait_weights": (TRAIT_VALUES,),
    } | (inner if deep else {})


def _walls(size: int) -> Any:
    """For each square, the 9-bit mask of the 3x3 block around it that is off the board."""
    outside = np.pad(np.zeros((size, size), int), 1, constant_values=1)
    blocks = np.lib.stride_tricks.sliding_window_view(outside, (3, 3))
    return blocks.reshape(size, size, 9) @ (1 << np.arange(9))


@cache
def _shape_table() -> Any:
    """Numbers each possible neighbourhood, alike under symmetry. A wall sets both sides' bits."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    codes = np.arange(1 << 16)
    attackers, defenders = codes & 255, codes >> 8
    lowest = codes
    for symmetry in range(8):
        sources = transform_grid(np.arange(9).reshape(3, 3), symmetry).ravel()[_AROUND]
        image = bits[:, [_AROUND.index(source) for source in sources]] @ (1 << np.arange(8))
        lowest = np.minimum(lowest, image[attackers] | image[defenders] << 8)
    walls = _walls(3).ravel()
    possible = np.isin(attackers & defenders, walls & 15 | walls >> 1 & 240)
    kinds = np.unique(lowest[possible])
    assert len(kinds) == SHAPES
    return np.where(possible, np.searchsorted(kinds, lowest), 0).astype(np.uint16)


def _set_up_view(view: View, size: int, deep: bool) -> View:
    view["shapes"], view["deep"] = _shape_table(), square_rows(size).stop if deep else 0
    return view


def new_view(size: int, deep: bool = False) -> View:
    return _set_up_view(new_record(VIEW), size, deep)


def _on_cache_line(dtype: np.dtype[Any]) -> Any:
    """An array of one zeroed record. A vector that straddles two lines costs two loads."""
    memory = np.zeros(dtype.itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + dtype.itemsize].view(dtype)


def _unit(matrix: Any, highest_input: int, bias: Any = 0.0) -> float:
    """The real worth of 1 in a 16-bit form of `matrix` whose products cannot overflow 32 bits."""
    sums = (np.abs(matrix).sum(axis=-1) + np.abs(bias)).max()
    room = (2**31 - 1) // highest_input - matrix.shape[-1]  # rounding may add to each element
    return float(max(sums / room, np.abs(matrix).max() / 32767, 1e-12))


def _in_pairs(matrix: Any) -> Any:
    """`[..., output, input]` as `[..., (pair of inputs, output, input of the pair)]`."""
    pairs = matrix.reshape(*matrix.shape[:-1], -1, 2).swapaxes(-2, -3)
    return pairs.reshape(*matrix.shape[:-2], -1)


def _lay_out_heads(weights: Any, tensors: dict[str, Any]) -> None:
    value, query, query_bias, keys = (
        tensors[name].astype(np.float64)
        for name in ("value_weights", "query_weights", "query_bias", "square_keys")
    )
    value_unit, query_unit = _unit(value, HIDDEN_ONE), _unit(query, HIDDEN_ONE, query_bias)
    key_unit = _unit(keys, 1 << 15)
    weights["value_scale"] = value_unit / HIDDEN_ONE
    weights["key_scale"] = key_unit * query_unit / HIDDEN_ONE * (1 << QUERY_SHIFT)
    weights["value_weights"][:, : value.shape[1]] = np.rint(value / value_unit)
    weights["query_weights"][:, : query[0].size] = _in_pairs(np.rint(query / query_unit))
    rounding = 1 << (QUERY_SHIFT - 1)
    weights["query_bias"] = np.rint(query_bias / query_unit * HIDDEN_ONE) + rounding
    weights["square_keys"][: len(keys)] = np.rint(keys / key_unit)
    targets = np.zeros((2, CELL_BLOCKS * QUERY, QUERY), np.int16)
    by_piece = weights["square_keys"].reshape(MAX_PIECES, 3, 2, QUERY)
    targets[:, :MAX_PIECES] = by_piece[:, :2, 1].swapaxes(0, 1)
    weights["target_keys"] = _in_pairs(targets.reshape(2, CELL_BLOCKS, QUERY, QUERY))
    for name in ("value_bias", "trait_weights"):
        weights[name] = tensors[name]


def _lay_out_inner(weights: Any, tensors: dict[str, Any]) -> None:
    matrix, bias, outer = (
        tensors[name].astype(np.float64)
        for name in ("inner_weights", "inner_bias", "outer_weights")
    )
    matrix = matrix.swapaxes(1, 2)
    unit, outer_unit = _unit(matrix, HIDDEN_ONE, bias), _unit(outer, 1 << 15)
    weights["inner_weights"][:, : matrix[0].size] = _in_pairs(np.rint(matrix / unit))
    weights["inner_bias"] = np.rint(bias / unit * HIDDEN_ONE) + (1 << (QUERY_SHIFT - 1))
    weights["outer_weights"] = np.rint(outer / outer_unit)
    weights["outer_scale"] = outer_unit * unit / HIDDEN_ONE * (1 << QUERY_SHIFT)


def _lay_out(model: Trained) -> Any:
    array = _on_cache_line(WEIGHTS)
    weights, fold = array[0], folding(model.size)
    weights["width"] = len(model.weights["bias"])
    for name in ("rows", "bias"):
        tensor = model.weights[name].astype(np.float32).ravel()
        weights[name][: tensor.size] = np.rint(tensor * ONE).clip(-32767, 32767)
    _lay_out_heads(weights, model.weights)
    if "deep" in model.architecture:
        _lay_out_inner(weights, model.weights)
    weights["symmetries"] = fold.symmetries if model.architecture.get("folded") else 0
    weights["feature_images"][:, : fold.features.shape[1]] = fold.features
    cells = fold.keys[:, ::6] // 6
    as_grid(weights["cell_images"], model.size)[:] = cells.reshape(8, model.size, model.size)
    return array


def compile_network(model: Trained) -> Network:
    """The state of one thread's evaluations. All those of one model share its weights."""
    weights = _LAID_OUT.get(model)
    if weights is None:
        weights = _LAID_OUT.setdefault(model, _lay_out(model))
    array = _on_cache_line(NETWORK)
    # The record holds only their address, so this keeps them for as long as its memory lives.
    weakref.finalize(array.base, id, weights)
    network = array[0]
    network["weights"] = weights.ctypes.data
    _set_up_view(network["inputs"], model.size, "deep" in model.architecture)
    network["turns"]["symmetry"] = -1  # so that each starts from the bias
    network["attacker_bonus"] = model.style.attacker_bonus
    network["defender_bonus"] = model.style.defender_bonus
    return network
