"""What the columns of a table of games hold. A result is read only where its sense is known."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tafl_env.core import Reason, Side
from tafl_env.errors import NotationError
from tafl_env.inputs.settings import shorten
from tafl_env.records.formats.tags import RESERVED, TAG_NAME
from tafl_env.records.transcript import MOVE_LIKE, SIDE_CODES, WINNERS, read_ending, read_number

# Words of a header. Those for the winner are in the order of preference.
_MOVES = {"moves", "move list", "moves list", "list of moves", "movelist", "move sequence"}
_MOVES |= {"game moves", "move history", "game record", "record", "notation", "pgn"}
_WINNER = ("winner", "won", "winning", "victor", "result", "outcome")
_LOSER = {  # with how that side lost
    **dict.fromkeys(("resigned", "resigns", "resigner", "resigning", "conceded"), "resigned"),
    **dict.fromkeys(("forfeited", "forfeits", "timed", "flagged"), "forfeited"),
    **dict.fromkeys(("loser", "losing", "lost", "defeated"), "lost"),
}
# Any other word beside those may turn their sense: "expected winner", "lost to".
_NEUTRAL = {"the", "game", "match", "final", "side", "colour", "color", "player", "team", "role"}
_NEUTRAL |= {"name", "by", "who", "out", "of", "party"}
_CAUSE = {"reason", "type", "how", "method", "termination", "ending", "condition"}
_ANOTHER_SIDE = {"first", "turn", "start", "starts", "starting", "move", "as"}
_PARTICULARS = {
    "event",
    "site",
    "date",
    "round",
    "variant",
    "rules",
    "opening",
    "id",
    "elo",
    "table",
}
_PARTICULARS |= {"time", "rated", "year", "tournament", "rating", "count", "length", "plies", "tag"}
_POINTS = {"score", "points", "reward", "value", "label", "success"}
_START = {"start position": "position", "start turn": "turn"}
_VERDICT = re.compile(r"wins?|won|loss|los[et]|[wl]|1 ?[-:] ?0|0 ?[-:] ?1", re.IGNORECASE)
_NO_NAME = re.compile(r"(?:col(?:umn)?|unnamed|field|[a-z])?\W*[0-9]*", re.IGNORECASE)


class Row(NamedTuple):
    cells: list[str]
    line: int

    def __call__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass
class Columns:
    moves: int
    width: int
    results: list[int] = field(default_factory=list)  # the clearest first
    losers: dict[int, str] = field(default_factory=dict)  # those of them that name the loser
    captures: dict[Side, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)
    numbers_unclear: bool = False  # a winner written 0 or 1, or 1 or 2, could be either side
    unclear: dict[int, str] = field(default_factory=dict)  # the names of those that may be results

    def read_results(self, row: Row) -> list[str]:
        """What a row says of its result, in words that `read_ending` knows if they are clear."""
        found: list[str] = []
        for column in (column for column in self.results if row(column)):
            text, numeric = row(column), read_number(row(column)) is not None
            if len(sides := [side for side in Side if row(self.tags.get(side)) == text]) == 1:
                text = sides[0].value
            elif numeric and (self.numbers_unclear or column != self.results[0]):
                text = f"side {text}"
            names_side = (ending := read_ending(text)) and WINNERS.get(ending.code)
            if column in self.losers and (names_side or numeric):
                text = f"{text} {self.losers[column]}"  # a verb of its own comes first, and holds
            if not found or read_ending(text):
                found.append(text)
        return found

    def doubt(self, row: Row) -> str:
        """Why a row's result, which may be in a column of unknown sense, is not read."""
        for column, name in self.unclear.items():
            if row(column) and not any(row(result) for result in self.results):
                return (
                    f"column {column + 1}, {shorten(name)}, has {shorten(row(column))}, which may"
                    " be a result; if so, give a side there, and call the column winner or loser"
                )
        return ""


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+|[0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_moves(cell: str) -> bool:
    return " ".join(_words(cell[:40])) in _MOVES


def is_header(cells: list[str]) -> bool:
    names = (" ".join(_words(cell[:40])) for cell in cells)
    return len(cells) > 1 and any(name in _MOVES or name in (*_WINNER, "loser") for name in names)


def _is_side(cell: str) -> bool:
    """Whether a cell names a side, and does not say what became of it."""
    return [word in SIDE_CODES for word in _words(cell) if word != "the"] == [True]


def _side_in(words: list[str]) -> Side | None:
    short = {"att": "1", "atk": "1", "def": "-1"}
    codes = {(SIDE_CODES | short).get(word) for word in words} - {None}
    return WINNERS[str(codes.pop())] if len(codes) == 1 else None


def _mostly(cells: list[str], count: int) -> bool:
    return 2 * count >= len(cells) > 0


def _holds_results(cells: list[str]) -> bool:
    endings = sum(bool(ending and ending.code) for ending in map(read_ending, cells))
    return _mostly(cells, endings) or -1 in {*map(read_number, cells)} <= {1, 0, -1}


def _name_columns(columns: Columns, names: list[list[str]], values: list[list[str]]) -> None:
    sides = {index: _side_in(words) for index, words in enumerate(names)}
    for index, words in enumerate(names):
        if (side := sides[index]) and {*words} <= {*SIDE_CODES, "player", "name"}:
            columns.tags.setdefault(side.value, index)
    players = {cell for index in columns.tags.values() for cell in values[index]}
    ranks = {}
    for index, words in enumerate(names):
        if index == columns.moves or index in columns.tags.values() or not words:
            continue
        side, tag, cells = sides[index], "-".join(words), values[index]
        sense = {*words} - _NEUTRAL
        has_sides = _holds_results(cells) or bool(players & {*cells})
        if side and ({"captures", "capture", "caps", "kills"} & sense or "by" in words):
            columns.captures[side] = index
        elif sense and sense <= {*_WINNER} and (has_sides or words[-1] != "by"):
            ranks[index] = len(words), min(map(_WINNER.index, sense))
        elif len(sense) == 1 and sense <= {*_LOSER} and (has_sides or sense == {"loser"}):
            ranks[index], columns.losers[index] = (len(words), len(_WINNER)), _LOSER[sense.pop()]
        elif words == ["ending"] and {*cells} <= {*Reason}:
            columns.tags["ending"] = index
        elif (_CAUSE & sense or words[-1] == "by") and "termination" not in columns.tags:
            columns.tags["termination"] = index
        elif side and sense - {*SIDE_CODES} in ({"elo"}, {"rating"}):
            columns.tags[f"{side}-elo"] = index
        elif " ".join(words) in _START:
            columns.tags[_START[" ".join(words)]] = index
        elif tag not in RESERVED and TAG_NAME.fullmatch(tag):
            columns.tags[tag] = index
    columns.results = sorted(ranks, key=ranks.__getitem__)
    if columns.results:
        numbers = {*map(read_number, values[first := columns.results[0]])}
        columns.numbers_unclear = first in columns.losers or numbers in ({0, 1}, {1, 2}, {0, 1, 2})


def _may_be_results(words: set[str], cells: list[str]) -> bool:
    """By its name, or because two or three values recur in it, in whatever language."""
    if words & {*_WINNER, *_LOSER, *_POINTS, "win"} or _mostly(cells, sum(map(_stops, cells))):
        return True
    return not words & _PARTICULARS and 2 <= len({*cells}) <= min(3, len(cells) - 1)


def _stops(cell: str) -> bool:
    return bool((ending := read_ending(cell)) and ending.stop)


def _sift_unnamed(columns: Columns, titles: list[str], values: list[list[str]]) -> list[int]:
    """The columns that are results by their contents alone. Those that only may be are noted."""
    taken = {columns.moves, *columns.results, *columns.captures.values()}
    seats = [columns.tags[side] for side in Side if side in columns.tags]
    players, likely = {cell for index in seats for cell in values[index]}, []
    nameless = all(map(_NO_NAME.fullmatch, titles))
    for index, (title, cells) in enumerate(zip(titles, values, strict=True)):
        words = {*_words(title)}
        if index in (*taken, *seats) or words & _ANOTHER_SIDE or words - _NEUTRAL == {"my"}:
            continue
        bare = any(_is_side(cell) or read_number(cell) is not None for cell in cells)
        # "Black won" says what it means, unless its header speaks of some other result.
        plain = nameless or not (bare or words & {*_WINNER, *_LOSER})
        hints = sum(cell in players or bool(_VERDICT.fullmatch(cell)) for cell in cells)
        if _holds_results(cells) and plain:
            likely.append(index)
        elif _holds_results(cells) or _mostly(cells, hints) or _may_be_results(words, cells):
            columns.unclear[index] = title
    return likely


def find_columns(header: Row | None, rows: list[Row]) -> Columns:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    known = header is not None and is_header(header.cells)
    if header and not known and 2 * sum(map(bool, header.cells)) <= width:
        header = None  # a title
    width = max(width, len(header.cells) if header else 0)
    titles = [header(index) if header else "" for index in range(width)]
    values = [[cell for row in rows if (cell := row(index))] for index in range(width)]
    lengths = [sum(len(MOVE_LIKE.findall(cell)) for cell in column) for column in values]
    named = [index for index, title in enumerate(titles) if names_moves(title)]
    if any(lengths) or not named:
        empty = [i for i, column in enumerate(values) if not any(map(str.isdigit, column))]
        if not (any(lengths) or empty[:1] == [0]):
            raise NotationError(f"line {rows[0].line}: the row has no column of moves")
        named = [lengths.index(max(lengths))]
    columns = Columns(named[0], width)
    if nameless := all(map(_NO_NAME.fullmatch, titles)):
        if width > 2 and all({*map(read_number, values[index])} - {None} for index in (1, 2)):
            columns.captures = {Side.ATTACKERS: 1, Side.DEFENDERS: 2}
    else:
        _name_columns(columns, [*map(_words, titles)], values)
    likely = _sift_unnamed(columns, titles, values)
    if not columns.results:
        if len(likely) > 1:
            raise NotationError(
                f"line {rows[0].line}: columns {likely[0] + 1} and {likely[1] + 1} could each be"
                " the result; add a header that calls one of them winner"
            )
        usual = [3] if nameless and columns.captures and columns.moves == 0 else []
        columns.results = likely or usual
        columns.tags = {tag: at for tag, at in columns.tags.items() if at not in columns.results}
    return columns
