"""The boxes beside the board: the players, the status and the best lines."""

from collections.abc import Mapping

from pygame import FRect

from play.state.clock import Clock
from play.state.coach import comments
from play.state.coach.analysis import LINES, Analysis
from play.state.position import Position
from play.ui import theme
from play.ui.canvas import columns
from play.ui.controls import Action, Page
from play.ui.theme import SIDE, row
from tafl_env import Piece, Side
from tafl_env.drawing.shapes import Colour

EMBLEMS = {Side.ATTACKERS: Piece.ATTACKER, Side.DEFENDERS: Piece.KING}
STATUS = row(144, 114)
TALL_STATUS = row(144, 138)
ANALYSIS_HEIGHT = 42 + 24 * LINES
UPPER_BUTTONS = row(586, 48)
LOWER_BUTTONS = row(642, 42)
_GAP = 8
_LOW_ON_TIME = 20  # seconds


class Column:
    """Hands out the room between the status and the buttons, from the top."""

    def __init__(self, status: FRect = STATUS) -> None:
        self._top = status.bottom + _GAP

    def take(self, height: float) -> FRect:
        box, self._top = row(self._top, height), self._top + height + _GAP
        return box

    def rest(self, spare: float = 0) -> FRect:
        """All that is left, but for one more box of the height `spare`."""
        return self.take(UPPER_BUTTONS.top - _GAP - self._top - (spare and spare + _GAP))


def draw_heading(page: Page, text: str, tag: str = "") -> None:
    page.heading(text, FRect(SIDE.x, 16, SIDE.w - (150 if tag else 56), 40), 24)
    if tag:
        box = FRect(SIDE.right - 138, 24, 86, 24)
        page.plate(box, None, theme.SIDE_LINE, radius=12)
        page.text(tag, box.inflate(-8, 0), 14, theme.SIDE_LINE, "centre")


def draw_caption(page: Page, text: str, box: FRect, aside: str = "") -> None:
    box = box.inflate(-4, 0)
    if aside:
        page.text(aside, box, 14, theme.MUTED, "right")
        box.w -= page.width(aside, 14) + 12
    page.text(text, box, 16, theme.GOLD, bold=True)


def draw_players(
    page: Page,
    position: Position,
    names: Mapping[Side, str],
    clock: Clock | None = None,
    details: Mapping[Side, str] | None = None,
) -> None:
    for side, box in zip(Side, columns(row(72, 64), 2), strict=True):
        to_move = position.turn is side and not position.outcome
        won = position.outcome is not None and position.outcome.winner is side
        page.plate(
            box, theme.RAISED if to_move else theme.PANEL, theme.GOLD if to_move or won else None, 2
        )
        page.emblem(EMBLEMS[side], (box.x + 30, box.centery), 44)
        line = FRect(box.x + 58, box.y + 11, box.w - 66, 24)
        name = FRect(line.topleft, (line.w - (66 if clock else 0), line.h))
        page.text(names[side] or side.capitalize(), name, 18, bold=True)
        if clock:
            colour = theme.GOLD if to_move else theme.MUTED
            colour = theme.ALARM if clock.left[side] < _LOW_ON_TIME else colour
            face = FRect(name.right + 2, line.y, 62, line.h)
            page.text(clock.face(side), face, 19, colour, "right", bold=True)
        taken = f"{position.captures(side)} taken"
        usual = f"{side.capitalize()} · {taken}" if names[side] else taken
        page.text(details[side] if details else usual, line.move(0, 22), 14, theme.MUTED)
        if to_move or won:
            tag = FRect(box.right - 80, box.y - 9, 70, 18)
            page.plate(tag, theme.GOLD, radius=9)
            page.text("winner" if won else "to move", tag, 13, theme.INK, "centre", bold=True)


def draw_status(
    page: Page,
    headline: str,
    text: str,
    colour: Colour = theme.MUTED,
    accent: Colour | None = None,
    box: FRect = STATUS,
) -> None:
    """`accent` colours the headline and the edge, for what must not be missed."""
    page.plate(box, theme.PANEL, accent, 2)
    line = FRect(box.x + 16, box.y + 9, box.w - 32, 30)
    page.text(headline, line, 22, accent or theme.TEXT, bold=True)
    page.paragraph(text, FRect(line.x, line.bottom + 1, line.w, box.h - 46), 16, colour)


def draw_analysis(page: Page, box: FRect, analysis: Analysis, by: str, change: Action) -> None:
    """A row for each line: its number on the board, what it is worth to the mover, its moves."""
    page.plate(box)
    line = FRect(box.x + 16, box.y + 6, box.w - 26, 28)
    page.text(f"Best lines, by {by}", FRect(line.topleft, (line.w - 90, line.h)), 14, theme.MUTED)
    page.button("Change", FRect(line.right - 80, line.y, 80, 26), change, size=14)
    if not analysis.lines:
        page.paragraph(analysis.note, FRect(line.x, line.y + 32, line.w, 70), 16)
    for number, found in enumerate(analysis.lines):
        y = line.y + 30 + 24 * number
        badge = FRect(line.x, y + 3, 18, 18)
        page.plate(badge, theme.SIDE_LINE, radius=9)
        page.text(str(number + 1), badge, 13, theme.INK, "centre", bold=True)
        chance = analysis.for_defenders(found)
        ahead = found.winner or (Side.DEFENDERS if chance >= 0.5 else Side.ATTACKERS)
        worth = (
            f"win in {found.wins_in}" if found.winner else comments.percent(max(chance, 1 - chance))
        )
        colour = theme.GOLD if found.winner else theme.TEXT
        page.text(f"{ahead.capitalize()} {worth}", FRect(line.x + 26, y, 156, 24), 15, colour)
        first, *others = found.moves[:3]
        page.text(str(first), FRect(line.x + 188, y, 80, 24), 15, bold=True)
        rest = FRect(line.x + 272, y, line.w - 272, 24)
        page.text("  ".join(map(str, others)), rest, 15, theme.MUTED)
