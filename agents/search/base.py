"""A search: a kind of agent with a budget, which can also play the games that a network learns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from agents.base import Agent
from agents.models import Model
from agents.networks.family import Predictor
from agents.networks.samples import record
from agents.search.kind import DEFAULT_SECONDS, Kind, Options
from tafl_env import Game, Rules, engine
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import Position


class Table(Protocol):
    """One game of self-play, with a row of `samples` for each ply."""

    seed: int
    position: Position
    samples: NDArray[Any]


# Plays on in each game, and fills in its samples, until it ends or has reached the ply given.
# A game's moves depend on its seed and on the ply at which the call found it, not on the others.
Player: TypeAlias = Callable[[Sequence[Table], int], None]


@dataclass(frozen=True)
class SelfPlay:
    """Who plays a batch of games. A search reads the fields of a recipe that concern it."""

    rules: Rules
    model: Model | None
    stage: Any  # one of a recipe's `[[stages]]`
    settings: Any  # its `[selfplay]`
    device: str = "auto"
    predict: Predictor | None = None  # stands in for the model


class Search(Kind):
    """A new one needs only its agent: it then plays matches, environments and self-play."""

    budget = "nodes"  # the option that limits its work in the same way on any machine
    usual_budget = 1000  # for a quick comparison of models
    limits: tuple[str, ...] = ("nodes", "time")  # without any of these, it takes a second a move
    stage_fields: tuple[str, ...] = ()  # those of a stage that only this search heeds
    needs_network = True
    travels = False  # it remembers its earlier searches, and a copy does not

    def prepare(self, options: Options, rules: Rules) -> Options:
        if "time" in self.options and options.keys().isdisjoint(self.limits):
            return options | {"time": DEFAULT_SECONDS}
        return options

    def warm_up(self, rules: Rules, options: Options) -> None:
        brief = {key: value for key, value in options.items() if key not in self.limits}
        self.agent(rules, 0, **brief, **{self.budget: 1}).choose(Game(rules))

    def check_stage(self, stage: Any) -> None:
        """Raise `ValueError` for a recipe's stage that it cannot play."""

    def self_player(self, play: SelfPlay) -> Player:
        """This form asks the agent for each move, which is then the policy's target."""
        network = {"evaluator": play.predict} if play.predict else {"model": play.model}
        agent = self.agent(play.rules, 0, **network, **{self.budget: play.stage.budget})
        return partial(_play_by_agent, agent)


def seed_of(table: Table) -> int:
    return table.seed + int(table.position["ply"])


def _play_by_agent(agent: Agent, tables: Sequence[Table], until: int) -> None:
    for table in tables:
        agent.reset(seed_of(table))
        game = _game_at(agent.rules, table.position)
        while not game.outcome and game.ply < until:
            found = agent.analyse(game, 1)
            move, value = (found[0].move, found[0].value) if found else (agent.choose(game), 0)
            code = engine.check_move(game, move)
            record(table.samples[game.ply], table.position, code, float(value))
            play_move(table.position, engine.tables_of(agent.rules), code)
            game.play(move)


def _game_at(rules: Rules, position: Position) -> Game:
    start = engine.game_at(Game(rules), position)
    while start.ply:
        start.undo()
    return engine.game_at(Game(rules, start.position, start.turn), position)
