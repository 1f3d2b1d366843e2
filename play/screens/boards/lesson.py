"""The screen on which a rule is learnt by playing it."""

from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.screens.boards.board_screen import BoardScreen
from play.screens.menus.dialogs import Command
from play.state import wording
from play.state.coach.lessons import Exercise, lessons_for
from play.ui import arrows, panels, theme
from play.ui.arrows import Arrow
from play.ui.canvas import columns, split
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page
from tafl_env import Rules, Side

_SECOND_LOOK = 0.9  # seconds for which a move that misses the point stays


class LessonScreen(BoardScreen):
    """`passed` are the numbers of the lessons that were done at this sitting."""

    def __init__(
        self, app: Host, rules: Rules, number: int, passed: set[int] | None = None
    ) -> None:
        self.lessons, self.number, self.passed = lessons_for(rules), number, passed or set()
        self.exercise = Exercise(self.lessons[number])
        super().__init__(app, self.exercise)
        self.hinted = False

    def tip(self) -> str:
        return "Click or drag a piece · Arrows and Enter move too · N is the next lesson"

    def commands(self) -> list[Command]:
        return []

    def shortcuts(self) -> dict[str, Action]:
        return {"n": self._next, "h": self._hint}

    def update(self) -> bool:
        exercise = self.exercise
        changed = super().update()
        if exercise.done:
            self.passed.add(self.number)
        seen = self.app.now > self.view.settled_at + _SECOND_LOOK
        if seen and not (exercise.done or exercise.human_to_move):
            exercise.retry()
        return changed

    def key_on_board(self, key: int) -> bool:
        if self.exercise.done and key in CONFIRM:
            self._next()
        elif self.exercise.done and key in DIRECTIONS:
            self.focus = "Next"
        else:
            return super().key_on_board(key)
        return True

    def status(self) -> tuple[str, str]:
        """The headline, and the words under it."""
        exercise, task = self.exercise, self.exercise.lesson.task
        if exercise.done:
            position = exercise.position
            news = wording.last_move(position, dict.fromkeys(Side, "You"))
            return "Well done!", wording.reason(position) if position.outcome else news
        if exercise.misses:
            return "Not quite", self.hand.complaint or f"{task} The green arrow shows how."
        return "Your turn", self.hand.complaint or task

    def draw(self, page: Page) -> None:
        exercise, lesson = self.exercise, self.exercise.lesson
        panels.draw_heading(page, lesson.title, f"{self.number + 1} of {len(self.lessons)}")
        page.paragraph(lesson.rule, theme.row(68, 72).inflate(-4, 0), 17)
        colour = theme.ALARM if self.hand.complaint else theme.TEXT
        panels.draw_status(page, *self.status(), colour, theme.GOOD if exercise.done else None)
        hint, again, onward = split(panels.UPPER_BUTTONS, 1, 1, 1.5)
        page.button("Show me", hint, self._hint if exercise.human_to_move else None)
        page.button("Again", again, exercise.retry if exercise.done else None)
        label = "Next lesson" if self.number + 1 < len(self.lessons) else "Finish"
        page.button(label, onward, self._next, key="Next", primary=exercise.done)
        page.button("Back", panels.LOWER_BUTTONS, self.app.pop, size=15)
        self._draw_contents(page, panels.Column().rest())
        shown = exercise.human_to_move and (self.hinted or exercise.misses)
        self.draw_board(page, not exercise.done, [Arrow(lesson.move, arrows.GREEN)] * bool(shown))

    def _draw_contents(self, page: Page, box: FRect) -> None:
        rows = -(-len(self.lessons) // 2)
        pitch = min(box.h / rows, 46)
        for number, lesson in enumerate(self.lessons):
            line = FRect(box.x, box.y + number % rows * pitch, box.w, pitch - 6)
            place, here = columns(line, 2)[number // rows], number == self.number
            label, go = f"{number + 1}. {lesson.title}", partial(self._open, number)
            page.button(label, place, go, key=lesson.title, chosen=here, align="left", size=15)
            if number in self.passed:
                page.icon("tick", (place.right - 20, place.centery), 17, theme.GOOD)

    def _hint(self) -> None:
        self.hinted, self.focus = True, None
        self.let_go()

    def _open(self, number: int) -> None:
        self.app.swap(LessonScreen(self.app, self.rules, number, self.passed))

    def _next(self) -> None:
        if self.number + 1 < len(self.lessons):
            self._open(self.number + 1)
        else:
            self.app.pop()
            self.app.notify("That was the last lesson. Rules has the small print.")
