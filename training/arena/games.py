"""Numbered games between two agents, and the one way in which games are handed to workers."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from agents.base import Agent, ForfeitError
from agents.specs import Spec, rules_for
from tafl_env import Game, Move, Outcome, Reason, Rules, Side
from tafl_env.kernels.state import PLY_LIMIT
from training.arena.openings import Start, handicapped_opening, opening
from training.workers.pool import Pool
from training.workers.shared import Shared

T = TypeVar("T")

_BATCH_SECONDS = 0.5
_LARGEST_BATCH = 32


class Dealer:
    """Hands numbered games to a pool in batches, and gives their results one by one, in order.

    Quick games go many to a batch, and slow ones singly, so that an interruption loses little.
    A game depends on its number and never on its batch, so timing changes no result.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._games, self._seconds = 0, 0.0

    def deal(
        self, play: Callable[[Any], list[T]], task: Callable[[range], Any], numbers: range
    ) -> Iterator[T]:
        """`play(task(some of the numbers))` runs on a worker, and gives a result for each."""
        asked = time.monotonic()
        for results in self._pool.map(play, map(task, self._batches(numbers))):
            self._games += len(results)
            self._seconds += (time.monotonic() - asked) * self._pool.workers
            yield from results
            asked = time.monotonic()

    def _batches(self, numbers: range) -> Iterator[range]:
        while numbers:
            quick = int(self._games * _BATCH_SECONDS / self._seconds) if self._seconds else 0
            share = -(-len(numbers) // (2 * self._pool.workers - 1))  # no worker is left idle
            size = max(1, min(quick, share, _LARGEST_BATCH) // 2 * 2)  # a pair shares its opening
            yield numbers[:size]
            numbers = numbers[size:]


@dataclass(frozen=True)
class MatchGame:
    """Game `number` plays opening `number // 2`, and the first agent attacks in the even ones."""

    number: int
    opening: tuple[Move, ...]
    moves: tuple[Move, ...]
    outcome: Outcome
    note: str = ""  # why an agent forfeited
    position: str | None = None  # where it began, if not at the variant's own start

    @property
    def side(self) -> Side:
        """The first agent's side."""
        return Side.DEFENDERS if self.number % 2 else Side.ATTACKERS

    @property
    def score(self) -> float | None:
        """The first agent's. A forfeit says nothing of strength, and has none."""
        if self.outcome.reason is Reason.FORFEIT:
            return None
        return 0.5 if self.outcome.winner is None else float(self.outcome.winner is self.side)


@dataclass(frozen=True)
class Pairing:
    """All that decides the games of two agents, besides each game's number and start.

    A draw is scored as a half, so both play for that.
    """

    rules: Rules
    first: Spec
    second: Spec
    seed: int
    max_plies: int = PLY_LIMIT

    def __post_init__(self) -> None:
        for seat in ("first", "second"):
            object.__setattr__(self, seat, getattr(self, seat).with_even_draws())

    @cached_property
    def judged_by(self) -> Rules:
        """The rules, less a quiet limit that an outside engine cannot be told."""
        return rules_for(self.rules, (self.first, self.second))

    @contextmanager
    def seated(self) -> Iterator["Table"]:
        with ExitStack() as stack:
            first, second = (
                stack.enter_context(closing(spec.build(self.judged_by, self.seed)))
                for spec in (self.first, self.second)
            )
            yield Table(self, first, second)


@dataclass(frozen=True)
class Table:
    """A pairing with its agents built."""

    pairing: Pairing
    first: Agent
    second: Agent

    def play(self, number: int, start: Start, first_plays: Side) -> MatchGame:
        pairing, seats = self.pairing, {first_plays: self.first, first_plays.opponent: self.second}
        seeds = np.random.default_rng([pairing.seed, number, 1]).integers(2**31, size=2)
        for agent, seed in zip(seats.values(), seeds.tolist(), strict=True):
            agent.reset(seed)
        game = start.game(pairing.judged_by)
        outcome, note = play_out(game, seats, pairing.max_plies)
        return MatchGame(number, start.moves, tuple(game.moves), outcome, note, start.position)


def play_out(
    game: Game, players: Mapping[Side, Agent], max_plies: int = PLY_LIMIT
) -> tuple[Outcome, str]:
    """Play to the end. Returns the outcome and, for a forfeit, its cause."""
    while game.outcome is None:
        if game.ply >= max_plies:
            return Outcome(None, Reason.PLY_LIMIT), ""
        try:
            game.play(players[game.turn].choose(game))
        except ForfeitError as error:
            return Outcome(game.turn.opponent, Reason.FORFEIT), str(error)
    return game.outcome, ""


@dataclass(frozen=True)
class MatchTask:
    pairing: Shared[Pairing]
    handicap: float | None  # None for the plain openings
    numbers: range
    quick: bool = False  # whether a shallow search judges the starts with a handicap


def play_task(task: MatchTask) -> list[MatchGame]:
    played = []
    with task.pairing.get().seated() as table:
        rules, seed = table.pairing.rules, table.pairing.seed
        for number in task.numbers:
            if task.handicap is None:
                start = opening(rules, seed, number // 2)
            else:
                start = handicapped_opening(rules, seed, number // 2, task.handicap, task.quick)
            played.append(table.play(number, start, list(Side)[number % 2]))
    return played
