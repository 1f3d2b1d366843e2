"""Shapes with smooth edges, and the conversions between arrays and surfaces."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import pygame

Colour: TypeAlias = tuple[int, int, int]
Point: TypeAlias = tuple[float, float]
Stroke: TypeAlias = Sequence[Point]

BLACK: Colour = (0, 0, 0)
_WHITE: Colour = (255, 255, 255)
_OVERSAMPLE = 4


class Stencil:
    """A shape that is drawn large and then shrunk. Lengths are in units of `unit` pixels."""

    def __init__(self, width: int, height: int, unit: float = 1, origin: Point = (0, 0)) -> None:
        self._size = max(width, 1), max(height, 1)
        self._scale = unit * _OVERSAMPLE
        self._origin = origin
        self._large = pygame.Surface([side * _OVERSAMPLE for side in self._size], depth=32)

    @classmethod
    def square(cls, pixels: int) -> Self:
        """A stencil that runs from -1 to 1 each way."""
        return cls(pixels, pixels, pixels / 2, (pixels / 2, pixels / 2))

    def disc(self, centre: Point, radius: float, erase: bool = False) -> Self:
        colour = BLACK if erase else _WHITE
        pygame.draw.circle(self._large, colour, self._at(centre), radius * self._scale)
        return self

    def ring(self, centre: Point, radius: float, width: float) -> Self:
        return self.line(arc(centre, radius), width)

    def polygon(self, points: Stroke) -> Self:
        pygame.draw.polygon(self._large, _WHITE, [self._at(point) for point in points])
        return self

    def line(self, points: Stroke, width: float) -> Self:
        """A line through `points`, with round ends and joints."""
        for (x0, y0), (x1, y1) in pairwise(points):
            if length := math.hypot(x1 - x0, y1 - y0):
                dx, dy = (y1 - y0) * width / 2 / length, (x0 - x1) * width / 2 / length
                self.polygon(
                    [(x0 + dx, y0 + dy), (x1 + dx, y1 + dy), (x1 - dx, y1 - dy), (x0 - dx, y0 - dy)]
                )
        for point in points:
            self.disc(point, width / 2)
        return self

    def lines(self, strokes: Iterable[Stroke], width: float) -> Self:
        for stroke in strokes:
            self.line(stroke, width)
        return self

    def cover(self) -> Any:
        """How much of each pixel the shape covers, as an `[x, y]` array from 0 to 1."""
        small = pygame.transform.smoothscale(self._large, self._size)
        return pygame.surfarray.array_red(small).astype(np.float32) / 255

    def paint(self, colour: Colour, opacity: float = 1) -> pygame.Surface:
        return to_surface(colour, self.cover() * opacity)

    def carve(self, colour: Colour, opacity: float = 1, depth: int = 1) -> pygame.Surface:
        """The shape as a groove filled with `colour`, lit from the top left."""
        cover = self.cover()
        surface = to_surface((255, 232, 190), np.roll(cover, (depth, depth), (0, 1)) * 0.16)
        surface.blit(to_surface(BLACK, np.roll(cover, (-depth, -depth), (0, 1)) * 0.5 * opacity))
        surface.blit(to_surface(colour, cover * opacity))
        return surface

    def _at(self, point: Point) -> Point:
        x, y = self._origin
        return x * _OVERSAMPLE + point[0] * self._scale, y * _OVERSAMPLE + point[1] * self._scale


def arc(centre: Point, radius: float, start: float = 0, end: float = 360) -> list[Point]:
    """Points along a circle, in degrees clockwise from the right."""
    angles = np.radians(np.linspace(start, end, max(2, round(abs(end - start) / 8))))
    return [(centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles]


def turned(points: Stroke, degrees: float) -> list[Point]:
    """`points` turned clockwise about the origin."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return [(x * cos - y * sin, x * sin + y * cos) for x, y in points]


def read_strokes(text: str) -> list[list[Point]]:
    """Strokes from text such as "00 08, 02 40", where each pair of digits is an x and a y."""
    return [[(int(x), int(y)) for x, y in map(list, part.split())] for part in text.split(",")]


def to_surface(colours: Any, opacity: Any = None) -> pygame.Surface:
    """A surface from `[x, y, 3]` colours; with an `[x, y]` opacity, one colour will do."""
    if opacity is None:
        surface = pygame.Surface(colours.shape[:2], depth=32)
    else:
        surface = pygame.Surface(opacity.shape, pygame.SRCALPHA)
        pygame.surfarray.pixels_alpha(surface)[:] = np.clip(opacity * 255 + 0.5, 0, 255)
    pygame.surfarray.pixels3d(surface)[:] = np.clip(colours, 0, 255)
    return surface


def blit_centred(
    target: pygame.Surface, image: pygame.Surface, at: Point, opacity: float = 1
) -> None:
    if opacity < 1:
        image = image.copy()
        image.set_alpha(round(255 * max(opacity, 0)))
    target.blit(image, (round(at[0] - image.width / 2), round(at[1] - image.height / 2)))


@lru_cache(maxsize=256)
def label(text: str, pixels: int, colour: Colour) -> pygame.Surface:
    """A few characters in pygame's own font, so that they look the same on every machine."""
    pygame.font.init()
    return pygame.font.Font(None, max(pixels, 4)).render(text, True, colour)
