"""Programs keep working: all that the user docs of commit 24f8cdc show is still there.

`surface.json` gives each name's arguments: their names, whether they may be given by position, and
whether they must be given. Results are read and never built, so their arguments are not promised.
"""

import inspect
import json
import pkgutil
import runpy
import sys
from pathlib import Path

import pytest
import typer.main

from agents import AgentError, load_agent
from tafl_cli.main import build_app
from tafl_env import Rules
from tafl_env.inputs.files import CONFIGS

HERE = Path(__file__).parent
THEN = json.loads((HERE / "24f8cdc" / "surface.json").read_text())
NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def is_there(name):
    parent, _, last = name.rpartition(".")
    owner = pkgutil.resolve_name(parent)
    return hasattr(owner, last) or last in getattr(owner, "__dataclass_fields__", ())


def test_every_name_is_there():
    assert [name for name in THEN["names"] if not is_there(name)] == []


def test_every_name_takes_the_arguments_that_it_took():
    for name, then in filter(lambda entry: entry[1], THEN["names"].items()):
        now = inspect.signature(pkgutil.resolve_name(name))
        placed = [argument for argument, by_position, _ in then if by_position]
        assert list(now.parameters)[: len(placed)] == placed, name
        now.bind(
            *placed, **{argument: None for argument, by_position, _ in then if not by_position}
        )
        needed = {a for a, p in now.parameters.items() if p.default is p.empty and p.kind in NAMED}
        assert needed <= {argument for argument, _, required in then if required}, name


def test_every_command_keeps_its_flags():
    commands = typer.main.get_command(build_app()).commands
    for name, flags in THEN["flags"].items():
        assert set(flags) <= {flag for option in commands[name].params for flag in option.opts}, (
            name
        )


def test_every_variant_keeps_its_hash():
    assert {name: Rules.load(name).fingerprint for name in THEN["variants"]} == THEN["variants"]


@pytest.mark.parametrize(("kind", "folder"), [("recipes", "training"), ("studies", "studies")])
def test_every_recipe_and_study_keeps_its_name(kind, folder):
    assert set(THEN[kind]) <= {path.stem for path in (CONFIGS / folder).glob("*.toml")}


def test_an_outside_engines_path_may_hold_a_comma():
    rules = Rules.load("brandubh").replace(quiet_limit=0)
    with pytest.raises(AgentError, match=r"no,such\.sh"):
        load_agent("engine:./no,such.sh,time=2", rules)


@pytest.mark.parametrize(
    "part",
    ["rules_and_games", "agents", "environments", "matches_and_studies", "training", "commands"],
)
def test_the_script_runs(part, tafl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    arguments = [lambda *words: tafl(*words).out] if part == "commands" else []
    runpy.run_path(str(HERE / "938ee27" / "script.py"))[part](*arguments)
