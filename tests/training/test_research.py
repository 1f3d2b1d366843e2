"""Research code in recipes: searches, losses, files of games, and weights from elsewhere."""

import numpy as np
import pytest
import safetensors.torch
import torch

from agents import load_agent, registry
from agents.models import Model
from agents.networks.family import NetworkSettings
from tafl_env import Game, GameRecord, InputError, Rules, write_records
from tafl_env.core import decode_move
from tafl_env.encoding import action_to_move, observation
from tafl_env.rules.symmetry import transform_grid
from tests import own_networks
from tests.agents.toy_search import ToySearch
from training import load_samples, save_model, train
from training.learning.batches import Batcher
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn, ReplayBuffer
from training.runs.recipe import SelfPlaySettings, Stage, make_recipe
from training.selfplay.games import SelfPlayTask, play_games

RULES = Rules.load("brandubh")
SMALL = "tests.own_networks:Small"


@pytest.fixture(scope="module")
def played():
    settings = SelfPlaySettings(handicap_share=0, max_plies=30)
    return play_games(SelfPlayTask(RULES, None, Stage("classic", 9), settings, 0, range(8), 0, ""))


def smoke(out, games=4, **settings):
    settings = {"rating": {"games": 0}, "learner": {"batch_size": 16, "reuse": 1}} | settings
    return train(RULES, config="smoke", settings=settings, out=out, games=games, workers=1)


def test_a_new_search_plays_a_recipes_games(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.KINDS, "toy", ToySearch())
    stages, short = [{"search": "toy", "budget": 2}], {"max_plies": 20}
    model = Model.load(smoke(tmp_path, 2, search="toy", stages=stages, selfplay=short).model)
    assert model.search == "toy" and model.provenance["steps"] > 0


def test_targets_from_the_future_are_those_of_the_game_and_turned_alike(played):
    buffer, random = ReplayBuffer(len(played.samples) - 5), np.random.default_rng(0)
    buffer.add(played.samples)  # the ring wraps
    drawn = buffer.draw(64, 1, random)
    batch = Batcher([RULES], NetworkSettings(), 64).batch(drawn, random)
    boards, finals, left = batch.observations(), batch.final_boards(), batch.plies_left()
    actions = np.stack([batch.actions(), batch.next_actions()], axis=1)
    firsts = np.cumsum([0, *(len(game.moves) for game in played.games)])
    for row, (number, turn) in enumerate(zip(drawn.numbers, batch.turns, strict=True)):
        index = drawn.samples["game"][row]
        game, ply = Game(RULES), number - firsts[index]
        rows = load_samples([record_of(played.games[index])])
        assert left[row] == len(rows["actions"]) - ply and (actions[row, 1] < 0) == (left[row] == 1)
        for action in rows["actions"]:
            game.play(action_to_move(action, RULES))
        for plane in range(3):
            final = transform_grid(observation(game)[plane], turn)
            np.testing.assert_array_equal(finals[row, plane], final)
        for later, action in enumerate(actions[row, : left[row]]):
            origin = action_to_move(action, RULES).origin
            board = rows["observations"][ply + later]
            movers = board[0] if (ply + later) % 2 == 0 else board[1] + board[2]
            assert transform_grid(movers, turn)[origin.rank, origin.file]
        np.testing.assert_array_equal(
            boards[row, 0], transform_grid(rows["observations"][ply, 0], turn)
        )
    assert len(set(batch.turns)) == 8 and (left == 1).any()


def record_of(game):
    return GameRecord(RULES, moves=[decode_move(code) for code in game.moves.tolist()])


def learned(samples, **loss):
    recipe = make_recipe({"network": {"width": 64}, "learner": {"batch_size": 32}, "loss": loss})
    learner, drawn = Learner(RULES, recipe, 0), Drawn.of(samples[:32])
    return [learner.step(drawn, np.random.default_rng(n), 100, 0) for n in range(20)]


def test_a_recipes_loss_adds_named_terms_or_replaces_ours(played):
    own = {"function": "tests.own_networks:terms", "arguments": {"towards": 0.9}}
    added, alone = learned(played.samples, **own), learned(played.samples, **own, replace=True)
    ignored = learned(played.samples, **own, weights={"pull": 0})
    assert added[0].keys() - alone[0].keys() == {"loss/value"} and added[0]["loss/policy"] < 0.5
    assert alone[-1]["loss/pull"] < added[-1]["loss/pull"] < ignored[-1]["loss/pull"]
    for loss, message in [
        (own | {"weights": {"pul": 1}}, "did you mean 'pull'"),
        (own | {"arguments": {"away": 1}}, "unexpected keyword argument 'away'"),
        ({"replace": True}, "cannot learn"),
    ]:
        with pytest.raises(InputError, match=message):
            learned(played.samples, **loss)


@pytest.mark.parametrize("family", ["sparse", "general", "residual", f"python:{SMALL}"])
def test_every_family_learns_from_a_file_of_games(played, tmp_path, family):
    write_records(path := tmp_path / "games.otg", map(record_of, played.games))
    finished = [game for game in played.games if not game.outcome.truncated]
    settings = {"network": {"family": family, "blocks": 1, "channels": 4}, "search": "mcts"}
    with pytest.warns(UserWarning, match=f"{8 - len(finished)} with no result are left out"):
        run = smoke(tmp_path / "run", len(finished), stages=[{"games": str(path)}], **settings)
    samples = load_samples(run.folder)
    assert len(samples["values"]) == sum(len(game.moves) for game in finished)
    assert (np.sign(samples["values"]) == samples["results"]).all()
    assert Model.load(run.model).provenance["steps"] == run.positions // 16 > 0


def test_weights_from_elsewhere_play_and_start_a_run_with_their_arguments(tmp_path):
    network, path = own_networks.Small(RULES, width=5), tmp_path / "mine.safetensors"
    network(torch.zeros(1, 11, 7, 7))  # it keeps that output
    save_model(network, "brandubh", path, arguments={"width": 5}, draw_value=-0.2)
    assert load_agent(f"policy:model={path},network={SMALL}", RULES).analyse(Game(RULES))
    settings = {"search": "mcts", "stages": [{"search": "mcts", "budget": 2}]}
    start = {"family": f"python:{SMALL}", "start_from": str(path)}
    model = Model.load(smoke(tmp_path / "run", 1, network=start, **settings).model)
    assert (model.architecture, model.style.draw_value) == ({"width": 5}, -0.2)
    np.testing.assert_allclose(model.weights["near.bias"], network.near.bias.detach(), atol=0.01)


def test_a_plain_state_dict_is_refused_with_the_cure(tmp_path):
    state = torch.nn.Linear(2, 2).state_dict()
    for save in (torch.save, safetensors.torch.save_file):
        save(state, tmp_path / "state")
        with pytest.raises(InputError, match=r"plain state_dict.*save_model"):
            load_agent(f"mcts:model={tmp_path / 'state'},network={SMALL}", RULES)
    with pytest.raises(InputError, match="load_state_dict"):
        save_model(state, RULES, tmp_path / "model")
