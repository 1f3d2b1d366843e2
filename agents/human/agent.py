"""`Human`: plays by the human model, as sharply as its rating asks."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.base import Agent, Candidate
from agents.human.predictor import (
    AT_ONCE,
    HIGHEST_ELO,
    LOWEST_ELO,
    USUAL_ELO,
    Opinion,
    Predictor,
    check_elo,
    softmax,
)
from agents.human.weights import weights_checksum
from agents.search.kind import Kind, Options, whole
from tafl_env import Game, Move, Rules, engine
from tafl_env.core import decode_move
from tafl_env.kernels.state import Position

_FREE_PLIES = 4  # which are as varied as people's, whatever the temper
_PONDERED = 5  # the likeliest moves, which a strong player searches further


class Temper(NamedTuple):
    """A draw from the predictions alone plays too alike at all ratings. This spreads them."""

    temperature: float
    care: float  # what a move's logit gains for each unit of its value's
    effort: float  # the budget of their search, as a multiple of the usual one


# The forecast is fitted to games at up to 2000: after a change there, run `tools.people.forecast`.
TEMPERS = {
    800: Temper(1.4, 0, 1),
    1200: Temper(1.02, 0, 1),
    1500: Temper(0.89, 0, 1),
    1800: Temper(0.76, 0, 1),
    2000: Temper(0.64, 0.4, 1),
    2100: Temper(0.52, 1.5, 2),
    2400: Temper(0.42, 5, 12),
    2600: Temper(0.38, 10, 40),
}


def temper_of(elo: int) -> Temper:
    columns = zip(*TEMPERS.values(), strict=True)
    return Temper(*(float(np.interp(elo, list(TEMPERS), column)) for column in columns))


class Human(Agent):
    def __init__(
        self, rules: Rules, seed: int = 0, *, elo: int = USUAL_ELO, weights: Path | None = None
    ) -> None:
        super().__init__(rules)
        self.elo = check_elo(elo)
        self._predictor, self._temper = Predictor(rules, weights), temper_of(elo)
        self._random = np.random.default_rng(seed)

    def choose(self, game: Game) -> Move:
        self._check(game)
        codes, chances = self.policy(engine.position_of(game))
        return decode_move(int(self._random.choice(codes, p=chances)))

    def analyse(self, game: Game, count: int = 3) -> list[Candidate]:
        """The moves that people of its rating are likeliest to make, whatever they are worth."""
        self._check(game)
        opinion = self._predictor.opinion(engine.position_of(game), [self.elo])
        order = np.argsort(-opinion.logits[0], kind="stable")[:count]
        moves, values = map(decode_move, opinion.codes[order].tolist()), opinion.values[order]
        return [Candidate(m, v, (m,)) for m, v in zip(moves, np.tanh(values).tolist(), strict=True)]

    def policy(self, position: Position) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The codes of the legal moves, and the chance that `choose` gives each."""
        opinion = self._predictor.opinion(position, [self.elo])
        logits, (temperature, care, _) = opinion.logits[0], self._temper
        if position["ply"] < _FREE_PLIES and np.abs(opinion.values).max() < AT_ONCE:
            return opinion.codes, softmax(logits)
        chances = softmax(logits / temperature + care * self._worth(position, opinion))
        if temperature > 1:  # looser, but no blinder to an end within two plies than people are
            kinds, usual = np.digitize(opinion.values, (-AT_ONCE, AT_ONCE)), softmax(logits)
            chances *= np.bincount(kinds, usual)[kinds] / np.bincount(kinds, chances)[kinds]
        return opinion.codes, chances

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def _worth(self, position: Position, opinion: Opinion) -> NDArray[np.float32]:
        """An unlikely move is taken to be no better than the worst of the likeliest."""
        values, likeliest = opinion.values, np.argsort(-opinion.logits[0])[:_PONDERED]
        searched, sight = values[likeliest], self._predictor.sight
        if self._temper.effort > 1:
            codes = opinion.codes[likeliest].tolist()
            searched[:] = [sight.value(position, code, self._temper.effort) for code in codes]
        values = np.minimum(values, searched.min())
        values[likeliest] = searched
        return values


class HumanKind(Kind):
    def __init__(self) -> None:
        super().__init__("human", Human, {"elo": whole(HIGHEST_ELO, lowest=LOWEST_ELO)})

    def prepare(self, options: Options, rules: Rules) -> Options:
        return {"elo": USUAL_ELO} | options

    def depends_on(self, options: Options) -> dict[str, Any]:
        return {"human": weights_checksum(), "temper": list(temper_of(options["elo"]))}

    def warm_up(self, rules: Rules, options: Options) -> None:
        Human(rules, **options).choose(Game(rules))
