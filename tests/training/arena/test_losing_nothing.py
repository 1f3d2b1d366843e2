"""A match or tournament that is cut short keeps its games, and replaces none."""

import json
import os
import signal

import pytest

from agents import AgentError
from tafl_env import Rules, read_records
from tests.support import made_up_model
from training import play_match
from training.arena import games

MATCH = ("match", "brandubh", "easy", "random", "--workers", 1)


@pytest.fixture
def after_games(monkeypatch):
    """Does something in place of the game that follows so many."""
    play_out = games.play_out

    def arrange(count, action):
        begun = []

        def play(*arguments):
            if len(begun) == count:
                action()
            begun.append(1)
            return play_out(*arguments)

        monkeypatch.setattr(games, "_BATCH_SECONDS", 0)  # as if the games were slow
        monkeypatch.setattr(games, "play_out", play)

    return arrange


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_finished_games_and_their_result(tafl, tmp_path, after_games, number):
    after_games(5, lambda: os.kill(os.getpid(), number))
    printed = tafl(*MATCH, "--json", "--save", tmp_path / "games.otg", status=130)
    result = json.loads(printed.out)
    assert result["games"] == len(read_records(tmp_path / "games.otg")) == 5
    assert result["interrupted"] and "Interrupted after 5 games" in printed.err


def test_an_interrupted_match_that_is_run_again_saves_no_game_twice(tafl, tmp_path, after_games):
    after_games(5, lambda: os.kill(os.getpid(), signal.SIGTERM))
    command = (*MATCH, "--games", 8, "--save", tmp_path / "games.otg")
    tafl(*command, status=130)
    after_games(-1, None)
    tafl(*command)
    rounds = [record.tags["round"] for record in read_records(tmp_path / "games.otg")]
    assert rounds == list("12345678")


def test_saved_games_name_a_model_without_its_folders(tafl, tmp_path):
    made_up_model(Rules.load("brandubh")).save(model := tmp_path / "mine.safetensors")
    file, spec = tmp_path / "games.otg", f"trained:model={model},nodes=1"
    tafl("match", "brandubh", spec, "random", "--games", 1, "--workers", 1, "--save", file)
    assert read_records(file)[0].tags["attackers"] == "trained:model=mine.safetensors,nodes=1"


def test_an_interrupted_tournament_rates_those_who_played(tafl, tmp_path, after_games):
    after_games(6, lambda: os.kill(os.getpid(), signal.SIGTERM))
    agents = ("easy", "random", "alphabeta:nodes=50", "normal")
    options = ("--games", 4, "--workers", 1, "--json", "--save", tmp_path / "games.otg")
    result = json.loads(tafl("tournament", "brandubh", *agents, *options, status=130).out)
    assert {row["agent"] for row in result["ratings"]} == set(agents[:3])
    assert [match["games"] for match in result["matches"]] == [4, 2]
    assert len(read_records(tmp_path / "games.otg")) == 6


def test_ctrl_c_still_stops_a_script(after_games):
    after_games(0, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as stop:
        play_match("brandubh", "easy", "random", workers=1)
    assert stop.value.result is None


def test_an_agents_error_stops_the_match_with_its_reason(tafl, tmp_path, after_games):
    def fail():
        raise AgentError("the engine could not be started")

    after_games(3, fail)
    printed = tafl(*MATCH, "--save", tmp_path / "games.otg", status=2)
    assert "could not be started" in printed.err and not printed.out
    assert len(read_records(tmp_path / "games.otg")) == 3


def test_saving_adds_to_a_file_of_games_and_leaves_any_other_alone(tafl, tmp_path):
    file = tmp_path / "new" / "games.otg"
    tafl(*MATCH, "--games", 2, "--save", file)
    first = read_records(file)
    tafl(*MATCH, "--games", 3, "--seed", 1, "--save", file)
    assert read_records(file)[:2] == first and len(read_records(file)) == 5
    (notes := tmp_path / "notes.txt").write_text("mine")
    for path in (notes, notes / "games.otg", tmp_path):
        assert str(path) in tafl(*MATCH, "--save", path, status=2).err
    assert notes.read_text() == "mine"
