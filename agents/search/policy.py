"""`policy:`, a network alone: no search, and no help from the rules but the list of legal moves."""

import numpy as np
from numpy.typing import NDArray

from agents.base import Agent, Candidate
from agents.models import Model
from agents.search.judge import Judge, Judgement
from agents.search.kind import DEVICE, EVALUATOR, MODEL, Kind, Numbers, Options, Replies
from tafl_env import Game, Move, Rules, engine
from tafl_env.core import decode_move
from tafl_env.kernels.encoding import action_of
from tafl_env.kernels.state import Position


def _ranked(judgement: Judgement, position: Position, seed: int) -> list[int]:
    """The moves' codes, likeliest first. The seed orders those that the network rates alike."""
    random = np.random.default_rng([seed % 2**63, int(position["key"]) % 2**63, position["ply"]])
    order = np.lexsort((random.random(len(judgement.codes)), -judgement.logits))
    return list(judgement.codes[order].tolist())


class Policy(Agent):
    def __init__(
        self,
        rules: Rules,
        seed: int = 0,
        *,
        model: Model | None = None,
        evaluator: str = "",
        device: str = "auto",
    ) -> None:
        super().__init__(rules)
        self.judge, self._seed = Judge(rules, model or evaluator, device), seed

    def choose(self, game: Game) -> Move:
        return self.analyse(game, 1)[0].move

    def analyse(self, game: Game, count: int = 3) -> list[Candidate]:
        """Each candidate carries the value of the position, since nothing looks past it."""
        self._check(game)
        position = engine.position_of(game)
        judgement = self.judge([position])[0]
        moves = map(decode_move, _ranked(judgement, position, self._seed)[:count])
        return [Candidate(move, judgement.value, (move,)) for move in moves]

    def reset(self, seed: int) -> None:
        self._seed = seed


class PolicyKind(Kind):
    needs_network = True

    def __init__(self) -> None:
        super().__init__("policy", Policy, MODEL | EVALUATOR | DEVICE)

    def warm_up(self, rules: Rules, options: Options) -> None:
        Policy(rules, **options).choose(Game(rules))

    def replies(self, rules: Rules, options: Options, boards: int) -> Replies:
        judge = Policy(rules, **options).judge

        def reply(positions: NDArray[np.void], chosen: Numbers, seeds: Numbers) -> Numbers:
            asked = [positions[board] for board in chosen]
            ranked = map(_ranked, judge(asked), asked, seeds[chosen].tolist())
            return np.array([action_of(codes[0], rules.size) for codes in ranked])

        return reply
