import json
import shutil

import pytest

from agents.models import choosing
from tafl_env import Game, Rules, variant_names
from tafl_env.records import GameRecord, write_records

ESCAPE = "d2-e2 c4-c5 f4-f5 d4-c4 e2-d2xd3 c4-c1 f5-f6 c1-a1"


def test_variants_are_listed(tafl):
    data = json.loads(tafl("variants", "--json").out)
    assert data["variants"] == variant_names() and data["trained"]["tablut"] == "tablut"
    rows = [" ".join(line.split()) for line in tafl("variants").out.splitlines()]
    assert "tablut 9x9 16:8+K edge defenders surround-near-throne tablut" in rows


@pytest.mark.parametrize(
    ("general", "change", "words"),
    [
        (True, "name=mine", "plays the brandubh model"),
        (True, "king_armed=no", "plays the general model"),
        (False, "king_armed=no", "has no shipped model"),
    ],
)
def test_a_variant_names_its_model(tafl, tmp_path, monkeypatch, general, change, words):
    shutil.copy(choosing.SHIPPED / "brandubh.safetensors", tmp_path)
    if general:
        (tmp_path / "general-9.safetensors").touch()
    monkeypatch.setattr(choosing, "SHIPPED", tmp_path)
    assert f"`trained` {words}" in tafl("variants", "brandubh", "--set", change).out


def test_a_variant_is_shown_with_its_changes(tafl):
    text = tafl("variants", "brandubh", "--set", "king_armed=no").out
    assert " 4 t t T K T t t\n" in text and "The king is unarmed" in text
    assert "quiet_limit = 100" in text and "dim:7 " in text
    data = json.loads(tafl("variants", "brandubh", "--set", "quiet_limit=off", "--json").out)
    assert Rules.load(data["opentafl"]).fingerprint == data["fingerprint"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["variants", "copenhagn"], "did you mean 'copenhagen'"),
        (["variants", "tablut", "--set", "gaol=edge"], "did you mean 'goal'"),
        (["variants", "--set", "goal=edge"], "needs a variant"),
        (["replay", "tablut", "absent.otg"], "cannot read absent.otg"),
    ],
)
def test_bad_input(tafl, arguments, message):
    output = tafl(*arguments, status=2)
    assert message in output.err and not output.out


def test_replay_names_bad_games_and_carries_on(tafl, tmp_path):
    rows = [
        f"{ESCAPE},1,0,White",
        "d2-e2 c4-a4,0,0,White",
        "d2-e2xe3,1,0,Draw",
        f"{ESCAPE},1,0,Black",
    ]
    (tmp_path / "games.csv").write_text("\n".join(rows))
    output = tafl("replay", "brandubh", tmp_path / "games.csv", "--json")
    data = json.loads(output.out)
    assert [data[key] for key in ("games", "legal", "wrong_captures", "wrong_results")] == [
        4,
        3,
        1,
        1,
    ]
    assert data["results"] == {"attackers": 0, "defenders": 2, "draws": 1, "unfinished": 0}
    assert "line 2, move 2: c4-a4 is illegal" in output.err
    assert "Defenders' score: 83.3%" in tafl("replay", "brandubh", tmp_path / "games.csv").out


def test_replay_uses_a_record_s_own_rules_unless_told(tafl, tmp_path):
    game = Game(Rules.load("brandubh"))
    game.play("d2-a2")
    write_records(tmp_path / "game.otg", [GameRecord.from_game(game)])

    def counts(*arguments):
        data = json.loads(tafl("replay", *arguments, tmp_path / "game.otg", "--json").out)
        return data["legal"], data["other_rules"]

    assert counts("brandubh") == (1, 0)
    assert counts("magpie") == (1, 1)
    assert counts("magpie", "--override") == (1, 0)
    assert counts("brandubh", "--set", "attacker_range=1") == (0, 0)


def test_replay_of_human_games(tafl, reference):
    data = json.loads(tafl("replay", "brandubh", reference / "brandubh.csv", "--json").out)
    assert (data["games"], data["legal"], data["problems"]) == (525, 525, [])
    assert (data["results"]["unfinished"], round(data["defenders_score"], 2)) == (7, 0.60)
