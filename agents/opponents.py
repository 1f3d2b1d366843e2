"""Agent specs as the opponents of environments, which find this module by its name."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from agents.alphabeta.agent import Easy
from agents.alphabeta.kernels.replies import search_replies
from agents.alphabeta.kernels.state import SEARCH
from agents.mcts.agent import SearchTree, make_runner
from agents.specs import Spec, parse_spec
from tafl_env import Rules, engine
from tafl_env.encoding import move_to_action
from tafl_env.envs.boards import Boards, Numbers
from tafl_env.envs.opponents import Opponent, PlayerForEachBoard
from tafl_env.kernels.batch import move_seed
from tafl_env.kernels.encoding import action_of

_BOARDS_A_CALL = 64  # trees that share a batch of leaves; and Ctrl-C is heard between calls
# The options under which a search runs for all boards at once. A clock needs a thread.
_COMPILED_OPTIONS = {"model", "evaluator", "depth", "nodes", "sims", "constants"}


class _Random(Opponent):
    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        return boards.sample(chosen, self.seeds)


class _Search(Opponent):
    """One search serves every board, and forgets all between moves. A copy builds its own."""

    def __init__(self, count: int, spec: Spec, rules: Rules) -> None:
        super().__init__(count)
        self._spec, self._rules = spec, rules

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_parts"}

    @cached_property
    def _parts(self) -> Any:
        return self._spec.build(self._rules, 0)

    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        starts = range(0, len(chosen), _BOARDS_A_CALL)
        return np.concatenate([self._some(boards, chosen[i : i + _BOARDS_A_CALL]) for i in starts])

    def _some(self, boards: Boards, chosen: Numbers) -> Numbers:
        actions = np.empty_like(chosen)
        for row, board in enumerate(chosen.tolist()):
            self._parts.reset(abs(move_seed(self.seeds[board], boards.positions[board])))
            actions[row] = move_to_action(self._parts.choose(boards.game(board)), self._rules)
        return actions


class _AlphaBeta(_Search):
    @cached_property
    def _parts(self) -> Any:
        agent: Any = self._spec.build(self._rules, 0)
        search, network, table = agent.parts
        words = search.base.view(np.int64)[: SEARCH.fields["frames"][1] // 8]  # type: ignore[index]
        loose = (Easy.LOOSE_SHARE, Easy.LOOSE_NOISE) if isinstance(agent, Easy) else (0.0, 0.0)
        return search, network, table, (words, words.copy(), table.view(np.int64)), *loose

    def _some(self, boards: Boards, chosen: Numbers) -> Numbers:
        actions, tables = np.empty_like(chosen), engine.tables_of(self._rules)
        arguments: Any = (*self._parts, tables, boards.positions, chosen, self.seeds, actions)
        search_replies(*arguments)
        return actions


class _Mcts(_Search):
    @cached_property
    def _parts(self) -> Any:
        options, count = self._spec.options, min(len(self.seeds), _BOARDS_A_CALL)
        sims, constants = options["sims"], options.get("constants")
        trees = [SearchTree(self._rules, sims, sims, 0, constants=constants) for _ in range(count)]
        return make_runner(options.get("model") or options["evaluator"], self._rules), trees

    def _some(self, boards: Boards, chosen: Numbers) -> Numbers:
        run, trees = self._parts[0], self._parts[1][: len(chosen)]
        positions = [boards.positions[board] for board in chosen]
        for tree, position, seed in zip(trees, positions, self.seeds[chosen], strict=True):
            tree.state["seed"] = move_seed(seed, position)
            tree.clear()
        run(trees, positions)
        return np.array([action_of(tree.best()[0], self._rules.size) for tree in trees])


class _AgentForEachBoard(PlayerForEachBoard):
    def __init__(self, count: int, spec: Spec, rules: Rules) -> None:
        super().__init__(count, partial(spec.build, rules, 0))
        self._travels = spec.kind in ("random", "easy", "careless", "python")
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
    if alone or spec.kind not in ("random", "easy", "alphabeta", "mcts"):
        return _AgentForEachBoard(count, spec, rules)
    if spec.kind == "random":
        return _Random(count)
    if not spec.options.keys() <= _COMPILED_OPTIONS:
        return _Search(count, spec, rules)
    return (_Mcts if spec.kind == "mcts" else _AlphaBeta)(count, spec, rules)
