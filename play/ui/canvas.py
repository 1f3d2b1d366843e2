"""`Canvas`: drawing in the page's units, whatever the size of the window."""

from functools import lru_cache
from typing import Literal

import numpy as np
import pygame
from pygame import FRect

from play.ui import theme
from play.ui.lettering import can_letter, lettering
from tafl_env import Piece
from tafl_env.drawing.pieces import piece_image
from tafl_env.drawing.shapes import Colour, Point, Stencil, arc, blit_centred, to_surface
from tafl_env.drawing.textures import wood

Align = Literal["left", "centre", "right"]
Icon = Literal["sound", "muted", "tick", "more", "first", "back", "on", "last"]

LEADING = 1.36
_LEAST_SHRINK = 0.8
_FINE = 3  # text is set this much larger and shrunk, which spaces small letters evenly


@lru_cache(maxsize=1)
def _backdrop(size: tuple[int, int]) -> pygame.Surface:
    table = wood(size, (36, 28, 24), (19, 15, 14), seed=8)
    x, y = np.meshgrid(np.linspace(-1, 1, 48), np.linspace(-1, 1, 48))
    table.blit(pygame.transform.smoothscale(to_surface((0, 0, 0), (x * x + y * y) * 0.2), size))
    return table


@lru_cache(maxsize=256)
def _plate(
    size: tuple[int, int], radius: float, fill: Colour | None, edge: Colour | None, line: float
) -> pygame.Surface:
    """A rectangle with round corners, from each pixel's distance to its outline."""
    dx, dy = (abs(np.arange(n, dtype=np.float32) + 0.5 - n / 2) - n / 2 + radius for n in size)
    depth = radius - np.hypot(np.maximum(dx, 0)[:, None], np.maximum(dy, 0))
    whole, inside = np.clip(depth + 0.5, 0, 1), np.clip(depth - line + 0.5, 0, 1)
    plate = to_surface(fill or theme.NIGHT, whole * bool(fill))
    if edge:
        plate.blit(to_surface(edge, whole - inside))
    return plate


@lru_cache(maxsize=32)
def _icon(name: Icon, pixels: int, colour: Colour) -> pygame.Surface:
    shape = Stencil.square(pixels)
    if name in ("sound", "muted"):
        shape.polygon(
            [
                (-0.85, -0.28),
                (-0.5, -0.28),
                (-0.05, -0.68),
                (-0.05, 0.68),
                (-0.5, 0.28),
                (-0.85, 0.28),
            ]
        )
        waves = [arc((-0.05, 0), radius, -45, 45) for radius in (0.45, 0.82)]
        cross = [[(0.28, -0.28), (0.84, 0.28)], [(0.28, 0.28), (0.84, -0.28)]]
        shape.lines(waves if name == "sound" else cross, 0.15)
    elif name == "more":
        for x in (-0.6, 0, 0.6):
            shape.disc((x, 0), 0.17)
    elif name == "tick":
        shape.line([(-0.6, 0.05), (-0.18, 0.5), (0.62, -0.5)], 0.3)
    else:
        way = 1 if name in ("on", "last") else -1
        shape.line([(-0.35 * way, -0.6), (0.25 * way, 0), (-0.35 * way, 0.6)], 0.22)
        if name in ("first", "last"):
            shape.line([(0.65 * way, -0.6), (0.65 * way, 0.6)], 0.22)
    return shape.paint(colour)


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _width(text: str, pixels: int, bold: bool = False) -> float:
    return theme.font(pixels * _FINE, bold).size(text)[0] / _FINE


@lru_cache(maxsize=1024)
def _line(text: str, pixels: int, bold: bool, colour: Colour, widest: int) -> pygame.Surface:
    """One line, made a little smaller and then cut short if it is too wide."""
    text = _printable(text[:300])
    for size in range(pixels, round(pixels * _LEAST_SHRINK) - 1, -1):
        if _width(text, size, bold) <= widest:
            break
    while len(text) > 1 and (width := _width(text, size, bold)) > widest:
        text = text[: min(len(text) - 2, int(len(text) * widest / width) + 2)] + "…"
    font = theme.font(size * _FINE, bold)
    image = font.render(text or " ", True, (255, 255, 255), (0, 0, 0))
    # Fonts differ in the room they leave above and below, so the capitals are centred.
    shape = image.width // _FINE + 1, 2 * pixels
    fine = pygame.Surface([side * _FINE for side in shape], depth=32)
    fine.blit(image, (0, (pixels + round(0.34 * size)) * _FINE - font.get_ascent()))
    cover = pygame.surfarray.array_red(pygame.transform.smoothscale(fine, shape)) / 255
    return to_surface(colour, cover**0.8)


@lru_cache(maxsize=256)
def _wrap(text: str, pixels: int, widest: int) -> list[str]:
    lines = [""]
    for word in _printable(text[:4000]).split():
        if lines[-1] and _width(f"{lines[-1]} {word}", pixels) <= widest:
            lines[-1] += f" {word}"
            continue
        lines += [""] if lines[-1] else []
        for letter in word if _width(word, pixels) > widest else [word]:  # a long path is broken
            if lines[-1] and _width(lines[-1] + letter, pixels) > widest:
                lines.append("")
            lines[-1] += letter
    return lines


