"""The review of a game: its graph, its mistakes, its side lines, and what others played."""

import dataclasses
from functools import partial

import pygame

from agents.analysis import MoveReview, annotate
from agents.analysis.chances import ratings_of
from play.screens.base import Host
from play.screens.boards.board_screen import BoardScreen
from play.screens.boards.notes import TOOLBAR_HEIGHT, Notes
from play.screens.menus import records
from play.screens.menus.dialogs import Command
from play.screens.menus.seating import Seating
from play.state import wording
from play.state.coach import comments
from play.state.coach.notebook import Notebook
from play.state.coach.openings import Book, Openings, people_book
from play.state.coach.report import Report
from play.state.library.games import out_of_time, players_of
from play.state.players import lone_human, player_names
from play.state.session import Saved
from play.ui import arrows, graph, openings_panel, panels, theme
from play.ui.arrows import Arrow
from play.ui.canvas import Icon, split
from play.ui.controls import DIRECTIONS, Action, Page
from play.ui.move_list import Rows, tree_rows
from play.ui.openings_panel import OpeningsPanel
from tafl_env import GameRecord, Move, Side
from tafl_env.records import Node

_AUTO_PAUSE = 0.6  # seconds between moves
_LONG_WAIT = 6.0  # seconds without a first verdict
_GRAPH_HEIGHT = 72
_STEPS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_UP: -2, pygame.K_DOWN: 2}


