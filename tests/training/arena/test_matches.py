import json

import pytest

from agents.alphabeta.agent import AlphaBeta
from agents.simple import RandomAgent
from agents.specs import parse_spec
from tafl_env import Game, Rules, Side, read_records
from training import play_match
from training.arena.games import Pairing, Table
from training.arena.openings import Start, opening


def test_a_seeded_match_is_the_same_on_any_number_of_workers():
    alone, shared = (play_match("brandubh", "easy", "random", 20, workers=n) for n in (1, 2))
    assert alone.games == shared.games
    assert alone.games != play_match("brandubh", "easy", "random", 20, seed=1, workers=1).games


def test_the_command_reports_each_side_and_saves_the_games(tafl, tmp_path):
    command = ("match", "brandubh", "normal", "easy", "--games", 40, "--workers", 1)
    result = json.loads(tafl(*command, "--json", "--save", tmp_path / "games.otg").out)
    sides = result["as_attackers"], result["as_defenders"]
    assert [side["wins"] + side["draws"] + side["losses"] for side in sides] == [20, 20]
    assert result["score"] == sum(side["wins"] + side["draws"] / 2 for side in sides) / 40
    assert 0.5 < result["interval"][0] < result["score"] <= result["interval"][1]
    assert result["distinct_games"] >= 32 and result["classic_version"] == 1
    first, second, *rest = read_records(tmp_path / "games.otg")
    assert len(rest) == 38 and first.moves[:4] == second.moves[:4]
    assert first.tags["attackers"] == second.tags["defenders"] == "normal"


@pytest.mark.parametrize("name", ["brandubh", "tablut", "hnefatafl"])
def test_openings_vary_and_decide_nothing(name):
    rules = Rules.load(name)
    judge = AlphaBeta(rules, nodes=100_000)
    lines = {opening(rules, 0, number).moves for number in range(12)}
    assert len(lines) >= 10
    for line in lines:
        game = Game(rules)
        for move in line:
            game.play(move)
        assert abs(judge.analyse(game, 1)[0].value) < 0.95


def test_a_tournament_ranks_the_levels(tafl):
    command = ("tournament", "brandubh", "easy", "normal", "random", "--games", 10, "--workers", 1)
    ratings = json.loads(tafl(*command, "--json").out)["ratings"]
    assert [row["agent"] for row in ratings] == ["normal", "easy", "random"]
    assert all(row["interval"][0] < row["elo"] < row["interval"][1] for row in ratings)
    assert "each named once" in tafl("tournament", "brandubh", "easy", "easy", status=2).err


def test_players_play_for_the_half_that_a_draw_scores():
    specs = "trained:nodes=50", "trained:nodes=50,draw=-0.5"
    result = play_match("brandubh", *specs, 1, workers=1).to_dict()
    assert [identity["style"]["draw_value"] for identity in result["identities"]] == [0, -0.5]


def test_an_outside_engine_is_not_judged_by_a_quiet_limit_that_it_was_never_told(tafl, tmp_path):
    (engine := tmp_path / "engine").write_text("#!/bin/sh\necho hello\n")
    engine.chmod(0o755)
    command = ("match", "brandubh", f"engine:{engine}", "random", "--games", 1, "--workers", 1)
    assert "its games had none" in tafl(*command, "--save", tmp_path / "games.otg").out
    assert not read_records(tmp_path / "games.otg")[0].rules.quiet_limit
    assert str(tmp_path) not in (tmp_path / "games.otg").read_text()
    rules = Rules.load("brandubh").replace(quiet_limit=6)
    pairing = Pairing(rules, parse_spec(f"engine:{engine}", rules), parse_spec("random", rules), 0)
    stand_ins = (RandomAgent(pairing.judged_by, 0) for _ in Side)
    assert len(Table(pairing, *stand_ins).play(0, Start(None, ()), Side.ATTACKERS).moves) > 20
