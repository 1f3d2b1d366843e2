import json
import threading
import warnings

import numpy as np
import pytest

from agents import load_agent
from agents.models import Model
from tafl_env import Game, InputError, Rules, read_records
from tests.support import wait_until
from training import train
from training.runs.folder import RunFolder
from training.selfplay.settings import VarietySettings
from training.selfplay.supply import FreeSupply
from training.selfplay.variety import Variety
from training.workers.pool import InlinePool

GENERAL = {"network": {"family": "general"}, "variety": {"variants": ["ard-ri"], "mutants": 3}}


def smoke(out, variant="brandubh", games=30, **options):
    return train(variant, config="smoke", out=out, games=games, workers=1, **options)


def test_mutants_are_new_symmetric_variants_of_the_same_board():
    variety = Variety.around(Rules.load("brandubh"), VarietySettings(("ard-ri",), mutants=20), 0)
    assert variety.named == 2 and len(set(variety.variants)) == 22
    assert {(rules.size, len(rules.symmetries)) for rules in variety.variants} == {(7, 8)}
    assert len({rules.layout for rules in variety.variants}) > 4
    drawn = np.array([variety.draw(0.25, np.random.default_rng(n)) for n in range(400)])
    assert np.mean(drawn >= 2) == pytest.approx(0.25, abs=0.06) and drawn.max() < 22


def test_a_general_run_learns_many_variants_and_plays_any(tmp_path):
    smoke(tmp_path / "a", settings=GENERAL)
    run = smoke(tmp_path / "a", games=60, settings=GENERAL)
    progress, _, buffer = RunFolder(run.folder).load(10_000)
    assert len(set(buffer.between(0, buffer.end)["variant"])) > 2 and progress.other_handicaps
    assert len(json.loads((run.folder / "variety.json").read_text())["variants"]) == 5
    assert all(record.to_game().outcome for record in read_records(run.folder / "games.otg"))
    assert Model.load(run.model).weights["switch_bias"].any()
    with warnings.catch_warnings(action="error"):
        for rules in map(Rules.load, ("magpie", "tablut")):
            move = load_agent(f"trained:model={run.model},nodes=50", rules).choose(Game(rules))
            assert move in Game(rules).legal_moves()
    tuned = smoke(tmp_path / "b", "magpie", 2, settings={"network": {"start_from": str(run.model)}})
    assert Model.load(tuned.model).family == "sparse"
    with pytest.raises(InputError, match=r"variety\.mutants: 3 -> 4"):
        smoke(tmp_path / "a", settings=GENERAL | {"variety": GENERAL["variety"] | {"mutants": 4}})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variety": {"mutants": 2}}, 'network.family = "general"'),
        (GENERAL | {"variety": {"variants": ["tablut"]}}, "share its 7x7 board"),
    ],
)
def test_a_variety_that_cannot_be_learned_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        smoke(tmp_path, settings=settings)


def test_free_workers_play_on_until_the_learner_is_far_behind():
    tasks, played = iter(range(40)), []
    supply = FreeSupply(InlinePool(), lambda n: played.append(n) or n, lambda: next(tasks, None))
    wait_until(lambda: len(played) == 5)  # four are ready, and the fifth waits for room
    assert supply.take() == list(range(4))
    supply.close()
    assert supply._thread not in threading.enumerate() and len(played) < 12
