import json
import signal
from itertools import count

import pytest

from agents import analysis
from agents.prover.prover import Prover
from tafl_env import Game, GameRecord, read_records, write_records

FORK = "/7/7/3t3/2K4/3t3/7/7/"
GAME = "d6-c6 e4-e6 d1-e1 d5-g5 f4-f5 d3-g3 b4-b3 d4-g4 d7-f7 g3-f3 d2-g2 g4-g3 e1-e2 g3-g1"
QUICK = ("--agent", "trained:nodes=1000")


@pytest.fixture
def games(tmp_path):
    path = tmp_path / "games.txt"
    path.write_text(f"{GAME}\n\nd1-d7 c4-c5\n\nd2-c2\n")
    return path


def test_analyse_a_position(tafl):
    options = ("--position", FORK, "--turn", "Defenders", "--lines", 2, *QUICK)
    lines = json.loads(tafl("analyse", "brandubh", *options, "--json").out)["lines"]
    assert [(len(line["moves"]), line["value"]) for line in lines] == [(3, 1), (3, 1)]
    assert "proved: the defenders win in 2" in tafl("analyse", "brandubh", *options).out


def test_analyse_games_saves_them_and_replaces_nothing(tafl, games):
    saved = games.with_name("noted.otg")
    printed = tafl("analyse", "brandubh", games, *QUICK, "--save", saved, "--json")
    first, third = json.loads(printed.out)["games"]
    assert "left out 1 of 3 games" in printed.err
    assert (" ".join(move["move"] for move in first["moves"]), third["game"]) == (GAME, 3)
    marks = {ply: move["mark"] for ply, move in enumerate(first["moves"], 1) if move["mark"]}
    assert marks
    assert read_records(saved)[0].marks == marks
    for path in (saved, games):
        before = path.read_text()
        assert "exists" in tafl("analyse", "brandubh", games, "--save", path, status=2).err
        assert path.read_text() == before
    assert "Game 2: unfinished" in tafl("analyse", "brandubh", saved, *QUICK, "--game", 2).out


def test_of_two_runs_that_save_to_one_name_the_second_is_refused(tafl, games, monkeypatch):
    arguments = "analyse", "brandubh", games, *QUICK, "--save", games.with_name("noted.otg")
    review_games = analysis.review_games

    def with_a_rival(*given, **named):
        assert "exists already" in tafl(*arguments, status=2).err
        return review_games(*given, **named)

    tafl(*arguments, "--game", 9, status=2)  # this leaves no file
    monkeypatch.setattr(analysis, "review_games", with_a_rival)
    tafl(*arguments, "--game", 3)
    assert len(read_records(arguments[-1])) == 1


def test_solve(tafl):
    options = ("--position", FORK, "--turn", "defenders", "--verify")
    proof = json.loads(tafl("solve", "brandubh", *options, "--json").out)
    assert (proof["winner"], proof["plies"], len(proof["line"])) == ("defenders", 3, 3)
    assert proof["verified"] > 20
    assert "No win is quicker" in tafl("solve", "brandubh", *options).out
    proof = json.loads(tafl("solve", "copenhagen", "--seconds", 0.05, "--json").out)
    assert (proof["winner"], proof["plies"], proof["line"]) == (None, None, [])
    assert "attackers cannot force one within 4" in tafl("solve", "tablut", "--plies", 4).out


def test_puzzles(tafl, games):
    options = "--count", 2, "--theme", "Escape", "--workers", 1, "--json"
    found = json.loads(tafl("puzzles", "brandubh", *options).out)["puzzles"]
    assert [puzzle["theme"] for puzzle in found] == ["escape"] * 2
    for puzzle in found:
        game = Game("brandubh", puzzle["position"], puzzle["turn"])
        for move in puzzle["solution"]:
            game.play(move)
        assert game.outcome.winner == puzzle["turn"]
    start = Game("brandubh", found[0]["position"], found[0]["turn"])
    write_records(games, [GameRecord.from_game(start)])
    printed = tafl("puzzles", "brandubh", games, "--count", 5)
    assert "from game 1" in printed.out and f"Not {found[0]['trap']['line'][0]}: " in printed.out
    assert "found 1 of 5 puzzles" in printed.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve brandubh --seconds 0", "above 0"),
        ("solve brandubh --seconds nan", "above 0"),
        ("solve brandubh --plies 500", "at most"),
        ("solve brandubh --memory 0", "megabytes"),
        ("solve brandubh --side white", "a side is"),
        ("solve tablut --position " + FORK, "ranks"),
        ("analyse brandubh --lines 0", "number of lines"),
        ("analyse brandubh --agent random", "gives no values"),
        ("analyse brandubh --save x.otg", "for a file"),
        ("analyse brandubh FILE --turn defenders", "for a position"),
        ("analyse brandubh FILE --game 9", "games 1 to 3"),
        ("analyse brandubh FILE --game 2", "no legal game"),
        ("puzzles brandubh --theme defense", "did you mean 'defence'"),
        ("puzzles brandubh --theme fort", "has no fort"),
        ("puzzles brandubh missing.csv", "cannot read"),
        ("puzzles alea-evangelii FILE", "no legal game"),
    ],
)
def test_bad_input(tafl, games, arguments, cause):
    words = (games if word == "FILE" else word for word in arguments.split())
    assert cause in tafl(*words, status=2).err


def test_ctrl_c_keeps_what_was_found(tafl, monkeypatch):
    ask, asked = Prover.ask, count()

    def interrupted(*arguments):
        if next(asked) == 20:
            signal.raise_signal(signal.SIGINT)
        return ask(*arguments)

    monkeypatch.setattr(Prover, "ask", interrupted)
    printed = tafl("solve", "tablut", "--seconds", 1000, "--json", status=130)
    assert json.loads(printed.out)["no_win_within"]["defenders"] >= 3
    asked = count()
    printed = tafl("puzzles", "brandubh", "--count", 1000, "--workers", 1, "--json", status=130)
    assert len(json.loads(printed.out)["puzzles"]) < 1000
