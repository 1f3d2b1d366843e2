"""`Screen`, and `Host`: what the application and its screens ask of each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import pygame

from play.request import Studies
from play.state.coach.openings import Book
from play.state.library.setup import Setup
from play.state.session import Saved, Session
from play.state.store import Settings, Store
from play.ui.controls import Action, Page
from play.ui.sound import Effect
from tafl_env import GameRecord, Rules
from tafl_env.drawing.shapes import Point


class Host(Protocol):
    """Screens lead to each other in circles, so they open each other through the application."""

    store: Store
    settings: Settings
    studies: Studies | None
    now: float
    page: Page  # the last frame
    pointer: Point | None
    keyboard: bool  # whether a key was used last, so that the focus shows
    ready: bool  # whether the rules' kernels are compiled, so that there can be a `Game`

    def push(self, screen: "Screen") -> None: ...

    def pop(self) -> None: ...

    def swap(self, screen: "Screen") -> None: ...

    def home(self) -> None:
        """Close everything above the title screen."""

    def notify(self, text: str) -> None: ...

    def sound(self, effect: Effect) -> None: ...

    def when_ready(self, action: Action) -> None: ...

    def is_seated(self, path: Path) -> bool:
        """Whether the game in that file is being played in this window."""

    def as_practice(self, then: Action, name: str = "") -> None:
        """Do what no player of a scored game may. It asks first if that makes a game practice:
        the one on the table, or the unfinished one with the id `name`."""

    def play(self, session: Session, way_back: str = "") -> None:
        """Sit down to a game. With a `way_back`, the screen of that name stays beneath it."""

    def review(
        self, record: GameRecord, ply: int | None = None, notes: Saved | None = None
    ) -> None:
        """`notes` is the file of an analysis that is taken up again."""

    def explore(self, rules: Rules, book: Book | None = None) -> None:
        """Open the opening explorer, by default on people's games."""

    def set_up(self, setup: Setup) -> None: ...

    def puzzles(self, rules: Rules) -> None: ...

    def choose_variant(self, source: str, rules: Rules) -> None:
        """Make this the board of the title screen."""

    def learn(self, rules: Rules, number: int) -> None:
        """Open one of the variant's lessons."""


class Screen(ABC):
    overlay = False  # whether the screen beneath shows through
    dims = True  # whether an overlay darkens it
    has_board = False  # whether the keys go to a board while no button has the focus
    focus: str | None = None
    rules: Rules | None = None  # those that serve a file or a position that is opened here

    def __init__(self, app: Host) -> None:
        self.app = app

    @abstractmethod
    def draw(self, page: Page) -> None: ...

    def tip(self) -> str:
        """What the strip at the bottom says while there is no notice."""
        return ""

    def update(self) -> bool:
        """Called every frame while the screen is on top. True asks for it to be drawn again."""
        return False

    def update_covered(self) -> bool:
        """The same, while another screen is on top."""
        return False

    def shortcuts(self) -> dict[str, Callable[[], object]]:
        """Actions by the names that `play.ui.controls.shortcut` gives to keys."""
        return {}

    def handle(self, event: pygame.Event) -> bool:
        """React to a key or to the pointer. True keeps the event from shortcuts and buttons."""
        return False

    def back(self) -> None:
        """React to Esc."""
        self.app.pop()

    def resume(self) -> None:  # noqa: B027
        """The screen is on top again."""

    def close(self) -> None:  # noqa: B027
        """Stop whatever the screen has running."""
