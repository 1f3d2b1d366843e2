"""Agent specs as the opponents of environments, which find this module by its entry point."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from agents.base import Agent
from agents.registry import RANDOM
from agents.search.base import Search
from agents.search.kind import Replies
from agents.specs import Spec, parse_spec
from tafl_env import Rules
from tafl_env.encoding import move_to_action
from tafl_env.envs.boards import Boards, Numbers
from tafl_env.envs.opponents import Opponent, PlayerForEachBoard
from tafl_env.kernels.batch import move_seed

_BOARDS_A_CALL = 64  # trees that share a batch of leaves; and Ctrl-C is heard between calls


class _Random(Opponent):
    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        return boards.sample(chosen, self.seeds)


class _Shared(Opponent):
    """One search serves every board, and forgets all between moves. A copy builds its own."""

    def __init__(self, count: int, spec: Spec, rules: Rules) -> None:
        super().__init__(count)
        self._spec, self._rules = spec, rules

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("replies", "_agent")}

    @cached_property
    def replies(self) -> Replies | None:
        spec, boards = self._spec, min(len(self.seeds), _BOARDS_A_CALL)
        spec.load_code()
        return spec.entry.replies(self._rules, spec.options, boards)

    @cached_property
    def _agent(self) -> Agent:
        return self._spec.build(self._rules, 0)

    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        if not (reply := self.replies):
            return np.array([self._ask_agent(boards, board) for board in chosen.tolist()])
        pieces = (chosen[i : i + _BOARDS_A_CALL] for i in range(0, len(chosen), _BOARDS_A_CALL))
        return np.concatenate([reply(boards.positions, some, self.seeds) for some in pieces])

    def _ask_agent(self, boards: Boards, board: int) -> int:
        self._agent.reset(abs(move_seed(self.seeds[board], boards.positions[board])))
        return move_to_action(self._agent.choose(boards.game(board)), self._rules)


class _AgentForEachBoard(PlayerForEachBoard):
    def __init__(self, count: int, spec: Spec, rules: Rules) -> None:
        super().__init__(count, partial(spec.build, rules, 0))
        self._travels = spec.entry.travels
        self.players[0] = spec.build(rules, 0)  # so that a bad one fails now

    def __getstate__(self) -> dict[str, Any]:
        """A search or an outside program starts anew in a copy, from the episode's seed."""
        return vars(self) if self._travels else vars(self) | {"players": {}}

    def close(self) -> None:
        while self.players:
            self.players.popitem()[1].close()


def load_opponent(text: str, rules: Rules, count: int, alone: bool) -> Opponent:
    """`alone` asks for the agent itself, which keeps what it learns from move to move."""
    spec = parse_spec(text, rules)
    if not alone:
        if spec.entry is RANDOM:
            return _Random(count)
        shared = _Shared(count, spec, rules)
        if shared.replies or isinstance(spec.entry, Search):
            return shared
    return _AgentForEachBoard(count, spec, rules)
