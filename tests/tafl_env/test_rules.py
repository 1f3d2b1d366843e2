"""Variant files, `--set`, rules strings and fingerprints."""

import dataclasses
import json
import pickle
from pathlib import Path

import pytest

from tafl_env import Game, Rules, RulesError, variant_names
from tafl_env.inputs.settings import parse_assignments
from tafl_env.rules.describe import describe_rules
from tafl_env.rules.switches import SWITCHES
from tests.tafl_env.random_rules import random_rules

START = "start:/3t3/3t3/3T3/ttTKTtt/3T3/3t3/3t3/"
OWN = '''
extends = "brandubh"
king_armed = "no"
layout = """
. t t . .
. . T . .
t T K T t
. . T . .
. . t . .
"""

[throne]
may_stop = ["king", "defender"]
'''


def load_text(folder, text, encoding="utf-8"):
    (folder / "mine.toml").write_bytes(text.encode(encoding))
    return Rules.load(folder / "mine.toml")


def test_the_fingerprint_is_stable():
    assert Rules.load("copenhagen").fingerprint == "6bade722343fea9c"


def test_names_and_idle_switches_leave_the_fingerprint_alone():
    rules = Rules.load("brandubh")
    same = rules.replace(name="x", shieldwall_front=True, king_range=6, throne={"squares": "d4"})
    assert same == rules == pickle.loads(pickle.dumps(rules))
    assert rules.replace(corners={"hostile_occupied": "all"}) == rules
    assert rules.replace(king_range=5) != rules
    with pytest.raises(AttributeError):
        rules.goal = "edge"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (OWN, "utf-8"),
        (OWN.replace("\n", "\r\n"), "utf-8-sig"),
        (OWN.replace(" = ", "\u00a0=\u00a0"), "utf-8"),
        (OWN.replace("king_armed", "King-Armed").replace('"no"', "false"), "utf-8"),
    ],
)
def test_own_variant(tmp_path, text, encoding):
    rules = load_text(tmp_path, text, encoding)
    changes = ["layout=/2t2/2T2/tTKTt/2T2/1tt2/", "king_armed=no", "throne.may_stop=king,defender"]
    assert rules == Rules.load("brandubh").replace(**parse_assignments(changes))
    assert (rules.name, rules.size, rules.symmetries) == ("mine", 5, (0,))


def test_a_file_extends_its_neighbour(tmp_path):
    (tmp_path / "base.toml").write_text(OWN)
    rules = load_text(tmp_path, 'extends = "base.toml"\ngoal = "edge"')
    assert (rules.size, rules.goal, rules.king_armed) == (5, "edge", "no")


def test_a_file_may_hold_a_rules_string(tmp_path):
    assert load_text(tmp_path, f"dim:7\nks:w\n{START}\n") == Rules.load(f"dim:7 ks:w {START}")


def test_a_file_of_several_rules_strings(tmp_path, tafl):
    path = tmp_path / "list.conf"
    path.write_text(
        f"My variants\n# dim:9 is too large\ndim:7 name:Small_One {START}\n\n"
        f"name:Two dim:7 esc:e # to the edge\n  {START}\ndim:7 ber:c {START}\n"
    )
    assert Rules.load(f"{path}:small one") == Rules.load(f"dim:7 {START}")
    assert load_text(tmp_path, 'extends = "list.conf:Two"') == Rules.load(f"dim:7 esc:e {START}")
    listed = json.loads(tafl("variants", path, "--json").out)
    assert listed["variants"] == [f"{path}:Small_One", f"{path}:Two"]
    assert "berserk" in listed["refused"][f"{path}:3"]
    for source, message in {
        f"{path}": "3 variants.*Small_One, Two, 3",
        f"{path}:Smal_One": "did you mean 'Small_One'",
        f"{tmp_path}/mine.toml:Two": "no rules strings",
    }.items():
        with pytest.raises(RulesError, match=message):
            Rules.load(source)


def test_a_file_in_utf_16_is_refused_with_the_cure(tmp_path):
    with pytest.raises(RulesError, match="save it again as UTF-8"):
        load_text(tmp_path, OWN, "utf-16")