class Review(BoardScreen):
    """It opens at `ply`. Without one, a person's own game opens at its turning point."""

    def __init__(
        self, app: Host, record: GameRecord, ply: int | None = None, saved: Saved | None = None
    ) -> None:
        self.record, self.players = record, players_of(record)
        self.viewer = lone_human(self.players)
        self.notebook = notebook = Notebook(record)
        own_game = ply is None and "id" in record.tags and not saved
        notebook.go_to(len(record.moves) if own_game else ply or 0)
        super().__init__(app, notebook)
        self.notes = Notes(app, notebook, self._annotated, saved)
        self.report = Report(record.to_game(), ratings=ratings_of(record))
        self._reported = notebook.played
        self.panel: OpeningsPanel | None = None
        self.running = False
        self.pointing = False  # whether the arrow keys pick a square, or step through the moves
        self._book: Book | None = None
        self._rows: tuple[object, Rows[Node]] = None, []
        self._untouched = notebook.position if own_game else None
        self._lines_lent = False  # whether the best lines came on by themselves
        self._followed: object = None
        self._graph = pygame.Rect(0, 0, 0, 0)
        self._scrubbing = False
        self._opened, self._stalled = app.now, False

    @property
    def verdict(self) -> MoveReview | None:
        """The review of the game's next move."""
        return self.report.at(self.notebook.ply) if self.notebook.branch is None else None

    @property
    def at_mistake(self) -> bool:
        verdict = self.verdict
        return bool(verdict and (verdict.mark or verdict is self.report.turning_point()))

    @property
    def _crowded(self) -> bool:
        """Whether the best lines or the openings take room from the status."""
        return bool(self.analysis or self.panel)

    def tip(self) -> str:
        if self.pointing and self.app.keyboard:
            return (
                "Arrows pick a square · Enter lifts and places · Esc steps through the moves again"
            )
        if self.panel and self.panel.openings.credit:
            return self.panel.openings.credit
        return (
            "Move any piece to try a side line · Left and Right step · N is the next mistake"
            " · C comments · L changes line · Enter picks a piece"
        )

    def commands(self) -> list[Command]:
        return [
            *self.notes.commands(),
            *super().commands(),
            Command("Puzzles on this board", "", partial(self.app.puzzles, self.rules)),
            Command("How to play", "h", self.help),
            Command("To the title screen", "", self.app.home),
        ]

    def browse(self, book: Book) -> None:
        """Show what was played in `book`. On an empty board, moves are then only browsing."""
        self._book, self.panel = book, OpeningsPanel(Openings(book))
        self.notes.browsing |= not self.notebook.root.children

    def shortcuts(self) -> dict[str, Action]:
        ply = self.notebook.ply
        tools = {key: action for key, action in self.notes.tools().values() if action}
        return (
            super().shortcuts()
            | tools
            | {
                "o": self._toggle_openings,
                "n": self.next_mistake,
                "p": self._play_from_here,
                "e": self.toggle_analysis,
                ",": partial(self.go_to, ply - 1),
                ".": partial(self.go_to, ply + 1),
                "ctrl+z": partial(self.go_to, ply - 1),
                "home": partial(self.go_to, 0),
                "end": partial(self.go_to, len(self.notebook.line) - 1),
            }
        )

    def go_to(self, ply: int) -> None:
        self.running = False
        self.notebook.go_to(ply)
        self.catch_up()

    def next_mistake(self) -> None:
        notebook = self.notebook
        here = notebook.ply if notebook.branch is None else notebook.branch
        if plies := self.report.mistakes(self.viewer):
            self._go_to_game(next((ply for ply in plies if ply > here), plies[0]))

    def update(self) -> bool:
        notebook = self.notebook
        if self._reported is not notebook.played:  # another line has become the game
            self.report.close()
            self.record, self._reported = notebook.record(), notebook.played
            self.report = Report(self.record.to_game(), ratings=ratings_of(self.record))
        news = self.report.follow()
        if (
            news
            and self.report.done
            and notebook.position is self._untouched
            and not notebook.version
        ):
            turn = self.report.turning_point()
            self.go_to(turn.ply if turn and not self.hand.lifted else notebook.ply)
        self.running &= notebook.branch is None and not self.hand.lifted
        if self.running and self.app.now > self.view.settled_at + _AUTO_PAUSE:
            notebook.go_to(notebook.ply + 1)
            self.running = notebook.ply < len(notebook.played)
        self._lend_lines()
        if self.panel:
            news |= self.panel.openings.follow(notebook.game, notebook.position)
        silent = not (self.report.reviews or self.report.done)
        stalled, self._stalled = self._stalled, silent and self.app.now > self._opened + _LONG_WAIT
        return super().update() or news or stalled != self._stalled

    def toggle_analysis(self) -> None:
        self._lines_lent = False
        super().toggle_analysis()
        if self.analysis:  # there is room for one of the two
            self.panel = None

    def leave(self) -> None:
        if self.pointing and self.app.keyboard:
            self.pointing = False
        elif self.notebook.branch is not None:
            self.go_to(self.notebook.branch)
        else:
            self.notes.leave()

    def close(self) -> None:
        """What the user wrote is saved, unless they chose to discard it."""
        if self.notes.unsaved:
            self.notes.save()
        super().close()
        self.report.close()

    def handle(self, event: pygame.Event) -> bool:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.pointing, self._scrubbing = False, self._graph.collidepoint(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._scrubbing = False
        if self._scrubbing and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            share = (event.pos[0] - self._graph.x) / self._graph.w
            self._go_to_game(round(share * len(self.record.moves)))
            return True
        handled = super().handle(event)
        if event.type == pygame.MOUSEWHEEL and not handled:
            self.go_to(self.notebook.ply - event.y)
        return handled

    def key_on_board(self, key: int) -> bool:
        if self.pointing:
            return super().key_on_board(key)
        if key in _STEPS:
            self.go_to(self.notebook.ply + _STEPS[key])
        elif key == pygame.K_SPACE:
            self._toggle_running()
        elif key in (*DIRECTIONS, pygame.K_RETURN, pygame.K_KP_ENTER):
            self.pointing = True
            self.cursor = self.verdict.best.origin if self.verdict else self.cursor
        else:
            return False
        return True

    def status(self) -> tuple[str, str]:
        """The headline, and the words under it."""
        notebook, record, position = self.notebook, self.record, self.notebook.position
        ply, end = notebook.ply, len(record.moves)
        if position.outcome:
            text = f"{wording.reason(position)} {self._promise()}".strip()
            return wording.verdict(position.outcome), text
        if notebook.branch is not None or not end:
            main = notebook.node.is_main
            headline = f"{position.turn.capitalize()} to move" if main else "A side line"
            played = self.panel.openings.summary if self.panel else ""
            facts = filter(None, (self._opinion(), wording.alert(position), played))
            return headline, self.hand.complaint or " ".join([*facts, "Move for either side."])
        if self.verdict and self.at_mistake:
            headline, text = comments.mistake(self.report, self.verdict, self.viewer)
            insight = "" if self._crowded else self.verdict.insight
            return headline, self.hand.complaint or f"{text} {insight}".strip()
        numbers = wording.move_number(ply), wording.move_number(end)
        headline = "Move {} of {}".format(*numbers) if ply else "The start"
        text = comments.prospects(self.verdict, self.viewer) if self.verdict else self._opinion()
        if ply == end and record.result:
            ended = dataclasses.replace(position, outcome=record.result)
            headline = wording.verdict(record.result)
            text = f"{wording.reason(ended, out_of_time(record))} {self._promise() or text}"
        return headline, self.hand.complaint or text.strip()

    def draw(self, page: Page) -> None:
        notebook, report, verdict = self.notebook, self.report, self.verdict
        panels.draw_heading(page, notebook.title or wording.variant_title(self.rules))
        counted = report.done and report.reviews
        details = {s: comments.summary(report.marks(s)) for s in Side} if counted else None
        panels.draw_players(page, notebook.position, player_names(self.record.tags), None, details)
        accent = None if notebook.node.is_main else theme.SIDE_LINE
        marked = [Arrow(verdict.best, arrows.GREEN)] if verdict and not self.running else []
        if verdict and self.at_mistake:
            accent = theme.MARKS[verdict.mark or "?!"]
            marked = [arrow._replace(badge="!") for arrow in marked]  # a short one is easily missed
            marked.append(Arrow(verdict.move, arrows.RED, verdict.mark))
        colour = theme.ALARM if self.hand.complaint else theme.TEXT
        status = panels.STATUS if self._crowded else panels.TALL_STATUS
        panels.draw_status(page, *self.status(), colour, accent, status)
        self._draw_buttons(page)
        column = panels.Column(status)
        marks = {review.ply: review.mark for review in report.reviews if review.mark}
        self._graph = pygame.Rect(0, 0, 0, 0)
        if panel := self.panel:
            find, name = panel.openings.reached(), panel.openings.book.name
            games = partial(records.show_reached, self.app, name, find) if find else None
            choose = partial(records.choose_book, self.app, self.rules, self.browse)
            panel.draw(page, column.take(openings_panel.HEIGHT), self._play, choose, games)
            marked = [Arrow(panel.pointed, arrows.BLUE)] if panel.pointed else marked
        elif self.record.moves and not (self.analysis and notebook.branch is not None):
            self._draw_graph(page, column.take(_GRAPH_HEIGHT - 10 * bool(self.analysis)), marks)
        self.draw_analysis(page, column)
        self._draw_moves(page, column.rest(TOOLBAR_HEIGHT), marks)
        self.notes.draw(page, column.take(TOOLBAR_HEIGHT))
        self.draw_board(page, self.pointing, marked)

    def _draw_moves(self, page: Page, box: pygame.FRect, marks: dict[int, str]) -> None:
        notebook, played = self.notebook, self._reported
        if self._rows[0] != (state := (notebook.version, marks, page.scale)):
            by_node = {played[ply]: mark for ply, mark in marks.items()}
            self._rows = state, tree_rows(page, notebook.root, notebook.steps, by_node)
        coming = played[notebook.ply] if self.at_mistake else None
        self.move_list.draw(page, box, self._rows[1], notebook.node, self._choose_move, coming)

    def _draw_graph(self, page: Page, box: pygame.FRect, marks: dict[int, str]) -> None:
        notebook, report, end = self.notebook, self.report, len(self.record.moves)
        here = notebook.ply if notebook.branch is None else notebook.branch
        graph.draw_graph(page, box, report.chances(), end, here, marks)
        area = graph.plot_area(box)
        self._graph = page.rect(area)
        if report.failure:
            page.paragraph(f"The review failed: {report.failure}", area, 15, theme.ALARM)
        elif not report.done and len(report.reviews) < end / 2:
            note = area.inflate(-20, -area.h / 2).move(0, -area.h / 4)
            text = "Compiling, the first time only…" if self._stalled else "Judging each move…"
            page.text(text, note, 15, theme.TEXT, "right")

    def _draw_buttons(self, page: Page) -> None:
        notebook, ply = self.notebook, self.notebook.ply
        *boxes, wide = split(panels.UPPER_BUTTONS, 1, 1, 1.2, 1, 1, 3.6, gap=6)
        stops: dict[str, tuple[Icon, int]] = {
            "Start": ("first", 0),
            "Previous": ("back", ply - 1),
            "Next": ("on", ply + 1),
            "End": ("last", len(notebook.line) - 1),
        }
        for (key, (icon, to)), box in zip(stops.items(), boxes[:2] + boxes[3:], strict=True):
            page.button(key, box, partial(self.go_to, to), icon=icon)
        label = "Stop" if self.running else "Run"
        page.button(label, boxes[2], self._toggle_running, key="Run", size=15)
        if notebook.branch is not None:
            label = "Back to the game" if self.record.moves else "Start again"
            page.button(label, wide, partial(self.go_to, notebook.branch), key="Game", size=16)
        else:
            any_found = self.report.mistakes()
            page.button("Next mistake", wide, self.next_mistake if any_found else None, size=16)
        play_on, analysis, book, more, back = split(
            panels.LOWER_BUTTONS, 2.2, 1.4, 1.55, 1.1, 1, gap=6
        )
        resume = None if notebook.position.outcome else self._play_from_here
        page.button("Play from here", play_on, resume, primary=self.at_mistake, size=15)
        page.button("Analysis", analysis, self.toggle_analysis, chosen=bool(self.analysis), size=15)
        page.button("Openings", book, self._toggle_openings, chosen=bool(self.panel), size=15)
        page.button("More…", more, self.more, key="More", size=15)
        page.button("Back", back, self.notes.leave, size=15)

    def _promise(self) -> str:
        waiting = self.notebook.position is self._untouched and not self.report.done
        return "Looking for the move that decided it…" * waiting

    def _opinion(self) -> str:
        """What the best line says of the position on the board."""
        if not (self.analysis and self.analysis.lines):
            return ""
        line = self.analysis.lines[0]
        proved = comments.proof(line, self.viewer)
        chance = self.analysis.for_defenders(line)
        return f"{proved}." if proved else comments.standing(chance, self.viewer)

    def _lend_lines(self) -> None:
        """The best lines show by themselves wherever the report has nothing to say."""
        notebook = self.notebook
        ending = notebook.ply == len(self.record.moves) and not notebook.position.outcome
        beyond = not self.panel and (notebook.branch is not None or (ending and self.report.done))
        if beyond != self._followed:
            self._followed = beyond
            if (beyond and not self.analysis) or (not beyond and self._lines_lent):
                self.toggle_analysis()
                self._lines_lent = beyond

    def _toggle_openings(self) -> None:
        if self.panel:
            self.panel = None
            return
        if self.analysis:
            self.toggle_analysis()
        self.browse(self._book or people_book(self.rules))

    def _play(self, move: Move) -> None:
        if self.notebook.human_to_move:
            self.notebook.play(move)
            self.catch_up()

    def _choose_move(self, node: Node) -> None:
        """A mistake is shown before it is made, beside the better move. A second click makes it."""
        notebook, review = self.notebook, self.report.at(node.ply - 1)
        wrong = review and review.mark and self._reported[node.ply - 1] is node
        first_click = wrong and notebook.node not in (node, node.parent)
        notebook.visit(node.parent if first_click and node.parent else node)
        self.go_to(notebook.ply)

    def _go_to_game(self, ply: int) -> None:
        self.notebook.go_to_game(ply)
        self.go_to(ply)

    def _toggle_running(self) -> None:
        running = self.running
        if self.notebook.branch is not None:
            self.go_to(self.notebook.branch)
        if self.notebook.ply == len(self.notebook.played):
            self.go_to(0)
        self.running = not running

    def _play_from_here(self) -> None:
        if not self.notebook.position.outcome:
            self.running = False
            self.app.push(Seating(self.app, self.notebook.game, "review", self.players))

    def _annotated(self) -> GameRecord:
        """With the review's notes, if it has judged every move."""
        record, report = self.notebook.record(), self.report
        complete = report.done and report.reviews and self._reported is self.notebook.played
        return annotate(record, report.reviews) if complete else record
