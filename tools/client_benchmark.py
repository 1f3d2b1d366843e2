"""Measures the client's smoothness and idle cost: `python -m tools.client_benchmark [VARIANT]`."""

import os
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pygame

import agents
from play import launch, startup
from play.app import App, open_app
from play.screens.boards.review import Review
from play.screens.boards.table import Table
from play.screens.loading import Loading
from play.shell import FRAME_RATE
from play.state.players import FRIEND, WATCH
from tafl_env import Game, GameRecord, Rules

SECONDS = 10
_REVIEWED_PLIES = 120
_STEP_SECONDS = 0.25


def _frames(app: App, seconds: float, counts: Callable[[], bool] = lambda: True) -> list[float]:
    """Run the app, and return the time that each drawn frame took while `counts` held."""
    pace, times, end = pygame.Clock(), [], time.monotonic() + seconds
    while app.running and (began := time.monotonic()) < end:
        drawn, counted = app.frames_drawn, counts()
        app.frame()
        pace.tick(FRAME_RATE)
        if counted and app.frames_drawn > drawn:
            times.append(time.monotonic() - began)
    return times


def _open(window: pygame.Window, variant: str, opponent: str) -> tuple[App, Table]:
    app = open_app(window, launch.Request(variant, opponent=opponent))
    app.settings.watched, app.settings.sound = ("hard", "hard"), False
    while isinstance(app.screen, Loading):
        _frames(app, 0.1)
    assert isinstance(app.screen, Table)
    _frames(app, 1)
    return app, app.screen


def _report(what: str, times: list[float]) -> None:
    print(
        f"while {what}: {len(times) / sum(times):.1f} frames a second;"
        f" 99% within {np.quantile(times, 0.99) * 1000:.0f} ms,"
        f" the longest {max(times) * 1000:.0f} ms"
    )


def _long_game(rules: Rules) -> GameRecord:
    """The longest of a few quick games."""
    games = [Game(rules) for _ in range(5)]
    for seed, game in enumerate(games):
        agent = agents.load_agent("easy", rules, seed)
        while not game.outcome and game.ply < _REVIEWED_PLIES:
            game.play(agent.choose(game))
    return GameRecord.from_game(max(games, key=lambda game: game.ply))


def _review_frames(app: App, record: GameRecord) -> list[float]:
    """Step through a game without a pause, while it is judged and the best lines are sought."""
    times: list[float] = []
    while app.running and sum(times) < SECONDS:
        review = Review(app, record, 0)
        app.push(review)
        review.toggle_analysis()
        while app.running and sum(times) < SECONDS and not (times and review.report.done):
            review.go_to((review.notebook.ply + 1) % len(record.moves))
            times += _frames(app, _STEP_SECONDS)
        app.pop()
    return times


def main(variant: str = "hnefatafl") -> None:
    startup.warm_up_searches()
    window = launch.open_window((1366, 768))
    with tempfile.TemporaryDirectory() as folder, launch.responsive():
        os.environ["TAFL_DATA_DIR"] = folder
        print(f"{variant}, 1366x768, video driver {pygame.display.get_driver()}")
        app, table = _open(window, variant, FRIEND)
        used = time.process_time()
        drawn = len(_frames(app, SECONDS))
        share = (time.process_time() - used) / SECONDS
        print(f"idle: {share:.1%} of one core, {drawn} frames drawn")
        app.close()

        app, table = _open(window, variant, WATCH)
        _report("hard thinks", _frames(app, SECONDS, lambda: table.session.thinking))
        app.home()
        _report("a game is analysed", _review_frames(app, _long_game(table.rules)))
        app.close()


if __name__ == "__main__":
    main(*sys.argv[1:2])
