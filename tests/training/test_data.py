import json
from itertools import islice

import numpy as np
import pytest
import torch

from agents.models import SHIPPED, Model
from agents.networks.families import family_of
from tafl_cli.main import main
from tafl_env import Game, GameRecord, InputError, Rules, write_records
from tafl_env.encoding import action_mask, action_to_move, move_to_action, observation
from tests import own_networks
from tests.tafl_env.random_rules import random_game
from training import export, load_samples, self_play, train
from training.data import arrays

RULES = Rules.load("brandubh")


def small_run(folder, network):
    settings = {
        "network": network,
        "stages": [{"search": "classic", "budget": 30}],
        "selfplay": {"task_positions": 100, "handicap_share": 0},
        "learner": {"batch_size": 32, "reuse": 1},
        "rating": {"games": 0},
    }
    return train(RULES, config="cpu-residual", settings=settings, out=folder, games=5, workers=1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("run"), {"blocks": 1, "channels": 4})


def assert_replays(samples):
    """Playing each game's actions from the usual start meets its rows, and its result."""
    for number in np.unique(samples["games"]):
        game, rows, turns = Game(RULES), np.flatnonzero(samples["games"] == number), []
        for row in rows:
            np.testing.assert_array_equal(samples["observations"][row], observation(game))
            np.testing.assert_array_equal(samples["masks"][row], action_mask(game))
            turns.append(game.turn)
            game.play(action_to_move(samples["actions"][row], RULES))
        winner = game.outcome and game.outcome.winner
        results = [0 if not winner else 1 if turn is winner else -1 for turn in turns]
        np.testing.assert_array_equal(samples["results"][rows], results if game.outcome else np.nan)
        assert set(samples["finished"][rows]) == {bool(game.outcome)}
    assert np.take_along_axis(samples["masks"], samples["policy_actions"], 1).all()
    np.testing.assert_allclose(samples["policy_shares"].sum(axis=1), 1, atol=1e-5)
    assert np.abs(samples["values"]).max() <= 1