def test_a_written_variant_file_reads_back(tmp_path):
    ashton = Rules.load("ashton")
    for rules in [ashton.replace(name="Mine", king_range=2), *map(random_rules, range(10))]:
        for base in (None, ashton):
            assert load_text(tmp_path, rules.to_toml(base)).to_dict() == rules.to_dict()
    assert "camps" not in ashton.replace(king_range=2).to_toml(ashton)


def test_each_switch_has_a_whole_record_and_a_row_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "variants.md").read_text("utf-8")
    manual, classic = manual.partition("## Switches")[2], Rules.load("hnefatafl")
    others = {"name", "description", "layout", "throne", "corners", "camps"}
    assert classic.to_dict().keys() - SWITCHES.keys() == others
    for key, switch in SWITCHES.items():
        assert f"`{key}`" in manual and getattr(classic, key) == switch.default in switch.options
        for value in switch.options:
            assert switch.words(dataclasses.replace(classic, **{key: value})).endswith(".")
    inputs = sorted(number for switch in SWITCHES.values() for number in switch.inputs)
    assert inputs == [*range(30), *range(46, len(inputs) + 16)]  # the zones have those between


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('extends = "brandub"', "did you mean 'brandubh'"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "other.toml"', "no variant file"),
        ('king_armd = "no"', "did you mean 'king_armed'"),
        ('goal = "egde"', "did you mean 'edge'"),
        ("[throne]\nmay_stp = []", "did you mean 'may_stop'"),
        ('[camps.a]\nmay_stop = ["kng"]', "did you mean 'king'"),
        ('layout = "tabult"', "did you mean 'tablut'"),
        ('layout = "/5/5/2t2/5/5/"', "no king"),
        ('layout = "/5/5/tKK2/5/5/"', "2 kings"),
        ('layout = "/K4/5/2t2/5/5/"', "over at the start: king escaped"),
        ('layout = "/5/5/2K2/5/5/"', "over at the start: too few attackers"),
        ('layout = "/6/6/2Kt2/6/6/6/"', "must be odd"),
        (f'layout = "/Kt19/{"21/" * 20}"', "from 5 to 19"),
        ('[throne]\nsquares = ["s19"]', "off the 11x11 board"),
        ("[corners]\nsquares = []", "corners.squares is empty"),
        ("repetition_count = 1", "repetition_count"),
        ("king_range = -1", "king_range"),
        ("format = 2\ngoal = 'edge'", "format 2"),
        ("goal = edge", "not valid TOML"),
        ("", "no settings"),
        pytest.param("#" * 70_000, "larger than the limit", id="large"),
    ],
)
def test_a_bad_variant_names_its_fault(tmp_path, text, message):
    with pytest.raises(RulesError, match=message):
        load_text(tmp_path, text)


def test_any_unknown_key_is_refused():
    with pytest.raises(RulesError, match="unknown key 'self'"):
        Rules.load("brandubh").replace(**{"self": 1})


@pytest.mark.parametrize(
    ("entries", "switches"),
    [
        ("", {"encirclement": True, "quiet_limit": 0, "no_move": "loss", "repetition": "draw"}),
        ("atkf:n esc:e surf:n", {"first": "defenders", "goal": "edge", "encirclement": False}),
        ("tfr:w", {"repetition": "mover-wins"}),
        ("tfr:l", {"repetition": "mover-loses"}),
        ("ka:a ks:m", {"king_armed": "waiting", "king_capture": "surround-with-edge"}),
        ("ka:h ks:n", {"king_armed": "moving", "king_capture": "sandwich"}),
        ("sw:w swf:n", {"shieldwall": "on", "shieldwall_front": True}),
        ("efe:y linc:y nj:c cj:j", {"exit_fort": True, "linnaean_capture": True}),
        ("spd:3,4,", {"attacker_range": 3, "defender_range": 4, "king_range": 4}),
        ("spd:1,9,9,9,2,9,9,3", {"attacker_range": 1, "defender_range": 2, "king_range": 3}),
        ("spd:1,9,9,9,9,9,-1,9,9,3,9,9", {"defender_range": 0, "king_range": 3}),
    ],
)
def test_rules_strings(entries, switches):
    rules = Rules.load(f"dim:7 {entries} {START}")
    assert {key: getattr(rules, key) for key in switches} == switches
    assert Rules.load(rules.to_opentafl()) == rules


