"""`Session`: one game, its players and its clock."""

import secrets
import time
from collections.abc import Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import NamedTuple

import agents
from agents.base import Agent, ForfeitError
from agents.specs import without_folders
from play.state.clock import Clock
from play.state.players import HUMAN, has_limit, lone_human
from play.state.position import game_at, make_step, position_of, steps_of
from play.state.thinker import Thinker
from tafl_env import Game, GameRecord, InputError, Move, Outcome, Reason, Side, engine
from tafl_env.inputs.missing import describe

TITLE = "event"  # the tag that holds the name which the user gave a game


class Saved(NamedTuple):
    """A session's file, as the session last saw it."""

    path: Path
    content: bytes


def new_name() -> str:
    return f"{time.strftime('%Y-%m-%d-%H%M%S')}-{secrets.token_hex(2)}"


def _choose(game: Game, clock: tuple[float, float] | None, free: bool, agent: Agent) -> Move:
    """`clock` is the time left and the increment. A `free` agent is held by nothing else."""
    if not clock:
        return agent.choose(game)
    usual, agent.seconds = agent.seconds, None if free else agent.seconds
    try:
        return agent.choose_on_clock(game, *clock)
    finally:
        agent.seconds = usual


class Session:
    """`players` maps each side to an agent spec or `HUMAN`. Only a `scored` game is counted.

    The players take over at `first_ply`, and cannot undo the moves before it. `friends` are the
    names of two people who play each other.
    """

    def __init__(
        self,
        game: Game,
        players: Mapping[Side, str],
        scored: bool = True,
        name: str = "",
        clock: Clock | None = None,
        first_ply: int = 0,
        friends: Mapping[Side, str] | None = None,
    ) -> None:
        self.game = game
        self.players = dict(players)
        self.humans = [side for side in Side if players[side] == HUMAN]
        self.viewer = lone_human(players)
        self.scored = scored and self.viewer is not None
        self.name = name or new_name()
        self.clock = clock
        self.first_ply = first_ply
        self.friends = dict(friends if friends and len(self.humans) == 2 else {})
        self.title = ""
        self.saved: Saved | None = None
        self.paused = False
        self.failure = ""  # why the computer cannot move, until `retry`
        self._steps = steps_of(game)
        self._thinkers: dict[Side, Thinker[Agent]] = {}
        self._reply: Future[Move] | None = None
        self.position = position_of(game, self._steps)

    @classmethod
    def from_record(
        cls, record: GameRecord, players: Mapping[Side, str] | None = None
    ) -> "Session":
        """The inverse of `record`, given any `players` whose specs it holds without folders."""
        tags = record.tags
        first_ply = int(tags.get("first-ply", 0))
        if not 0 <= first_ply <= len(record.moves):
            raise InputError("its first-ply is outside the game")
        players, scored = players or {side: tags[side] for side in Side}, tags["scored"] == "yes"
        friends = {side: tags.get(f"{side}-name", "") for side in Side}
        clock = Clock.from_tags(tags)
        session = cls(record.to_game(), players, scored, tags["id"], clock, first_ply, friends)
        session.title = tags.get(TITLE, "")
        if clock and session.viewer and session.can_undo:
            clock.started.add(session.viewer)  # leaving and coming back buys no free move
        return session

    def record(self) -> GameRecord:
        tags = {side.value: without_folders(self.players[side]) for side in Side}
        tags |= {f"{side}-name": name for side, name in self.friends.items() if name}
        tags |= {TITLE: self.title} if self.title else {}
        tags |= {"scored": "yes" if self.scored else "no", "id": self.name}
        tags |= self.clock.tags() if self.clock else {}
        tags |= {"first-ply": str(self.first_ply)} if self.first_ply else {}
        return GameRecord.from_game(self.game, **tags)

    @property
    def at_stake(self) -> bool:
        """Whether a result is still to come, and will be counted."""
        return self.scored and not self.position.outcome

    @property
    def human_to_move(self) -> bool:
        return not self.position.outcome and self.position.turn in self.humans

    @property
    def thinking(self) -> bool:
        """Whether the next move is the computer's, and on its way."""
        return not (self.position.outcome or self.human_to_move or self.paused or self.failure)

    @property
    def from_start(self) -> bool:
        """Whether the players began from the variant's own start."""
        rules = self.game.rules
        return not self.first_ply and self.game.start == (rules.layout, rules.first)

    @property
    def can_undo(self) -> bool:
        """Against the computer there must be a move of one's own, or a resignation."""
        opener = self.game.start[1].opponent if self.first_ply % 2 else self.game.start[1]
        fixed = self.first_ply + (self.viewer is opener.opponent)
        return len(self._steps) > fixed or bool(engine.declared(self.game))

    @property
    def unfinished(self) -> bool:
        """Whether the game is worth continuing: not over, and more than the computer's opening."""
        return self.can_undo and not self.position.outcome

    def play(self, move: Move) -> None:
        mover = self.game.turn
        self._steps.append(make_step(self.game, move))
        if self.clock:
            self.clock.press(mover)
        self._changed()

    def undo(self) -> None:
        """Take back one move; against the computer, one's own and any reply to it.

        The game is then practice. A finished one stays as it was saved and scored, and play goes
        on in a new one.
        """
        if not self.can_undo:
            return
        self.scored = False
        if self.position.outcome:
            self.name, self.saved = new_name(), None
        if self.clock and self.clock.fallen:
            self.clock = None
        declared = engine.declared(self.game)
        self.game.undo()
        if not declared and self.viewer is self.game.turn.opponent:
            self.game.undo()
        del self._steps[self.game.ply :]
        self.paused = not self.humans
        self._changed()

    def resign(self, side: Side) -> None:
        self.game.resign(side)
        self._changed()

    def agree_draw(self) -> None:
        self.game.agree_draw()
        self._changed()

    def rematch(self) -> "Session":
        """A new game with the sides swapped or, from a chosen position, another try at it."""
        clock = Clock(self.clock.control) if self.clock else None
        if self.from_start:
            swapped = {side: self.players[side.opponent] for side in Side}
            friends = {side.opponent: name for side, name in self.friends.items()}
            return Session(Game(self.game.rules), swapped, clock=clock, friends=friends)
        game = game_at(self.game, self.first_ply)
        return Session(game, self.players, False, "", clock, self.first_ply, self.friends)

    def advance(self, ready: bool = True) -> None:
        """Set the computer thinking on its turn, and make its move once the caller is `ready`."""
        if not self.thinking:
            return
        side = self.position.turn
        self._reply = self._reply or self._ask(side)
        if ready and self._reply.done():
            try:
                self.play(self._reply.result())
            except ForfeitError as error:
                self._forfeit(side)
                self.failure = str(error)
            except Exception as error:  # an agent may be anybody's code
                self.rest()
                self.failure = describe(error)

    def spend(self, seconds: float) -> None:
        """Run the clock of the side to move, unless it has decided and waits to be shown."""
        searching = self.thinking and self._reply is not None and not self._reply.done()
        if self.clock and (self.human_to_move or searching):
            self.clock.spend(self.position.turn, seconds)
            if self.clock.fallen:
                self._forfeit(self.position.turn)

    def retry(self) -> None:
        self.failure = ""

    def rest(self) -> None:
        """Release the agents. `advance` loads them again."""
        for thinker in self._thinkers.values():
            thinker.close()
        self._thinkers, self._reply = {}, None

    def _ask(self, side: Side) -> Future[Move]:
        if side not in self._thinkers:
            spec, seed = self.players[side], secrets.randbits(31)
            load = partial(agents.load_agent, spec, self.game.rules, seed)
            self._thinkers[side] = Thinker(load, urgent=True)
        clock, spec = self.clock, self.players[side]
        times = (clock.left[side], clock.increment) if clock else None
        free = not has_limit(spec)
        return self._thinkers[side].ask(partial(_choose, self.game.copy(), times, free))

    def _forfeit(self, side: Side) -> None:
        engine.declare(self.game, Outcome(side.opponent, Reason.FORFEIT))
        self._changed()

    def _changed(self) -> None:
        for thinker in self._thinkers.values():
            thinker.withdraw()
        self._reply, self.failure = None, ""
        self.position = position_of(self.game, self._steps)
