"""Buttons. A screen declares them as it draws; the pointer and the keyboard then find them."""

from collections.abc import Callable
from dataclasses import dataclass

import pygame
from pygame import FRect

from play.ui import theme
from play.ui.canvas import Align, Canvas, Icon
from tafl_env import Piece
from tafl_env.drawing.shapes import Colour, Point

Action = Callable[[], object]

# As steps on the screen, where y runs down.
DIRECTIONS = {
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), (-1, 0)),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), (1, 0)),
    **dict.fromkeys((pygame.K_UP, pygame.K_w), (0, -1)),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), (0, 1)),
}
CONFIRM = (pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE)
_ROOM_FOR_BADGE = 60


def with_ctrl(event: pygame.Event) -> bool:
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_META))


def shortcut(event: pygame.Event) -> str:
    """The name of a key as it is pressed, such as "e" or "ctrl+shift+c"; else nothing."""
    if event.type != pygame.KEYDOWN:
        return ""
    name = pygame.key.name(event.key)
    shift = "shift+" * bool(event.mod & pygame.KMOD_SHIFT)
    return f"ctrl+{shift}{name}" if with_ctrl(event) else name


@dataclass(frozen=True)
class Control:
    rect: pygame.Rect
    action: Action
    keyed: bool = True  # whether the keyboard stops at it


def _lighter(colour: Colour) -> Colour:
    red, green, blue = (min(part + 16, 255) for part in colour)
    return red, green, blue


class Page(Canvas):
    """One frame of a screen: a canvas, and the controls that were drawn on it."""

    def __init__(
        self, surface: pygame.Surface, pointer: Point | None = None, focus: str | None = None
    ) -> None:
        super().__init__(surface)
        self.pointer = pointer
        self.focus = focus
        self.controls: dict[str, Control] = {}

    def button(
        self,
        label: str,
        box: FRect,
        action: Action | None,
        *,
        key: str = "",
        detail: str = "",
        chosen: bool = False,
        primary: bool = False,
        piece: Piece | None = None,
        icon: Icon | None = None,
        align: Align = "centre",
        size: float = 17,
        aside: tuple[str, Colour] | None = None,
    ) -> None:
        """A button, greyed out if it has no `action`. `key` names it if its label cannot."""
        key, rect = key or label, self.rect(box)
        fill, edge, ink, pale = theme.RAISED, theme.EDGE, theme.TEXT, theme.MUTED
        if action is None:
            fill, edge, ink, pale = theme.PANEL, theme.PANEL, theme.FAINT, theme.FAINT
        elif primary:
            fill, edge, ink, pale = theme.GOLD, _lighter(theme.GOLD), theme.INK, theme.INK
        elif chosen:
            fill, edge, pale = theme.CHOSEN, theme.GOLD, theme.TEXT
        if action:
            self.controls[key] = Control(rect, action)
            if self.pointer and rect.collidepoint(self.pointer):
                fill = _lighter(fill)
        self.plate(box, fill, edge, 2 if chosen else 1)
        if key == self.focus:
            self.plate(box.inflate(8, 8), None, theme.FOCUS, 2, radius=12)
        if chosen and action and box.w > _ROOM_FOR_BADGE:
            badge = FRect(box.right - 13, box.y - 4, 17, 17)
            self.plate(badge, theme.GOLD, radius=8.5)
            self.icon("tick", badge.center, 12, theme.INK)
        if icon:
            self.icon(icon, box.center, min(box.h * 0.55, 22), ink)
            return
        inner = box.inflate(-24 if align == "left" else -min(14, box.w / 5), 0)
        if piece:
            self.emblem(piece, (box.x + 31, box.centery), 44)
            inner, align = FRect(box.x + 62, box.y, box.w - 68, box.h), "left"
        if aside:
            self.text(aside[0], inner, 16, aside[1], "right", bold=True)
            inner.w -= self.width(aside[0], 16, bold=True) + 12
        self.text(label, inner.move(0, -9 if detail else 0), size, ink, align, primary or chosen)
        if detail:
            self.text(detail, inner.move(0, 11), 14, pale, align)

    def cell(self, key: str, box: FRect, action: Action | None, keyed: bool = False) -> bool:
        """A place in a list that takes clicks. It shows, and gives True, while it is pointed at."""
        if not action:
            return False
        self.controls[key] = Control(self.rect(box), action, keyed)
        hovered = self.pointer is not None and self.rect(box).collidepoint(self.pointer)
        if hovered or key == self.focus:
            self.plate(box, theme.RAISED, None if hovered else theme.FOCUS, 2, radius=5)
        return hovered or key == self.focus

    def key_at(self, point: Point | None) -> str | None:
        hits = (key for key, c in self.controls.items() if point and c.rect.collidepoint(point))
        return next(hits, None)

    def following(self, key: str | None, step: int, rest: bool) -> str | None:
        """The next control in drawing order. With `rest`, "no control" is one of the stops."""
        keys: list[str | None] = [*self._keyed(), *([None] if rest else [])]
        return keys[(keys.index(key) + step) % len(keys) if key in keys else 0]

    def neighbour(self, key: str | None, direction: tuple[int, int]) -> str | None:
        """The nearest control in `direction`, favouring those in line; `key` if there is none."""
        if key not in self.controls:
            return next(iter(self._keyed()), None)
        here, (dx, dy) = self.controls[key].rect, direction
        distances = {}
        for other in self._keyed():
            rect = self.controls[other].rect
            gap_x = max(rect.left - here.right, here.left - rect.right)
            gap_y = max(rect.top - here.bottom, here.top - rect.bottom)
            x, y = rect.centerx - here.centerx, rect.centery - here.centery
            ahead, aside, offset = (gap_x, gap_y, y) if dx else (gap_y, gap_x, x)
            if x * dx + y * dy > 0 and ahead >= -1 and (dy or aside < here.w):
                distances[other] = ahead + 4 * max(aside, 0) + abs(offset) / 50
        return min(distances, key=lambda other: distances[other], default=key)

    def _keyed(self) -> list[str]:
        return [key for key, control in self.controls.items() if control.keyed]
