"""What a study's variants say together: the switches' effects, a ranking, and people's results."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from training.stats.intervals import Z_95
from training.studies.balance.ladder import Rung, climb

# All that was measured of one variant. docs/balance.md lists the keys.
Finding: TypeAlias = dict[str, Any]

_FEWEST_RANKED = 3


def contrast(changed: Sequence[Rung], usual: Sequence[Rung]) -> dict[str, Any]:
    """The mean difference in the defenders' score between matching rungs."""
    pairs = list(zip(changed, usual, strict=True))
    effect = float(np.mean([a["defenders_score"] - b["defenders_score"] for a, b in pairs]))
    margin = Z_95 * math.hypot(*(rung["error"] for rung in (*changed, *usual))) / len(pairs)
    return {"effect": effect, "interval": [max(effect - margin, -1), min(effect + margin, 1)]}


def switch_effects(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """Each swept value against the switch's first, averaged over the other swept switches."""
    effects = []
    for base, family in itertools.groupby(findings, lambda finding: finding["base"]):
        members = list(family)
        for switch in members[0]["swept"]:
            ladders: dict[str, list[list[Rung]]] = {}
            for member in members:
                ladders.setdefault(member["swept"][switch], []).append(member["rungs"])
            usual, *others = ladders
            for value, (step, rung) in itertools.product(others, enumerate(members[0]["rungs"])):
                sides = ([ladder[step] for ladder in ladders[v]] for v in (value, usual))
                names = {"variant": base, "switch": switch, "from": usual, "to": value}
                effects.append(names | {"agent": rung["agent"]} | contrast(*sides))
    return effects


def ranking(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """Best first by fairness times decisiveness on the top rung, and then by the handicap."""
    rows = []
    for finding in findings:
        top = climb(finding["rungs"])[-1]
        rows.append(
            {
                "variant": finding["variant"],
                "agent": top["agent"],
                "fairness": 1 - 2 * abs(top["defenders_score"] - 0.5),
                "decisiveness": (top["defenders_wins"] + top["attackers_wins"]) / top["games"],
                "handicap": (finding["handicap"] or {}).get("extra_attackers"),
            }
        )

    def order(row: Mapping[str, Any]) -> tuple[float, float]:
        # Rounded, so that the handicap and not a stray game orders the one-sided variants.
        merit = round(row["fairness"] * row["decisiveness"] * 20)
        return -merit, math.inf if row["handicap"] is None else abs(row["handicap"])

    return sorted(rows, key=order)


def against_people(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    """For each rung and the forecast: the mean error and Spearman's correlation with people."""
    known = [finding for finding in findings if finding["human"] is not None]
    if not known:
        return []
    from scipy.stats import spearmanr  # slow to import

    human, rows = np.array([finding["human"] for finding in known]), []
    columns = list(zip(*(finding["rungs"] for finding in known), strict=True))
    if known[0].get("forecast"):
        columns.append(tuple(finding["forecast"] | {"agent": "forecast"} for finding in known))
    for rungs in columns:
        ours = np.array([rung["defenders_score"] for rung in rungs])
        ranked = len(known) >= _FEWEST_RANKED and np.ptp(ours) > 0 and np.ptp(human) > 0
        rows.append(
            {
                "agent": rungs[0]["agent"],
                "variants": len(known),
                "mean_error": float(np.abs(ours - human).mean()),
                "rank_correlation": float(spearmanr(ours, human).statistic) if ranked else None,
            }
        )
    return rows
