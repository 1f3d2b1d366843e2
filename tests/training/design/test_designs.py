import json
import re
import shutil
from pathlib import Path

import pytest

from tafl_env import Game, InputError, Rules
from training import design_variant
from training.studies.balance.forecast import track_record
from training.studies.design import games
from training.studies.quick import quick_repair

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
    assert "<h1>Making &lt;script" in report and "Fair means a score within 10 points" in report
    assert "<script>&" not in report and '<script>"' not in report and "&lt;script&gt;" in report
    assert {link[:5] for link in re.findall('(?:src|href)="([^"]*)', report)} == {"data:"}


def test_an_interrupted_design_resumes_to_the_same_result_on_fresh_games(tmp_path, monkeypatch):
    played, play, stop_at = [], games.play_games, 7

    def watched(pairing, opener, numbers, **options):
        if len(played) == stop_at:
            raise KeyboardInterrupt
        played.append(
            (pairing.get().rules, (pairing.get().first.text, pairing.get().second.text), numbers)
        )
        return play(pairing, opener, numbers, **options)

    def design(name):
        played.clear()
        result = design_variant(TINY, games=200, out=tmp_path / name, **QUICK)
        return [entry | {"file": Path(entry["file"]).name} for entry in result.candidates]

    monkeypatch.setattr(games, "play_games", watched)
    with pytest.raises(KeyboardInterrupt):
        design("a")
    stop_at = None
    resumed, rest = design("a"), len(played)
    assert design("b") == resumed and rest < len(played)
    every = [(rules, kind, number) for rules, kind, numbers in played for number in numbers]
    assert len(set(every)) == len(every)
    winner = Rules.from_dict(resumed[0]["rules"])
    fresh = [
        n
        for rules, kind, n in every
        if (rules, kind) == (winner, (AGENTS[1],) * 2) and n >= games.FRESH
    ]
    assert len(fresh) == resumed[0]["games"]
    assert design("b") == resumed and not played


def test_a_second_design_puts_the_first_ones_candidates_aside(tmp_path):
    (tmp_path / "notes.toml").write_text("mine")
    first = design_variant(TINY, games=60, out=tmp_path, **QUICK | {"settings": {"finalists": 2}})
    second = design_variant(TINY.replace(name="other"), games=60, out=tmp_path, **QUICK)
    assert len(first.candidates) == 2 and second.candidates[0].changed_squares
    assert {file.name for file in tmp_path.glob("*.toml")} == {"notes.toml", "other-design-1.toml"}
    assert len(list(tmp_path.glob("earlier/1/tiny-design-?.toml"))) == 2


def test_a_score_for_people_is_no_surer_than_the_forecast(tmp_path):
    options = QUICK | {"agents": None, "rating": 1500, "games": 1}
    result = design_variant(TINY, out=tmp_path, **options)
    low, high = result.original.interval
    assert result.settings["agents"] == ["human:elo=1200", "human:elo=1500"]
    assert high - low > 2 * track_record()["mean_error"]


def test_a_forfeit_is_no_part_of_a_tally():
    won, lost = {"score": 1.0, "plies": 9}, {"score": 0.0, "plies": 9}
    rows = [lost, won, won, lost | {"forfeit": "it died"}]
    assert vars(games.tally_of("strong", rows)) == {"scores": [0, 1, 1], "plies": 27, "forfeits": 1}
    assert vars(games.tally_of("skill", rows)) == {"scores": [1, 1], "plies": 18, "forfeits": 2}
    with pytest.raises(InputError, match="it died"):
        games.tally_of("skill", rows[2:])


def test_a_quick_repair_gives_rules_that_are_named_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("training.studies.quick._AGENTS", AGENTS)
    found = quick_repair(TINY, games=60)
    assert found.words and not list(tmp_path.iterdir())
    assert (found.rules is None) == (not found.changes)
    assert found.rules is None or (found.rules != TINY and found.rules.name.startswith("tiny ("))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lock": ["switches", "layout"]}, "nothing of tiny can change"),
        ({"agents": ["easy"]}, "two agents"),
        ({"agents": ["easy", "hrad"]}, "did you mean 'hard'"),
        ({"rating": 1500}, "chooses its own agents"),
        ({"rating": 15, "agents": None}, "rating = 15"),
        ({"minutes": float("nan")}, "minutes should be above 0"),
        ({"games": 0}, "games should be from 1"),
        ({"settings": {"margin": 10}}, "margin = 10"),
        ({"settings": {"shortest": 50, "longest": 20}}, "shortest is more"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused_before_any_game(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        design_variant(TINY, out=tmp_path / "out", **QUICK | options)
    assert not (tmp_path / "out").exists()
