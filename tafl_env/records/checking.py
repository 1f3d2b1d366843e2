"""Plays a transcript through, and so turns it into a record or an error."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile

import numpy as np

from tafl_env import engine
from tafl_env.core import Outcome, Piece, Reason, Side, decode_square
from tafl_env.errors import InputError, NotationError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten
from tafl_env.kernels.state import Position
from tafl_env.records.formats.otg import MAX_LISTED_CAPTURES
from tafl_env.records.formats.tags import RESERVED, rules_in
from tafl_env.records.kernels import play_moves
from tafl_env.records.record import GameRecord
from tafl_env.records.side_lines import SideLines, Written, parse_word, texts_of
from tafl_env.records.transcript import WINNERS, Ending, Transcript, read_ending, read_number
from tafl_env.rules import Rules

_built_in = lru_cache(Rules.load)
# People's games go on past these endings: each has the switch that lifts it.
_LIMITS: dict[Reason, dict[str, object]] = {
    Reason.REPETITION: {"repetition": "ignored"},
    Reason.QUIET_LIMIT: {"quiet_limit": 0},
}


@dataclass
class Reading:
    """What checking one game of a file found. It has either a `record` or an `error`."""

    line: int
    record: GameRecord | None = None
    error: InputError | None = None
    wrong_captures: str = ""  # the first move whose written captures are not what it takes
    wrong_result: str = ""
    wrong_lines: str = ""  # the first side line that cannot be played; it is kept as a comment
    past_repetition: bool = False  # the record's rules then ignore repetition
    past_quiet_limit: bool = False  # they then have none

    @property
    def faults(self) -> list[str]:
        found = self.error, self.wrong_captures, self.wrong_result, self.wrong_lines
        return [str(fault) for fault in found if fault]

    @property
    def doubt(self) -> str:
        """What of a legal game has not been read as it was written."""
        return self.wrong_result or self.wrong_lines

    @property
    def flawless(self) -> bool:
        return not (self.faults or self.past_repetition or self.past_quiet_limit)


@lru_cache(maxsize=64)
def _lifting(rules: Rules, name: str, *limits: Reason) -> Rules:
    changes = {key: value for limit in limits for key, value in _LIMITS[limit].items()}
    return rules.replace(name=name, **changes)


def without_limits(rules: Rules) -> Rules:
    """The rules with no ending by repetition or quiet play. A record that has gone past those
    is still a game of its variant, and this is equal for the two."""
    return _lifting(rules, rules.name, *_LIMITS)


def _rules_for(transcript: Transcript, given: Rules | None, override: bool) -> list[Rules]:
    """The rules that the game may have been played under, the likeliest first."""
    if not (override and given) and (carried := rules_in(transcript.tags)):
        return carried
    if given is None and not transcript.variant:
        raise NotationError("the game does not name its rules; say which variant it is")
    return [given or _built_in(transcript.variant)]


def _read_result(text: str) -> Ending | None:
    number = read_number(text)
    return Ending(str(int(number)), "") if number in (1, 0, -1) else read_ending(text)


def _claims(transcript: Transcript) -> tuple[Ending, str]:
    """All that the record says of its result, and what is wrong with that, if anything."""
    texts = [transcript.tags.get("result"), *transcript.results, " ".join(transcript.closing)]
    endings = {text: _read_result(text) for text in texts if text}
    codes = [ending.code for ending in endings.values() if ending and ending.code]
    stops = [ending.stop for ending in endings.values() if ending and ending.stop]
    decided, fault = [code for code in codes if code != "?"], ""
    if unread := [text for text, ending in endings.items() if not ending]:
        fault = (
            f"the result {shorten(unread[0])} does not say which side won; write Black, White,"
            " Draw or Ongoing"
        )
    elif len(set(decided)) > 1:
        fault = f"it has two results: {' and '.join(map(shorten, endings))}"
    return Ending([*decided, *codes, "?" if unread else ""][0], [*stops, ""][0]), fault


def _stated_result(transcript: Transcript, claim: Ending, to_move: Side) -> Outcome | None:
    """The result that the record gives, with the likeliest reason where it gives none."""
    ending = transcript.tags.get("ending") or claim.stop
    if ending == Reason.PLY_LIMIT:
        return Outcome(None, Reason.PLY_LIMIT)
    if claim.code not in WINNERS:
        # A line that holds nothing but "timeout" is a game that never began.
        stopped = claim.stop and transcript.moves and not claim.code
        return Outcome(to_move.opponent, Reason(claim.stop)) if stopped else None
    if ending not in tuple(Reason):
        termination = transcript.tags.get("termination", "")
        on_time = re.search(r"\btime|forfeit", termination, re.IGNORECASE)
        ending = "agreement" if claim.code == "0" else "forfeit" if on_time else "resignation"
    return Outcome(WINNERS[claim.code], Reason(ending))


def _captures(position: Position) -> Iterator[tuple[int, dict[str, int]]]:
    """Each move that captured, counted from 0, with the pieces that it took by their squares."""
    heights = np.append(position["history"]["fallen"][: position["ply"]], position["fallen"])
    squares = position["fallen_squares"][: heights[-1]].tolist()
    pieces = position["fallen_pieces"][: heights[-1]].tolist()
    for ply in np.flatnonzero(np.diff(heights)).tolist():
        fallen = range(heights[ply], heights[ply + 1])
        yield ply, {str(decode_square(squares[index])): pieces[index] for index in fallen}


def _capture_fault(transcript: Transcript, moves: list[Written], position: Position) -> str:
    """How the captures written after a move differ from those it made. The king's is optional."""
    captures = dict(_captures(position))
    claims = (ply for ply, move in enumerate(moves) if move.squares or move.total)
    for ply in sorted({*captures, *claims}):
        taken, (_, _, _, squares, total) = captures.get(ply, {}), moves[ply]
        soldiers = {square for square, piece in taken.items() if piece != Piece.KING}
        complete = soldiers <= squares or len(squares) == MAX_LISTED_CAPTURES
        right = total in (len(taken), len(soldiers)) if total else squares <= {*taken} and complete
        if not right:
            (text, line), made = transcript.moves[ply], ", ".join(sorted(taken)) or "nothing"
            return f"line {line}, move {ply + 1}: {text} takes {made} under these rules"
    return ""


