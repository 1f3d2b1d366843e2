"""Files as people write them: tables, ending words, referees' logs, and what is none of these."""

import pytest

from tafl_env import Game, NotationError, Rules
from tafl_env.records import check_text, read_records

BRANDUBH, ASHTON = Rules.load("brandubh"), Rules.load("ashton")
ODD = "d2-e2 c4-c5 f4-f5 d4-c4 e2-d2xd3"  # the defenders are to move
EVEN = "d6-c6 e4-e1 f4-e4 d5-e5"


def results(text, rules=BRANDUBH):
    readings = list(check_text(text, rules))
    assert all(reading.flawless for reading in readings), readings
    return [str(reading.record.result) for reading in readings]


@pytest.mark.parametrize(
    ("words", "result"),
    [
        ("resigned", "attackers win (resignation)"),
        ("Resigns.", "attackers win (resignation)"),
        ("Black resigns", "defenders win (resignation)"),
        ("timeout", "attackers win (forfeit)"),
        ("timeout White", "defenders win (forfeit)"),
        ("(White wins on time)", "defenders win (forfeit)"),
        ("Black lost on time", "defenders win (forfeit)"),
        ("White resigned, Black won!", "attackers win (resignation)"),
        ("\nResult: the defenders win", "defenders win (resignation)"),
        ("\n\nDraw agreed.", "draw (agreement)"),
        ("\u00bd-\u00bd", "draw (agreement)"),
        ("*", "None"),
    ],
)
@pytest.mark.parametrize("head", ["", "1. ", "[event:x]\n1. "])
def test_ending_words(head, words, result):
    assert results(f"{head}{ODD} {words}\n\n{head}{EVEN}") == [result, "None"]


def test_spaces_dashes_marks_and_comments_in_a_list():
    text = (
        "Game 1\n1: d2 -e2 c4- c5?!\n2: f4 \u2014 f5 {Too slow.} Kd4\u2013c4- e2->d2 x d3.\nThanks"
    )
    (reading,) = check_text(text, BRANDUBH)
    assert reading.flawless and " ".join(map(str, reading.record.moves)) == ODD[:-3]
    assert reading.record.comments == {2: "?!", 3: "Too slow."}


@pytest.mark.parametrize(
    "text",
    [
        f"white won,7,1. {ODD}\nblack won,8,1. {EVEN}",
        f"Played as,Moves,Winner\nBlack,{ODD},White\nWhite,{EVEN},Black",
        f"first move;my result;result;moves\nd2-e2;loss;-1;{ODD}\nd6-c6;win;+1,0;{EVEN}",
        f"{ODD},-1\n{EVEN},1",
        f"Club night\n\nblack|white|winner|moves\nAnn|Bo|Bo|{ODD}\nAnn|Bo|Ann|{EVEN}\nSaved today",
        f"moves,result,winner\n{ODD},resignation,White\n{EVEN},resignation,Black",
        f"winner,moves\nWhite,{ODD.replace(' ', ',')}\nBlack,{EVEN}\nmoves,result",
        f"moves,winner,side\n{ODD},White,Black\nside,winner,moves\nWhite,Black,{EVEN}",
        f"moves,white captures,blackCaptures,result\n{ODD},0,1,White\n{EVEN},0,0,Black",
        f"Moves,Resigned\n{ODD},Black\n{EVEN},White",
        f"Moves,Loser\n{ODD},\uff22lack\n{EVEN},White by resignation",
        f"black,white,moves,loser\nAnn,Bo,{ODD},Ann\nAnn,Bo,{EVEN},Bo",
        f"Winning Colour,Moves Count,Moves List\nwhite won,5,{ODD}\nblack won,4,{EVEN}",
        f"Date,Moves,Won by\n2026-03-01,{ODD},White\n2026-03-02,{EVEN},Black",
        f"moves,won by,victor\n{ODD},escape,White\n{EVEN},capture,Black",
        f"moves,winner,resigned\n{ODD},,Black\n{EVEN},Black,",
        f"Zuege,Ausgang\n{ODD},White won\n{EVEN},White resigned",
        f'moves,winner\n"{ODD.split()}",White\n"{tuple(EVEN.split())}",Black'.replace(
            "(", "["
        ).replace(")", "]"),
        f"moves,round,table,result\n{ODD},5,6,White\n{EVEN},7,8,Black",
    ],
)
def test_the_header_or_else_the_contents_tell_the_columns(text):
    assert results(text) == ["defenders win (resignation)", "attackers win (resignation)"]


