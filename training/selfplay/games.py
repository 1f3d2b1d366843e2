"""Self-play: a seeded batch of games in, training samples out. This runs in the workers."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.base import Agent
from agents.models import Model
from agents.networks.families import family_of
from agents.networks.family import Predictor
from agents.networks.samples import SAMPLE, record
from agents.search.base import Player, SelfPlay
from agents.specs import Spec, rules_for
from tafl_env import Game, Outcome, Rules, Side, engine
from tafl_env.core import REASONS, SIDES, Reason, decode_move
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import ATTACKERS, TRUNCATED, Position
from tafl_env.rules.layouts import write_position
from tafl_env.rules.tables import as_grid
from training.arena.handicap import handicapped_start, level_limits
from training.selfplay.restarts import Line
from training.selfplay.settings import SelfPlaySettings, Stage
from training.workers.shared import Shared

_HANDICAP_STEPS = (0.25, 2.0)  # the most from one batch: for a lone variant, and for one of many
_STEADY_WORKERS = 2
_RIVAL_SEATS = 16  # games at a time, for a network that wants its leaves in batches


@dataclass(frozen=True)
class Rival:
    """The network's opponent in a batch of games."""

    name: str
    spec: Shared[Spec]
    handicaps: Mapping[Side, float]  # by the network's side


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
    rival: Rival | None = None
    workers: int = 1  # the run's

    def run(self) -> "SelfPlayResult":
        return play_games(self)


@dataclass(frozen=True)
class PlayedGame:
    start: str  # empty for a game from a file
    moves: NDArray[np.int32]
    outcome: Outcome
    handicapped: bool
    variant: int
    first_ply: int = 0  # the moves before it were given, and are no samples
    restarted: bool = False  # so its result tells nothing of the variant or of the players
    side: Side | None = None  # the network's, against a rival
    rival: str = ""

    @property
    def score(self) -> float:
        """The network's, against a rival."""
        return 0.5 if self.outcome.winner is None else float(self.outcome.winner is self.side)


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
        line, settings, level = task.lines.get(number), task.settings, task.handicap
        self.side: Side | None = None
        if task.rival:
            self.side = SIDES[number % 2] if task.stage.side == "both" else Side(task.stage.side)
            level = task.rival.handicaps[self.side]
        self.handicapped = bool(random.random() < settings.handicap_share) and not line
        if line:
            self.position: Position = line.position(task.rules, settings.max_plies * 2 // 3)
        elif self.handicapped:
            self.position = handicapped_start(task.rules, level, random, settings.handicap_spread)
        else:
            self.position = engine.start_of(task.rules)
        board = as_grid(self.position["board"], task.rules.size)
        self.start, self.first_ply = line.start if line else write_position(board), self.ply
        self.samples = np.zeros(task.settings.max_plies, SAMPLE)

    @property
    def ply(self) -> int:
        return int(self.position["ply"])

    @property
    def to_move(self) -> Side:
        return SIDES[self.position["turn"]]

    @property
    def goes_on(self) -> bool:
        return not self.position["ending"] and self.ply < len(self.samples)

    def answer(self, rival: Agent, game: Game) -> None:
        """The rival moves, if it is its turn. `game` follows the table's position."""
        if self.goes_on and self.to_move is not self.side:
            for code in self.position["history"]["move"][game.ply : self.ply].tolist():
                game.play(decode_move(code))
            code = engine.check_move(game, rival.choose(game))
            record(self.samples[self.ply], self.position, code, 0.0)
            play_move(self.position, engine.tables_of(self.task.rules), code)

    def finish(self, draw: float) -> tuple[PlayedGame, NDArray[Any]]:
        position, task, settings = self.position, self.task, self.task.settings
        samples = self.samples[self.first_ply : self.ply]
        winner, ending = int(position["winner"]), int(position["ending"]) or TRUNCATED
        for_attackers = (1.0, -1.0, draw)[winner]
        last = for_attackers if samples["turn"][-1] == ATTACKERS else -for_attackers
        if self.side:  # nothing searched the rival's turns, so each takes the next search's value
            theirs = np.flatnonzero(samples["turn"] != SIDES.index(self.side))
            nearest = np.where(theirs + 1 < len(samples), theirs + 1, theirs - 1)
            samples["value"][theirs] = -samples["value"][nearest]
            samples["aside"] = task.stage.afterstates & (samples["turn"] == SIDES.index(self.side))
        samples["value"] = value_targets(
            samples["value"],
            None if ending == TRUNCATED else last,
            settings.td_lambda,
            settings.discount,
        )
        samples["game"], samples["variant"], samples["ending"] = self.number, task.variant, ending
        samples["result"] = (1, -1, 0)[winner] * np.where(samples["turn"] == ATTACKERS, 1, -1)
        outcome = Outcome((*SIDES, None)[winner], Reason(str(REASONS[ending])))
        moves = position["history"]["move"][: self.ply].copy()
        origin = self.handicapped, task.variant, self.first_ply, self.number in task.lines
        rival = task.rival.name if task.rival else ""
        return PlayedGame(self.start, moves, outcome, *origin, self.side, rival), samples


def _play_against(spec: Spec, player: Player, tables: Sequence[_Table], seats: int) -> None:
    """An agent may remember its game, so each of the games under way has its own."""
    rules = rules_for(tables[0].task.rules, [spec])
    with ExitStack() as stack:
        rivals = [stack.enter_context(closing(spec.build(rules, 0))) for _ in tables[:seats]]
        for first in range(0, len(tables), seats):
            group = tables[first : first + seats]
            games = [Game(rules, table.start) for table in group]
            for table, rival in zip(group, rivals, strict=False):
                rival.reset(table.seed % 2**31)
            while going := [table for table in group if table.goes_on]:
                ply = min(table.ply for table in going)
                player([t for t in going if t.ply == ply and t.to_move is t.side], ply + 1)
                for table, rival, game in zip(group, rivals, games, strict=False):
                    table.answer(rival, game)


def play_games(task: SelfPlayTask, predict: Predictor | None = None) -> SelfPlayResult:
    """`predict` stands in for the task's model."""
    model = task.model.get() if isinstance(task.model, Shared) else task.model
    model = model and model.for_rules(task.rules)
    tables = [_Table(task, number) for number in task.games]
    stage = task.stage.for_workers(task.workers)
    play = SelfPlay(task.rules, model, stage, task.settings, task.device, predict)
    player = stage.player.self_player(play)
    if task.rival:
        seats = 1 if model and family_of(model.family).compiled else _RIVAL_SEATS
        _play_against(task.rival.spec.get(), player, tables, seats)
    else:
        player(tables, task.settings.max_plies)
    draw = model.style.draw_value if model else 0.0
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
