"""The puzzle screen: find the one move that wins, and keep the streak going."""

from functools import partial

from pygame import FRect

from agents.analysis import THEMES, themes_of
from play.screens.base import Host, Screen
from play.screens.boards.board_screen import BoardScreen
from play.screens.menus.dialogs import Command, Dialog, Menu
from play.state import wording
from play.state.coach import comments
from play.state.coach.puzzles import Attempt, PuzzleSource
from play.ui import arrows, panels, theme
from play.ui.arrows import Arrow
from play.ui.board_view import draw_board
from play.ui.canvas import columns, split
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page
from play.ui.move_list import game_rows
from tafl_env import GameRecord, Rules, Side, Square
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


def _draw_themes(page: Page, app: Host, rules: Rules, chosen: str, box: FRect) -> None:
    """The button that chooses what the puzzles are about."""

    def choose(key: str) -> None:
        app.swap(Searching(app, rules, PuzzleSource(rules, app.store.streak.current, key)))

    def ask() -> None:
        themes = {"": "A mix of all themes"} | {key: THEMES[key] for key in themes_of(rules)}
        app.push(
            Menu(app, [Command(text, "", partial(choose, key)) for key, text in themes.items()])
        )

    page.button("Theme…", box, ask, key="Theme", chosen=bool(chosen), size=15)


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
        text = "Each comes from a new game, and its answer is proved."
        theme_ = self._source.theme if self._source else ""
        if self.app.now > self._began + _LONG_SEARCH:
            text += " A rare theme takes a while, and so does compiling, the first time only."
        panels.draw_status(page, "Finding a puzzle" + "." * (1 + self._tick % 3), text)
        first, *_, last = columns(panels.LOWER_BUTTONS, 5)
        _draw_themes(page, self.app, self.rules, theme_, first)
        page.button("Back", last, self.app.pop, size=15)


class Puzzles(BoardScreen):
    def __init__(self, app: Host, attempt: Attempt, source: PuzzleSource) -> None:
        super().__init__(app, attempt)
        self.attempt = attempt
        self._source: PuzzleSource | None = source
        self._theme, self._announced = source.theme, False

    def tip(self) -> str:
        return "Arrows and Enter move · Tab goes to the buttons · N is the next puzzle · H is help"

    def commands(self) -> list[Command]:
        return [*super().commands(), Command("To the title screen", "", self.app.home)]

    def shortcuts(self) -> dict[str, Action]:
        return super().shortcuts() | {"n": self._next, "ctrl+z": self.attempt.retry}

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

    def touch(self, square: Square) -> None:
        if self.attempt.refutation:
            self.attempt.retry()
        else:
            super().touch(square)

    def status(self) -> tuple[str, str]:
        """The headline, and the words under it."""
        attempt, puzzle = self.attempt, self.attempt.puzzle
        ending = wording.reason(attempt.position) if attempt.position.outcome else ""
        if attempt.revealed:
            return "The solution", f"{ending} {comments.trap(puzzle) * attempt.won}".strip()
        if attempt.won:
            unaided = "Only a first try without a hint adds to the streak."
            note = unaided if attempt.failed or attempt.helped else comments.trap(puzzle)
            return "Solved!", f"{ending or 'That holds.'} {note}".strip()
        if wrong := attempt.refutation:
            natural = puzzle.trap and attempt.game.moves[0] == puzzle.trap.line[0]
            return f"Not {wrong.line[0]}", "A natural try. " * bool(natural) + wrong.text
        if not attempt.human_to_move:
            headline, text = f"Trying {attempt.game.moves[-1]}…", ""
        elif attempt.game.ply:
            left = wording.counted(attempt.moves_left, "move")
            headline = "Right! Keep going"
            text = "Now finish it." if attempt.moves_left == 1 else f"There are {left} more."
        else:
            headline = puzzle.task.capitalize()
            pieces = "dark" if puzzle.turn is Side.ATTACKERS else "pale"
            text = (
                f"You are the {puzzle.turn}, with the {pieces} pieces. Only one first move does it."
            )
        if attempt.hint:
            headline, text = "A hint", f"Move the piece on {attempt.hint}, in the green ring."
        return headline, self.hand.complaint or text

    def draw(self, page: Page) -> None:
        attempt, puzzle, wrong = self.attempt, self.attempt.puzzle, self.attempt.refutation
        panels.draw_heading(page, "Puzzles")
        _draw_streak(page, self.app)
        solved = attempt.won and not attempt.revealed
        accent = theme.GOOD if solved else theme.ALARM if wrong else None
        panels.draw_status(page, *self.status(), theme.TEXT, accent)
        self._draw_buttons(page)
        column = panels.Column()
        box = column.take(64)
        page.plate(box)
        page.emblem(panels.EMBLEMS[puzzle.turn], (box.x + 32, box.centery), 44)
        line = FRect(box.x + 64, box.y + 10, box.w - 80, 24)
        told = attempt.won or attempt.helped or self._theme  # a theme gives much away
        title = THEMES[puzzle.theme] if told else wording.variant_title(self.rules)
        page.text(title, line, 18, bold=True)
        page.text(comments.grade(puzzle), line.move(0, 22), 14, theme.MUTED)
        steps = attempt.position.steps
        self.move_list.draw(page, column.rest(), game_rows(steps), len(steps), None)
        last = [Arrow(step.move, arrows.RED) for step in steps[-1:] if wrong]
        self.draw_board(page, not attempt.played_out, last)
        if attempt.hint and not self.hand.lifted:
            arrows.draw_ring(page.surface.subsurface(self.view.rect), self.view.art, attempt.hint)

    def _draw_buttons(self, page: Page) -> None:
        attempt = self.attempt
        hint, solution, onward = split(panels.UPPER_BUTTONS, 1.2, 1.2, 1.5)
        if attempt.refutation:
            page.button("Try again", hint, attempt.retry, primary=True)
        else:
            page.button("Hint", hint, attempt.show_hint if attempt.human_to_move else None)
        open_ = attempt.human_to_move or attempt.refutation
        page.button("Solution", solution, attempt.reveal if open_ else None)
        label = "Next puzzle" if attempt.won or attempt.failed else "Skip"
        page.button(label, onward, self._next, key="Next puzzle", primary=attempt.won)
        themes, explore, more, help_, back = columns(panels.LOWER_BUTTONS, 5)
        _draw_themes(page, self.app, self.rules, self._theme, themes)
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
