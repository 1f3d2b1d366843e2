"""Records as trees of lines, in `.otg` and in PGN."""

import copy
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tafl_env import Game, GameRecord, IllegalMoveError, Outcome, Reason, Rules, Side
from tafl_env.records import MARKS, check_text, format_pgn, format_record

BRANDUBH = Rules.load("brandubh")
RESIGNED = Outcome(Side.ATTACKERS, Reason.RESIGNATION)


def read(text):
    (reading,) = check_text(text, BRANDUBH)
    assert not reading.faults
    return reading.record


def movetext(record):
    return format_pgn(record).partition("\n\n")[2].replace("\n", " ").strip()


def at(root, moves):
    for move in moves.split():
        root = root.add(move)
    return root


LINES = "1. d2e2 c4c5 (1... c4c2 $2 {Loose.} 2. b4c4 (2. b4b5) 2... e4e6) (1... e4e3) 2. f4f5 0-1"


def test_lines_are_written_as_opentafl_addresses_them():
    record = read(LINES)
    assert (record.result, movetext(record)) == (RESIGNED, LINES)
    assert format_record(record).endswith(
        "\n1. d2-e2 c4-c5\n2. f4-f5\n"
        "\n1b.1.1a. ..... c4-c2\n[? Loose.|]\n\n1b.1.2a. b4-c4 e4-e6\n"
        "\n1b.1.1b.1.1a. b4-b5\n"
        "\n1b.2.1a. ..... e4-e3\n"
    )


@pytest.mark.parametrize("comment", ["[Loose.]", "[|Loose.]", "[Loose.|]"])
def test_a_line_that_begins_in_mid_turn(comment):
    text = f"[event:x]\n1. d2-e2 c4-c5\n1b.1.1a ..... c4-c2\n{comment}\n2. f4-f5"
    assert movetext(read(text)) == "1. d2e2 c4c5 (1... c4c2 {Loose.}) 2. f4f5 *"


@pytest.mark.parametrize("move", ["1b", "2a"])
def test_a_line_within_a_line_may_name_the_move_before_it_or_the_one_it_replaces(move):
    text = format_record(read(LINES)).replace("1b.1.1b.1.", f"1b.1.{move}.1.")
    assert read(text) == read(LINES)


def test_promoting_and_deleting():
    record = read(LINES)
    root = record.tree()
    node = at(root, "d2-e2 c4-c2 b4-b5")
    assert (node.ply, node.is_main, node.parent.mark, node.parent.comment) == (
        3,
        False,
        "?",
        "Loose.",
    )
    node.promote()
    assert "{Loose.} 2. b4b5 (2. b4c4 e4e6))" in movetext(record.with_tree(root))
    node.make_main()
    at(root, "d2-e2 e4-e3").delete()
    assert movetext(record.with_tree(root)) == (
        "1. d2e2 c4c2 $2 {Loose.} (1... c4c5 2. f4f5 {The game ended here: attackers win"
        " (resignation).}) 2. b4b5 (2. b4c4 e4e6) *"
    )
    at(root, "d2-e2 c4-c5").promote()
    assert record.with_tree(root).result == RESIGNED
    assert record == read(LINES)
    node.add("a1-a2")
    with pytest.raises(IllegalMoveError):
        record.with_tree(root)


def test_analysis_after_a_resignation_leaves_the_game_as_it_was_played():
    record = read("1. d2e2 0-1 $1")
    root = record.tree()
    node = at(root, "d2-e2 c4-c5")
    edited = record.with_tree(root)
    assert (edited.moves, edited.result, node.is_main) == (record.moves, RESIGNED, False)
    assert movetext(edited) == "1. d2e2 $1 (1. d2e2 c4c5) 0-1"


