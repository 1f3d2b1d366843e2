import itertools
import threading
import types

import pygame
import pytest

import agents
from agents.base import Agent
from play import launch
from play.app import open_app
from play.screens.boards.puzzles import Searching
from play.screens.loading import Loading
from play.screens.menus.dialogs import Waiting
from play.state import tasks
from play.ui import theme
from play.ui.controls import DIRECTIONS
from tafl_env import Move, Square
from tafl_env.drawing.board import board_art
from tests.support import PATIENCE, wait_until


class User:
    """Works the client through pygame's event queue. Its clock moves only with the frames."""

    def __init__(self, size=(840, 511), patient=True, **request):
        self.now = 0.0
        self.window = launch.open_window(size)
        pygame.event.clear()
        self.app = open_app(self.window, launch.Request(**request), lambda: self.now)
        if patient:
            self.until(lambda: self.app.ready, 0)
        self.settle()

    @property
    def screen(self):
        return self.app.screen

    @property
    def game(self):
        return self.screen.board.game

    def frame(self, seconds=0.02):
        self.now += seconds
        self.app.frame()

    def until(self, condition, seconds=0.25):
        wait_until(condition, lambda: self.frame(seconds))

    def settle(self):
        self.frame()
        self.until(lambda: not isinstance(self.screen, Loading | Waiting | Searching), 0)

    def post(self, kind, **details):
        pygame.event.post(pygame.Event(kind, **details))

    def press(self, *keys, mod=0):
        for name in keys:
            self.post(pygame.KEYDOWN, key=pygame.key.key_code(name), mod=mod)
            self.post(pygame.KEYUP, key=pygame.key.key_code(name), mod=mod)
        self.settle()

    def type(self, text):
        for letter in text:
            self.post(pygame.KEYDOWN, key=ord(letter.lower()), mod=0)
            self.post(pygame.TEXTINPUT, text=letter)
            self.post(pygame.KEYUP, key=ord(letter.lower()), mod=0)
        self.settle()

    def answer(self, text):
        """Type into a prompt, in place of what it holds, and accept."""
        self.press("a", mod=pygame.KMOD_LCTRL)
        self.press("backspace")
        self.post(pygame.KEYDOWN, key=pygame.K_x, mod=0)
        self.post(pygame.TEXTINPUT, text=text)
        self.post(pygame.KEYUP, key=pygame.K_x, mod=0)
        self.press("return")

    def wheel(self, over, notches):
        self.post(pygame.MOUSEMOTION, pos=self.where(over))
        self.post(pygame.MOUSEWHEEL, y=notches)
        self.frame()

    def where(self, name):
        """The middle of a button or of a square."""
        if isinstance(name, tuple):
            return name
        if name in self.app.page.controls:
            return self.app.page.controls[name].rect.center
        square, board = Square.parse(name), self.app.page.rect(theme.BOARD)
        x, y = board_art(self.screen.rules, board.w).centre(square)
        return board.x + x, board.y + y

    def click(self, *names):
        for name in names:
            for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
                self.post(kind, pos=self.where(name), button=1)
            self.settle()

    def pick(self, label):
        """Click the item of a list whose label holds `label`."""
        index = next(n for n, item in enumerate(self.screen.items) if label in item.label)
        self.click(f"item {index}")

    def choose(self, agent):
        """Take an opponent that is no level."""
        self.click("Other")
        self.pick(agent)

    def drag(self, origin, target):
        self.post(pygame.MOUSEBUTTONDOWN, pos=self.where(origin), button=1)
        self.post(pygame.MOUSEMOTION, pos=self.where(target))
        self.frame()
        self.post(pygame.MOUSEBUTTONUP, pos=self.where(target), button=1)
        self.frame()

    def play(self, moves):
        for move in moves.split():
            self.click(*move.split("-"))

    def type_move(self, move, keys=("left", "right", "down", "up", "return")):
        left, right, down, up, confirm = keys
        for square in Move.parse(str(move)):
            across = square.file - self.screen.cursor.file
            along = square.rank - self.screen.cursor.rank
            steps = [left] * -across + [right] * across + [down] * -along + [up] * along
            self.press(*steps, confirm)

    def drop(self, path):
        self.post(pygame.DROPFILE, file=str(path))
        self.settle()

    def check_controls(self):
        """Every button is in the window, clear of the others, and in reach of the arrow keys."""
        page = self.app.page
        rects = [control.rect for control in page.controls.values() if control.keyed]
        assert all(page.surface.get_rect().contains(rect) for rect in rects)
        assert not any(a.colliderect(b) for a, b in itertools.combinations(rects, 2))
        reached = [page.following(None, 1, rest=False)]
        for key in reached:
            reached += {page.neighbour(key, way) for way in DIRECTIONS.values()} - set(reached)
        assert len(reached) == len(rects)

    def picture(self):
        return pygame.surfarray.array3d(self.window.get_surface())

    def quit(self):
        if self.app.running:
            self.post(pygame.QUIT)
            self.app.run()
            self.window.destroy()


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    """The user's data folder. No test sees a display, a speaker, or the real folder."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setenv("TAFL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "data"


@pytest.fixture
def start():
    """Opens the client, closing any that is open, and returns its `User`."""
    users = []

    def open_client(**request):
        if users:
            users[-1].quit()
        users.append(User(**request))
        return users[-1]

    yield open_client
    if users:
        users[-1].quit()
    assert tasks.wait_for_threads(PATIENCE)
    pygame.mixer.quit()


@pytest.fixture
def until():
    return wait_until


class Scripted(Agent):
    """Plays the first legal move. While `script.hold` is set, it thinks until it is stopped."""

    def __init__(self, rules, script):
        super().__init__(rules)
        self.script, self.stopped = script, threading.Event()

    def choose(self, game):
        self.stopped.clear()
        self.script.searches += 1
        if self.script.hold:
            assert self.stopped.wait(PATIENCE)
            self.script.stops += 1
        if self.script.error:
            raise self.script.error
        return self.script.move or game.legal_moves()[0]

    def stop(self):
        self.stopped.set()

    def close(self):
        self.script.closes += 1


@pytest.fixture
def script(monkeypatch):
    """Steers and observes the agent whose spec is `script.spec`."""
    script = types.SimpleNamespace(spec="scripted", hold=False, error=None, move=None)
    script.searches = script.stops = script.closes = 0

    def load_agent(spec, rules, seed=0, real=agents.load_agent):
        return Scripted(rules, script) if spec == script.spec else real(spec, rules, seed)

    monkeypatch.setattr(agents, "load_agent", load_agent)
    return script
