import dataclasses

import numpy as np
import pytest
import torch

from agents.models import find_model
from agents.networks.families import family_of
from agents.networks.family import NetworkSettings
from agents.networks.samples import SAMPLE, record
from agents.networks.sparse.compiled import compile_network, sparse_shapes
from agents.networks.sparse.kernels.forward import move_logits, network_logit
from agents.networks.sparse.rule_inputs import square_marks, switch_inputs
from tafl_env import Game, Move, Rules, variant_names
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.state import MAX_MOVES, MOVE_LIST, new_record
from tafl_env.rules.symmetry import transform_square
from tests.support import made_up_model
from tests.tafl_env.random_rules import random_game, random_rules
from training.learning.batches import Batcher


def batch_of(game, family, folded=False, deep=False):
    samples = np.zeros(1, SAMPLE)
    record(samples[0], game._state, 0, 0.0)
    batcher = Batcher([game.rules], NetworkSettings(family, folded=folded, deep=deep), 1)
    return batcher.encode(samples, np.zeros(1, np.int64))


def compiled_answer(network, game):
    found, logits = new_record(MOVE_LIST), np.zeros(MAX_MOVES, np.float32)
    value = network_logit(network, game._state, game._tables)
    count = generate_moves(game._state, game._tables, found)
    move_logits(network, game._state, game._tables, found, logits)
    return value, logits[:count]


def folded_model(rules, folded=True, deep=False):
    random, shapes = np.random.default_rng(1), sparse_shapes(rules.size, 64, deep)
    weights = {name: random.normal(0, 0.05, shape) for name, shape in shapes.items()}
    weights = {name: array.astype(np.float16) for name, array in weights.items()}
    weights["bias"] += 0.4
    settings = NetworkSettings(width=64, folded=folded, deep=deep)
    architecture = family_of("sparse").architecture(settings)
    return dataclasses.replace(made_up_model(rules), architecture=architecture, weights=weights)


