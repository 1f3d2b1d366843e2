import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from tafl_env import IllegalMoveError, InputError, Outcome, Reason, Rules, Side
from tafl_env.encoding import move_to_action
from tafl_env.kernels.state import PLY_LIMIT

BRANDUBH = Rules.load("brandubh")
SHUFFLE = ["d2-c2", "d5-c5", "c2-d2", "c5-d5"]
ESCAPE = "/7/7/K6/7/7/3t3/3t3/"  # the king on a3 has two open roads


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def make(variant=BRANDUBH, **settings):
    return gymnasium.make("tafl_env:Tafl-v0", variant=variant, **settings)


def step(env, move):
    return env.step(move_to_action(move, BRANDUBH))


def first_move(game):
    return game.legal_moves()[0]


def random_episode(env, seed):
    env.action_space.seed(0)
    _, info = env.reset(seed=seed)
    while "outcome" not in info:
        *_, info = env.step(env.action_space.sample(info["action_mask"]))
    return env.unwrapped.game.moves


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {"variant": "copenhagen"},
        {"opponent": first_move, "side": "random"},
        {"opponent": "random", "side": "attackers"},
        {"opponent": "easy", "side": "defenders"},
    ],
)
def test_check_env(settings):
    check_env(make(**settings).unwrapped)


def test_environments_share_no_metadata():
    make().metadata["autoreset_mode"] = "written by SyncVectorEnv"
    assert "autoreset_mode" not in make().metadata


def test_the_mask_holds_the_legal_moves():
    env = make()
    _, info = env.reset()
    assert info["action_mask"].dtype == np.int8 and info["action_mask"].sum() == 40
    assert np.array_equal(info["action_mask"], env.unwrapped.action_masks())
    assert info["turn"] == Side.ATTACKERS and info["turn"] == 0 and "outcome" not in info


def test_a_win_rewards_the_mover():
    env = make()
    env.reset(options={"position": ESCAPE, "turn": "defenders"})
    _, reward, terminated, truncated, info = step(env, "a3-a1")
    assert (reward, terminated, truncated) == (1, True, False)
    assert info["outcome"] == Outcome(Side.DEFENDERS, Reason.KING_ESCAPED)
    assert (info["outcome"].winner, info["outcome"].reason) == ("defenders", "king escaped")
    assert f"{info['outcome']}" == "defenders win (king escaped)" and info["outcome"] == 4
    assert info["action_mask"].all()
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(("repetition", "last"), [("draw", 0), ("attackers-win", -1)])
def test_a_repetition_terminates(repetition, last):
    env = make(BRANDUBH.replace(repetition=repetition))
    env.reset()
    results = [step(env, move)[1:4] for move in SHUFFLE * 2]
    assert results == [(0, False, False)] * 7 + [(last, True, False)]


@pytest.mark.bounds
def test_the_ply_limit_truncates():
    env = make(BRANDUBH.replace(repetition="ignored", quiet_limit=0))
    env.reset()
    results = [step(env, move)[1:4] for move in SHUFFLE * (PLY_LIMIT // 4)]
    assert results == [(0, False, False)] * (PLY_LIMIT - 1) + [(0, False, True)]


@pytest.mark.parametrize("opponent", [None, first_move])
@pytest.mark.parametrize("action", [0, 1175], ids=["empty square", "off the board"])
def test_an_illegal_action_forfeits(action, opponent):
    env = make(opponent=opponent)
    before, _ = env.reset()
    after, reward, terminated, truncated, info = env.step(action)
    assert (reward, terminated, truncated) == (-1, True, False)
    assert info["outcome"] == Outcome(Side.DEFENDERS, Reason.FORFEIT)
    assert np.array_equal(before, after)


def test_what_is_no_action_is_an_error_and_loses_nothing():
    env = make()
    env.reset()
    with pytest.raises(InputError, match="from 0 to 1175"):
        env.unwrapped.step(1176)
    assert step(env, "d2-c2")[1:4] == (0, False, False)


def test_the_opponent_opens_and_replies():
    env = make(opponent=first_move, side="defenders")
    _, info = env.reset()
    assert (env.unwrapped.game.ply, info["turn"]) == (1, Side.DEFENDERS)
    *_, info = step(env, "d5-c5")
    assert (env.unwrapped.game.ply, info["turn"]) == (3, Side.DEFENDERS)


def test_the_opponents_win_is_the_callers_loss():
    env = make(opponent=lambda game: "a3-a1", side="attackers")
    env.reset(options={"position": ESCAPE})
    assert step(env, "d6-e6")[1:4] == (-1, True, False)
    with pytest.raises(InputError, match="first move ends the game"):
        env.reset(options={"position": ESCAPE, "turn": "defenders"})


def test_an_opponent_can_neither_cheat_nor_hand_over_its_turn():
    def meddler(game):
        game.undo()
        return "d2-c2"

    env = make(opponent=meddler)
    env.reset()
    with pytest.raises(IllegalMoveError, match="the opponent chose no legal move"):
        step(env, "d2-c2")
    assert env.unwrapped.game.ply == 1
    with pytest.raises(ResetNeeded):
        step(env, "d5-c5")


def test_the_seed_draws_the_side():
    env = make(opponent=first_move, side="random")
    sides = [env.reset(seed=seed)[1]["turn"] for seed in [*range(8)] * 2]
    assert set(sides) == {0, 1} and sides[:8] == sides[8:]


def test_the_seed_fixes_an_opponent_from_a_spec():
    env = make(opponent="random", side="defenders")
    assert random_episode(env, 1) == random_episode(env, 1) != random_episode(env, 2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variant": "brandhub"}, "did you mean"),
        ({"side": "white"}, "'defenders' or 'random'"),
        ({"opponent": 3}, "an opponent is"),
        ({"opponent": "eazy"}, "eazy"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        make(**settings)


def test_a_finished_position_is_no_start():
    with pytest.raises(InputError, match="finished game"):
        make().reset(options={"position": "/K6/7/7/7/7/3t3/3t3/"})


def test_an_unknown_option_is_refused():
    with pytest.raises(InputError, match="did you mean 'position'"):
        make().reset(options={"positions": [ESCAPE]})
    with pytest.raises(InputError, match="a record or a diagram"):
        make().reset(options={"position": [ESCAPE]})


def test_ansi():
    env = make(render_mode="ansi")
    env.reset()
    assert env.render() == f"{env.unwrapped.game}\nattackers to move\n"
    env.step(0)
    assert env.render().endswith("defenders win (forfeit)\n")


def test_rgb_array_follows_the_game():
    env = make(render_mode="rgb_array")
    env.reset()
    before = env.render()
    step(env, "d2-c2")
    assert before.shape == (512, 512, 3) and before.dtype == np.uint8
    assert not np.array_equal(before, env.render())


def test_human_mode_shows_every_ply(monkeypatch):
    shown = []
    monkeypatch.setattr("tafl_env.drawing.BoardWindow.show", lambda _, game: shown.append(game.ply))
    with make(render_mode="human", opponent=first_move) as env:
        env.reset()
        step(env, "d2-c2")
    assert shown == [0, 1, 2]


def test_the_environment_imports_nothing_heavy():
    script = (
        "import sys, gymnasium; gymnasium.make('tafl_env:Tafl-v0').reset();"
        "print(sorted({'agents', 'pettingzoo', 'pygame', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
