"""`Seating`: the question of who plays on from a position, and the opponents to choose from."""

from collections.abc import Callable, Mapping
from functools import partial

from pygame import FRect

from play.screens.base import Host, Screen
from play.screens.menus import choices
from play.screens.menus.dialogs import Waiting
from play.state import wording
from play.state.clock import Clock
from play.state.library import catalogue
from play.state.players import (
    FRIEND,
    LEVELS,
    RATINGS,
    WATCH,
    agent_name,
    is_built_in,
    is_model,
    ladder_of,
    lone_human,
    rating_of,
    seating,
)
from play.state.session import Session
from play.ui import panels, theme
from play.ui.canvas import columns, split
from play.ui.controls import Action, Page
from tafl_env import Game, Rules, Side


def draw_opponents(
    page: Page,
    box: FRect,
    opponent: str,
    choose: Callable[[str], object],
    others: Action,
    company: Mapping[str, str],
) -> None:
    """The kinds of opponent in `box`, and beneath it the strengths of the kind that is chosen.

    `company` names the kinds that are no agent.
    """
    ladder = ladder_of(opponent)
    kinds: dict[str, tuple[Action, bool]] = {
        "Human-like": (
            partial(choose, opponent if ladder is RATINGS else RATINGS[0]),
            ladder is RATINGS,
        ),
        "Levels": (partial(choose, opponent if ladder is LEVELS else LEVELS[0]), ladder is LEVELS),
        "Other": (others, not ladder and opponent not in company.values()),
    }
    kinds |= {name: (partial(choose, spec), spec == opponent) for name, spec in company.items()}
    places = split(box, *(len(name) + 3 for name in kinds), gap=6)
    for (name, (action, chosen)), place in zip(kinds.items(), places, strict=True):
        page.button(name + "…" * (name == "Other"), place, action, key=name, chosen=chosen, size=15)
    steps = box.move(0, box.h + 8)
    if not ladder:
        page.plate(steps)
        text = {FRIEND: "Two people, at this screen", WATCH: "Two agents play, and you watch"}
        text.setdefault(opponent, agent_name(opponent))
        page.text(text[opponent], steps.inflate(-20, 0), 16, align="centre")
        return
    for spec, place in zip(ladder, columns(steps, len(ladder), 4), strict=True):
        label, size = str(rating_of(spec) or ladder.index(spec) + 1), 14 if rating_of(spec) else 17
        action, chosen = partial(choose, spec), spec == opponent
        page.button(label, place, action, key=agent_name(spec), chosen=chosen, size=size)


def new_session(app: Host, game: Game, players: Mapping[Side, str], scored: bool = True) -> Session:
    """A game from where `game` stands, with the clock and the friends of the title screen."""
    settings = app.settings
    clock = Clock(settings.clock) if settings.clock else None
    friends = dict(zip(Side, settings.friends, strict=True))
    return Session(game, players, scored, "", clock, game.ply, friends)


def check_then(app: Host, rules: Rules, players: Mapping[Side, str], then: Action) -> None:
    """Go on only if every model can play on this board; else say why not."""
    if any(map(is_model, players.values())):
        check = partial(catalogue.check_players, players.values(), rules)
        app.push(Waiting(app, check, lambda _: then(), "That agent cannot play here"))
    else:
        then()


def _likely_opponent(app: Host, before: str) -> str:
    """The game's own opponent, unless only its file vouches for it; else the title screen's."""
    chosen = app.settings.opponent
    if before in (chosen, FRIEND) or is_built_in(before):
        return before
    return RATINGS[0] if chosen == WATCH or "model=" in chosen else chosen


class Seating(Screen):
    """`players` are those of the game that the position comes from, if it comes from one."""

    overlay = True
    dims = False

    def __init__(
        self, app: Host, game: Game, way_back: str, players: Mapping[Side, str] | None = None
    ) -> None:
        super().__init__(app)
        self._game, self._way_back = game.copy(), way_back
        viewer = lone_human(players) if players else None
        before = players[viewer.opponent] if players and viewer else ""
        self.side = viewer or game.turn
        self.opponent = _likely_opponent(app, before)
        self.focus = "Play"

    def draw(self, page: Page) -> None:
        box = theme.row(264, 420).inflate(8, 8)
        page.plate(box, theme.NIGHT, theme.GOLD, radius=12)

        def line(top: float, height: float) -> FRect:
            return FRect(box.x + 16, box.y + top, box.w - 32, height)

        rules, friend = self._game.rules, self.opponent == FRIEND
        page.text("Play from here", line(12, 32), 22, bold=True)
        page.text(
            f"The {self._game.turn} move first. It is not scored.", line(44, 22), 15, theme.MUTED
        )
        panels.draw_caption(page, "Your side", line(78, 22))
        for side, place in zip(Side, columns(line(104, 56), 2), strict=True):
            choose = None if friend else partial(setattr, self, "side", side)
            chosen = side is self.side and not friend
            page.button(side.capitalize(), place, choose, piece=panels.EMBLEMS[side], chosen=chosen)
        name = "A friend" if friend else agent_name(self.opponent)
        panels.draw_caption(
            page, f"Opponent: {name}", line(178, 22), wording.level_note(self.opponent)
        )
        pick = partial(setattr, self, "opponent")
        more = partial(choices.choose_agent, self.app, rules, self.opponent, pick)
        draw_opponents(page, line(204, 44), self.opponent, pick, more, {"A friend": FRIEND})
        cancel, play = columns(line(352, 60), 2)
        page.button("Cancel", cancel, self.app.pop)
        page.button("Play", play, self._play, primary=True, size=20)

    def _play(self) -> None:
        players = seating(self.side, self.opponent)

        def sit_down() -> None:
            session = new_session(self.app, self._game, players, scored=False)
            self.app.pop()
            self.app.play(session, self._way_back)

        check_then(self.app, self._game.rules, players, sit_down)
