"""The screen on which a game is played."""

from functools import partial

from pygame import FRect

from play.screens.base import Host
from play.screens.boards.board_screen import BoardScreen
from play.screens.menus import sharing
from play.screens.menus.dialogs import Command, Dialog
from play.screens.menus.prompt import ask_for_title
from play.state import wording
from play.state.clock import Clock
from play.state.players import agent_name, player_names, seating
from play.state.position import Position, game_at, position_of
from play.state.session import Session
from play.ui import panels, theme
from play.ui.basics import LEGEND_HEIGHT, draw_legend
from play.ui.canvas import columns, split
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page
from play.ui.move_list import game_rows
from tafl_env import Game, Side, Square

# In seconds.
_REPLY_PAUSE = 0.3  # so that the eye can follow a quick agent
_WATCH_PAUSE = 0.6
_LONG_THOUGHT = 6.0
# Advice lasts so many plies of a game, until so many games are scored.
_ADVISED_PLIES = 6
_ADVISED_GAMES = 3


class Table(BoardScreen):
    """With a `way_back`, the screen of that name lies beneath; else the title screen does."""

    def __init__(self, app: Host, session: Session, way_back: str = "") -> None:
        own_model = next((spec for spec in session.players.values() if "model=" in spec), None)
        super().__init__(app, session, own_model)
        self.session, self._way_back = session, way_back
        self.names = player_names(session.record().tags)
        self._kept = session.position
        self._earlier: tuple[Game, Position] | None = None  # while the player looks back
        self._last_frame = app.now
        self._announced = False

    @property
    def advising(self) -> bool:
        session = self.session
        early = session.from_start and session.game.ply < _ADVISED_PLIES
        new = self.app.store.games_scored < _ADVISED_GAMES and self.app.settings.hints
        return early and new and bool(session.humans) and not session.position.outcome

    def shown(self) -> tuple[Game, Position]:
        return self._earlier or super().shown()

    def tip(self) -> str:
        return "Arrows and Enter move · Tab goes to the buttons · Ctrl+Z undoes · H is help"

    def commands(self) -> list[Command]:
        own = [
            Command("Review the game", "r", self._review),
            Command("Name the game…", "f2", self._name),
            Command("Save a copy", "ctrl+s", self._save),
            Command("Share…", "ctrl+e", self._share),
            Command("Copy the game", "ctrl+shift+c", self._copy_game),
        ]
        home = [Command("To the title screen", "", self.app.home)] if self._way_back else []
        return [*own, *super().commands(), *home]

    def shortcuts(self) -> dict[str, Action]:
        ply = self.shown()[0].ply
        return super().shortcuts() | {
            "ctrl+z": self._undo,
            "e": self.toggle_analysis,
            ",": partial(self.look_at, ply - 1),
            ".": partial(self.look_at, ply + 1),
        }

    def update(self) -> bool:
        session, now = self.session, self.app.now
        faces, was_thinking = self._faces(), session.thinking
        session.spend(now - self._last_frame)
        self._last_frame = now
        pause = _REPLY_PAUSE if session.humans else _WATCH_PAUSE
        session.advance(ready=now >= self.view.settled_at + pause)
        changed = super().update() or was_thinking or faces != self._faces()
        if session.position.outcome and not (self._announced or self.view.moving):
            self._announced = True
            self.app.sound("horn")
        return changed

    def update_covered(self) -> bool:
        """A scored game's clock runs behind any menu. Another's stands."""
        faces, passed, self._last_frame = (
            self._faces(),
            self.app.now - self._last_frame,
            self.app.now,
        )
        if self.session.at_stake:
            self.session.spend(passed)
            self.catch_up()
        return faces != self._faces()

    def toggle_analysis(self) -> None:
        self.app.as_practice(super().toggle_analysis)

    def catch_up(self, slide: bool = True) -> bool:
        if self._kept is not self.session.position:
            self._kept, self._earlier, self._announced = self.session.position, None, False
            self.app.store.keep(self.session)
        return super().catch_up(slide)

    def look_at(self, ply: int) -> None:
        """Show an earlier position, until the game moves on or the player touches the board."""
        session, ply = self.session, max(ply, 0)
        self._earlier = None
        if ply < session.game.ply:
            game = game_at(session.game, ply)
            self._earlier = game, position_of(game, session.position.steps[:ply])
        self.catch_up()

    def touch(self, square: Square) -> None:
        if self._earlier:
            self.look_at(self.session.game.ply)
        else:
            super().touch(square)

    def close(self) -> None:
        super().close()
        self.session.rest()
        if self.session.clock and self.session.unfinished:
            self.app.store.keep(self.session)

    def leave(self) -> None:
        if self._earlier:
            self.look_at(self.session.game.ply)
        elif self._way_back or not self.session.unfinished:
            self.app.pop()
        else:
            text = "The game is saved, and you can continue it from there."
            text = "The game could not be saved." if self.app.store.failing else text
            answers = {"Stay": None, "To the menu": self.app.pop}
            self.app.push(Dialog(self.app, "Back to the menu?", text, answers))

    def key_on_board(self, key: int) -> bool:
        if self.session.position.outcome and key in (*DIRECTIONS, *CONFIRM):
            self.focus = "Review"
        elif key in CONFIRM and not self.session.humans:
            self._toggle_pause()
        else:
            return super().key_on_board(key)
        return True

    def status(self) -> tuple[str, str]:
        """The headline, and the words under it."""
        session, position = self.session, self.session.position
        name, alert = self.names[position.turn], wording.alert(position)
        if self._earlier:
            number = wording.move_number(self._earlier[0].ply)
            headline = f"Looking back at {f'move {number}' if number else 'the start'}"
            return headline, "Click the board, or press Esc, to return to the game."
        if position.outcome:
            forfeit = session.failure and f"Forfeit: {session.failure}"
            late = session.clock is not None and session.clock.fallen
            reason = forfeit or wording.reason(position, late)
            return wording.verdict(position.outcome, session.viewer), reason
        if session.failure:
            return f"{name} cannot move", session.failure
        news = wording.last_move(position, self.names)
        if session.paused:
            return "Paused", alert or news
        if session.thinking:
            slow = self.app.now > self.view.settled_at + _LONG_THOUGHT
            wait = "Its search may be compiling, which takes a minute the first time only." * slow
            dots = "." * (1 + int(self.app.now * 3) % 3)
            return f"{name} is thinking{dots}", wait or alert or news
        headline = "Your move" if session.viewer else f"{position.turn.capitalize()} to move"
        aim = f"{wording.aim(self.rules, position.turn)}."
        return headline, self.hand.complaint or alert or self._advice() or news or aim

    def draw(self, page: Page) -> None:
        session, position = self.session, self.session.position
        practice = "practice" if session.viewer and not session.scored else ""
        panels.draw_heading(page, wording.variant_title(self.rules), practice)
        panels.draw_players(page, self.view.position, self.names, session.clock)
        urgent = self.hand.complaint or session.failure or position.king_in_danger
        colour = theme.ALARM if urgent else theme.GOLD if position.roads else theme.MUTED
        if self._earlier:
            panels.draw_status(page, *self.status(), accent=theme.SIDE_LINE)
        elif position.outcome:
            panels.draw_status(page, *self.status(), theme.TEXT, theme.GOLD)
        else:
            panels.draw_status(page, *self.status(), colour)
        self._draw_buttons(page)
        column = panels.Column()
        self._draw_suggestion(page, column)
        self.draw_analysis(page, column)
        if self.advising and not self.analysis:
            draw_legend(page, column.take(LEGEND_HEIGHT))
        ply = len(self.view.position.steps)
        self.move_list.draw(page, column.rest(), game_rows(position.steps), ply, self.look_at)
        self.draw_board(page, bool(session.humans) and not position.outcome)

    def _faces(self) -> list[str]:
        clock = self.session.clock
        return [clock.face(side) for side in Side] if clock else []

    def _advice(self) -> str:
        if not self.advising:
            return ""
        if self.hand.lifted:
            risky = any(self.hand.hints.values())
            return "Choose a square in its row or column." + " A red ring is a risk." * risky
        turn = self.session.position.turn
        colour = "dark" if turn is Side.ATTACKERS else "pale"
        return (
            f"{wording.aim(self.rules, turn)}. Lift a {colour} piece and slide it."
            " Trap an enemy between two of yours to take him."
        )

    def _draw_suggestion(self, page: Page, column: panels.Column) -> None:
        session = self.session
        if not (session.position.outcome and session.scored and (side := session.viewer)):
            return
        level = session.players[side.opponent]
        if suggested := self.app.store.suggestion(self.rules, level):
            box = column.take(56)
            page.plate(box)
            text = wording.run_of_results(level, suggested)
            page.text(text, FRect(box.x + 16, box.y, box.w - 176, box.h), 16, theme.GOLD)
            place, label = FRect(box.right - 156, box.y + 8, 148, 40), agent_name(suggested)
            page.button(
                f"Play {label}", place, partial(self._change_level, side, suggested), size=16
            )

    def _draw_buttons(self, page: Page) -> None:
        session, outcome = self.session, self.session.position.outcome
        first, second, third = split(panels.UPPER_BUTTONS, 1, 1.2, 1.5 if outcome else 1.2)
        page.button("Undo", first, self._undo if session.can_undo else None)
        if outcome:
            label, detail = ("Rematch", "sides swapped") if session.from_start else ("Retry", "")
            page.button(label, second, self._rematch, key="Rematch", detail=detail)
            lost = session.viewer and outcome.winner is session.viewer.opponent
            detail = "see where it was lost" if lost else "see the key moves"
            page.button("Review", third, self._review, detail=detail, primary=True)
        else:
            if session.humans:
                page.button("Resign", second, self._ask_to_resign)
            else:
                label = "Go on" if session.paused else "Pause"
                page.button(label, second, self._toggle_pause, key="Pause")
            if session.failure:
                page.button("Try again", third, session.retry, primary=True)
            elif len(session.humans) == 2:
                page.button("Draw", third, self._offer_draw)
            else:
                page.button("Review", third, self._review if session.position.steps else None)
        row = panels.LOWER_BUTTONS
        boxes = split(row, 1, 1.3, 1.1, 1, 2) if self._way_back else columns(row, 5)
        hints, analysis, more, help_, back = boxes
        page.button("Hints", hints, self._toggle_hints, chosen=self.app.settings.hints, size=15)
        page.button("Analysis", analysis, self.toggle_analysis, chosen=bool(self.analysis), size=15)
        page.button("More…", more, self.more, key="More", size=15)
        page.button("Help", help_, self.help, size=15)
        label = f"Back to {self._way_back}" if self._way_back else "Menu"
        page.button(label, back, self.app.pop, key="Back" if self._way_back else "Menu", size=15)

    def _undo(self) -> None:
        def undo() -> None:
            self.session.undo()
            self.catch_up()

        if self.session.can_undo:
            self.app.as_practice(undo)

    def _name(self) -> None:
        def name(title: str) -> None:
            self.session.title = title
            self.app.store.keep(self.session)

        ask_for_title(self.app, self.session.title, name)

    def _toggle_pause(self) -> None:
        self.session.paused = not self.session.paused

    def _toggle_hints(self) -> None:
        self.app.settings.hints = not self.app.settings.hints
        self.app.store.save_settings()
        self.let_go()

    def _save(self) -> None:
        label = f"move-{wording.move_number(self.session.game.ply)}"
        if path := self.app.store.save_copy(self.session.record(), label):
            self.app.notify(f"Saved as {path}")

    def _share(self) -> None:
        sharing.share(self.app, self.session.record(), self.shown()[0])

    def _copy_game(self) -> None:
        sharing.copy_game(self.app, self.session.record())

    def _ask_to_resign(self) -> None:
        def resign(side: Side) -> None:
            if not self.session.position.outcome:  # the clock may have run out meanwhile
                self.session.resign(side)
            self.catch_up()

        if viewer := self.session.viewer:
            text = f"The {viewer.opponent} will win."
            answers = {"Yes, resign": partial(resign, viewer)}
        else:
            text = "Which side gives up?"
            answers = {side.capitalize(): partial(resign, side) for side in Side}
        self.app.push(Dialog(self.app, "Resign?", text, {**answers, "Play on": None}))

    def _offer_draw(self) -> None:
        def agree() -> None:
            self.session.agree_draw()
            self.catch_up()

        answers = {"Agree": agree, "Play on": None}
        self.app.push(Dialog(self.app, "A draw?", "Both players must agree.", answers))

    def _rematch(self) -> None:
        self.app.swap(Table(self.app, self.session.rematch(), self._way_back))

    def _change_level(self, side: Side, level: str) -> None:
        self.app.settings.opponent = level
        self.app.store.save_settings()
        clock = Clock(self.session.clock.control) if self.session.clock else None
        self.app.play(Session(Game(self.rules), seating(side, level), clock=clock))

    def _review(self) -> None:
        over = self.session.position.outcome
        self.app.review(self.session.record(), None if over else self.shown()[0].ply)
