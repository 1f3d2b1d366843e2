"""`tafl play`, and what only a fresh process can show."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from play import startup
from play.state.library import catalogue
from tafl_cli.main import main
from tafl_env import Rules, Side, variant_names

ROOT = Path(__file__).parents[2]


def python(code, **environment):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)


def test_the_options_set_up_the_game(start):
    user = start(variant="tablut", changes=["king_range=1"], opponent="Easy", side="Defenders")
    assert (user.game.rules.size, user.game.rules.king_range) == (9, 1)
    assert user.screen.session.players == {Side.ATTACKERS: "easy", Side.DEFENDERS: "human"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["brandub"], "did you mean"),
        (["--side", "left"], "a side is"),
        (["--opponent", "eazy"], "eazy"),
        (["--open", "nothing.otg"], "nothing.otg"),
        (["--set", "gaol=edge"], "goal"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(arguments, message, capsys, data):
    with pytest.raises(SystemExit) as stop:
        main(["play", *arguments])
    assert stop.value.code == 2 and message in capsys.readouterr().err
    assert not data.exists()


def test_a_missing_display_is_reported():
    result = python("from tafl_cli.main import main; main(['play'])", SDL_VIDEODRIVER="none-such")
    assert result.returncode == 1 and "cannot open a window" in result.stderr


def test_the_window_opens_before_the_engine_and_closes_while_it_is_stuck_compiling():
    result = python("""
import sys, threading
from play import launch
import pygame

def stuck():
    pygame.event.post(pygame.Event(pygame.QUIT))
    threading.Event().wait()

def open_window(real=launch.open_window):
    print("engine first:", "tafl_env" in sys.modules or "numba" in sys.modules)
    window = real()
    from play import startup
    startup.warm_up = stuck
    return window

launch.open_window = open_window
from tafl_cli.main import main
main(["play"])
""")
    assert (result.returncode, result.stdout) == (0, "engine first: False\n"), result.stderr


def test_the_title_and_the_rules_show_before_any_kernel_is_compiled():
    result = python(f"""
import runpy, threading
from play import startup
from tafl_env.kernels.jit import _KERNELS
startup.prepare = lambda *arguments: threading.Event().wait()
user = runpy.run_path({str(Path(__file__).with_name("conftest.py"))!r})["User"](patient=False)
user.click("More")
user.pick("Tablut")
user.click("Levels", "Level 4", "How to play", "Rules", "Back", "Other", "Back")
user.app.page.controls["Play"].action()
print(sum(len(kernel.signatures) for kernel in _KERNELS), type(user.screen).__name__)
""")
    assert result.stdout.endswith("0 Loading\n"), result.stdout + result.stderr


def test_a_game_that_was_asked_for_while_compiling_begins_afterwards(start, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(startup, "warm_up", compiled.wait)
    user = start(patient=False)
    user.click("A friend")
    user.app.page.controls["Play"].action()
    user.frame(2)
    assert "Back" in user.app.page.controls and not user.app.ready
    compiled.set()
    user.settle()
    assert user.game.ply == 0


@pytest.mark.parametrize("name", variant_names())
def test_a_built_in_variant_read_without_kernels_is_the_same(name):
    assert catalogue.built_in(name).to_dict() == Rules.load(name).to_dict()


def test_after_loading_a_game_needs_no_more_kernels_and_never_torch():
    result = python(f"""
import runpy, sys
from play.state import tasks
from tafl_env.kernels.jit import _KERNELS
user = runpy.run_path({str(Path(__file__).with_name("conftest.py"))!r})["User"](variant="ragnarr-7")
compiled = lambda: sum(len(kernel.signatures) for kernel in _KERNELS)
assert tasks.wait_for_threads(900)
before = compiled()
user.click("Other")
user.press("escape")
user.click("A friend", "Play")
user.play("d2-c2 d3-f3 d1-e1 d4-d2 b4-b2")
user.click("Undo", "More", "Save a copy", "Help", "Rules", "Back", "Resign", "Attackers", "Review")
user.until(lambda: user.screen.report.done)
user.click("End", "More", "Set up from this position", "Analyse")
print(compiled() - before, [name for name in ("torch", "pettingzoo") if name in sys.modules])
""")
    assert result.stdout.endswith("0 []\n"), result.stdout + result.stderr
