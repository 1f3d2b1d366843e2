"""Reading files of games. docs/formats.md gives the formats."""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

from tafl_env.errors import NotationError
from tafl_env.inputs.files import read_text
from tafl_env.inputs.settings import shorten
from tafl_env.records.checking import Reading, check
from tafl_env.records.formats import bologna, move_lists, otg, pgn, tables
from tafl_env.records.record import GameRecord
from tafl_env.records.transcript import COMMENT, MOVE_LIKE, Transcript
from tafl_env.rules import Rules

MAX_RECORD_BYTES = 64 * 1024 * 1024
HEAD_BYTES = 64 * 1024  # enough to tell a file's format
_FORMATS = "The formats are .otg, PGN, CSV, lists of moves such as d1-d3, and Bologna contest logs"


def _scan(text: str, is_legal: Callable[[Transcript], bool]) -> Iterator[Transcript]:
    if bologna.recognises(text):
        return bologna.scan(text)
    if pgn.has_tags(text):
        return pgn.scan(text)
    if otg.names_its_game(text):
        return otg.scan(text)
    bare = COMMENT.sub(" ", text)
    if delimiter := tables.delimiter_of(bare):
        return tables.scan(text, delimiter)
    if otg.recognises(bare):
        return otg.scan(text)
    return pgn.scan(text) if pgn.recognises(bare) else move_lists.scan(text, is_legal)


def _unknown_format(text: str) -> str:
    """Why a file is in none of the formats, going by its start. Nothing if it may be in one."""
    with suppress(ValueError, RecursionError):
        if text.lstrip()[:1] in "{[" and json.JSONDecoder().raw_decode(text.lstrip())[0]:
            return "is JSON, which is not a format that tafl-rl reads games from"
    head = text.lstrip()[:HEAD_BYTES]
    if otg.names_its_game(head):
        return ""
    with suppress(NotationError):  # the whole text will raise it again, with the right line
        games = list(_scan(head, lambda _: True))
        words = [word.text for game in games for word in game.moves]
        if not words and (faults := [game.fault.text for game in games if game.fault]):
            return f"holds no games: {faults[0]}"
        others = [word for word in words if not MOVE_LIKE.search(word)]
        if 2 * len(others) > len(words):
            return f"holds no games: it has {shorten(others[0])} where a move should be"
    return ""


def check_text(text: str, rules: Rules | None = None, override: bool = False) -> Iterator[Reading]:
    """Play through each game in `text`, and go on after a bad one.

    `rules` serve the games that carry none or, with `override`, every game.
    """
    for transcript in _scan(text, lambda trial: not check(trial, rules, override).error):
        yield check(transcript, rules, override)


def check_records(
    path: str | os.PathLike[str], rules: Rules | str | None = None, override: bool = False
) -> Iterator[Reading]:
    """`check_text` for a file. Text in no known format is one error; an empty file is none."""
    text = read_text(path, MAX_RECORD_BYTES)
    if cause := _unknown_format(text):
        raise NotationError(f"{path} {cause}. {_FORMATS}")
    found = False
    try:
        for reading in check_text(text, None if rules is None else Rules.load(rules), override):
            found = True
            yield reading
    except NotationError as error:
        raise NotationError(f"{path}, {error}") from None
    if text.strip() and not found:
        raise NotationError(f"{path} holds no games. {_FORMATS}")


def read_records(
    path: str | os.PathLike[str], rules: Rules | str | None = None
) -> list[GameRecord]:
    """The games in a file of any of the formats. `rules` serve those that have none.

    The first game that is malformed or illegal raises an error that names its line and move.
    """
    records: list[GameRecord] = []
    doubts: list[str] = []
    for reading in check_records(path, rules):
        if reading.error:
            raise type(reading.error)(f"{path}, {reading.error}")
        records += filter(None, [reading.record])
        doubts += filter(None, [reading.doubt])
    warn_of_doubts(path, doubts)
    return records


def warn_of_doubts(path: str | os.PathLike[str], doubts: list[str]) -> None:
    """No result or side line is left unread in silence."""
    if doubts:
        more = f" ({len(doubts)} games have such faults; `tafl replay` lists them)"
        warnings.warn(f"{path}, {doubts[0]}{more * (len(doubts) > 1)}", stacklevel=3)
