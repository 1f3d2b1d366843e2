import json
import os
import signal
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import (
    SESSION_START_INFO_TAG,
    parse_session_start_info_plugin_data,
)

from tafl_env import InputError, Rules
from tests.support import made_up_model
from training import run_experiment
from training.runs.recipe import make_recipe, read_recipe
from training.stats.elo import expected_score, lead
from training.studies import trainees
from training.studies.experiments import experiment
from training.studies.experiments.plan import plan_experiment
from training.studies.plans import built_in
from training.studies.results import Elo

HOSTILE = "<b>$\\a$ \x1b[31m/../x"
LOSS = "def extra(step): return {{'small': {} * step.values.square().mean()}}"
FILE = """Title = "Mine"
variant = "mine.toml"
config = "recipe.toml"
agent = "alphabeta:nodes=20"
anchors = "random"
seeds = 2
checkpoints = 2
budget.games = 4
matches = { games = 2, balanced = false }

[[arms]]
name = "usual"

[[arms]]
"""


@pytest.fixture
def trainings(monkeypatch):
    """The limits of each call of `train`."""
    calls, train = [], trainees.train

    def counted(*arguments, **options):
        calls.append(options)
        return train(*arguments, **options)

    monkeypatch.setattr(trainees, "train", counted)
    return calls


def test_a_file_is_trained_rated_drawn_and_resumed(tafl, tmp_path, trainings, monkeypatch):
    (tmp_path / "mine.toml").write_text("extends = 'brandubh'\nking_armed = 'no'")
    (tmp_path / "recipe.toml").write_text("extends = 'smoke'")
    arm = f"name = {json.dumps(HOSTILE)}\nsettings.learner.reuse = 6"
    (tmp_path / "test.toml").write_text(FILE + arm)
    out = tmp_path / "out"
    command = ("experiment", tmp_path / "test.toml", "--out", out, "--workers", 1)

    with monkeypatch.context() as patch:
        patch.setattr(experiment, "rate_spec", lambda *_: os.kill(os.getpid(), signal.SIGTERM))
        assert "The same command resumes" in tafl(*command, status=130).err
    assert [(call["seed"], call["games"]) for call in trainings] == [
        (seed, games) for seed in (0, 1) for _ in range(2) for games in (2, 4)
    ]
    next(out.glob("runs/usual-*/seed-1/step-2.safetensors")).unlink()  # as if killed just before

    data = json.loads(tafl(*command, "--json").out)
    assert len(trainings) == 9 and len(data["matches"]) == 2
    assert [(arm["name"], arm["seeds"]) for arm in data["arms"]] == [("usual", 2), (HOSTILE, 2)]
    for arm in data["arms"]:
        assert arm["interval"][0] < arm["elo"] < arm["interval"][1]
        assert arm["elo"] == pytest.approx(np.mean([run["elo"] for run in arm["runs"]]))
        assert [point["games"] for point in arm["curve"]] == [0, 2, 4]
    usual, other = data["arms"]
    assert usual["gain"] is None and other["verdict"] == "undecided"
    assert data["anchors"][0]["agent"] == "random" and data["variant"] == "mine"

    monkeypatch.setattr(experiment, "rate_spec", lambda *_: pytest.fail("it rated again"))
    printed = tafl(*command).out
    assert "No clear difference" in printed and "\x1b" not in printed
    assert len(trainings) == 9 and not (out / "earlier").exists()
    assert "<b>$\\a$" in "".join(ElementTree.parse(out / "strength.svg").getroot().itertext())
    events = EventAccumulator(str(next(out.glob("hparams/2-*/seed-1")))).Reload()
    start = events.PluginTagToContent("hparams")[SESSION_START_INFO_TAG]
    assert parse_session_start_info_plugin_data(start).hparams["learner.reuse"].number_value == 6
    curve = other["runs"][1]["curve"]
    assert [(e.step, pytest.approx(e.value, abs=0.01)) for e in events.Scalars("elo")] == [
        (point["positions"], point["elo"]) for point in curve
    ]


def test_arms_that_differ_in_play_alone_share_a_run_of_so_many_minutes(tmp_path, trainings):
    arms = [{"name": "quick"}, {"name": "tree", "agent": "mcts:sims=8"}]
    plan = {"arms": arms, "seeds": 1, "budget": {"minutes": 0.004}, "matches": {"balanced": False}}
    result = run_experiment("smoke", settings=plan, out=tmp_path, workers=1)
    assert len(trainings) == 2 and trainings[0]["minutes"] == 0.002 > trainings[1]["minutes"]
    assert result.arms[0]["runs"][0]["model"] == result.arms[1]["runs"][0]["model"]
    assert result.arms[0]["curve"][-1]["minutes"] >= 0.004 and "one seed" in str(result)


