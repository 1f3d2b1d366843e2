from contextlib import nullcontext
from itertools import product

import numpy as np
import pytest
import torch

from agents.networks import base
from agents.networks.families import family_of
from agents.networks.planes.graphs import Graphed
from agents.networks.planes.lines_module import LinesNetwork, Sight
from agents.networks.samples import SAMPLE, record
from tafl_env import Game, Move, Rules
from tafl_env.encoding import move_to_action, observation
from tafl_env.kernels.encoding import PLANES
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.symmetry import transform_grid, transform_square
from tests.tafl_env.random_rules import random_game, random_rules
from training.learning.batches import Batcher
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn
from training.runs.recipe import make_recipe

STEPS = (1, 0), (0, 1), (-1, 0), (0, -1)


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize("count", [2, 5, 150])
def test_a_residual_network_scores_a_move_alike_in_training_and_in_play(lines, count):
    """The counts make the runner pad a batch, and split one."""
    rules, samples = Rules.load("tablut"), np.zeros(count, SAMPLE)
    game, random = Game(rules), np.random.default_rng(0)
    for sample in samples:
        game = Game(rules) if game.outcome else game
        record(sample, game._state, 0, 0.5)
        game.play(game.legal_moves()[random.integers(len(game.legal_moves()))])
    network = {"family": "residual", "blocks": 1, "channels": 8, "lines": lines}
    settings = {"batch_size": count, "policy_share": 1, "device": "cpu"}
    recipe = make_recipe({"search": "mcts", "network": network, "learner": settings})
    learner = Learner(rules, recipe, 0)
    learner.step(Drawn.of(samples), random, 0, 0)  # so that the batch norms have something to fold
    batch = Batcher([rules], recipe.network, count).encode(samples, np.zeros(count, np.int64))
    predict = family_of("residual").predictor(learner.model({}), rules, "cpu")
    values, policies = predict(batch["planes"].numpy())
    with torch.no_grad():
        value, logits = learner._average.eval()(batch)
    np.testing.assert_allclose(values, value, atol=0.01)
    np.testing.assert_allclose(policies[batch["owners"], batch["actions"]], logits, atol=0.01)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("seed", range(3))
def test_a_square_sees_the_first_piece_in_each_direction(seed, precision):
    rules = random_rules(seed)
    *_, game = random_game(seed, plies=6)
    planes, size = observation(game), rules.size
    expected = np.zeros((3, 4, size, size))
    for (way, (up, right)), rank, file in product(enumerate(STEPS), range(size), range(size)):
        at = rank + up, file + right
        while 0 <= min(at) <= max(at) < size and not expected[:, way, rank, file].any():
            expected[:, way, rank, file] = planes[:3, at[0], at[1]]
            at = at[0] + up, at[1] + right
    seen = Sight(size).to(precision)(torch.tensor(planes[None]).to(precision))
    np.testing.assert_array_equal(seen.float().view(expected.shape), expected)


def test_a_moves_logit_comes_from_the_line_that_it_slides_along():
    """With no blocks, only the stem's 3x3 squares carry a change to the next rank or file."""
    torch.manual_seed(0)
    network, planes = LinesNetwork(7, 0, 8).eval(), torch.zeros(2, PLANES, 7, 7)
    planes[1, -1, 0, 6] = 5
    before, after = network.heads(planes)[1].view(2, 4, 6, 7, 7)
    changed = (before != after).any(dim=1)
    along_files, along_ranks = torch.zeros(2, 7, 7, dtype=torch.bool)
    along_files[:, 5:] = along_ranks[:2] = True
    assert changed.equal(torch.stack([along_files, along_ranks] * 2))


def test_a_folded_network_answers_alike_in_all_eight_images_of_a_position():
    rules, answers = Rules.load("brandubh"), []
    network = LinesNetwork(7, 1, 8, folded=True).eval()
    first = Game(rules, "/3t3/2K4/3T3/1tT1Tt1/3T3/t6/7/")
    for symmetry in range(8):
        board = transform_grid(parse_board(first.position), symmetry)
        game = Game(rules, write_position(board))
        value, policy = network.heads(torch.tensor(observation(game)[None]))
        moves = [Move(*(transform_square(s, symmetry, 7) for s in m)) for m in first.legal_moves()]
        assert set(moves) == set(game.legal_moves())
        logits = policy[0, [move_to_action(move, rules) for move in moves]]
        answers.append([value.item(), *logits.tolist()])
    assert answers == [answers[0]] * 8 and len(set(answers[0])) == len(answers[0])


def test_graphs_are_recorded_once_for_each_padded_size(monkeypatch):
    graphs = []

    class Graph:
        def __init__(self):
            graphs.append(self)

        def replay(self):
            self.outputs.copy_(2 * self.inputs)

    def double(inputs):
        graphs[-1].inputs, graphs[-1].outputs = inputs, 2 * inputs
        return (graphs[-1].outputs,)

    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr(torch.cuda, "graph", lambda *_, **__: nullcontext())
    graphed = Graphed(double, torch.device("cpu"))
    for count in (1, 9, 8, 16, 300, 10):
        batch = torch.rand(count, 3)
        assert graphed(batch)[0].equal(2 * batch)
    assert [len(graph.inputs) for graph in graphs] == [8, 16, 512]


@pytest.mark.parametrize(("native", "precision"), [(False, None), (True, torch.bfloat16)])
def test_a_gpu_that_only_emulates_bfloat16_keeps_float32(native, precision, monkeypatch):
    def supported(including_emulation=True):
        return native or including_emulation

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", supported)
    monkeypatch.setattr(base, "_computes_bfloat16", base._computes_bfloat16.__wrapped__)
    assert base.low_precision(torch.device("cuda")) is precision