@pytest.mark.parametrize(("folded", "deep"), [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("seed", range(12))
def test_the_compiled_network_follows_a_game_as_torch_sees_each_position(seed, folded, deep):
    rules = random_rules(seed)
    model = folded_model(rules, folded, deep)
    running, plain = compile_network(model), family_of("sparse").module([rules], model.architecture)
    plain.import_weights({k: v.astype(np.float32) for k, v in model.weights.items()})
    for game in random_game(seed, plies=10):
        if game.outcome:
            break
        value, logits = compiled_answer(running, game)
        assert value == compiled_answer(compile_network(model), game)[0]
        with torch.no_grad():
            torch_value, torch_logits = plain(batch_of(game, "sparse", folded, deep))
        assert value == pytest.approx(torch_value.item(), abs=0.02)
        np.testing.assert_allclose(logits, torch_logits, atol=0.02)


@pytest.mark.parametrize("name", ["brandubh", "tablut", "copenhagen"])
def test_a_folded_network_answers_alike_in_all_eight_images_of_a_game(name):
    rules, random, compared = Rules.load(name), np.random.default_rng(0), 0
    network, size = compile_network(folded_model(rules, deep=True)), rules.size
    while compared < 30:
        games = [Game(rules) for _ in range(8)]
        while not games[0].outcome and compared < 30:
            king = games[0].king
            if len({transform_square(king, s, size) for s in range(8)}) == 8:
                (value, logits), *others = (compiled_answer(network, game) for game in games)
                for other_value, other_logits in others:
                    assert other_value == value
                    assert sorted(other_logits) == pytest.approx(sorted(logits), abs=1e-5)
                compared += 1
            moves = games[0].legal_moves()
            move = moves[random.integers(len(moves))]
            for symmetry, game in enumerate(games):
                game.play(Move(*(transform_square(square, symmetry, size) for square in move)))


def test_batches_use_only_the_symmetries_that_a_variant_has():
    lopsided = Rules.load("brandubh").replace(layout="/3t3/3t3/3T3/1tTKTt1/3T3/7/7/")
    samples = np.zeros(400, SAMPLE)
    samples["variant"][200:] = 1
    batcher = Batcher([Rules.load("brandubh"), lopsided], NetworkSettings(), len(samples))
    turns = batcher.turn(samples, np.random.default_rng(0))
    assert set(turns[:200]) == set(range(8)) and set(turns[200:]) == {0, 1}


def general_network(variants, **flags):
    """With random weights, those that read the rules too."""
    torch.manual_seed(0)
    network = family_of("general").module(variants, {"width": 64} | flags)
    for name, tensor in network.tensors.items():
        if name.startswith(("switch_", "mark_", "trait_")):
            torch.nn.init.normal_(tensor, std=0.05)
    return network


@pytest.mark.parametrize("flags", [{}, {"folded": 1, "deep": 1}])
@pytest.mark.parametrize("seed", range(8))
def test_a_general_network_plays_a_variant_as_it_learned_it(seed, flags):
    rules = random_rules(seed)
    network = general_network([rules], **flags)
    general = dataclasses.replace(
        made_up_model(Rules.load("brandubh")),
        family="general",
        architecture={"width": 64} | flags,
        size=rules.size,
        weights=network.export_weights(),
    )
    model = general.for_rules(rules)
    assert (model.family, model.fingerprint) == ("sparse", rules.fingerprint)
    running = compile_network(model)
    for game in random_game(seed, plies=6):
        if not game.outcome:
            with torch.no_grad():
                value, logits = network(batch_of(game, "general", **flags))
            assert compiled_answer(running, game)[0] == pytest.approx(value.item(), abs=0.03)
            np.testing.assert_allclose(compiled_answer(running, game)[1], logits, atol=0.03)


def test_the_rules_as_inputs_tell_the_named_variants_apart():
    assert not switch_inputs(Rules.load("hnefatafl")).any()
    variants = [Rules.load(name) for name in variant_names()]
    starts = [(rules, rules.layout, rules.first) for rules in variants]
    seen = {(switch_inputs(r).tobytes(), square_marks(r).tobytes(), *start) for r, *start in starts}
    assert len(seen) == len(variants)


def test_a_square_is_marked_by_what_it_means_under_the_rules():
    corner, edge = (
        square_marks(Rules.load(n)).reshape(9, 9, 3, -1) for n in ("corner-9", "tablut")
    )
    sees_goal, one_step = 7, 8
    assert corner[0, 4, 2, sees_goal] and not corner[1, 4, 2, sees_goal]
    assert edge[1, 4, 2, one_step] and not corner[1, 4, 2, one_step]


# At the start and after two moves: the value's logit, and how far the policy's favourite leads.
SHIPPED_ANSWERS = {
    "brandubh": [(-0.764, 5.41), (0.744, 3.06), (-0.591, 5.04)],
    "tablut": [(0.083, 5.5), (0.33, 4.57), (0.722, 4.44)],
    "hnefatafl": [(-0.618, 5.17), (0.612, 3.16), (-0.489, 5.27)],
    "copenhagen": [(-0.273, 5.02), (0.29, 3.45), (-0.172, 5.07)],
}


def shipped_answers(name):
    rules = Rules.load(name)
    game, network, answers = Game(rules), compile_network(find_model("shipped", rules)), []
    for pick in (7, 11, 3):
        value, logits = compiled_answer(network, game)
        answers.append((round(value, 3), round(float(logits.max() - logits.mean()), 2)))
        game.play(game.legal_moves()[pick])
    return answers


@pytest.mark.parametrize("name", SHIPPED_ANSWERS)
def test_a_shipped_model_answers_as_it_did_when_it_was_made(name):
    found, expected = np.array(shipped_answers(name)), np.array(SHIPPED_ANSWERS[name])
    assert (np.abs(found - expected) < [0.005, 0.05]).all(), found


def test_a_widened_and_deepened_network_answers_as_its_parent_did():
    rules, family = Rules.load("copenhagen"), family_of("sparse")
    parent, architecture = folded_model(rules), {"width": 128, "folded": 1, "deep": 1}
    grown = family.module([rules], architecture)
    grown.import_weights(family.adopt(parent, rules, architecture))
    child = dataclasses.replace(parent, architecture=architecture, weights=grown.export_weights())
    game = Game(rules, "/3tTT1tt2/2t1TKT2t1/1t3T2T1t/t10/11/11/11/11/11/5t5/4ttt4/", "defenders")
    before, after = (compiled_answer(compile_network(model), game) for model in (parent, child))
    assert after[0] == pytest.approx(before[0], abs=0.02)
    np.testing.assert_allclose(after[1], before[1], atol=0.02)


def test_the_gradient_kernel_agrees_with_torch_on_a_deep_network():
    rules = Rules.load("copenhagen")
    model, batch = folded_model(rules, deep=True), batch_of(Game(rules), "sparse", True, True)
    by_kernel, by_torch = (family_of("sparse").module([rules], model.architecture) for _ in "ab")
    for network in (by_kernel, by_torch):
        network.import_weights(model.weights)
    by_kernel.add_gradients(batch, 0.0)
    logit = by_torch(batch)[0]
    torch.nn.functional.binary_cross_entropy_with_logits(2 * logit, torch.tensor([0.5])).backward()
    for name in ("rows", "inner_weights", "inner_bias", "outer_weights"):
        assert by_torch.tensors[name].grad.abs().max() > 0
        torch.testing.assert_close(by_kernel.tensors[name].grad, by_torch.tensors[name].grad)
