"""The puzzle screen: find the one move that wins, and keep the streak going."""

from functools import partial

from pygame import FRect

from play.screens.base import Host, Screen
from play.screens.boards.board_screen import BoardScreen
from play.screens.menus.dialogs import Command, Dialog
from play.state import wording
from play.state.coach.puzzles import Attempt, PuzzleSource
from play.ui import arrows, panels, theme
from play.ui.arrows import Arrow
from play.ui.board_view import draw_board
from play.ui.canvas import columns, split
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page
from play.ui.move_list import game_rows
from tafl_env import GameRecord, Rules, Side
from tafl_env.inputs.missing import describe

_REPLY_PAUSE = 0.45
_LONG_SEARCH = 6.0


def _draw_streak(page: Page, app: Host) -> None:
    streak = app.store.streak
    figures = {"Streak": streak.current, "Best": streak.best, "Solved": streak.solved}
    for (name, figure), box in zip(figures.items(), columns(theme.row(72, 64), 3), strict=True):
        page.plate(box)
        colour = theme.GOLD if name == "Streak" else theme.TEXT
        page.text(f"{figure:,}", FRect(box.x, box.y + 7, box.w, 30), 24, colour, "centre", True)
        page.text(name, FRect(box.x, box.y + 38, box.w, 20), 14, theme.MUTED, "centre")


class Searching(Screen):
    """Stands in until a puzzle is found, and then hands `source` on with it."""

    rules: Rules

    def __init__(self, app: Host, rules: Rules, source: PuzzleSource | None = None) -> None:
        super().__init__(app)
        self.rules, self.focus = rules, "Back"
        self._source: PuzzleSource | None = source or PuzzleSource(rules, app.store.streak.current)
        self._began, self._tick = app.now, 0

    def update(self) -> bool:
        app, source = self.app, self._source
        assert source
        try:
            puzzle = source.take(app.store.streak.current)
        except Exception as error:  # whatever went wrong in the other thread
            app.swap(Dialog(app, "No puzzle", describe(error)))
            return True
        if puzzle:
            self._source = None
            app.swap(
                Puzzles(app, Attempt(self.rules, puzzle, source, app.store.count_puzzle), source)
            )
        last, self._tick = self._tick, int((app.now - self._began) * 3)
        return last != self._tick

    def close(self) -> None:
        if self._source:
            self._source.close()

    def draw(self, page: Page) -> None:
        draw_board(page, self.rules)
        panels.draw_heading(page, "Puzzles")
        _draw_streak(page, self.app)
        text = "Each comes from a new game, and its win is proved."
        if self.app.now > self._began + _LONG_SEARCH:
            text += " The prover may be compiling, which takes a minute the first time only."
        panels.draw_status(page, "Finding a puzzle" + "." * (1 + self._tick % 3), text)
        page.button("Back", columns(panels.LOWER_BUTTONS, 4)[-1], self.app.pop, size=15)


