"""Small boxes over another screen: a question, a menu, and a wait for work in the background."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import pygame
from pygame import FRect

from play.screens.base import Host, Screen
from play.state.tasks import in_background
from play.ui import theme
from play.ui.canvas import LEADING, columns
from play.ui.controls import Action, Page
from tafl_env import InputError
from tafl_env.inputs.missing import describe, missing_library

T = TypeVar("T")

_PATIENCE = 0.25  # seconds before a wait shows


def closing(app: Host, action: Action | None) -> Action:
    """`action`, done after the screen on top has closed."""

    def close_and_act() -> None:
        app.pop()
        if action:
            action()

    return close_and_act


class Dialog(Screen):
    """A message and its answers. The last answer has the focus, and Esc gives none."""

    overlay = True

    def __init__(
        self, app: Host, title: str, text: str, answers: Mapping[str, Action | None] | None = None
    ) -> None:
        super().__init__(app)
        self.title, self.text = title, text
        self._answers = answers or {"OK": None}
        self.focus = list(self._answers)[-1]

    def draw(self, page: Page) -> None:
        height = min(len(page.wrap(self.text, 500, 17)), 12) * 17 * LEADING + 1
        box = FRect(320, 265 - height / 2, 560, height + 170)
        page.plate(box, theme.PANEL, theme.EDGE, radius=14)
        page.text(
            self.title, FRect(box.x + 30, box.y + 24, 500, 34), 24, theme.GOLD, "centre", True
        )
        page.paragraph(self.text, FRect(box.x + 30, box.y + 70, 500, height), align="centre")
        buttons = FRect(0, box.bottom - 72, min(190 * len(self._answers), 500), 46)
        buttons.centerx = box.centerx
        places = columns(buttons, len(self._answers), 12)
        for (label, action), place in zip(self._answers.items(), places, strict=True):
            page.button(label, place, closing(self.app, action))


class Command(NamedTuple):
    label: str
    keys: str  # as `play.ui.controls.shortcut` names them, if it has any
    action: Action


class Sheet(Screen):
    """A list of buttons over the column beside a board. A click elsewhere closes it."""

    overlay = True
    dims = False

    def handle(self, event: pygame.Event) -> bool:
        outside = event.type == pygame.MOUSEBUTTONDOWN and not self.app.page.key_at(event.pos)
        if outside and event.button == pygame.BUTTON_LEFT:
            self.app.pop()
        return outside

    def draw_sheet(self, page: Page, height: float) -> FRect:
        """Gives the room for `height` of content."""
        box = theme.row(theme.SIDE.bottom - height - 68, height + 68).inflate(8, 8)
        page.plate(box, theme.NIGHT, theme.GOLD, radius=12)
        page.button("Close", FRect(box.x + 14, box.bottom - 54, box.w - 28, 40), self.app.pop)
        return FRect(box.x + 14, box.y + 14, box.w - 28, height)


class Menu(Sheet):
    """The less common commands of a screen."""

    def __init__(self, app: Host, commands: Sequence[Command]) -> None:
        super().__init__(app)
        self._commands = commands
        self.focus = commands[0].label

    def shortcuts(self) -> dict[str, Action]:
        return {keys: closing(self.app, action) for _, keys, action in self._commands if keys}

    def draw(self, page: Page) -> None:
        pitch = min(46, 590 / len(self._commands))
        box = self.draw_sheet(page, pitch * len(self._commands))
        for place, (label, keys, action) in enumerate(self._commands):
            line = FRect(box.x, box.y + pitch * place, box.w, pitch - 6)
            page.button(label, line, closing(self.app, action), align="left")
            aside, mark = keys if "." in keys else keys.title(), theme.MARKS.get(keys)
            page.text(aside, line.inflate(-28, 0), 20 if mark else 14, mark or theme.MUTED, "right")


class Waiting(Screen, Generic[T]):
    """Does `work` in a thread and hands its result to `then`. Esc gives up."""

    overlay = True

    def __init__(
        self,
        app: Host,
        work: Callable[[], T],
        then: Callable[[T], object],
        failure: str = "That could not be opened",
        doing: str = "Reading…",
    ) -> None:
        super().__init__(app)
        self._failure, self._doing = failure, doing
        self._result, self._then = in_background(work), then
        self._began, self.dims, self.focus = app.now, False, "Cancel"

    def update(self) -> bool:
        if self._result.done():
            self.app.pop()
            error = self._result.exception()
            if error and (isinstance(error, InputError | OSError) or missing_library(error)):
                self.app.push(Dialog(self.app, self._failure, describe(error)))
            else:
                self._then(self._result.result())
        shown, self.dims = self.dims, self.app.now > self._began + _PATIENCE
        return shown != self.dims

    def draw(self, page: Page) -> None:
        if self.dims:
            page.plate(FRect(450, 280, 300, 140), theme.PANEL, theme.EDGE, radius=14)
            page.text(self._doing, FRect(450, 300, 300, 34), 21, align="centre")
            page.button("Cancel", FRect(530, 352, 140, 44), self.app.pop)
