import pickle

import gymnasium
import numpy as np
import pytest

from agents import AgentError, load_agent
from agents.mcts.kernels.tree import UNPROVEN
from agents.networks.planes.evaluators import first_positions, load_evaluator
from tafl_env import Game, Rules
from tests.own_networks import BATCHES
from tests.tafl_env.random_rules import random_game

RULES = Rules.load("brandubh")
MATERIAL = "mcts:evaluator=tests.own_networks:material"


def test_a_formula_finds_a_capture_with_its_leaves_in_batches():
    game = Game(RULES, "/3t3/3t3/1tT4/1tTKTtt/3T3/3t3/3t3/", "attackers")
    agent = load_agent(f"{MATERIAL},sims=400,exploration=2", RULES)
    BATCHES.clear()
    best = agent.analyse(game, 1)[0]
    assert len(game.copy().play(best.move)) == 1 and best.line[0] == best.move and best.visits > 50
    assert max(BATCHES) == 16 and np.mean(BATCHES) > 8 and sum(BATCHES) <= 401
    assert pickle.loads(pickle.dumps(agent)).choose(game) == best.move


@pytest.mark.parametrize("seed", range(6))
def test_batched_leaves_leave_a_tree_whose_sums_add_up(seed):
    for game in random_game(seed, plies=3):
        if game.outcome:
            break
        agent, before = load_agent(f"{MATERIAL},sims=150,batch=64", game.rules), game.position
        assert agent.choose(game) in game.legal_moves() and game.position == before
        state, nodes, edges = agent._tree.parts
        assert nodes[1]["visits"] == agent.simulations <= 151
        for node in nodes[1 : state["node_count"]]:
            children = edges["child"][node["first_edge"] :][: node["edge_count"]]
            below = nodes[children[children > 0]]
            if node["proof"] == UNPROVEN:
                assert node["edge_count"] and node["visits"] == 1 + below["visits"].sum()
                assert abs(node["total"] + below["total"].sum()) <= 1 + 1e-6


def test_an_evaluator_may_rule_actions_out_and_be_certain():
    agent = load_agent("mcts:evaluator=tests.own_networks:ruling_all_out,sims=20", RULES)
    assert all(-1 <= found.value <= 1 for found in agent.analyse(Game(RULES), 5))


def test_probabilities_are_not_taken_for_logits():
    plain, softmax = (
        load_evaluator(f"tests.agents.toy_search:zeros(slope=0.01, softmax={on})", RULES)
        for on in (False, True)
    )
    planes = first_positions(RULES, 2)
    assert np.ptp(plain(planes)[1] - softmax(planes)[1]) < 1e-4


def test_the_boards_of_a_vector_environment_share_the_evaluators_batches():
    options = {"variant": "brandubh", "opponent": f"{MATERIAL},sims=4", "side": "defenders"}
    env = gymnasium.make_vec("tafl_env:Tafl-v0", num_envs=6, **options)
    env.reset(seed=0)
    assert BATCHES[-1] == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("tests.own_networks:too_few", r"wrong shapes.*\(batch, 1176\)"),
        ("tests.own_networks:nothing", "returns a function"),
        ("tests.own_networks:Small", "failed: TypeError"),
        ("tests.own_networks:no_arguments", r"FACTORY\(rules\)"),
        ("tests.own_networks:nan_later,sims=99", "NaN or infinity in its values"),
        ("tests.own_networks:absent", "no function absent"),
        ("tests/own_networks.py", "evaluator=MODULE:FACTORY"),
        ("", "evaluator=MODULE:FACTORY"),
        ("tests.own_networks:material,model=shipped", "give one kind"),
        ("tests.own_networks:material,batch=0", "whole number above 0"),
    ],
)
def test_a_bad_evaluator_is_named_with_its_cure(options, message):
    with pytest.raises(AgentError, match=message):
        load_agent(f"mcts:evaluator={options}", RULES).choose(Game(RULES))
