"""The title screen, where a game is set up. It needs no compiled kernel until one begins."""

from functools import partial
from pathlib import Path

from pygame import FRect

from play.screens.base import Host, Screen
from play.screens.invent.workshop import Workshop
from play.screens.menus import choices, seating
from play.screens.menus.dialogs import Waiting
from play.screens.menus.help import Help
from play.screens.menus.history import show_history
from play.screens.menus.prompt import Prompt
from play.state import players, wording
from play.state.clock import TIME_CONTROLS, read_control
from play.state.library import catalogue
from play.state.library.setup import Setup
from play.state.players import FRIEND, WATCH, agent_name
from play.state.session import Session
from play.ui import panels, theme
from play.ui.board_view import draw_board
from play.ui.canvas import columns, split
from play.ui.controls import Action, Page
from play.ui.theme import SIDE, row
from tafl_env import Game, Rules, Side, variant_names
from tafl_env.rules.layouts import parse_board

_FRONT = {"brandubh": "quick", "copenhagen": "tournament", "hnefatafl": "classic"}
_THINKING_TIMES = ("0.2", "1", "3", "10", "30")


class Title(Screen):
    rules: Rules

    def __init__(self, app: Host, rules: Rules) -> None:
        super().__init__(app)
        self.rules, self.settings = rules, app.settings
        self.unfinished: Session | None = None
        self.focus = "Play"
        self._variants = len(variant_names())
        self._looked = False  # for an unfinished game, since this screen last came to the top

    def tip(self) -> str:
        if not self.app.store.games_scored:
            return (
                "New to tafl? How to play teaches it on the board, and Brandubh takes five minutes."
            )
        return "Arrows and Enter choose · Ctrl+O opens a game · Ctrl+V pastes a game or a position"

    def update(self) -> bool:
        if self._looked or not self.app.ready:
            return False
        self._looked, self.unfinished = True, self.app.store.unfinished()
        if self.focus in ("Play", "Continue"):
            self.focus = "Continue" if self.unfinished else "Play"
        return True

    def resume(self) -> None:
        self._looked = False

    def back(self) -> None:
        """Esc does not quit: it is too easy to press once too often."""

    def play(self) -> None:
        """Start a game with what is chosen here."""
        settings = self.settings
        if settings.opponent == WATCH:
            seats = dict(zip(Side, settings.watched, strict=True))
        else:
            seats = players.seating(settings.side, settings.opponent)

        def sit_down() -> None:
            self.app.play(seating.new_session(self.app, Game(self.rules), seats))

        seating.check_then(self.app, self.rules, seats, sit_down)

    def open_variant(self, path: Path) -> None:
        source = str(path.absolute())

        def accept(rules: Rules) -> None:
            others = [file for file in self.settings.variant_files if file != source]
            self.settings.variant_files = [source, *others]
            self.app.choose_variant(source, rules)

        self.app.push(Waiting(self.app, partial(Rules.load, source), accept))

    def draw(self, page: Page) -> None:
        draw_board(page, self.rules)
        page.heading("Tafl", FRect(SIDE.x - 4, 16, 220, 62), 48)
        tagline = "The Viking game of a king's escape"
        page.paragraph(tagline, FRect(SIDE.x + 216, 25, 160, 48), 16.5, theme.MUTED)
        self._draw_boards(page)
        self._draw_opponents(page)
        self._draw_sides(page)
        self._draw_options(page)
        self._draw_play(page)
        self._draw_more(page)

    def _draw_boards(self, page: Page) -> None:
        front = {name: catalogue.built_in(name) for name in _FRONT}
        other = self.rules not in front.values()
        title = wording.variant_title(self.rules)
        about = f"{wording.board_size(self.rules)} · {self.rules.goal} goal"
        panels.draw_caption(page, f"Board: {title}", row(88, 22), about)
        *boxes, last = split(row(112, 54), 1, 1.25, 1, 0.85, gap=6)
        for (name, rules), box in zip(front.items(), boxes, strict=True):
            choose, chosen = partial(self.app.choose_variant, name, rules), rules == self.rules
            page.button(name.capitalize(), box, choose, detail=_FRONT[name], chosen=chosen, size=16)
        more = partial(choices.choose_variant, self.app, self.app.choose_variant, self.open_variant)
        detail = f"{self._variants} boards"
        page.button("More…", last, more, key="More", detail=detail, chosen=other, size=16)

    def _draw_opponents(self, page: Page) -> None:
        opponent, store = self.settings.opponent, self.app.store
        tally, graded = store.tally(self.rules, opponent), players.ladder_of(opponent)
        caption = f"Opponent: {agent_name(opponent)}" if graded else "Opponent"
        panels.draw_caption(page, caption, row(178, 22), wording.tally(tally) * any(tally))
        choose, company = partial(self._set, "opponent"), {"A friend": FRIEND, "Watch": WATCH}
        more = partial(choices.choose_agent, self.app, self.rules, opponent, choose)
        seating.draw_opponents(page, row(202, 42), opponent, choose, more, company)
        note, colour = catalogue.describe_opponent(opponent, self.rules), theme.MUTED
        if suggested := store.suggestion(self.rules, opponent):
            note = f"{wording.run_of_results(opponent, suggested)} Try {agent_name(suggested)}."
            colour = theme.GOLD
        page.text(note, row(298, 24).inflate(-4, 0), 15, colour)

    def _draw_sides(self, page: Page) -> None:
        opponent = self.settings.opponent
        caption = "Players" if opponent in (WATCH, FRIEND) else "Your side"
        panels.draw_caption(page, caption, row(332, 22))
        for index, (side, box) in enumerate(zip(Side, columns(row(356, 58), 2), strict=True)):
            label = side.capitalize()
            button = partial(page.button, key=label, piece=panels.EMBLEMS[side])
            if opponent == WATCH:
                spec, choose = self.settings.watched[index], partial(self._seat, "watched", index)
                change = partial(choices.choose_agent, self.app, self.rules, spec, choose, True)
                button(agent_name(spec), box, change, detail=f"{label} · change…")
            elif opponent == FRIEND:
                name = self.settings.friends[index]
                detail = f"{label} · rename…" if name else "Give a name…"
                button(name or label, box, partial(self._ask_for_name, index), detail=detail)
            else:
                action, chosen = partial(self._set, "side", side), self.settings.side is side
                button(label, box, action, detail=wording.aim(self.rules, side), chosen=chosen)

    def _draw_options(self, page: Page) -> None:
        hints, control, models = self.settings.hints, self.settings.clock, self._models()
        first, second, *third = columns(row(426, 40), 3 if models else 2)
        label, toggle = f"Hints: {'on' if hints else 'off'}", partial(self._set, "hints", not hints)
        page.button(label, first, toggle, key="Hints", chosen=hints, size=16)
        label = f"Clock: {control or 'off'}"
        page.button(label, second, self._ask_for_clock, key="Clock", chosen=bool(control), size=16)
        if models:
            seconds = players.thinking_time(models[0])
            usual = "…" if players.has_limit(models[0]) else ": by clock" if control else ": 1 s"
            label = f"Thinks: {seconds} s" if seconds else f"Thinks{usual}"
            page.button(label, third[0], self._ask_for_thinking_time, key="Thinks", size=16)

    def _draw_play(self, page: Page) -> None:
        label, box = "Watch" if self.settings.opponent == WATCH else "Play", row(486, 66)
        session = self.unfinished
        box, beside = split(box, 1, 1.3) if session else (box, box)
        play = partial(self.app.when_ready, self.play)
        page.button(label, box, play, key="Play", primary=True, size=26)
        if session:
            side, title = session.viewer, wording.variant_title(session.game.rules)
            against = f" v {agent_name(session.players[side.opponent])}" if side else ""
            detail = f"{title}{against}, move {wording.move_number(session.game.ply + 1)}"
            page.button("Continue", beside, self._continue, detail=detail, size=19)

    def _draw_more(self, page: Page) -> None:
        app, rules, streak = self.app, self.rules, self.app.store.streak
        setup = Setup(rules, parse_board(rules.layout), rules.first)
        record = f"Streak {streak.current} · best {streak.best}"
        doors: dict[str, tuple[str, Action]] = {
            "Puzzles": (record if streak.best else "Find the move", partial(app.puzzles, rules)),
            "Your games": ("Review, share", partial(show_history, app, rules)),
            "Openings": ("What people play", partial(app.explore, rules)),
            "Set up": ("Any position", partial(app.set_up, setup)),
            "Invent": ("Your own variant", self._invent),
        }
        first, *boxes = (*columns(row(572, 52), 3), *columns(row(632, 52), 3))
        page.button(
            "How to play", first, lambda: app.push(Help(app, rules)), detail="Lessons, rules"
        )
        for (label, (detail, action)), box in zip(doors.items(), boxes, strict=True):
            page.button(label, box, partial(app.when_ready, action), detail=detail)

    def _invent(self) -> None:
        self.app.push(Workshop(self.app, self.settings.variant, self.rules))

    def _continue(self) -> None:
        if session := self.app.store.unfinished():  # another window may have moved since
            self.app.play(session)
        self._looked = False

    def _set(self, name: str, value: object) -> None:
        setattr(self.settings, name, value)
        self.app.store.save_settings()

    def _seat(self, pair: str, index: int, value: str) -> None:
        attackers, defenders = getattr(self.settings, pair)
        self._set(pair, (attackers, value) if index else (value, defenders))

    def _models(self) -> list[str]:
        """The models that are to play."""
        settings = self.settings
        specs = settings.watched if settings.opponent == WATCH else [settings.opponent]
        return list(filter(players.is_model, specs))

    def _ask_for_name(self, index: int) -> None:
        title, hint = f"Who plays the {list(Side)[index]}?", "The name is saved with the game."
        name, accept = self.settings.friends[index], partial(self._seat, "friends", index)
        self.app.push(Prompt(self.app, title, hint, name, accept))

    def _ask_for_clock(self) -> None:
        def accept(text: str) -> None:
            self._set("clock", read_control(text))

        hint = "Or type your own: minutes for the game + seconds added for each move."
        usual = {"Off": ""} | {control: control for control in TIME_CONTROLS}
        self.app.push(Prompt(self.app, "The clock", hint, self.settings.clock, accept, usual))

    def _ask_for_thinking_time(self) -> None:
        def accept(text: str) -> None:
            def timed(spec: str) -> str:
                return players.with_thinking_time(spec, text) if players.is_model(spec) else spec

            if self.settings.opponent == WATCH:
                self._set("watched", tuple(map(timed, self.settings.watched)))
            else:
                self._set("opponent", timed(self.settings.opponent))

        hint = "Or type the seconds for a move. Auto is one second, or its share of the clock."
        usual = {"Auto": ""} | {f"{seconds} s": seconds for seconds in _THINKING_TIMES}
        now = players.thinking_time(self._models()[0])
        self.app.push(Prompt(self.app, "How long the model thinks", hint, now, accept, usual))
