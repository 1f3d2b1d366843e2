"""Opening the client. The window comes first; the engine is imported and compiled behind it."""

import importlib
import math
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pygame

from play.request import Request, Studies
from play.state.tasks import in_background, wait_for_threads
from play.ui import theme

__all__ = ["Request", "Studies", "leave", "open_window", "responsive", "run"]

SMALLEST = (720, 420)
_DESKTOP_SHARE = (0.98, 0.88)  # across and down, where title bars and panels need room
_EXIT_SECONDS = 0.4
# How long a thread that runs Python, such as Numba's compiler, may keep the window waiting.
_SWITCH_SECONDS = 0.0005


def open_window(size: tuple[int, int] | None = None) -> pygame.Window:
    try:
        pygame.display.init()
    except pygame.error as error:
        raise OSError(f"cannot open a window: {error}") from None
    if pygame.display.get_driver() == "x11":
        # SDL would show each frame through OpenGL, which is slow wherever that runs in software.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    if size is None:
        (width, height), (across, down) = theme.PAGE, pygame.display.get_desktop_sizes()[0]
        scale = min(across * _DESKTOP_SHARE[0] / width, down * _DESKTOP_SHARE[1] / height)
        scale = max(min(scale, max(1.15, 0.8 * scale)), SMALLEST[0] / width)
        size = round(width * scale), round(height * scale)
    window = pygame.Window("Tafl", size, resizable=True, allow_high_dpi=True)
    window.minimum_size = SMALLEST
    window.get_surface()  # SDL may make the window anew for this, a little out of place
    window.position = pygame.WINDOWPOS_CENTERED
    pygame.key.set_repeat(350, 60)
    return window


@contextmanager
def responsive() -> Iterator[None]:
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)


def _import_behind_splash(window: pygame.Window) -> bool:
    """False if the user closed the window first."""
    imported = in_background(lambda: importlib.import_module("play.app"))
    while not imported.done():
        if any(event.type in (pygame.QUIT, pygame.WINDOWCLOSE) for event in pygame.event.get()):
            return False
        surface = window.get_surface()
        surface.fill(theme.NIGHT)
        for dot in (-1, 0, 1):
            glow = (1 + math.sin(time.monotonic() * 6 - dot)) / 2
            colour = pygame.Color(theme.RAISED).lerp(theme.GOLD, glow)
            pygame.draw.aacircle(
                surface, colour, (surface.width / 2 + 26 * dot, surface.height / 2), 6
            )
        window.flip()
        time.sleep(1 / 30)
    imported.result()
    return True


def run(request: Request) -> None:
    """Run the client until its window closes. Bad input raises an `InputError`."""
    window = open_window()
    try:
        unseen = pygame.display.get_driver() in ("offscreen", "dummy")
        if unseen and not os.environ.get("SDL_VIDEODRIVER"):
            from play.startup import check

            check(request)
            raise OSError("cannot open a window: there is no display")
        with responsive():
            if _import_behind_splash(window):
                from play.app import open_app

                open_app(window, request).run()
    finally:
        window.destroy()


def leave() -> None:
    """End the process if a thread is still compiling or searching. Everything is saved by now."""
    if not wait_for_threads(_EXIT_SECONDS):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
