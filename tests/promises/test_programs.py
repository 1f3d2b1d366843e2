"""Programs keep working: all that commit 938ee27 exports or documents is still there."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from agents.specs import read_spec
from tests.promises import surface
from training.runs.recipe import make_recipe, read_recipe
from training.studies.balance.plan import plan_study

RELEASE = Path(__file__).parent / "938ee27"
THEN = json.loads((RELEASE / "surface.json").read_text())


def test_every_name_is_there_and_takes_the_arguments_that_it_took():
    now = surface.names()
    assert THEN["names"].keys() - now.keys() == set()
    for name, then in THEN["names"].items():
        placed = [argument for argument, by_position, _ in then if by_position]
        assert [a for a, by_position, _ in now[name] if by_position][: len(placed)] == placed, name
        assert {a for a, _, _ in then} <= {a for a, _, _ in now[name]}, name
        needed = {argument for argument, _, required in now[name] if required}
        assert needed <= {argument for argument, _, required in then if required}, name


def test_every_command_keeps_its_flags():
    now = surface.flags()
    for command, flags in THEN["flags"].items():
        assert set(flags) <= set(now[command]), command


def test_every_variant_keeps_its_hash():
    assert THEN["variants"].items() <= surface.variants().items()


def test_every_recipe_and_study_loads_by_name():
    assert all(make_recipe(read_recipe(name)).stages for name in THEN["recipes"])
    assert all(plan_study([name], {}, {})[2] == name for name in THEN["studies"])


def test_an_outside_engine_keeps_its_spec():
    name, options = read_spec("engine:./open,tafl.sh,time=2")
    assert (name, options["path"], options["time"]) == ("engine", "./open,tafl.sh", 2)


@pytest.mark.parametrize(
    "part",
    ["rules_and_games", "agents", "environments", "matches_and_studies", "training", "commands"],
)
def test_the_script_runs(part, tafl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    arguments = [lambda *words: tafl(*words).out] if part == "commands" else []
    runpy.run_path(str(RELEASE / "script.py"))[part](*arguments)
