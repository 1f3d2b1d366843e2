"""What a file says of a game, not yet checked by play. Each format's reader yields these."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from tafl_env.core import Side
from tafl_env.inputs.settings import shorten
from tafl_env.records.remarks import joined

# OpenTafl's codes for a result. "?" is none.
WINNERS = {"1": Side.ATTACKERS, "-1": Side.DEFENDERS, "0": None}
SIDE_CODES = {
    **dict.fromkeys(("attackers", "attacker", "black"), "1"),
    **dict.fromkeys(("defenders", "defender", "white"), "-1"),
}
# The words with which people end a game, by what each says.
_NO_WINNER = {
    **dict.fromkeys(("draw", "drawn", "tie", "tied", "1/2-1/2", "1\u20442-1\u20442"), "0"),
    **dict.fromkeys(("ongoing", "unfinished", "*", "?"), "?"),
}
_WINS = {"win", "wins", "won", "victory"}
_LOSES = {
    **dict.fromkeys(("---", "resign", "resigns", "resigned"), "resignation"),
    **dict.fromkeys(("timeout", "timed", "forfeit", "forfeits", "forfeited"), "forfeit"),
    **dict.fromkeys(("lose", "loses", "lost"), ""),
}
_CAUSES = {"resignation": "resignation", "time": "forfeit"}
_FILLERS = {"result", "winner", "the", "game", "by", "on", "for", "out", "agreed", "agreement"}
_ENDING_WORDS = {*SIDE_CODES, *_NO_WINNER, *_WINS, *_LOSES, *_CAUSES, *_FILLERS, "repetition"}

_SQUARE = "[a-z][0-9]{1,2}"
_DASH = r"(?:->|[-\u2010-\u2014\u2212\u2192])"
TURN_NUMBER = re.compile(r"(?<![^\s,;])[0-9]++(?:[.):]++|(?=[\s,;]))|\.{2,}|\u2026")
FIRST_TURN = re.compile(r"\s*+1[.):]")
MOVE_LIKE = re.compile(
    rf"(?<![a-z0-9])[kt]?{_SQUARE}\s*+{_DASH}?\s*+{_SQUARE}(?![0-9a-wyz])", re.IGNORECASE
)
_SPACED_MOVE = re.compile(rf"(?<![\w/-])([kt]?{_SQUARE})\s*+{_DASH}\s*+({_SQUARE})", re.IGNORECASE)
_SPACED_CAPTURE = re.compile(rf"(?<=[0-9])\s*+[x\u00d7]\s*+(?=[kt]?{_SQUARE})", re.IGNORECASE)
_NAMES_A_SQUARE = re.compile(r"\b[a-z][0-9]{1,2}\b", re.IGNORECASE)
_WORD = re.compile(r"""[^\s,;"'\[\]]+""")
_PLAIN_MOVES = re.compile(
    rf"(?: *+(?:[0-9]++\. )?K?{_SQUARE}-?{_SQUARE}(?:[x/]K?{_SQUARE})*+"
    r"(?= *+\Z| (?:[0-9]++\.|K?[a-s][0-9])))++"
)
COMMENT = re.compile(r"\{([^{}]*+)\}")


class Word(NamedTuple):
    text: str
    line: int


class Ending(NamedTuple):
    code: str  # a key of `WINNERS`, "?" for an unfinished game, or nothing if it names no result
    stop: str  # "resignation", "forfeit" or nothing


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().strip(".:!()")


def words_of(text: str) -> list[str]:
    """The moves and other words of a text, without the turns' numbers."""
    text = _SPACED_MOVE.sub(r"\1-\2", TURN_NUMBER.sub(" ", text))
    return _WORD.findall(_SPACED_CAPTURE.sub("x", text))


def read_ending(text: str) -> Ending | None:
    """The sense of words such as "White", "Black won on time" or "resigned". None for others."""
    words = [plain for word in _WORD.findall(text) if (plain := _plain(word))]
    if not _ENDING_WORDS.issuperset(words):
        return None
    code = stop = side = ""
    for word in words:
        if word in SIDE_CODES:
            side = SIDE_CODES[word]
        elif side and (word in _WINS or word in _LOSES):
            code = code or (side if word in _WINS else str(-int(side)))
        code = code or _NO_WINNER.get(word, "")
        stop = stop or _LOSES.get(word) or _CAUSES.get(word, "")
    return Ending(code or side, stop) if code or side or stop else None


def continues_game(line: str) -> bool:
    """Whether a line without a move still belongs to a game: as its ending, or as a slip."""
    numbered = TURN_NUMBER.match(line) and not FIRST_TURN.match(line)
    return bool(numbered or _NAMES_A_SQUARE.search(line) or read_ending(line))


def read_number(text: str) -> float | None:
    """A number as a spreadsheet may write it."""
    try:
        number = float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@dataclass(kw_only=True)
class Line:
    """The moves of a game or of a side line."""

    moves: list[Word] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)  # by the number of moves before it
    marks: dict[int, str] = field(default_factory=dict)  # the same, where they stand apart
    branches: list[tuple[int, "Line"]] = field(default_factory=list)  # after so many moves

    def add_comment(self, text: str) -> None:
        if text:
            self.comments[len(self.moves)] = joined(self.comments.get(len(self.moves), ""), text)

    def branch(self, after: int) -> "Line":
        self.branches.append((after, line := Line()))
        return line


@dataclass
class Transcript(Line):
    line: int  # where the game begins in its file
    tags: dict[str, str] = field(default_factory=dict)
    results: list[str] = field(default_factory=list)  # as given beside the moves, in any words
    doubt: str = ""  # why a result that may be there has not been read
    closing: list[str] = field(default_factory=list)  # the words after the last move
    lists_captures: bool = False  # a move with no capture written claims to take nothing
    capture_counts: dict[Side, float] = field(default_factory=dict)  # by the side that made them
    variant: str = ""  # the one that its format implies
    fault: Word | None = None

    def add_moves(self, text: str, line: int) -> None:
        """Read moves of the main line, with their comments in braces and their ending."""
        for index, part in enumerate(COMMENT.split(text) if "{" in text else [text]):
            if index % 2:
                self.add_comment(part.strip())
                line += part.count("\n")
            else:
                self._add_words(part, line)

    def _add_words(self, text: str, line: int) -> None:
        if not self.closing and (plain := _PLAIN_MOVES.match(text)):  # for speed alone
            self.moves += [Word(word, line) for word in plain[0].split() if word[-1] != "."]
            self.lists_captures |= "x" in plain[0]
            text = text[plain.end() :]
        for word in words_of(text) if text else ():
            if _plain(word) in _ENDING_WORDS:
                self.closing.append(word)
            elif word := word.strip("."):
                if self.closing and not self.fault:
                    ending = read_ending(" ".join(self.closing))
                    if ending and MOVE_LIKE.search(word):
                        self.fail(f"{shorten(word)} follows the {ending.stop or 'result'}", line)
                    elif not ending:
                        self.moves += [Word(stray, line) for stray in self.closing]
                        self.closing = []
                self.moves.append(Word(word, line))
                self.lists_captures |= "x" in word.lower()

    def fail(self, message: str, line: int) -> None:
        self.fault = self.fault or Word(message, line)
