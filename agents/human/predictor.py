"""`Predictor`: how likely a player of some rating is to make each move."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.base import AgentError
from agents.human.kernels.look import WIN
from agents.human.kernels.state import SHORTLIST
from agents.human.network import Shortlists, forward
from agents.human.sight import Sight
from agents.human.weights import SHIPPED_WEIGHTS, read_arrays
from tafl_env import Game, IllegalMoveError, Move, Rules, engine
from tafl_env.core import decode_move
from tafl_env.inputs.settings import shorten
from tafl_env.kernels.state import Position

LOWEST_ELO, USUAL_ELO, HIGHEST_ELO = 800, 1750, 2600
AT_ONCE = 0.97 * WIN  # beyond this value, a move wins or lets the enemy win at once
_GRADES = np.arange(LOWEST_ELO, HIGHEST_ELO + 1, 50)


def check_elo(elo: int) -> int:
    if not isinstance(elo, int | np.integer) or not LOWEST_ELO <= elo <= HIGHEST_ELO:
        raise AgentError(
            f"elo={shorten(elo)} should be a whole number from {LOWEST_ELO:,} to {HIGHEST_ELO:,}"
        )
    return int(elo)


def softmax(logits: NDArray[Any]) -> NDArray[np.float64]:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return odds / odds.sum(axis=-1, keepdims=True)  # type: ignore[no-any-return, unused-ignore]


class Opinion(NamedTuple):
    codes: NDArray[np.int32]  # the legal moves
    logits: NDArray[np.float32]  # [rating, move]
    values: NDArray[np.float32]  # logits too, for the side to move


class Predictor:
    """Predicts people's moves in one variant. It serves one thread at a time."""

    def __init__(self, rules: Rules | str, weights: Path | None = None) -> None:
        self.rules, self._path = Rules.load(rules), weights
        self.sight, self._weights = Sight(self.rules), read_arrays(weights or SHIPPED_WEIGHTS)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """The kernels' records hold addresses, so a copy makes its own."""
        return Predictor, (self.rules, self._path)

    def likelihoods(self, game: Game, elo: int = USUAL_ELO) -> dict[Move, float]:
        """Each legal move's probability, likeliest first."""
        opinion = self.opinion(self._position(game), [check_elo(elo)])
        chances = softmax(opinion.logits[0])
        order = np.argsort(-chances, kind="stable")
        return {decode_move(int(opinion.codes[at])): float(chances[at]) for at in order}

    def line_chance(self, game: Game, line: Sequence[Move], elo: int = USUAL_ELO) -> float:
        """The chance that the side to move makes all its moves of `line`, given the replies."""
        return float(self._line_chances(game, line, [check_elo(elo)])[0])

    def grade(self, game: Game, line: Sequence[Move]) -> int:
        """The lowest rating from which players find `line` half the time, or else the highest."""
        missed = np.flatnonzero(self._line_chances(game, line, _GRADES) < 0.5)
        return int(_GRADES[min(missed[-1] + 1, len(_GRADES) - 1) if len(missed) else 0])

    def opinion(self, position: Position, ratings: Any) -> Opinion:
        """Of an unfinished kernel position, for each of the `ratings`."""
        mind, moves = self.sight.mind, self.sight.glance(position, self._weights)
        count = self.sight.study(position, self._weights)
        chosen, first = mind["chosen"][:count], np.full(SHORTLIST, -np.inf, np.float32)
        first[:count] = mind["first"][chosen]
        parts: Any = mind["studies"], mind["numbers"], first, mind["first"][:moves]
        studies, numbers, firsts, logits = (part[None].repeat(len(ratings), 0) for part in parts)
        batch = Shortlists(studies, numbers, firsts, np.array(ratings, np.float32))
        logits[:, chosen] += forward(self._weights, batch).gains[:, :count]
        values = mind["values"][:moves].copy()
        values[chosen] = mind["searched"][:count]
        return Opinion(mind["legal"]["moves"][:moves].copy(), logits, values)

    def _position(self, game: Game) -> Position:
        if game.rules != self.rules:
            raise AgentError(f"this predictor was made for {self.rules!r}, not {game.rules!r}")
        if game.outcome:
            raise IllegalMoveError(f"there is no move to predict: {game.outcome}")
        return engine.position_of(game)

    def _line_chances(self, game: Game, line: Sequence[Move], ratings: Any) -> NDArray[np.float64]:
        chances, game = np.ones(len(ratings)), game.copy()
        for ply, move in enumerate(line):
            if ply % 2 == 0:
                code = engine.check_move(game, move)
                opinion = self.opinion(self._position(game), ratings)
                alike = opinion.codes == code
                if _wins(game, move):  # any win at once will do
                    alike = np.array([_wins(game, decode_move(c)) for c in opinion.codes.tolist()])
                chances *= softmax(opinion.logits)[:, alike].sum(axis=1)
            game.play(move)
        return chances


def _wins(game: Game, move: Move) -> bool:
    mover = game.turn
    game.play(move)
    outcome = game.outcome
    game.undo()
    return outcome is not None and outcome.winner is mover
