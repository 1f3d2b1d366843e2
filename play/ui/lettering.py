"""Capitals for headings, cut in straight strokes like the runes."""

from functools import lru_cache

import pygame

from tafl_env.drawing.shapes import Colour, Stencil, read_strokes

# On a grid 8 high, as in `tafl_env.drawing.runes`.
_LETTERS = {
    "A": "08 30 68, 16 55", "B": "04 42 00 08 46 04", "C": "51 30 03 05 38 57",
    "D": "00 53 55 08 00", "E": "40 01 07 48, 04 34", "F": "08 00, 02 40, 05 43",
    "G": "51 30 03 05 38 57 54 34", "H": "00 08, 50 58, 03 55", "I": "00 08",
    "J": "30 36 18 07", "K": "00 08, 40 04 48", "L": "00 08 47", "M": "08 00 34 60 68",
    "N": "08 00 58 50", "O": "30 63 65 38 05 03 30", "P": "08 00 42 05",
    "Q": "30 63 65 38 05 03 30, 35 68", "R": "08 00 42 04 48", "S": "41 20 02 46 28 07",
    "T": "01 30 61, 30 38", "U": "00 06 28 38 56 50", "V": "00 38 60", "W": "00 28 43 68 80",
    "X": "00 58, 50 08", "Y": "00 34 60, 34 38", "Z": "00 50 08 58",
    "0": "20 42 46 28 06 02 20", "1": "02 20 28", "2": "02 20 42 08 48",
    "3": "00 40 13 45 28 07", "4": "38 30 05 45", "5": "40 00 03 45 28 07",
    "6": "30 04 06 28 46 24 05", "7": "00 40 18", "8": "20 42 06 28 46 02 20",
    "9": "18 44 42 20 02 24 43", "!": "00 05, 08",
}  # fmt: skip
_GAP = 2.6
_SPACE = 3
_WEIGHT = 0.95


def can_letter(text: str) -> bool:
    return all(letter in _LETTERS or letter == " " for letter in text.upper())


@lru_cache(maxsize=32)
def lettering(text: str, height: int, widest: int, colour: Colour) -> pygame.Surface:
    """`text` with capitals `height` pixels high, or smaller if it would be too wide."""
    strokes, left = [], 0.0
    for letter in text.upper():
        shape = read_strokes(_LETTERS[letter]) if letter != " " else []
        strokes += [[(left + x, y) for x, y in stroke] for stroke in shape]
        left += max((x for stroke in shape for x, _ in stroke), default=_SPACE - 1) + _GAP
    width = left - _GAP + 2
    unit = min(height / 8, widest / width)
    stencil = Stencil(round(width * unit) + 2, round(10 * unit) + 2, unit, (unit, unit))
    return stencil.lines(strokes, _WEIGHT).paint(colour)
