"""`Picker`: a choice from a list, a page at a time. Typing narrows the list."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pygame
from pygame import FRect

from play.screens.base import Host, Screen
from play.state.library.games import matching
from play.ui import theme
from play.ui.board_view import draw_board
from play.ui.canvas import columns
from play.ui.controls import Action, Page, shortcut
from tafl_env import Rules
from tafl_env.drawing.shapes import Colour

FOOTER = FRect(40, 636, 1120, 44)
_LIST = FRect(40, 104, 1120, 520)
_PREVIEW = FRect(40, 104, 380, 380)
_SEARCH = FRect(760, 16, 360, 40)
_DWELL = 0.08  # seconds on an item before its board is drawn
_MAX_QUERY = 80


class Preview(NamedTuple):
    rules: Rules
    position: str
    title: str
    text: str


@dataclass(frozen=True)
class Item:
    label: str
    detail: str
    action: Action
    chosen: bool = False
    preview: Callable[[], Preview] | None = None  # a board to show beside the list
    aside: str = ""
    colour: Colour = theme.MUTED  # of the aside
    keywords: str = ""  # more to find it by
    more: Action | None = None  # what a small button beside it does


class Paged(Screen):
    """A screen with a heading, a way back, and pages to turn."""

    number = 0
    pages = 1

    def draw_footer(self, page: Page) -> None:
        page.button("Back", FRect(FOOTER.topleft, (130, FOOTER.h)), self.app.pop)
        if self.pages > 1:
            before, middle, after = columns(FRect(FOOTER.right - 280, FOOTER.y, 280, FOOTER.h), 3)
            page.button("Previous page", before, partial(self.turn, -1), icon="back")
            page.text(f"{self.number + 1} of {self.pages}", middle, 16, theme.MUTED, "centre")
            page.button("Next page", after, partial(self.turn, 1), icon="on")

    def turn(self, step: int) -> None:
        self.number = (self.number + step) % self.pages

    def handle(self, event: pygame.Event) -> bool:
        steps = {"page up": -1, "page down": 1, "home": -self.pages, "end": self.pages}
        step = -event.y if event.type == pygame.MOUSEWHEEL else steps.get(shortcut(event), 0)
        self.number = min(max(self.number + step, 0), self.pages - 1)
        return bool(step)


class Picker(Paged):
    def __init__(
        self,
        app: Host,
        title: str,
        note: str,
        items: Sequence[Item],
        extras: Mapping[str, Action] | None = None,
        across: int = 2,
        rows: int = 9,
    ) -> None:
        super().__init__(app)
        self.title, self.note, self._extras = title, note, extras or {}
        self.query = ""
        self._shown: Item | None = None
        self._wanted: Item | None = None
        self._across, self._rows, self._room = across, rows, across * rows
        self.refill(items)
        first = next((n for n, item in enumerate(items) if item.chosen), 0)
        self._show(items[first] if items else None)
        self._since = app.now
        self._paginate(first)

    def tip(self) -> str:
        return "Type to search · Arrows and Enter choose · Page Up and Page Down turn the pages"

    def update(self) -> bool:
        key = self.focus if self.app.keyboard else self.app.page.key_at(self.app.pointer)
        if key and key.startswith(("item ", "more ")) and int(key[5:]) < len(self.items):
            item = self.items[int(key[5:])]
            if item is not self._wanted:
                self._wanted, self._since = item, self.app.now
        if self._wanted is self._shown or self.app.now < self._since + _DWELL:
            return False
        self._show(self._wanted)
        return True

    def refill(self, items: Sequence[Item]) -> None:
        """Show other items, with the search and the page as they are."""
        self._all, first = items, self.number * self._room
        self._texts = [f"{i.label} | {i.detail} | {i.aside} | {i.keywords}".lower() for i in items]
        self.items = [items[n] for n in matching(self.query, self._texts)]
        self._paginate(max(min(first, len(self.items) - 1), 0))
        self._show(self.items[self.number * self._room] if self.items else None)

    def back(self) -> None:
        if self.query:
            self._search("")
        else:
            self.app.pop()

    def handle(self, event: pygame.Event) -> bool:
        key, before = shortcut(event), self.number
        if event.type == pygame.TEXTINPUT:
            self._search((self.query + event.text).lstrip()[:_MAX_QUERY])
        elif key == "backspace":
            self._search(self.query[:-1])
        elif not super().handle(event):
            return len(key) == 1 or (key == "space" and bool(self.query))  # these are typing
        elif self.number != before:
            self.focus = f"item {self.number * self._room}"
        return True

    def draw(self, page: Page) -> None:
        page.heading(self.title, FRect(40, 20, 700, 40), 24)
        page.text(self.note, FRect(42, 66, 1110, 26), 16, theme.MUTED)
        self._draw_search(page)
        area = _LIST
        if preview := self._preview:
            area = FRect(_PREVIEW.right + 28, _LIST.y, _LIST.w - _PREVIEW.w - 28, _LIST.h)
            draw_board(page, preview.rules, _PREVIEW, preview.position)
            line = FRect(_PREVIEW.x, _PREVIEW.bottom + 10, _PREVIEW.w, 26)
            page.text(preview.title, line, 19, bold=True)
            page.paragraph(preview.text, FRect(line.bottomleft, (line.w, 108)), 15, theme.MUTED)
        if not self.items:
            text = "Nothing matches." if self._all else "There is nothing here yet."
            page.text(text, area, 19, theme.MUTED, "centre")
        pitch, start = area.h / self._rows, self.number * self._room
        for place, item in enumerate(self.items[start : start + self._room]):
            line = FRect(area.x, area.y + place // self._across * pitch, area.w, pitch - 7)
            box = columns(line, self._across)[place % self._across]
            box.w -= (box.h + 6) * bool(item.more)
            page.button(
                item.label,
                box,
                item.action,
                key=f"item {start + place}",
                detail=item.detail,
                chosen=item.chosen,
                align="left",
                aside=(item.aside, item.colour) if item.aside else None,
            )
            if item.more:
                beside = FRect(box.right + 6, box.y, box.h, box.h)
                page.button("More", beside, item.more, key=f"more {start + place}", icon="more")
        self.draw_footer(page)
        for place, (label, action) in enumerate(self._extras.items()):
            page.button(label, FRect(FOOTER.x + 150 + 208 * place, FOOTER.y, 200, FOOTER.h), action)

    def _show(self, item: Item | None) -> None:
        self._shown = self._wanted = item
        self._preview = item.preview() if item and item.preview else None

    def _draw_search(self, page: Page) -> None:
        page.plate(_SEARCH, theme.NIGHT, theme.GOLD if self.query else theme.EDGE)
        text = FRect(_SEARCH.x + 14, _SEARCH.y, _SEARCH.w - 120, _SEARCH.h)
        if self.query:
            page.text(f"{self.query[-24:]}|", text)
        else:
            page.text("Type to search", text, 16, theme.FAINT)
        count = f"{len(self.items):,} of " * bool(self.query) + f"{len(self._all):,}"
        page.text(count, _SEARCH.inflate(-24, 0), 14, theme.MUTED, "right")

    def _search(self, query: str) -> None:
        if query != self.query:
            self.query, self.items = query, [self._all[n] for n in matching(query, self._texts)]
            self._paginate(0)

    def _paginate(self, first: int) -> None:
        self.number, self.pages = first // self._room, max(-(-len(self.items) // self._room), 1)
        self.focus = f"item {first}" if self.items else "Back"
