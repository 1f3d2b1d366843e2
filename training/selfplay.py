"""Self-play: a seeded batch of games in, training samples out. This runs in the workers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta import AlphaBeta
from agents.mcts import SearchTree, make_runner
from agents.models import Model
from tafl_env import Outcome, Rules
from tafl_env.core import REASONS, SIDES, Reason
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import ATTACKERS, TRUNCATED, Position, copy_record
from tafl_env.layouts import write_position
from tafl_env.tables import as_grid
from training.handicap import handicapped_start
from training.kernels.samples import SAMPLE, record, record_policy
from training.kernels.selfplay import play_on
from training.recipe import SelfPlaySettings, Stage


@dataclass(frozen=True)
class SelfPlayTask:
    rules: Rules
    model: Model | None  # None for the classic search
    stage: Stage
    settings: SelfPlaySettings
    seed: int
    games: range  # their numbers in the run
    handicap: float
    device: str


@dataclass(frozen=True)
class PlayedGame:
    start: str
    moves: NDArray[np.int32]
    outcome: Outcome
    handicapped: bool


@dataclass(frozen=True)
class SelfPlayResult:
    games: list[PlayedGame]
    samples: NDArray[Any]


def value_targets(
    values: NDArray[np.float32], last: float | None, td_lambda: float, discount: float
) -> NDArray[np.float32]:
    """TD(lambda) returns over the searches' values, each for the side to move.

    `last` is the result for the side that moved last, or None if the game was cut off, in which
    case that side's own estimate stands in.
    """
    targets = values.tolist()
    ahead = targets[-1] if last is None else last
    for ply in reversed(range(len(targets))):
        final = ply == len(targets) - 1
        targets[ply] = ahead if final else (1 - td_lambda) * targets[ply] + td_lambda * ahead
        ahead = -discount * targets[ply]
    return np.array(targets, np.float32)


class _Table:
    """One game in progress."""

    def __init__(self, task: SelfPlayTask, number: int) -> None:
        random = np.random.default_rng([task.seed, number])
        self.task = task
        self.seed = int(random.integers(2**62))
        self.handicapped = bool(random.random() < task.settings.handicap_share)
        self.position: Position = (
            handicapped_start(task.rules, task.handicap, random)
            if self.handicapped
            else copy_record(task.rules._start)
        )
        self.start = write_position(as_grid(self.position["board"], task.rules.size))
        self.samples = np.zeros(task.settings.max_plies, SAMPLE)

    @property
    def ply(self) -> int:
        return int(self.position["ply"])

    @property
    def goes_on(self) -> bool:
        return self.ply < len(self.samples) and not self.position["ending"]

    def play(self, move: int, value: float) -> Any:
        """Make a move, and return the sample of the position before it."""
        sample = self.samples[self.ply]
        record(sample, self.position, move, value)
        play_move(self.position, self.task.rules._tables, move)
        return sample

    def finish(self) -> tuple[PlayedGame, NDArray[Any]]:
        position, samples, settings = self.position, self.samples[: self.ply], self.task.settings
        winner, ending = int(position["winner"]), int(position["ending"]) or TRUNCATED
        draw = self.task.model.style.draw_value if self.task.model else 0.0
        for_attackers = (1.0, -1.0, draw)[winner]
        last = for_attackers if samples["turn"][-1] == ATTACKERS else -for_attackers
        samples["value"] = value_targets(
            samples["value"],
            None if ending == TRUNCATED else last,
            settings.td_lambda,
            settings.discount,
        )
        outcome = Outcome((*SIDES, None)[winner], Reason(str(REASONS[ending])))
        moves = position["history"]["move"][: self.ply].copy()
        return PlayedGame(self.start, moves, outcome, self.handicapped), samples


def _play_by_alphabeta(task: SelfPlayTask, tables: list[_Table]) -> None:
    settings, stage = task.settings, task.stage
    agent = AlphaBeta(task.rules, model=task.model, nodes=stage.budget, breadth=stage.breadth)
    phases = (settings.opening_noise, settings.opening_plies), (settings.noise, settings.max_plies)
    for table in tables:
        agent.reset(table.seed)
        for noise, until in phases:
            agent.set_noise(noise)
            samples, temperature = table.samples[:until], settings.policy_temperature
            play_on(*agent.parts, table.position, task.rules._tables, samples, temperature)


def _play_by_mcts(task: SelfPlayTask, tables: list[_Table]) -> None:
    assert task.model is not None
    run, budget = make_runner(task.model, task.rules, task.device), task.stage.budget
    # The residual network wants all its games at once. The sparse one stays in the cache alone.
    group = 1 if task.model.family == "sparse" else len(tables)
    trees = [
        SearchTree(task.rules, budget, budget, 0, task.settings.considered) for _ in range(group)
    ]
    for first in range(0, len(tables), group):
        active = list(zip(tables[first : first + group], trees, strict=True))
        for table, tree in active:
            tree.state["seed"] = table.seed
        while active:
            for _, tree in active:
                tree.clear()
            run([tree for _, tree in active], [table.position for table, _ in active])
            for table, tree in active:
                record_policy(table.play(*tree.best()), *tree.ratings())
            active = [(table, tree) for table, tree in active if table.goes_on]


def play_games(task: SelfPlayTask) -> SelfPlayResult:
    tables = [_Table(task, number) for number in task.games]
    play: Callable[..., None] = _play_by_mcts if task.stage.search == "mcts" else _play_by_alphabeta
    play(task, tables)
    games, samples = zip(*(table.finish() for table in tables), strict=True)
    return SelfPlayResult(list(games), np.concatenate(samples))
