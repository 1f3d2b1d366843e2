"""What was found of each variant, and what they say together: effects, a ranking, and people."""

import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from training.stats.intervals import Z_95
from training.studies.balance.forecast import Forecast
from training.studies.balance.ladder import Rung, climb
from training.studies.balance.material import Handicap, Worth
from training.studies.balance.why.first_moves import FirstMoves
from training.studies.balance.why.thought import Thought
from training.studies.results import Result

_FEWEST_RANKED = 3


class Remark(Result):
    topic: str
    text: str
    game: str | None  # the file of a game that shows it


class Why(Result):
    agent: str
    games: int
    points: list[Remark]
    king: dict[str, dict[str, int]]  # how often he escapes, and falls, on each square
    first_moves: FirstMoves | None
    thought: Thought | None


class Finding(Result):
    """All that was measured of one variant. docs/balance.md explains the fields."""

    variant: str
    fingerprint: str
    rules: dict[str, Any]
    changed_squares: list[str]
    base: str
    swept: dict[str, str]
    human: float | None
    rungs: list[Rung]
    verdict: str
    settled: bool | None
    handicap: Handicap | None
    defender_worth: Worth | None
    forecast: Forecast | None
    why: Why
    samples: str

    @property
    def top(self) -> Rung:
        return climb(self.rungs)[-1]


class Effect(Result):
    variant: str
    switch: str
    from_: str
    to: str
    agent: str
    player: str
    effect: float
    interval: list[float]


class Standing(Result):
    variant: str
    agent: str
    fairness: float
    decisiveness: float
    handicap: float | None


class Agreement(Result):
    """With people's results."""

    agent: str
    player: str
    variants: int
    mean_error: float
    rank_correlation: float | None


def contrast(changed: Sequence[Rung], usual: Sequence[Rung]) -> tuple[float, list[float]]:
    """The mean difference in the defenders' score between matching rungs, and its interval."""
    pairs = list(zip(changed, usual, strict=True))
    effect = fmean(a.defenders_score - b.defenders_score for a, b in pairs)
    margin = Z_95 * math.hypot(*(rung.error for rung in (*changed, *usual))) / len(pairs)
    return effect, [max(effect - margin, -1), min(effect + margin, 1)]


def switch_effects(findings: Sequence[Finding]) -> Iterator[Effect]:
    """Each swept value against the switch's first, averaged over the other swept switches."""
    for base, family in itertools.groupby(findings, lambda finding: finding.base):
        members = list(family)
        for switch in members[0].swept:
            ladders: dict[str, list[list[Rung]]] = {}
            for member in members:
                ladders.setdefault(member.swept[switch], []).append(member.rungs)
            usual, *others = ladders
            for value, (step, rung) in itertools.product(others, enumerate(members[0].rungs)):
                sides = ([ladder[step] for ladder in ladders[v]] for v in (value, usual))
                effect, interval = contrast(*sides)
                names = {"variant": base, "agent": rung.agent, "player": rung.player}
                yield Effect(
                    switch=switch, from_=usual, to=value, effect=effect, interval=interval, **names
                )


def ranking(findings: Sequence[Finding]) -> list[Standing]:
    """Best first by fairness times decisiveness on the top rung, and then by the handicap."""

    def standing(finding: Finding) -> Standing:
        top = finding.top
        return Standing(
            variant=finding.variant,
            agent=top.agent,
            fairness=1 - 2 * abs(top.defenders_score - 0.5),
            decisiveness=(top.defenders_wins + top.attackers_wins) / top.games,
            handicap=finding.handicap.extra_attackers if finding.handicap else None,
        )

    def order(row: Standing) -> tuple[float, float]:
        # Rounded, so that the handicap and not a stray game orders the one-sided variants.
        merit = round(row.fairness * row.decisiveness * 20)
        return -merit, math.inf if row.handicap is None else abs(row.handicap)

    return sorted(map(standing, findings), key=order)


def against_people(findings: Sequence[Finding]) -> Iterator[Agreement]:
    """For each rung and the forecast: the mean error and Spearman's correlation with people."""
    if not (known := [finding for finding in findings if finding.human is not None]):
        return
    from scipy.stats import spearmanr  # slow to import

    human = np.array([finding.human for finding in known])
    columns = {
        (rungs[0].agent, rungs[0].player): [rung.defenders_score for rung in rungs]
        for rungs in zip(*(finding.rungs for finding in known), strict=True)
    }
    if len(forecasts := [f.forecast.defenders_score for f in known if f.forecast]) == len(known):
        columns["forecast", "The forecast"] = forecasts
    for (agent, player), ours in columns.items():
        ranked = len(known) >= _FEWEST_RANKED and np.ptp(ours) > 0 and np.ptp(human) > 0
        yield Agreement(
            agent=agent,
            player=player,
            variants=len(known),
            mean_error=float(np.abs(ours - human).mean()),
            rank_correlation=float(spearmanr(ours, human).statistic) if ranked else None,
        )
