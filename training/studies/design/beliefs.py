"""What the games so far say of any set of changes, played or not.

The log-odds of a result are the variant's own, plus an effect for each change, plus what the set
adds to the sum of its parts. They differ a little between the two strengths. With normal priors
this is a Gaussian process, which Laplace's method fits. So each game informs all the sets that
share a change with its own, and a clean sweep says only "at least this one-sided".
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.linalg import cholesky, inv, solve
from numpy.typing import NDArray

from training.studies.design.changes import Change

Floats: TypeAlias = NDArray[np.float64]
Choice: TypeAlias = tuple[int, ...]  # a set of changes, as their ascending places in the list

# The priors' standard deviations, in log-odds.
_OWN = 3.0
_EFFECT = 1.4
_FOUR_SOLDIERS = 1.0  # shared by all the changes that add or remove soldiers of one side
_INTERPLAY = 0.7
_ALIKE = 0.88  # the correlation between the two strengths
_SHARPER = 1.3  # strong play leans further than weak
_NEWTON_STEPS = 30
_LONGEST_STEP = 2.0


# An install for play has no SciPy, and the client designs too.
def expit(odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -odds))


def logit(chances: Floats) -> Floats:
    return np.log(chances) - np.log1p(-chances)


@dataclass(frozen=True)
class Evidence:
    """So many `points` in so many `games`."""

    choice: Choice
    strong: bool
    points: float
    games: int


class Belief:
    def __init__(self, changes: Sequence[Change], evidence: Sequence[Evidence]) -> None:
        self._soldiers = np.array([(c.attackers, c.defenders) for c in changes]) / 4
        self._choices = [item.choice for item in evidence]
        self._strong = np.array([item.strong for item in evidence])
        self._traits = self._traits_of(self._choices)
        points, games = np.array([(item.points, item.games) for item in evidence], float).T
        prior = self._covariance(self._choices, self._traits, self._strong)
        odds = np.zeros(len(evidence))
        for _ in range(_NEWTON_STEPS):
            chance = expit(odds)
            self._root = np.sqrt(games * chance * (1 - chance))
            spread = np.eye(len(odds)) + self._root[:, None] * prior * self._root
            pull = self._root**2 * odds + points - games * chance
            self._weights = pull - self._root * solve(spread, self._root * (prior @ pull))
            step = prior @ self._weights - odds
            odds += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
            if np.abs(step).max() < 0.02:
                break
        self._whiten = inv(cholesky(spread))

    def about(self, choices: Sequence[Choice], strong: bool) -> tuple[Floats, Floats]:
        """The mean and the variance of each choice's log-odds."""
        traits = self._traits_of(choices)
        shared = self._covariance(choices, traits, np.full(len(choices), strong))
        own = ((traits**2).sum(axis=1) + _INTERPLAY**2) * (_SHARPER if strong else 1) ** 2
        known = self._whiten @ (shared * self._root).T
        return shared @ self._weights, own - (known**2).sum(axis=0)

    def _traits_of(self, choices: Sequence[Choice]) -> Floats:
        made = np.zeros((len(choices), len(self._soldiers)))
        for row, choice in enumerate(choices):
            made[row, list(choice)] = 1
        parts = np.full(len(choices), _OWN), _EFFECT * made, _FOUR_SOLDIERS * made @ self._soldiers
        return np.column_stack(parts)

    def _covariance(
        self, choices: Sequence[Choice], traits: Floats, strong: NDArray[np.bool_]
    ) -> Floats:
        """Between these choices and those of the evidence."""
        places = {choice: place for place, choice in enumerate(self._choices)}
        theirs, ours = ([places.get(c, -1) for c in some] for some in (choices, self._choices))
        same = np.equal.outer(theirs, ours)
        alike = np.where(np.equal.outer(strong, self._strong), 1, _ALIKE)
        scale = np.outer(np.where(strong, _SHARPER, 1), np.where(self._strong, _SHARPER, 1))
        return np.asarray((traits @ self._traits.T + _INTERPLAY**2 * same) * alike * scale)
