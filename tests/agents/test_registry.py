"""A new search is one file and one line of the registry; and a network can be judged alone."""

import copy
import pickle
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from agents import AgentError, load_agent, registry
from agents.networks.samples import SAMPLE
from agents.search.base import SelfPlay
from agents.specs import parse_spec
from tafl_env import Game, Rules, engine
from tafl_env.core import decode_move
from tafl_env.encoding import move_to_action
from tests.agents.toy_search import ToySearch
from tests.support import made_up_model
from training import play_match
from training.selfplay.settings import SelfPlaySettings, Stage

RULES = Rules.load("brandubh")
ZEROS = "evaluator=tests.agents.toy_search:zeros"
ESCAPE = "/7/7/7/7/3t3/5t1/2K4/"  # the defenders win in one


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setitem(registry.KINDS, "toy", ToySearch())


def test_a_toy_search_has_specs_an_identity_and_matches(toy):
    spec = parse_spec("trained:looks=3,trust=0.5", RULES)
    assert spec.kind == "toy" and spec.identity["constants"] == {"trust": 0.5}
    with pytest.raises(AgentError, match="looks='0' should be a whole number"):
        parse_spec("toy:looks=0", RULES)
    assert play_match(RULES, "toy:looks=3", "random", 4, workers=1, progress=False).score > 0.7


def test_a_toy_search_plays_in_an_environment(toy):
    options = {"variant": "brandubh", "opponent": "toy:looks=2", "side": "defenders"}
    env = gymnasium.make_vec("tafl_env:Tafl-v0", num_envs=2, **options)
    env.reset(seed=0)
    assert [game.ply for game in env.unwrapped.get_attr("game")] == [1, 1]


@pytest.mark.parametrize("name", ["toy", "alphabeta", "mcts"])
def test_every_search_plays_self_play_a_few_plies_at_a_time(toy, name):
    play = SelfPlay(RULES, made_up_model(RULES), Stage("mcts", 4), SelfPlaySettings())
    table = SimpleNamespace(seed=1, position=engine.start_of(RULES), samples=np.zeros(9, SAMPLE))
    player, game = registry.search_of(name).self_player(play), Game(RULES)
    for until in (1, 1, 3):
        player([table], until)
        assert table.position["ply"] == np.count_nonzero(table.samples["played"]) == until
    for code in table.samples["played"][:3].tolist():
        game.play(decode_move(code))
    assert engine.position_of(game)["key"] == table.position["key"]


def wins(spec, seeds=20):
    """How often it takes the one escape."""
    games = [Game(RULES, ESCAPE, "defenders") for _ in range(seeds)]
    agent = load_agent(spec, RULES)
    for seed, game in enumerate(games):
        agent.reset(seed)
        game.play(agent.choose(game))
    return sum(bool(game.outcome) for game in games)


def test_without_tactics_the_rules_find_no_win_for_a_network():
    assert wins(f"mcts:{ZEROS},sims=1") == 20
    assert wins(f"mcts:{ZEROS},sims=1,tactics=0") < 8 and wins(f"policy:{ZEROS}") < 8
    assert wins(f"mcts:{ZEROS},sims=100,tactics=0") == 20  # it still sees a game that is over


def test_without_tactics_a_sparse_network_weighs_every_move():
    game = Game(RULES, ESCAPE, "attackers")
    listed = [len(load_agent(f"mcts:sims=50,tactics={t}", RULES).analyse(game, 99)) for t in (0, 1)]
    assert listed[0] == len(game.legal_moves())
    game = Game(RULES, ESCAPE, "defenders")
    assert len(load_agent("mcts:sims=50", RULES).analyse(game, 99)) < len(game.legal_moves())


def test_a_policy_plays_its_likeliest_legal_move():
    game = Game(RULES)
    highest = max(game.legal_moves(), key=lambda move: move_to_action(move, RULES))
    for slope, seed in ((1, 0), (2.5, 1)):
        agent = load_agent(f"policy:{ZEROS}(slope={slope}, value=0.5)", RULES, seed)
        assert agent.choose(game) == highest
        assert agent.analyse(game)[0].value == pytest.approx(0.5, abs=1e-3)


def test_a_sparse_policy_follows_the_priors_of_the_tree_search_and_can_be_copied():
    agent, game = load_agent("policy", RULES), Game(RULES)
    assert {found.move for found in agent.analyse(game, 999)} == set(game.legal_moves())
    twins = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    assert [twin.choose(game) for twin in twins] == [agent.choose(game)] * 2
    tree = load_agent("mcts:sims=1,tactics=0", RULES)
    tree.choose(game)
    edges = tree._tree.edges[: len(game.legal_moves())]
    priors = {decode_move(int(edge["move"])): edge["prior"] for edge in edges}
    assert priors[agent.choose(game)] > 0.94 * max(priors.values())  # the tree jitters its logits
