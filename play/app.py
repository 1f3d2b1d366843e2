"""`App`: the shell with the client's screens, and the ways from one to another."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame

from play import startup
from play.request import Request
from play.screens.boards.editor import Editor
from play.screens.boards.lesson import LessonScreen
from play.screens.boards.puzzles import Searching
from play.screens.boards.review import Review
from play.screens.boards.table import Table
from play.screens.loading import Loading
from play.screens.menus import records
from play.screens.menus.dialogs import Dialog
from play.screens.menus.help import Help
from play.screens.menus.history import show_history
from play.screens.title import Title
from play.shell import Shell
from play.state.coach.openings import Book, people_book
from play.state.library.setup import Setup
from play.state.session import Saved, Session
from play.state.store import Store, data_folder
from play.state.tasks import in_background
from play.ui.controls import Action
from tafl_env import GameRecord, Piece, Rules
from tafl_env.drawing.pieces import piece_image


class App(Shell):
    """It is the screens' `Host`. The title screen shows while the kernels still compile."""

    def __init__(
        self, window: pygame.Window, store: Store, request: Request, clock: Callable[[], float]
    ) -> None:
        super().__init__(window, store, clock)
        self.ready, self.studies = False, request.studies
        self._request, remembered = request, self.settings.variant
        start = startup.at_once(request, remembered)
        self._prepared = in_background(partial(startup.prepare, request, store, remembered))
        if start:
            self._begin(start)
        else:
            self.push(Loading(self))

    def frame(self) -> None:
        if not self.ready and self._prepared.done():
            start, self.ready = self._prepared.result(), True
            in_background(startup.warm_up_searches)
            if isinstance(self.screens[0], Loading):
                self.pop()
                self._begin(start)
        super().frame()

    def when_ready(self, action: Action) -> None:
        if self.ready:
            action()
        else:
            self.push(Loading(self, action))

    def is_seated(self, path: Path) -> bool:
        return any(session.saved and session.saved.path == path for session in self._seated())

    def as_practice(self, then: Action, name: str = "") -> None:
        seated = self._seated()
        if name and all(session.name != name for session in seated):
            seated += self.store.left_games(name)
        at_stake = [session for session in seated if session.at_stake]

        def agree() -> None:
            for session in at_stake:
                session.scored = False
                self.store.keep(session)
            then()

        if at_stake:
            text = "A game with help from the engine, or with a move taken back, is not scored."
            answers = {"Cancel": None, "Go on as practice": agree}
            self.push(Dialog(self, "Make this game practice?", text, answers))
        else:
            then()

    def play(self, session: Session, way_back: str = "") -> None:
        if not way_back:
            self.home()
        self.as_practice(lambda: self.push(Table(self, session, way_back)))

    def review(
        self, record: GameRecord, ply: int | None = None, notes: Saved | None = None
    ) -> None:
        name = record.tags.get("id", "")
        self.as_practice(lambda: self.push(Review(self, record, ply, notes)), name)

    def explore(self, rules: Rules, book: Book | None = None) -> None:
        def begin() -> None:
            self.push(review := Review(self, GameRecord(rules), 0))
            review.browse(book or people_book(rules))

        self.as_practice(begin)

    def choose_variant(self, source: str, rules: Rules) -> None:
        self.settings.choose_variant(source)
        self.store.save_settings()
        self.screens[0].rules = rules

    def learn(self, rules: Rules, number: int) -> None:
        self.push(LessonScreen(self, rules, number))

    def set_up(self, setup: Setup) -> None:
        (self.swap if isinstance(self.screen, Editor) else self.push)(Editor(self, setup))

    def puzzles(self, rules: Rules) -> None:
        self.push(Searching(self, rules))

    def shortcuts(self) -> dict[str, Action]:
        keys = super().shortcuts()
        if (rules := self._rules()) and not isinstance(self.screen, Help):
            keys |= dict.fromkeys(("h", "f1"), lambda: self.push(Help(self, rules)))
            keys["ctrl+o"] = partial(self.when_ready, partial(show_history, self, rules))
            keys["ctrl+v"] = partial(self.when_ready, partial(records.paste, self, rules))
        return keys

    def dropped(self, path: Path) -> None:
        title, rules = self.screens[0], self._rules()
        if not (rules and isinstance(title, Title)):
            return
        if path.suffix.lower() == ".toml":
            self.home()
            title.open_variant(path)
        else:
            self.when_ready(partial(records.open_file, self, rules, path))

    def _seated(self) -> list[Session]:
        return [screen.session for screen in self.screens if isinstance(screen, Table)]

    def _rules(self) -> Rules | None:
        """The rules at hand, unless a question or a wait has to be dealt with first."""
        if self.screen.overlay or isinstance(self.screen, Loading):
            return None
        return next((screen.rules for screen in reversed(self.screens) if screen.rules), None)

    def _begin(self, start: startup.Start) -> None:
        """Open the title screen, and do what the command line asked for."""
        settings = self.settings
        settings.choose_variant(start.variant or settings.variant)
        settings.side = start.side or settings.side
        settings.opponent = start.opponent or settings.opponent
        self.push(title := Title(self, start.rules))
        if self._request.record:
            records.open_file(self, start.rules, self._request.record)
        elif start.opponent:
            title.play()


def open_app(
    window: pygame.Window, request: Request, clock: Callable[[], float] = time.monotonic
) -> App:
    window.set_icon(piece_image(Piece.KING, 64))
    return App(window, Store(data_folder()), request, clock)
