"""`States`: many games of one variant, in arrays. It checks all input before a kernel sees it."""

import os
import threading
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tafl_env import engine
from tafl_env.core import REASONS, WINNERS, Outcome
from tafl_env.encoding import action_count, observation_shape
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten
from tafl_env.kernels import batch, history, state
from tafl_env.rules import Rules
from tafl_env.states.forest import FOREST

Numbers: TypeAlias = NDArray[np.int64]

MAX_STATES = 1 << 24

_OFFSETS = {name: field[1] for name, field in (state.POSITION.fields or {}).items()}


def _words(position: state.Position) -> Numbers:
    return np.frombuffer(position.base, np.int64)


class _Scratch(threading.local):
    """Records for each thread's kernels. They leave the position's history blank."""

    def __init__(self) -> None:
        self.position, self.found = map(state.new_record, (state.POSITION, state.MOVE_LIST))
        self.words = _words(self.position)


SCRATCH = _Scratch()


def _head_words(rules: Rules) -> int:
    """How much of a position a state keeps: up to the wall above the last rank."""
    return int(_OFFSETS["board"] + (rules.size + 2) * state.STRIDE + 7) // 8


def checked_actions(actions: Any, count: int, rules: Rules) -> Numbers:
    """`count` actions as kernels take them. They need not be legal."""
    actions, limit = np.asarray(actions), action_count(rules)
    if actions.shape != (count,) or (count and actions.dtype.kind not in "iu"):
        raise InputError(
            f"expected {count} actions as whole numbers, got {actions.dtype} values"
            f" in the shape {actions.shape}"
        )
    checked = np.array(actions, np.int64)
    if count and checked.view(np.uint64).max() >= limit:
        outside = actions[(actions < 0) | (actions >= limit)]
        raise InputError(f"actions run from 0 to {limit - 1}, not {outside[0]}")
    return checked


