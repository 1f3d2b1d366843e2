"""The other side of an environment: what users may pass, and the one interface behind it."""

import copy
import itertools
import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from numbers import Real
from typing import Any, Protocol, TypeAlias

import numpy as np

from tafl_env import engine
from tafl_env.core import Move
from tafl_env.envs.boards import Boards, Numbers
from tafl_env.errors import IllegalMoveError, InputError, NotationError
from tafl_env.game import Game
from tafl_env.inputs.policies import as_logits
from tafl_env.inputs.settings import shorten
from tafl_env.kernels.encoding import action_of
from tafl_env.rules import Rules

SEEDS = 2**31  # an episode's seed is below this


class Chooser(Protocol):
    def choose(self, game: Game) -> Move | str: ...


class BatchedPolicy:
    """An opponent that answers for many boards in one call. It is never copied for a board.

    `function(observations, masks)` returns an action for each row, or for each a row of logits or
    of probabilities, from which a legal action is drawn.
    """

    def __init__(self, function: Callable[[Any, Any], Any]) -> None:
        if not callable(function):
            raise InputError(f"a batched policy is a function, not {shorten(function)}")
        self.function = function


class OpponentPool:
    """Opponents of which each episode draws one. It may change while environments use it.

    `members` and `weights` are keyed by a member's number. Only the newest `keep` stay.
    """

    def __init__(self, members: Iterable["OpponentSource"] = (), keep: int | None = None) -> None:
        if keep is not None and not (isinstance(keep, int) and keep >= 1):
            raise InputError(f"keep must be 1 or more, not {shorten(keep)}")
        self.members: dict[int, OpponentSource] = {}
        self.weights: dict[int, float] = {}
        self._keep, self._added = keep, 0
        for member in [members] if isinstance(members, str) else members:
            self.add(member)

    def add(self, member: "OpponentSource", weight: float = 1.0) -> int:
        """Add an opponent, and return its number, which `info["opponent"]` reports."""
        if isinstance(member, OpponentPool | list | tuple):
            raise InputError("a pool cannot hold a pool: add its members one by one")
        number, self._added = self._added, self._added + 1
        self.members[number], self.weights[number] = member, weight
        if self._keep and len(self.members) > self._keep:
            oldest = min(self.members)
            del self.members[oldest], self.weights[oldest]
        return number


OpponentSource: TypeAlias = (
    str | Chooser | Callable[[Game], Move | str] | BatchedPolicy | OpponentPool | list[Any]
)


class Opponent(ABC):
    """Plays on `count` boards. `agents.opponents` has the ones that run in kernels."""

    def __init__(self, count: int) -> None:
        self.seeds = np.zeros(count, np.int64)  # of the episode on each board

    def start(self, chosen: Numbers, seeds: Numbers) -> None:
        """Episodes begin on these boards."""
        self.seeds[chosen] = seeds

    @abstractmethod
    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        """A legal action for each of these unfinished boards, which are left as they were."""

    def describe(self) -> dict[str, Numbers]:
        """Its entries of `info`, with a value for every board."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release what it holds outside this process."""


class PlayerForEachBoard(Opponent):
    """Asks Python objects, board by board. `new_player` makes a board's own, when first needed."""

    def __init__(self, count: int, new_player: Callable[[], Any]) -> None:
        super().__init__(count)
        self._new_player = new_player
        self.players: dict[int, Any] = {}

    def start(self, chosen: Numbers, seeds: Numbers) -> None:
        super().start(chosen, seeds)
        for board in chosen.tolist():
            self._seat(board)

    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        actions = []
        for board in chosen.tolist():
            player = self.players[board] if board in self.players else self._seat(board)
            move = getattr(player, "choose", player)(boards.game(board))
            try:
                code = engine.check_move(boards.game(board), move)
            except (IllegalMoveError, NotationError) as error:
                raise type(error)(f"the opponent chose no legal move: {error}") from None
            actions.append(action_of(code, boards.rules.size))
        return np.array(actions, np.int64)

    def _seat(self, board: int) -> Any:
        if board not in self.players:
            self.players[board] = self._new_player()
        if reset := getattr(self.players[board], "reset", None):
            reset(int(self.seeds[board]))
        return self.players[board]