def test_camps_and_an_inverted_start_in_a_rules_string():
    rules = Rules.load("dim:5 afor:a2,b2, aforre: dfor:d4, dforh:tT starti:/1t3/5/2K2/5/5/")
    assert rules.layout == "/5/5/2K2/5/1t3/"
    assert rules.camps["attackers"].may_enter == ()
    assert rules.camps["defenders"].hostile_occupied == ("attacker", "defender")
    assert Rules.load(rules.to_opentafl()) == rules


def test_overlapping_zones_both_apply_and_have_no_exact_string():
    rules = Rules.load("dim:5 cen:b2, afor:b2, afors:tT start:/5/2K2/5/1t3/5/")
    for turn in ("attackers", "defenders"):
        assert "b2" not in [str(move.target) for move in Game(rules, turn=turn).legal_moves()]
    with pytest.raises(RulesError, match="overlap"):
        rules.to_opentafl()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"dim:7 kj:r {START}", "king's jump"),
        (f"dim:7 ber:c {START}", "berserk"),
        (f"dim:7 {START.replace('K', 'N')}", "knight"),
        (f"dim:9 {START}", "7 ranks"),
        ("dim:7", "start"),
        (f"dim:7 sruf:y {START}", "did you mean 'surf'"),
        (f"dim:7 ks:w ks:s {START}", "twice"),
        (f"dim:7 spd:1,2,3 {START}", "spd"),
    ],
)
def test_a_bad_rules_string_names_its_fault(text, message):
    with pytest.raises(RulesError, match=message):
        Rules.load(text)


def test_a_variant_without_a_rules_string_names_the_switch():
    with pytest.raises(RulesError, match="quiet_limit = 100, repetition = attackers-win"):
        Rules.load("copenhagen").to_opentafl()
    classic = Rules.load("hnefatafl").replace(quiet_limit=0)
    assert Rules.load(classic.to_opentafl()) == classic


def test_the_words_and_the_layout_tell_the_variants_apart():
    texts = {(rules.layout, *describe_rules(rules)) for rules in map(Rules.load, variant_names())}
    assert len(texts) == len(variant_names())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("goal=edge", "king reaches any square on the edge"),
        ("first=defenders", "The defenders move first."),
        ("king_range=1", "The king may move only one square"),
        ("moving_in=forbidden", "may not stop between two enemies"),
        ("king_armed=no", "unarmed"),
        ("king_capture=surround-with-edge", "edge of the board counts"),
        ("king_warning=on", "Watch your king"),
        ("shieldwall=corners", "An empty corner may close one end."),
        ("linnaean_capture=on", "attackers on three sides"),
        ("exit_fort=on", "Exit fort"),
        ("encirclement=on", "close a ring"),
        ("repetition=mover-loses", "the side that just moved loses"),
        ("repetition_count=2", "come up twice"),
        ("no_move=draw", "no legal move, the game is drawn"),
        ("defenders_win_at=2", "down to 2 attackers"),
        ("lone_king_loses=on", "no defender left"),
        ("quiet_limit=30", "after 30 moves"),
        ("throne.may_stop=none", "No piece may stop on the throne"),
        ("corners.hostile_empty=king", "hostile to the king"),
        ("camps.pit.squares=c3", "(c3)"),
    ],
)
def test_each_switch_is_put_in_words(change, words):
    rules = Rules.load("hnefatafl")
    assert words not in " ".join(describe_rules(rules))
    assert words in " ".join(describe_rules(rules.replace(**parse_assignments([change]))))


def test_any_rules_give_whole_sentences():
    for seed in range(50):
        for paragraph in describe_rules(random_rules(seed)):
            assert paragraph.lstrip('"')[0].isupper() and paragraph.endswith(".")
