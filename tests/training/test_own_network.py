import json
import sys

import numpy as np
import pytest
import torch

from agents import AgentError, load_agent
from agents.models import Model, read_tensors, write_tensors
from agents.models.model import MODEL_FORMAT
from agents.networks.families import family_of
from tafl_env import Game, InputError, Rules
from tafl_env.encoding import observation
from tests import own_networks
from training import play_match, study_balance, train
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn
from training.runs.folder import RunFolder
from training.runs.recipe import make_recipe, read_recipe

RULES = Rules.load("brandubh")
SMALL = "tests.own_networks:Small"
SETTINGS = {
    "stages": [{"search": "mcts", "budget": 4}],
    "selfplay": {"task_positions": 100, "max_plies": 20},
    "learner": {"batch_size": 32, "reuse": 2},
    "rating": {"games": 0},
}


def trained(out, target=SMALL, network=(), settings=(), **options):
    settings = SETTINGS | {
        "network": {"family": f"python:{target}", **dict(network)},
        **dict(settings),
    }
    options = {"config": "cpu-residual", "games": 4, "workers": 1} | options
    return train(RULES, settings=settings, out=out, **options)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rating = {"games": 2, "budget": 2, "opponents": ["random"]}
    return trained(tmp_path_factory.mktemp("own"), settings={"rating": rating})


def test_it_is_trained_rated_and_matched(run):
    assert run.rating["games"] == 2 and any((run.folder / "tensorboard").iterdir())
    assert run.agent == f"trained:model={run.folder},network={SMALL}"
    spec = f"mcts:model={run.model},network={SMALL},sims=4"
    assert len(play_match(RULES, spec, "random", 2, workers=1).games) == 2


def test_the_model_file_holds_the_modules_own_state_and_plays_as_it_does(run):
    model, network = Model.load(run.model).with_network(SMALL), own_networks.Small(RULES).eval()
    network.load_state_dict({k: torch.tensor(v) for k, v in model.weights.items()})
    planes = observation(Game(RULES))[None]
    logits, values = (answer.detach() for answer in network(torch.tensor(planes)))
    found = family_of(model.family).predictor(model, RULES, "cpu")(planes)
    np.testing.assert_allclose(np.tanh(found[0]), values[0], atol=1e-3)
    np.testing.assert_allclose(found[1], logits, atol=1e-5)


def test_a_seed_repeats_it_through_a_resume_and_a_loss_term_sees_the_module(tmp_path):
    def loss(step):
        assert type(step.network) is own_networks.Small
        return step.network.last.square().mean()

    models = []
    for name in "ab":
        steps = [
            Model.load(trained(tmp_path / name, games=games, loss=loss).model) for games in (2, 4)
        ]
        assert 0 < steps[0].provenance["steps"] < steps[1].provenance["steps"]
        models.append(steps[1].weights)
        torch.rand(1)
    assert all(np.array_equal(models[0][name], models[1][name]) for name in models[0])


def test_a_learner_goes_on_from_its_saved_state_as_it_would_have(run):
    recipe = make_recipe(read_recipe(run.folder / "config.toml"))
    samples = Drawn.of(np.resize(RunFolder(run.folder).read_shard(0), 32))
    first, second = Learner(RULES, recipe, 0), Learner(RULES, recipe, 1)
    first.step(samples, np.random.default_rng(0), 99, 0)
    second.load_state({name: array.copy(order="C") for name, array in first.state().items()})
    for learner in (first, second):
        learner.step(samples, np.random.default_rng(1), 100, 0)
    np.testing.assert_equal(first.state(), second.state())


def test_a_run_starts_from_such_a_model_if_it_fits(run, tmp_path):
    start = {"start_from": str(run.folder)}
    with pytest.raises(AgentError, match="does not fit"):
        trained(tmp_path, "tests.own_networks:wider", start)
    after = Model.load(trained(tmp_path, network=start, games=1, seed=1).model)
    assert np.array_equal(after.weights["kinds"], Model.load(run.model).weights["kinds"])


