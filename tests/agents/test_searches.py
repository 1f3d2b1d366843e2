"""What both searches owe their callers, on every variant and on random rules."""

import math
import threading
import time
from dataclasses import replace

import pytest

from agents import AgentError, load_agent
from agents.alphabeta.agent import AlphaBeta
from agents.mcts.agent import Mcts
from agents.models import Model, Style
from tafl_env import Game, IllegalMoveError, Reason, Rules, Side, variant_names
from tests.support import made_up_model
from tests.tafl_env.random_rules import random_game, random_rules

BRANDUBH = Rules.load("brandubh")
SEARCHES = {
    "classic": lambda rules, budget: AlphaBeta(rules, nodes=budget),
    "learned": lambda rules, budget: AlphaBeta(rules, model=made_up_model(rules), nodes=budget),
    "mcts": lambda rules, budget: Mcts(rules, model=made_up_model(rules), sims=budget),
}
each_search = pytest.mark.parametrize("build", SEARCHES.values(), ids=SEARCHES)


def wins(game, move):
    """Whether a move wins on the board. A repetition is found by search, not by a shortcut."""
    mover = game.turn
    game.play(move)
    outcome = game.outcome
    game.undo()
    return bool(outcome) and outcome.winner is mover and outcome.reason is not Reason.REPETITION


@pytest.mark.bounds
@each_search
def test_moves_are_legal_and_a_win_in_one_is_taken_under_random_rules(build):
    chances = 0
    for seed in range(40):
        agent = build(random_rules(seed), 400)
        for game in random_game(seed, plies=12):
            if game.outcome:
                break
            before = game.position, game.moves
            move = agent.choose(game)
            assert move in game.legal_moves() and (game.position, game.moves) == before
            escapes = game.turn is Side.DEFENDERS and game.open_roads()
            if escapes or (game.turn is Side.ATTACKERS and game.king_in_danger()):
                chances += 1
                assert wins(game, move), (seed, game)
    assert chances > 20


@pytest.mark.bounds
@pytest.mark.parametrize("name", variant_names())
def test_the_searches_play_every_variant(name):
    rules = Rules.load(name)
    game, agents = Game(rules), [build(rules, 60) for build in SEARCHES.values()]
    while not game.outcome and game.ply < 45:
        move = agents[game.ply % 3].choose(game)
        assert move in game.legal_moves()
        game.play(move)


@pytest.mark.bounds
@each_search
def test_a_search_stays_in_bounds_at_the_ply_limit(build):
    rules = BRANDUBH.replace(repetition="ignored", quiet_limit=0)
    game, agent = Game(rules), build(rules, 3000)
    for _ in range(999):
        for move in ("d2-c2", "d3-e3", "c2-d2", "e3-d3"):
            game.play(move)
    while not game.outcome:
        game.play(agent.choose(game))
    assert game.outcome.truncated


@each_search
def test_an_open_road_is_blocked(build):
    game = Game(BRANDUBH, "/2K1t2/7/7/1t5/7/5t1/7/", "attackers")
    assert str(build(BRANDUBH, 300).choose(game)) == "b4-b1"


@each_search
def test_a_forced_escape_is_found_and_valued_as_won(build):
    game = Game(BRANDUBH, "/7/7/2K4/7/4t2/5t1/7/", "defenders")
    best = build(BRANDUBH, 3000).analyse(game, 2)[0]
    game.play(best.move)
    assert len(game.open_roads()) == 2 and best.value == pytest.approx(1)


@each_search
@pytest.mark.parametrize(("rule", "repeats"), [("mover-wins", True), ("mover-loses", False)])
def test_repetition_is_seen(build, rule, repeats):
    rules = BRANDUBH.replace(repetition=rule, repetition_count=2)
    game = Game(rules)
    for move in ("d2-c2", "d3-e3", "c2-d2"):
        game.play(move)
    assert (str(build(rules, 4000).choose(game)) == "e3-d3") is repeats


