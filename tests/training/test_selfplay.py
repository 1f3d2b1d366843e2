import copy

import numpy as np
import pytest
import torch

from agents.networks.family import NetworkSettings
from agents.networks.samples import SAMPLE
from tafl_env import Game, Reason, Rules, Side, variant_names
from tafl_env.core import SIDES, decode_move
from tafl_env.kernels.state import ATTACKER, DEFENDER, TRUNCATED
from tests.support import made_up_model
from tests.tafl_env.random_rules import random_rules
from training.arena.handicap import handicapped_start, is_open, level_limits
from training.learning.batches import Batcher
from training.learning.learner import Learner
from training.learning.optimiser import KernelOptimiser, Optimiser
from training.learning.replay_buffer import Drawn, ReplayBuffer
from training.runs.migrations import upgrade_shard
from training.runs.recipe import SelfPlaySettings, Stage, make_recipe
from training.selfplay.games import SelfPlayTask, play_games, value_targets


def self_play(rules, search, games, handicap=0.0, budget=24, defender_noise=0, **settings):
    model = None if search == "classic" else made_up_model(rules)
    settings = SelfPlaySettings(**settings)
    stage = Stage(search, budget, defender_noise=defender_noise)
    return play_games(SelfPlayTask(rules, model, stage, settings, 0, games, handicap, "cpu"))


@pytest.mark.parametrize(
    ("last", "expected"),
    [(1.0, [0.4075, -0.35, 1.0]), (0.0, [0.2050, 0.1, 0.0]), (None, [0.3265, -0.17, 0.6])],
)
def test_value_targets_blend_each_search_with_the_future(last, expected):
    targets = value_targets(np.array([0.5, 0.2, 0.6], np.float32), last, 0.5, 0.9)
    np.testing.assert_allclose(targets, expected, atol=1e-4)


def test_each_side_is_taught_the_result_of_each_ending():
    seen = set()
    variants = [Rules.load("brandubh").replace(repetition_count=2, quiet_limit=9)]
    variants += map(random_rules, range(60))
    for rules in variants:
        result = self_play(rules, "classic", range(12), td_lambda=1, discount=1, max_plies=60)
        ends = np.cumsum([len(game.moves) for game in result.games])
        for game, samples in zip(result.games, np.split(result.samples, ends), strict=False):
            winner = game.outcome.winner
            seen.add((winner, game.outcome.reason))
            for_attackers = samples["value"] * np.where(samples["turn"] == 0, 1, -1)
            if game.outcome.truncated:
                assert np.ptp(for_attackers) == 0
            else:
                assert set(for_attackers) == {{SIDES[0]: 1, SIDES[1]: -1, None: 0}[winner]}
    assert seen >= {
        (Side.DEFENDERS, Reason.KING_ESCAPED),
        (Side.ATTACKERS, Reason.KING_CAPTURED),
        (Side.DEFENDERS, Reason.FEW_ATTACKERS),
        (None, Reason.REPETITION),
        (None, Reason.QUIET_LIMIT),
        (None, Reason.PLY_LIMIT),
    }


@pytest.mark.parametrize("search", ["classic", "alphabeta", "mcts"])
def test_a_game_depends_on_its_number_and_not_on_its_batch(search):
    rules = Rules.load("brandubh")
    together, alone = self_play(rules, search, range(3)), self_play(rules, search, range(2, 3))
    np.testing.assert_array_equal(together.games[2].moves, alone.games[0].moves)
    game = Game(rules, alone.games[0].start)
    for code in alone.games[0].moves.tolist():
        game.play(decode_move(code))
    assert game.outcome == alone.games[0].outcome


def test_defender_noise_weakens_the_defenders_alone():
    rules = Rules.load("brandubh")
    steady, blurred = (
        self_play(rules, "classic", range(60), budget=200, defender_noise=noise).games
        for noise in (0, 1000)
    )
    assert [game.moves[0] for game in steady] == [game.moves[0] for game in blurred]
    wins = [sum(g.outcome.winner == Side.ATTACKERS for g in games) for games in (steady, blurred)]
    assert wins[1] >= wins[0] + 15
    with pytest.raises(ValueError, match="defender_noise is for alphabeta"):
        Stage("mcts", defender_noise=80)


