"""Records that cross to OpenTafl and back. The values are those of OpenTafl 0.4.8.0b itself."""

import re
from random import Random

import pytest

from tafl_env import Game, GameRecord, Rules
from tafl_env.records import check_text, format_record
from tafl_env.rules.opentafl import write_as_played

BRANDUBH = Rules.load("brandubh").replace(quiet_limit=0)
START = f"start:{BRANDUBH.layout}"
DEFENDERS_REPEAT = "d1-c1 d3-c3 c1-d1 c3-d3 " * 2
ATTACKERS_REPEAT = "d7-c7 " + "d3-c3 d1-c1 c3-d3 c1-d1 " * 2


def written(rules, moves="", position=None):
    game = Game(rules, position)
    for move in moves.split():
        game.play(move)
    return format_record(GameRecord.from_game(game))


def as_opentafl_reads(text):
    (reading,) = check_text(re.sub(r"\[(tafl-rl|result|ending):.*\n", "", text))
    assert reading.flawless
    return reading.record


@pytest.mark.parametrize(
    ("key", "stated", "winner"),
    [
        ("w", "?", "attackers"),  # OpenTafl gives it to the side that did not move
        ("w", "1", "attackers"),
        ("l", "?", "defenders"),
        ("w", "-1", "defenders"),  # from a program that follows the specification
    ],
)
def test_its_repetitions_have_its_winner(key, stated, winner):
    text = f"[result:{stated}]\n[rules:dim:7 tfr:{key} {START}]\n1. {DEFENDERS_REPEAT}"
    (reading,) = check_text(text)
    assert reading.flawless and str(reading.record.result) == f"{winner} win (repetition)"


@pytest.mark.parametrize(("moves", "key"), [(DEFENDERS_REPEAT, "w"), (ATTACKERS_REPEAT, "l")])
def test_our_repetition_wins_are_wins_there(moves, key):
    text = written(BRANDUBH.replace(repetition="attackers-win"), moves)
    assert f" tfr:{key} " in text
    assert str(as_opentafl_reads(text).result) == "attackers win (repetition)"


def test_an_omitted_dforp_lets_attackers_pass():
    (reading,) = check_text(f"[rules:dim:7 dfor:e2, {START}]\n1. d2-f2")
    assert reading.flawless
    assert " dforp:TK " in Rules.load(f"dim:7 dfor:e2, {START}").to_opentafl()


@pytest.mark.parametrize(
    ("change", "entries"),
    [
        ({"throne": {"may_enter": []}}, {"cenre:", "corre:tTK"}),
        ({"corners": {"may_enter": ["king"]}}, {"cenre:tTK", "corre:K"}),
    ],
)
def test_the_keys_on_entering_come_together(change, entries):
    rules = BRANDUBH.replace(**change)
    assert entries <= set(rules.to_opentafl().split())
    assert Rules.load(rules.to_opentafl()) == rules


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"throne": {"hostile_empty": "soldiers"}}, "the hostility of throne to the king"),
        ({"throne": {"may_pass": []}}, "throne.may_pass"),
        ({"repetition": "mover-wins"}, "repetition"),
    ],
)
def test_a_string_that_opentafl_misplays_warns(change, words):
    rules = BRANDUBH.replace(**change)
    with pytest.warns(UserWarning, match=words):
        assert Rules.load(rules.to_opentafl()) == rules


@pytest.mark.filterwarnings("error")
def test_ashton_games_keep_their_captures():
    rules, random = Rules.load("ashton"), Random(0)
    assert write_as_played(rules)[1] == ["repetition_count", "more than two camps"]
    for _ in range(8):
        game = Game(rules)
        while not game.outcome and game.ply < 80:
            game.play(random.choice(game.legal_moves()))
        there = as_opentafl_reads(format_record(GameRecord.from_game(game)))
        assert there.to_game().position == game.position


def test_a_game_that_opentafl_would_misplay_says_so():
    rules = BRANDUBH.replace(king_capture="sandwich", throne={"hostile_empty": "soldiers"})
    position = "/7/7/t6/2K4/t6/7/5T1/"
    assert "opentafl-differs" not in written(rules, "a3-b3", position)
    with pytest.warns(UserWarning, match="misplay a saved game of brandubh.*: .* to the king"):
        text = written(rules, "a3-b3 f7-f6 b3-b4", position)
    assert "[opentafl-differs:from move 3, because it differs in the hostility" in text
    assert next(check_text(text)).record.tags == {}


@pytest.mark.parametrize("change", [{"repetition": "ignored"}, {"repetition_count": 5}])
def test_a_game_that_goes_on_past_its_third_occurrence_says_so(change):
    with pytest.warns(UserWarning, match="differs in repetition"):
        text = written(BRANDUBH.replace(**change), f"{DEFENDERS_REPEAT} d7-c7")
    assert "[opentafl-differs:from move 8," in text


def test_a_draw_on_no_move_says_so():
    with pytest.warns(UserWarning, match="differs in no_move"):
        written(BRANDUBH.replace(no_move="draw"), "d4-d2", "/2tKt2/7/7/3t3/7/7/7/")


def test_a_game_that_goes_on_past_a_broken_fort_says_so():
    rules, position = BRANDUBH.replace(exit_fort=True), "/2TKT2/2T1T2/2T4/7/t6/7/3t3/"
    assert "opentafl-differs" not in written(rules, "a5-a4 c3-c4", position)
    with pytest.warns(UserWarning, match="differs in exit_fort"):
        assert "differs:from move 2," in written(rules, "a5-a4 c3-d3 a4-a3", position)


def test_only_a_clock_is_read_there_as_a_clock():
    record = GameRecord(BRANDUBH, moves=Game(BRANDUBH).legal_moves()[:1], comments={1: "60 5/2 ok"})
    assert format_record(record).endswith("[\u00a060 5/2 ok|]\n")
    record.tags["time-control"] = "60 5/2"
    assert format_record(record).endswith("[60 5/2 ok|]\n")
