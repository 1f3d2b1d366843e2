from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from tafl_env import BatchedPolicy, Game, InputError, Outcome, Reason, Rules, Side, States
from tafl_env.encoding import OutcomeCode, move_to_action
from tafl_env.envs.benchmark import environment_speeds, random_actions
from tafl_env.envs.vector import TaflVectorEnv
from tafl_env.kernels.state import PLY_LIMIT

BRANDUBH = Rules.load("brandubh")
OPENING = move_to_action("d2-c2", BRANDUBH)


def make(boards=2, variant=BRANDUBH, **settings):
    return gymnasium.make_vec("tafl_env:Tafl-v0", boards, variant=variant, **settings)


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in ours if not key.startswith("_")):
        present = theirs[f"_{key}"]
        assert np.array_equal(ours[f"_{key}"], present)
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        else:
            assert ours[key].dtype == theirs[key].dtype or key == "final_obs"
            assert ours[key].dtype.kind in "if"  # as wrappers for torch need
            assert all(map(np.array_equal, ours[key][present], theirs[key][present]))


@pytest.mark.bounds
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("variant", "opponent"),
    [
        *((name, None) for name in ["brandubh", "ragnarr-7", "ashton", "alea-evangelii"]),
        ("brandubh", [lambda game: game.legal_moves()[-1], BatchedPolicy(lambda _, m: 0.0 * m)]),
    ],
)
def test_it_equals_sync_vector_env(variant, opponent, mode):
    both = partial(make, 6, variant, opponent=opponent, side="random")
    ours = both(autoreset_mode=mode)
    theirs = both(vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert isinstance(ours, TaflVectorEnv)
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    chance, reasons = np.random.default_rng(0), set()
    result, expected = ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(150):
        for array, reference in zip(result[:-1], expected[:-1], strict=True):
            assert array.dtype == reference.dtype and np.array_equal(array, reference)
        assert_same_infos(result[-1], expected[-1])
        info = result[-1]
        outcomes = info.get("final_info", info).get("outcome", [])
        reasons |= {OutcomeCode(outcome).reason for outcome in outcomes if outcome}
        if mode is AutoresetMode.DISABLED and "outcome" in info:
            restarted = ours.reset(options={"reset_mask": info["_outcome"]})[0]
            assert np.array_equal(
                restarted, theirs.reset(options={"reset_mask": info["_outcome"]})[0]
            )
        actions = random_actions(ours.action_masks(), chance)
        if chance.random() < 0.2:
            actions[0] = chance.integers(ours.single_action_space.n)
        result, expected = ours.step(actions), theirs.step(actions)
    assert Reason.FORFEIT in reasons
    assert len(reasons) > 1 or variant == "alea-evangelii"


@pytest.mark.bounds
@pytest.mark.parametrize(("asked", "limit"), [(8, 8), (None, PLY_LIMIT), (10**30, PLY_LIMIT)])
def test_limits_truncate(asked, limit):
    env = make(1, BRANDUBH.replace(repetition="ignored", quiet_limit=0), max_episode_steps=asked)
    start, _ = env.reset()
    shuffle = [move_to_action(move, BRANDUBH) for move in ["d2-c2", "d5-c5", "c2-d2", "c5-d5"]]
    flags = [np.ravel(env.step([action])[1:4]).tolist() for action in shuffle * (limit // 4)]
    assert flags == [[0, 0, 0]] * (limit - 1) + [[0, 0, 1]]
    assert np.array_equal(env.step([OPENING])[0], start)


def test_a_position_lasts_one_episode_and_wrappers_work():
    env = RecordEpisodeStatistics(make())
    start, _ = env.reset()
    env.reset(options={"position": "/7/7/K6/7/7/3t3/3t3/", "turn": "defenders"})
    *_, info = env.step([move_to_action("a3-a1", BRANDUBH), 0])
    assert info["episode"]["r"].tolist() == [1, -1]
    assert list(map(OutcomeCode, info["outcome"])) == [
        Outcome(Side.DEFENDERS, Reason.KING_ESCAPED),
        Outcome(Side.ATTACKERS, Reason.FORFEIT),
    ]
    assert np.array_equal(env.step([0, 0])[0], start)


ESCAPE = "/7/7/K6/7/7/3t3/3t3/"


@pytest.mark.parametrize(
    "options",
    [
        {"position": [ESCAPE, None], "turn": ["defenders", None]},
        {"position": np.array([ESCAPE, BRANDUBH.layout]), "turn": ("defenders", "attackers")},
        [{"position": ESCAPE, "turn": "defenders"}, None],
        {"states": States.from_games([Game(BRANDUBH, ESCAPE, "defenders"), Game(BRANDUBH)])},
    ],
)
def test_each_board_starts_from_its_own_position(options):
    env = make()
    env.reset(options=options)
    starts = [game.start for game in env.get_attr("game")]
    assert starts == [(ESCAPE, "defenders"), (BRANDUBH.layout, "attackers")]
    _, rewards, _, _, info = env.step([move_to_action("a3-a1", BRANDUBH), OPENING])
    assert rewards.tolist() == [1, 0] and info["action_mask"][0].all()
    assert env.states.finished.tolist() == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positions": [ESCAPE] * 2}, "did you mean 'position'"),
        ([{"side": "defenders"}] * 2, "no option 'side'"),
        ({"position": [ESCAPE]}, "expected 2 values for position"),
        ({"position": [ESCAPE, "/K6/7/7/7/7/3t3/3t3/"]}, "finished game"),
        ({"states": States.start("magpie", 2)}, "not magpie"),
        ({"states": States.start(BRANDUBH, 2), "turn": "defenders"}, "no position or turn"),
        (ESCAPE, "are a dict"),
    ],
)
def test_bad_options_move_no_board(options, message):
    env = make()
    env.reset()
    env.step([OPENING] * 2)
    with pytest.raises(InputError, match=message):
        env.reset(options=options)
    assert env.states.plies.tolist() == [1, 1]


def test_a_board_goes_on_from_a_game_that_is_set():
    env, game = make(opponent="alphabeta:depth=2", side="attackers"), Game(BRANDUBH, ESCAPE)
    env.reset(seed=0)
    env.step([OPENING] * 2)
    game.play("d6-e6")
    game.play("a3-a4")
    env.set_attr("game", [game, Game(BRANDUBH, turn="defenders")])
    rewards = env.step([move_to_action(move, BRANDUBH) for move in ("e6-d6", "d5-c5")])[1]
    assert rewards.tolist() == [-1, 0] and game.ply == 2
    assert [game.ply for game in env.get_attr("game")] == [4, 2]
    with pytest.raises(InputError, match="cannot change"):
        env.set_attr("rules", Rules.load("magpie"))


def test_results_are_fresh_and_actions_untouched():
    env = make()
    before, info = env.reset()
    kept, actions = (before.copy(), info["action_mask"].copy()), np.array([OPENING, 0])
    env.step(actions)
    env.step(actions)
    assert np.array_equal(before, kept[0]) and np.array_equal(info["action_mask"], kept[1])
    assert actions.tolist() == [OPENING, 0]


@pytest.mark.bounds
@pytest.mark.parametrize("actions", [[0], [[0, 0]], [0.0, 1.0], [0, -1], [0, 1176], None, "ab"])
def test_bad_actions_move_no_board(actions):
    env = make()
    env.reset()
    with pytest.raises(InputError, match="actions"):
        env.step(actions)
    assert env.step([OPENING, OPENING])[-1]["turn"].tolist() == [1, 1]


def test_boards_must_be_started():
    env = make()
    with pytest.raises(ResetNeeded):
        env.step([0, 0])
    with pytest.raises(ResetNeeded):
        env.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(InputError, match="2 booleans"):
        env.reset(options={"reset_mask": np.array([True])})


@pytest.mark.parametrize(
    "settings", [{"boards": 0}, {"boards": 10**6}, {"max_episode_steps": 0}, {"side": "white"}]
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=", not "):
        make(**settings)


def test_an_opponent_and_a_render_mode():
    env = make(opponent=lambda game: game.legal_moves()[0], side="defenders", render_mode="ansi")
    _, info = env.reset(seed=0)
    assert np.array_equal(env.action_masks(), info["action_mask"])
    assert [frame.splitlines()[-1] for frame in env.render()] == ["defenders to move"] * 2


def test_the_options_of_make_are_taken():
    env = make(disable_env_checker=True, max_episode_steps=-1, autoreset_mode="same_step")
    assert env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert make().metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    env = make(render_mode="ansi_list", opponent="random")
    env.reset()
    env.step([OPENING] * 2)
    assert [len(frames) for frames in env.render()] == [2, 2]


def test_the_step_limit_counts_the_callers_moves():
    env = make(opponent="random", side="defenders", max_episode_steps=2)
    _, info = env.reset(seed=0)
    for last in (False, True):
        *_, truncated, info = env.step(info["action_mask"].argmax(axis=1))
        assert truncated.tolist() == [last] * 2
    assert [game.ply for game in env.get_attr("game")] == [5, 5]


def test_call_and_get_attr_reach_each_board():
    env = make()
    env.reset(options={"turn": "defenders"})
    _, _, _, _, info = env.step([move_to_action("d5-c5", BRANDUBH), 0])
    first, second = env.get_attr("game")
    assert (str(first.moves[0]), first.start[1]) == ("d5-c5", Side.DEFENDERS)
    assert second.outcome == Outcome(Side.ATTACKERS, Reason.FORFEIT)
    first.undo()
    assert np.array_equal(env.call("action_masks"), info["action_mask"])
    env.set_attr("label", ["a", "b"])
    assert env.get_attr("label") == ("a", "b") and env.get_attr("rules") == (BRANDUBH,) * 2
    with pytest.raises(AttributeError):
        env.get_attr("nothing")


def test_the_benchmark_chooses_legal_actions():
    masks, chance = np.array([[0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0]]), np.random.default_rng(0)
    assert {tuple(random_actions(masks, chance)) for _ in range(20)} == {(1, 0, 2), (3, 0, 2)}


def test_the_benchmark_measures_every_kind():
    speeds = environment_speeds(BRANDUBH, boards=4, seconds=0.01)
    assert list(speeds) == [
        "single",
        "sync_vector",
        "compiled_vector",
        "vector_random",
        "vector_easy",
        "wide_vector",
        "states",
        "state_bytes",
    ]
    assert min(speeds.values()) > 0
