import copy
import pickle

import numpy as np
import pytest

from agents import AgentError, load_agent
from agents.human import Human, Predictor
from agents.human.kernels.state import FEATURES, GLANCE_FEATURES, GLANCE_SLOTS
from agents.human.network import Shortlists, forward
from agents.human.weights import SHIPPED_WEIGHTS, read_arrays
from agents.specs import parse_spec
from tafl_env import Game, IllegalMoveError, Move, Rules, engine
from tools.people.learning import chances, study_gradients
from tools.people.measure import duel

BRANDUBH = Rules.load("brandubh-1")
# The king on a4 has one road, to a7.
ROAD = "/7/t6/3t3/K2T3/2t4/3t3/7/"


def game_of(moves, rules=BRANDUBH):
    game = Game(rules)
    for move in moves.split():
        game.play(move)
    return game


@pytest.mark.bounds
@pytest.mark.parametrize(
    "variant", ["ragnarr-7", "gwyddbwyll", "ashton", "copenhagen", "corner-13", "alea-evangelii"]
)
def test_it_plays_any_variant_and_leaves_the_game_as_it_was(variant):
    game = Game(variant)
    agent = load_agent("human:elo=2500", game.rules)
    while not game.outcome and game.ply < 40:
        before = game.position, game.ply
        move = agent.choose(game)
        assert (game.position, game.ply) == before
        game.play(move)


def test_likelihoods_cover_the_legal_moves_likeliest_first():
    game = game_of("d2-e2 d3-d2 b4-b3")
    found = Predictor(BRANDUBH).likelihoods(game, 1600)
    assert sorted(found) == sorted(game.legal_moves()) and sum(found.values()) == pytest.approx(1)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    listed = Human(BRANDUBH, elo=1600).analyse(game, 4)
    assert [candidate.move for candidate in listed] == list(found)[:4]


def test_the_features_fit_their_tables():
    sight, position = Predictor(BRANDUBH).sight, engine.position_of(Game(BRANDUBH))
    weights = read_arrays(SHIPPED_WEIGHTS)[0]
    sight.glance(position, weights)
    assert sight.mind["notes"][0] == GLANCE_SLOTS - 1
    assert 2 * sight.mind["base"] <= GLANCE_FEATURES == len(weights["glance_table"])
    sight.study(position, weights)
    assert 2 * sight.mind["base"] <= FEATURES == len(weights["table"])


@pytest.mark.parametrize("elo", [800, 1750, 2600])
def test_it_samples_and_repeats_with_its_seed_as_do_its_copies(elo):
    game, agent = Game(BRANDUBH), Human(BRANDUBH, 3, elo=elo)
    first = [agent.choose(game) for _ in range(12)]
    agent.reset(3)
    for twin in (pickle.loads(pickle.dumps(agent)), copy.deepcopy(agent), agent):
        assert [twin.choose(game) for _ in range(12)] == first
    assert len(set(first)) > 1


@pytest.mark.parametrize(("elo", "least"), [(800, 0.6), (1600, 0.9), (2400, 0.99)])
def test_it_blocks_the_king_and_takes_a_win(elo, least):
    agent = Human(BRANDUBH, elo=elo)
    for turn, ends in (("attackers", ("a5", "a6")), ("defenders", ("a7",))):
        game = Game(BRANDUBH, ROAD, turn)
        codes, shares = agent.policy(engine.position_of(game))
        right = [engine.check_move(game, m) for m in game.legal_moves() if str(m.target) in ends]
        assert shares[np.isin(codes, right)].sum() > least


def test_a_plain_win_is_graded_easier_than_an_odd_move():
    predictor, game = Predictor(BRANDUBH), Game(BRANDUBH, ROAD, "defenders")
    win, odd = [Move.parse("a4-a7")], [Move.parse("d4-g4")]
    assert predictor.line_chance(game, win) > 0.9 > 0.01 > predictor.line_chance(game, odd)
    assert predictor.grade(game, win) < predictor.grade(game, odd) == 2600


@pytest.mark.parametrize("elo", ["799", "2601", "1500.5", "strong", ""])
def test_a_rating_out_of_range_is_refused(elo):
    with pytest.raises(AgentError, match="whole number from 800 to 2,600"):
        load_agent(f"human:elo={elo}", BRANDUBH)


def test_other_rules_and_finished_games_are_refused():
    predictor, over = Predictor(BRANDUBH), Game(BRANDUBH)
    over.resign()
    with pytest.raises(AgentError, match="made for"):
        predictor.likelihoods(Game("tablut"))
    with pytest.raises(IllegalMoveError):
        predictor.likelihoods(over)


def test_the_rating_is_part_of_the_identity():
    plain, usual, low = (parse_spec(f"human{o}", BRANDUBH) for o in ("", ":elo=1750", ":elo=900"))
    assert plain.identity == usual.identity != low.identity


def test_a_higher_rating_wins():
    players = (Human(BRANDUBH, elo=elo) for elo in (1200, 1800))
    assert float(duel(BRANDUBH, *players, 20).split()[0]) >= 0.75


def test_the_learners_gradients_are_those_of_its_loss():
    predictor, random = Predictor(BRANDUBH), np.random.default_rng(0)
    predictor.likelihoods(game_of("d2-e2 d3-d2"))
    mind, weights = predictor.sight.mind, read_arrays(SHIPPED_WEIGHTS)[0]
    parts = mind["studies"], mind["numbers"], mind["first"][mind["chosen"]], np.float32(1400)
    batch = Shortlists(*(np.array([part]) for part in parts))
    for name, gradient in study_gradients(weights, batch, [3])[0].items():
        nudge = (gradient + random.normal(0, gradient.std(), gradient.shape)).astype("f4")
        nudge *= 0.0001 / (nudge * gradient).sum()
        up, down = (
            -np.log(chances(batch, forward(weights | {name: weights[name] + n}, batch).gains)[0, 3])
            for n in (nudge, -nudge)
        )
        assert up - down == pytest.approx(0.0002, rel=0.1), name
