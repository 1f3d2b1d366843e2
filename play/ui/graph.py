"""The graph of a game's chances: pale from below for the defenders, dark from above."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pygame
from pygame import FRect

from play.ui import theme
from play.ui.canvas import Canvas
from tafl_env import Piece
from tafl_env.drawing.shapes import to_surface


def plot_area(box: FRect) -> FRect:
    return FRect(box.x + 44, box.y + 9, box.w - 58, box.h - 18)


@lru_cache(maxsize=2)
def _plot(size: tuple[int, int], chances: tuple[float, ...], plies: int) -> pygame.Surface:
    """As wide as the part of the game that has been judged."""
    width, height = max(round(size[0] * (len(chances) - 1) / plies), 1), size[1]
    across = (np.arange(width) + 0.5) * plies / size[0]
    edge = (1 - np.interp(across, np.arange(len(chances)), chances)) * height
    softness = np.hypot(1, np.diff(edge, prepend=edge[0]))
    below = (np.arange(height) + 0.5 - edge[:, None]) / softness[:, None]
    picture = pygame.Surface((width, height), depth=32)
    picture.fill(theme.DARK)
    picture.blit(to_surface(theme.PALE, np.clip(below + 0.5, 0, 1)))
    return picture


def draw_graph(
    canvas: Canvas,
    box: FRect,
    chances: Sequence[float],
    plies: int,
    ply: int,
    marks: Mapping[int, str],
) -> None:
    """`chances` are the defenders' in the first positions of a game of `plies`."""
    canvas.plate(box)
    area = plot_area(box)
    canvas.emblem(Piece.ATTACKER, (box.x + 23, area.y + 13), 26)
    canvas.emblem(Piece.KING, (box.x + 23, area.bottom - 13), 26)
    rect = canvas.rect(area)
    canvas.surface.fill(theme.RAISED, rect)
    if len(chances) > 1:
        canvas.surface.blit(_plot(rect.size, tuple(chances), plies), rect)
    canvas.surface.fill(theme.FAINT, canvas.rect(FRect(area.x, area.centery, area.w, 1)))
    cursor = FRect(area.x + area.w * ply / plies - 1, area.y - 4, 2.5, area.h + 8)
    canvas.surface.fill(theme.GOLD, canvas.rect(cursor))
    for index, mark in marks.items():
        at = canvas.point((area.x + area.w * index / plies, area.bottom - area.h * chances[index]))
        radius = (3.5 if mark == "?!" else 5) * canvas.scale
        pygame.draw.aacircle(canvas.surface, theme.DARK, at, radius + 1.5)
        pygame.draw.aacircle(canvas.surface, theme.MARKS[mark], at, radius)
