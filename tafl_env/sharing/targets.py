"""`save_as`: a file's suffix names its format."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.inputs.files import write_atomically
from tafl_env.inputs.settings import shorten
from tafl_env.records import GameRecord, format_pgn, format_record
from tafl_env.records.formats.tables import format_table
from tafl_env.records.saving import write_games
from tafl_env.sharing.diagram import board_svg
from tafl_env.sharing.page import listed, replay_page

PICTURES = (".gif", ".svg", ".png")  # each of one game
SUFFIXES = (".otg", ".pgn", ".csv", ".html", *PICTURES)


def suffix_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise InputError(f"{shorten(Path(path).name)} should end in one of {', '.join(SUFFIXES)}")
    return suffix


def _picture(suffix: str, record: GameRecord) -> bytes | str:
    if suffix == ".svg":
        return f"{board_svg(record.to_game())}\n"
    from tafl_env.sharing import pictures  # pygame is slow to import

    return pictures.gif_of(record) if suffix == ".gif" else pictures.png_of(record.to_game())


def save_as(path: str | os.PathLike[str], subject: Game | GameRecord | Iterable[GameRecord]) -> int:
    """Write games in the format of the suffix, in place of any file there, and say how many.

    A picture holds the first game: a GIF its main line, an SVG or a PNG its last position.
    """
    suffix = suffix_of(path)
    records = listed(GameRecord.from_game(subject) if isinstance(subject, Game) else subject)
    if not records:
        raise InputError(f"there is no game to save as {path}")
    if suffix in PICTURES:
        write_atomically(path, _picture(suffix, records[0]))
        return 1
    if suffix == ".html":
        write_atomically(path, replay_page(records))
    elif suffix == ".csv":
        if any(record.comments or record.side_moves for record in records):
            warnings.warn("CSV holds no comments or side lines; .otg and .pgn do", stacklevel=2)
        write_games(path, *format_table(records))
    else:
        write_games(path, map(format_pgn if suffix == ".pgn" else format_record, records))
    return len(records)
