"""Opponents of the environments: compiled, batched, pooled, and the user's own."""

import copy
import pickle
import threading
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from agents import load_agent
from tafl_env import BatchedPolicy, Game, IllegalMoveError, InputError, OpponentPool, Rules, sb3_env
from tafl_env.encoding import action_mask, move_to_action
from tafl_env.envs.benchmark import random_actions

BRANDUBH = Rules.load("brandubh")
SEARCHES = ["easy", "alphabeta:depth=3", "trained:nodes=300", "trained:sims=20"]


def make(boards, opponent, side="defenders", **settings):
    return gymnasium.make_vec(
        "tafl_env:Tafl-v0", boards, variant=BRANDUBH, opponent=opponent, side=side, **settings
    )


def play(env, steps):
    """Always the first legal action. Returns each board's moves."""
    for _ in range(steps):
        env.step(env.unwrapped.action_masks().argmax(axis=-1))
    games = env.get_attr("game") if hasattr(env, "num_envs") else [env.unwrapped.game]
    return [tuple(map(str, game.moves)) for game in games]


class Counting:
    """Plays the next legal move each time that it is asked."""

    asked = 0

    def choose(self, game):
        self.asked += 1
        return game.legal_moves()[self.asked]


@pytest.mark.bounds
def test_random_is_uniform_over_the_legal_moves():
    env = make(2000, "random")
    env.reset(seed=0)
    counts = Counter(board.game.moves[0] for board in env.envs)
    assert counts.keys() == set(Game(BRANDUBH).legal_moves())
    assert sum((n - 50) ** 2 / 50 for n in counts.values()) < 73  # chi-squared, 39 d.f., 99.9%


@pytest.mark.parametrize("spec", ["random", *SEARCHES])
def test_a_board_depends_on_its_own_seed_alone(spec):
    many, one = make(6, spec), make(1, spec)
    many.reset(seed=10)
    games = play(many, 5)
    for board in (5, 2):
        one.reset(seed=10 + board)
        assert play(one, 5) == [games[board]]
    assert len(set(games)) > 1 or "sims" in spec


@pytest.mark.parametrize("spec", [*SEARCHES, "normal", "trained:time=0.01"])
def test_compiled_searches_take_a_win(spec):
    env = make(3, spec, "attackers")
    env.reset(seed=0, options={"position": "/7/7/K6/7/7/3t3/3t3/"})
    _, rewards, terminated, _, _ = env.step([move_to_action("d6-e6", BRANDUBH)] * 3)
    assert rewards.tolist() == [-1] * 3 and terminated.all()


def test_compiled_easy_opens_as_the_agent_does():
    """It mostly plays one of a few favourites, and now and then a loose move."""
    env, agent = make(300, "easy"), load_agent("easy", BRANDUBH)
    env.reset(seed=0)
    ours, theirs = Counter(game.moves[0] for game in env.get_attr("game")), Counter()
    for seed in range(300):
        agent.reset(seed)
        theirs[agent.choose(Game(BRANDUBH))] += 1
    favourites = [move for move, _ in theirs.most_common(8)]
    assert abs(sum(ours[move] - theirs[move] for move in favourites)) < 45
    assert abs(len(ours) - len(theirs)) < 10


def test_each_board_has_its_own_copy_of_an_object():
    player = Counting()
    env = make(3, player)
    env.reset()
    assert len(set(play(env, 2))) == 1 and player.asked == 0
    alone = gymnasium.make("Tafl-v0", variant=BRANDUBH, opponent=player, side="defenders")
    alone.reset()
    assert play(alone, 2) == play(env, 0)[:1] and player.asked == 3


def test_an_object_that_cannot_be_copied_is_shared_with_a_warning():
    player = Counting()
    player.lock = threading.Lock()
    with pytest.warns(UserWarning, match="all boards share it"):
        make(3, player).reset()
    assert player.asked == 3


@pytest.mark.parametrize("vector", [False, True])
@pytest.mark.parametrize(
    "opponent",
    [
        None,
        "random",
        "easy",
        "trained:nodes=300",
        "trained:sims=20",
        Counting(),
        lambda game: game.legal_moves()[-1],
        [BatchedPolicy(lambda _, masks: 0.0 * masks), "random"],
    ],
    ids=lambda opponent: opponent if isinstance(opponent, str) else type(opponent).__name__,
)
def test_a_pickled_environment_plays_on(opponent, vector):
    settings = {"variant": BRANDUBH, "opponent": opponent, "side": "defenders"}
    env = make(3, opponent) if vector else gymnasium.make("Tafl-v0", **settings)
    env.reset(seed=0)
    before = play(env, 1)
    twins = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    assert [play(twin, 0) for twin in twins] == [before] * 2
    after = [play(each, 2) for each in (*twins, env)]
    assert before != after[0] == after[1]
    # The search of a single board remembers earlier moves, and its copy does not.
    assert after[0] == after[2] or (not vector and opponent in SEARCHES)


