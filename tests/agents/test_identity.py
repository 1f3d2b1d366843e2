"""Stored results are filed under `Spec.identity`, so it must change with all that decides play."""

import dataclasses
import json
import pickle
import sys

import pytest

from agents import AgentError, factories
from agents.alphabeta.entry import AlphaBetaSearch
from agents.registry import CLASSIC
from agents.search.constants import Constant
from agents.specs import names_code, parse_spec, shipped_for_all, without_folders
from tafl_env import Game, Rules
from tests.support import made_up_model

RULES = Rules.load("brandubh")
PICKER = """
import sys
import numpy
from picking import choice
sys.path.append("library")
import picking_aside
class Picker:
    def __init__(self, rules, seed, step=0, **more):
        self.step, self.more = step, more
    def choose(self, game):
        from picking.late import EXTRA
        return game.legal_moves()[choice.PLACE + EXTRA + picking_aside.MORE + self.step]
WEIGHTS, LOG = "weights.pt", "games.log"
"""


def identity(text):
    return json.loads(json.dumps(parse_spec(text, RULES).identity))


@pytest.fixture
def picker(tmp_path, monkeypatch):
    (tmp_path / "picking").mkdir()
    (tmp_path / "library").mkdir()
    (tmp_path / "library/picking_aside.py").write_text("MORE = 0")
    (tmp_path / "picker.py").write_text(PICKER)
    (tmp_path / "picking/choice.py").write_text("from .base import PLACE")
    (tmp_path / "picking/base.py").write_text("PLACE = 0")
    (tmp_path / "picking/late.py").write_text("EXTRA = 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(factories, "_loaded", {})
    sys.path_importer_cache.pop("library", None)
    yield "python:picker:Picker"
    for name in [name for name in sys.modules if name.startswith(("picker", "picking"))]:
        del sys.modules[name]


def place_chosen(spec):
    return Game(RULES).legal_moves().index(spec.build(RULES, 0).choose(Game(RULES)))


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("picking/base", "PLACE = 1"),
        ("picking/late", "EXTRA = 1"),
        ("library/picking_aside", "MORE = 1"),
    ],
)
def test_an_edit_to_any_module_of_the_users_is_seen_and_played(picker, tmp_path, file, text):
    old = parse_spec(picker, RULES)
    assert place_chosen(old) == 0 and identity(picker) == old.identity
    (tmp_path / f"{file}.py").write_text(text)
    assert place_chosen(old) == 0  # a measurement under way keeps its player
    new = parse_spec(picker, RULES)
    assert place_chosen(new) == 1 and new.identity != old.identity
    with pytest.raises(AgentError, match="changed while in use"):
        pickle.loads(pickle.dumps(old)).build(RULES, 0)


def test_weights_that_the_source_names_count_and_a_log_does_not(picker, tmp_path):
    (tmp_path / "weights.pt").write_text("1")
    before = identity(picker)
    (tmp_path / "games.log").write_text("played")
    assert identity(picker) == before
    (tmp_path / "weights.pt").write_text("2")
    assert identity(picker) != before


def test_a_factory_takes_arguments_in_either_spelling(picker):
    spec = parse_spec(f"{picker},step=2, Rate=0.5,word=relu,on=true,sizes=[1, 2]", RULES)
    more = {"Rate": 0.5, "word": "relu", "on": True, "sizes": [1, 2]}
    assert place_chosen(spec) == 2 and spec.build(RULES, 0)._player.more == more
    other = f"{picker}(word=relu, sizes=[1, 2], step=2, on=True),Rate=.5"
    assert identity(other) == spec.identity != identity(picker)
    for bad in ("(2)", "(step=1 + f())", "(step=1", "(step=1, step=2)", "(**x)", ",step=1,step=2"):
        with pytest.raises(AgentError, match=r"each once|twice"):
            parse_spec(picker + bad, RULES)


def test_an_outside_engine_is_known_by_its_files_and_not_by_its_log(tmp_path):
    script, spec = tmp_path / "engine.py", f"engine:{sys.executable},args={tmp_path}/engine.py"
    script.write_text("1")
    before = identity(spec)
    assert identity(f"{spec},log={tmp_path}/log") == before
    script.write_text("2")
    assert identity(spec) != before


def test_a_search_is_known_by_its_version_and_every_constant(monkeypatch):
    texts = ("trained:nodes=9", "mcts:sims=9", "normal")
    learned, tree, classic = map(identity, texts)
    name, constant = next(iter(CLASSIC.constants.items()))
    assert identity(f"trained:nodes=9,{name}={constant.default}") == learned
    with monkeypatch.context() as patch:
        patch.setitem(CLASSIC.constants, name, Constant(constant.default + 1, 0, 9999, ""))
        assert identity(texts[0]) != learned and identity(texts[1]) != tree
    monkeypatch.setattr(AlphaBetaSearch, "version", CLASSIC.version + 1)
    assert identity(texts[0]) != learned and identity(texts[1]) != tree
    assert identity(texts[2]) == classic == {"kind": "alphabeta", "depth": 5}


def test_a_model_is_known_by_its_weights_and_style_and_not_by_its_name(tmp_path):
    model = made_up_model(RULES)
    bold = dataclasses.replace(model, style=dataclasses.replace(model.style, draw_value=-0.5))
    for name, saved in {"a": model, "b": model, "c": made_up_model(RULES, 0.1), "d": bold}.items():
        saved.save(tmp_path / name)
    a, b, c, d = (identity(f"mcts:model={tmp_path / name}") for name in "abcd")
    assert a == b and a != c and a != d
    assert identity(f"mcts:model={tmp_path / 'd'},draw=0") == a
    assert parse_spec(f"mcts:model={tmp_path / 'd'}", RULES).with_even_draws().identity == a
    chosen = parse_spec(f"mcts:model={tmp_path / 'a'},draw=-0.5", RULES)
    assert chosen.with_even_draws().identity == chosen.on_device("cpu").identity == d


@pytest.mark.parametrize("text", ["level:9", "trained:model=shipped", "policy", "mcts"])
def test_one_player_can_be_held_across_rules(text):
    shipped = shipped_for_all([RULES, RULES.replace(first="defenders")])
    general = identity("trained:model=shipped:general")["model"]
    assert parse_spec(text, RULES, shipped=shipped).identity["model"] == general
    assert parse_spec(text, RULES, shipped=shipped_for_all([RULES])).identity["model"] != general
    assert not parse_spec("alphabeta", RULES, shipped=shipped).model


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("trained:model=/home/me/a run, mine/,nodes=5", "trained:model=a run, mine,nodes=5"),
        (r"mcts:sims=5, model=C:\Users\Me Too\m.safetensors", "mcts:sims=5, model=m.safetensors"),
        ("trained:model=shipped:general", "trained:model=shipped:general"),
        (
            "uci:/opt/my x/zero,args=-w /home/me/w.bin,dir=/home/me/x",
            "uci:zero,args=-w w.bin,dir=x",
        ),
        ("python:a:B(p='/home/me too/w.pt', n=2),q=~/x/y", "python:a:B(p='w.pt', n=2),q=y"),
        ("level:3", "level:3"),
        ("easy", "easy"),
    ],
)
def test_a_label_has_no_folders(text, label):
    assert without_folders(text) == label


def test_specs_that_run_somebodys_code_are_known_without_running_it():
    own = ("Python:a:b", "uci:x", "mcts:sims=2, Evaluator =a:b", "trained:model=m,network=a:b")
    assert all(map(names_code, own))
    assert not any(map(names_code, ("easy", "level:9", "trained:model=network=1/m", "policy")))
