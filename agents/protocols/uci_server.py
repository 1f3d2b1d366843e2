"""`tafl engine --protocol uci`: one of our agents as a UCI engine, as TaflZero is one."""

import math
import re
import threading
import time
from collections.abc import Callable, Collection
from typing import BinaryIO, TextIO

from agents.alphabeta.kernels.state import MAX_DEPTH
from agents.base import Candidate
from agents.protocols import uci
from agents.protocols.process import read_lines
from agents.protocols.seat import Clock, Seat, SeatMaker, play_on, say, with_margin
from agents.search.kind import DAY_SECONDS
from tafl_env import Game, InputError, Move, NotationError, Rules, Side, engine
from tafl_env.inputs.settings import shorten

_MAX_LINES = 1000
_MAX_COUNT = 10**12
_COLOURS = {Side.DEFENDERS: "w", Side.ATTACKERS: "b"}
_NUMBERS = ("nodes", "depth", "movetime", "wtime", "btime", "winc", "binc", "movestogo")
_ENDLESS = ("infinite", "ponder")
_CENTIPAWNS = 400  # for each unit of atanh(value), which makes a soldier about 100
_SUREST = 0.9999
_STOP_INTERVAL = 0.005


def _number(key: str, words: list[str], highest: int = _MAX_COUNT) -> int:
    """A clock that has run out may be negative, and counts as 0."""
    text = " ".join(words)
    if not (re.fullmatch("-?[0-9]{1,19}", text) and int(text) <= highest):
        raise NotationError(f"{key} needs a whole number up to {highest}, not {shorten(text)}")
    return max(int(text), 0)


def _read_go(words: list[str]) -> dict[str, list[str]]:
    """The words after each of its keywords. Moves and numbers hold a digit, and keywords do not."""
    parts: dict[str, list[str]] = {}
    key = ""
    for word in words:
        if word.isalpha() and (key not in _NUMBERS or parts[key]):
            key = word
            parts[key] = []
        else:
            parts.setdefault(key, []).append(word)
    return parts


def _clock_of(numbers: dict[str, int], side: Side) -> Clock | None:
    own = _COLOURS[side]
    if numbers.keys().isdisjoint({"wtime", "btime"}):
        return None
    if f"{own}time" not in numbers:
        raise NotationError(f"the {side} are to move, and their clock is {own}time")
    left, increment = numbers[f"{own}time"] / 1000, numbers.get(f"{own}inc", 0) / 1000
    return Clock(with_margin(left), increment, numbers.get("movestogo") or None)


