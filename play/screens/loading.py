"""The wait for the rules' kernels. It teaches the game meanwhile."""

import math

from pygame import FRect

from play.screens.base import Host, Screen
from play.ui import theme
from play.ui.basics import draw_basics
from play.ui.controls import Action, Page
from tafl_env import Piece

_TICKS = 10  # pictures a second, to leave the compiler its time
_LONG_WAIT = 1.5  # seconds, after which it must be compiling


class Loading(Screen):
    """Does `then` once the application is ready. Without it, there is no screen to go back to."""

    def __init__(self, app: Host, then: Action | None = None) -> None:
        super().__init__(app)
        self._then, self._began, self._tick = then, app.now, 0
        self.focus = "Back"

    def update(self) -> bool:
        if self.app.ready and self._then:
            self.app.pop()
            self._then()
        last, self._tick = self._tick, int((self.app.now - self._began) * _TICKS)
        return last != self._tick

    def back(self) -> None:
        if self._then:
            self.app.pop()

    def draw(self, page: Page) -> None:
        waited = self._tick / _TICKS
        if waited < _LONG_WAIT:
            page.heading("Tafl", FRect(0, 230, 1200, 90), 64, "centre")
        else:
            page.heading("Tafl", FRect(0, 24, 1200, 60), 40, "centre")
            draw_basics(page, 110)
            text = "Compiling the rules, the first time only."
            page.text(text, FRect(0, 648, 1200, 30), 17, theme.MUTED, "centre")
            if self._then:
                page.button("Back", FRect(40, 636, 130, 44), self.back)
        for place, piece in enumerate((Piece.ATTACKER, Piece.KING, Piece.DEFENDER)):
            hop = 9 * max(math.sin(waited * 5 - place), 0)
            page.emblem(piece, (552 + 48 * place, (384 if waited < _LONG_WAIT else 622) - hop), 40)
