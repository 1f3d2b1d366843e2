"""Wood and stone, made from seeded noise."""

from functools import lru_cache
from typing import Any

import numpy as np
import pygame

from tafl_env.drawing.shapes import Colour, to_surface

_PLANK_PIXELS = 640


def noise(width: int, height: int, across: int, down: int, seed: int) -> Any:
    """Smooth `[x, y]` noise from -1 to 1, with `across` by `down` bumps."""

    def spread(values: Any, count: int) -> Any:
        where = np.linspace(0, len(values) - 1.001, count, dtype=np.float32)
        low = where.astype(int)
        part = (where % 1)[:, None]
        part = part * part * (3 - 2 * part)
        return values[low] * (1 - part) + values[low + 1] * part

    knots = np.random.default_rng(seed).uniform(-1, 1, (down + 1, across + 1)).astype(np.float32)
    return spread(spread(knots, height).T, width)


def blend(first: Any, second: Any, amount: Any) -> Any:
    """Colours between `first` and `second`, by an `[x, y]` amount from 0 to 1."""
    amount = np.clip(amount, 0, 1)[..., None]
    return np.asarray(first, np.float32) * (1 - amount) + np.asarray(second, np.float32) * amount


@lru_cache(maxsize=8)
def _plank(light: Colour, dark: Colour, seed: int) -> pygame.Surface:
    def layer(across: int, down: int) -> Any:
        return noise(_PLANK_PIXELS, _PLANK_PIXELS, across, down, seed + down)

    rings = np.linspace(0, 34, _PLANK_PIXELS, dtype=np.float32) + 2.2 * layer(2, 7)
    rings = (rings + 0.35 * layer(7, 23)) % 1
    late_wood = np.minimum(rings**2.5, (1 - rings) * 7)
    grain = 0.34 + 0.3 * late_wood + 0.16 * layer(3, 11) + 0.15 * layer(9, 260)
    return to_surface(blend(light, dark, grain + 0.08 * layer(70, 420)))


def wood(size: tuple[int, int], light: Colour, dark: Colour, seed: int = 0) -> pygame.Surface:
    """A plank whose grain runs from left to right."""
    return pygame.transform.smoothscale(_plank(light, dark, seed), size)


def stone(pixels: int, light: Colour, dark: Colour, seed: int) -> pygame.Surface:
    """A square slab with bevelled edges."""
    mottle = sum(noise(pixels, pixels, n, n, seed + n) * 0.12 for n in (3, 9, 31))
    along = np.linspace(-1, 1, pixels)
    x, y = np.meshgrid(along, along, indexing="ij")
    outward = np.where(abs(x) > abs(y), x, y)
    bevel = np.clip((abs(outward) - 0.86) * 25, 0, 1) * np.sign(outward)
    return to_surface(blend(light, dark, 0.5 + mottle) * (1 - 0.28 * bevel)[..., None])
