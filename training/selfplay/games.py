"""Self-play: a seeded batch of games in, training samples out. This runs in the workers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta.agent import AlphaBeta
from agents.alphabeta.selfplay import play_on
from agents.mcts.agent import SearchTree
from agents.mcts.kernels.batched import advance_games
from agents.mcts.kernels.selfplay import play_by_tree
from agents.mcts.kernels.tree import back_up
from agents.models import Model
from agents.networks.families import family_of
from agents.networks.family import Predictor
from agents.networks.samples import SAMPLE
from tafl_env import Outcome, Rules, Side, engine
from tafl_env.core import REASONS, SIDES, Reason
from tafl_env.kernels.encoding import PLANES
from tafl_env.kernels.state import ATTACKERS, POSITION, TRUNCATED, Position
from tafl_env.rules.layouts import write_position
from tafl_env.rules.tables import as_grid
from training.arena.handicap import handicapped_start, level_limits
from training.selfplay.restarts import Line
from training.selfplay.settings import SelfPlaySettings, Stage
from training.workers.shared import Shared

_HANDICAP_STEPS = (0.25, 2.0)  # the most from one batch: for a lone variant, and for one of many
_STEADY_WORKERS = 2
_CAPTURE_LOGITS = 100  # more than any prior or noise


@dataclass(frozen=True)
class SelfPlayTask:
    rules: Rules
    model: Model | Shared[Model] | None  # None for the classic search
    stage: Stage
    settings: SelfPlaySettings
    seed: int
    games: range  # their numbers in the run
    handicap: float
    device: str
    variant: int = 0  # which of the run's these rules are
    lines: Mapping[int, Line] = field(default_factory=dict)  # by game: those that are restarts


@dataclass(frozen=True)
class PlayedGame:
    start: str
    moves: NDArray[np.int32]
    outcome: Outcome
    handicapped: bool
    variant: int
    first_ply: int = 0  # the moves before it were given, and are no samples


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
        self.task, self.number = task, number
        self.seed = int(random.integers(2**62))
        line, settings = task.lines.get(number), task.settings
        self.handicapped = bool(random.random() < settings.handicap_share) and not line
        if line:
            self.position: Position = line.position(task.rules, settings.max_plies * 2 // 3)
        elif self.handicapped:
            spread = settings.handicap_spread
            self.position = handicapped_start(task.rules, task.handicap, random, spread)
        else:
            self.position = engine.start_of(task.rules)
        board = as_grid(self.position["board"], task.rules.size)
        self.start, self.first_ply = line.start if line else write_position(board), self.ply
        self.samples = np.zeros(task.settings.max_plies, SAMPLE)

    @property
    def ply(self) -> int:
        return int(self.position["ply"])

    def finish(self, draw: float) -> tuple[PlayedGame, NDArray[Any]]:
        position, settings = self.position, self.task.settings
        samples = self.samples[self.first_ply : self.ply]
        winner, ending = int(position["winner"]), int(position["ending"]) or TRUNCATED
        for_attackers = (1.0, -1.0, draw)[winner]
        last = for_attackers if samples["turn"][-1] == ATTACKERS else -for_attackers
        samples["value"] = value_targets(
            samples["value"],
            None if ending == TRUNCATED else last,
            settings.td_lambda,
            settings.discount,
        )
        samples["game"], samples["variant"] = self.number, self.task.variant
        samples["result"] = (1, -1, 0)[winner] * np.where(samples["turn"] == ATTACKERS, 1, -1)
        outcome = Outcome((*SIDES, None)[winner], Reason(str(REASONS[ending])))
        moves = position["history"]["move"][: self.ply].copy()
        origin = self.handicapped, self.task.variant, self.first_ply
        return PlayedGame(self.start, moves, outcome, *origin), samples


def _play_by_alphabeta(task: SelfPlayTask, model: Model | None, tables: list[_Table]) -> None:
    settings, stage = task.settings, task.stage
    agent = AlphaBeta(task.rules, model=model, nodes=stage.budget, breadth=stage.breadth)
    phases = (settings.opening_noise, settings.opening_plies), (settings.noise, settings.max_plies)
    blurs = float(settings.policy_temperature), float(stage.defender_noise)
    for table in tables:
        agent.reset(table.seed)
        for noise, until in phases:
            agent.set_noise(noise)
            play_on(
                *agent.parts,
                table.position,
                engine.tables_of(task.rules),
                table.samples[:until],
                *blurs,
            )


def _new_tree(task: SelfPlayTask, draw: float) -> SearchTree:
    stage, settings = task.stage, task.settings
    constants = {key: getattr(settings, key) for key in ("leaf_plies", "leaf_margin", "centring")}
    budget = stage.budget
    tree = SearchTree(task.rules, budget, budget, 0, settings.considered, constants, draw)
    tree.state["value_scale"], tree.state["cheap_share"] = settings.value_scale, stage.cheap_share
    tree.state["flattening"] = 1 - 1 / settings.root_temperature
    tree.state["blurring"] = 1 - 1 / settings.sampling_temperature
    tree.state["capture_logits"] = _CAPTURE_LOGITS * settings.captures_first
    tree.state["budgets"] = stage.cheap_budget, budget
    return tree


def _play_by_mcts(task: SelfPlayTask, model: Model, tables: list[_Table]) -> None:
    """One game at a time, so that the sparse network stays in the cache."""
    tree = _new_tree(task, model.style.draw_value)
    leaves = AlphaBeta(task.rules, model=model, depth=1)
    for table in tables:
        tree.state["seed"] = table.seed
        tree.clear()
        game = table.position, engine.tables_of(task.rules), table.samples
        play_by_tree(*tree.parts, *leaves.parts[:2], *game)


def _play_together(
    task: SelfPlayTask, draw: float, predict: Predictor, tables: list[_Table]
) -> None:
    """A network outside the kernels evaluates a leaf of every game in one batch."""
    count, size, tree = len(tables), task.rules.size, _new_tree(task, draw)
    trees, nodes, edges = (np.zeros((count, *part.shape), part.dtype) for part in tree.parts)
    positions, samples = (
        np.zeros(count, POSITION),
        np.zeros((count, task.settings.max_plies), SAMPLE),
    )
    trees[:] = tree.state
    for index, table in enumerate(tables):
        trees["seed"][index], positions[index] = table.seed, table.position
        table.position, table.samples = positions[index], samples[index]
    games, active = (trees, nodes, edges, positions, samples), np.arange(count)
    firsts = positions["ply"].copy()
    planes = np.zeros((count, PLANES, size, size), np.float32)
    answers = np.zeros(0, np.float32), np.zeros((0, 0), np.float32)
    while left := advance_games(games, engine.tables_of(task.rules), active, *answers, planes):
        active = active[:left]
        few = left <= count * task.settings.straggler_share
        if few and ((positions["ply"] - trees["depth"] > firsts)[active]).all():  # each has moved
            break
        answers = predict(planes[:left])
    for index in active[:left].tolist():  # each stands at a leaf of its search
        back_up(
            trees[index],
            nodes[index],
            edges[index],
            positions[index],
            engine.tables_of(task.rules),
            0.0,
        )


def play_games(task: SelfPlayTask, predict: Predictor | None = None) -> SelfPlayResult:
    """`predict` stands in for the task's model."""
    model = task.model.get() if isinstance(task.model, Shared) else task.model
    model = model and model.for_rules(task.rules)
    tables = [_Table(task, number) for number in task.games]
    draw = model.style.draw_value if model else 0.0
    if predict:
        _play_together(task, draw, predict, tables)
    elif model is None or task.stage.search != "mcts":
        _play_by_alphabeta(task, model, tables)
    elif predict := family_of(model.family).predictor(model, task.rules, task.device):
        _play_together(task, draw, predict, tables)
    else:
        _play_by_mcts(task, model, tables)
    games, samples = zip(*(table.finish(draw) for table in tables), strict=True)
    return SelfPlayResult(list(games), np.concatenate(samples))


def next_handicap(
    rules: Rules,
    level: float,
    games: Sequence[PlayedGame],
    rate: float,
    draw_value: float,
    workers: float,
) -> float:
    """The level after a batch of games. `workers` play this variant at a time, on average."""
    winners = [game.outcome.winner for game in games if game.handicapped]
    lead = winners.count(Side.DEFENDERS) - winners.count(Side.ATTACKERS)
    lead -= round(winners.count(None) * draw_value)
    # A longer step would overshoot, unless the variant's next batch is a long way off.
    longest = float(np.clip(_HANDICAP_STEPS[0] / workers, *_HANDICAP_STEPS))
    rate = min(rate, longest / max(len(winners), 1))
    # More workers answer a change later, so the same rate would swing to and fro.
    rate *= min(1, _STEADY_WORKERS / workers)
    lowest, highest = level_limits(rules)
    return min(max(level + rate * lead, lowest), highest)
