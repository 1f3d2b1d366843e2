"""`MoveList`: the moves of a game, two to a numbered row, with side lines and comments between."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import pygame
from pygame import FRect

from play.state.position import Step
from play.state.wording import move_number
from play.ui import theme
from play.ui.canvas import Canvas
from play.ui.controls import Page
from tafl_env.drawing.shapes import Colour, Point
from tafl_env.records import Node

P = TypeVar("P")  # what names a place in the game

_LINE = 26
_BAR = 22  # the width in which the scroll bar takes the pointer
_RIGHT = theme.SIDE.w - _BAR
_INDENT, _DEEPEST = 16, 6


class Cell(NamedTuple, Generic[P]):
    left: float
    width: float
    text: str
    colour: Colour
    size: float = 16
    place: P | None = None  # where a click leads
    key: str = ""  # its name as a control, if it is a move
    bold: bool = False


Rows = list[list[Cell[P]]]


def _add_main(rows: Rows[P], ply: int, fresh: bool, text: str, mark: str, place: P) -> None:
    if fresh or ply % 2:
        number = f"{move_number(ply)}{'.' if ply % 2 else '…'}"
        rows.append([Cell(0, 62, number, theme.FAINT, 15)])
    left, colour = 56 + (ply - 1) % 2 * 192, theme.MARKS.get(mark, theme.TEXT)
    rows[-1].append(Cell(left, 188, f"{text} {mark}", colour, 16, place, f"ply {ply}", bool(mark)))


def game_rows(steps: Sequence[Step]) -> Rows[int]:
    """A place is a number of plies."""
    rows: Rows[int] = []
    for ply, step in enumerate(steps, 1):
        _add_main(rows, ply, False, str(step), "", ply)
    return rows


def tree_rows(
    canvas: Canvas, root: Node, steps: Mapping[Node, Step], marks: Mapping[Node, str]
) -> Rows[Node]:
    """A side line stands beneath the move that it replaces. A user's mark hides the review's."""
    rows: Rows[Node] = []
    waiting, count = [(root, 0, True)], 0
    while waiting:
        node, depth, fresh = waiting.pop()
        indent, mark = 22 + _INDENT * min(depth, _DEEPEST), node.mark or marks.get(node, "")
        if node.move and not depth:
            _add_main(rows, node.ply, fresh, str(steps[node]), mark, node)
        elif node.move:
            number = f"{move_number(node.ply)}{'. ' if node.ply % 2 else '… '}"
            text, count = number * bool(node.ply % 2 or fresh) + f"{steps[node]}{mark}", count + 1
            width = min(canvas.width(text, 15) + 16, _RIGHT - indent)
            left = indent if fresh else rows[-1][-1].left + rows[-1][-1].width - 6
            if fresh or left + width > _RIGHT:
                rows.append([])
                left = indent + 10 * (not fresh)
            colour = theme.MARKS.get(mark, theme.SIDE_LINE)
            rows[-1].append(Cell(left, width, text, colour, 15, node, f"side {count}"))
        lines = canvas.wrap(node.comment, _RIGHT - indent - 30, 15) if node.comment else []
        rows += [[Cell(indent, _RIGHT - indent, line, theme.MUTED, 15)] for line in lines]
        siblings = node.parent.children if node.parent else [node]
        others = siblings[1:] if siblings[0] is node else []
        if node.children:
            ended = bool(node.result) and not depth
            broken = bool(others or lines or ended or not node.move)
            waiting.append((node.children[0], depth + ended, broken))
        waiting += [(other, depth + 1, True) for other in reversed(others)]
    return rows


class MoveList:
    """It scrolls, and takes clicks."""

    def __init__(self) -> None:
        self.top = 0  # the first row that shows
        self._most = 0
        self._followed: object = None
        self._rect = self._track = pygame.Rect(0, 0, 0, 0)
        self._dragging = False

    def handle(self, event: pygame.Event, pointer: Point | None) -> bool:
        """Scroll for the wheel or the bar, and say whether the event was for the list."""
        if event.type == pygame.MOUSEWHEEL and pointer and self._rect.collidepoint(pointer):
            self.top = min(max(self.top - event.y, 0), self._most)
            return True
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._dragging = self._most > 0 and self._track.collidepoint(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragging = False
        elif event.type != pygame.MOUSEMOTION:
            return False
        if self._dragging:
            share = (event.pos[1] - self._track.y) / self._track.h
            self.top = round(min(max(share, 0), 1) * self._most)
        return self._dragging

    def draw(
        self,
        page: Page,
        box: FRect,
        rows: Rows[P],
        current: P,
        go_to: Callable[[P], object] | None,
        coming: P | None = None,
    ) -> None:
        """The `current` move is lit, and a `coming` one is outlined."""
        page.plate(box)
        if not rows:
            page.text("No moves yet", box, 15, theme.FAINT, "centre")
        room, wanted = max(int((box.h - 6) // _LINE), 1), coming or current
        self._most = max(len(rows) - room, 0)
        if self._followed != (wanted, len(rows), room):
            self._followed, margin = (wanted, len(rows), room), int(room > 2)
            row = next((n for n, r in enumerate(rows) if any(c.place == wanted for c in r)), 0)
            self.top = min(max(self.top, row + margin + 1 - room), row - margin)
        self.top = min(max(self.top, 0), self._most)
        for number, cells in enumerate(rows[self.top : self.top + room]):
            y = box.y + (box.h - room * _LINE) / 2 + number * _LINE
            for left, width, text, colour, size, place, key, bold in cells:
                cell, lit = FRect(box.x + left, y, width, _LINE), place == current
                if place is not None:
                    page.cell(key, cell, partial(go_to, place) if go_to else None)
                if lit or (coming and place == coming):
                    page.plate(
                        cell, theme.CHOSEN if lit else None, None if lit else colour, radius=5
                    )
                page.text(
                    text, cell.inflate(-14, 0), size, colour, "left" if left else "right", bold
                )
        self._rect = page.rect(box)
        track = FRect(box.right - _BAR, box.y + 6, _BAR, box.h - 12)
        self._track = page.rect(track)
        if self._most:
            height = max(track.h * room / len(rows), 20)
            y = track.y + (track.h - height) * self.top / self._most
            page.plate(FRect(track.x + 8, track.y, 7, track.h), theme.NIGHT, radius=3.5)
            page.plate(FRect(track.x + 8, y, 7, height), theme.FAINT, radius=3.5)
