import pytest
from pettingzoo.test import api_test, seed_test

from tafl_env import Rules, aec_env
from tafl_env.encoding import move_to_action
from tafl_env.kernels.state import PLY_LIMIT

BRANDUBH = Rules.load("brandubh")


def farewells(env):
    """Each agent's last reward, termination and truncation."""
    results = {}
    for agent in env.agent_iter():
        results[agent] = env.last()[1:4]
        env.step(None)
    return results


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice, such as to name agents "player_0"
@pytest.mark.parametrize("variant", ["brandubh", "tablut", "copenhagen"])
def test_pettingzoo_checks(variant):
    api_test(aec_env(variant=variant), num_cycles=300)
    seed_test(lambda: aec_env(variant=variant), num_cycles=100)


def test_only_the_side_to_move_has_legal_actions():
    env = aec_env("tablut")
    env.reset()
    assert env.agent_selection == "defenders"
    assert env.observe("defenders")["action_mask"].sum() == 56
    assert not env.observe("attackers")["action_mask"].any()


def test_both_agents_hear_of_a_win():
    env = aec_env("brandubh")
    env.reset(options={"position": "/7/7/K6/7/7/3t3/3t3/", "turn": "defenders"})
    env.step(move_to_action("a3-a1", BRANDUBH))
    assert farewells(env) == {"attackers": (-1, True, False), "defenders": (1, True, False)}


def test_an_illegal_action_forfeits():
    env = aec_env("brandubh")
    env.reset()
    env.step(0)
    assert farewells(env) == {"attackers": (-1, True, False), "defenders": (1, True, False)}


def test_the_ply_limit_truncates():
    env = aec_env(BRANDUBH.replace(repetition="ignored", quiet_limit=0))
    env.reset()
    for move in ["d2-c2", "d5-c5", "c2-d2", "c5-d5"] * (PLY_LIMIT // 4):
        env.step(move_to_action(move, BRANDUBH))
    assert farewells(env) == {"attackers": (0, False, True), "defenders": (0, False, True)}
