"""Which models of an experiment meet, and the arms' Elo with the spread between their seeds."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from training.stats.intervals import ELO_PER_LOGIT, Z_95, Estimate
from training.stats.logistic import fit_logistic


class Entrant(NamedTuple):
    """A checkpoint of a run. Each is counted from 0."""

    arm: int
    seed: int
    step: int


Player: TypeAlias = Entrant | str  # or an anchor's spec
Meeting: TypeAlias = tuple[Entrant, Player]


def schedule(arms: int, seeds: int, steps: int, anchors: Sequence[str]) -> list[Meeting]:
    """Every checkpoint meets each anchor, and its run's final model.

    A final model meets two seeds of each other arm, so that a chain of matches joins them all.
    """
    last, meetings = steps - 1, list[Meeting]()
    for entrant in itertools.starmap(Entrant, np.ndindex(arms, seeds, steps)):
        meetings += [(entrant, anchor) for anchor in anchors]
        if entrant.step < last:
            meetings.append((entrant, entrant._replace(step=last)))
            continue
        rivals = sorted({entrant.seed, (entrant.seed + 1) % seeds})
        for arm, seed in itertools.product(range(entrant.arm + 1, arms), rivals):
            meetings.append((entrant, Entrant(arm, seed, last)))
    return meetings


class Ratings:
    """One Bradley-Terry fit to all the matches, in Elo. The anchors' mean is 0."""

    def __init__(self, matches: Mapping[Meeting, Sequence[float]]) -> None:
        """Each match is its first player's scores, attacking in the even games."""
        players = list(dict.fromkeys(player for meeting in matches for player in meeting))
        self._units = dict(zip(players, np.eye(len(players) + 1), strict=False))
        attacking = np.eye(len(players) + 1)[-1]
        rows = [
            (
                self._units[one] - self._units[other] + sign * attacking,
                np.mean(own),
                group,
                len(own),
            )
            for group, ((one, other), scores) in enumerate(matches.items())
            for sign, own in ((1, scores[::2]), (-1, scores[1::2]))
        ]
        self._fit = fit_logistic(*map(np.array, zip(*rows, strict=True)))
        self._zero = self._mean([player for player in players if isinstance(player, str)])

    def of(self, player: Player) -> Estimate:
        """One player's rating. Its interval holds the luck of the games alone."""
        return self._estimate(self._units[player] - self._zero, [])

    def of_seeds(self, seeds: Sequence[Entrant]) -> Estimate:
        """The mean rating that such runs would have."""
        return self._estimate(self._mean(seeds) - self._zero, [seeds])

    def gain(self, seeds: Sequence[Entrant], over: Sequence[Entrant]) -> Estimate:
        """The difference between two such means, of equally many seeds."""
        return self._estimate(self._mean(seeds) - self._mean(over), [seeds, over])

    def _mean(self, players: Sequence[Player]) -> NDArray[np.float64]:
        return np.array([self._units[player] for player in players]).mean(axis=0)  # type: ignore[no-any-return, unused-ignore]

    def _estimate(self, weights: NDArray[np.float64], arms: list[Sequence[Entrant]]) -> Estimate:
        """Student's interval for the seeds, widened by the luck of the games.

        The seeds' spread already holds some of that luck, but not the part that they share.
        """
        from scipy.stats import t  # slow to import

        margin = Z_95 * self._fit.error(weights)
        if freedom := sum(len(seeds) - 1 for seeds in arms):
            logits = [[self._units[run] @ self._fit.coefficients for run in arm] for arm in arms]
            error = math.sqrt(sum(np.var(arm, ddof=1) / len(arm) for arm in logits))
            margin = math.hypot(margin, t.ppf(0.975, freedom) * error)
        value = float(weights @ self._fit.coefficients)
        return Estimate(*(ELO_PER_LOGIT * x for x in (value, value - margin, value + margin)))
