"""Stored data keeps opening: releases wrote these files, and said what they hold."""

import json
import tarfile
import tomllib
from pathlib import Path

import numpy as np
import pytest

from agents import load_agent
from agents.models import Model
from play.state.store import Store
from tafl_env import Game, Rules, read_records
from training import study_balance, train


@pytest.fixture
def facts(tmp_path, monkeypatch):
    """Unpacks the files into the current folder, and gives what the release said of them."""
    with tarfile.open(Path(__file__).parent / "938ee27" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("facts.json").read_text())


def test_models_of_both_formats_value_positions_as_they_did(facts):
    rules = Rules.load("tiny.toml")
    for path in facts["models"]["paths"]:
        assert Model.load(path).fingerprint == rules.fingerprint
        agent, misses = load_agent(f"alphabeta:model={path},depth=1", rules), []
        for position, value in facts["models"]["values"].items():
            agent.reset(0)
            misses.append(abs(agent.analyse(Game(rules, position), 1)[0].value - value))
        # The search may come to look further at a capture, so a few values may change.
        assert np.median(misses) < 0.004
    residual = load_agent("trained:model=residual,sims=4", rules)
    assert residual.choose(Game(rules)) in Game(rules).legal_moves()


@pytest.mark.parametrize("which", [0, 1], ids=["sparse", "residual"])
def test_a_run_resumes_with_its_recipe_its_network_and_its_counts(facts, which):
    folder, (games, positions, minutes) = list(facts["runs"].items())[which]
    before = Model.load(f"{folder}/latest.safetensors")
    recipe = tomllib.loads(Path(folder, "config.toml").read_text())
    run = train("tiny.toml", out=folder, games=games + 8, workers=1)
    assert run.games == games + 8 and run.positions > positions and run.minutes > minutes
    after = Model.load(f"{folder}/latest.safetensors")
    assert after.provenance["steps"] > before.provenance["steps"] > 0
    old, new = (
        np.concatenate([m.weights[k].ravel() for k in before.weights]) for m in (before, after)
    )
    assert 0.9 < np.corrcoef(old, new)[0, 1] < 1
    for table in ("network", "selfplay", "learner", "style"):
        assert recipe[table].items() <= after.provenance["recipe"][table].items()
    assert "warning: the replay buffer" not in Path(folder, "train.log").read_text()


def test_a_study_opens_with_its_results_and_loses_no_game(facts):
    then = json.loads(Path("study/results.json").read_text())["results"]
    played = {path.read_bytes() for path in Path("study/played").iterdir()}
    added = {"forecast": {"games": 0}, "first_moves": {"games": 0}}  # games that it never played
    now = study_balance("study.toml", settings=added, out="study", workers=1)
    assert [rung["games"] for rung in now.results] == [rung["games"] for rung in then]
    assert now.results[0]["defenders_score"] == then[0]["defenders_score"]
    assert played <= {path.read_bytes() for path in Path("study").rglob("*.json")}


def test_a_studys_classic_games_repeat(facts):
    then = json.loads(Path("study/results.json").read_text())["results"][:2]
    now = study_balance("study.toml", settings={"trained": {"minutes": []}}, out="new", workers=1)
    for key in ("defenders_score", "mean_plies", "endings", "distinct_games"):
        assert [rung[key] for rung in now.results] == [rung[key] for rung in then]


def test_a_file_of_games_reads_whole(facts):
    for record, then in zip(read_records("games.otg"), facts["games"], strict=True):
        assert record.rules.fingerprint == then["rules"]
        assert [record.position, record.turn] == then["start"]
        assert list(map(str, record.moves)) == then["moves"]
        assert (record.tags, record.comments) == (then["tags"], dict(then["comments"]))
        assert [record.result.winner, record.result.reason] == then["result"]


def test_the_clients_settings_score_and_games_are_kept(facts):
    store = Store(Path("client"))
    settings = store.settings
    assert (settings.variant, settings.side, settings.opponent) == ("tablut", "attackers", "normal")
    assert not settings.sound and store.tally(Rules.load("brandubh"), "normal") == (0, 1, 0)
    assert list(map(str, store.unfinished().game.moves)) == ["d2-e2", "c4-c5"]
    (finished,) = store.games.glob("*.otg")
    assert read_records(finished)[0].result.winner == "defenders" and not store.notices


@pytest.mark.parametrize("config", ["cpu-residual", "gpu"])
def test_a_run_takes_a_residual_models_shape_under_a_recipe_that_has_lines(facts, config):
    folder = list(facts["runs"])[1]
    quick = {"learner": {"batch_size": 16, "buffer": 1000}, "rating": {"games": 0}}
    settings = quick | {"network": {"start_from": folder}}
    run = train("tiny.toml", config=config, settings=settings, games=1, workers=1)
    assert Model.load(run.model).architecture == Model.load(folder).architecture
