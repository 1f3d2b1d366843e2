import json

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from agents.specs import parse_spec
from tafl_env import Rules
from tests.support import made_up_model
from training.arena import games
from training.runs.recipe import make_recipe, read_recipe
from training.stats.elo import expected_score
from training.studies.experiments.tuning import search


def test_it_finds_the_top_of_a_noisy_hill():
    random = np.random.default_rng(0)

    def elo(values):
        lost = ((values["margin"] - 300) / 20) ** 2 + 60 * np.log10(values["rate"] / 0.001) ** 2
        return -lost - 80 * (values["kind"] != "b")

    ranges = {
        "margin": IntDistribution(50, 400),
        "rate": FloatDistribution(1e-4, 0.1, log=True),
        "kind": CategoricalDistribution("abc"),
    }
    best, trials = search(ranges, lambda v, _: random.binomial(100, expected_score(elo(v))), 50, 0)
    assert len(trials) == 50 and type(best["margin"]) is int
    assert elo(best) > -25 and np.mean([elo(trial["values"]) for trial in trials[:10]]) < -100


def test_a_search_is_tuned_to_a_spec_and_resumes(tafl, tmp_path, monkeypatch):
    rules = Rules.load("brandubh")
    made_up_model(rules).save(tmp_path / "model.safetensors")
    agent = f"alphabeta:model={tmp_path / 'model.safetensors'},nodes=30"
    vary = ("--vary", "Move-Budget", "--vary", "reduction=20..40")
    options = ("--trials", 3, "--games", 2, "--workers", 1, "--out", tmp_path / "out")
    command = ("tune", "brandubh", "--agent", agent, *vary, *options)
    result = json.loads(tafl(*command, "--json").out)
    assert parse_spec(result["use"], rules).options["constants"] == result["best"]
    assert all(20 <= trial["values"]["reduction"] <= 40 for trial in result["trials"])
    assert result["interval"][0] < result["elo"] < result["interval"][1]
    monkeypatch.setattr(games, "play_out", lambda *_: pytest.fail("it played again"))
    assert "On fresh games" in tafl(*command).out and not (tmp_path / "out/earlier").exists()


def test_a_recipe_is_tuned_to_a_file(tafl, tmp_path, monkeypatch):
    monkeypatch.setattr("training.studies.experiments.subjects.CHECK_SEEDS", 1)
    vary = ("--vary", "learner.learning_rate=1e-4..1e-2", "--vary", "stages.0.budget=10,20")
    options = ("--trials", 1, "--games", 2, "--positions", 50, "--workers", 1, "--out", tmp_path)
    command = ("tune", "brandubh", "--config", "smoke", "--agent", "alphabeta:nodes=20")
    result = json.loads(tafl(*command, *vary, *options, "--set", "learner.reuse=1", "--json").out)
    recipe = make_recipe(read_recipe(result["use"]))
    assert [recipe.learner.learning_rate, recipe.stages[0].budget] == list(result["best"].values())
    assert (recipe.learner.reuse, recipe.rating.games, len(recipe.stages)) == (1, 2, 3)
    check = json.loads((tmp_path / "check/results.json").read_text())
    assert check["arms"][1]["gain"]["elo"] == result["elo"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--agent normal", "no constants to tune"),
        ("--vary redution", "did you mean 'reduction'"),
        ("--vary reduction=90..20", "LOW..HIGH"),
        ("--vary reduction=0..20", "from 10 to 150"),
        ("--vary reduction=20.5..40", "whole numbers"),
        ("--games 3", "even number"),
        ("--positions 100", "need the recipe"),
        ("--config smoke --vary learner.reuse=1..4", "positions or minutes"),
        ("--config smoke --positions 9 --vary learner.reuse", "LOW..HIGH"),
        ("--config smoke --positions 9 --vary network.width=64..256", "multiple of 64"),
    ],
)
def test_bad_input_is_refused_before_any_work(tafl, tmp_path, words, message):
    out = tmp_path / "out"
    assert message in tafl("tune", "brandubh", *words.split(), "--out", out, status=2).err
    assert not out.exists()
