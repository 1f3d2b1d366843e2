"""`Screen`: what the application asks of each of its screens."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

import pygame
from pygame import FRect

from play.ui.controls import Page

if TYPE_CHECKING:
    from play.app import App

BOARD = FRect(20, 16, 668, 668)
PANEL = FRect(716, 16, 460, 668)


def row(top: float, height: float) -> FRect:
    """A strip of the panel beside the board."""
    return FRect(PANEL.x, top, PANEL.w, height)


def with_ctrl(event: pygame.Event) -> bool:
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META))


class Screen(ABC):
    overlay = False  # whether the screen beneath shows through
    dims = True  # whether an overlay darkens it
    has_board = False  # whether the keys go to a board while no button has the focus
    focus: str | None = None

    def __init__(self, app: "App") -> None:
        self.app = app

    @abstractmethod
    def draw(self, page: Page) -> None: ...

    def update(self) -> bool:
        """Called every frame while the screen is on top. True asks for it to be drawn again."""
        return False

    def handle(self, event: pygame.Event) -> bool:
        """React to a key or to the pointer. True keeps the event from the buttons."""
        return False

    def back(self) -> None:
        """React to Esc."""
        self.app.pop()

    def dropped(self, path: Path) -> None:  # noqa: B027
        """React to a file that was dropped on the window."""

    def close(self) -> None:  # noqa: B027
        """Stop whatever the screen has running."""