def _count_fault(transcript: Transcript, game: Game) -> str:
    """How a row's totals differ from the captures made. A square written twice may count twice."""
    for side, stated in transcript.capture_counts.items():
        start, end = game.start[0], game.position
        letter = "T" if side is Side.ATTACKERS else "t"
        made = start.count(letter) - end.count(letter)
        own = transcript.moves[side is not game.start[1] :: 2]
        with_king = made + (side is Side.ATTACKERS and not game.king)
        if stated not in (made, with_king, sum(move.text.lower().count("x") for move in own)):
            return f"line {transcript.line}: the {side} capture {made}, not {stated:g}"
    return ""


def _play_through(transcript: Transcript, start: Game) -> Reading:
    reading = Reading(transcript.line)
    parsed = (parse_word(word.text) for word in transcript.moves)
    moves = list(filter(None, takewhile(bool, parsed)))
    position, codes = engine.position_of(start), np.array([move.code for move in moves], np.int64)
    play_moves(position, engine.tables_of(start.rules), codes)
    game = engine.game_at(start, position)
    outcome = game.outcome
    if (ply := game.ply) < len(transcript.moves):
        if outcome and outcome.reason in _LIMITS:
            return _play_past(outcome.reason, transcript, start)
        text, line = transcript.moves[ply]
        try:
            game.play(moves[ply].move if ply < len(moves) else text)
        except InputError as error:
            return replace(reading, error=type(error)(f"line {line}, move {ply + 1}: {error}"))
    if transcript.lists_captures:
        reading.wrong_captures = _capture_fault(transcript, moves, position)
    reading.wrong_captures = reading.wrong_captures or _count_fault(transcript, game)
    claim, fault = _claims(transcript)
    stated = _stated_result(transcript, claim, game.turn)
    fault = fault or ("" if outcome or stated else transcript.doubt)
    reading.wrong_result = fault and f"line {transcript.line}: {fault}"
    if stated and outcome and stated.winner != outcome.winner:
        if outcome.reason in _LIMITS:
            return _play_past(outcome.reason, transcript, start)
        said = f"a win for the {stated.winner}" if stated.winner else "a draw"
        reading.wrong_result = f"line {transcript.line}: recorded as {said}, but {outcome}"
    tags = {key: value for key, value in transcript.tags.items() if key not in RESERVED}
    comments = texts_of(transcript, moves)
    if transcript.tags.get("start-comment"):
        comments[0] = transcript.tags["start-comment"]
    played = [move.move for move in moves]
    reading.record = GameRecord(game.rules, *game.start, played, tags, comments, outcome or stated)
    if transcript.branches:
        lines = SideLines(reading.record, transcript, game)
        reading.record, reading.wrong_lines = reading.record.with_tree(lines.root), lines.fault
    return reading


def _play_past(limit: Reason, transcript: Transcript, start: Game) -> Reading:
    """Sites count repetitions in different ways, and the quiet limit is our own."""
    rules = _lifting(start.rules, start.rules.name, limit)
    reading = _play_through(transcript, Game(rules, *start.start))
    reading.past_repetition |= limit is Reason.REPETITION
    reading.past_quiet_limit |= limit is Reason.QUIET_LIMIT
    return reading


def check(transcript: Transcript, rules: Rules | None, override: bool) -> Reading:
    if transcript.fault:
        message, line = transcript.fault
        return Reading(transcript.line, error=NotationError(f"line {line}: {message}"))
    start = transcript.tags.get("position") or None, transcript.tags.get("turn") or None
    readings = []
    try:
        for candidate in _rules_for(transcript, rules, override):
            readings.append(_play_through(transcript, Game(candidate, *start)))
            if readings[-1].flawless:
                break
    except InputError as error:
        return Reading(transcript.line, error=type(error)(f"line {transcript.line}: {error}"))
    return min(readings, key=lambda reading: (not reading.flawless, bool(reading.error)))
