"""What each doubling of thought is worth, from games between searches of uneven strength."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from tafl_env import Rules
from training.arena.folder import Row
from training.stats.intervals import ELO_PER_LOGIT, expected_score
from training.stats.logistic import fit_logistic
from training.studies.balance.games import FIELD
from training.studies.balance.why.points import Point, typical

_GAINS = {"either": (0, -0.5, 0.5), "attackers": (0, -1, 0), "defenders": (0, 0, 1)}


def _shown(gain: dict[str, Any]) -> str:
    return "{:.0f} Elo ({:.0f} to {:.0f})".format(gain["elo"], *gain["interval"])


def thought(rules: Rules, rows: Sequence[Row]) -> tuple[dict[str, Any], Point]:
    """`rows` are the field's games. A logistic fit gives each side's gain from twice the nodes."""
    doublings = np.log2([row["nodes"] for row in rows])
    scores = np.array([row["score"] for row in rows])
    design = np.column_stack([np.ones(len(rows)), doublings - np.log2(FIELD).mean()])
    fit = fit_logistic(design, scores, np.arange(len(rows)))
    gains = {
        side: fit.estimate(ELO_PER_LOGIT * np.array(weights)).to_dict("elo")
        for side, weights in _GAINS.items()
    }
    span = f"for the classic search from {FIELD[0]} to {FIELD[-1]:,} nodes a move"
    if gains["either"]["interval"][0] > 0:
        text = (
            f"Each doubling of thought, {span}, is worth {_shown(gains['either'])}: it would turn"
            f" an even game into a score of {expected_score(gains['either']['elo']):.0%}."
            f" The attackers gain {_shown(gains['attackers'])}, and the defenders"
            f" {_shown(gains['defenders'])}."
        )
    else:
        text = f"These games show no clear gain from a doubling of thought, {span}:"
        text += f" {_shown(gains['either'])}."
    # The best witness is a win by the side that usually loses, with far more thought.
    underdog = int(fmean(scores) < 0.5)  # as an index of `nodes`, and as the score of its win
    ahead = [r for r in rows if r["score"] == underdog and "moves" in r]
    ahead = [r for r in ahead if r["nodes"][underdog] > r["nodes"][1 - underdog]]
    game = None
    if ahead:
        nodes = max((r["nodes"] for r in ahead), key=lambda n: n[underdog] / n[1 - underdog])
        widest = [r for r in ahead if r["nodes"] == nodes]
        game = typical(rules, widest, *(f"alphabeta:nodes={count}" for count in nodes))
    return {"games": len(rows), **gains}, Point("thought", text, game)
