"""Confidence intervals for scores, and scores as Elo."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

Z_95 = 1.959964
ELO_PER_LOGIT = 400 / math.log(10)
MAX_ELO = 1200.0  # stands for "no bound": JSON has no infinity


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def to_dict(self, name: str) -> dict[str, Any]:
        return {name: known(self.value), "interval": [self.low, self.high]}


def known(figure: float) -> float | None:
    """For JSON, which has no NaN."""
    return None if math.isnan(figure) else figure


def score_error(scores: Iterable[tuple[Hashable, float]]) -> tuple[float, float]:
    """The centre and standard error for the mean of scores from 0 to 1, each given with its group.

    A group is the games from one draw of an opening, and the variance is taken between groups.
    Two draws that happen to give the same opening are two groups: they are independent, and show
    how likely that opening is. As in Agresti and Coull's interval, about two imagined groups are
    added at each extreme, so that a short or one-sided match does not look certain.
    """
    groups: dict[Hashable, list[float]] = defaultdict(list)
    for group, score in scores:
        groups[group].append(score)
    if not groups:
        return 0.5, 0.5
    sizes = np.array([len(group) for group in groups.values()], float)
    means = np.array([sum(group) for group in groups.values()]) / sizes
    imagined = Z_95**2 / 2
    typical = (sizes @ sizes) / sizes.sum()
    total = sizes.sum() + 2 * imagined * typical
    centre = (sizes @ means + imagined * typical) / total
    spread = np.sum((sizes * (means - centre)) ** 2)
    spread += imagined * typical**2 * (centre**2 + (1 - centre) ** 2)
    return float(centre), float(np.sqrt(spread) / total)


def score_interval(scores: Iterable[tuple[Hashable, float]]) -> tuple[float, float]:
    """The 95% interval that goes with `score_error`."""
    centre, error = score_error(scores)
    return max(0.0, centre - Z_95 * error), min(1.0, centre + Z_95 * error)


def expected_score(elo: float) -> float:
    return (1 + math.tanh(elo / ELO_PER_LOGIT / 2)) / 2


def to_elo(score: float) -> float:
    """The inverse of `expected_score`, within `MAX_ELO`."""
    if not expected_score(-MAX_ELO) < score < expected_score(MAX_ELO):
        return math.copysign(MAX_ELO, score - 0.5)
    return ELO_PER_LOGIT * math.log(score / (1 - score))


def elo_estimate(score: float, interval: tuple[float, float], games: int) -> Estimate:
    """A score and its interval as Elo. A clean sweep counts as if one more game had been drawn."""
    least = 0.5 / (games + 1)
    value = to_elo(min(max(score, least), 1 - least))
    return Estimate(value, min(to_elo(interval[0]), value), max(to_elo(interval[1]), value))
