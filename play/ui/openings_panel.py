"""The opening explorer's box: what was played in this position, and how it scored."""

from collections.abc import Callable
from functools import partial

from pygame import FRect

from play.state import wording
from play.state.coach.openings import Openings
from play.ui import theme
from play.ui.controls import Action, Page
from tafl_env import Move

_ROWS = 5
_LINE = 26
HEIGHT = 44 + _ROWS * _LINE


class OpeningsPanel:
    def __init__(self, openings: Openings) -> None:
        self.openings = openings
        self.pointed: Move | None = None  # under the pointer, or with the focus
        self._turned: tuple[object, int] = None, 0  # to which page, of which answer

    def draw(
        self,
        page: Page,
        box: FRect,
        play: Callable[[Move], object],
        choose_book: Action,
        show_games: Action | None,
    ) -> None:
        page.plate(box)
        found, self.pointed = self.openings.found, None
        moves = found.moves if found else []
        pages = -(-len(moves) // _ROWS)
        number = self._turned[1] % pages if pages and self._turned[0] is found else 0
        line = FRect(box.x + 16, box.y + 7, box.w - 24, 26)
        count = f"{wording.counted(found.games, 'game')} · " if found and found.games else ""
        title = FRect(line.topleft, (line.w - 212, line.h))
        page.text(count + self.openings.book.name, title, 14, theme.MUTED)
        if pages > 1:
            turn = partial(setattr, self, "_turned", (found, number + 1))
            button = FRect(line.right - 208, line.y, 56, 26)
            page.button(f"{number + 1}/{pages}", button, turn, key="More moves", size=14)
        page.button("Games", FRect(line.right - 146, line.y, 70, 26), show_games, size=14)
        page.button("Source", FRect(line.right - 70, line.y, 70, 26), choose_book, size=14)
        if not moves:
            page.paragraph(self.openings.note, FRect(line.x, line.y + 40, line.w - 8, 90), 16)
        for place, played in enumerate(moves[number * _ROWS :][:_ROWS]):
            cell = FRect(box.x + 8, box.y + 39 + place * _LINE, box.w - 16, _LINE - 1)
            if page.cell(f"opening {place}", cell, partial(play, played.move), keyed=True):
                self.pointed = played.move
            page.text(str(played.move), FRect(cell.x + 8, cell.y, 90, cell.h), 16, bold=True)
            figure = FRect(cell.x + 98, cell.y, 62, cell.h)
            page.text(f"{played.games:,}", figure, 15, theme.MUTED, "right")
            if played.defenders_score is not None:
                bar = FRect(cell.x + 176, cell.y + 3, cell.w - 184, cell.h - 6)
                _draw_score(page, bar, played.defenders_score)


def _draw_score(page: Page, bar: FRect, score: float) -> None:
    """Pale for the defenders and dark for the attackers, with the figure of whoever leads."""
    page.bar(bar, score, theme.PALE, theme.DARK)
    if score >= 0.5:
        page.text(f"Defenders {score:.0%}", bar.inflate(-12, 0), 13, theme.INK)
    else:
        page.text(f"Attackers {1 - score:.0%}", bar.inflate(-12, 0), 13, theme.TEXT, "right")
