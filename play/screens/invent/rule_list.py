"""The editor's rules: a row for each switch, and the choice among its values in plain words."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pygame import FRect

from play.screens.base import Host
from play.screens.menus.dialogs import Sheet, closing
from play.screens.menus.prompt import Prompt
from play.state.invent.draft import CAMP, Draft
from play.ui import theme
from play.ui.canvas import columns, split
from play.ui.controls import Action, Page
from play.ui.theme import row
from tafl_env import InputError
from tafl_env.rules.switches import SWITCHES
from tafl_env.rules.values import PIECE_NAMES

_SQUARES = "squares"
_TOPICS = (*dict.fromkeys(switch.topic for switch in SWITCHES.values()), _SQUARES)
_ROWS = 8
_GROUPS = {
    (): "Nobody",
    ("king",): "The king",
    ("defender", "king"): "The king's side",
    ("defender",): "Defenders",
    ("attacker",): "Attackers",
    ("attacker", "king"): "Attackers, king",
    ("attacker", "defender"): "All but the king",
    PIECE_NAMES: "Everyone",
}
_ZONE_NAMES = {"throne": "the throne", "corners": "a corner", CAMP: "a camp"}
_ZONE_SWITCHES = {
    "may_stop": "Who may stop on {}",
    "may_pass": "Who may cross {}",
    "may_enter": "Who may enter {}",
    "hostile_empty": "Empty, {} is hostile to",
    "hostile_occupied": "Occupied, {} is hostile to",
}


class Option(NamedTuple):
    label: str
    words: str
    action: Action
    chosen: bool = False


class Options(Sheet):
    """The values of one switch, each with what it means."""

    def __init__(self, app: Host, title: str, options: Sequence[Option]) -> None:
        super().__init__(app)
        self.title, self.options = title, options
        self.focus = next((option for option in options if option.chosen), options[0]).label

    def draw(self, page: Page) -> None:
        width = theme.SIDE.w - 44
        heights = [
            40 + 19 * len(page.wrap(o.words, width, 14)) * bool(o.words) for o in self.options
        ]
        squeeze = min(550 / (sum(heights) + 6 * len(heights)), 1)
        line = self.draw_sheet(page, (sum(heights) + 6 * len(heights)) * squeeze + 40)
        page.text(
            self.title, FRect(line.x + 4, line.y - 2, line.w - 8, 34), 20, theme.GOLD, bold=True
        )
        top = line.y + 40
        for (label, words, action, chosen), height in zip(self.options, heights, strict=True):
            box = FRect(line.x, top, line.w, height * squeeze)
            page.button("", box, closing(self.app, action), key=label, chosen=chosen)
            page.text(label, FRect(box.x + 12, box.y + 4, width, 32 * squeeze), bold=chosen)
            below = FRect(box.x + 12, box.y + 32 * squeeze, width, box.h - 32 * squeeze)
            page.paragraph(words, below, 14, theme.MUTED)
            top += (height + 6) * squeeze


class RuleList:
    def __init__(self, app: Host, draft: Callable[[], Draft]) -> None:
        self.app, self._draft = app, draft
        self.topic, self._number = _TOPICS[0], 0

    def draw(self, page: Page, top: float) -> None:
        places = split(row(top, 34), *(len(topic) + 3 for topic in _TOPICS), gap=6)
        for topic, tab in zip(_TOPICS, places, strict=True):
            choose, chosen = partial(self._open, topic), topic == self.topic
            page.button(topic.capitalize(), tab, choose, chosen=chosen, size=14)
        rows = list(self._zone_rows() if self.topic == _SQUARES else self._switch_rows())
        room = _ROWS if len(rows) <= _ROWS else len(_ZONE_SWITCHES)
        pages = -(-len(rows) // room)
        self._number %= max(pages, 1)
        for place, (title, value, action) in enumerate(rows[self._number * room :][:room]):
            aside = value, theme.GOLD if action else theme.FAINT
            box = row(top + 44 + 42 * place, 37)
            page.button(title, box, action, align="left", size=16, aside=aside)
        below = top + 50 + 42 * min(room, len(rows))
        if self.topic == _SQUARES:
            text = "A hostile square counts as an enemy when a piece is trapped against it."
            text = text if rows else "There are no special squares. Paint them under Board."
            page.paragraph(text, row(below, 44).inflate(-8, 0), 15, theme.MUTED)
        if pages > 1:
            before, middle, after = columns(row(below + 60, 40).inflate(-180, 0), 3)
            page.button("Previous page", before, partial(self._turn, -1), icon="back")
            page.text(f"{self._number + 1} of {pages}", middle, 16, theme.MUTED, "centre")
            page.button("Next page", after, partial(self._turn, 1), icon="on")

    def _open(self, topic: str) -> None:
        self.topic, self._number = topic, 0

    def _turn(self, step: int) -> None:
        self._number += step

    def _switch_rows(self) -> Iterator[tuple[str, str, Action | None]]:
        look = self._draft().look
        for key, switch in SWITCHES.items():
            if switch.topic == self.topic:
                value = getattr(look, key)
                action = partial(self._choose, key) if switch.matters(look) else None
                yield switch.title, switch.options.get(value, str(value)), action

    def _zone_rows(self) -> Iterator[tuple[str, str, Action | None]]:
        for key, zone in self._draft().look.zones.items():
            for field, words in _ZONE_SWITCHES.items() if zone.squares else ():
                title = words.format(_ZONE_NAMES.get(key) or f"camp {key.partition('.')[2]}")
                now = getattr(zone, field)
                change = partial(self._draft().set, f"{key}.{field}")
                options = [
                    Option(label, "", partial(change, list(group)), group == now)
                    for group, label in _GROUPS.items()
                ]
                yield title, _GROUPS[now], partial(self.app.push, Options(self.app, title, options))

    def _choose(self, key: str) -> None:
        draft, switch = self._draft(), SWITCHES[key]
        now = getattr(draft.look, key)
        counted = type(now) is int
        options = [
            Option(
                label,
                "" if counted else switch.words(draft.look_with({key: value})),
                partial(draft.set, key, value),
                value == now,
            )
            for value, label in switch.options.items()
        ]
        if counted:
            options.append(Option("Another number…", "", partial(self._ask_for_number, key)))
        self.app.push(Options(self.app, switch.title, options))

    def _ask_for_number(self, key: str) -> None:
        draft, switch = self._draft(), SWITCHES[key]

        def accept(text: str) -> None:
            if not text.isdecimal():
                raise InputError("Type a whole number.")
            draft.set(key, int(text))

        now = str(getattr(draft.look, key))
        self.app.push(Prompt(self.app, switch.title, switch.words(draft.look), now, accept))
