"""A run warns of what is really wrong with it, and of nothing else."""

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tafl_env import Outcome, Reason, Side
from training import train
from training.runs.folder import RunFolder
from training.runs.health import Health
from training.runs.monitor import Monitor
from training.runs.progress import Progress
from training.selfplay.games import PlayedGame


@pytest.mark.parametrize(
    ("positions", "learner", "faults"),
    [
        (10_000, {"reuse": 2}, []),
        (10_000, {"reuse": 2, "learning_rate": 0.9}, ["rate"]),
        (1200, {"reuse": 60, "window": 1}, ["memory"]),
    ],
)
def test_a_sick_run_is_told_from_a_healthy_one(tmp_path, positions, learner, faults):
    settings = {"stages": [{"search": "classic", "budget": 30}], "rating": {"games": 0}}
    settings |= {"learner": learner, "selfplay": {"task_positions": max(positions // 16, 200)}}
    options = {"config": "smoke", "out": tmp_path, "workers": 1}
    run = train("brandubh", settings=settings, positions=positions, **options)
    assert list(run.warnings) == faults


def test_a_variant_is_called_one_sided_only_if_the_losing_side_needs_a_handicap():
    ratings = [{"attackers": {"easy": 0.1}, "defenders": {"easy": 0.9}}] * 3
    for handicap, one_sided in ((4, True), (0, False), (-4, False)):
        faults = Health().faults(Progress(ratings=ratings, handicap=handicap))
        assert list(faults) == ["attackers"] and ("one-sided" in faults["attackers"]) == one_sided


def test_restarted_games_stay_out_of_the_results(tmp_path):
    fort = Outcome(Side.DEFENDERS, Reason.EXIT_FORT)
    games = [PlayedGame("start", [0] * 9, Outcome(Side.ATTACKERS, Reason.KING_CAPTURED), False, 0)]
    games.append(PlayedGame("start", [0] * 99, fort, False, 0, 90, restarted=True))
    monitor = Monitor(RunFolder(tmp_path), progress := Progress(), 16, show=False)
    progress.positions = 18
    monitor.add(games, 1)
    monitor.report()
    monitor.close()
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    tags = "results/attackers_win", "endings/exit_fort", "restarted/defenders_win"
    assert [curves.Scalars(tag)[0].value for tag in tags] == [1, 0, 1]
