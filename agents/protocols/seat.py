"""What the three servers share: one of our agents, playing in somebody else's game."""

import io
from collections.abc import Collection, Mapping
from dataclasses import astuple, dataclass
from typing import Protocol, TextIO

from agents.base import Agent, AgentError, share_of_clock
from tafl_env import Game, Move, Rules, Side

MARGIN_SECONDS = 0.15  # kept in hand for the pipe and the host


@dataclass(frozen=True)
class Clock:
    """A side's game clock, as `Agent.choose_on_clock` takes it."""

    remaining: float
    increment: float = 0.0
    moves_to_go: int | None = None


def with_margin(seconds: float) -> float:
    return max(seconds - MARGIN_SECONDS, seconds / 2, 0.001)


class Seat:
    """An agent under a host's clock.

    `pace` is for an agent with no limit of its own: its seconds a move when the host gives none.
    If it `explains`, the first move of its analysis is the one that it would choose.
    It `heeds` those of the limits that it was built with.
    """

    def __init__(
        self,
        agent: Agent,
        pace: float | None = None,
        explains: bool = False,
        heeds: Collection[str] = (),
    ) -> None:
        self.agent, self.explains, self.heeds = agent, explains, heeds
        self._own_limit, self._pace = None if pace else agent.seconds, pace
        self.clock: Clock | None = None

    def allow(self, seconds: float | None, clock: Clock | None = None) -> None:
        """Set the time for the next answer: what the host allows, or the agent's own if less."""
        self.clock = clock
        self._limits = [limit for limit in (seconds, self._own_limit) if limit]
        share = [share_of_clock(*astuple(clock))] if clock else []
        self.agent.seconds = min(self._limits + share, default=self._pace)

    def choose(self, game: Game, refused: Collection[Move] = ()) -> Move:
        """The best move that the host has not `refused`, as it may where its rules differ."""
        if refused:
            if moves := [move for move in game.legal_moves() if move not in refused]:
                return self.agent.choose_among(game, moves)
            raise AgentError("the host has refused every move that our rules allow")
        if not self.clock:
            return self.agent.choose(game)
        self.agent.seconds = min(self._limits, default=None)  # it shares out the clock itself
        return self.agent.choose_on_clock(game, *astuple(self.clock))


class SeatMaker(Protocol):
    """Builds the agent for some rules. `limits` are `nodes` and `depth`, beside its own."""

    def __call__(self, rules: Rules, limits: Mapping[str, int] = ...) -> Seat: ...


def say(output: TextIO, line: str) -> None:
    """One line of ASCII. It ends in a line feed on Windows too: OpenTafl hangs on anything else."""
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(newline="\n")
    output.write(" ".join(line.split()).encode("ascii", "replace").decode() + "\n")
    output.flush()


def play_on(game: Game) -> Game:
    """The game, without its history if that is all that ended it: the host judges endings."""
    return Game(game.rules, game.position, game.turn) if game.outcome else game


def arrive(game: Game, position: str, turn: Side) -> Game:
    """The game at the host's position, with its history if it is there or one move away."""
    there = Game(game.rules, position, turn)
    if (game.position, game.turn) == (there.position, turn):
        return game
    changed = game.board != there.board
    for move in game.legal_moves():
        if all(changed[end.rank, end.file] for end in move):
            (after := game.copy()).play(move)
            if (after.position, after.turn) == (there.position, turn):
                return after
    return there
