"""The list of the user's own games, where they are continued, named, shared and deleted."""

from functools import partial
from pathlib import Path

from play.screens.base import Host
from play.screens.menus import records, sharing
from play.screens.menus.dialogs import Dialog, Waiting
from play.screens.menus.picker import Picker
from play.screens.menus.prompt import ask_for_title
from play.state.library import games
from play.state.library.games import Entry
from play.state.players import is_built_in
from play.state.session import TITLE, Session
from play.ui.controls import Action
from tafl_env import Rules, Side


class History(Picker):
    """It reads the games again whenever this window has changed any."""

    def __init__(self, app: Host, rules: Rules, found: tuple[list[Entry], str]) -> None:
        extras: dict[str, Action] = {
            "Open a file…": partial(
                records.choose_games, app, partial(records.open_file, app, rules)
            ),
            "Paste a game": partial(records.paste, app, rules),
        }
        about = (
            "Choose a game to review or continue it. The dots beside it name, share or delete it."
        )
        super().__init__(app, "Your games", about, [], extras, across=1)
        self._revision = app.store.revision
        self._list(found)

    def update(self) -> bool:
        store = self.app.store
        if self._revision != store.revision:
            self._revision = store.revision
            self.app.push(Waiting(self.app, partial(games.history, store), self._list))
        return super().update()

    def _list(self, found: tuple[list[Entry], str]) -> None:
        entries, note = found
        self.refill([records.game_item(e, self._opener(e), self._manager(e)) for e in entries])
        if note:
            self.app.notify(note)

    def _opener(self, entry: Entry) -> Action:
        if entry.resumes and entry.path:
            read = partial(self.app.store.read_session, entry.path)
            return lambda: self.app.push(Waiting(self.app, read, partial(self._offer, entry)))
        return partial(self.app.review, entry.record, None, entry.notes)

    def _manager(self, entry: Entry) -> Action | None:
        return partial(self._manage, entry, entry.path) if entry.path else None

    def _offer(self, entry: Entry, session: Session) -> None:
        app, text = self.app, f"{entry.label}."

        def sit_down() -> None:
            assert entry.path
            app.home()  # first, since a table beneath may hold this game and save it as it closes
            app.push(Waiting(app, partial(app.store.read_session, entry.path), app.play))

        # Anyone's file may have been copied into the folder, so what it would run is spelled out.
        if others := [session.players[s] for s in Side if not is_built_in(session.players[s])]:
            text += f" Continuing runs the agent {' and '.join(others)}"
        answers: dict[str, Action] = {
            "Review": partial(app.review, entry.record),
            "Continue": sit_down,
        }
        app.push(Dialog(app, "An unfinished game", text, answers))

    def _manage(self, entry: Entry, path: Path) -> None:
        app, record = self.app, entry.record
        if app.is_seated(path):
            app.notify("That game is on the table. Name it there, or leave it first.")
            return
        text = f"{entry.label}. This cannot be undone. A result stays in your score."
        choices = {"Keep it": None, "Yes, delete": partial(app.store.delete, path)}
        confirm = Dialog(app, "Delete this game?", text, choices)
        confirm.focus = "Keep it"  # it is also where Delete was, so a double click is harmless
        rename = partial(app.store.rename, path)
        answers: dict[str, Action | None] = {
            "Cancel": None,
            "Delete": partial(app.push, confirm),
            "Share": partial(sharing.share, app, record, record.to_game()),
            "Rename": partial(ask_for_title, app, record.tags.get(TITLE, ""), rename),
        }
        app.push(Dialog(app, entry.label, entry.detail, answers))


def show_history(app: Host, rules: Rules) -> None:
    read = partial(games.history, app.store)
    app.push(Waiting(app, read, lambda found: app.push(History(app, rules, found))))
