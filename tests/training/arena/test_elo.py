"""One Elo in matches, tournaments and ratings, and no forfeit in any of them."""

import json
import math

import numpy as np
import pytest

from agents.base import ForfeitError
from agents.simple import RandomAgent
from tafl_env import Side
from training import play_match, play_tournament
from training.stats.elo import expected_score, fit_ratings, lead, performance

# 22-18, where the defenders win all but two games.
ONE_SIDED = [1, 1] * 2 + [0, 1] * 18


def play(random, elo, games):
    return (random.random(games) < expected_score(elo)).astype(float).tolist()


@pytest.mark.parametrize(
    ("scores", "odds"), [(ONE_SIDED, 22 / 18), ([1] * 40, 40.5 / 0.5), ([0.5, 0] * 5, 1 / 3)]
)
def test_a_head_to_head_has_one_elo(scores, odds):
    ratings = fit_ratings({("a", "b"): scores})
    assert lead(scores).value == pytest.approx(400 * math.log10(odds))
    assert ratings["a"].value - ratings["b"].value == pytest.approx(lead(scores).value, abs=0.5)
    anchored = fit_ratings({("a", "b"): scores}, {"b": 1000})
    assert anchored["a"].value == pytest.approx(1000 + lead(scores).value, abs=0.5)


def test_opponents_that_lose_every_game_hardly_move_a_rating():
    matches = {(one, weak): [1] * 40 for one in "ab" for weak in "xyz"}
    ratings = fit_ratings({("a", "b"): ONE_SIDED, **matches})
    assert ratings["a"].value - ratings["b"].value == pytest.approx(35, abs=2)


def test_a_round_robins_ratings_hold_the_truth():
    random, truth, held = np.random.default_rng(0), [-150, 0, 150], []
    for _ in range(200):
        matches = {(a, b): play(random, a - b, 60) for a in truth for b in truth if a < b}
        held += [e.low < elo < e.high for elo, e in fit_ratings(matches).items()]
    assert np.mean(held) == pytest.approx(0.955, abs=0.025)


def test_a_performance_against_several_opponents_holds_the_truth_and_no_more():
    random, held = np.random.default_rng(0), []
    for _ in range(200):
        games = [(score, elo) for elo in (0, 500, 800) for score in play(random, 620 - elo, 60)]
        found = performance([(number // 2, *game) for number, game in enumerate(games)])
        held.append(found.low < 620 < found.high)
    assert 0.925 <= np.mean(held) < 0.995


def test_a_tournament_of_two_is_their_match_and_shows_the_stronger_side():
    agents = ["alphabeta:nodes=300", "alphabeta:nodes=100"]
    result = play_tournament("murray-7", agents, 20, workers=1)
    first, second = (result.ratings[agent].value for agent in agents)
    assert first - second == pytest.approx(result.matches[0].elo, abs=0.5)
    assert result.defenders_advantage.low > 0


@pytest.fixture
def crashing(monkeypatch):
    """Makes `random` forfeit whenever a test of the game holds."""

    def arrange(crashes):
        choose = RandomAgent.choose

        def choose_or_crash(self, game):
            if crashes(game):
                raise ForfeitError("it died")
            return choose(self, game)

        monkeypatch.setattr(RandomAgent, "choose", choose_or_crash)

    return arrange


def test_a_forfeit_and_the_other_game_from_its_start_count_in_no_figure(crashing):
    crashes = iter([True, False, False, True, False, False, False, False])
    crashing(lambda game: game.ply in (4, 5) and next(crashes))
    result = play_match("brandubh", "random", "normal", 8, sprt="0,10", workers=1)
    data = result.to_dict()
    assert (data["games"], data["counted_games"], data["forfeits"]) == (8, 4, {"it died": 2})
    assert data["as_attackers"]["losses"] == 2 and data["sprt"]["pairs"] == [2, 0, 0, 0, 0]
    assert result.elo == lead([0] * 4).value


def test_an_agent_that_always_crashes_on_one_side_gets_no_figure(tafl, crashing):
    crashing(lambda game: game.turn is Side.ATTACKERS)
    options = ("--games", 6, "--balanced", "--workers", 1)
    result = json.loads(tafl("match", "brandubh", "easy", "random", *options, "--json").out)
    assert (result["score"], result["elo"], result["interval"]) == (None, None, [0, 1])
    for command in ("match", "tournament"):
        printed = tafl(command, "brandubh", "easy", "random", *options).out
        assert "3  it died" in printed and "nan" not in printed
    rated = play_tournament("brandubh", ["easy", "normal", "random"], 2, workers=1).ratings
    assert set(rated) == {"easy", "normal"}