def test_a_narrow_root_sees_the_captures_only_if_they_come_first():
    rules = Rules.load("tablut")

    def capture_share(captures_first):
        options = {"considered": 2, "captures_first": captures_first, "max_plies": 30}
        ranks = self_play(rules, "mcts", range(10), budget=2, **options).samples["ranks"]
        pieces = np.unpackbits(ranks.copy().view(np.uint8).reshape(len(ranks), -1), axis=1).sum(1)
        return np.mean(np.diff(pieces.astype(int)) < 0)

    assert capture_share(True) > 1.5 * capture_share(False)


def test_the_spread_sets_how_far_handicaps_differ():
    rules, random = Rules.load("copenhagen"), np.random.default_rng(0)
    for spread in (0, 3):
        counts = [handicapped_start(rules, 4, random, spread)["counts"] for _ in range(100)]
        leads = [count[ATTACKER] - count[DEFENDER] for count in counts]
        assert np.std(leads) == pytest.approx(spread, abs=0.5)


@pytest.mark.bounds
@pytest.mark.parametrize("variant", [*variant_names(), *range(10)])
def test_the_largest_handicaps_fit_the_batches(variant):
    rules = random_rules(variant) if isinstance(variant, int) else Rules.load(variant)
    for level, search in zip(level_limits(rules), ("alphabeta", "mcts"), strict=True):
        samples = self_play(
            rules, search, range(2), level, 8, max_plies=4, handicap_share=1
        ).samples
        for family in ("sparse", "general", "residual"):
            batcher = Batcher([rules], NetworkSettings(family), len(samples))
            batch = batcher.encode(samples, batcher.turn(samples, np.random.default_rng(0)))
            totals = np.bincount(batch["owners"], batch["shares"])
            choices = totals[np.bincount(batch["owners"]) > 1]  # a forced move teaches nothing
            assert totals.max() < 1.001 and choices.sum() >= 0.5 * len(choices)


def residual_games(games, **settings):
    rules = Rules.load("brandubh")
    network = {"family": "residual", "blocks": 1, "channels": 4}
    model = Learner(rules, make_recipe({"search": "mcts", "network": network}), 0).model({})
    settings = SelfPlaySettings(handicap_share=0, max_plies=80, **settings)
    task = SelfPlayTask(rules, model, Stage("mcts", 4), settings, 0, games, 0.0, "cpu")
    return rules, play_games(task)


def test_games_played_together_are_legal_and_only_the_last_few_are_cut_short():
    rules, whole = residual_games(range(12))
    _, cut = residual_games(range(12), straggler_share=0.25)
    assert len(cut.samples) == sum(len(game.moves) for game in cut.games)
    shortened = 0
    for full, part in zip(whole.games, cut.games, strict=True):
        game = Game(rules)
        for code in full.moves.tolist():
            game.play(decode_move(code))
        assert game.outcome == full.outcome or (game.ply == 80 and full.outcome.truncated)
        assert part.moves.tolist() == full.moves.tolist()[: len(part.moves)]
        if len(part.moves) < len(full.moves):
            assert part.outcome.truncated
            shortened += 1
    assert shortened == 3


def test_a_handicap_helps_the_side_that_its_sign_names():
    rules, random = Rules.load("hnefatafl"), np.random.default_rng(0)
    for level in (-4, 0, 6):
        starts = [handicapped_start(rules, level, random) for _ in range(100)]
        assert all(is_open(start, rules) for start in starts)
        lead = np.mean([start["counts"][ATTACKER] - start["counts"][DEFENDER] for start in starts])
        assert lead == pytest.approx(24 - 12 + level, abs=0.4)


def test_the_buffer_keeps_the_newest_samples():
    samples, buffer = np.zeros(25, SAMPLE), ReplayBuffer(10)
    samples["value"] = np.arange(25)
    for part in np.split(samples, [3, 18]):
        buffer.add(part)
    assert buffer.between(buffer.first, buffer.end)["value"].tolist() == list(range(15, 25))
    assert set(buffer.draw(200, 0.2, np.random.default_rng(0)).samples["value"]) == set(
        range(20, 25)
    )


