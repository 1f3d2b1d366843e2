"""The games of a design. Each depends on the rules, the agents, the seed and its number alone."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from agents.specs import parse_spec
from tafl_env import Game, Rules, Side
from training.arena.games import Pairing, play_out
from training.arena.openings import OPENING_NOISE, OPENING_PLIES, Start, opening
from training.studies.design.fairness import Kind, Tally
from training.workers.pool import Pool
from training.workers.shared import Shared

FRESH = 10**9  # games that confirm a finalist are numbered from here, and the search's from 0
_TASK_GAMES: dict[Kind, int] = {"weak": 12, "strong": 4, "skill": 4}
_QUICK_NODES = 200
_PLIES_A_SQUARE = 40  # along a side of the board; a longer game is cut off, and counts as drawn


@dataclass(frozen=True)
class Task:
    pairing: Shared[Pairing]
    kind: Kind
    numbers: range


def _quick_opening(rules: Rules, seed: int, number: int) -> Start:
    """Unchecked, since a match's check of an opening costs as much as a weak game."""
    game, random = Game(rules), np.random.default_rng([seed, number, 5])
    agent = AlphaBeta(rules, int(random.integers(2**31)), nodes=_QUICK_NODES)
    agent.set_noise(OPENING_NOISE)
    play_out(game, dict.fromkeys(Side, agent), OPENING_PLIES)
    return Start(None, tuple(game.moves))


def play_task(task: Task) -> Tally:
    tally = Tally()
    with task.pairing.get().seated() as table:
        rules, seed = table.pairing.rules, table.pairing.seed
        for number in task.numbers:
            if task.kind == "skill":  # the strong agent plays each opening from both sides
                start, side = _quick_opening(rules, seed, number // 2), list(Side)[number % 2]
            else:
                find = opening if task.kind == "strong" else _quick_opening
                start, side = find(rules, seed, number), Side.DEFENDERS
            game = table.play(number, start, side)
            winner = game.outcome.winner
            tally.scores.append(0.5 if winner is None else float(winner is side))
            tally.plies += len(game.moves)
    return tally


class Players:
    """The weak and the strong agent, who play any of a design's candidates on a pool."""

    def __init__(self, pool: Pool, agents: Sequence[str], seed: int, longest: int) -> None:
        self._pool, self._seed, self._longest = pool, seed, longest
        weak, strong = agents
        self._agents = {"weak": (weak, weak), "strong": (strong, strong), "skill": (strong, weak)}
        self._pairing = lru_cache(maxsize=24)(self._pair)

    def play(self, orders: Sequence[tuple[Rules, Kind, range]]) -> list[Tally]:
        """A tally for each order."""

        def tasks() -> Iterator[Task]:
            for place, (rules, kind, numbers) in enumerate(orders):
                for start in range(0, len(numbers), size := _TASK_GAMES[kind]):
                    places.append(place)
                    yield Task(self._pairing(rules, kind), kind, numbers[start : start + size])

        tallies, places = [Tally() for _ in orders], list[int]()
        for number, part in enumerate(self._pool.map(play_task, tasks())):
            tallies[places[number]].add(part)
        return tallies

    def _pair(self, rules: Rules, kind: Kind) -> Shared[Pairing]:
        with warnings.catch_warnings():  # a user's own model cannot have met every candidate
            warnings.filterwarnings("ignore", "the model was trained for other rules")
            specs = {text: parse_spec(text, rules) for text in {*self._agents[kind]}}
        first, second = (specs[text] for text in self._agents[kind])
        limit = max(_PLIES_A_SQUARE * rules.size, 2 * self._longest)
        return self._pool.share(Pairing(rules, first, second, self._seed, limit))
