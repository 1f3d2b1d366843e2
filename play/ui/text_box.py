"""`TextBox`: a place to type in, of one row or of several."""

import re
from bisect import bisect_right

import pygame
from pygame import FRect

from play.state.typed import Typed
from play.ui import theme
from play.ui.canvas import Canvas
from play.ui.controls import shortcut, with_ctrl

_SIZE = 17
_ROW = 24
_MARGIN = 12
_LONGEST_ROW = 200  # letters
_WORD = re.compile(r"\n|[^\S\n]*\S+[^\S\n]*|[^\S\n]+")


class TextBox:
    def __init__(self, typed: Typed, rows: int = 1) -> None:
        self.typed, self.rows = typed, rows
        self.height = rows * _ROW + 2 * _MARGIN
        self.refused = False  # whether the last thing typed or pasted was too long
        self._top = 0  # the first row that shows
        self._starts = [0]  # of the rows, in the text
        self._wrapped: object = None
        self._drawn: tuple[Canvas, FRect] | None = None

    def handle(self, event: pygame.Event) -> bool:
        """React to typing, and say whether the event was that."""
        typed, key = self.typed, shortcut(event)
        plain = key.removeprefix("ctrl+")
        if event.type == pygame.TEXTINPUT:
            self.refused = not typed.insert(event.text)
        elif key == "ctrl+v":
            self.refused = not typed.insert(pygame.scrap.get_text())
        elif key == "return" and event.mod & pygame.KMOD_SHIFT and self.rows > 1:
            self.refused = not typed.insert("\n")
        elif key == "ctrl+a":
            typed.selected = bool(typed.text)
        elif key == "ctrl+c":
            pygame.scrap.put_text(typed.text)
        elif plain in ("backspace", "delete"):
            typed.erase(1 if plain == "delete" else -1, with_ctrl(event))
            self.refused = False
        elif plain in ("left", "right"):
            typed.move_to(typed.beside(1 if plain == "right" else -1, with_ctrl(event)))
        elif plain in ("home", "end"):
            typed.move_to(len(typed.text) * (plain == "end"))
        elif key in ("up", "down") and self.rows > 1:
            row = self._row_of_caret()
            across = self._width(self._starts[row], typed.caret)
            self._go_to(row + (1 if key == "down" else -1), across)
        else:
            return len(key) == 1 or key == "space"  # their letters follow
        return True

    def click(self, point: tuple[float, float]) -> bool:
        """Put the caret at `point`, and say whether that is in the box."""
        if not self._drawn or not self._drawn[0].rect(self._drawn[1]).collidepoint(point):
            return False
        canvas, box = self._drawn
        left, top = canvas.point((box.x + _MARGIN, box.y + _MARGIN))
        row = self._top + int((point[1] - top) / canvas.scale // _ROW)
        self._go_to(row, (point[0] - left) / canvas.scale)
        return True

    def draw(self, canvas: Canvas, box: FRect, active: bool) -> None:
        self._drawn, typed, inner = (canvas, box), self.typed, box.inflate(*[-2 * _MARGIN] * 2)
        canvas.plate(box, theme.NIGHT, theme.GOLD if active else theme.EDGE)
        if self._wrapped != (typed.text, canvas.scale):
            self._wrapped, self._starts = (typed.text, canvas.scale), self._wrap(inner.w)
        here = self._row_of_caret()
        self._top = min(max(self._top, here + 1 - self.rows), here)
        for row in range(self._top, min(self._top + self.rows, len(self._starts))):
            start, end = self._span(row)
            line = FRect(inner.x, inner.y + (row - self._top) * _ROW, box.w, _ROW)
            if typed.selected and active:
                lit = FRect(line.x - 2, line.y, self._width(start, end) + 4, _ROW)
                canvas.plate(lit, theme.CHOSEN, radius=3)
            canvas.text(typed.text[start:end], line, _SIZE)
            if active and row == here:
                caret = FRect(line.x + self._width(start, typed.caret), line.y + 1, 2, _ROW - 2)
                canvas.surface.fill(theme.GOLD, canvas.rect(caret))

    def _width(self, start: int, end: int) -> float:
        return self._drawn[0].width(self.typed.text[start:end], _SIZE) if self._drawn else 0

    def _wrap(self, room: float) -> list[int]:
        starts = [0]

        def overflows(end: int) -> bool:
            return end - starts[-1] > _LONGEST_ROW or self._width(starts[-1], end) > room

        for word in _WORD.finditer(self.typed.text):
            if word[0] == "\n":
                starts.append(word.end())
            elif overflows(word.end()):
                starts += [word.start()] * (word.start() > starts[-1])
                for end in range(word.start() + 2, word.end() + 1):  # a long word is broken
                    starts += [end - 1] * overflows(end)
        return starts

    def _span(self, row: int) -> tuple[int, int]:
        return self._starts[row], [*self._starts, len(self.typed.text)][row + 1]

    def _row_of_caret(self) -> int:
        return bisect_right(self._starts, self.typed.caret) - 1

    def _go_to(self, row: int, across: float) -> None:
        row = min(max(row, 0), len(self._starts) - 1)
        start, end = self._span(row)
        places = range(start, end + (row == len(self._starts) - 1))
        self.typed.move_to(min(places, key=lambda place: abs(self._width(start, place) - across)))
