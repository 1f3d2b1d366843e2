"""The graded opponents."""

from collections import Counter

import pytest

from agents import AgentError, load_agent
from agents.alphabeta.levels import LEVEL_CONSTANTS, LEVELS
from agents.models.choosing import FROZEN
from agents.search.constants import CONSTANTS
from agents.specs import parse_spec
from tafl_env import Game, Rules

BRANDUBH = Rules.load("brandubh")


@pytest.mark.parametrize("number", LEVELS)
def test_a_level_repeats_its_moves_for_a_seed(number):
    for rules in (BRANDUBH, BRANDUBH.replace(king_range=1))[: 1 if number > 10 else 2]:
        agent, games = load_agent(f"level:{number}", rules, seed=3), []
        for _ in range(2):
            games.append(game := Game(rules))
            while game.ply < (1 if number > 10 else 6) and not game.outcome:
                game.play(agent.choose(game))
            agent.reset(3)
        assert games[0].moves == games[1].moves


def blocks(spec, position, trials=150):
    """How often the attackers close the king's one road."""
    agent, closed = load_agent(spec, BRANDUBH), Counter()
    for _ in range(trials):
        game = Game(BRANDUBH, position, "attackers")
        game.play(agent.choose(game))
        closed[not game.open_roads()] += 1
    return closed[True] / trials


def test_a_higher_level_overlooks_an_open_road_less_often():
    shares = [blocks(f"level:{n}", "/3Kt2/7/7/1t5/7/5t1/7/") for n in (1, 3, 7)]
    assert shares[0] < shares[1] < shares[2] and shares[0] < 0.6 and shares[2] > 0.9


def test_the_lowest_level_takes_a_win_in_one():
    agent = load_agent("level:1", BRANDUBH)
    game = Game(BRANDUBH, "/3Kt2/7/7/1t5/7/5t1/7/", "defenders")
    assert {str(agent.choose(game)) for _ in range(30)} == {"d1-a1"}


@pytest.mark.parametrize("text", ["level", "level:0", "level:13", "level:2.5", "level:3,time=1"])
def test_a_bad_level_is_told_the_range(text):
    with pytest.raises(AgentError, match="level:1 to level:12"):
        load_agent(text, BRANDUBH)


@pytest.mark.parametrize(
    ("variant", "model"),
    [
        *((name, name) for name in ("copenhagen", "tablut", "hnefatafl", "brandubh")),
        ("brandubh-2", "general-7"),
        ("fetlar", "general-11"),
    ],
)
def test_a_level_plays_a_frozen_model_and_search_whatever_is_shipped(variant, model):
    rules, frozen = Rules.load(variant), FROZEN / f"{model}.safetensors"
    constants = ",".join(f"{name}={value}" for name, value in LEVEL_CONSTANTS.items())
    same = f"trained:model={frozen},nodes={LEVELS[10].nodes_on(rules.size)},{constants}"
    assert parse_spec("level:10", rules).identity == parse_spec(same, rules).identity
    assert LEVEL_CONSTANTS.keys() == CONSTANTS["alphabeta"].keys()