class States:
    """A batch of games under the same rules. Get one from `start` or `from_games`.

    Each array that it gives is fresh, and has a row for each state.
    """

    def __init__(self, rules: Rules, heads: Numbers, trails: Any, starts: Any) -> None:
        """The arrays are those of `kernels.batch`, and each game's `start`."""
        self._rules, self._heads, self._trails, self._starts = rules, heads, trails, starts
        with FOREST.lock:
            FOREST.holders.add(self)

    @classmethod
    def start(cls, rules: Rules | str | os.PathLike[str], count: int) -> Self:
        """`count` games in the first position."""
        if not (isinstance(count, Integral) and 0 <= count <= MAX_STATES):
            raise InputError(f"a batch has from 0 to {MAX_STATES:,} states, not {shorten(count)}")
        return cls.from_games([Game(Rules.load(rules))])[np.zeros(count, np.int64)]

    @classmethod
    def from_games(cls, games: Iterable[Game]) -> Self:
        """These games as they stand, each with its history. They stay as they are."""
        games = list(games) if isinstance(games, Iterable) else []
        if not (games and all(isinstance(game, Game) for game in games)):
            raise InputError("from_games takes a list of one Game or more")
        rules, count = _common_rules(games), len(games)
        heads = np.empty((count, _head_words(rules)), np.int64)
        states = cls(rules, heads, np.zeros(count, batch.TRAIL), np.empty(count, object))
        for row, game in enumerate(games):
            heads[row], states._starts[row] = _words(game._state)[: heads.shape[1]], game.start
            with FOREST.lock:
                free = FOREST.take(game.ply)
                batch.write_trail(game._state, states._trails[row], FOREST.nodes, free)
            if outcome := engine.declared(game):
                states._field("ending")[row] = REASONS.index(outcome.reason)
                states._field("winner")[row] = WINNERS.index(outcome.winner)
        return states

    @classmethod
    def concatenate(cls, batches: Iterable["States"]) -> Self:
        """The states of several batches, one after another."""
        batches = list(batches)
        if not (batches and all(isinstance(part, States) for part in batches)):
            raise InputError("concatenate takes a list of one States or more")
        with FOREST.lock:
            arrays = zip(*(part._arrays for part in batches), strict=True)
            return cls(_common_rules(batches), *map(np.concatenate, arrays))

    def __len__(self) -> int:
        return len(self._heads)

    def __getitem__(self, indices: Any) -> Self:
        """A copy of the states that a NumPy index picks. One number gives a batch of one."""
        rows = self._rows(indices)
        with FOREST.lock:
            return type(self)(self._rules, *(array.take(rows, axis=0) for array in self._arrays))

    def __setitem__(self, indices: Any, states: "States") -> None:
        """Replace some states, by as many or by one. Nothing else ever changes a batch."""
        rows = self._rows(indices)
        if not (isinstance(states, States) and len(states) in (1, len(rows))):
            raise InputError(f"expected a States of {len(rows)} or of 1, not {shorten(states)}")
        _common_rules([self, states])
        with FOREST.lock:
            self._heads[rows], self._trails[rows], self._starts[rows] = states._arrays

    def step(self, actions: Any) -> Self:
        """The states after an action in each. An illegal one forfeits; a finished game stays."""
        actions = checked_actions(actions, len(self), self._rules)
        heads, trails = np.empty_like(self._heads), np.empty_like(self._trails)
        with FOREST.lock:
            self._step(np.arange(len(self)), actions, heads, trails)
            return type(self)(self._rules, heads, trails, self._starts.copy())

    def observations(self) -> NDArray[np.float32]:
        """`[state, plane, rank, file]`, as the environments give them."""
        return self._observe(np.arange(len(self)), masks=False)[0]

    def masks(self) -> NDArray[np.int8]:
        """1 for each legal action. A finished game takes any action, so its row is all 1."""
        return self._observe(np.arange(len(self)), planes=False)[1]

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def keys(self) -> NDArray[np.uint64]:
        """Hashes of the pieces and the side to move, whatever led there."""
        warned = self._heads.view(np.bool_)[:, _OFFSETS["warned"]]
        call = engine.tables_of(self._rules)["warning_key"]
        return np.asarray(self._field("key") ^ warned * call).view(np.uint64)

    @property
    def finished(self) -> NDArray[np.bool_]:
        return np.not_equal(self._field("ending"), state.ONGOING)

    @property
    def truncated(self) -> NDArray[np.bool_]:
        """Whether a limit on plies cut the game off. That is no draw by rule."""
        return np.equal(self._field("ending"), state.TRUNCATED)

    @property
    def rewards(self) -> NDArray[np.float32]:
        """Of the last step, for the side that made it: 1 if it won the game, -1 if it lost it."""
        return np.array(self._trails["reward"], np.float32)

    @property
    def turns(self) -> Numbers:
        """The side to move: 0 for the attackers, 1 for the defenders."""
        return self._field("turn").copy()

    @property
    def plies(self) -> Numbers:
        """The number of moves played."""
        return self._field("ply").copy()

    def game(self, index: int) -> Game:
        """One state as a game of its own, with all its moves."""
        if not isinstance(index, Integral):
            raise InputError(f"a state's index is one whole number, not {shorten(index)}")
        position, turn = self._starts[index]
        game = Game(self._rules, None if position == self._rules.layout else position, turn)
        with FOREST.lock:
            node, plies = int(self._trails["node"][index]), self._field("ply")[index]
            history.catch_up(game._state, engine.tables_of(self._rules), FOREST.nodes, node, plies)
        if (reason := REASONS[self._field("ending")[index]]) and not game.outcome:
            engine.declare(game, Outcome(WINNERS[self._field("winner")[index]], reason))
        return game

    def last_nodes(self) -> NDArray[np.int32]:
        """What the forest must keep for it."""
        return np.asarray(self._trails["node"])

    def __copy__(self) -> Self:
        return self[:]

    def __getstate__(self) -> tuple[Any, ...]:
        with FOREST.lock:
            return self._rules, *self._arrays, FOREST.cut(self.last_nodes())

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        rules, heads, trails, starts, lines = saved
        trails = np.array(trails, batch.TRAIL)
        with FOREST.lock:
            trails["node"] = FOREST.graft(*lines)
            type(self).__init__(self, rules, np.array(heads), trails, starts)

    def __repr__(self) -> str:
        return f"<States of {self._rules.name!r}: {len(self)}, {self.finished.sum()} finished>"

    @property
    def _arrays(self) -> tuple[Any, Any, Any]:
        return self._heads, self._trails, self._starts

    def _field(self, name: str) -> Numbers:
        """A view of one of the positions' whole words."""
        return self._heads[:, _OFFSETS[name] // 8]

    def _rows(self, indices: Any) -> Numbers:
        numbers = isinstance(indices, np.ndarray) and indices.dtype.kind == "i"
        rows = np.atleast_1d(indices if numbers else np.arange(len(self))[indices])
        if rows.ndim != 1:
            raise IndexError(f"states lie in one row, but the index has the shape {rows.shape}")
        return rows

    @property
    def _common(self) -> tuple[state.Position, Numbers, state.Tables, Numbers]:
        """The first arguments of the kernels."""
        return SCRATCH.position, SCRATCH.words, engine.tables_of(self._rules), self._heads

    def _step(self, rows: Numbers, actions: Numbers, heads: Numbers, trails: Any) -> None:
        free = FOREST.take(len(rows))
        batch.step_states(
            *self._common, self._trails, rows, actions, FOREST.nodes, free, heads, trails
        )

    def _observe(
        self, rows: Numbers, planes: bool = True, masks: bool = True
    ) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        seen = np.empty((planes * len(rows), *observation_shape(self._rules)), np.float32)
        legal = np.empty((masks * len(rows), action_count(self._rules)), np.int8)
        batch.observe_states(*self._common, self._trails, rows, SCRATCH.found, seen, legal)
        return seen, legal


def _common_rules(parts: list[Game] | list[States]) -> Rules:
    rules = parts[0].rules
    for other in (part.rules for part in parts if part.rules is not rules and part.rules != rules):
        raise InputError(f"a batch has one set of rules, not both {rules.name} and {other.name}")
    return rules