def test_a_runs_samples_are_its_games(run, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(arrays, "_PIECE", 50)
    with pytest.raises(SystemExit, match="0"):
        main(["export", str(run.folder), "--samples", str(tmp_path / "a.npz"), "--json"])
    said, samples = json.loads(capsys.readouterr().out), dict(np.load(tmp_path / "a.npz"))
    assert (said["samples"], said["games"]) == (run.positions, 5) and run.positions > 50
    assert_replays(samples)
    for name, array in load_samples(run.folder, last=7).items():
        assert len(samples[name]) == run.positions and samples[name].dtype == array.dtype
        np.testing.assert_array_equal(samples[name][-7:], array)


@pytest.mark.parametrize("seed", range(8))
def test_a_recorded_game_gives_the_environments_observations_under_any_rules(seed):
    seen = []
    for game in random_game(seed, plies=60):
        seen.append((observation(game), action_mask(game)))
        last = GameRecord.from_game(game)
    samples = load_samples([last])
    planes, masks = (np.array(part)[: len(last.moves)] for part in zip(*seen, strict=True))
    np.testing.assert_array_equal(samples["observations"], planes)
    np.testing.assert_array_equal(samples["masks"], masks)
    assert samples["actions"].tolist() == [move_to_action(m, last.rules) for m in last.moves]


def test_a_file_of_games_keeps_their_numbers_and_results_and_warns_of_bad_ones(run, tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("d1-c1 d3-c3 c1-b1,0,0,White\nd1-d7,0,0,White\nd1-c1 d3-c3,0,0,Black\n")
    with pytest.warns(UserWarning, match="1 of 3 games"):
        samples = load_samples(path, "brandubh")
    assert samples["games"].tolist() == [0, 0, 0, 2, 2]
    assert samples["results"].tolist() == samples["values"].tolist() == [-1, 1, -1, 1, -1]
    assert samples.keys() == load_samples(run.folder, last=1).keys()
    with pytest.raises(InputError, match="say which variant"):
        load_samples(path)


def test_an_unfinished_game_is_not_exported_as_a_draw(tafl, tmp_path):
    games = [Game(RULES), Game(RULES)]
    for game in games:
        game.play("d1-c1")
    games[1].agree_draw()
    write_records(tmp_path / "a.otg", [GameRecord.from_game(game) for game in games])
    assert (
        "1 of the games" in tafl("export", tmp_path / "a.otg", "--samples", tmp_path / "a.npz").out
    )
    samples = np.load(tmp_path / "a.npz")
    assert samples["finished"].tolist() == [False, True]
    np.testing.assert_array_equal([samples["results"], samples["values"]], [[np.nan, 0]] * 2)


def test_export_refuses_what_it_cannot_do_and_replaces_nothing(run, tmp_path):
    kept, new = tmp_path / "kept", tmp_path / "new"
    kept.write_text("mine")
    games = [GameRecord.from_game(Game(Rules.load(name))) for name in ("brandubh", "tablut")]
    write_records(tmp_path / "mixed.otg", games)
    write_records(tmp_path / "unplayed.otg", games[:1])
    for source, options, message in [
        (run.folder, {}, "say what to write"),
        (run.folder, {"samples": kept}, "--replace"),
        (run.folder, {"samples": new, "onnx": new}, "name of their own"),
        (kept, {"samples": kept, "replace": True}, "name of their own"),
        (run.model, {"samples": new}, "name the run's folder"),
        (tmp_path, {"samples": new}, "no run folder"),
        (tmp_path / "mixed.otg", {"samples": new}, r"sizes \[7, 9\]"),
        (tmp_path / "unplayed.otg", {"samples": new}, "no positions"),
        (SHIPPED / "tablut.safetensors", {"onnx": new}, "does not read observations"),
    ]:
        with pytest.raises(InputError, match=message):
            export(source, **options)
    assert kept.read_text() == "mine" and not new.exists()
    assert export(run.folder, samples=kept, last=3, replace=True).samples == 3


@pytest.mark.parametrize("network", [None, "tests.own_networks:Small"])
def test_onnxruntime_answers_as_the_model_does(network, run, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    if network:
        run = small_run(tmp_path / "run", {"family": f"python:{network}"})
    result = export(run.folder, onnx=tmp_path / "model.onnx", network=network)
    assert result.onnx_difference < 1e-4 and b"own_networks.py" not in result.onnx_file.read_bytes()
    planes, model = load_samples(run.folder)["observations"], Model.load(run.model)
    model = model.with_network(network)
    session = onnxruntime.InferenceSession(result.onnx_file)
    logits, values = session.run(["logits", "values"], {"observations": planes})
    expected = family_of(model.family).predictor(model, RULES, "cpu")(planes)
    np.testing.assert_allclose(values, np.tanh(expected[0]), atol=0.02)
    np.testing.assert_allclose(logits, expected[1], atol=0.02)


@pytest.mark.parametrize(
    "player",
    [
        own_networks.material(RULES),
        "mcts:evaluator=tests.own_networks:material,sims=4",
        "mcts:model=shipped,sims=4",
        "alphabeta:nodes=30",
    ],
)
def test_self_play_gives_whole_games_and_repeats(player):
    options = {"sims": 4, "games": 5, "together": 3, "settings": {"handicap_share": 0}}
    first, second = (list(self_play(RULES, player, **options)) for _ in range(2))
    assert [np.unique(batch["games"]).tolist() for batch in first] == [[0, 1, 2], [3, 4]]
    assert_replays(first[1])
    np.testing.assert_array_equal(first[1]["values"], second[1]["values"])


def test_self_play_asks_a_module_as_it_is_now_and_leaves_its_modes():
    network = own_networks.Small(RULES)
    network.near.eval()
    stream = self_play(RULES, network, sims=2, together=2, settings={"max_plies": 2})
    for bias, samples in zip((0, 3, -3), islice(stream, 3), strict=True):
        # The search looks one move ahead, where the value is the other side's.
        assert samples["values"][-1] == pytest.approx(-np.tanh(bias), abs=0.4)
        assert network.training and network.out[0].training and not network.near.training
        torch.nn.init.constant_(network.out[1].bias, -3 if bias else 3)


def test_self_play_refuses_bad_arguments_at_the_call():
    for player, options, message in [
        ("trained", {}, "sims= or nodes="),
        ("random", {}, "sims= or nodes="),
        (len, {"sims": 1}, "at least 2"),
        (len, {"together": 0}, "together"),
        (len, {"settings": {"handicap": 1}}, "handicap"),
    ]:
        with pytest.raises(InputError, match=message):
            self_play(RULES, player, **options)
