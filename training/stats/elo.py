"""Elo, defined once.

A lead of D is a mean score of `1 / (1 + 10 ** (-D / 400))` over both sides of the same starts.
A match's scores are its first agent's, in order: each start is a pair of games, and a game that
was forfeited is None.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np

from training.stats.intervals import ELO_PER_LOGIT, MAX_ELO, Estimate, score_interval
from training.stats.intervals import expected_score as expected_score
from training.stats.intervals import to_elo as to_elo
from training.stats.logistic import fit_logistic

Player = TypeVar("Player", bound=Hashable)
Scores: TypeAlias = Sequence[float | None]

_HALVINGS = 60
_PRIOR_LOGITS = 100.0  # so wide that it only fixes where 0 lies


def counted(scores: Scores) -> list[tuple[int, float]]:
    """The pair and the score of each game that counts.

    A forfeit takes the other game of its pair with it, or else an agent that crashes only on the
    harder side would be scored on the easier one alone.
    """
    void = {number // 2 for number, score in enumerate(scores) if score is None}
    return [(n // 2, s) for n, s in enumerate(scores) if s is not None and n // 2 not in void]


def performance(games: Sequence[tuple[Hashable, float, float]]) -> Estimate:
    """The Elo that would score as these games did. Each is a group, a score and an opponent.

    A clean sweep counts as if one more game had been drawn. An end of the interval that lies
    `MAX_ELO` past every opponent means that the games set no bound there.
    """
    if not games:
        return Estimate(math.nan, -MAX_ELO, MAX_ELO)
    groups, scores, opponents = zip(*games, strict=True)
    elos, which, counts = np.unique(opponents, return_inverse=True, return_counts=True)

    def elo_for(score: float) -> float:
        low, high = float(elos[0] - MAX_ELO), float(elos[-1] + MAX_ELO)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            due = counts @ [expected_score(middle - elo) for elo in elos] / len(games)
            low, high = (middle, high) if due < score else (low, middle)
        return round(low, 9) + 0.0

    least = 0.5 / (len(games) + 1)
    value = elo_for(min(max(float(np.mean(scores)), least), 1 - least))
    # What the opponents' differences explain is no part of the luck.
    due = np.array([expected_score(value - elo) for elo in elos])[which]
    ends = score_interval(zip(groups, (scores - due + due.mean()).tolist(), strict=True))
    return Estimate(value, min(elo_for(ends[0]), value), max(elo_for(ends[1]), value))


def lead(scores: Scores) -> Estimate:
    """How much stronger a match's first agent is. The value is NaN if no game counts."""
    return performance([(pair, score, 0.0) for pair, score in counted(scores)])


def fit_ratings(
    matches: Mapping[tuple[Player, Player], Scores], fixed: Mapping[Player, float] | None = None
) -> dict[Player, Estimate]:
    """The Elo of each player that has a game that counts. Two players differ by their `lead`.

    The mean is 0, unless some players' Elo is `fixed`. The clean sweeps share one more drawn game.
    """
    fixed = fixed or {}
    played = {seats: games for seats, scores in matches.items() if (games := counted(scores))}
    swept = [seats for seats, games in played.items() if {s for _, s in games} in ({0}, {1})]
    rows = [
        (seats, score, f"{index} {pair}", 1.0)
        for index, (seats, games) in enumerate(played.items())
        for pair, score in games
    ]
    rows += [(seats, 0.5, "imagined", 1 / len(swept)) for seats in swept]
    free = list(dict.fromkeys(p for seats in played for p in seats if p not in fixed))
    if not free:
        return {}
    units = dict(zip(free, np.eye(len(free)), strict=True))
    pairs, scores, groups, weights = zip(*rows, strict=True)
    nobody = np.zeros(len(free))
    fit = fit_logistic(
        np.array([units.get(one, nobody) - units.get(other, nobody) for one, other in pairs]),
        np.array(scores),
        np.array(groups),
        np.array(weights),
        np.array([fixed.get(one, 0) - fixed.get(other, 0) for one, other in pairs]) / ELO_PER_LOGIT,
        _PRIOR_LOGITS,
    )
    centre = 0 if fixed else 1 / len(free)
    return {player: fit.estimate(ELO_PER_LOGIT * (unit - centre)) for player, unit in units.items()}
