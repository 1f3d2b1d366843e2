"""One step of AdamW that also clears the gradients and moves the average.

A sparse network's weights outgrow the cache, so the cost is in the passes over them. This has one.
"""

from typing import Any

import numpy as np

from tafl_env.kernels.jit import vectorised

_TINY = np.float32(1e-30)  # an idle moment would fade into subnormal numbers, which are slow


@vectorised
def adam_step(arrays: Any, factors: Any, share: float) -> None:
    """`arrays` are flat. The average moves `share` of the way to the new weights."""
    weights, slopes, means, squares, average = arrays
    keep, rate, mean_share, square_share, square_scale, epsilon = factors
    for index in range(len(weights)):
        slope = slopes[index]
        mean = means[index] + mean_share * (slope - means[index])
        square = squares[index] + square_share * (slope * slope - squares[index])
        mean = mean if abs(mean) > _TINY else np.float32(0)
        square = max(square, _TINY)
        change = rate * mean / (np.sqrt(square * square_scale) + epsilon)
        weights[index] = keep * weights[index] - change
        slopes[index], means[index], squares[index] = 0, mean, square
    if share:
        for index in range(len(weights)):
            average[index] += np.float32(share) * (weights[index] - average[index])
