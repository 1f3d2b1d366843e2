"""These run only where torch finds a CUDA or MPS device."""

import numpy as np
import pytest
import torch

from agents.models import Model
from agents.networks.base import pick_device
from agents.networks.families import family_of
from tafl_env import Rules
from tafl_env.kernels.encoding import PLANES, TURN_PLANE
from training import train
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn
from training.runs.recipe import SelfPlaySettings, Stage, make_recipe
from training.selfplay.games import SelfPlayTask, play_games

DEVICE = pick_device("auto").type
pytestmark = pytest.mark.skipif(DEVICE == "cpu", reason="torch finds no accelerator")
NETWORKS = {
    "sparse": {"family": "sparse"},
    "plain": {"family": "residual"},
    "lines": {"family": "residual", "lines": True},
}
RULES = Rules.load("brandubh")


def taught(family, device, steps=60):
    """A learner after some steps on one batch of classic games, and its losses."""
    task = SelfPlayTask(RULES, None, Stage("classic"), SelfPlaySettings(), 0, range(30), 0, "cpu")
    samples = Drawn.of(np.resize(play_games(task).samples, 256))
    settings = {"device": device, "batch_size": 256}
    recipe = make_recipe({"search": "mcts", "network": NETWORKS[family], "learner": settings})
    learner = Learner(RULES, recipe, 0)
    return learner, [learner.step(samples, np.random.default_rng(n), n, 0) for n in range(steps)]


@pytest.mark.parametrize("family", NETWORKS)
def test_the_losses_fall_as_they_do_on_a_cpu(family):
    here, there = taught(family, "cpu")[1], taught(family, DEVICE)[1]
    assert there[1] == pytest.approx(here[1], rel=0.01)
    assert there[-1] == pytest.approx(here[-1], rel=0.05, abs=0.02)
    assert there[-1]["loss/value_error"] < there[0]["loss/value_error"] / 2


def assert_same_answers(here, there):
    random = np.random.default_rng(0)
    for count in (1, 9, 16, 300, 10, 1):
        planes = (random.random((count, PLANES, 7, 7)) < 0.2).astype(np.float32)
        planes[:, TURN_PLANE] = random.integers(2, size=(count, 1, 1))
        for expected, found in zip(here(planes), there(planes), strict=True):
            # bfloat16 keeps two or three digits.
            assert np.abs(found - expected).max() < 0.03 * max(np.abs(expected).max(), 1)


@pytest.mark.parametrize("family", ["plain", "lines"])
def test_batches_of_any_size_get_the_answers_of_a_cpu(family):
    """The second model takes over the graphs that the first one recorded."""
    predictor = family_of("residual").predictor
    for steps in (60, 5):
        model = taught(family, DEVICE, steps)[0].model({})
        assert_same_answers(predictor(model, RULES, "cpu"), predictor(model, RULES, DEVICE))


@pytest.mark.parametrize("family", NETWORKS)
def test_a_run_moves_between_the_accelerator_and_a_cpu(family, tmp_path):
    stages = [{"search": "mcts", "budget": 8}]
    for games, device in ((10, DEVICE), (20, "cpu"), (30, DEVICE)):
        settings = {"search": "mcts", "stages": stages, "network": NETWORKS[family]}
        settings["learner"] = {"device": device}
        run = train(RULES, config="smoke", settings=settings, out=tmp_path, games=games, workers=1)
    assert Model.load(tmp_path / "latest.safetensors").provenance["games"] == run.games == 30
    log = (tmp_path / "train.log").read_text()
    assert log.count(f"network on {torch.device(DEVICE)}") == 2
