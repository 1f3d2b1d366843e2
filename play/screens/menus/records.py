"""The ways to a recorded game or a position: a file, the clipboard and the opening explorer."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from play.screens.base import Host
from play.screens.menus import choices
from play.screens.menus.dialogs import Command, Dialog, Menu, Waiting, closing
from play.screens.menus.picker import Item, Picker, Preview
from play.state import wording
from play.state.coach import openings
from play.state.coach.openings import Book
from play.state.library import catalogue, games
from play.state.library.games import Entry, Source
from play.state.library.setup import Setup, read_position
from play.state.position import position_of
from play.ui import theme
from play.ui.controls import Action
from tafl_env import InputError, Rules
from tafl_env.records import check_text

_RESULT_COLOURS = {"Won": theme.GOOD, "Lost": theme.ALARM, "Unfinished": theme.GOLD}
_MAX_PASTED = 4 * 1024 * 1024


def _preview(entry: Entry) -> Preview:
    record = entry.record
    game = record.to_game()
    ending = f"The {game.turn} are to move."
    if game.outcome:
        ending = wording.reason(position_of(game, []), games.out_of_time(record))
    title = wording.verdict(game.outcome) if game.outcome else "Unfinished"
    return Preview(record.rules, game.position, title, ending)


def game_item(entry: Entry, action: Action, more: Action | None = None) -> Item:
    return Item(
        entry.label,
        entry.detail,
        action,
        preview=partial(_preview, entry),
        aside=entry.result,
        colour=_RESULT_COLOURS.get(entry.result, theme.MUTED),
        keywords=entry.keywords,
        more=more,
    )


def choose_games(app: Host, then: Callable[[Path], None]) -> None:
    choices.choose_file(app, "Open a file", Path.cwd(), games.RECORD_SUFFIXES, then)


def choose_book(app: Host, rules: Rules, then: Callable[[Book], None]) -> None:
    """Ask which games the opening explorer should look in."""

    def from_file(path: Path) -> None:
        then(openings.file_book(rules, path.name, games.file_source(path)))

    commands = [
        Command("People's games, as counts", "", lambda: then(openings.people_book(rules))),
        Command("Your games", "", lambda: then(openings.own_book(rules, app.store))),
        Command("A file of games…", "", partial(choose_games, app, from_file)),
    ]
    app.push(Menu(app, commands))


def show_reached(app: Host, name: str, find: Callable[[], list[tuple[Entry, int]]]) -> None:
    """List the games that reached a position. Each opens there."""

    def show(found: list[tuple[Entry, int]]) -> None:
        items = [game_item(entry, partial(app.review, entry.record, ply)) for entry, ply in found]
        about = f"{name}: the games that reached the position, or a mirror image of it."
        about += f" Only the first {games.MAX_GAMES:,} are listed." * (
            len(found) == games.MAX_GAMES
        )
        app.push(Picker(app, "Choose a game", about, items, across=1))

    app.push(Waiting(app, find, show))


def open_file(app: Host, rules: Rules, path: Path) -> None:
    """Review the game in a file, or choose one of its games. `rules` serve those with none."""
    _open(app, games.file_source(path), path.name, rules)


def _open(app: Host, source: Source, name: str, rules: Rules) -> None:
    def decide(doubtful: bool) -> None:
        (_ask_for_rules if doubtful else _list_games)(app, source, name, rules)

    app.push(Waiting(app, partial(games.in_doubt, source, rules), decide))


def _ask_for_rules(app: Host, source: Source, name: str, current: Rules) -> None:
    def rank() -> list[tuple[Rules, float]]:
        return games.likely_rules(source, name, catalogue.variants(app.store).values())

    def show(ranked: list[tuple[Rules, float]]) -> None:
        items = [
            choices.variant_item(
                rules,
                f"fits {share:.0%} of the games tried",
                closing(app, partial(_list_games, app, source, name, rules)),
                chosen=rules is ranked[0][0],
            )
            for rules, share in ranked
        ]
        if items:
            note = f"The rules are not named in {name}. The likeliest come first."
            app.push(Picker(app, "Which rules were played", note, items))
        else:
            _list_games(app, source, name, current)  # which says what is wrong

    app.push(Waiting(app, rank, show))


def _list_games(app: Host, source: Source, name: str, rules: Rules) -> None:
    def read() -> tuple[list[Entry], str, bool]:
        return *games.listed(source, name, rules), games.names_no_rules(source)

    def show(found: tuple[list[Entry], str, bool]) -> None:
        entries, note, guessed = found
        if len(entries) == 1:
            app.review(entries[0].record)
        else:
            ask = closing(app, partial(_ask_for_rules, app, source, name, rules))
            about = f"{name}. Search by number, player, result or moves."
            items = [game_item(entry, partial(app.review, entry.record)) for entry in entries]
            usual = Counter(entry.record.rules for entry in entries).most_common(1)[0][0]
            extras: dict[str, Action] = {
                "Their openings": lambda: app.explore(
                    usual, openings.file_book(usual, name, source)
                )
            }
            extras |= {"Other rules…": ask} if guessed else {}
            app.push(Picker(app, "Choose a game", about, items, extras, across=1))
        if note:
            app.notify(note)

    app.push(Waiting(app, read, show))


def paste(app: Host, rules: Rules) -> None:
    """Open the position or the games on the clipboard."""
    text = pygame.scrap.get_text() if pygame.scrap.has_text() else ""
    text = "\n".join(text.splitlines()) if len(text) <= _MAX_PASTED else ""
    try:
        if not text.strip():
            raise InputError(f"Copy a position or a game first, of up to {_MAX_PASTED:,} letters.")
        found = read_position(text)
    except InputError as error:
        app.push(Dialog(app, "That could not be pasted", str(error)))
        return
    if found is None:
        _open(app, partial(check_text, text), "the pasted text", rules)
        return
    board, turn = found

    def set_up(chosen: Rules) -> None:
        app.set_up(Setup(chosen, board, turn or chosen.first))

    if len(board) == rules.size:
        set_up(rules)
    else:
        _ask_for_board(app, len(board), set_up)


def _ask_for_board(app: Host, size: int, then: Callable[[Rules], None]) -> None:
    def show(found: dict[str, Rules]) -> None:
        items = [
            choices.variant_item(rules, f"{rules.goal} goal", closing(app, partial(then, rules)))
            for rules in found.values()
            if rules.size == size
        ]
        note = f"The pasted position is on a board of {size}\u00d7{size}."
        if items:
            app.push(Picker(app, "Which rules apply", note, items))
        else:
            app.push(Dialog(app, "That could not be pasted", f"{note} No variant has that size."))

    app.push(Waiting(app, partial(catalogue.variants, app.store), show))
