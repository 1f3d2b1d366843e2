import dataclasses
import pickle
import re
import zipfile

import numpy as np
import pytest
import safetensors.numpy

from agents import AgentError, load_agent
from agents.models import SHIPPED, Model, find_model, nearest_shipped, write_tensors
from agents.specs import parse_spec
from tafl_env import Game, InputError, Rules
from tests.support import made_up_model

BRANDUBH = Rules.load("brandubh")


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "a run, mine" / "best.safetensors"
    made_up_model(BRANDUBH).save(path)
    return path


@pytest.mark.parametrize(
    ("text", "variant", "kind", "options"),
    [
        ("normal", "brandubh", "alphabeta", {"depth": 5}),
        ("normal", "hnefatafl", "alphabeta", {"depth": 3}),
        (" HARD ", "tablut", "alphabeta", {"time": 1}),
        ("alphabeta: Nodes = 5e4, time=.5,", "tablut", "alphabeta", {"nodes": 50_000, "time": 0.5}),
    ],
)
def test_specs_are_read(text, variant, kind, options):
    spec = parse_spec(text, Rules.load(variant))
    assert (spec.kind, spec.options) == (kind, options)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hrad", "did you mean 'hard'"),
        ("hard:time=2", "takes no options"),
        ("alphabeta:dept=2", "did you mean 'depth='"),
        ("alphabeta:depth=0", "whole number above 0"),
        ("alphabeta:depth=2.5", "whole number"),
        ("alphabeta:time=nan", "number of seconds"),
        ("alphabeta:time=1,time=2", "given twice"),
        ("trained:sims=5,nodes=5", "give one kind"),
        ("mcts:model=nowhere", "no such file"),
        ("python:no_such_module:f", "cannot import"),
        ("python:math", "python:MODULE:FACTORY"),
        ("engine:", "engine:PATH"),
        ("engine:./no-such-engine", "does not exist"),
        (f"engine:{__file__}", "not an executable"),
        ("a" * 5000, "at most 4096"),
        (None, "is a string"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_spec_names_its_fault(text, message):
    with pytest.raises(AgentError, match=re.escape(message)):
        load_agent(text, BRANDUBH)


def test_a_model_is_a_file_or_a_run_folder(saved):
    game = Game(BRANDUBH)
    moves = {
        load_agent(f"mcts:model={place},sims=50", BRANDUBH).choose(game)
        for place in (saved, saved.parent)
    }
    assert len(moves) == 1


def test_a_model_warns_under_other_rules_and_refuses_another_board(saved):
    load_agent(f"trained:model={saved}", BRANDUBH.replace(name="renamed"))
    with pytest.warns(UserWarning, match="other rules"):
        load_agent(f"trained:model={saved}", BRANDUBH.replace(first="defenders"))
    with pytest.raises(AgentError, match=r"7x7 board.*9x9"):
        load_agent(f"trained:model={saved}", Rules.load("tablut"))


def flip_a_bit(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


@pytest.mark.parametrize(
    "damage", [flip_a_bit, lambda data: data[:5000], lambda data: b"", lambda _: pickle.dumps([1])]
)
def test_a_damaged_model_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(AgentError, match="damaged"):
        Model.load(saved)


@pytest.mark.parametrize("bias", [np.zeros(3, np.float16), np.full(64, np.nan, np.float16)])
def test_weights_that_do_not_fit_never_reach_a_kernel(saved, bias):
    model = made_up_model(BRANDUBH)
    dataclasses.replace(model, weights=model.weights | {"bias": bias}).save(saved)
    with pytest.raises(AgentError, match="do not fit"):
        Model.load(saved)


def test_a_plain_state_dict_is_named_with_its_cure(saved):
    safetensors.numpy.save_file({"weight": np.zeros(3)}, saved)
    with zipfile.ZipFile(saved.with_suffix(".pt"), "w") as archive:  # as torch.save writes
        archive.writestr("archive/data.pkl", b"")
    for path in (saved, saved.with_suffix(".pt")):
        with pytest.raises(AgentError, match=r"plain state_dict.*save_model"):
            Model.load(path)


def test_a_newer_format_is_refused(saved):
    write_tensors(saved, {}, {"format": 99})
    with pytest.raises(InputError, match="format 99"):
        Model.load(saved)


@pytest.mark.parametrize("name", ["brandubh", "copenhagen", "hnefatafl", "tablut"])
def test_a_shipped_model_is_small_and_records_its_making(name):
    model = find_model("shipped", Rules.load(name).replace(name="mine"))
    assert (SHIPPED / f"{name}.safetensors").stat().st_size < 3_000_000
    assert {"recipe", "seed", "positions", "versions"} <= model.provenance.keys()
    assert "/" not in model.provenance["recipe"]["network"]["start_from"]


def test_no_shipped_model_needs_a_bonus_for_soldiers():
    styles = [Model.load(path).style for path in SHIPPED.glob("*.safetensors")]
    assert {(style.attacker_bonus, style.defender_bonus) for style in styles} == {(0, 0)}


def test_the_model_files_keep_within_their_room():
    sizes = [
        path.stat().st_size
        for pattern in ("*.safetensors", "human/files/*.npz")
        for path in SHIPPED.parent.rglob(pattern)
    ]
    assert max(sizes) < 8_000_000 and sum(sizes) < 40_000_000


@pytest.mark.filterwarnings("error")
def test_without_a_specialist_trained_plays_and_does_not_warn():
    game = Game(BRANDUBH.replace(first="defenders"))
    assert load_agent("trained:nodes=100", game.rules).choose(game) in game.legal_moves()


def test_the_nearest_shipped_model_shares_the_board_and_the_goal():
    assert "copenhagen" in nearest_shipped(Rules.load("copenhagen").replace(quiet_limit=0))
    assert nearest_shipped(Rules.load("murray-11")) == "shipped"


def test_a_python_agent_cannot_spoil_the_game(tmp_path, monkeypatch):
    (tmp_path / "meddler.py").write_text(
        "class Meddler:\n"
        "    def __init__(self, rules, seed): pass\n"
        "    def choose(self, game):\n"
        "        game.play(game.legal_moves()[0])\n"
        "        return 'a1-a2'\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    game = Game(BRANDUBH)
    with pytest.raises(AgentError, match="bad move: a1-a2"):
        load_agent("python:meddler:Meddler", BRANDUBH).choose(game)
    assert game.ply == 0
