"""The empty board: a carved frame around a field of squares."""

import numpy as np
import pygame

from tafl_env.core import Square
from tafl_env.drawing.runes import FUTHARK
from tafl_env.drawing.shapes import (
    BLACK,
    Colour,
    Stencil,
    arc,
    blit_centred,
    label,
    to_surface,
    turned,
)
from tafl_env.drawing.textures import stone, wood
from tafl_env.rules import Rules

FRAME = 0.082  # the frame's share of the board's side
_RUNE_BAND = 0.052
_INLAY: Colour = (214, 170, 96)
_GROOVE: Colour = (74, 44, 22)
OAK = (214, 168, 108), (160, 108, 58)
_WALNUT = (98, 60, 36), (42, 24, 15)


def knot(pixels: int, width: float = 0.085) -> Stencil:
    """A square with a loop at each corner."""
    loop = [(-0.4, -0.22), *reversed(arc((0.4, -0.4), 0.18, -180, 90)), (0.22, 0.4)]
    return Stencil.square(pixels).lines((turned(loop, a) for a in range(0, 360, 90)), width)


def _inscription(length: int, band: int) -> pygame.Surface:
    """The whole futhark between two rules."""
    stencil = Stencil(length, band)
    unit, step = band * 0.06, length / len(FUTHARK)
    for index, strokes in enumerate(FUTHARK.values()):
        middle = (index + 0.5) * step
        placed = [
            [(middle + (x - 2) * unit, band / 2 + (y - 4) * unit) for x, y in s] for s in strokes
        ]
        stencil.lines(placed, max(band * 0.05, 1))
    return stencil.carve(_INLAY, 0.85)


def _bevel(target: pygame.Surface, rect: pygame.Rect, width: int, raised: bool) -> None:
    lit, shaded = (255, 226, 180, 52), (0, 0, 0, 120)
    first, second = (lit, shaded) if raised else (shaded, lit)
    for strip, colour in (
        ((rect.x, rect.y, rect.w, width), first),
        ((rect.x, rect.y + width, width, rect.h - width), first),
        ((rect.x + width, rect.bottom - width, rect.w - width, width), second),
        ((rect.right - width, rect.y + width, width, rect.h - 2 * width), second),
    ):
        tint(target, pygame.Rect(strip), colour)


def tint(target: pygame.Surface, rect: pygame.Rect, colour: tuple[int, int, int, int]) -> None:
    wash = pygame.Surface((max(rect.w, 0), max(rect.h, 0)), pygame.SRCALPHA)
    wash.fill(colour)
    target.blit(wash, rect)


def frame(pixels: int, field: pygame.Rect, size: int) -> pygame.Surface:
    """The border, with runes all round and coordinates beside the field."""
    board = wood((pixels, pixels), *_WALNUT, seed=3)
    whole, line = board.get_rect(), max(pixels // 500, 1)
    edge, band = round(pixels * 0.008), max(round(pixels * (_RUNE_BAND - 0.008)), 1)
    inner = whole.inflate(-2 * (edge + band), -2 * (edge + band))
    tint(board, inner, (10, 4, 0, 110))
    _bevel(board, whole, 2 * line, raised=True)
    _bevel(board, inner, line, raised=False)
    runes = _inscription(inner.w, band)
    board.blit(runes, (inner.x, edge))
    board.blit(runes, inner.bottomleft)
    board.blit(pygame.transform.rotate(runes, 90), (edge, inner.y))
    board.blit(pygame.transform.rotate(runes, -90), inner.topright)
    boss = knot(band, 0.1).carve(_INLAY, 0.85)
    board.blits([(boss, (x, y)) for x in (edge, inner.right) for y in (edge, inner.bottom)])

    gap, square = (field.x - inner.x) / 2, field.w / size
    height = round(min(pixels * 0.027, gap * 2))
    for index in range(size):
        file = label(chr(ord("a") + index), height, (226, 198, 148))
        rank = label(str(size - index), height, (226, 198, 148))
        along = field.x + (index + 0.5) * square
        for across in (field.x - gap, field.right + gap):
            blit_centred(board, file, (along, across))
            blit_centred(board, rank, (across, along + line))
    return board


def corner_stone(square: int, goal: bool, seed: int = 0) -> pygame.Surface:
    slab = stone(square, (124, 130, 132), (70, 76, 82), seed)
    slab.blit(knot(square).carve((240, 204, 120) if goal else (40, 44, 48)))
    return slab


def field(rules: Rules, square: int) -> pygame.Surface:
    """The squares, with the throne, the corner stones, the camps and an edge goal marked."""
    size = rules.size
    pixels = size * square
    board = wood((pixels, pixels), *OAK)

    def rect(at: Square) -> pygame.Rect:
        return pygame.Rect(at.file * square, (size - 1 - at.rank) * square, square, square)

    for at in (Square(file, rank) for file in range(size) for rank in range(size)):
        if (at.file + at.rank) % 2 == 0:
            tint(board, rect(at), (96, 52, 16, 26))
    if rules.goal == "edge":
        chevron = [(-0.2, -0.6), (0, -0.78), (0.2, -0.6)]
        for angle, (file, rank) in {
            0: (None, -1),
            90: (-1, None),
            180: (None, 0),
            270: (0, None),
        }.items():
            mark = Stencil.square(square).line(turned(chevron, angle), 0.075).paint(_GROOVE, 0.55)
            for n in range(size):
                at = Square(n if file is None else file % size, n if rank is None else rank % size)
                tint(board, rect(at), (255, 220, 130, 44))
                board.blit(mark, rect(at))
    hatching = [
        turned([(-2, y), (2, y)], a) for y in np.linspace(-1.41, 1.41, 7) for a in (45, -45)
    ]
    camp = Stencil.square(square).lines(hatching, 0.04).paint(_GROOVE, 0.45)
    for zone in rules.camps.values():
        for at in zone.locate(size):
            tint(board, rect(at), (70, 34, 12, 70))
            board.blit(camp, rect(at))
    for at in rules.throne.locate(size):
        board.blit(stone(square, (58, 92, 112), (30, 54, 72), 5), rect(at))
        rays = (turned([(0, -0.72), (0.72, 0)], a) for a in range(0, 360, 45))
        sun = Stencil.square(square).lines(rays, 0.06).ring((0, 0), 0.24, 0.06).disc((0, 0), 0.08)
        board.blit(sun.carve(_INLAY), rect(at))
    for seed, at in enumerate(rules.corners.locate(size)):
        board.blit(corner_stone(square, rules.goal == "corner", seed), rect(at))

    line = max(round(square / 44), 1)
    for offset in range(square - line // 2, pixels - line, square):
        for shift, width, colour in ((line, 1, (255, 236, 196, 56)), (0, line, (*_GROOVE, 200))):
            tint(board, pygame.Rect(offset + shift, 0, width, pixels), colour)
            tint(board, pygame.Rect(0, offset + shift, pixels, width), colour)
    depth = max(pixels // 60, 1)
    shade = to_surface(BLACK, np.tile(np.linspace(0.6, 0, depth) ** 2, (pixels, 1)))
    board.blits([(shade, (0, 0)), (pygame.transform.rotate(shade, 90), (0, 0))])
    return board