def test_research_code_is_ablated_and_a_changed_file_is_trained_again(
    tmp_path, trainings, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    arms = [{"name": "usual"}, {"name": "mine", "settings": {"loss.function": "extra_loss:extra"}}]
    plan = {"arms": arms, "seeds": 1, "checkpoints": 1, "anchors": [], "budget": {"games": 2}}
    plan |= {"settings": {"network.start_from": "start.safetensors"}}
    plan |= {"matches": {"games": 2, "balanced": False}}

    def trained(weight, spread):
        made_up_model(Rules.load("brandubh"), spread).save("start.safetensors")
        Path("extra_loss.py").write_text(LOSS.format(weight))
        trainings.clear()
        result = run_experiment("smoke", settings=plan, out="out", workers=1)
        assert result.arms[0].curve[0] == result.arms[1].curve[0]  # the model that they start from
        return [call["out"].parent.name.partition("-")[0] for call in trainings]

    assert trained(1, 0.05) == ["usual", "mine"] and trained(1, 0.05) == []
    assert trained(20, 0.05) == ["mine"]
    assert trained(20, 0.04) == ["usual", "mine"] and len(list(tmp_path.glob("out/runs/*"))) == 5


def test_a_head_to_head_has_the_elo_of_a_match():
    assert experiment.gain_of([[1.0] * 22 + [0.0] * 18]).elo == pytest.approx(34.9, abs=0.1)


@pytest.mark.parametrize(("spread", "seeds", "games"), [(60, 3, 200), (0, 3, 100), (40, 2, 40)])
def test_the_intervals_hold_the_truth_however_much_seeds_differ(spread, seeds, games):
    random, held, widths = np.random.default_rng(0), [], []
    for _ in range(100):
        elos = random.normal(70, spread, seeds)
        matches = [(random.random(games) < expected_score(elo)).tolist() for elo in elos]
        gain = experiment.gain_of(matches)
        mean = experiment.mean_rating([Elo.of(lead(scores)) for scores in matches])
        held.append([found.interval[0] <= 70 <= found.interval[1] for found in (gain, mean)])
        widths.append(np.ptp(gain.interval))
    assert min(np.mean(held, axis=0)) >= 0.925
    assert seeds < 3 or np.median(widths) < (300 if spread else 200)


@pytest.mark.parametrize("name", built_in("experiments"))
def test_a_built_in_experiment_loads_by_name(name):
    plan, _, arms, folder = plan_experiment(name.upper())
    assert plan.title and len(arms) > 1 and folder == name


@pytest.mark.parametrize(
    "arm",
    [
        "[[arms]]\nname = 6\nsettings.learner.reuse = 6\nsettings.stages.1.budget = 8",
        "[[arms]]\nname = '6'\nsettings = {'learner.reuse' = 6, 'Stages.1.Budget' = '8'}",
        "[arms.6.settings]\nlearner = {reuse = 6}\nstages.1 = {budget = 8}",
    ],
    ids=["dotted", "quoted", "named"],
)
def test_an_arm_reads_alike_however_it_is_written(tmp_path, arm):
    head = "variant = 'brandubh'\nconfig = 'smoke'\nbudget.positions = 6e5\n"
    (tmp_path / "mine.toml").write_text(head + arm)
    plan, _, (found,), _ = plan_experiment(tmp_path / "mine.toml")
    usual = make_recipe(read_recipe("smoke")).stages
    assert (found.name, found.recipe.learner.reuse, plan.budget.positions) == ("6", 6, 600_000)
    assert found.recipe.stages == (usual[0], replace(usual[1], budget=8), usual[2])


def test_a_recipe_takes_one_stage_or_opponent_without_a_list(tmp_path):
    (tmp_path / "one.toml").write_text("rating.opponents = 'easy'\n[stages]\nsearch = 'mcts'")
    plan = {"arms": [{"config": str(tmp_path / "one.toml")}]}
    (arm,) = plan_experiment("smoke", plan)[2]
    assert arm.name == "one"
    assert arm.recipe.rating.opponents == ("easy",) and len(arm.recipe.stages) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"budget": {"games": 5, "minutes": 1}}, "exactly one of"),
        ({"budget": {"games": 0}}, "budget.games = 0"),
        ({"arms": []}, "arms"),
        ({"arms": ["smoke", "smoke"]}, "names 'smoke' twice"),
        ({"arms": ["smok"]}, "arm 'smok': no recipe"),
        ({"arms": [{"name": "a", "setting": {}}]}, "did you mean 'settings'"),
        ({"settings": {"learner": {"resue": 1}}}, "did you mean 'reuse'"),
        ({"anchors": ["hrad"]}, "did you mean 'hard'"),
        ({"agent": "normal"}, "a search without its model"),
        ({"variant": "brandub"}, "did you mean"),
        ({"seeds": 32, "checkpoints": 16}, "may be 512"),
        ({"matches": {"games": 5}}, "multiple of 2"),
        ({"seeds": [0, 1]}, "how many runs"),
        ({"settings": {"stages.3.budget": 8}}, "no stage '3'; choose from 0, 1, 2"),
    ],
    ids=range(14),
)
def test_a_bad_experiment_is_refused_before_any_work(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        run_experiment("smoke", settings=changes, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_newer_format_and_a_folder_of_other_files_are_refused(tafl, tmp_path):
    (tmp_path / "new.toml").write_text("format = 2")
    assert "format 2" in tafl("experiment", tmp_path / "new.toml", status=2).err
    (tmp_path / "results.json").write_text("mine")
    assert "would replace" in tafl("experiment", "smoke", "--out", tmp_path, status=2).err
