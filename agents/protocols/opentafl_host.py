"""The agent behind `engine:PATH`: an outside program on the OpenTafl Engine Protocol."""

import dataclasses
import math
import time
import warnings
from typing import Any

from agents.base import AgentError
from agents.protocols.host import POLL_SECONDS, EngineFault, OutsideAgent, before_last_move
from tafl_env import Game, Move, Rules, Side
from tafl_env.inputs.settings import shorten
from tafl_env.rules.opentafl import write_rules_nearly
from tafl_env.rules.switches import CORNERS

RESERVE_SECONDS = 1.0  # what OpenTafl keeps in hand of its last overtime period
LEAST_SECONDS = 1.0  # with less, OpenTafl may crash, or leave its timer unset and never move
_BANNER = "OpenTafl v"  # how OpenTafl's own engine begins its output
# OpenTafl sends its move before it is ready for the reply, and is ready when it falls silent.
_SILENCE_SECONDS = 0.1
# An engine that is not told these still moves legally, and we judge the endings.
_ENDINGS = {"repetition", "repetition_count", "no_move", "defenders_win_at", "lone_king_loses"}
_FINISH_CODES = {None: 1, Side.ATTACKERS: 2, Side.DEFENDERS: 3}


def as_opentafl_plays(rules: Rules) -> Rules:
    """OpenTafl gives `tfr:w` and `tfr:l` each other's meaning. Engines must go by the program."""
    swapped = {"mover-wins": "mover-loses", "mover-loses": "mover-wins"}.get(rules.repetition)
    return rules.replace(repetition=swapped) if swapped else rules


def rules_from(game: Game) -> str:
    """A rules string whose start is the game's present position."""
    rules = dataclasses.replace(
        as_opentafl_plays(game.rules), layout=game.position, first=game.turn
    )
    if rules.corners.squares == (CORNERS,):
        # OpenTafl lets a piece stop only where it may also pass, and no move can pass a corner.
        corners = dataclasses.replace(rules.corners, may_pass=rules.corners.may_stop)
        rules = dataclasses.replace(rules, corners=corners)
    return write_rules_nearly(rules)[0]


def full_notation(before: Game, move: Move) -> str:
    """A move with the king's letter and its captures, such as `Ke5-e3xe2/d3`."""
    marks = {before.king: "K"}
    taken = "/".join(f"{marks.get(square, '')}{square}" for square in before.copy().play(move))
    return f"{marks.get(move.origin, '')}{move}{taken and 'x'}{taken}"


def recent_shieldwall(game: Game) -> bool:
    """Whether either of the last two moves took a piece that it did not end beside."""
    replay = before_last_move(before_last_move(game))
    return any(
        abs(square.file - move.target.file) + abs(square.rank - move.target.rank) > 1
        for move in game.moves[replay.ply :]
        for square in replay.play(move)
    )


class OpenTaflEngine(OutsideAgent):
    """As in OpenTafl, a process plays one game, and hears only rules, moves and clocks unasked.

    So an opening reaches it as the start in its rules, and one move of the opponent's.
    OpenTafl's own engine is spared two faults that would lose it games.
    """

    def __init__(
        self, rules: Rules, seed: int, reserve: float = RESERVE_SECONDS, **options: Any
    ) -> None:
        super().__init__(rules, seed, **options)
        self._reserve = reserve

    @classmethod
    def check_rules(cls, rules: Rules) -> None:
        lost = [switch for switch in write_rules_nearly(rules)[1] if switch != "quiet_limit"]
        if lost:
            message = f"the protocol cannot tell an engine of {rules.name}'s {', '.join(lost)}"
            if not set(lost) <= _ENDINGS:
                raise AgentError(message)
            warnings.warn(f"{message}; those rules still end its games", stacklevel=2)

    def _start(self, game: Game) -> None:
        self._simple, self._side, self._is_opentafl = True, game.turn, False
        self._early_move: str | None = None
        first = before_last_move(game)
        self._rules_text = rules_from(first)
        self._launch(self._program)
        self._wait("'hello'", None, lambda: self._listen("hello", first))
        self._answer("rules", first)
        if self._thinking_time() > (self.seconds or 0):
            warnings.warn(
                f"OpenTafl fails on a shorter clock, so it gets {LEAST_SECONDS:g} s a move",
                stacklevel=2,
            )

    def _ask(self, game: Game) -> str:
        known = before_last_move(game)
        self._settle(known)
        if game.ply:
            move = game.moves[-1]
            text = move if self._simple else full_notation(known, move)
            self._say(f"opponent-move {text} {game.position}")
        if self._is_opentafl and recent_shieldwall(game):
            # It misses most shieldwalls, and ignores the position that comes with a move.
            self._answer("position", game)
        # The specification sends the clock after `play`, and OpenTafl needs it before.
        self._answer("clock", game)
        self._say(f"play {game.turn}")
        self._answer("clock", game)
        early, self._early_move = self._early_move, None
        return early or self._wait("'move'", self._patience(), lambda: self._listen("move", game))

    def _confirm(self, after: Game) -> None:
        self._say(f"move {after.position}")

    def _take_leave(self, last: Game) -> None:
        outcome = last.outcome
        code = _FINISH_CODES[outcome.winner] if outcome and not outcome.truncated else 0
        self._say(f"finish {code}")
        self._say("goodbye")

    def _patience(self) -> float:
        return super()._patience() + self._reserve

    def _thinking_time(self) -> float:
        least = LEAST_SECONDS + RESERVE_SECONDS - self._reserve if self._is_opentafl else 0
        return max(self.seconds or 0, round(least, 3))

    def _settle(self, known: Game) -> None:
        """Heed what it said while it was not its turn, until it falls silent."""
        assert self._process
        deadline = time.monotonic() + 10 * _SILENCE_SECONDS
        while time.monotonic() < deadline and not self._early_move:
            silent = time.monotonic() > self._process.heard_at + _SILENCE_SECONDS
            line = self._hear(0 if silent else POLL_SECONDS)
            if line is None and silent:
                return
            self._early_move = self._heed(line or "", "move", known)

    def _listen(self, wanted: str, game: Game) -> str | None:
        return self._heed(self._hear() or "", wanted, game)

    def _heed(self, line: str, wanted: str, game: Game) -> str | None:
        """The rest of the line if it starts with `wanted`. Anything else is obeyed or answered."""
        command, rest = [*line.split(maxsplit=1), "", ""][:2]
        if command == wanted:
            return rest
        if command == "error" and rest.startswith("-1"):
            raise EngineFault(f"gave up: {shorten(rest[2:].strip())}")
        if line.startswith(_BANNER):
            self._is_opentafl = True
        elif command == "simple-moves":
            self._simple = rest != "off"
        elif not rest:
            self._answer(command, game)
        return None

    def _answer(self, topic: str, game: Game) -> None:
        if topic not in ("rules", "position", "side", "clock"):
            return
        period = self._thinking_time() + self._reserve  # each move is one overtime period
        facts = {
            "rules": self._rules_text,
            "position": game.position,
            "side": self._side,
            "clock": f"{math.ceil(period * 1000)}* " * len(Side) + f"{math.ceil(period)} 1 1",
        }
        self._say(f"{topic} {facts[topic]}")
