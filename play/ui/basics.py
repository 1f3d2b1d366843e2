"""The game in three pictures, and the signals. It needs no compiled kernel."""

from functools import lru_cache

import pygame
from pygame import FRect

from play.ui import theme
from play.ui.canvas import Canvas, columns
from tafl_env import Piece
from tafl_env.drawing import woodwork
from tafl_env.drawing.board import Mark, mark_image
from tafl_env.drawing.pieces import piece_image
from tafl_env.drawing.shapes import Stencil, blit_centred
from tafl_env.drawing.textures import wood

_PIECES = {
    "t": Piece.ATTACKER,
    "T": Piece.DEFENDER,
    "K": Piece.KING,
    "x": Piece.ATTACKER,
    "!": Piece.KING,
}
_MARKS: dict[str, Mark] = {"*": "move", "o": "risk", "_": "origin"}
_LESSONS = (
    (
        "Move",
        ".*.../*T**t/.*...",
        "Every piece slides along a row or a column, over empty squares.",
    ),
    (
        "Capture",
        "..._./.TxT./.....",
        "Trap an enemy between two of your pieces, and he is taken.",
    ),
    (
        "Win",
        "C==K./.t.../...tT",
        "The defenders win if the king escapes, and the attackers if they capture him.",
    ),
)
LEGEND_HEIGHT = 76
_SIGNALS = (
    ("*", "You can move here", "A dot: the lifted piece can move here."),
    ("o", "You could be taken here", "A red ring: it could be captured there."),
    ("=", "The king has a way out", "A gold line: the king's road is open."),
    ("!", "The king is in danger", "A red blaze: the king can be captured."),
)


@lru_cache(maxsize=16)
def _diagram(text: str, square: int) -> pygame.Surface:
    """A scrap of board. C is a corner, = the king's road, and x an attacker who falls."""
    rows = text.split("/")
    picture = wood((len(rows[0]) * square, len(rows) * square), *woodwork.OAK)
    for y, line in enumerate(rows):
        for x, letter in enumerate(line):
            rect = pygame.Rect(x * square, y * square, square, square)
            if letter == "C":
                picture.blit(woodwork.corner_stone(square, goal=True), rect)
            pygame.draw.rect(picture, (112, 72, 38), rect.inflate(1, 1), 1)
            if letter in _MARKS:
                blit_centred(picture, mark_image(_MARKS[letter], square), rect.center)
            for third in (-1, 0, 1) if letter == "=" else ():
                at = rect.centerx + third * square / 3, rect.centery
                blit_centred(picture, mark_image("road", square), at)
            if letter in _PIECES:
                size = round(square * 0.7) if letter == "!" else square
                if letter == "!":
                    blit_centred(picture, mark_image("danger", size), rect.center)
                blit_centred(picture, piece_image(_PIECES[letter], size), rect.center)
            if letter == "x":
                cross = [[(-0.5, -end), (0.5, end)] for end in (-0.5, 0.5)]
                picture.blit(Stencil.square(square).lines(cross, 0.16).paint(theme.ALARM), rect)
            if letter == "_":
                arrow = [[(0.0, 0.32), (0.0, 1.0)], [(-0.24, 0.76), (0.0, 1.0), (0.24, 0.76)]]
                picture.blit(Stencil.square(square).lines(arrow, 0.09).paint(theme.INK), rect)
    return picture


def draw_legend(canvas: Canvas, box: FRect) -> None:
    """The signals in brief, two by two."""
    canvas.plate(box)
    cells = columns(FRect(box.x + 12, box.y + 8, box.w - 24, 28), 2)
    for index, (diagram, brief, _) in enumerate(_SIGNALS):
        cell = cells[index // 2].move(0, index % 2 * 32)
        picture = _diagram(diagram, canvas.pixels(28))
        blit_centred(canvas.surface, picture, canvas.point((cell.x + 14, cell.centery)))
        canvas.text(brief, FRect(cell.x + 36, cell.y, cell.w - 36, cell.h), 14.5, theme.MUTED)


def draw_basics(canvas: Canvas, top: float) -> None:
    """Fills the page's width, and 470 of its height from `top`."""
    for (title, diagram, text), box in zip(
        _LESSONS, columns(FRect(40, top, 1120, 360), 3, 20), strict=True
    ):
        canvas.plate(box, radius=12)
        canvas.heading(title, FRect(box.x, box.y + 18, box.w, 30), 17, "centre")
        picture = _diagram(diagram, canvas.pixels(62))
        blit_centred(canvas.surface, picture, canvas.point((box.centerx, box.y + 158)))
        canvas.paragraph(text, FRect(box.x + 24, box.y + 268, box.w - 48, 80), 18, align="centre")
    draw_signals(canvas, FRect(40, top + 380, 1120, 90))


def draw_signals(canvas: Canvas, strip: FRect) -> None:
    for (diagram, _, text), box in zip(_SIGNALS, columns(strip, 4, 20), strict=True):
        canvas.plate(box, radius=12)
        picture = _diagram(diagram, canvas.pixels(58))
        blit_centred(canvas.surface, picture, canvas.point((box.x + 45, box.centery)))
        canvas.paragraph(text, FRect(box.x + 88, box.centery - 23, box.w - 98, 48), 16)