def test_a_study_trains_and_plays_it(tmp_path):
    recipe, study = tmp_path / "recipe.toml", tmp_path / "study.toml"
    recipe.write_text(
        f'search = "mcts"\nnetwork.family = "python:{SMALL}"\nlearner.batch_size = 32\n'
        'stages = [{search = "mcts", budget = 2}]\nselfplay.task_positions = 50\n'
    )
    study.write_text(
        'variants = ["brandubh"]\nagents = ["random"]\ngames = 2\n[trained]\nminutes = [0.001]\n'
        f"seeds = 1\nnodes = 2\ncheck_games = 0\nconfig = {json.dumps(str(recipe))}\n"
        "[forecast]\ngames = 0\n[first_moves]\ngames = 0\n"
    )
    results = study_balance(str(study), out=tmp_path / "study", workers=1).results
    assert results[-1]["agent"].startswith("trained") and results[-1]["games"] == 2


def test_a_model_file_never_causes_an_import(run, tmp_path, monkeypatch):
    (tmp_path / "bystander.py").write_text("")
    monkeypatch.chdir(tmp_path)
    weights, header = read_tensors(run.model, MODEL_FORMAT)
    assert header["family"] == "python"
    header["provenance"]["recipe"]["network"]["family"] = "python:bystander:f"
    for family, message in [
        ("python", "trained with 'bystander:f'.*network=MODULE:FACTORY"),
        ("python:bystander:f", "damaged"),
    ]:
        write_tensors("model", weights, header | {"format": MODEL_FORMAT, "family": family})
        for spec in ("trained:model=model", "mcts:model=model"):
            with pytest.raises(AgentError, match=message):
                load_agent(spec, RULES)
    assert "bystander" not in sys.modules


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mcts:model={},network=tests.own_networks:wider", r"'near.bias' is \(9,\).*\(8,\)"),
        ("mcts:model={},network=Small", "network=MODULE:FACTORY"),
        (f"mcts:network={SMALL}", "this one is sparse"),
    ],
)
def test_a_spec_with_the_wrong_network_is_refused(run, spec, message):
    with pytest.raises(AgentError, match=message):
        load_agent(spec.format(run.model), RULES)


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        ("short", r"\(3, 1175\).*\(batch, 1176\)"),
        ("swapped", r"\(logits, values\)"),
        ("squeezed", "for a batch of 1"),
        ("lone", "no pair of tensors"),
        ("nan_logits", "NaN or infinity in its logits"),
        ("nan_values", "NaN or infinity in its values"),
        ("unbounded", "end with tanh"),
        ("crashing", r"RuntimeError.*own_networks.py, line \d+"),
        ("nothing", "returns a torch.nn.Module"),
        ("no_arguments", r"FACTORY\(rules\)"),
        ("absent", "no function absent"),
        ("", "python:MODULE:FACTORY"),
    ],
)
def test_a_bad_network_is_reported_before_anything_is_written(factory, message, tmp_path):
    with pytest.raises(InputError, match=message):
        trained(tmp_path / "run", f"tests.own_networks:{factory}")
    assert not (tmp_path / "run").exists()


def test_a_failed_import_names_its_line(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text("\nwidth = undefined\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"cannot import faulty: NameError.*faulty.py, line 2"):
        trained(tmp_path / "run", "faulty:Network")


def test_a_network_that_has_changed_cannot_resume_and_spoils_nothing(run, monkeypatch):
    before, small = run.model.read_bytes(), own_networks.Small
    monkeypatch.setattr(own_networks, "Small", lambda rules: small(rules, 9))
    with pytest.raises(InputError, match=r"has changed since.*near\.weight"):
        train(RULES, config=run.folder / "config.toml", out=run.folder, games=8, workers=1)
    assert run.model.read_bytes() == before
