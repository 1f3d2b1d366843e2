import dataclasses
import subprocess
import sys
from random import Random

import pytest

from agents import AgentError, load_agent
from agents.analysis import Analyst, Proof, Solver, annotate, review_games
from agents.analysis.chances import SUREST
from agents.analysis.habits import Habits
from agents.human import Predictor
from agents.models import Style
from tafl_env import Game, GameRecord, Rules, Side
from tests.agents.analysis.test_solver import FORK
from tests.support import made_up_model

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
    assert noted.comments[1].startswith("?? My own words (Review: Attackers ")
    assert "Blunder: d3-d5 wins in 2" in noted.comments[1]
    assert annotate(noted, reviews) == noted
    assert record.comments == {1: "My own words"}


@pytest.mark.parametrize(
    "words",
    [
        "? I doubt it",
        "?? I knew it",
        "!",
        "(Attackers 60%, defenders 40% at the club)",
        "?! (Attackers 60%, defenders 40%)",
        " two\n lines (Review: later) ",
        pytest.param("(Review: Attackers 1%, defenders 99%. " * 50_000, id="long"),
    ],
)
def test_a_review_leaves_the_users_words_and_lines(words):
    reviews = list(Analyst(BRANDUBH, QUICK).review(SQUANDERED))
    record = GameRecord.from_game(SQUANDERED)
    root = record.tree()
    root.add("d3-d5").comment = root.children[0].text = words
    noted = record = record.with_tree(root)
    for again in (reviews, reviews, [dataclasses.replace(reviews[0], after=1.0)]):
        noted = annotate(noted, again)
        first, then = root.children[0], noted.tree().children[0]
        assert (then.mark, then.comment) == (first.mark, first.comment)
        assert (then.review_mark, noted.side_moves) == (again[0].mark, record.side_moves)
    assert noted.comments[1] == f"{words} (Review: Attackers 100%, defenders 0%)"


def test_a_saved_review_without_the_word_gives_way_too():
    reviews = list(Analyst(BRANDUBH, QUICK).review(SQUANDERED))
    record = GameRecord.from_game(SQUANDERED)
    plain = annotate(dataclasses.replace(record, comments={2: "Mine"}), reviews)
    record.comments = {
        1: "?! (Attackers 9%, defenders 91%. Slip: d3-d5 keeps 20%)",
        2: "Mine (Attackers 5%, defenders 95%)",
    }
    assert annotate(record, reviews) == plain


def test_a_marked_move_is_weighed_by_what_players_of_the_movers_rating_do():
    first = next(Analyst(BRANDUBH, QUICK).review(SQUANDERED, (1234.4, 9000)))
    shares = Predictor(BRANDUBH).likelihoods(Game(BRANDUBH, *SQUANDERED.start), 1234)
    assert first.habits == Habits(1234, shares[first.move], shares[first.best])
    for played, best, insight in [
        (
            0.4,
            0.01,
            "A natural mistake: 40% of players rated 900 would make it. Hardly any of them",
        ),
        (0.01, 0.8, "Most players rated 900 would find d3-d5."),
    ]:
        review = dataclasses.replace(first, habits=Habits(900, played, best))
        node = annotate(GameRecord.from_game(SQUANDERED), [review]).tree().children[0]
        assert insight in node.note and (node.comment, node.review_mark) == ("", "??")
    assert dataclasses.replace(first, habits=Habits(900, 0.1, 0.1)).insight == ""


def check_claims(game, agent):
    """Gives how many proofs the review claims, once the verifier has accepted each."""
    solver, claims, now = Solver(game.rules, 8), 0, Game(game.rules, *game.start)
    reviews = list(Analyst(game.rules, agent).review(game))
    for review, reply in zip(reviews, [*reviews[1:], None], strict=True):
        line, after = review.line, now.copy()
        assert bool(line.winner) == (abs(line.value) == 1)
        assert ("wins in" in review.advice) == bool(review.mark and line.winner is review.side)
        end = game_of(" ".join(map(str, (*now.moves, *line.moves))), *game.start, game.rules)
        if line.winner:
            assert end.outcome.winner is line.winner and len(line.moves) <= line.plies
            solver.verify(now, Proof(line.winner, line.plies, nodes=100_000))
            after.play(review.best)
            solver.verify(after, Proof(line.winner, line.plies - 1, nodes=100_000))
            claims += 1
        now.play(review.move)
        if abs(review.after) == 1:  # it must follow from a claim that is verified in its own turn
            winner = review.side if review.after > 0 else review.side.opponent
            follows = line.winner is winner and (review.after < 0 or review.move == review.best)
            if not (follows or (reply and reply.line.winner is winner)):
                solver.verify(now, solver.solve(now, nodes=1_000_000, side=winner))
    return claims


@pytest.mark.parametrize("seed", range(2, 6))
def test_the_verifier_accepts_every_proof_of_a_review(seed):
    random, game = Random(seed), Game(("brandubh", "brandubh-1", "ard-ri")[seed % 3])
    player = load_agent("alphabeta:nodes=200", game.rules, seed)
    while not game.outcome and game.ply < 40:
        careless = game.ply < 6 or random.random() < 0.4
        game.play(random.choice(game.legal_moves()) if careless else player.choose(game))
    assert check_claims(game, "alphabeta:depth=2") or not game.outcome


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


def test_it_does_not_import_torch():
    code = "import sys, agents.analysis; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
