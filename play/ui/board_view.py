"""`BoardView`: a position on the screen, with its signals and its animations."""

import math
from collections.abc import Sequence
from functools import lru_cache

import pygame
from pygame import FRect, Vector2

from play.state.hand import Hand
from play.state.position import Position, Step, piece_on
from play.ui import theme
from play.ui.arrows import Arrow, draw_arrows
from play.ui.canvas import Canvas
from play.ui.sound import Effect
from play.ui.theme import BOARD
from tafl_env import Piece, Rules, Square
from tafl_env.drawing.board import BoardArt, Mark, board_art, mark_image
from tafl_env.drawing.pieces import piece_image
from tafl_env.drawing.shapes import Point, blit_centred
from tafl_env.rules.layouts import parse_board

_FALL_SECONDS = 0.42
_CALL_SECONDS = 2.4
_LIFTED_SCALE = 1.14
_LEAST_MARK = 1 / 16  # of the board's width


def draw_board(canvas: Canvas, rules: Rules, box: FRect = BOARD, position: str = "") -> None:
    """A position record, or else the variant's start. It needs no compiled kernel."""
    rect = canvas.rect(box)
    canvas.surface.blit(_picture(rules, position or rules.layout, rect.w), rect)


@lru_cache(maxsize=24)
def _picture(rules: Rules, position: str, pixels: int) -> pygame.Surface:
    art = board_art(rules, pixels)
    picture = art.empty.copy()
    art.pieces(picture, parse_board(position))
    return picture


def draw_mark(target: pygame.Surface, art: BoardArt, mark: Mark, square: Square) -> None:
    """A mark to act on, which outgrows the small squares of a large board so that it shows."""
    pixels = max(art.square, round(art.pixels * _LEAST_MARK))
    blit_centred(target, mark_image(mark, pixels), art.centre(square))


