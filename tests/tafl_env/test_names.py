"""A changed variant never passes for its parent, and what users write stays text."""

import json

import pytest

from tafl_env import Rules

START = "start:/3t3/3t3/3T3/ttTKTtt/3T3/3t3/3t3/"


def test_a_changed_variant_lists_its_changes_in_its_name():
    parent = Rules.load("brandubh")
    slow = parent.replace(king_range=2, first="attackers")
    assert (slow.name, slow.description) == ("brandubh (king_range=2)", "")
    other = slow.replace(layout="fitchneal", throne={"may_stop": []}, king_range=3)
    assert other.name == "brandubh (layout changed, king_range=3, throne changed)"
    assert slow.replace(king_range=0).name == parent.replace(king_range=6).name == "brandubh"
    assert slow.replace(name="Slow").name == "Slow"
    mine = slow.replace(name="Mine (v2)").replace(exit_fort=True).replace(goal="edge")
    assert mine.name == "Mine (v2) (exit_fort=true, goal=edge)"
    long = slow.replace(name="x" * 200).replace(goal="edge")
    assert len(long.name) == 200 and long.name.endswith("x (goal=edge)")


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("brandubh.toml", "extends = 'brandubh'\nking_range = 2", "brandubh (king_range=2)"),
        (
            "a.toml",
            "extends = 'tablut'\nname = 'Tablut'\nexit_fort = true",
            "Tablut (exit_fort=true)",
        ),
        ("brandubh.toml", "extends = 'brandubh'", "brandubh"),
        ("a.txt", f"dim:7 name:Brandubh ks:c surf:n {START}", "Brandubh (quiet_limit=0, "),
    ],
)
def test_a_file_cannot_take_a_built_in_name_for_other_rules(tmp_path, file, text, name):
    (tmp_path / file).write_text(text)
    assert Rules.load(tmp_path / file).name.startswith(name)


def test_a_rules_string_bears_the_built_in_name_and_is_named_apart_when_read():
    endless = Rules.load("brandubh").replace(quiet_limit=0)
    text = f"dim:7 name:brandubh surf:n ks:c cenh: {START}"
    assert endless.to_opentafl() == text and Rules.load(text).name.startswith("brandubh (")


def test_the_command_names_a_changed_variant(tafl):
    shown = json.loads(tafl("variants", "brandubh", "--set", "king_range=2", "--json").out)
    assert shown["variants"] == ["brandubh (king_range=2)"]


def test_escape_codes_never_reach_the_terminal(tafl, tmp_path):
    code = "\\u001b]0;x\\u0007\\u009b2J"
    path = tmp_path / "a.toml"
    path.write_text(
        f'name = "a{code}\\nb"\ndescription = "{code}"\n[camps."{code}"]\nsquares = "c3"'
    )
    rules = Rules.load(path)
    assert rules.name == "a ]0;x  2J b"
    assert all(text.isprintable() for text in (rules.description, *rules.camps))
    assert tafl("variants", path).out.replace("\n", "").isprintable()
    (tmp_path / "\x1b[2J.toml").write_text("goal = 'nowhere'")
    assert tafl("variants", tmp_path / "\x1b[2J.toml", status=2).err.strip().isprintable()
