"""The screen on which a position is set up."""

from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.screens.boards.painter import PIECES, Painter
from play.screens.menus import records, sharing
from play.screens.menus.seating import Seating
from play.state import wording
from play.state.library.setup import Setup
from play.state.position import piece_on
from play.ui import panels, theme
from play.ui.canvas import columns
from play.ui.controls import Action, Page
from play.ui.theme import row
from tafl_env import Game, GameRecord, InputError, Piece, Rules, Side, Square


class Editor(Painter):
    rules: Rules

    def __init__(self, app: Host, setup: Setup) -> None:
        super().__init__(app, setup.rules.size)
        self.setup, self.rules = setup, setup.rules
        self.brush = Piece.ATTACKER

    def tip(self) -> str:
        return "1 to 4 choose a piece · Arrows and Enter put it down · Ctrl+V pastes a position"

    def shortcuts(self) -> dict[str, Action]:
        pieces = enumerate(PIECES.values(), 1)
        brushes: dict[str, Action] = {str(n): partial(self._take, piece) for n, piece in pieces}
        return brushes | {"ctrl+c": self._copy}

    def holds(self, square: Square) -> bool:
        return piece_on(self.setup.board, square) is self.brush

    def paint(self, square: Square, lay: bool) -> None:
        self.setup.put(square, self.brush if lay else Piece.EMPTY)

    def draw(self, page: Page) -> None:
        setup = self.setup
        self.draw_board(page, self.rules, setup.board)
        panels.draw_heading(page, "Set up")
        about = f"{wording.variant_title(self.rules)}. Click or drag to put pieces down."
        page.text(about, row(62, 24), 16, theme.MUTED)
        panels.draw_caption(page, "Piece", row(100, 22), "A second click takes it off")
        boxes = [*columns(row(126, 60), 2), *columns(row(194, 60), 2)]
        for (label, piece), box in zip(PIECES.items(), boxes, strict=True):
            detail = f"{setup.count(piece)} on the board" if piece else "or right-click"
            take, chosen = partial(self._take, piece), piece is self.brush
            page.button(label, box, take, piece=piece or None, detail=detail, chosen=chosen)
        panels.draw_caption(page, "To move", row(270, 22))
        for side, box in zip(Side, columns(row(296, 56), 2), strict=True):
            choose, chosen = partial(setattr, setup, "turn", side), side is setup.turn
            page.button(side.capitalize(), box, choose, piece=panels.EMBLEMS[side], chosen=chosen)
        panels.draw_caption(page, "Position", row(368, 22))
        paste = partial(records.paste, self.app, self.rules)
        actions: dict[str, Action] = {
            "Clear": setup.clear,
            "Start": setup.reset,
            "Copy": self._copy,
            "Paste": paste,
        }
        for (label, action), box in zip(actions.items(), columns(row(394, 46), 4), strict=True):
            page.button(label, box, action, size=16)
        self._draw_ways_on(page)

    def _draw_ways_on(self, page: Page) -> None:
        analyse = play = None
        try:
            game = self.setup.game()
            analyse, play = partial(self._analyse, game), partial(self._play, game)
        except InputError as error:
            page.paragraph(str(error), row(520, 56).inflate(-8, 0), 17, theme.ALARM)
        first, second = columns(panels.UPPER_BUTTONS, 2)
        page.button("Analyse", first, analyse, primary=True)
        page.button("Play from here", second, play, primary=True)
        page.button("Back", FRect(panels.LOWER_BUTTONS), self.app.pop, size=15)

    def _take(self, piece: Piece) -> None:
        self.brush, self.focus = piece, None

    def _copy(self) -> None:
        sharing.copy_position(self.app, self.setup.board, self.setup.turn)

    def _analyse(self, game: Game) -> None:
        self.app.review(GameRecord.from_game(game), 0)

    def _play(self, game: Game) -> None:
        self.app.push(Seating(self.app, game, "set-up"))