class Puzzles(BoardScreen):
    def __init__(self, app: Host, attempt: Attempt, source: PuzzleSource) -> None:
        super().__init__(app, attempt)
        self.attempt = attempt
        self._source: PuzzleSource | None = source
        self._announced = False

    def tip(self) -> str:
        return "Arrows and Enter move · Tab goes to the buttons · N is the next puzzle · H is help"

    def commands(self) -> list[Command]:
        return [*super().commands(), Command("To the title screen", "", self.app.home)]

    def shortcuts(self) -> dict[str, Action]:
        return super().shortcuts() | {"n": self._next}

    def update(self) -> bool:
        if self.app.now >= self.view.settled_at + _REPLY_PAUSE:
            self.attempt.advance()
        changed = super().update()
        if self.attempt.won and not (self._announced or self.view.moving):
            self._announced = True
            self.app.sound("horn")
        return changed

    def close(self) -> None:
        super().close()
        if self._source:
            self._source.close()

    def key_on_board(self, key: int) -> bool:
        if self.attempt.won and key in (*DIRECTIONS, *CONFIRM):
            self.focus = "Next puzzle"
            return True
        return super().key_on_board(key)

    def status(self) -> tuple[str, str]:
        """The headline, and the words under it."""
        attempt, side = self.attempt, self.attempt.puzzle.turn
        if attempt.revealed:
            return "The solution", wording.reason(attempt.position) if attempt.won else ""
        if attempt.won:
            clean = not (attempt.failed or attempt.helped)
            note = "" if clean else " Only a first try without a hint adds to the streak."
            return "Solved!", wording.reason(attempt.position) + note
        left = wording.counted(attempt.moves_left, "move")
        if attempt.wrong:
            headline, text = "Not that one", f"{attempt.wrong} does not win in {left}. Try again."
        elif not attempt.human_to_move:
            headline, text = f"Trying {attempt.game.moves[-1]}…", ""
        elif attempt.game.ply:
            headline, text = "Right! Keep going", f"Win in {left} more."
            text = "Now finish it." if attempt.moves_left == 1 else text
        else:
            headline = f"The {side} win in {attempt.puzzle.wins_in}"
            pieces = "dark" if side is Side.ATTACKERS else "pale"
            text = (
                f"You have the {pieces} pieces. Force a win in {left}, whatever the replies."
                " Only one first move does it."
            )
        if attempt.hint:
            headline, text = "A hint", f"Move the piece on {attempt.hint}, in the green ring."
        return headline, self.hand.complaint or text

    def draw(self, page: Page) -> None:
        attempt, puzzle = self.attempt, self.attempt.puzzle
        panels.draw_heading(page, "Puzzles")
        _draw_streak(page, self.app)
        solved = attempt.won and not attempt.revealed
        accent = theme.GOOD if solved else theme.ALARM if attempt.wrong else None
        panels.draw_status(page, *self.status(), theme.TEXT, accent)
        self._draw_buttons(page)
        column = panels.Column()
        box = column.take(64)
        page.plate(box)
        page.emblem(panels.EMBLEMS[puzzle.turn], (box.x + 32, box.centery), 44)
        line = FRect(box.x + 64, box.y + 10, box.w - 80, 24)
        page.text(wording.aim(self.rules, puzzle.turn), line, 18, bold=True)
        about = f"{wording.variant_title(self.rules)} · difficulty {puzzle.difficulty} of 5"
        page.text(about, line.move(0, 22), 14, theme.MUTED)
        steps = attempt.position.steps
        self.move_list.draw(page, column.rest(), game_rows(steps), len(steps), None)
        wrong = [Arrow(attempt.wrong, arrows.RED, "?")] if attempt.wrong else []
        self.draw_board(page, not attempt.won, wrong)
        if attempt.hint and not self.hand.lifted:
            arrows.draw_ring(page.surface.subsurface(self.view.rect), self.view.art, attempt.hint)

    def _draw_buttons(self, page: Page) -> None:
        attempt = self.attempt
        hint, solution, onward = split(panels.UPPER_BUTTONS, 1, 1.2, 1.5)
        page.button("Hint", hint, attempt.show_hint if attempt.human_to_move else None)
        page.button("Solution", solution, attempt.reveal if attempt.human_to_move else None)
        label = "Next puzzle" if attempt.won or attempt.failed else "Skip"
        page.button(label, onward, self._next, key="Next puzzle", primary=attempt.won)
        explore, more, help_, back = columns(panels.LOWER_BUTTONS, 4)
        review = partial(self.app.review, GameRecord.from_game(attempt.game), 0)
        page.button("Explore", explore, review if attempt.won else None, size=15)
        page.button("More…", more, self.more, key="More", size=15)
        page.button("Help", help_, self.help, size=15)
        page.button("Back", back, self.app.pop, size=15)

    def _next(self) -> None:
        source, self._source = self._source, None
        searching = Searching(self.app, self.rules, source)
        self.app.swap(searching)
        searching.update()  # the next one is usually ready
