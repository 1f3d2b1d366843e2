"""Logistic regression on game scores, with intervals that allow for related games."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from training.stats.intervals import Z_95, Estimate

# A wide normal prior on each coefficient keeps it finite when one side wins every game.
_PRIOR_LOGITS = 6.0
_NEWTON_STEPS = 100
_LONGEST_STEP = 2.0


@dataclass(frozen=True)
class LogisticFit:
    coefficients: NDArray[np.float64]
    plain: NDArray[np.float64]  # their covariance if games were independent, and never drawn
    grouped: NDArray[np.float64]  # the same, from the spread between groups

    def error(self, weights: NDArray[np.float64]) -> float:
        """The larger standard error: the grouped one alone fails on one-sided results."""
        return float(
            np.sqrt(max(weights @ cover @ weights for cover in (self.plain, self.grouped)))
        )

    def estimate(self, weights: NDArray[np.float64]) -> Estimate:
        """A weighted sum of the coefficients."""
        value, margin = float(weights @ self.coefficients), Z_95 * self.error(weights)
        return Estimate(value, value - margin, value + margin)

    def ratio(self, above: NDArray[np.float64], below: NDArray[np.float64]) -> Estimate | None:
        """One weighted sum over another, by Fieller's method; None unless `below` is above 0."""
        if self.estimate(below).low <= 0:
            return None
        top, bottom = above @ self.coefficients, below @ self.coefficients
        ends = []
        for cover in (Z_95**2 * self.plain, Z_95**2 * self.grouped):
            square = bottom**2 - below @ cover @ below
            cross = top * bottom - above @ cover @ below
            root = np.sqrt(np.maximum(cross**2 - square * (top**2 - above @ cover @ above), 0))
            ends += [float((cross - root) / square), float((cross + root) / square)]
        return Estimate(float(top / bottom), min(ends), max(ends))


def fit_logistic(
    design: NDArray[np.float64],
    scores: NDArray[np.float64],
    groups: NDArray[Any],
    games: NDArray[Any] | int = 1,
    offsets: NDArray[Any] | float = 0.0,
    prior_logits: float = _PRIOR_LOGITS,
) -> LogisticFit:
    """Fit `expected score = sigmoid(design @ coefficients + offsets)`. A draw is one half.

    A row's score is the mean of so many `games`.
    """
    coefficients = np.zeros(design.shape[1])
    prior = np.eye(len(coefficients)) / prior_logits**2
    for _ in range(_NEWTON_STEPS):
        expected = (1 + np.tanh((design @ coefficients + offsets) / 2)) / 2
        plain = np.linalg.inv((design.T * (games * expected * (1 - expected))) @ design + prior)
        step = plain @ (design.T @ (games * (scores - expected)) - prior @ coefficients)
        longest = np.abs(design @ step).max()
        coefficients += step / max(1, longest / _LONGEST_STEP)
        if longest < 1e-9:
            break
    members = np.unique(groups, return_inverse=True)[1]
    pulls = np.zeros((members.max() + 1, len(coefficients)))
    np.add.at(pulls, members, design * (games * (scores - expected))[:, None])
    return LogisticFit(coefficients, plain, plain @ pulls.T @ pulls @ plain)
