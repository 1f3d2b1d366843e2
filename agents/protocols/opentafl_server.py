"""`tafl engine`: one of our agents as an OpenTafl engine."""

import queue
import re
import threading
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, TextIO

from agents.protocols.opentafl_host import as_opentafl_plays
from agents.protocols.process import read_lines
from agents.protocols.seat import (
    MARGIN_SECONDS,
    Clock,
    Seat,
    SeatMaker,
    arrive,
    play_on,
    say,
    with_margin,
)
from tafl_env import Game, InputError, Move, NotationError, Rules, Side
from tafl_env.inputs.settings import shorten
from tafl_env.rules.opentafl import parse_rules

_CLOCK_WAIT_SECONDS = 0.02
_LEAST_SHARE = 0.05  # of the time left, which is kept however long loading took
_REFUSALS = ("1", "2", "3", "4")  # the codes of the errors that answer a move
_CLOCK = re.compile(r"(-?\d{1,15})(\*?) +(-?\d{1,15})(\*?) +(\d{1,9}) +(\d{1,9}) +(\d{1,9})")


def read_clock(clock: str, side: Side, spent: float = 0.0) -> tuple[float | None, Clock | None]:
    """From the rest of a `clock` line: the seconds for this move in overtime, or else the clock.

    An overtime period is there again at every move, so in main time it counts as an increment.
    """
    if not (match := _CLOCK.fullmatch(clock)):
        raise NotationError(f"cannot read the clock {shorten(clock)}")
    own = list(Side).index(side)
    left, in_overtime = int(match[1 + 2 * own]) / 1000, match[2 + 2 * own]
    period = int(match[5]) if int(match[6 + own]) and not in_overtime else 0
    left = with_margin(left + period)
    left = max(left - spent, left * _LEAST_SHARE)
    return (left, None) if in_overtime else (None, Clock(left, period))


class OpenTaflServer:
    """The host's word on the position is final, wherever its rules differ from ours.

    OpenTafl starts the clock without waiting for an engine to load. So time counts from when
    `play` arrived, and from `start_up` seconds earlier if it was waiting when we began to listen.
    """

    def __init__(self, make_seat: SeatMaker, output: TextIO, start_up: float = 0.0) -> None:
        self._make_seat, self._output = make_seat, output
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._table: tuple[Seat, Game] | None = None
        self._unconfirmed: tuple[Game, Move] | None = None  # our last move, and the game before it
        self._refused: dict[str, set[Move]] = {}  # by position
        self._clock = ""
        self._next_line = ""
        self._start_up = start_up
        self._asked_at = 0.0

    def serve(self, source: BinaryIO, greeted: bool = False) -> None:
        """Obey commands until `goodbye` or the end of the input. If `greeted`, say no `hello`."""
        handlers: dict[str, Callable[[str], None]] = {
            "rules": self._rules,
            "position": lambda rest: self._set_up(rest, self._game.turn),
            "side": lambda rest: self._set_up(self._game.position, Side(rest)),
            "clock": self._note_clock,
            "play": self._play,
            "move": self._accepted,
            "error": self._refused_move,
            "opponent-move": self._opponent_move,
            "analyze": self._analyze,
        }
        threading.Thread(target=self._listen, args=(source,), daemon=True).start()
        if not greeted:
            self._say("hello")
        while True:
            line, self._next_line = self._next_line or self._lines.get(), ""
            command, _, rest = line.partition(" ")
            if command == "goodbye":
                break
            try:
                if command in handlers:
                    handlers[command](rest.strip())
            except InputError as error:
                self._say(f"error {-1 if command in ('rules', 'play') else 0} {error}")
        self._leave()

    def _listen(self, source: BinaryIO) -> None:
        began = time.monotonic()
        for line in read_lines(source):
            command, _, rest = line.partition(" ")
            if command.lower() == "play":
                now = time.monotonic()
                self._asked_at = now - self._start_up * (now - began < MARGIN_SECONDS)
            self._lines.put(f"{command.lower()} {rest}")
            if command.lower() in ("finish", "goodbye") and (table := self._table):
                table[0].agent.stop()
            if command.lower() == "goodbye":
                return
        self._lines.put("goodbye")

    def _say(self, line: str) -> None:
        say(self._output, line)

    def _seated(self) -> tuple[Seat, Game]:
        if not self._table:
            raise InputError("the engine has not been sent usable rules")
        return self._table

    @property
    def _seat(self) -> Seat:
        return self._seated()[0]

    @property
    def _game(self) -> Game:
        return self._seated()[1]

    def _leave(self) -> None:
        if self._table:
            self._seat.agent.close()
        self._table, self._unconfirmed, self._refused, self._clock = None, None, {}, ""

    def _rules(self, text: str) -> None:
        self._leave()
        rules = as_opentafl_plays(Rules.from_dict(parse_rules(text)))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            self._table = self._make_seat(rules), Game(rules)
        for warning in caught:
            self._say(f"status {warning.message}")

    def _set_up(self, position: str, turn: Side) -> None:
        self._table = self._seat, arrive(self._game, position, turn)

    def _accepted(self, position: str) -> None:
        self._unconfirmed = None
        self._set_up(position, self._game.turn)

    def _refused_move(self, code: str) -> None:
        if self._unconfirmed and code in _REFUSALS:
            before, move = self._unconfirmed
            self._refused.setdefault(before.position, set()).add(move)
            self._table, self._unconfirmed = (self._seat, before), None

    def _note_clock(self, text: str) -> None:
        read_clock(text, Side.ATTACKERS)
        self._clock = text

    def _opponent_move(self, text: str) -> None:
        move, _, position = text.partition(" ")
        position = position.strip()
        if position == self._game.position:  # it is said again after an error
            return
        with suppress(InputError):  # the position stands in for a move that we cannot make
            self._game.play(move)
        if position:
            self._set_up(position, self._game.turn)

    def _play(self, text: str) -> None:
        side = Side(text)
        # The specification sends the clock just after `play`, and OpenTafl just before.
        with suppress(queue.Empty):
            self._next_line = self._lines.get(timeout=_CLOCK_WAIT_SECONDS)
        if self._next_line.startswith("clock "):
            with suppress(InputError):
                self._note_clock(self._next_line.removeprefix("clock ").strip())
        game = play_on(arrive(self._game, self._game.position, side))
        spent = time.monotonic() - self._asked_at
        self._seat.allow(*read_clock(self._clock, side, spent) if self._clock else (None, None))
        move = self._seat.choose(game, self._refused.get(game.position, ()))
        self._table, self._unconfirmed = (self._seat, game.copy()), (game, move)
        self._game.play(move)
        self._say(f"move {move}")

    def _analyze(self, text: str) -> None:
        if not (match := re.fullmatch(r"(\d{1,4}) +(\d{1,6}(?:\.\d+)?)", text)):
            raise NotationError(f"expected `analyze MOVES SECONDS`, got {shorten(text)}")
        self._seat.allow(max(0.9 * float(match[2]), 0.001))
        agent, game = self._seat.agent, play_on(self._game)
        pairs = [
            f"{'|'.join(map(str, found.line or [found.move]))} {found.value:.3f}"
            for found in agent.analyse(game, max(1, int(match[1])))
        ]
        pairs = pairs or [f"{agent.choose(game)} 0"]
        self._say(f"analysis {len(pairs)} {' '.join(pairs)}")
