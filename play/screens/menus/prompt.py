"""`Prompt`: a question whose answer is typed, or taken from a row of usual ones."""

from collections.abc import Callable, Mapping
from functools import partial

import pygame
from pygame import FRect

from play.screens.base import Host, Screen
from play.state.typed import Typed
from play.ui import theme
from play.ui.canvas import columns
from play.ui.controls import Page, shortcut
from play.ui.text_box import TextBox
from tafl_env import InputError

_NAME_LETTERS = 60


class Prompt(Screen):
    """`accept` hears the answer. If it raises an `InputError`, the question stays with the reason.

    `usual` gives answers by their labels. While no button has the focus, the keys go to the text.
    """

    overlay = True
    has_board = True

    def __init__(
        self,
        app: Host,
        title: str,
        hint: str,
        text: str,
        accept: Callable[[str], object],
        usual: Mapping[str, str] | None = None,
        rows: int = 1,
        limit: int = _NAME_LETTERS,
    ) -> None:
        super().__init__(app)
        self.title, self.hint, self.complaint = title, hint, ""
        self.box = TextBox(Typed(text, limit, lines=rows > 1, selected=rows == 1), rows)
        self._accept, self._usual = accept, usual or {}

    def tip(self) -> str:
        more = " · Shift+Enter begins a line" * (self.box.rows > 1)
        return f"Enter accepts{more} · Tab goes to the buttons · Esc cancels"

    def handle(self, event: pygame.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONDOWN:
            return self.box.click(event.pos)
        if self.focus:
            return False
        if self.box.handle(event):
            too_long = f"There is room for {self.box.typed.limit:,} letters."
            self.complaint = too_long * self.box.refused
        elif shortcut(event) in ("return", "enter"):
            self._answer(self.box.typed.text)
        else:
            return False
        return True

    def draw(self, page: Page) -> None:
        frame = FRect(0, 0, 600, 212 + self.box.height + 58 * bool(self._usual))
        frame.center = 600, 345
        page.plate(frame, theme.PANEL, theme.EDGE, radius=14)
        line = FRect(frame.x + 30, frame.y + 24, frame.w - 60, 34)
        page.text(self.title, line, 24, theme.GOLD, "centre", True)
        top = line.bottom + 14
        if self._usual:
            places = columns(FRect(line.x, top, line.w, 44), len(self._usual))
            for (label, text), place in zip(self._usual.items(), places, strict=True):
                chosen = text == self.box.typed.text
                page.button(label, place, partial(self._answer, text), chosen=chosen, size=16)
            top += 58
        self.box.draw(page, FRect(line.x, top, line.w, self.box.height), not self.focus)
        colour = theme.ALARM if self.complaint else theme.MUTED
        below = FRect(line.x, top + self.box.height + 10, line.w, 46)
        page.paragraph(self.complaint or self.hint, below, 16, colour, "centre")
        cancel, accept = columns(FRect(frame.centerx - 190, frame.bottom - 72, 380, 46), 2, 12)
        page.button("Cancel", cancel, self.app.pop)
        page.button("OK", accept, partial(self._answer, self.box.typed.text), primary=True)

    def _answer(self, text: str) -> None:
        self.app.pop()  # first, since `accept` may open another screen
        try:
            self._accept(text.strip())
        except InputError as error:
            self.complaint, self.focus = str(error), None
            self.app.push(self)


def ask_for_title(app: Host, title: str, then: Callable[[str], object]) -> None:
    hint = "Your games are listed and found by their names."
    app.push(Prompt(app, "Name the game", hint, title, then))
