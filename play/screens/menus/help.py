"""The help pages: the lessons, the variant's rules, tips and history, and the controls."""

from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.screens.menus.picker import Paged
from play.state import wording
from play.state.coach.lessons import lessons_for
from play.ui import theme
from play.ui.basics import draw_basics, draw_signals
from play.ui.board_view import draw_board
from play.ui.canvas import LEADING, columns
from play.ui.controls import Page
from play.ui.panels import EMBLEMS
from tafl_env import Rules, Side
from tafl_env.rules.describe import describe_rules

TABS = ("Lessons", "Rules", "Tips and history", "Controls")
_CARDS = 6  # across, in two rows
_TOP = 144
_TEXT = FRect(476, _TOP + 18, 660, 436)
_SIZE = 17


class Help(Paged):
    rules: Rules

    def __init__(self, app: Host, rules: Rules) -> None:
        super().__init__(app)
        self.rules, self.paragraphs = rules, describe_rules(rules)
        self.tab = self.focus = TABS[0]
        self._ready = app.ready

    def update(self) -> bool:
        before, self._ready = self._ready, self.app.ready
        return before != self._ready

    def draw(self, page: Page) -> None:
        page.heading(
            f"How to play {wording.variant_title(self.rules)}", FRect(40, 20, 1040, 40), 24
        )
        for tab, box in zip(TABS, columns(FRect(40, 80, 1120, 44), len(TABS), 20), strict=True):
            page.button(tab, box, partial(self._open, tab), chosen=tab == self.tab)
        drawers = (self._draw_lessons, self._draw_rules, self._draw_tips, self._draw_controls)
        drawers[TABS.index(self.tab)](page)
        self.draw_footer(page)

    def _open(self, tab: str) -> None:
        self.tab, self.number, self.pages = tab, 0, 1

    def _draw_lessons(self, page: Page) -> None:
        if not self._ready:
            draw_basics(page, _TOP)
            note = "The lessons will be here when the rules are compiled."
            page.text(note, FRect(200, 636, 960, 44), 16, theme.MUTED, "right")
            return
        lessons, first = lessons_for(self.rules), self.number * 2 * _CARDS
        self.pages = -(-len(lessons) // (2 * _CARDS))
        for place, lesson in enumerate(lessons[first : first + 2 * _CARDS]):
            line = FRect(40, _TOP - 4 + place // _CARDS * 204, 1120, 194)
            card, number = columns(line, _CARDS, 12)[place % _CARDS], first + place
            page.button("", card, partial(self.app.learn, self.rules, number), key=lesson.title)
            board = FRect(card.centerx - 76, card.y + 10, 152, 152)
            draw_board(page, self.rules, board, lesson.game.position)
            label = FRect(card.x + 6, board.bottom, card.w - 12, 30)
            page.text(f"{number + 1}. {lesson.title}", label, 16, align="centre")
        draw_signals(page, FRect(40, _TOP + 406, 1120, 74))
        start = partial(self.app.learn, self.rules, 0)
        page.button("Begin the lessons", FRect(470, 636, 260, 44), start, primary=True)

    def _draw_rules(self, page: Page) -> None:
        draw_board(page, self.rules, FRect(40, _TOP, 390, 390))
        page.paragraph(self.rules.description, FRect(40, _TOP + 398, 390, 84), 14.5, theme.MUTED)
        page.plate(_TEXT.inflate(48, 36), radius=12)
        number, top, height = 0, 0.0, _SIZE * LEADING
        for paragraph in self.paragraphs:
            lines = page.wrap(paragraph, _TEXT.w, _SIZE)
            for index, line in enumerate(lines):
                needed = 1 if index else min(len(lines), 6)  # a short paragraph stays whole
                if top + needed * height > _TEXT.h:
                    number, top = number + 1, 0
                if number == self.number:
                    page.text(line, FRect(_TEXT.x, _TEXT.y + top, _TEXT.w, height), _SIZE)
                top += height
            top += 10
        self.pages = number + 1
        self.number = min(self.number, number)

    def _draw_tips(self, page: Page) -> None:
        for side, box in zip(Side, columns(FRect(40, _TOP, 1120, 262), 2, 20), strict=True):
            page.plate(box, radius=12)
            page.emblem(EMBLEMS[side], (box.x + 44, box.y + 38), 48)
            page.heading(f"For the {side}", FRect(box.x + 78, box.y + 23, 440, 30), 16)
            for index, tip in enumerate(wording.TIPS[side]):
                place = FRect(box.x + 80, box.y + 76 + 58 * index, box.w - 104, 50)
                page.paragraph(tip, place)
                page.plate(FRect(box.x + 41, place.y + 9, 6, 6), theme.GOLD, radius=3)
        box = FRect(40, _TOP + 282, 1120, 188)
        page.plate(box, radius=12)
        page.heading("A little history", FRect(box.x + 24, box.y + 18, 440, 30), 16)
        places = columns(FRect(box.x + 24, box.y + 58, box.w - 48, 120), 2, 68)
        for text, place in zip(wording.HISTORY, places, strict=True):
            page.paragraph(text, place)

    def _draw_controls(self, page: Page) -> None:
        page.plate(FRect(40, _TOP, 1120, 470), radius=12)
        for index, (keys, effect) in enumerate(wording.CONTROLS.items()):
            pitch = 446 / len(wording.CONTROLS)
            line = FRect(60, _TOP + 12 + pitch * index, 480, pitch)
            page.text(keys, line, 17, theme.GOLD, "right", bold=True)
            page.text(effect, line.move(520, 0), 17)
