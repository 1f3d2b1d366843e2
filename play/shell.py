"""`Shell`: the stack of screens, and the loop that feeds them events and draws them."""

import time
from collections.abc import Callable
from pathlib import Path

import pygame
from pygame import FRect

from play.screens.base import Screen
from play.state.store import Store
from play.ui import theme
from play.ui.controls import CONFIRM, DIRECTIONS, Action, Page, shortcut, with_ctrl
from play.ui.sound import Effect, Speaker
from tafl_env.drawing.shapes import Point

FRAME_RATE = 60
_NOTICE_SECONDS = 9
_REPEATING = (
    *DIRECTIONS,
    pygame.K_z,
    pygame.K_TAB,
    pygame.K_PAGEUP,
    pygame.K_PAGEDOWN,
    pygame.K_BACKSPACE,
    pygame.K_DELETE,
    pygame.K_COMMA,
    pygame.K_PERIOD,
)
_POINTER = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)


class Shell:
    def __init__(
        self, window: pygame.Window, store: Store, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.window = window
        self.store = store
        self.settings = store.settings
        self.speaker = Speaker()
        self.screens: list[Screen] = []
        self.running = True
        self.frames_drawn = 0
        self.now = clock()
        self.page = Page(window.get_surface())
        self.pointer: Point | None = None
        self.keyboard = False  # whether a key was used last, so that the focus shows
        self.notice = ""
        self._clock = clock
        self._notice_ends = 0.0
        self._pressed: str | None = None
        self._held: set[int] = set()
        self._spent = False  # whether the last key opened a screen, in which it must not type
        self._stale = True
        self._full_screen = False

    @property
    def screen(self) -> Screen:
        return self.screens[-1]

    def push(self, screen: Screen) -> None:
        self.screens.append(screen)
        self._stale, self._pressed = True, None

    def pop(self) -> None:
        self.screens.pop().close()
        self._stale, self._pressed = True, None
        if self.screens:
            self.screen.resume()

    def swap(self, screen: Screen) -> None:
        self.pop()
        self.push(screen)

    def home(self) -> None:
        while len(self.screens) > 1:
            self.pop()

    def shortcuts(self) -> dict[str, Action]:
        """The keys that work on any screen that has no use of its own for them."""
        return {"m": self._toggle_sound, "f11": self._toggle_full_screen}

    def dropped(self, path: Path) -> None:
        """React to a file that was dropped on the window."""

    def notify(self, text: str) -> None:
        self.notice, self._notice_ends, self._stale = text, self.now + _NOTICE_SECONDS, True

    def sound(self, effect: Effect) -> None:
        if self.settings.sound:
            self.speaker.play(effect)

    def run(self) -> None:
        pace = pygame.Clock()
        try:
            while self.running:
                self.frame()
                pace.tick(FRAME_RATE)
        finally:
            self.close()

    def frame(self) -> None:
        """Handle what has happened, and draw only if something has changed."""
        self.now = self._clock()
        for event in pygame.event.get():
            self._handle(event)
        if not self.running:
            return
        for covered in self.screens[:-1]:
            self._stale |= covered.update_covered()
        if self.screen.update():
            self._stale = True
        if self.notice and self.now > self._notice_ends:
            self.notify("")
        if self.store.notices and not self.notice:
            self.notify(self.store.notices.pop(0))
        if self._stale:
            self._draw()

    def close(self) -> None:
        while self.screens:
            self.pop()

    def _draw(self) -> None:
        self._stale = False
        surface = self.window.get_surface()
        focus = self.screen.focus if self.keyboard else None
        self.page = page = Page(surface, None if self.keyboard else self.pointer, focus)
        page.clear()
        if self.screen.overlay:
            first = max(n for n, screen in enumerate(self.screens) if not screen.overlay)
            for beneath in self.screens[first:-1]:
                beneath.draw(Page(surface))
            if self.screen.dims:
                page.dim()
        self.screen.draw(page)
        box = FRect(page.window.right - 64, page.window.top + 16, 40, 40)
        audible = self.settings.sound and self.speaker.available
        page.button("Sound", box, self._toggle_sound, icon="sound" if audible else "muted")
        self._draw_strip(page)
        self.window.flip()
        self.frames_drawn += 1

    def _draw_strip(self, page: Page) -> None:
        box = theme.STRIP.inflate(-28, 0)
        text, size, colour = self.screen.tip(), 15, theme.FAINT
        if self.notice:
            page.plate(theme.STRIP, theme.CHOSEN, theme.GOLD)
            text, size, colour = self.notice, 16, theme.TEXT
        if page.width(text, 14) <= box.w and len(text) < 300:
            page.text(text, box, size, colour, "centre")
        else:
            page.paragraph(text, box, 13, colour, "centre")

    def _toggle_full_screen(self) -> None:
        self._full_screen = not self._full_screen
        if self._full_screen:
            self.window.set_fullscreen(desktop=True)
        else:
            self.window.set_windowed()

    def _toggle_sound(self) -> None:
        if not self.speaker.available:
            self.notify("No audio device was found, so there is no sound.")
            return
        self.settings.sound = not self.settings.sound
        self.store.save_settings()
        self.speaker.hush()
        self.sound("place")

    def _handle(self, event: pygame.Event) -> None:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.running = False
        elif event.type in (pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED):
            self._stale = True
        elif event.type == pygame.WINDOWLEAVE:
            self.pointer, self._stale = None, True
        elif event.type == pygame.DROPFILE:
            self.dropped(Path(event.file))
        elif event.type == pygame.KEYUP:
            self._held.discard(event.key)
        elif event.type == pygame.TEXTINPUT and self._spent:
            pass
        elif event.type == pygame.KEYDOWN and event.key in self._held:
            pass  # only the keys that step through something repeat
        elif event.type == pygame.MOUSEMOTION:
            self._point(event)
        elif event.type in (*_POINTER, pygame.KEYDOWN, pygame.MOUSEWHEEL, pygame.TEXTINPUT):
            if self._stale and event.type != pygame.TEXTINPUT:
                self._draw()  # so that the event meets the buttons that are there now
            if event.type in _POINTER:
                self._point(event)
            elif event.type == pygame.KEYDOWN:
                screen = self.screen
                self._key(event)
                self._spent = self.screen is not screen
            else:
                self.screen.handle(event)
            self._stale = True

    def _point(self, event: pygame.Event) -> None:
        # A dense display has more pixels than the pointer has positions.
        density = self.window.get_surface().width / self.window.size[0]
        hovered = self.page.key_at(self.pointer)
        self.pointer = event.pos = event.pos[0] * density, event.pos[1] * density
        key = self.page.key_at(self.pointer)
        if event.type == pygame.MOUSEMOTION:
            self._stale |= self.screen.handle(event) or key != hovered or self.keyboard
            self.keyboard = False
            return
        self.keyboard = self._spent = False
        if event.type == pygame.MOUSEBUTTONDOWN and self.screen.has_board:
            self.screen.focus = None
        if self.screen.handle(event) or event.button != pygame.BUTTON_LEFT:
            return
        if event.type == pygame.MOUSEBUTTONDOWN:
            self._pressed = key
        elif key and key == self._pressed:
            self._pressed = None
            if not self.screen.has_board:
                self.screen.focus = key
            self.page.controls[key].action()

    def _key(self, event: pygame.Event) -> None:
        screen, page = self.screen, self.page
        self.keyboard = True
        if event.key not in _REPEATING or (with_ctrl(event) and event.key != pygame.K_z):
            self._held.add(event.key)
        if screen.has_board and screen.focus not in page.controls:
            screen.focus = None
        if screen.handle(event):
            return
        if action := (self.shortcuts() | screen.shortcuts()).get(shortcut(event)):
            action()
        elif with_ctrl(event):
            return
        elif event.key == pygame.K_TAB:
            step = -1 if event.mod & pygame.KMOD_SHIFT else 1
            screen.focus = page.following(screen.focus, step, rest=screen.has_board)
        elif event.key in DIRECTIONS:
            screen.focus = page.neighbour(screen.focus, DIRECTIONS[event.key])
        elif event.key in CONFIRM and screen.focus in page.controls:
            page.controls[screen.focus].action()
        elif event.key == pygame.K_ESCAPE:
            screen.back()
