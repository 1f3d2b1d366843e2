"""Moves drawn on the board as arrows."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import pygame
from pygame import Vector2

from tafl_env import Move, Square
from tafl_env.drawing.board import BoardArt
from tafl_env.drawing.shapes import Colour, Stencil, blit_centred, label

GREEN = (22, 128, 62)
RED = (200, 34, 28)
BLUE = (26, 84, 170)
_OUTLINE = (255, 250, 235)


class Arrow(NamedTuple):
    move: Move
    colour: Colour
    badge: str = ""  # so that colour is not all that tells two apart


@lru_cache(maxsize=32)
def _image(squares: int, square: int, size: int, angle: int, colour: Colour) -> pygame.Surface:
    """An arrow over `squares` steps. It takes more of a square on a board with more of them."""
    shaft = min(0.1 + 0.012 * size, 0.32)
    wing = min(1.5 * shaft, 0.42)
    tip = squares + 0.3 * wing
    neck = tip - 1.6 * wing
    outline = [(0.3, shaft / 2), (neck, shaft / 2), (neck, wing), (tip, 0)]
    outline += [(x, -y) for x, y in reversed(outline)]

    def shape() -> Stencil:
        stencil = Stencil((squares + 1) * square, square, square, (square / 2, square / 2))
        return stencil.polygon(outline)

    image = shape().line([*outline, outline[0]], 0.03 + 1.5 / square).paint(_OUTLINE, 0.9)
    image.blit(shape().paint(colour))
    return pygame.transform.rotate(image, angle)


def draw_ring(target: pygame.Surface, art: BoardArt, square: Square, ink: Colour = GREEN) -> None:
    """Point out a piece, without giving away where it goes."""
    pixels = max(2 * art.square, art.pixels // 8)
    for width, colour in ((0.16, _OUTLINE), (0.11, ink)):
        ring = Stencil.square(pixels).ring((0, 0), 0.56, width).paint(colour)
        blit_centred(target, ring, art.centre(square))


def draw_arrows(target: pygame.Surface, art: BoardArt, arrows: Sequence[Arrow]) -> None:
    """The longest go underneath, since two may share a line."""
    ordered = sorted(arrows, key=lambda arrow: -math.dist(*arrow.move))
    for move, colour, _ in ordered:
        across, up = move.target.file - move.origin.file, move.target.rank - move.origin.rank
        angle = round(math.degrees(math.atan2(up, across)))
        image = _image(abs(across + up), art.square, art.size, angle, colour)
        target.blit(image, art.rect(move.origin).union(art.rect(move.target)))
    radius = max(art.square * 0.15, art.pixels / 66)
    taken: list[Vector2] = []
    for move, colour, badge in (arrow for arrow in arrows if arrow.badge):
        tip = Vector2(art.centre(move.target))
        onward = (tip - art.centre(move.origin)).normalize()
        at = tip + onward * (art.square * 0.14 + radius)
        if sum(arrow.move.target == move.target for arrow in arrows) > 1:
            at = art.centre(move.origin) + onward * art.square * 0.5  # clear of the other's head
        while any(at.distance_to(other) < 2 * radius for other in taken):
            at.y += 2 * radius
        taken.append(at)
        pygame.draw.aacircle(target, _OUTLINE, at, radius + 1.5)
        pygame.draw.aacircle(target, colour, at, radius)
        blit_centred(target, label(badge, round(radius * 2.1), (255, 255, 255)), (at.x, at.y + 1))