def test_a_line_that_cannot_be_played_is_reported_and_kept_in_words():
    text = "1. d2e2 c4c5\n(1... c4c2 2. b4a1 $4 {Oops.} e4e6 (2... e4e3)) *"
    (reading,) = check_text(text, BRANDUBH)
    assert reading.wrong_lines.startswith("line 2: a side line cannot be played: b4-a1 is illegal")
    assert reading.record.side_moves[0].text == "Unplayable line: b4a1?? Oops. e4e6 or e4e3"


def test_pgn_as_sites_write_it():
    text = (
        '[Event "A \\"do\\""]\n[White "Bo"]\n[BlackElo "1800"]\n[Round "?"]\n[TimeControl "60"]\n'
        "1.d2e2! c4c5 ; a remark\n2. f4f5 $14 d4c4\n3. e2d2x1 1-0\n\n"
        '[Result "0-1"]\n\n1. d2e2x1 1-0\n[Event "Open"]\n1. d2e2 (1. d2c2\n'
    )
    first, second, third = check_text(text, BRANDUBH)
    assert first.record.tags == {
        "event": 'A "do"',
        "defenders": "Bo",
        "attackers-elo": "1800",
        "time-control": "60",
    }
    assert first.flawless and first.record.result.winner is Side.DEFENDERS
    assert first.record.comments == {1: "!", 2: "a remark", 3: "$14"}
    assert "d2e2x1 takes nothing" in second.wrong_captures and "two results" in second.wrong_result
    assert str(third.error) == "line 14: a side line has no closing parenthesis"


def test_a_plain_game_is_one_line_below_a_blank_one_as_hnefatafl_org_reads_it():
    assert format_pgn(read("d2-e2 c4-c5 f4-f5")).endswith('"]\n\n1. d2e2 c4c5 2. f4f5\n*\n')


def test_the_longest_line_needs_no_recursion():
    rules = BRANDUBH.replace(repetition="ignored", quiet_limit=0)
    root = (record := GameRecord(rules)).tree()
    root.add("d2-e2")
    at(root, "d1-c1 d3-c3 c1-d1 c3-d3 " * 400)
    record = record.with_tree(root)
    assert read(format_pgn(read(format_record(record)))) == record
    assert pickle.loads(pickle.dumps(record)) == copy.deepcopy(record) == record


TEXT = st.lists(
    st.sampled_from(
        [*'[]{}()|&#;:"\\%$?! \t\r\n\u00e9a', "1. ", "1-0", "d2-e2", "[event:", "&#93;"]
    ),
    max_size=6,
).map("".join)
TAGS = st.dictionaries(
    st.sampled_from(["event", "date", "attackers-elo", "white", "a-1", "a_b", "time-left"]),
    TEXT.filter(bool),
    max_size=3,
)
STEPS = st.tuples(st.integers(0, 3), st.integers(0, 2), st.sampled_from(["", "", *MARKS]), TEXT)


@settings(max_examples=100)
@given(st.lists(STEPS, max_size=14), TAGS, TEXT, st.booleans(), st.sampled_from(Side))
def test_a_tree_survives_otg_to_pgn_and_back(steps, tags, start, resigns, turn):
    game = Game(BRANDUBH, turn=turn)
    game.play(game.legal_moves()[0])
    if resigns:
        game.resign()
    record = GameRecord.from_game(game)
    record.tags, root = tags, record.tree()
    root.comment, node = start, root.children[0]
    for back, choice, mark, comment in steps:
        for _ in range(back - 1):
            node = node.parent or node
        if moves := record.game_at(node).legal_moves():
            node = node.add(moves[choice % len(moves)])
            node.mark, node.comment = mark, comment
    record = record.with_tree(root)
    assert len(record.moves) + len(record.side_moves) == len(list(root.walk())) - 1
    otg = format_record(record)
    pgn = format_pgn(read(otg))
    assert [reading.record for reading in check_text(f"{pgn}\n{pgn}")] == [record] * 2
    assert format_record(read(pgn)).partition("[rules")[2] == otg.partition("[rules")[2]
    assert read(format_record(read(pgn))) == record
