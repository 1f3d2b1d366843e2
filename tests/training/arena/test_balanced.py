import json

import numpy as np
import pytest

from agents.specs import parse_spec
from tafl_env import Rules, read_records
from training import play_match
from training.arena import balancing
from training.arena.games import Pairing
from training.arena.handicap import handicap_range
from training.arena.match import match_games
from training.workers.pool import InlinePool

ATTACKERS_GAME = "/1ttttt1/t2t2t/t5t/tt1K1tt/t5t/t2t2t/1ttttt1/"


@pytest.mark.parametrize(
    ("variant", "layout", "agent", "sign"),
    [
        ("murray-7", "brandubh", "alphabeta:nodes=100", 1),
        ("murray-7", "brandubh", "alphabeta:nodes=2000", 1),
        ("murray-7", "brandubh", "random", 1),
        ("brandubh", ATTACKERS_GAME, "alphabeta:nodes=300", -1),
    ],
)
def test_equal_agents_score_near_even_on_each_side(variant, layout, agent, sign):
    rules = Rules.load(variant).replace(layout=layout)
    result = play_match(rules, agent, agent, 40, balanced=True, workers=1)
    assert 0.3 <= result.as_side("attackers")["score"] <= 0.7
    assert 0.3 <= result.attackers_score <= 0.7
    assert sign * result.handicap > 2 and result.distinct_games >= 20


@pytest.mark.parametrize(("point", "slope"), [(3, 1.5), (9, 0.5), (0, 1), (25, 0.25)])
def test_steering_mends_a_calibration_that_does_not_suit_the_agents(point, slope, monkeypatch):
    monkeypatch.setattr(balancing, "calibrate", lambda rules: ((4, 0), (6, 1)) * 12)
    random, rules = np.random.default_rng(0), Rules.load("murray-7")
    for _ in range(10):
        scores = []
        for numbers, level in balancing.rounds(rules, 100, scores):
            for _ in numbers[::2]:  # equal agents play the same game twice
                won = float(random.random() < 1 / (1 + np.exp(slope * (point - level))))
                scores += [won, 1 - won]
        assert len(scores) == 100 and 0.35 <= np.mean(scores[::2]) <= 0.65


def test_a_pair_shares_its_start_and_the_saved_games_replay(tafl, tmp_path):
    command = ("match", "murray-7", "easy", "easy", "--games", 9, "--balanced", "--workers", 1)
    result = json.loads(tafl(*command, "--json", "--save", tmp_path / "games.otg").out)
    records = read_records(tmp_path / "games.otg")
    starts = [(record.position, *record.moves[:4]) for record in records]
    assert starts[:8:2] == starts[1::2] and len(set(starts)) == 5
    assert result["handicap"] == pytest.approx(np.mean([s[0].count("t") - 8 for s in starts]))
    assert all(record.to_game().outcome == record.result for record in records)


def test_a_balanced_match_resumes_to_the_same_games():
    rules, scores = Rules.load("murray-7"), []
    pairing = Pairing(rules, parse_spec("easy", rules), parse_spec("alphabeta:nodes=50", rules), 3)
    for games in (3, 9, 20):
        scores += [game.score for game in match_games(InlinePool(), pairing, games, True, scores)]
    assert scores == [game.score for game in match_games(InlinePool(), pairing, 20, True)]


def simulated(random, point, slope):
    def play(extra, count):
        return (random.random(count) < 1 / (1 + np.exp(slope * (point - extra)))).tolist()

    return play


def test_a_measured_handicap_holds_the_truth():
    play, rules = simulated(np.random.default_rng(3), 3.3, 0.4), Rules.load("tablut")
    found = [balancing.measure_handicap(rules, play, 200) for _ in range(150)]
    held = [h.interval[0] <= 3.3 <= h.interval[1] for h in found if h.interval]
    assert len(held) > 140 and 0.91 <= np.mean(held) < 1
    assert {h.games for h in found} == {200} and np.median([h.nearest for h in found]) == 3


@pytest.mark.parametrize(("score", "beyond", "end"), [(0, "above", 1), (1, "below", 0)])
def test_a_game_that_no_handicap_evens_is_said_to_be_beyond_it(score, beyond, end):
    rules = Rules.load("brandubh")
    found = balancing.measure_handicap(rules, lambda extra, count: [score] * count, 100)
    assert (found.extra_attackers, found.beyond) == (None, beyond)
    assert found.tried[end] == handicap_range(rules)[end]


def test_a_vague_handicap_stays_within_what_the_board_can_hold():
    play, rules = simulated(np.random.default_rng(0), 0, 0.3), Rules.load("brandubh")
    found = [balancing.measure_handicap(rules, play, 60) for _ in range(60)]
    ends = [end for handicap in found for end in handicap.interval or ()]
    assert min(ends) == -7 and max(ends) <= handicap_range(rules)[1]