class UciServer:
    """Searches in a thread, so that it can answer `isready` and `stop` meanwhile."""

    def __init__(self, make_seat: SeatMaker, rules: Rules, name: str, output: TextIO) -> None:
        self._make_seat, self._rules, self._name, self._output = make_seat, rules, name, output
        self._seat = make_seat(rules)
        self._limits: dict[str, int] = {}  # those that the seat was built with
        self._game: Game | None = Game(rules)  # None after a position that could not be read
        self._lines = 1
        self._search: threading.Thread | None = None
        self._released = threading.Event()  # an infinite search answers only when this is set
        self._saying = threading.Lock()

    def serve(self, source: BinaryIO) -> None:
        """Obey commands until `quit` or the end of the input."""
        handlers: dict[str, Callable[[list[str]], None]] = {
            "uci": self._identify,
            "isready": lambda _: self._say("readyok"),
            "ucinewgame": lambda _: self._position(["startpos"]),
            "setoption": self._set_option,
            "position": self._position,
            "go": self._go,
            "stop": lambda _: self._stop(),
            "ponderhit": lambda _: self._stop(),
        }
        try:
            for command, *words in filter(None, map(str.split, read_lines(source))):
                if command == "quit":
                    self._stop()
                    self._say("bye")
                    return
                try:
                    if command not in handlers:
                        raise NotationError(f"unknown command {shorten(command)}")
                    handlers[command](words)
                except InputError as error:
                    self._say(f"info string error: {error}")
            if self._search and self._released.is_set():
                self._search.join()
        finally:
            self._stop()
            self._seat.agent.close()

    def _say(self, line: str) -> None:
        with self._saying:
            say(self._output, line)

    def _identify(self, words: list[str]) -> None:
        self._say(f"id name {self._name}")
        self._say("id author the tafl-rl project")
        self._say(f"option name MultiPV type spin default 1 min 1 max {_MAX_LINES}")
        self._say("uciok")

    def _set_option(self, words: list[str]) -> None:
        if [word.lower() for word in words[:3]] != ["name", "multipv", "value"]:
            raise NotationError("the one option is MultiPV; the agent's spec names its model")
        self._lines = _number("value", words[3:], _MAX_LINES) or 1

    def _position(self, words: list[str]) -> None:
        self._stop()
        self._game = None
        end = words.index("moves") if "moves" in words else len(words)
        if words[:end] == ["startpos"]:
            game = Game(self._rules)
        elif words[:1] == ["fen"]:
            game = uci.read_fen(words[1:end], self._rules)
        else:
            raise NotationError("expected `position startpos` or `position fen FEN`, then `moves`")
        for move in words[end + 1 :]:
            (game := play_on(game)).play(move)
        self._game = play_on(game)

    def _go(self, words: list[str]) -> None:
        self._stop()
        parts = _read_go(words)
        try:
            if not (game := self._game) or game.outcome:
                raise InputError("the game is over" if game else "there is no position")
            numbers = {key: _number(key, parts[key]) for key in _NUMBERS if key in parts}
            clock, wanted = _clock_of(numbers, game.turn), parts.get("searchmoves", [])
            for move in wanted:
                engine.check_move(game, move)
            self._limit({key: max(numbers[key], 1) for key in ("nodes", "depth") if key in numbers})
        except InputError as error:
            self._say(f"info string error: {error}")
            self._say("bestmove (none)")
            return
        seat, endless = self._seat, any(word in parts for word in _ENDLESS)
        known = {*_NUMBERS, *_ENDLESS, "searchmoves"} - {*self._limits} | {*seat.heeds}
        for key in sorted(parts.keys() - known):
            self._say(f"info string ignored: this agent has no {key or ' '.join(parts[key])}")
        seconds: float | None = DAY_SECONDS if endless or seat.heeds else None
        if "movetime" in numbers:
            seconds = min(max(numbers["movetime"], 1) / 1000, DAY_SECONDS)
        seat.allow(seconds, clock)
        if endless:
            self._released.clear()
        refused = {*game.legal_moves()} - {*map(Move.parse, wanted)} if wanted else set()
        self._search = threading.Thread(target=self._think, args=(seat, game, refused))
        self._search.start()

    def _limit(self, limits: dict[str, int]) -> None:
        if "depth" in limits:
            limits["depth"] = min(limits["depth"], MAX_DEPTH)
        if limits != self._limits:
            self._seat.agent.close()
            self._seat, self._limits = self._make_seat(self._rules, limits), limits

    def _answer(
        self, seat: Seat, game: Game, refused: Collection[Move]
    ) -> tuple[Move, list[Candidate]]:
        analyses = seat.explains and not refused and (self._lines > 1 or not seat.clock)
        if analyses and (found := seat.agent.analyse(game, self._lines)):
            return found[0].move, found
        move = seat.choose(game, refused)
        expected = seat.agent.expectation(game)
        return move, [expected] if expected and expected.move == move else []

    def _think(self, seat: Seat, game: Game, refused: Collection[Move]) -> None:
        began, answer = time.monotonic(), "(none)"
        try:
            move, found = self._answer(seat, game, refused)
            answer = uci.write_move(move)
            for place, candidate in enumerate(found, 1):
                self._report(candidate, place, time.monotonic() - began)
            if not found:
                self._say(f"info time {round((time.monotonic() - began) * 1000)} pv {answer}")
        except InputError as error:
            self._say(f"info string error: {error}")
        finally:
            self._released.wait()
            self._say(f"bestmove {answer}")

    def _report(self, found: Candidate, place: int, seconds: float) -> None:
        agent, line = self._seat.agent, found.line or (found.move,)
        nodes = getattr(agent, "simulations", None) or getattr(agent, "nodes", 0)
        score = round(_CENTIPAWNS * math.atanh(min(max(found.value, -_SUREST), _SUREST)))
        self._say(
            f"info depth {len(line)} {f'multipv {place}' if self._lines > 1 else ''}"
            f" score cp {score} nodes {nodes} time {round(seconds * 1000)}"
            f" speed {round(nodes / max(seconds, 0.001))} pv {' '.join(map(uci.write_move, line))}"
        )

    def _stop(self) -> None:
        self._released.set()
        while self._search and self._search.is_alive():
            self._seat.agent.stop()  # it reaches only a search that has begun, so it is repeated
            self._search.join(_STOP_INTERVAL)
