import json
import re
import shutil
from pathlib import Path

import pytest

from tafl_env import Game, InputError, Rules
from training import design_variant
from training.studies.design import games

AGENTS = ["random", "alphabeta:nodes=30"]
LOCK = ["switches", "defenders"]
QUICK = {"agents": AGENTS, "lock": LOCK, "settings": {"finalists": 1}, "workers": 1}
TINY = Rules.load("brandubh").replace(layout="/2t2/2T2/tTKTt/2T2/2t2/", name="tiny")


def test_a_candidate_is_a_file_that_stands_alone_with_words_and_a_diagram(tafl, tmp_path):
    own = tmp_path / "mine.toml"
    name = "<script>\"'''\\\\$x$"
    own.write_text(
        f"extends = 'brandubh'\nname = {json.dumps(name)}\nlayout = '{TINY.layout}'\n"
        "king_armed = 'no'\n[camps.pit]\nsquares = ['b1', 'd1', 'b5', 'd5']\nmay_stop = []"
    )
    base, out = Rules.load(own), tmp_path / "out"
    options = [
        "--games",
        "100",
        "--lock",
        "switches,defenders",
        "--set",
        "finalists=2",
        "--workers",
        "1",
    ]
    command = ("design", own, *options, "--agent", AGENTS[0], "--agent", AGENTS[1], "--out", out)
    text, data = tafl(*command).out, json.loads(tafl(*command, "--json").out)
    own.unlink()
    assert data["candidates"] and not (out / "earlier").exists()
    for candidate in data["candidates"]:
        rules = Rules.load(shutil.move(candidate["file"], tmp_path))
        assert rules.fingerprint == candidate["fingerprint"] and Game(rules).legal_moves()
        assert rules.replace(layout=base.layout) == base
        assert all(words in rules.description and words in text for words in candidate["changes"])
        assert base.replace(layout=candidate["diagram"]) == rules
        assert candidate["interval"][0] <= candidate["defenders_score"] <= candidate["interval"][1]
    report = (out / "report.html").read_text()
    assert "<script" not in report and "&lt;script&gt;" in report
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', report)} == {"data:"}


def test_an_interrupted_design_resumes_to_the_same_result_on_fresh_games(tmp_path, monkeypatch):
    played, play, stop_at = [], games.play_task, 7

    def watched(task):
        if len(played) == stop_at:
            raise KeyboardInterrupt
        played.append((task.pairing.get().rules, task.kind, task.numbers))
        return play(task)

    def design(name):
        played.clear()
        result = design_variant(TINY, games=200, out=tmp_path / name, **QUICK)
        return [entry | {"file": Path(entry["file"]).name} for entry in result.candidates]

    monkeypatch.setattr(games, "play_task", watched)
    with pytest.raises(KeyboardInterrupt):
        design("a")
    stop_at = None
    resumed, rest = design("a"), len(played)
    assert design("b") == resumed and rest < len(played)
    every = [(rules, kind, number) for rules, kind, numbers in played for number in numbers]
    assert len(set(every)) == len(every)
    winner = Rules.from_dict(resumed[0]["rules"])
    fresh = [
        n for rules, kind, n in every if (rules, kind) == (winner, "strong") and n >= games.FRESH
    ]
    assert len(fresh) == resumed[0]["games"]
    assert design("b") == resumed and not played


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lock": ["switches", "layout"]}, "nothing of tiny can change"),
        ({"agents": ["easy"]}, "two agents"),
        ({"agents": ["easy", "hrad"]}, "did you mean 'hard'"),
        ({"minutes": float("nan")}, "minutes should be above 0"),
        ({"games": 0}, "games should be from 1"),
        ({"settings": {"margin": 10}}, "margin = 10"),
        ({"settings": {"shortest": 50, "longest": 20}}, "shortest is more"),
    ],
    ids=range(7),
)
def test_bad_input_is_refused_before_any_game(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        design_variant(TINY, out=tmp_path / "out", **QUICK | options)
    assert not (tmp_path / "out").exists()
