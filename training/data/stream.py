"""`self_play`: samples for a user's own training loop."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.models import Model
from agents.networks.family import Arrays, Predictor
from agents.networks.planes.evaluators import Evaluator, as_predictor, load_evaluator
from agents.search.base import Search
from agents.specs import parse_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import shorten, validate
from training.data.arrays import Samples
from training.selfplay.games import SelfPlayTask, next_handicap, play_games
from training.selfplay.settings import WITHOUT_NETWORK, SelfPlaySettings, Stage

MAX_TOGETHER = 4096


def _as_evaluator(player: Callable[[Any], Any]) -> Evaluator:
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    if not (torch and isinstance(player, torch.nn.Module)):
        return player

    def evaluate(planes: NDArray[np.float32]) -> Any:
        """As it is now, and wherever it lies. Each layer is left in the mode that it had."""
        device = next((parameter.device for parameter in player.parameters()), "cpu")
        learning = [layer for layer in player.modules() if layer.training]
        try:
            with torch.no_grad():
                answers = player.eval()(torch.from_numpy(planes).to(device))
        finally:
            for layer in learning:
                layer.training = True
        return [answer.float().cpu().numpy() for answer in answers]

    return evaluate


def _from_spec(text: str, rules: Rules) -> tuple[Stage, Model | None, Predictor | None]:
    spec = parse_spec(text, rules)
    model, evaluator = spec.options.get("model"), spec.options.get("evaluator")
    limit = spec.entry.budget if isinstance(spec.entry, Search) else None
    if spec.options.keys() - {"model", "evaluator"} != {limit}:
        raise InputError(
            "self-play needs a search with sims= or nodes= and no other setting, such as"
            f" mcts:model=MODEL,sims=32 or alphabeta:nodes=1000, and not {shorten(text)}"
        )
    search = spec.kind if model or evaluator else WITHOUT_NETWORK
    stage = validate(Stage, {"search": search, "budget": spec.options[str(limit)]})
    return stage, model, load_evaluator(evaluator, rules) if evaluator else None


def self_play(
    rules: Rules | str,
    player: Callable[[Any], Any] | str,
    *,
    sims: int = 32,
    games: int | None = None,
    together: int = 64,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Iterator[Arrays]:
    """Play `together` games at a time, in this process, and give each such batch's samples.

    `player` is a `torch.nn.Module` or a function of NumPy observations, which MCTS asks with
    `sims` simulations a move, or else an agent spec. It is asked afresh for each batch, so it may
    learn in between. `settings` are a recipe's `[selfplay]`. Without `games`, it never ends.
    """
    rules, chosen = Rules.load(rules), validate(SelfPlaySettings, dict(settings or {}))
    if not 1 <= together <= MAX_TOGETHER:
        raise InputError(f"together runs from 1 to {MAX_TOGETHER}, and is not {together}")
    if seed < 0 or (games is not None and games < 1):
        raise InputError("games must be at least 1, and the seed must not be negative")
    if isinstance(player, str):
        stage, model, predict = _from_spec(player, rules)
    else:
        stage, model = validate(Stage, {"search": "mcts", "budget": sims}), None
        predict = as_predictor(_as_evaluator(player), rules, "the player")

    def batches(last: float, handicap: float = 0.0) -> Iterator[Arrays]:
        draw_value = model.style.draw_value if model else 0.0
        for first in count(0, together):
            if not (numbers := range(first, int(min(first + together, last)))):
                return
            task = SelfPlayTask(rules, model, stage, chosen, seed, numbers, handicap, "auto")
            played = play_games(task, predict)
            rate = chosen.handicap_rate
            handicap = next_handicap(rules, handicap, played.games, rate, draw_value, 1)
            yield Samples(played.samples, [rules]).arrays()

    return batches(games or math.inf)
