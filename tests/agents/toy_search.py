"""A whole search in one file: it looks one ply past each of the network's likeliest moves."""

import numpy as np

from agents.base import Agent
from agents.search.base import Search
from agents.search.constants import Constant
from agents.search.judge import Judge
from agents.search.kind import EVALUATOR, MODEL, whole
from tafl_env import engine
from tafl_env.core import decode_move
from tafl_env.encoding import action_count


class Toy(Agent):
    def __init__(self, rules, seed, model=None, evaluator=None, looks=4, constants=None):
        super().__init__(rules)
        self.judge, self.looks = Judge(rules, model or evaluator), looks
        self.trust = (constants or {}).get("trust", ToySearch.constants["trust"].default)

    def choose(self, game):
        (root,) = self.judge([engine.position_of(game)])
        scores = {}
        for index in np.argsort(-root.logits)[: self.looks]:
            move, after = decode_move(int(root.codes[index])), game.copy()
            after.play(move)
            if after.outcome:
                value = {game.turn: 9, None: 0}.get(after.outcome.winner, -9)
            else:
                value = -self.judge([engine.position_of(after)])[0].value
            scores[move] = value + self.trust * root.logits[index]
        return max(scores, key=scores.get)


class ToySearch(Search):
    budget, limits = "looks", ("looks",)
    constants = {"trust": Constant(0.1, 0.0, 1.0, "The weight of the policy")}  # noqa: RUF012

    def __init__(self):
        super().__init__("toy", Toy, MODEL | EVALUATOR | {"looks": whole(100)})


def zeros(rules, slope=0, value=0, softmax=False):
    """An evaluator that knows nothing, or that likes each action more than the one before."""
    logits = slope * np.arange(action_count(rules))
    logits = np.exp(logits) / np.exp(logits).sum() if softmax else logits
    return lambda planes: (np.tile(logits, (len(planes), 1)), np.full(len(planes), value))
