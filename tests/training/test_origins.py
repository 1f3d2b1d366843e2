"""A run's folder and record say what really made it."""

import json
import sys
import tomllib
from pathlib import Path

import pytest
import tomli_w

from agents.models import Model, Style, checksum
from tafl_env import InputError, Rules
from tests.support import made_up_model
from training import train
from training.runs.identity import run_identity
from training.runs.recipe import make_recipe, read_recipe
from training.runs.train import starting_model

RULES = Rules.load("brandubh")
SMALL = {"rating": {"games": 0}, "learner": {"batch_size": 16, "reuse": 0.1}}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made_up_model(RULES).save("parent.safetensors")


def run(config="smoke", out=None, games=1, **settings):
    return train(RULES, config=config, settings=SMALL | settings, out=out, games=games, workers=1)


def test_another_recipe_or_start_gets_its_own_folder_or_a_refusal():
    start = {"network": {"start_from": "parent.safetensors"}}
    for _ in range(2):
        runs = run(), run("from-zero"), run(**start)
        names = [result.folder.name.removeprefix("brandubh-0") for result in runs]
        assert names == ["", "-from-zero", "-smoke-from-parent"]
    with pytest.raises(InputError, match="recipe: smoke -> from-zero"):
        run("from-zero", runs[0].folder)
    with pytest.raises(InputError, match="start_from: nothing -> parent"):
        run(None, runs[0].folder, **start)
    with pytest.raises(InputError, match="it has learned from the classic search"):
        run(None, runs[0].folder, stages=[{"search": "mcts"}])
    made_up_model(RULES, 0.1).save("parent.safetensors")
    with pytest.raises(InputError, match="other weights"):
        run(out=runs[2].folder, **start)
    assert run(**start).folder.name == "brandubh-0-smoke-from-parent-2"


def test_a_changed_setting_goes_into_the_runs_history():
    first = run()
    second = run(games=2, selfplay={"noise": 9})
    history = [{"positions": first.positions, "changes": ["selfplay.noise: 6.0 -> 9.0"]}]
    assert json.loads((second.folder / "run.json").read_text())["history"] == history
    assert Model.load(second.model).provenance["history"] == history


def test_an_identity_follows_every_file_that_a_recipe_names():
    made_up_model(RULES).save("teacher.safetensors")
    texts = {"starts.csv": "d1-c1", "games.csv": "d1-c1", "own_loss.py": "f = len"}
    texts |= {"own_rival.py": "f = len", "near.toml": 'extends = "brandubh"\nquiet_limit = 5'}
    for name, text in texts.items():
        Path(name).write_text(text)
    stages = [{"games": "games.csv"}, {"search": "mcts", "opponents": "python:own_rival:f"}]
    settings = {
        "network": {"start_from": "parent.safetensors", "family": "general"},
        "stages": [*stages, {"search": "mcts", "teacher": "teacher.safetensors"}],
        "selfplay": {"starts": "starts.csv"},
        "loss": {"function": "own_loss:f"},
        "variety": {"variants": ["near.toml"]},
    }
    seen = [json.dumps(run_identity(RULES, "smoke", settings | {"minutes": m})) for m in (1, 2)]
    assert seen.pop() == seen[0]
    for name in (*texts, "parent.safetensors", "teacher.safetensors"):
        if name in texts:
            Path(name).write_text(texts[name] + ("0" if name == "near.toml" else "\n#"))
        else:
            made_up_model(RULES, 0.1).save(name)
        seen.append(json.dumps(run_identity(RULES, "smoke", settings)))
    assert len(set(seen)) == 8


@pytest.mark.parametrize(
    "code",
    [
        {
            "network": {"family": "python:stranger:f"},
            "search": "mcts",
            "stages": [{"search": "mcts"}],
        },
        {"loss": {"function": "stranger:f"}},
        {"rating": {"opponents": ["mcts:evaluator=stranger:f"]}},
        {"stages": [{"search": "mcts", "opponents": ["python:stranger:f"]}]},
    ],
)
def test_a_folder_causes_no_import(code):
    Path("stranger.py").write_text("")
    folder = run(stages=[{"search": "mcts", "budget": 2}]).folder
    config, record = folder / "config.toml", folder / "run.json"
    config.write_text(tomli_w.dumps(tomllib.loads(config.read_text()) | code))
    with pytest.raises(InputError, match="never runs code by itself"):
        train(RULES, games=2, workers=1)
    stored = json.loads(record.read_text())
    stored["origin"]["inherited"] = {k: v for k, v in code.items() if isinstance(v, dict)}
    record.write_text(json.dumps(stored))
    config.write_text('extends = "from-zero"')
    assert run(games=2).games == 2 and "stranger" not in sys.modules


def test_fine_tuning_keeps_the_parents_objective_unless_the_recipe_changes_it():
    vars(parent := made_up_model(RULES)).update(style=Style(-0.4, 10, 20))
    parent.save("parent.safetensors")
    start = {"network": {"start_from": "parent.safetensors"}}
    assert Model.load(run(**start).model).style == Style(-0.4, 70, 110)
    assert Model.load(run(games=2, **start).model).style == Style(-0.4, 70, 110)
    assert (
        starting_model(RULES, "smoke", start | {"style": {"draw_value": 0}}).style.draw_value == 0
    )


def test_a_run_from_a_model_skips_the_stages_that_are_for_beginners():
    stages = [{"search": "classic", "until": 5}, {"search": "alphabeta", "until": 9}]
    stages = [stages[0], stages[1] | {"from_scratch": True}, {"search": "mcts"}]
    for start, searches in (("", ["classic", "alphabeta", "mcts"]), ("shipped", ["mcts"] * 3)):
        recipe = make_recipe(
            read_recipe("smoke"), {"stages": stages, "network": {"start_from": start}}
        )
        assert [recipe.stage_at(positions).search for positions in (0, 5, 9)] == searches
    with pytest.raises(InputError, match="cannot be from_scratch"):
        make_recipe({"stages": stages[:2]})


def test_the_starting_model_is_the_one_that_the_run_has_before_its_first_step():
    settings = {"learner": {"reuse": 0.001}}
    untrained = Model.load(run(**settings).model)
    assert checksum(starting_model(RULES, "smoke").weights) == checksum(untrained.weights)
