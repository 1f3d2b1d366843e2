"""The share menu: a game or a position as a file for someone else, or on the clipboard."""

import os
import webbrowser
from dataclasses import replace
from functools import partial
from pathlib import Path

import pygame

from agents.specs import without_folders
from play.screens.base import Host
from play.screens.menus.dialogs import Command, Dialog, Menu, Waiting
from play.screens.menus.prompt import Prompt
from play.state.library.setup import position_text
from play.state.session import TITLE
from play.state.store import free_file, plain_name
from play.state.tasks import in_background
from play.ui.controls import Action
from tafl_env import Game, GameRecord, InputError, Side
from tafl_env.records import format_pgn, format_record
from tafl_env.rules.layouts import Grid
from tafl_env.sharing import save_as

_GAME_FILES = {
    ".html": "A web page that replays the game",
    ".gif": "An animated GIF",
    ".pgn": "PGN, for tafl sites",
    ".otg": "An OpenTafl file",
    ".csv": "CSV, without lines or comments",
}
_PICTURES = {".png": "This position as a PNG picture", ".svg": "This position as an SVG drawing"}
_VIEWED = (".html", ".gif", *_PICTURES)  # in a browser; for the rest it is the folder that opens
_LONGEST_PATH = 1000


def copy_position(app: Host, board: Grid, turn: Side) -> None:
    pygame.scrap.put_text(position_text(board, turn))
    app.notify("The position is copied. Ctrl+V pastes it, here or in another window.")


def copy_game(app: Host, record: GameRecord) -> None:
    pygame.scrap.put_text(format_record(_for_others(record)))
    app.notify("The game is copied, in OpenTafl's notation.")


def _copy_pgn(app: Host, record: GameRecord) -> None:
    pygame.scrap.put_text(format_pgn(record))
    app.notify("The game is copied, as PGN.")


def _for_others(record: GameRecord) -> GameRecord:
    """With friends' names where other programs look for them, and with no model's folders."""
    tags = dict(record.tags)
    for side in tags.keys() & set(Side):
        tags[side] = tags.pop(f"{side}-name", "") or without_folders(tags[side])
    return replace(record, tags=tags)


def _ask_for_file(app: Host, stem: str, suffix: str, subject: GameRecord | Game) -> None:
    folder = app.store.folder / "shared"

    def done(path: Path) -> None:
        label, shown = ("Open it", path) if suffix in _VIEWED else ("Open folder", path.parent)
        answers: dict[str, Action | None] = {
            label: partial(in_background, partial(webbrowser.open, shown.as_uri())),
            "Copy its path": partial(pygame.scrap.put_text, str(path)),
            "OK": None,
        }
        app.push(Dialog(app, "Saved", str(path), answers))

    def accept(name: str) -> None:
        if not name:
            raise InputError("Give the file a name.")
        path = folder / os.path.expanduser(name + suffix * (not name.lower().endswith(suffix)))
        if os.path.lexists(path):
            raise InputError(f"{path.name} is there already. Give this one another name.")
        write = partial(save_as, path, subject)
        app.push(Waiting(app, write, lambda _: done(path), "That could not be saved", "Saving…"))

    hint = f"It goes in {folder}, unless you type a whole path."
    name = free_file(folder, stem, suffix).name
    app.push(Prompt(app, "Save as", hint, name, accept, limit=_LONGEST_PATH))


def share(app: Host, record: GameRecord, position: Game) -> None:
    record = _for_others(record)
    stem = plain_name(record.tags.get(TITLE, "")) or plain_name(record.rules.name) or "tafl"
    ask, still = partial(_ask_for_file, app, stem), position.copy()
    place = partial(copy_position, app, position.board, position.turn)
    commands = [
        *(Command(text, end, partial(ask, end, record)) for end, text in _GAME_FILES.items()),
        *(Command(text, end, partial(ask, end, still)) for end, text in _PICTURES.items()),
        Command("Copy the game as PGN", "", partial(_copy_pgn, app, record)),
        Command("Copy the game", "ctrl+shift+c", partial(copy_game, app, record)),
        Command("Copy the position", "ctrl+c", place),
    ]
    app.push(Menu(app, commands))
