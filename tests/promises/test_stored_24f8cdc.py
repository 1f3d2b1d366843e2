"""What commit 24f8cdc stored beyond 938ee27 keeps opening. It wrote the files, and `facts.json`.

Its studies, designs, experiments and tunings are in tests/training/test_old_studies.py.
"""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest

from agents import load_agent
from agents.models import Model
from agents.networks.families import family_of
from play.state.store import Store, Streak
from tafl_env import Game, Rules, States, read_records, write_records
from training import load_samples, train


@pytest.fixture
def facts(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).parent / "24f8cdc" / "stored.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("facts.json").read_text())


@pytest.mark.parametrize("folder", ["folded", "general", "lines"])
def test_a_model_values_positions_as_it_did_and_its_run_resumes(facts, folder):
    rules, path = Rules.load("tiny.toml"), f"{folder}/latest.safetensors"
    before, games = Model.load(path), [Game(rules, text) for text in facts["positions"]]
    if folder == "lines":
        predict = family_of(before.family).predictor(before, rules, "cpu")
        values = predict(States.from_games(games).observations())[1].ravel()[::100]  # logits
    else:
        values = [
            load_agent(f"alphabeta:model={path},depth=1", rules).analyse(game, 1)[0].value
            for game in games
        ]
    # The search may come to look further at a capture, so a few values may change. Some
    # processors run `lines` in 16 bits.
    assert np.median(abs(np.ravel(values) - facts["values"][folder])) < 0.008

    played, positions, minutes = facts["runs"][folder]
    run = train("tiny.toml", out=folder, games=played + 8, workers=1)
    assert run.games == played + 8 and run.positions > positions and run.minutes > minutes
    after = Model.load(path)
    assert (after.family, after.architecture) == (before.family, before.architecture)
    assert after.provenance["steps"] > before.provenance["steps"] > 0
    assert "warning: the replay buffer" not in Path(folder, "train.log").read_text()


def test_a_run_gives_the_samples_that_it_gave(facts):
    now = load_samples("folded")
    with np.load("folded.npz") as then:
        assert len(then["actions"]) == facts["runs"]["folded"][1]
        for name in then:
            np.testing.assert_array_equal(now[name], then[name], name)


def test_a_game_keeps_its_tags_and_remarks_when_it_is_saved_again(facts):
    write_records("again.otg", read_records("marked.otg"))
    for path in ("marked.otg", "again.otg"):
        (record,), then = read_records(path), facts["marked"]
        assert list(map(str, record.moves)) == then["moves"]
        assert (record.tags, record.comments) == (then["tags"], dict(then["comments"]))


def test_the_clients_clock_puzzle_record_and_games_are_kept(facts):
    store = Store(Path("client"))
    settings, session = store.settings, store.unfinished()
    assert (settings.variant, settings.opponent, settings.clock) == ("tablut", "normal", "5+3")
    assert store.streak == Streak(current=1, best=2, solved=3)
    assert store.tally(Rules.load("brandubh"), "normal") == (0, 1, 0)
    assert list(map(str, session.game.moves)) == ["d2-e2", "c4-c5"]
    assert list(session.clock.left.values()) == [281.5, 300]
    assert len(store.game_files()) == 2 and not store.notices
