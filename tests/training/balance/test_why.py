import numpy as np
import pytest

from tafl_env import Game, Reason, Rules, Side, read_records
from training import explain_variant
from training.studies.balance.why import endings, first_moves
from training.studies.balance.why.thought import thought
from training.studies.games import field_pairing

OPEN = Rules.load("murray-7").replace(layout="/t6/7/7/3K3/7/7/6t/", first="defenders")


def row(rules, moves):
    game = Game(rules)
    for move in moves.split():
        game.play(move)
    score = {Side.DEFENDERS: 1.0, Side.ATTACKERS: 0.0, None: 0.5}[game.outcome.winner]
    played = {"plies": game.ply, "moves": moves.split(), "game": moves}
    return {"score": score, "reason": str(game.outcome.reason), **played}


def test_the_king_is_found_where_he_escapes_and_falls():
    rules = OPEN.replace(king_capture="sandwich")
    rows = [row(rules, m) for m in ("d4-d1", "d4-d7", "d4-a4")]
    rows.append(row(rules, "d4-d3 a1-d1 d3-d2 g7-g6 d2-d3 d1-d2"))
    maps, points = endings.king(rules, rows, "a")
    assert maps == {"escapes": {"d1": 1, "d7": 1, "a4": 1}, "falls": {"d3": 1}}
    assert "3 of 3 times" in points[0].text and "1 of 1 time." in points[1].text
    assert points[1].game.result.reason is Reason.KING_CAPTURED
    texts = [point.text for point in endings.wins(rules, rows, "a")]
    assert "defenders win 3 of the 4 games by the king's escape" in texts[0]
    assert "attackers win 1 of the 4 games by taking the king, typically after 6" in texts[1]


def test_an_escape_to_a_corner_counts_where_the_run_began():
    rules = Rules.load("brandubh").replace(layout="/7/t6/7/3K3/7/6t/7/", first="defenders")
    maps, _ = endings.king(rules, [row(rules, "d4-d1 a2-a3 d1-g1")], "a")
    assert maps["escapes"] == {"d1": 1}


def test_a_repetition_is_told_by_what_the_players_were_doing():
    idle = Rules.load("brandub-strict")
    (point,) = endings.draws(idle, [row(idle, "d1-c1 d3-c3 c1-d1 c3-d3")], "a")
    assert point.text.startswith("1 game is drawn by repetition: both sides shuffle")
    rules = OPEN.replace(repetition_count=2)
    rows = [row(rules, "d4-d3 a1-a2 d3-d4 a2-a1")] * 2
    (point,) = endings.draws(rules, rows, "a")
    assert point.text.startswith("2 games are drawn by repetition: the king threatens to escape")
    released = [{key: value for key, value in each.items() if key != "moves"} for each in rows]
    (point,) = endings.draws(rules, released, "a")
    assert (point.text, point.game) == ("2 games are drawn by repetition.", None)


def race(rules, chance, seed):
    random, rows = np.random.default_rng(seed), []

    def play(moves):
        for number, move in list(enumerate(moves))[len(rows) :]:
            rows.append(
                {"number": number, "score": float(random.random() < chance(move)), "reason": ""}
            )
        return rows

    found = first_moves.race(rules, 150, seed, play)[0]
    assert len(rows) <= 150
    return found


@pytest.mark.parametrize(("first", "wins"), [("defenders", 0.97), ("attackers", 0.03)])
def test_a_deciding_first_move_is_found_and_luck_is_not_taken_for_one(first, wins):
    rules = Rules.load("tablut").replace(first=first)
    moves = first_moves.distinct_first_moves(rules)
    assert 8 * len(moves) == len(Game(rules).legal_moves())
    found = [race(rules, lambda move: wins if move == moves[3] else 0.5, s) for s in range(40)]
    assert sum(f["decides"] and f["best"]["move"] == moves[3] for f in found) >= 32
    even = [race(rules, lambda move: 0.5, seed) for seed in range(40)]
    assert not any(f["decides"] for f in even)
    assert np.mean([f["best"]["score"] for f in even]) == pytest.approx(0.5, abs=0.03)
    assert not race(rules, lambda move: wins, 0)["decides"]


def test_each_sides_gain_from_a_doubling_is_recovered():
    random, rows = np.random.default_rng(0), []
    for nodes in map(field_pairing, range(4000)):
        elo = 30 * np.log2(nodes[1] / 400) - 90 * np.log2(nodes[0] / 400)
        rows.append(
            {"nodes": nodes, "score": float(random.random() < 1 / (1 + 10 ** (-elo / 400)))}
        )
    gains, _ = thought(OPEN, rows)
    found = [gains[side]["elo"] for side in ("attackers", "defenders", "either")]
    assert found == pytest.approx([90, 30, 60], abs=7)


def test_each_point_has_a_game_that_opens(tmp_path):
    why = explain_variant("brandubh", agent="alphabeta:nodes=50", games=12, out=tmp_path, workers=1)
    topics = {point["topic"] for point in why["points"]}
    assert topics == {"wins", "king", "opening", "thought", "draws"}
    for point in why["points"]:
        if "none of" not in point["text"].lower():
            (record,) = read_records(point["game"])
            assert record.to_game().outcome == record.result
            assert record.comments[0] == point["text"]
    assert (tmp_path / "report.html").read_text().count("<b style") >= 49
