"""A sparse network's losses and their gradients, in one pass over a batch.

It gives what torch gives for `agents.networks.sparse.module`, several times as fast on a CPU.
"""

import math
from typing import Any

import numpy as np

from agents.networks.sparse.kernels.move_features import TRAITS
from agents.simd.floats import add_rows, add_scaled, add_strip, add_to_rows, dot, strip_dot
from tafl_env.kernels.jit import vectorised


@vectorised
def _exponentiate(logits: Any, highest: Any) -> Any:
    """In place, less `highest`; returns their sum. Unlike `math.exp`, a series runs as SIMD."""
    total, one = np.float32(0), np.float32(1)
    for move in range(len(logits)):
        small = max(logits[move] - highest, np.float32(-20)) * np.float32(1 / 64)
        power = one + small * (one + small * (np.float32(1 / 2) + small * np.float32(1 / 6)))
        for _ in range(6):
            power *= power
        logits[move] = power
        total += power
    return total


@vectorised
def _policy_pass(
    keys: Any,
    traits: Any,
    shares: Any,
    weights: tuple[Any, Any],
    gradients: tuple[Any, Any],
    scratch: tuple[Any, Any, Any],
    scale: float,
) -> Any:
    """One position's cross-entropy. It leaves the query's slope, one strip, in the scratch."""
    (square_keys, trait_weights), (key_slopes, trait_slopes) = weights, gradients
    query, query_slope, odds = scratch
    origin, highest = -1, np.float32(-1e30)
    leaving = aimed = wanted = from_origin = np.float32(0)
    for move in range(len(shares)):
        if keys[move, 0] != origin:
            origin = keys[move, 0]
            leaving = strip_dot(query, square_keys[np.uint16(origin)], 0)
        logit = leaving + strip_dot(query, square_keys[np.uint16(keys[move, 1])], 0)
        for trait in range(TRAITS):
            logit += trait_weights[np.uint16(traits[move, trait])]
        odds[move], highest = logit, max(highest, logit)
        aimed, wanted = aimed + shares[move] * logit, wanted + shares[move]
    total = _exponentiate(odds[: len(shares)], highest)
    for axis in range(len(query)):
        query_slope[axis] = 0
    for move in range(len(shares)):
        slope = (odds[move] * (wanted / total) - shares[move]) * np.float32(scale)
        key = np.uint16(keys[move, 1])
        add_strip(query_slope, square_keys[key], 0, slope)
        add_strip(key_slopes[key], query, 0, slope)
        for trait in range(TRAITS):
            trait_slopes[np.uint16(traits[move, trait])] += slope
        from_origin += slope
        if move + 1 == len(shares) or keys[move + 1, 0] != keys[move, 0]:
            key = np.uint16(keys[move, 0])
            add_strip(query_slope, square_keys[key], 0, from_origin)
            add_strip(key_slopes[key], query, 0, from_origin)
            from_origin = np.float32(0)
    return (math.log(total) + highest) * wanted - aimed


@vectorised
def _inner_logit(hidden: Any, layer: Any, turn: int, inner: Any) -> Any:
    """What a deep network's hidden layer adds to the value. It leaves its units in `inner`."""
    matrix, bias, outer = layer
    for axis in range(len(inner)):
        inner[axis] = bias[turn, axis]
    for unit in range(len(hidden)):
        add_strip(inner, matrix[turn, unit], 0, hidden[unit])
    for axis in range(len(inner)):
        inner[axis] = max(inner[axis], np.float32(0))
    return strip_dot(inner, outer[turn], 0)