def test_a_batched_policy_is_asked_once_a_step():
    shapes = []

    def last_action(observations, masks):
        shapes.append(observations.shape)
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)

    env = make(5, BatchedPolicy(last_action))
    env.reset()
    highest = max(Game(BRANDUBH).legal_moves(), key=lambda move: move_to_action(move, BRANDUBH))
    assert {moves[0] for moves in play(env, 1)} == {str(highest)}
    assert shapes == [(5, 11, 7, 7)] * 2


@pytest.mark.bounds
@pytest.mark.parametrize("form", ["logits", "probabilities", "masked probabilities"])
def test_logits_or_probabilities_are_sampled_among_the_legal_actions(form):
    row = np.full(1176, -np.inf)
    row[[move_to_action(move, BRANDUBH) for move in ("d2-c2", "d2-e2", "a1-a2")]] = np.log(
        [3, 1, 9]
    )
    if form != "logits":
        row = np.exp(row) / 13 * (action_mask(Game(BRANDUBH)) if "masked" in form else 1)
    env = make(1000, BatchedPolicy(lambda _, masks: np.broadcast_to(row, masks.shape)))
    env.reset(seed=0)
    counts = Counter(play(env, 0))
    assert counts.keys() == {("d2-c2",), ("d2-e2",)} and 700 < counts["d2-c2",] < 800


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (np.zeros(2), InputError, "returns 2 whole numbers"),
        ([0, 0], IllegalMoveError, "action 0 is not in its mask"),
        ([353, 10**6], IllegalMoveError, "action 1000000"),
        (np.full((2, 1176), np.nan), InputError, "NaN"),
    ],
)
def test_a_bad_answer_stops_the_episodes(answer, error, message):
    env = make(2, BatchedPolicy(lambda *_: answer))
    with pytest.raises(error, match=message):
        env.reset()
    with pytest.raises(ResetNeeded):
        env.step([0, 0])


def test_a_pool_draws_by_weight_and_follows_changes():
    def playing(move):
        return lambda game: move

    pool = OpponentPool([playing("d2-c2")], keep=2)
    pool.add(playing("d2-e2"), weight=3)
    env = make(400, pool)
    drawn = env.reset(seed=0)[1]["opponent"]
    assert play(env, 0) == [[("d2-c2",), ("d2-e2",)][number] for number in drawn]
    assert 0.68 < drawn.mean() < 0.82
    assert pool.add("random") == 2
    pool.weights[1] = 0
    mixed = env.reset(options={"reset_mask": drawn == 1})[1]["opponent"]
    assert np.array_equal(mixed, 2 * drawn)
    pool.weights[2] = 0
    with pytest.raises(InputError, match="not all 0"):
        env.reset()


def test_a_first_move_that_ends_the_game_is_an_error():
    with pytest.raises(InputError, match="first move ends the game"):
        make(2, "easy", "attackers").reset(
            options={"position": "/7/7/K6/7/7/3t3/3t3/", "turn": "defenders"}
        )


def test_the_sb3_environment_equals_sb3s_own():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    settings = {"variant": BRANDUBH, "side": "random"}
    settings["opponent"] = BatchedPolicy(lambda _, masks: 0.0 * masks)
    ours = sb3_env(4, **settings)
    theirs = vec_env.DummyVecEnv([lambda: gymnasium.make("Tafl-v0", **settings)] * 4)
    for env in (ours, theirs):
        env.seed(3)
        env.set_options([{}, {}, {"turn": "defenders"}, {}])
    assert np.array_equal(ours.reset(), theirs.reset())
    assert ours.has_attr("action_masks") and not ours.has_attr("nothing")
    chance, episodes = np.random.default_rng(0), 0
    for _ in range(80):
        masks = np.stack(ours.env_method("action_masks"))
        assert np.array_equal(masks, theirs.env_method("action_masks"))
        actions = random_actions(masks, chance)
        result, expected = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, result[:3], expected[:3]))
        for board in np.flatnonzero(result[2]):
            info, wanted = result[3][board], expected[3][board]
            assert all(np.array_equal(info[key], value) for key, value in wanted.items())
            assert info["episode"]["r"] == result[1][board]
            episodes += 1
    assert episodes > 2
