"""`States` agrees with `Game`, and nothing that happens to one batch changes another."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tafl_env import Game, InputError, Move, Outcome, Reason, Rules, Side, States
from tafl_env.encoding import action_mask, move_to_action, observation
from tafl_env.envs.benchmark import random_actions, state_bytes
from tafl_env.envs.common import reward_for
from tafl_env.states import forest
from tafl_env.states.batches import SCRATCH
from tests.tafl_env.random_rules import random_rules

BRANDUBH = Rules.load("brandubh")
SHUFFLE = [move_to_action(move, BRANDUBH) for move in ("d2-c2", "d5-c5", "c2-d2", "c5-d5")]


def assert_agree(states, games):
    assert np.array_equal(states.observations(), [observation(game) for game in games])
    assert np.array_equal(states.masks(), [action_mask(game) for game in games])
    assert states.finished.tolist() == [game.outcome is not None for game in games]
    assert states.turns.tolist() == [game.turn == "defenders" for game in games]
    assert states.plies.tolist() == [game.ply for game in games]


def assert_same_games(states, games):
    for row, game in enumerate(games):
        own = states.game(row)
        assert (own.start, own.moves, own.outcome) == (game.start, game.moves, game.outcome)


def fickle_move(game, chance):
    """Often the last move backwards, so that positions repeat."""
    moves = game.legal_moves()
    back = Move(*game.moves[-2][::-1]) if game.ply > 1 else None
    return back if back in moves and chance.random() < 0.7 else moves[chance.integers(len(moves))]


@pytest.mark.bounds
def test_a_branching_batch_agrees_with_games():
    named = [Rules.load(name) for name in ("copenhagen", "ragnarr-7", "ashton", "brandubh-2")]
    chance, reasons = np.random.default_rng(0), set()
    for rules in [*named, *map(random_rules, range(40))]:
        states, games, keys = States.start(rules, 5), [Game(rules)] * 5, set()
        for ply in range(25):
            picks = chance.integers(5, size=5)
            games, actions, rewards = [games[pick].copy() for pick in picks], [0] * 5, [0] * 5
            for row, game in enumerate(games):
                if not game.outcome:
                    mover, move = game.turn, fickle_move(game, chance)
                    game.play(move)
                    actions[row] = move_to_action(move, rules)
                    rewards[row] = reward_for(mover, game.outcome)
            states = states[picks].step(actions)
            assert_agree(states, games)
            assert states.rewards.tolist() == rewards
            keys |= {(g.position, g.turn, key) for g, key in zip(games, states.keys, strict=True)}
            if ply in (6, 13):
                states = (
                    States.from_games(games) if ply == 6 else pickle.loads(pickle.dumps(states))
                )
        assert_same_games(states, games)
        assert len(keys) == len({entry[:2] for entry in keys}) == len({entry[2] for entry in keys})
        reasons |= {game.outcome.reason for game in games if game.outcome}
    assert reasons >= {Reason.REPETITION, Reason.QUIET_LIMIT, Reason.KING_ESCAPED}


@pytest.mark.bounds
def test_a_repetition_is_seen_across_any_distance_and_the_ply_limit_truncates():
    states = States.start(BRANDUBH.replace(quiet_limit=0, repetition_count=200), 1)
    for action in SHUFFLE * 199:
        assert not states.finished[0]
        states = states.step([action])
    assert states.game(0).outcome == Outcome(None, Reason.REPETITION) and states.finished[0]
    states = States.start(BRANDUBH.replace(quiet_limit=0, repetition="ignored"), 1)
    for action in SHUFFLE * 1001:
        states = states.step([action])
    assert states.truncated[0] and states.game(0).ply == 4000


def test_an_illegal_action_forfeits_and_a_finished_game_stays():
    lost = States.start(BRANDUBH, 2).step([0, SHUFFLE[0]])
    assert lost.rewards.tolist() == [-1, 0] and lost.masks()[0].all()
    later = lost.step([SHUFFLE[0], SHUFFLE[1]])
    assert later.rewards.tolist() == [0, 0] and later.plies.tolist() == [0, 2]
    assert later.game(0).outcome == Outcome(Side.DEFENDERS, Reason.FORFEIT)


def test_games_come_in_with_their_starts_and_their_endings():
    games = [Game(BRANDUBH, "/7/7/K6/7/7/3t3/3t3/", "defenders"), Game(BRANDUBH, turn="defenders")]
    games[0].play("a3-a1")
    games[1].resign()
    states = States.from_games(games)
    assert_agree(states, games)
    assert_same_games(states, games)
    assert states.rewards.tolist() == [1, 0]


def test_indexing_copies_and_only_assignment_changes_a_batch():
    states = States.start(BRANDUBH, 3)
    children, twin = states.step([SHUFFLE[0]] * 3), copy.copy(states)
    states[:2][0] = children[0]
    states.keys[:], states.plies[:] = 0, 9
    assert states.plies.tolist() == [0, 0, 0] and states.keys.dtype == np.uint64
    states[np.array([False, True, True])] = children[-1]
    assert States.concatenate([states[::-1], twin[0]]).plies.tolist() == [1, 1, 0, 0]
    assert twin.plies.tolist() == [0, 0, 0] and len(list(twin)) == 3
    nothing = states[[]].step([])
    assert nothing.observations().shape == (0, 11, 7, 7) and len(nothing.keys) == 0


@pytest.mark.bounds
def test_history_is_reused_once_no_state_needs_it_and_never_before():
    def wander(seed):
        chance, states = np.random.default_rng(seed), States.start(BRANDUBH, 16)
        for _ in range(12):
            states = states.step(random_actions(states.masks(), chance))
        games, actions = [states.game(row) for row in range(16)], states.masks().argmax(axis=1)
        picks = np.arange(4096) % 16
        for _ in range(len(forest.FOREST.nodes) // 4096 + 1):
            states[picks].step(actions[picks])
        assert_same_games(states, games)

    wander(0)
    size = len(forest.FOREST.nodes)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(wander, range(3)))
    assert len(forest.FOREST.nodes) < 1.5 * size


def test_a_state_takes_about_a_kilobyte():
    assert 800 < state_bytes(Rules.load("copenhagen"), 1000) < 1100


def test_a_fort_is_seen_after_floods_on_a_larger_board():
    SCRATCH.position["flood"][8] = SCRATCH.position["reached"][8] = 0xFE
    fort = "/3t3/7/t5t/3TT2/2T2T1/T2T1T1/1T1TKT1/"
    states = States.from_games([Game(BRANDUBH.replace(exit_fort=True), fort, "defenders")])
    assert states.step([move_to_action("a6-b6", BRANDUBH)]).rewards.tolist() == [1]


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda states: states.step([0]), "expected 2 actions"),
        (lambda states: states.step([0.0, 1.0]), "whole numbers"),
        (lambda states: states.step([0, 1176]), "from 0 to 1175"),
        (lambda states: states.game([0]), "one whole number"),
        (lambda states: states.start(BRANDUBH, 10**12), "from 0 to"),
        (lambda states: states.from_games([]), "one Game or more"),
        (lambda states: states.from_games([Game(BRANDUBH), Game("tablut")]), "one set of rules"),
        (lambda states: states.__setitem__(0, States.start("magpie", 1)), "one set of rules"),
        (lambda states: states.__setitem__(0, states), "States of 1"),
    ],
)
def test_bad_input(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(States.start(BRANDUBH, 2))
