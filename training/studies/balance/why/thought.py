"""What each doubling of thought is worth, from games between searches of uneven strength."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from tafl_env import Rules
from training.stats.elo import ELO_PER_LOGIT, expected_score
from training.stats.logistic import fit_logistic
from training.studies.balance.why.points import Point, typical
from training.studies.driver import Row
from training.studies.games import FIELD
from training.studies.results import Elo, Result

_GAINS = {"either": (0, -0.5, 0.5), "attackers": (0, -1, 0), "defenders": (0, 0, 1)}


class Thought(Result):
    """What twice the nodes are worth."""

    games: int
    either: Elo
    attackers: Elo
    defenders: Elo


def thought(rules: Rules, rows: Sequence[Row]) -> tuple[Thought, Point]:
    """`rows` are the field's games. A logistic fit gives each side's gain from twice the nodes."""
    doublings = np.log2([row["nodes"] for row in rows])
    scores = np.array([row["score"] for row in rows])
    design = np.column_stack([np.ones(len(rows)), doublings - np.log2(FIELD).mean()])
    fit = fit_logistic(design, scores, np.arange(len(rows)))
    gains = {side: Elo.of(fit.estimate(ELO_PER_LOGIT * np.array(w))) for side, w in _GAINS.items()}
    found = Thought(games=len(rows), **gains)
    span = f"for a program that looks at {FIELD[0]} to {FIELD[-1]:,} positions a move"
    if found.either.interval[0] > 0:
        text = (
            f"Thinking twice as long would turn an even game into a score of"
            f" {expected_score(found.either.elo):.0%}, {span}. In rating points, the attackers"
            f" gain {found.attackers}, and the defenders {found.defenders}."
        )
    else:
        text = f"These games show no clear gain from thinking twice as long, {span}:"
        text += f" {found.either} rating points."
    # The best witness is a win by the side that usually loses, with far more thought.
    underdog = int(fmean(scores) < 0.5)  # as an index of `nodes`, and as the score of its win
    ahead = [r for r in rows if r["score"] == underdog and "moves" in r]
    ahead = [r for r in ahead if r["nodes"][underdog] > r["nodes"][1 - underdog]]
    game = None
    if ahead:
        nodes = max((r["nodes"] for r in ahead), key=lambda n: n[underdog] / n[1 - underdog])
        widest = [r for r in ahead if r["nodes"] == nodes]
        game = typical(rules, widest, *(f"alphabeta:nodes={count}" for count in nodes))
    return found, Point("thought", text, game)
