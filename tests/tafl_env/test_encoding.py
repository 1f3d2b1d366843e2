import random

import numpy as np
import pytest

from tafl_env import Game, IllegalMoveError, InputError, Rules, variant_names
from tafl_env.encoding import (
    action_count,
    action_mask,
    action_to_move,
    move_to_action,
    observation,
)

BRANDUBH = Rules.load("brandubh")


def marked(plane):
    return {f"{'abcdefghijk'[file]}{rank + 1}" for rank, file in np.argwhere(plane)}


@pytest.mark.parametrize(
    ("move", "index"),
    [("b3-b4", (0, 0)), ("b3-g3", (1, 4)), ("b3-b1", (2, 1)), ("b3-a3", (3, 0))],
)
def test_an_action_is_direction_distance_rank_file(move, index):
    action = np.ravel_multi_index((*index, 2, 1), (4, 6, 7, 7))
    assert move_to_action(move, BRANDUBH) == action
    assert str(action_to_move(action, BRANDUBH)) == move


@pytest.mark.bounds
@pytest.mark.parametrize("variant", ["brandubh", "alea-evangelii"])
def test_every_slide_on_the_board_has_one_action(variant):
    rules, slides = Rules.load(variant), 0
    for action in range(action_count(rules)):
        try:
            move = action_to_move(action, rules)
        except IllegalMoveError:
            continue
        assert move_to_action(move, rules) == action
        slides += 1
    assert slides == rules.size**2 * 2 * (rules.size - 1)


@pytest.mark.parametrize("action", [-1, 1176, 10**30, 1.0, "d1-d3", None, np.array([1, 2])])
def test_what_is_no_action_is_refused(action):
    with pytest.raises(InputError, match="action"):
        action_to_move(action, BRANDUBH)


@pytest.mark.parametrize("move", ["a1-b2", "a1-a1", "a1-a8", "z9-z1"])
def test_what_is_no_slide_has_no_action(move):
    with pytest.raises(IllegalMoveError, match="has no action"):
        move_to_action(move, BRANDUBH)


@pytest.mark.bounds
@pytest.mark.parametrize("variant", variant_names())
def test_mask_and_planes_follow_a_random_game(variant):
    game, chance = Game(Rules.load(variant)), random.Random(0)
    for _ in range(40):
        moves, planes = game.legal_moves(), observation(game)
        actions = sorted(move_to_action(move, game.rules) for move in moves)
        assert np.flatnonzero(action_mask(game)).tolist() == actions or game.outcome
        assert np.array_equal(planes[0] + 2 * planes[1] + 3 * planes[2], game.board)
        assert planes.min() == 0 and planes.max() == 1
        if moves:
            game.play(chance.choice(moves))


def test_a_finished_games_mask_keeps_a_masked_softmax_finite():
    game = Game(BRANDUBH)
    game.resign()
    assert action_mask(game).all()


def test_planes_of_the_special_squares():
    throne, goal, special = observation(Game(BRANDUBH))[3:6]
    assert marked(throne) == {"d4"}
    assert marked(goal) == marked(special) == {"a1", "a7", "g1", "g7"}
    planes = observation(Game(Rules.load("ashton")))
    assert planes[4].sum() == 32 and not planes[4, 1:-1, 1:-1].any()
    assert marked(planes[5]) == marked(planes[0])


def test_planes_of_turn_repetition_and_quiet_plies():
    game = Game(BRANDUBH)
    seen = []
    for move in ["d2-c2", "d5-c5", "c2-d2", "c5-d5"] * 2:
        game.play(move)
        planes = observation(game)[6:]
        assert (planes == planes[:, :1, :1]).all()
        seen.append(planes[:, 0, 0].tolist())
    assert seen[0] == pytest.approx([1, 0, 0.01, 0, 1])
    assert seen[3] == pytest.approx([0, 0.5, 0.04, 0, 1])
    assert seen[7] == pytest.approx([0, 1, 0.08, 0, 1])


def test_plane_of_the_warning():
    game = Game(Rules.load("ragnarr-7"), "/7/7/1tK4/7/7/7/5tt/", "attackers")
    assert not observation(game)[9].any()
    game.play("f7-d7")
    assert game.warned and observation(game)[9].all()