class BoardView:
    def __init__(self, rules: Rules, position: Position) -> None:
        self.rules = rules
        self.position = position
        self.rect = pygame.Rect(0, 0, 0, 0)
        self.settled_at = -math.inf  # when the last move's animation ends
        self._step: Step | None = None  # the move that is being shown
        self._began = self._lands = self._now = 0.0
        self._landed = True
        self._still: tuple[object, pygame.Surface] | None = None

    @property
    def art(self) -> BoardArt:
        return board_art(self.rules, self.rect.w)

    @property
    def moving(self) -> bool:
        return self._now < self.settled_at

    @property
    def call(self) -> str:
        """The call that is showing beside the piece that moved."""
        showing = self._step and self._lands <= self._now < self._lands + _CALL_SECONDS
        return self._step.call if self._step and showing else ""

    def square_at(self, point: Point) -> Square | None:
        return self.art.square_at((point[0] - self.rect.x, point[1] - self.rect.y))

    def centre(self, square: Square) -> Point:
        x, y = self.art.centre(square)
        return self.rect.x + x, self.rect.y + y

    def show(self, position: Position, now: float, slide: bool = True) -> None:
        """Go to `position`, with an animation if it is one move on."""
        follows = bool(position.steps) and position.steps[:-1] == self.position.steps
        self.position, self._step = position, position.last if follows else None
        self._began = self._lands = self.settled_at = self._now = now
        self._landed = not self._step
        if self._step:
            distance = math.dist(*self._step.move) / self.rules.size
            self._lands += (0.16 + 0.3 * distance) * slide
            self.settled_at = self._lands + _FALL_SECONDS * bool(self._step.taken)

    def update(self, now: float) -> tuple[bool, list[Effect]]:
        """Whether the picture changes, and the sounds that are due."""
        was_moving, call, self._now = self.moving, self.call, now
        sounds: list[Effect] = []
        if self._step and not self._landed and now >= self._lands:
            self._landed = True
            sounds.append("capture" if self._step.taken else "place")
            if self._step.call:
                sounds.append("call")
        return was_moving or call != self.call, sounds

    def draw(
        self,
        canvas: Canvas,
        hand: Hand | None = None,
        *,
        dragged_to: Point | None = None,
        cursor: Square | None = None,
        hovered: Square | None = None,
        arrows: Sequence[Arrow] = (),
    ) -> None:
        self.rect = canvas.rect(BOARD)
        art, target = self.art, canvas.surface.subsurface(self.rect)
        sliding = self._step if self._now < self._lands else None
        lifted = hand.lifted if hand else None
        target.blit(self._still_picture(lifted, sliding))
        if self._step and self.moving:
            self._draw_step(target, self._step)
        if not self.moving and not lifted:
            draw_arrows(target, art, arrows)
        if hovered:
            art.mark(target, "chosen", hovered, 0.5)
        if hand and lifted:
            art.mark(target, "chosen", lifted)
            for square, risky in hand.hints.items():
                draw_mark(target, art, "risk" if risky else "move", square)
            piece = piece_on(self.position.board, lifted)
            x, y = self.centre(lifted)
            if dragged_to:
                art.piece(target, piece, art.centre(lifted), 0.3)
            image = piece_image(piece, round(art.square * _LIFTED_SCALE))
            blit_centred(canvas.surface, image, dragged_to or (x, y - art.square * 0.06))
        if cursor:
            draw_mark(target, art, "cursor", cursor)
        if self._step and self.call:
            self._draw_call(canvas, self._step)

    def _still_picture(self, lifted: Square | None, sliding: Step | None) -> pygame.Surface:
        """Everything that does not move, drawn once."""
        position, art = self.position, self.art
        key = position, lifted, bool(sliding), art.pixels
        if self._still and self._still[0] == key:
            return self._still[1]
        picture, board = art.empty.copy(), position.board.copy()
        if position.last:
            art.last_move(picture, position.last.move)
            for square in position.last.taken if not sliding else ():
                art.mark(picture, "taken", square)
        if position.king and not sliding:
            for road in position.roads:
                art.road(picture, position.king, road)
            if position.king_in_danger:
                art.mark(picture, "danger", position.king)
        for absent in (lifted, sliding.move.target if sliding else None):
            if absent:
                board[absent.rank, absent.file] = Piece.EMPTY
        art.pieces(picture, board)
        self._still = key, picture
        return picture

    def _draw_step(self, target: pygame.Surface, step: Step) -> None:
        art = self.art
        if self._now < self._lands:
            for square, piece in step.taken.items():
                if square != step.move.target:
                    art.piece(target, piece, art.centre(square))
            part = (self._now - self._began) / (self._lands - self._began)
            origin, goal = (Vector2(art.centre(end)) for end in step.move)
            x, y = origin.smoothstep(goal, part)
            art.piece(target, step.piece, (x, y))
            return
        part = (self._now - self._lands) / _FALL_SECONDS
        for square, piece in step.taken.items():
            centre = art.centre(square)
            image = piece_image(piece, art.square)
            image = pygame.transform.smoothscale_by(image, 1 + 0.5 * part - 1.1 * part**2)
            blit_centred(target, image, centre, 1 - part**2)
            for angle in range(15, 360, 45):
                spark = centre + Vector2(art.square * (0.3 + 0.4 * part**0.5), 0).rotate(angle)
                pygame.draw.aacircle(target, (255, 238, 190), spark, art.square * 0.06 * (1 - part))

    def _draw_call(self, canvas: Canvas, step: Step) -> None:
        x, y = (n / canvas.scale for n in self.art.centre(step.move.target))
        box = FRect(0, 0, 44 + 9.5 * len(step.call), 38)
        box.center = BOARD.x + x, BOARD.y + y - self.art.square / canvas.scale / 2 - 22
        canvas.plate(box.clamp(BOARD), theme.TEXT, theme.INK, 2, radius=19)
        canvas.text(step.call, box.clamp(BOARD), 19, theme.INK, "centre", bold=True)