def test_a_result_that_is_not_read_is_never_passed_over_in_silence(tmp_path):
    (tmp_path / "games.csv").write_text(f"moves,gave up\n{ODD},White\n{EVEN},Black")
    with pytest.warns(UserWarning, match="call the column winner or loser.*2 games"):
        records = read_records(tmp_path / "games.csv", BRANDUBH)
    assert [(record.result, record.tags["gave-up"]) for record in records] == [
        (None, "White"),
        (None, "Black"),
    ]


def test_comments_in_a_list_stay_whole():
    text = (
        "{Before.}\n1. d2-e2 {Plan 2. See game 12, #3; or f4-f5.} c4-c5 {One.} {Two.} # skipped\n"
        "{Alone.}\n2. f4-f5 {Over\n\n1. three [lines], 4, 5} d4-c4\n\n{Next.}\n1. d6-c6 d6-d5"
    )
    first, second = check_text(text, BRANDUBH)
    assert first.record.comments == {
        0: "Before.",
        1: "Plan 2. See game 12, #3; or f4-f5.",
        2: "One. Two. Alone.",
        3: "Over\n\n1. three [lines], 4, 5",
    }
    assert str(second.error).startswith("line 9, move 2")


def test_other_columns_become_tags():
    (reading,) = check_text(f"Game ID,Black,Moves,Result,Reason\n7,Ann,{ODD},Black,time", BRANDUBH)
    assert reading.record.tags == {"game-id": "7", "attackers": "Ann", "termination": "time"}
    assert str(reading.record.result) == "attackers win (forfeit)"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (f"moves,winner\n{ODD},0\n{EVEN},1", "line 2: the result 'side 0' does not say"),
        (f"{ODD} Black won,1,0,White", "line 1: it has two results: 'White' and 'Black won'"),
        (f"moves,winner,resigned\n{ODD},White,White", "line 2: it has two results"),
        (f"moves,gave up\n{ODD},White", "line 2: column 2, 'gave up', has 'White', which may be"),
        (f"Zuege,Aufgabe\n{ODD},White", "line 2: column 2, 'Aufgabe', has 'White', which may be"),
        (f"moves,expected winner\n{ODD},White won", "line 2: column 2, 'expected winner'"),
        (f"moves,black won\n{ODD},True", "line 2: column 2, 'black won', has 'True'"),
        (f"moves,my side,my result\n{ODD},White,loss", "line 2: column 3, 'my result'"),
        (f"moves,score\n{ODD},0-1", "line 2: column 2, 'score'"),
        (f"moves,points\n{ODD},-1", "line 2: column 2, 'points'"),
        (f"moves,attacker score\n{ODD},1", "line 2: column 2, 'attacker score'"),
        (f"moves,result\n{ODD},1\n{EVEN},0", "line 2: the result 'side 1' does not say"),
        (f"moves,x\n{ODD},White", "line 2: column 2, 'x'"),
        (f"moves,ending\n{ODD},resigned", "line 2: column 2, 'ending'"),
        (f"moves,Sieger\n{ODD},Weiss\n{EVEN},Schwarz\n{ODD},Weiss", "line 2: column 2, 'Sieger'"),
        (f"moves,loser\n{ODD},1", "line 2: the result 'side 1 lost' does not say"),
        (f"moves,result\n{ODD},1-0", "line 2: the result '1-0' does not say"),
        (f"moves,defender captures\n{ODD},1", "line 2: the defenders capture 0, not 1"),
        (f"moves,result\nsmudge,1\n{ODD},1", "line 2, move 1: 'smudge' is not a move"),
    ],
)
def test_a_doubtful_row_is_reported(text, fault):
    reading = next(check_text(text, BRANDUBH))
    assert str(reading.error or reading.wrong_result or reading.wrong_captures).startswith(fault)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"Black,{ODD},White", "columns 1 and 3 could each be the result"),
        ('{\n "moves": [\n  "d2-e2",\n  "c4-c5"\n ]\n}', "is JSON"),
        ('["d2-e2", "c4-c5"]\n["d6-c6"]', "is JSON"),
        ('[Event "Chess"]\n\n1. e4 e5 2. Nf3 Nc6', "holds no games"),
        ("We began with d2-e2 as usual.\n" * 50, "it has 'We' where a move should be"),
        ("hash,games,score\n6a09fe864d04,200,0.5\nab15e7b6fd45,200,0.4", "holds no games"),
        ("items = {}\n[key: value]\n", "holds no games"),
    ],
)
def test_a_file_that_cannot_be_read_gets_one_message(tafl, tmp_path, text, message):
    (tmp_path / "games").write_text(text)
    printed = tafl("replay", "brandubh", tmp_path / "games", status=2)
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out