@vectorised
def _inner_gradients(
    hidden: Any, slopes: Any, layer: Any, gradients: Any, turn: int, inner: Any, slope: float
) -> None:
    """Carry the logit's `slope` back through that layer, into `slopes`."""
    (matrix, _, outer), (d_matrix, d_bias, d_outer) = layer, gradients
    add_scaled(d_outer[turn], inner, slope)
    for axis in range(len(inner)):
        inner[axis] = outer[turn, axis] * np.float32(slope) if inner[axis] > 0 else np.float32(0)
    add_scaled(d_bias[turn], inner, 1.0)
    for unit in range(len(hidden)):
        add_strip(d_matrix[turn, unit], inner, 0, hidden[unit])
        slopes[unit] += strip_dot(inner, matrix[turn, unit], 0)


@vectorised
def add_gradients(
    batch: Any, dense: Any, weights: Any, gradients: Any, scratch: Any, policy_weight: float
) -> tuple[float, float, float]:
    """Add to `gradients`, and return the value's loss, the policy's, and the value's error.

    The first scratch array starts as zeros. It takes each position's sums, and then their slopes.
    """
    features, offsets, turns, variants, targets, starts, keys, traits, shares = batch
    rows, dense_rows, bias, value_weights, value_bias, query_bias, query_weights = weights[:7]
    d_rows, d_dense, d_bias, d_value_weights, d_value_bias, d_query_bias = gradients[:6]
    d_query_weights = gradients[6]
    sums, hidden, slopes, query, query_slope, odds, inner = scratch
    deep = len(weights[9]) > 0
    positions, policies = len(turns), len(starts) - 1
    value_loss = policy_loss = squared_error = 0.0
    # The rows and their gradients do not fit in the cache together, so each has a pass of its own.
    for row in range(positions):
        add_rows(sums[row], rows, features[offsets[row] : offsets[row + 1]])
    for row in range(positions):
        variant, turn, levels = variants[row], turns[row], sums[row]
        add_scaled(levels, bias[variant], 1.0)
        for index in range(dense.shape[1]):
            if dense[row, index]:
                add_scaled(levels, dense_rows[index], dense[row, index])
        for unit in range(len(levels)):
            level = min(max(levels[unit], np.float32(0)), np.float32(1))
            hidden[unit], slopes[unit] = level * level, 0

        logit = dot(hidden, value_weights[variant, turn]) + value_bias[variant, turn]
        if deep:
            logit += _inner_logit(hidden, weights[9:], turn, inner)
        error = math.tanh(logit) - targets[row]
        value_loss += abs(logit) + math.log1p(math.exp(-2 * abs(logit))) - logit * targets[row]
        squared_error += error * error
        d_value_bias[variant, turn] += error / positions
        add_scaled(d_value_weights[variant, turn], hidden, error / positions)
        add_scaled(slopes, value_weights[variant, turn], error / positions)
        if deep:
            slope = error / positions
            _inner_gradients(hidden, slopes, weights[9:], gradients[9:], turn, inner, slope)

        if row < policies:
            for axis in range(len(query)):
                query[axis] = dot(hidden, query_weights[turn, axis])
            add_scaled(query, query_bias[variant, turn], 1.0)
            first, end = starts[row], starts[row + 1]
            policy_loss += _policy_pass(
                keys[first:end],
                traits[first:end],
                shares[first:end],
                weights[7:9],
                gradients[7:9],
                (query, query_slope, odds),
                policy_weight / policies,
            )
            add_scaled(d_query_bias[variant, turn], query_slope, 1.0)
            for axis in range(len(query)):
                add_scaled(d_query_weights[turn, axis], hidden, query_slope[axis])
                add_scaled(slopes, query_weights[turn, axis], query_slope[axis])

        for unit in range(len(levels)):
            level = levels[unit]
            on_slope = (level > 0) & (level <= 1)
            levels[unit] = slopes[unit] * (level + level if on_slope else np.float32(0))
        add_scaled(d_bias[variant], levels, 1.0)
        for index in range(dense.shape[1]):
            if dense[row, index]:
                add_scaled(d_dense[index], levels, dense[row, index])
    for row in range(positions):
        add_to_rows(sums[row], d_rows, features[offsets[row] : offsets[row + 1]])
    return value_loss / positions, policy_loss / policies, squared_error / positions