def test_samples_of_format_1_get_back_their_games_moves_and_results():
    samples = self_play(Rules.load("brandubh"), "alphabeta", range(8), max_plies=40).samples
    old = samples.view(np.uint8).reshape(len(samples), -1)[:, :276].copy().ravel()
    found = upgrade_shard({"samples": old}, 100, 0.0)
    for name in set(SAMPLE.names) - {"game", "ending"}:
        np.testing.assert_array_equal(found[name], samples[name])
    np.testing.assert_array_equal(np.diff(found["game"]) != 0, np.diff(samples["game"]) != 0)
    assert found["game"][0] == -101 and set(found["result"]) >= {-1, 1}


def test_samples_of_format_2_tell_which_games_were_cut_off():
    samples = self_play(Rules.load("brandubh"), "alphabeta", range(16), max_plies=16).samples
    cut_off, samples["ending"] = samples["ending"] == TRUNCATED, 0
    found = upgrade_shard({"records": samples.view(np.uint8)}, 0, -0.5)
    assert 0 < cut_off.mean() < 1 and np.array_equal(found["ending"], cut_off * TRUNCATED)


@pytest.mark.parametrize("family", ["sparse", "general"])
def test_the_compiled_gradients_are_those_of_torch(family):
    variants = [Rules.load(name) for name in ("brandubh", "ard-ri")]
    samples = [self_play(rules, "mcts", range(8)).samples[:32] for rules in variants]
    samples[1]["variant"] = family == "general"
    samples = np.random.default_rng(0).permutation(np.concatenate(samples))
    settings = {"device": "cpu", "batch_size": len(samples), "policy_share": 0.5}
    recipe = make_recipe({"network": {"family": family}, "learner": settings})
    found = []
    for extra in (None, lambda step: 0 * step.values.sum()):  # a term of one's own needs torch
        learner = Learner(variants, recipe, 0, extra)
        losses = [learner.step(Drawn.of(samples), np.random.default_rng(n), 50, 0) for n in (0, 1)][
            1
        ]
        found.append((losses, {k: v for k, v in learner.state().items() if k.endswith("exp_avg")}))
    (quick_losses, quick), (plain_losses, plain) = found
    assert quick_losses | {"loss/extra": 0} == pytest.approx(plain_losses, rel=1e-3)
    assert len(plain) > 8
    for name, gradient in plain.items():  # each is the mean of a tensor's gradients
        assert np.linalg.norm(quick[name] - gradient) < 0.01 * np.linalg.norm(gradient)


def test_the_compiled_optimiser_steps_as_torch_does():
    found = []
    for kind in (Optimiser, KernelOptimiser):
        torch.manual_seed(0)
        network = torch.nn.Linear(5, 3)
        average = copy.deepcopy(network).requires_grad_(False)
        optimiser = kind(network, average, 0.2)
        for step in range(6):
            network(torch.randn(4, 5)).square().mean().backward()
            optimiser.step(0.1 / (1 + step), 0.3 * (step % 2))
            if step == 2:
                moments, optimiser = optimiser.moments(), kind(network, average, 0.2)
                optimiser.load_moments(copy.deepcopy(moments))
        found.append((network.state_dict(), average.state_dict(), optimiser.moments()))
    torch.testing.assert_close(*found)


def test_a_second_thread_changes_nothing_that_is_learned():
    rules = Rules.load("brandubh")
    samples = self_play(rules, "mcts", range(8)).samples
    recipe = make_recipe({"learner": {"device": "cpu", "batch_size": 32}})

    def draw(step):
        random = np.random.default_rng(step)
        return Drawn.of(random.choice(samples, 32)), random

    alone, helped = (
        list(Learner(rules, recipe, 0).steps(draw, range(3, 12), 0, threaded))
        for threaded in (False, True)
    )
    assert len(alone) == 9 and alone == helped