def board_entry(game, turn=None):
    rows = ["".join("OBWK"[piece] for piece in row) for row in game.board]
    return "\n".join(["FINE: Stato:", *rows, "-", turn or "BW"[game.turn == "defenders"]])


def referee_log(moves, *ending):
    """An ending is a line, or the code with which the last board is repeated."""
    game = Game(ASHTON)
    entries = ["FINE: Players:\tAda\tvs\tBea", "FINE: Inizio partita", board_entry(game)]
    for move in moves.split():
        game.play(move)
        entries.append(f"FINE: Turn: null Pawn from {move.upper().replace('-', ' to ')}")
        entries += ["FINE: Movimento pedina", board_entry(game)]
    entries += [entry if ":" in entry else board_entry(game, entry) for entry in ending]
    return "\n".join(f"Dec 11, 2021 1:03:49 AM referee checkMove\n{entry}" for entry in entries)


OPENING = "e3-h3 d1-d3 e4-c4 d3-d4"  # white is to move
BLOCKED = ("FINE: Turn: W Pawn from e5 to e9", "WARNING: Mossa sopra una casella occupata")


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ((), "None"),
        (("W",), "None"),
        (("FINE: Turn: W Pawn from c4 to c3",), "None"),
        (BLOCKED, "attackers win (forfeit)"),
        ((*BLOCKED, "BW"), "attackers win (forfeit)"),
        (("FINE: Turn: W Pawn from null to null",), "attackers win (forfeit)"),
        (("D",), "draw (agreement)"),
    ],
)
def test_a_referees_log(ending, result):
    log = referee_log(OPENING, *ending)
    assert results(log + log, None) == [result] * 2
    record = next(check_text(log)).record
    assert (record.rules, " ".join(map(str, record.moves))) == (ASHTON, OPENING)
    assert record.tags == {"defenders": "Ada", "attackers": "Bea"}


def test_a_log_may_end_before_a_move_and_its_boards_are_checked():
    assert results(referee_log("", "FINE: Turn: W Pawn from null to null"), ASHTON) == [
        "attackers win (forfeit)"
    ]
    start, _, last_rank = referee_log("e3-h3").rpartition("OOOBBBOOO")
    (reading,) = check_text(f"{start}OOOBBOOOO{last_rank}", ASHTON)
    assert "e3-h3xf9 takes nothing" in reading.wrong_captures


def test_replay_takes_several_files_and_shows_only_the_first_problems(tafl, tmp_path):
    (tmp_path / "log.txt").write_text(referee_log(OPENING, "BW"))
    (tmp_path / "bad.txt").write_text("1. a1-a2\n" * 30)
    printed = tafl("replay", "ashton", tmp_path / "log.txt", tmp_path / "bad.txt")
    assert "Games: 31, of which 1 legal" in printed.out
    assert tafl("replay", "ashton", tmp_path).out == printed.out
    lines = printed.err.splitlines()
    assert lines[0].startswith(f"{tmp_path / 'bad.txt'}, line 1, move 1")
    assert lines[20:] == ["... and 10 more problems, which --json lists"]


def test_an_open_quotation_mark_names_its_line(tmp_path):
    (tmp_path / "games.csv").write_text(f'{ODD},White\n"{ODD},White\n' + f"{ODD},White\n" * 9000)
    with pytest.raises(NotationError, match=r"games\.csv, line 2: .* quotation mark"):
        read_records(tmp_path / "games.csv", BRANDUBH)
