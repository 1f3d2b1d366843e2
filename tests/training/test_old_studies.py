"""Folders that commit 24f8cdc wrote, by the commands in `commands.txt`, keep opening.

The archive leaves out their pages and weights, for their size.
"""

import json
import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def again(tafl, tmp_path, monkeypatch):
    """Repeats a folder's command, sees that no file is lost, and gives the old and new results."""
    with tarfile.open(Path(__file__).with_name("studies-24f8cdc.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)

    def repeat(folder, *more):
        def contents():  # TensorBoard's hparams only mirror the results
            files = (file for file in Path(folder).rglob("*.*") if "hparams" not in file.parts)
            return {file.read_bytes() for file in files}

        commands = map(str.split, Path("commands.txt").read_text().splitlines())
        before, then = contents(), json.loads(Path(folder, "results.json").read_text())
        words = next(words for words in commands if words[-1] == folder)
        now = json.loads(tafl(*words, *more, "--workers", 1, "--json").out)
        assert before <= contents()
        return then, now

    return repeat


def test_a_study_plays_no_game_again(again, monkeypatch):
    skipped = (f"--set={key}.games=0" for key in ("forecast", "first_moves"))
    monkeypatch.setattr("training.studies.games.play_games", lambda *_: pytest.fail("it played"))
    then, now = again("study", *skipped)
    for old, new in zip(then["results"], now["results"], strict=True):
        assert old.items() <= new.items()


def test_a_design_plays_no_game_again(again, monkeypatch):
    monkeypatch.setattr("training.studies.design.games.Players.play", None)
    then, now = again("design")
    for key in ("changes", "defenders_score", "interval", "games", "faults"):
        assert now["candidates"][0][key] == then["candidates"][0][key]


def test_an_experiment_trains_anew_beside_runs_whose_code_is_unknown(again):
    then, now = again("experiment")
    assert then.keys() <= now.keys() and then["arms"][0].keys() <= now["arms"][0].keys()
    assert len(list(Path("experiment/runs").iterdir())) == 2


def test_a_tuning_plays_anew_beside_the_games_of_an_older_search(again):
    then, now = again("tuning")
    assert now["trials"][0]["values"] == then["trials"][0]["values"]
    assert len(list(Path("tuning/played").iterdir())) == 6
