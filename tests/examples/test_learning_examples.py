"""The examples that learn: their parts give the right values, and what they save plays."""

import json
import shlex

import numpy as np
import pytest
import torch

from examples import gumbel_zero, ppo
from tafl_env import Game, Rules, States
from tafl_env.encoding import action_to_move

RULES = Rules.load("brandubh-2")


@pytest.fixture(autouse=True)
def _keep_torchs_threads():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("example", [ppo, gumbel_zero])
def test_it_trains_and_the_saved_model_plays(example, tafl, tmp_path, capsys):
    budget = ["--minutes", "1e-6", "--boards", "4", "--steps", "2"]
    example.main([*budget, "--out", str(tmp_path / "runs" / "model.safetensors")])
    _, *advice = shlex.split(capsys.readouterr().out.splitlines()[-1])
    result = json.loads(tafl(*advice, "--games=2", "--workers=1", "--json").out)
    assert result["games"] == 2 and result["forfeits"] == {}


def test_the_search_finds_an_escape_and_its_block_with_no_help_from_the_network():
    def blank(boards):
        return torch.zeros(len(boards), 1176), torch.zeros(len(boards))

    torch.manual_seed(0)
    slow = RULES.replace(attacker_range=1, defender_range=1, king_range=1, first="defenders")
    escape = Game(slow, "/7/K6/7/7/7/3t3/7/", "defenders")
    capture = Game(slow, "/7/7/tK5/2t4/7/7/7/", "attackers")
    settings = gumbel_zero.Settings(simulations=32)
    roots = States.from_games([escape, capture])
    actions, legal, policy, values = gumbel_zero.search(blank, roots, settings)
    assert [str(action_to_move(action, slow)) for action in actions] == ["a2-a1", "c4-c3"]
    assert (policy[legal == actions[:, None]] > 0.9).all() and (values > 0.9).all()
    assert policy[legal < 0].sum() == 0


def test_sequential_halving_spends_most_on_the_best_moves():
    plan = gumbel_zero.halving(gumbel_zero.Settings(simulations=16, considered=4))
    assert plan == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]


def test_legal_actions_are_listed_with_padding():
    listed, padding = ppo.legal_actions(np.array([[0, 1, 1, 0], [0, 0, 0, 1]], np.int8))
    assert listed.tolist() == [[1, 2], [3, 0]] and padding.tolist() == [[0, 0], [0, 1]]