class _Policy(Opponent):
    def __init__(self, count: int, policy: BatchedPolicy) -> None:
        super().__init__(count)
        self._policy = policy

    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        observations, masks = boards.observe(chosen)
        legal = masks.astype(bool)  # a copy, which the policy cannot change
        answer = np.asarray(self._policy.function(observations, masks))
        if answer.shape == legal.shape and answer.dtype.kind == "f":
            return boards.sample(chosen, self.seeds, as_logits(answer, legal))
        if answer.shape != chosen.shape or answer.dtype.kind not in "iu":
            raise InputError(
                f"a batched policy returns {len(chosen)} whole numbers, or logits in the shape"
                f" {legal.shape}, not {answer.dtype} values in the shape {answer.shape}"
            )
        actions = answer.astype(np.int64)
        inside = actions.clip(0, legal.shape[1] - 1)
        for row in np.flatnonzero((inside != actions) | ~legal[range(len(chosen)), inside]):
            raise IllegalMoveError(
                f"the opponent chose no legal move: action {actions[row]} is not in its mask"
            )
        return actions


class _Pool(Opponent):
    def __init__(self, count: int, pool: OpponentPool, rules: Rules, alone: bool) -> None:
        super().__init__(count)
        self._pool, self._rules, self._alone = pool, rules, alone
        self._drawn = np.full(count, -1)
        self._loaded: dict[int, Opponent] = {}
        self._follow_pool()

    def start(self, chosen: Numbers, seeds: Numbers) -> None:
        self._follow_pool()
        numbers = list(self._pool.members)
        weights = [self._pool.weights.get(number, 1.0) for number in numbers]
        if not (all(isinstance(w, Real) and 0 <= w < math.inf for w in weights) and any(weights)):
            raise InputError(
                f"a pool needs a member, and weights from 0 up, not all 0: {shorten(weights)}"
            )
        ends = np.array(list(itertools.accumulate(weights))) / sum(weights)
        self._drawn[chosen] = np.take(numbers, np.searchsorted(ends, (seeds + 0.5) / SEEDS))
        for member, own in self._shares(chosen):
            member.start(chosen[own], seeds[own])

    def choose(self, boards: Boards, chosen: Numbers) -> Numbers:
        actions = np.empty(len(chosen), np.int64)
        for member, own in self._shares(chosen):
            actions[own] = member.choose(boards, chosen[own])
        return actions

    def describe(self) -> dict[str, Numbers]:
        return {"opponent": self._drawn.copy()}

    def close(self) -> None:
        for member in self._loaded.values():
            member.close()

    def _shares(self, chosen: Numbers) -> list[tuple[Opponent, Any]]:
        drawn = self._drawn[chosen]
        return [(self._loaded[number], drawn == number) for number in np.unique(drawn).tolist()]

    def _follow_pool(self) -> None:
        """Load the newcomers, and drop those who have left and have no game to finish."""
        members, count = self._pool.members, len(self._drawn)
        for number in members.keys() - self._loaded.keys():
            self._loaded[number] = make_opponent(members[number], self._rules, count, self._alone)
        for number in self._loaded.keys() - members.keys():
            if number not in self._drawn:
                self._loaded.pop(number).close()


def own_copy(source: Any) -> Any:
    """An opponent for one of several boards. Specs, functions, policies and pools are shared."""
    if isinstance(source, BatchedPolicy | OpponentPool):
        return source
    try:
        return copy.deepcopy(source)
    except (TypeError, ValueError, RuntimeError, copy.Error) as error:
        message = f"the opponent cannot be copied, so all boards share it and its state: {error}"
        warnings.warn(message, stacklevel=1)
        return source


def make_opponent(source: OpponentSource, rules: Rules, count: int, alone: bool) -> Opponent:
    """`alone` is for the one board of `Tafl-v0`, which plays an object itself and not a copy."""
    if isinstance(source, str):
        # `agents` is built on this package, so it offers its players through an entry point.
        load = entry_points(group="tafl_env")["opponents"].load()
        return load(source, rules, count, alone)  # type: ignore[no-any-return, unused-ignore]
    if isinstance(source, list | tuple):
        source = OpponentPool(source)
    if isinstance(source, OpponentPool):
        return _Pool(count, source, rules, alone)
    if isinstance(source, BatchedPolicy):
        return _Policy(count, source)
    if not callable(getattr(source, "choose", source)):
        raise InputError(
            "an opponent is an agent spec, an object with choose(game), a function of the game,"
            f" a BatchedPolicy or an OpponentPool, not {shorten(source)}"
        )
    return PlayerForEachBoard(count, lambda: source if alone else own_copy(source))
