from dataclasses import replace

import pytest

from agents.analysis import Analyst, review_games
from agents.analysis.chances import between, calibration_for, ratings_of
from tafl_env import Game, GameRecord, Rules, Side

QUICK = "alphabeta:depth=2"


def record_of(attackers, defenders):
    game = Game("brandubh")
    for move in ["d2-c2", "d3-d2", "c2-c3", "d4-d3", "d6-c6", "d3-g3", "c6-c7", "g3-g1"]:
        game.play(move)
    return GameRecord.from_game(game, attackers_elo=attackers, defenders_elo=defenders)


@pytest.mark.parametrize("text", ["", "?", "-", "0", "-5", "nan", "inf", "strong"])
def test_a_tag_that_holds_no_rating_is_ignored(text):
    assert ratings_of(record_of(1500, text)) is None
    assert ratings_of(record_of(1500, " 1810 ")) == [1500, 1810]


@pytest.mark.parametrize("side", Side)
def test_the_better_player_has_the_better_chances_but_for_a_proof(side):
    ahead = (1600, 1900) if side is Side.DEFENDERS else (1900, 1600)
    assert between(ahead[::-1], 0.1, side, None) < 0.1 < between(ahead, 0.1, side, None)
    assert between(ahead, 0.1, side, None) == -between(ahead, -0.1, side.opponent, None)
    assert [between(ahead, value, side, None) for value in (-1, 0, 1)] == [-1, 0, 1]
    for ratings in ((1, 1), (1e9, 1), (1e9, 1e9)):
        assert -1 < between(ratings, -0.9, side, None) < between(ratings, 0.9, side, None) < 1


def test_ratings_move_a_reviews_chances_and_leave_its_marks():
    record = record_of(1200, 2100)
    plain, rated = review_games([replace(record, tags={}), record], QUICK)
    assert plain == list(Analyst(record.rules, QUICK).review(record.to_game()))
    assert rated[0].chance < plain[0].chance / 2
    assert [r.mark for r in rated] == [r.mark for r in plain] and any(r.mark for r in plain)


def test_a_curve_holds_whichever_side_moves_first():
    names = "tablut", "historical-9x9-saami-tablut", "ashton"
    first, twin, other = (calibration_for(Rules.load(name), None) for name in names)
    assert first == twin != other