class Canvas:
    def __init__(self, surface: pygame.Surface) -> None:
        self.surface = surface
        width, height = theme.PAGE
        self.scale = min(surface.width / width, surface.height / height)
        self._left = (surface.width - width * self.scale) / 2
        self._top = (surface.height - height * self.scale) / 2
        # The whole window, in the page's units.
        self.window = FRect(*(n / self.scale for n in (-self._left, -self._top, *surface.size)))

    def pixels(self, length: float) -> int:
        return max(round(length * self.scale), 1)

    def point(self, at: Point) -> Point:
        return self._left + at[0] * self.scale, self._top + at[1] * self.scale

    def rect(self, box: FRect) -> pygame.Rect:
        x, y = self.point(box.topleft)
        return pygame.Rect(round(x), round(y), self.pixels(box.w), self.pixels(box.h))

    def clear(self) -> None:
        self.surface.blit(_backdrop(self.surface.size))

    def dim(self) -> None:
        self.surface.fill((84, 84, 84), special_flags=pygame.BLEND_RGB_MULT)

    def plate(
        self,
        box: FRect,
        fill: Colour | None = theme.PANEL,
        edge: Colour | None = None,
        line: float = 1,
        radius: float = 8,
    ) -> None:
        rect = self.rect(box)
        plate = _plate(rect.size, radius * self.scale, fill, edge, max(line * self.scale, 1))
        self.surface.blit(plate, rect)

    def bar(self, box: FRect, share: float, colour: Colour, rest: Colour = theme.NIGHT) -> None:
        """A strip that is filled from the left."""
        rect = self.rect(box)
        self.surface.fill(rest, rect)
        self.surface.fill(colour, (rect.topleft, (round(rect.w * share), rect.h)))

    def icon(self, name: Icon, at: Point, size: float, colour: Colour = theme.TEXT) -> None:
        blit_centred(self.surface, _icon(name, self.pixels(size), colour), self.point(at))

    def emblem(self, piece: Piece, at: Point, square: float) -> None:
        """A piece on a pale roundel, where a dark one would not show."""
        box = FRect(at[0] - square / 2, at[1] - square / 2, square, square)
        self.plate(box, theme.OAK, radius=square / 2)
        image = piece_image(piece, self.pixels(square * 0.94))
        blit_centred(self.surface, image, FRect(self.rect(box)).center)

    def text(
        self,
        text: str,
        box: FRect,
        size: float = 17,
        colour: Colour = theme.TEXT,
        align: Align = "left",
        bold: bool = False,
    ) -> None:
        """One line, in the vertical middle of `box`."""
        self._place(_line(text, self.pixels(size), bold, colour, self.pixels(box.w)), box, align)

    def heading(self, text: str, box: FRect, size: float, align: Align = "left") -> None:
        if can_letter(text) and len(text) < 30:
            image = lettering(text, self.pixels(size), self.pixels(box.w), theme.GOLD)
            self._place(image, box, align)
        else:
            self.text(text, box, size * 1.2, theme.GOLD, align, bold=True)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return _width(_printable(text[:300]), self.pixels(size), bold) / self.scale

    def wrap(self, text: str, width: float, size: float) -> list[str]:
        return _wrap(text, self.pixels(size), self.pixels(width))

    def paragraph(
        self,
        text: str,
        box: FRect,
        size: float = 17,
        colour: Colour = theme.TEXT,
        align: Align = "left",
    ) -> None:
        """Wrapped text from the top of `box`, made smaller and then cut short to fit it."""
        for trial in (size, size * 0.92, size * 0.84):
            lines, room = self.wrap(text, box.w, trial), max(int(box.h / (trial * LEADING)), 1)
            if len(lines) <= room:
                break
        else:
            lines = [*lines[: room - 1], lines[room - 1] + "…"]
        for row, line in enumerate(lines):
            place = FRect(box.x, box.y + row * trial * LEADING, box.w, trial * LEADING)
            self.text(line, place, trial, colour, align)

    def _place(self, image: pygame.Surface, box: FRect, align: Align) -> None:
        rect = self.rect(box)
        x = rect.x + (rect.w - image.width) * {"left": 0, "centre": 0.5, "right": 1}[align]
        self.surface.blit(image, (round(x), rect.centery - image.height // 2))


def split(box: FRect, *shares: float, gap: float = 8) -> list[FRect]:
    """`box` cut into columns whose widths are as `shares`."""
    unit, left, boxes = (box.w - gap * (len(shares) - 1)) / sum(shares), box.x, []
    for share in shares:
        boxes.append(FRect(left, box.y, share * unit, box.h))
        left += share * unit + gap
    return boxes


def columns(box: FRect, count: int, gap: float = 8) -> list[FRect]:
    return split(box, *[1] * count, gap=gap)
