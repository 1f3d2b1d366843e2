"""`Painter`: a board on which things are put down, by pointer and by keyboard."""

from abc import abstractmethod

import pygame

from play.screens.base import Host, Screen
from play.ui import theme
from play.ui.board_view import draw_mark
from play.ui.controls import CONFIRM, DIRECTIONS, Page, with_ctrl
from tafl_env import Piece, Rules, Square
from tafl_env.drawing.board import BoardArt, board_art
from tafl_env.drawing.shapes import Point
from tafl_env.rules.layouts import Grid

PIECES = {
    "Attacker": Piece.ATTACKER,
    "Defender": Piece.DEFENDER,
    "King": Piece.KING,
    "Remove": Piece.EMPTY,
}


class Painter(Screen):
    """A stroke lays the brush down. One that begins on its like, or a right-click, lifts."""

    has_board = True

    def __init__(self, app: Host, size: int) -> None:
        super().__init__(app)
        self.cursor = Square(size // 2, size // 2)
        self.rect = pygame.Rect(0, 0, 0, 0)
        self._art: BoardArt | None = None
        self._laying: bool | None = None  # during a drag

    @abstractmethod
    def holds(self, square: Square) -> bool:
        """Whether what the brush lays is on `square` already."""

    @abstractmethod
    def paint(self, square: Square, lay: bool) -> None: ...

    def begin_stroke(self) -> None:
        """A click, a drag or a key is about to paint."""

    def back(self) -> None:
        if self.focus and self.has_board:
            self.focus = None
        else:
            self.leave()

    def leave(self) -> None:
        self.app.pop()

    def handle(self, event: pygame.Event) -> bool:
        if not (self.has_board and self._art):
            return False
        if event.type == pygame.KEYDOWN:
            return not (self.focus or with_ctrl(event)) and self._key(event.key, self._art.size)
        if event.type == pygame.MOUSEBUTTONUP:
            self._laying = None
        elif event.type == pygame.MOUSEBUTTONDOWN and (square := self._square_at(event.pos)):
            strokes = {pygame.BUTTON_LEFT: not self.holds(square), pygame.BUTTON_RIGHT: False}
            self.cursor, self._laying = square, strokes.get(event.button)
            self.begin_stroke()
        painting = event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION)
        if painting and self._laying is not None and (square := self._square_at(event.pos)):
            self.paint(square, self._laying)
            return True
        return False

    def draw_board(self, page: Page, rules: Rules, board: Grid) -> tuple[pygame.Surface, BoardArt]:
        """Gives the board's part of the window, and its measures."""
        self.rect = page.rect(theme.BOARD)
        self._art = art = board_art(rules, self.rect.w)
        self.cursor = Square(*(min(along, art.size - 1) for along in self.cursor))
        target = page.surface.subsurface(self.rect)
        target.blit(art.empty)
        art.pieces(target, board)
        if self.has_board and self.app.keyboard and not self.focus:
            draw_mark(target, art, "cursor", self.cursor)
        return target, art

    def _square_at(self, point: Point) -> Square | None:
        assert self._art
        return self._art.square_at((point[0] - self.rect.x, point[1] - self.rect.y))

    def _key(self, key: int, size: int) -> bool:
        erasing = key in (pygame.K_DELETE, pygame.K_BACKSPACE)
        if key in DIRECTIONS:
            across, down = DIRECTIONS[key]
            square = Square(self.cursor.file + across, self.cursor.rank - down)
            self.cursor = square if square.fits(size) else self.cursor
        elif key in CONFIRM or erasing:
            self.begin_stroke()
            self.paint(self.cursor, not (erasing or self.holds(self.cursor)))
        return key in (*DIRECTIONS, *CONFIRM) or erasing
