import dataclasses
import subprocess
import sys
from itertools import islice

import pytest

from agents import AgentError
from agents.analysis import Analyst, annotate, find_puzzles, review_games
from agents.analysis.chances import SUREST, Calibration, calibration_for
from agents.models import Style, find_model
from tafl_env import Game, GameRecord, Move, Rules, Side
from tests.agents.analysis.test_solver import FORK, wins
from tests.support import made_up_model
from tools import calibrate

BRANDUBH = Rules.load("brandubh")
QUICK = "trained:nodes=2000"


def game_of(moves, position=None, turn=None, rules=BRANDUBH):
    game = Game(rules, position, turn)
    for move in moves.split():
        game.play(move)
    return game


# The attackers have a win in two, let it go, and lose.
SQUANDERED = game_of("g4-g3 c5-c6", "/7/2t4/1t1t1t1/t1T2Tt/2K1T2/1t5/3t3/", "attackers")


def test_lines_are_distinct_legal_and_in_order():
    game = game_of("d2-c2")
    game.resign()
    lines = Analyst(BRANDUBH, QUICK).lines(game, 4)
    assert len({line.moves[0] for line in lines}) == 4
    assert [line.value for line in lines] == sorted((line.value for line in lines), reverse=True)
    for line in lines:
        assert game_of(" ".join(map(str, ("d2-c2", *line.moves)))).ply > 1
        assert 1 - SUREST <= line.chance <= SUREST
    assert game.outcome


def test_a_proved_win_is_certain_and_a_finished_game_has_no_lines():
    analyst = Analyst(BRANDUBH, "alphabeta:depth=1")
    best = analyst.lines(game_of("", FORK, "defenders"), 1)[0]
    assert (best.value, best.winner, best.plies, best.wins_in) == (1, Side.DEFENDERS, 3, 2)
    lost = analyst.lines(game_of("c4-a4", FORK, "defenders"), 1)[0]
    assert (lost.chance, lost.winner, lost.plies) == (0, Side.DEFENDERS, 2)
    assert analyst.lines(game_of("c4-a4 d3-d2 a4-a1", FORK, "defenders")) == []


def test_a_win_thrown_away_is_a_blunder_and_its_note_is_replaced_by_a_second_review():
    reviews = list(Analyst(BRANDUBH, QUICK).review(SQUANDERED))
    first = reviews[0]
    assert (first.mark, str(first.best), first.value, first.line.wins_in) == ("??", "d3-d5", 1, 2)
    record = GameRecord.from_game(SQUANDERED)
    record.annotate(1, "My own words")
    noted = annotate(record, reviews)
    assert noted.comments[1].startswith("?? My own words (Attackers ")
    assert "Blunder: d3-d5 wins in 2" in noted.comments[1]
    assert annotate(noted, reviews) == noted
    assert record.comments == {1: "My own words"}


def test_the_moves_of_a_quickest_win_get_no_mark():
    reviews = list(Analyst(BRANDUBH, QUICK).review(game_of("c4-a4 d3-d2 a4-a1", FORK, "defenders")))
    assert [(r.mark, r.value, r.after) for r in reviews] == [("", 1, 1), ("", -1, -1), ("", 1, 1)]
    assert all(review.best == review.move for review in reviews)


def test_a_stopped_review_ends_and_threads_change_nothing():
    game, analyst = game_of("d2-c2 d5-e5 d6-c6 d3-c3"), Analyst(BRANDUBH, QUICK)
    reviews = analyst.review(game)
    next(reviews)
    analyst.stop()
    assert list(reviews) == []
    whole = list(analyst.review(game))
    assert list(review_games([GameRecord.from_game(game)] * 3, QUICK, workers=2)) == [whole] * 3


def test_a_models_bonuses_do_not_reach_the_values(tmp_path):
    model, game = made_up_model(BRANDUBH), game_of("d2-e2 c4-c5 f4-f5 d4-c4")
    model.save(tmp_path / "plain")
    dataclasses.replace(model, style=Style(-0.5, 300, 300)).save(tmp_path / "greedy")
    plain, greedy = (
        Analyst(BRANDUBH, f"alphabeta:model={tmp_path / name},depth=3").assess(game)
        for name in ("plain", "greedy")
    )
    assert plain == greedy


def test_an_agent_without_values_is_refused():
    with pytest.raises(AgentError, match="gives no values"):
        Analyst(BRANDUBH, "random").lines(Game(BRANDUBH))


def test_the_fit_recovers_a_known_curve():
    truth = Calibration(2.0, -0.5)
    values = [step / 10 for step in range(-7, 8)]
    samples = [(calibrate.lead_of(v), (1 + truth.value(v, Side.DEFENDERS)) / 2) for v in values]
    assert vars(calibrate.fit(samples)) == pytest.approx(vars(truth), abs=0.01)
    assert truth.value(0.3, Side.ATTACKERS) == -truth.value(-0.3, Side.DEFENDERS)


@pytest.mark.parametrize("variant", ["brandubh", "copenhagen"])
def test_the_calibration_is_of_the_shipped_model(variant):
    """After a new model is shipped, run `python -m tools.calibrate`."""
    rules = Rules.load(variant)
    own, general = (find_model(name, rules) for name in ("shipped", "shipped:general"))
    assert calibration_for(rules, own) != calibration_for(rules, general)


@pytest.mark.parametrize(("variant", "people"), [("fetlar", 0.59), ("ashton", 0.18)])
def test_a_general_models_chances_at_the_start_are_near_peoples(variant, people):
    game = Game(variant)
    chance = Analyst(variant).assess(game).chance
    assert abs((chance if game.turn is Side.DEFENDERS else 1 - chance) - people) < 0.15


def test_the_chances_forecast_peoples_unseen_games(reference):
    unseen = calibrate.halves(reference / "brandubh.csv", BRANDUBH)[1]
    assert calibrate.brier_ratio(unseen[::2], "trained:nodes=500")[0] < 0.85


@pytest.mark.parametrize("variant", ["brandubh", "ragnarr-7", "gwyddbwyll"])
def test_a_puzzle_has_one_winning_move(variant):
    rules = Rules.load(variant)
    short = (puzzle for puzzle in find_puzzles(rules, seed=1) if puzzle.plies == 3)
    for puzzle in islice(short, 1):
        game, winners = Game(rules, puzzle.position, puzzle.turn), []
        for move in game.legal_moves():
            game.play(move)
            assert not game.outcome or game.outcome.winner is not puzzle.turn
            winners += [move] * wins(game, puzzle.turn, puzzle.plies - 1)
            game.undo()
        assert winners == [puzzle.solution[0]]
        for move in puzzle.solution:
            game.play(move)
        assert (game.outcome.winner, puzzle.grade) == (puzzle.turn, "easy")
        return
    pytest.fail("no puzzle was found")


def test_a_games_puzzle_says_what_was_played_and_comes_once():
    record = GameRecord.from_game(SQUANDERED)
    other_board = GameRecord(Rules.load("tablut"))
    (puzzle,) = find_puzzles(
        BRANDUBH,
        [other_board, *[dataclasses.replace(record, moves=record.moves[:1])] * 2],
        workers=2,
    )
    assert (puzzle.game, puzzle.played) == (2, Move.parse("g4-g3"))
    assert str(puzzle.solution[0]) == "d3-d5"


def test_it_does_not_import_torch():
    code = "import sys, agents.analysis; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
