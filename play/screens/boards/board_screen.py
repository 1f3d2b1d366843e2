"""`BoardScreen`: moving pieces by pointer and by keyboard, in a game, a review or a puzzle."""

import math
from collections.abc import Sequence

import pygame

from play.screens.base import Host, Screen
from play.screens.menus import choices, sharing
from play.screens.menus.dialogs import Command, Menu
from play.screens.menus.help import Help
from play.state.coach.analysis import Analysis
from play.state.hand import Hand, Playable
from play.state.library import catalogue
from play.state.library.setup import Setup
from play.state.players import agent_name
from play.state.position import Position
from play.ui import arrows, panels
from play.ui.arrows import Arrow
from play.ui.board_view import BoardView
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page, with_ctrl
from play.ui.move_list import MoveList
from tafl_env import Game, Rules, Square
from tafl_env.drawing.shapes import Point

_DRAG_START = 0.2  # of a square


class BoardScreen(Screen):
    has_board = True
    rules: Rules

    def __init__(self, app: Host, board: Playable, analyst: str | None = None) -> None:
        super().__init__(app)
        self.rules, self._analyst = board.game.rules, analyst
        self.view = BoardView(self.rules, board.position)
        self.view.show(board.position, app.now)
        self.board, self.hand = board, Hand(board)
        self.cursor = Square(self.rules.size // 2, self.rules.size // 2)
        self.analysis: Analysis | None = None
        self.move_list = MoveList()
        self._grip: Point | None = None  # where the pointer took hold of the lifted piece
        self._regripped = False  # whether that piece was lifted already
        self._dragged_to: Point | None = None
        self._hovered: Square | None = None

    def shown(self) -> tuple[Game, Position]:
        """What belongs on the board."""
        return self.board.game, self.board.position

    def commands(self) -> list[Command]:
        """What "More…" offers."""
        return [
            Command("Copy the position", "ctrl+c", self._copy_position),
            Command("Set up from this position", "u", self._set_up),
        ]

    def shortcuts(self) -> dict[str, Action]:
        return {command.keys: command.action for command in self.commands() if command.keys}

    def update(self) -> bool:
        changed = self.catch_up()
        moving, sounds = self.view.update(self.app.now)
        for effect in sounds:
            self.app.sound(effect)
        changed |= self.analysis is not None and self.analysis.follow(*self.shown())
        changed |= self.app.settings.hints and self.hand.find_hints()
        return changed or moving

    def catch_up(self, slide: bool = True) -> bool:
        """Show whatever has happened, and say whether anything has."""
        position = self.shown()[1]
        if self.view.position is position:
            return False
        self.let_go()
        self.view.show(position, self.app.now, slide)
        return True

    def let_go(self) -> None:
        self.hand.cancel()
        self._grip = self._dragged_to = self._hovered = None

    def back(self) -> None:
        if self.focus or self.hand.lifted or self.hand.complaint:
            self.focus = None
            self.let_go()
        else:
            self.leave()

    def leave(self) -> None:
        """React to Esc when there is nothing to put down."""
        self.app.pop()

    def close(self) -> None:
        if self.analysis:
            self.analysis.close()

    def handle(self, event: pygame.Event) -> bool:
        if event.type == pygame.KEYDOWN:
            return not (self.focus or with_ctrl(event)) and self.key_on_board(event.key)
        if self.move_list.handle(event, self.app.pointer):
            return True
        if event.type == pygame.MOUSEMOTION:
            return self._hover(event.pos)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_RIGHT:
            self.let_go()
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._press(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            self._release(event.pos)
        return False

    def key_on_board(self, key: int) -> bool:
        """React to a key while no button has the focus."""
        if key in DIRECTIONS:
            across, down = DIRECTIONS[key]
            square = Square(self.cursor.file + across, self.cursor.rank - down)
            self.cursor = square if square.fits(self.rules.size) else self.cursor
        elif key in CONFIRM:
            self.touch(self.cursor)
        return key in (*DIRECTIONS, *CONFIRM)

    def touch(self, square: Square) -> None:
        self.hand.touch(square)
        if self.hand.lifted == square:
            self.app.sound("lift")
        self.catch_up()

    def draw_board(self, page: Page, cursor: bool, marked: Sequence[Arrow] = ()) -> None:
        """`marked` arrows give way to those of the best lines, unless they show a mistake."""
        if self.analysis and self.analysis.lines:
            wrong = any(arrow.colour == arrows.RED for arrow in marked)
            drawn = {arrow.move: arrow for arrow in marked if wrong}
            for number, line in enumerate(self.analysis.lines, 1):
                arrow = drawn.get(line.moves[0], Arrow(line.moves[0], arrows.BLUE))
                if arrow.colour != arrows.RED:
                    drawn[arrow.move] = arrow._replace(badge=str(number))
            marked = list(drawn.values())
        self.view.draw(
            page,
            self.hand,
            dragged_to=self._dragged_to,
            cursor=self.cursor if cursor and self.app.keyboard and not self.focus else None,
            hovered=None if self.app.keyboard else self._hovered,
            arrows=marked,
        )

    def draw_analysis(self, page: Page, column: panels.Column) -> None:
        if self.analysis:
            box = column.take(panels.ANALYSIS_HEIGHT)
            usual = catalogue.shipped_model(self.rules) or "the classic search"
            by = agent_name(self._analyst) if self._analyst else usual
            panels.draw_analysis(page, box, self.analysis, by, self._choose_analyst)

    def help(self) -> None:
        self.app.push(Help(self.app, self.rules))

    def more(self) -> None:
        self.app.push(Menu(self.app, self.commands()))

    def toggle_analysis(self) -> None:
        if self.analysis:
            self.analysis.close()
        self.analysis = None if self.analysis else Analysis(self._analyst)

    def _choose_analyst(self) -> None:
        def choose(spec: str) -> None:
            self._analyst = None if spec == "trained" else spec
            if self.analysis:
                self.analysis.close()
            self.analysis = Analysis(self._analyst)

        choices.choose_agent(self.app, self.rules, self._analyst or "trained", choose)

    def _copy_position(self) -> None:
        sharing.copy_position(self.app, self.view.position.board, self.view.position.turn)

    def _set_up(self) -> None:
        position = self.view.position
        self.app.set_up(Setup(self.rules, position.board.copy(), position.turn))

    def _press(self, point: Point) -> None:
        if square := self.view.square_at(point):
            self.cursor, self._regripped = square, square == self.hand.lifted
            if not self._regripped:
                self.touch(square)
            self._grip = point if square == self.hand.lifted else None

    def _hover(self, point: Point) -> bool:
        if not self.view.rect:
            return False
        square, before = self.view.square_at(point), self._hovered
        live = self.view.position is self.board.position
        inviting = square and live and (square in self.hand.hints or self.hand.can_lift(square))
        self._hovered = square if inviting else None
        far = self._grip and math.dist(point, self._grip) > self.view.art.square * _DRAG_START
        if far or self._dragged_to:
            self._dragged_to = point
        return bool(self._dragged_to) or before != self._hovered

    def _release(self, point: Point) -> None:
        held, square = self._grip, self.view.square_at(point)
        dragged, self._grip, self._dragged_to = self._dragged_to, None, None
        if not held:
            return
        if square is None or (square == self.hand.lifted and self._regripped and not dragged):
            self.hand.cancel()
        elif square != self.hand.lifted:
            self.cursor = square
            self.hand.place(square)
            self.catch_up(slide=False)
