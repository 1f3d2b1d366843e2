"""The pieces: turned shapes of leather, bone and gold, lit from the top left."""

from functools import lru_cache
from typing import Any

import numpy as np
import pygame

from tafl_env.core import Piece
from tafl_env.drawing.shapes import BLACK, Stencil, arc, to_surface
from tafl_env.drawing.textures import blend, noise

SOLDIER_RADIUS = 0.385  # of a square's side
KING_RADIUS = 0.45
_LIGHT = np.array([-0.42, -0.56, 0.71])
_HIGHLIGHT = np.array([-0.23, -0.30, 0.925])
_GOLD = (240, 186, 66)
_CENTRE = (0, 0)
_CROWN = [(-0.36, 0.2), (-0.46, -0.26), (-0.2, -0.03), (0, -0.4)]


def _polar(pixels: int) -> tuple[Any, Any]:
    along = (np.arange(pixels) + 0.5) * 2 / pixels - 1
    x, y = np.meshgrid(along, along, indexing="ij")
    return np.hypot(x, y), np.arctan2(y, x)


def _ridge(radius: Any, at: float, width: float) -> Any:
    return np.exp(-(((radius - at) / width) ** 2))


def _dome(radius: Any) -> Any:
    """The height of a cushion: nearly flat on top, and round at the rim."""
    radius = np.minimum(radius, 1)
    return 0.3 * np.sqrt(1 - radius**6) + 0.16 * (1 - radius**2)


def _lit(colours: Any, height: Any, gloss: Any) -> Any:
    slope_x, slope_y = np.gradient(height, 2 / len(height))
    normal = np.stack([-slope_x, -slope_y, np.ones_like(height)], axis=-1)
    normal /= np.linalg.norm(normal, axis=-1, keepdims=True)
    diffuse = 0.58 + 0.54 * np.clip(normal @ _LIGHT, 0, 1)
    shine = np.clip(normal @ _HIGHLIGHT, 0, 1) ** 36 * gloss
    return colours * diffuse[..., None] + shine[..., None]


def _attacker(pixels: int) -> Any:
    """Stitched leather with an iron stud."""
    radius, _ = _polar(pixels)
    grain = noise(pixels, pixels, 26, 26, 1)
    seam = [arc(_CENTRE, 0.7, start, start + 13) for start in range(0, 360, 24)]
    stitches = Stencil.square(pixels).lines(seam, 0.055).cover()
    stud = np.clip((0.21 - radius) * pixels / 2, 0, 1)
    colours = blend((66, 40, 32), (38, 23, 20), 0.3 + 0.14 * grain + 0.5 * radius**3)
    colours = blend(colours, (176, 132, 88), stitches * 0.9)
    colours = blend(colours, (14, 10, 10), _ridge(radius, 0.23, 0.05) * 0.8)
    colours = blend(colours, (112, 108, 108), stud)
    height = _dome(radius) - 0.025 * _ridge(radius, 0.7, 0.08) + 0.002 * grain
    height += 0.7 * np.sqrt(np.clip(0.21**2 - radius**2, 0, 1))
    return _lit(colours, height, 26 + 90 * stud)


def _defender(pixels: int) -> Any:
    """Bone with a cut ring-and-dot."""
    radius, _ = _polar(pixels)
    cuts = _ridge(radius, 0.68, 0.04) + _ridge(radius, 0.3, 0.04) + _ridge(radius, 0, 0.08)
    colours = blend((250, 243, 224), (228, 212, 178), 0.3 + 0.25 * noise(pixels, pixels, 14, 2, 2))
    return _lit(blend(colours, (158, 124, 82), cuts * 0.6), _dome(radius) - 0.018 * cuts, 16)


def _king(pixels: int) -> Any:
    """Bone in a gold rope, with a crown."""
    radius, angle = _polar(pixels)
    rim = np.clip((radius - 0.73) * pixels / 2, 0, 1)
    outline = [*_CROWN, *((-x, y) for x, y in reversed(_CROWN))]

    def crown(border: float) -> Any:
        shape = Stencil.square(pixels).polygon(outline).line([*outline, outline[0]], border)
        shape.line([(-0.33, 0.33), (0.33, 0.33)], 0.07 + border)
        for tip in (outline[1], outline[3], outline[6]):
            shape.disc(tip, 0.06 + border / 2)
        return shape.cover()

    colours = blend((253, 247, 230), _GOLD, rim)
    colours = blend(colours, (104, 62, 16), np.maximum(crown(0.1), _ridge(radius, 0.73, 0.03)))
    colours = blend(colours, _GOLD, crown(0.01))
    rope = _ridge(radius, 0.86, 0.1) * (0.07 + 0.02 * np.sin(angle * 22 + radius * 26))
    return _lit(colours, _dome(radius) * 0.8 + rope, 12 + 80 * rim)


@lru_cache(maxsize=48)
def piece_image(piece: Piece, square: int) -> pygame.Surface:
    """A piece and its shadow, for squares of `square` pixels, in the middle of the image."""
    body = max(2 * round(square * (KING_RADIUS if piece is Piece.KING else SOLDIER_RADIUS)), 2)
    margin = body // 4
    fine = 2 * body if body < 120 else body
    radius, _ = _polar(fine)
    colours = {Piece.ATTACKER: _attacker, Piece.DEFENDER: _defender, Piece.KING: _king}[piece](fine)
    colours = blend(colours, (44, 26, 14), (radius - 0.95) * 20)
    top = to_surface(colours, np.clip((1 - radius) * fine / 2 + 0.5, 0, 1))

    whole = body + 2 * margin
    reach = _polar(whole)[0] * whole / body
    shadow = np.clip((1.2 - reach) / 0.38, 0, 1)
    offset = round(body * 0.04), round(body * 0.08)
    image = to_surface(BLACK, np.roll(shadow**2 * (3 - 2 * shadow), offset, (0, 1)) * 0.55)
    image.blit(pygame.transform.smoothscale(top, (body, body)), (margin, margin))
    return image
