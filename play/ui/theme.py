"""Colours, type and the page's measures. It needs only pygame, so the splash can use it."""

from functools import cache, lru_cache

import pygame
from pygame import FRect

# Screens are laid out on a page of this size, which is scaled to fit the window.
PAGE = (1200, 730)
BOARD = FRect(20, 16, 668, 668)
SIDE = FRect(716, 16, 460, 668)  # the column beside the board
STRIP = FRect(20, 690, 1156, 36)  # kept clear for notices

NIGHT = (24, 19, 17)
PANEL = (40, 32, 27)
RAISED = (58, 45, 36)
CHOSEN = (92, 66, 36)
EDGE = (88, 69, 52)
TEXT = (240, 229, 208)
MUTED = (180, 162, 136)
FAINT = (138, 121, 101)
GOLD = (232, 186, 92)
OAK = (190, 142, 88)
DARK = (14, 10, 9)  # the attackers' share of a graph
PALE = (222, 208, 180)  # and the defenders'
INK = (40, 26, 12)
ALARM = (255, 150, 128)
FOCUS = (150, 226, 255)
GOOD = (136, 208, 140)
SIDE_LINE = (158, 202, 255)
MARKS = {"?!": (226, 214, 120), "?": (248, 164, 72), "??": (255, 110, 94)}
MARKS |= {"!": GOOD, "!!": (110, 226, 200), "!?": (226, 168, 236)}

_SERIFS = "palatinolinotype,palatino,p052,georgia,notoserif,liberationserif,dejavuserif"


def row(top: float, height: float) -> FRect:
    """A strip of the column beside the board."""
    return FRect(SIDE.x, top, SIDE.w, height)


@cache
def _font_file(bold: bool) -> str:
    return pygame.font.match_font(_SERIFS, bold) or pygame.font.get_default_font()


@lru_cache(maxsize=128)
def font(pixels: int, bold: bool = False) -> pygame.font.Font:
    """A serif that the system has, or else pygame's own font."""
    pygame.font.init()
    return pygame.font.Font(_font_file(bold), max(pixels, 4))