@each_search
def test_a_search_can_be_stopped_from_another_thread(build):
    rules = Rules.load("hnefatafl")
    agent, game, moves = build(rules, 10**6), Game(rules), []
    if isinstance(agent, AlphaBeta):
        agent._search["max_nodes"] = 10**15
    thread = threading.Thread(target=lambda: moves.append(agent.choose(game)), daemon=True)
    thread.start()
    while thread.is_alive():
        agent.stop()
        time.sleep(0.01)
    assert moves[0] in game.legal_moves()
    assert (agent.simulations if isinstance(agent, Mcts) else agent.nodes) < 10**6


@each_search
def test_a_seed_repeats_a_game_and_others_vary_it(build):
    agent = build(BRANDUBH, 200)

    def play(seed):
        agent.reset(seed)
        game = Game(BRANDUBH)
        while game.ply < 10 and not game.outcome:
            game.play(agent.choose(game))
        return tuple(game.moves)

    assert play(1) == play(1)
    assert len({play(seed) for seed in range(8)}) > 1


def test_mcts_keeps_its_tree_between_moves():
    agent, game = SEARCHES["mcts"](BRANDUBH, 2000), Game(BRANDUBH)
    game.play(agent.choose(game))
    agent.choose(game)
    tree = agent._tree
    assert tree.nodes[tree.state["root"]]["visits"] > agent.simulations + 20


def test_mcts_has_room_to_keep_its_tree_move_after_move():
    rules = Rules.load("tablut")
    agent, game = load_agent("mcts:sims=400", rules), Game(rules)
    game.play(agent.choose(game))
    for _ in range(5):
        game.play(agent.choose(game))
        tree = agent._tree
        assert tree.nodes[tree.state["root"]]["visits"] > agent.simulations


def test_mcts_stops_when_the_root_is_proven():
    agent = Mcts(BRANDUBH, model=made_up_model(BRANDUBH, spread=0), sims=50_000)
    agent.choose(Game(BRANDUBH, "/7/7/2K4/7/4t2/5t1/7/", "defenders"))
    assert agent.simulations < 500


@pytest.mark.parametrize("spec", ["random", "easy", "normal", "trained:sims=5"])
def test_a_finished_or_foreign_game_is_refused(spec):
    agent, game = load_agent(spec, BRANDUBH), Game(BRANDUBH)
    game.resign()
    with pytest.raises(IllegalMoveError, match="no move to choose"):
        agent.choose(game)
    with pytest.raises(AgentError, match="loaded for"):
        agent.choose(Game(Rules.load("tablut")))


@pytest.mark.parametrize("search", [AlphaBeta, Mcts])
def test_a_models_style_makes_it_take_a_soldier_and_survives_its_file(search, tmp_path):
    rules = BRANDUBH.replace(king_range=1)
    game = Game(rules, "/7/1t5/1T5/t2K3/7/7/7/", "attackers")
    replace(made_up_model(rules, spread=0), style=Style(0, 100, 200)).save(tmp_path / "model")
    limit = {"depth": 1} if search is AlphaBeta else {"sims": 200}
    best = search(rules, model=Model.load(tmp_path / "model"), **limit).analyse(game, 1)[0]
    assert str(best.move) == "a4-b4" and best.value == pytest.approx(math.tanh(0.5), abs=0.1)


@pytest.mark.parametrize(("draw_value", "repeats"), [(-0.5, True), (0.5, False)])
def test_the_defenders_repeat_only_where_a_draw_is_bad_for_the_attackers(draw_value, repeats):
    rules = BRANDUBH.replace(repetition_count=2)
    game, model = Game(rules), replace(made_up_model(rules, spread=0), style=Style(draw_value))
    for move in ("d2-c2", "d3-e3", "c2-d2"):
        game.play(move)
    assert (str(AlphaBeta(rules, model=model, depth=1).choose(game)) == "e3-d3") is repeats
