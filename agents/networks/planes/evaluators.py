"""What a user's own network or function must answer, and such a function as MCTS's predictor."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.base import AgentError
from agents.factories import blaming, find_factory
from agents.networks.family import Answers, Predictor
from tafl_env import Game, Rules
from tafl_env.encoding import action_count, observation, observation_shape
from tafl_env.inputs.policies import as_logits

# From a batch of observations to `(logits, values)`.
Evaluator: TypeAlias = Callable[[NDArray[np.float32]], Any]

SURENESS = 0.9999  # values shrink by this, so that a certain one has a finite logit and a slope
LOWEST_LOGIT = -1e4  # stands for the -inf with which a network may rule an action out
_ROUNDING = 1e-3


def first_positions(rules: Rules, count: int) -> NDArray[np.float32]:
    """Observations to try a network on."""
    game, random, found = Game(rules), np.random.default_rng(0), []
    for _ in range(count):
        game = Game(rules) if game.outcome else game
        found.append(observation(game))
        moves = game.legal_moves()
        game.play(moves[random.integers(len(moves))])
    return np.stack(found)


def contract(rules: Rules) -> str:
    planes = ", ".join(map(str, observation_shape(rules)))
    return (
        f"It gets float32 observations of shape (batch, {planes}), and returns (logits, values) of"
        f" shapes (batch, {action_count(rules)}) and (batch,)"
    )


def check_answers(who: str, rules: Rules, count: int, logits: Any, values: Any) -> None:
    """Of arrays or of tensors."""
    shapes, wanted = (tuple(logits.shape), tuple(values.shape)), (count, action_count(rules))
    if shapes not in ((wanted, (count,)), (wanted, (count, 1))):
        raise AgentError(
            f"{who} returned the wrong shapes, {shapes[0]} and {shapes[1]}, for a batch of {count}."
            f" {contract(rules)}; tafl_env.encoding.action_count(rules) gives the width"
        )
    highest, farthest = logits.max().item(), abs(values).max().item()
    if not (highest < np.inf and farthest < np.inf):
        raise AgentError(
            f"{who} returned NaN or infinity in its {'values' if highest < np.inf else 'logits'}."
            " Look for a division by zero or the log of zero, or for too high a learning rate"
        )
    if farthest > 1 + _ROUNDING:
        raise AgentError(
            f"{who} returned a value of size {farthest:.3g}. Values run from -1 to 1: end with tanh"
        )


def as_predictor(evaluate: Evaluator, rules: Rules, who: str) -> Predictor:
    cure = contract(rules)

    def predict(planes: NDArray[np.float32]) -> Answers:
        with blaming(f"{who} failed", cure):
            logits, values = (np.asarray(part, np.float32) for part in evaluate(planes.copy()))
        check_answers(who, rules, len(planes), logits, values)
        values = np.arctanh(SURENESS * values.ravel().clip(-1, 1))
        return values, np.maximum(as_logits(logits), LOWEST_LOGIT, order="C")

    return predict


def load_evaluator(target: str, rules: Rules) -> Predictor:
    factory, who = find_factory(target, "evaluator="), f"the evaluator {target}"
    cure = "FACTORY(rules) returns a function of a batch of observations"
    with blaming(f"{who} cannot be made", cure):
        evaluate = factory(rules)
    if not callable(evaluate):
        raise AgentError(f"{who} is a {type(evaluate).__name__}. {cure}")
    return as_predictor(evaluate, rules, who)
