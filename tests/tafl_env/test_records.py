"""Game records in every form."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tafl_env import (
    Game,
    IllegalMoveError,
    InputError,
    NotationError,
    Outcome,
    Reason,
    Rules,
    Side,
    variant_names,
)
from tafl_env.records import (
    GameRecord,
    append_records,
    check_text,
    files,
    format_pgn,
    format_record,
    parts_of,
    read_records,
    write_records,
)

BRANDUBH = Rules.load("brandubh")
RULES_TAG = "[rules:dim:7 name:Small ks:c start:/3t3/3t3/3T3/ttTKTtt/3T3/3t3/3t3/]"
FIRST = "d2-e2 c4-c5 f4-f5 d4-c4 e2-d2"  # the last move takes d3
SECOND = "d6-c6 e4-e1 f4-e4"
ANNOTATED = f"""[date:2020.01.02]
[result:-1]
[termination:Black ran out of time]
{RULES_TAG}
[start-comment:Before

1. anything]

1. d2-e2 c4-c5
[Note: a quiet start.|A reply

2. that runs [sic] on.]

2. f4-f5 Kd4-c4
[|]

2b.1.1a. ..... e4-e3
[|Not this.]

3. e2-d2xd3
[Hint: look at d3.]
"""


def moves_of(record):
    return " ".join(map(str, record.moves))


def records_in(text):
    readings = list(check_text(text, BRANDUBH))
    assert [(r.error, r.wrong_captures) for r in readings] == [(None, "")] * len(readings)
    return [reading.record for reading in readings]


def played(moves, rules=BRANDUBH):
    game = Game(rules)
    for move in moves.split():
        game.play(move)
    return game


def test_every_variant_round_trips(tmp_path):
    random, games = Random(0), [Game(Rules.load(name)) for name in variant_names()]
    for game in games:
        while game.ply < 20 and not game.outcome:
            game.play(random.choice(game.legal_moves()))
    records = [GameRecord.from_game(game, time_control=60) for game in games]
    write_records(tmp_path / "all.otg", records)
    again = read_records(tmp_path / "all.otg")
    assert again == records
    assert [record.rules.name for record in again] == variant_names()
    assert [record.to_game().position for record in again] == [game.position for game in games]
    assert again[0].tags == {"time-control": "60"}


def test_the_written_form():
    game = played(FIRST)
    game.resign()
    record = GameRecord.from_game(game, attackers="Åse")
    record.comments[2] = "two\nlines"
    layout = BRANDUBH.layout
    assert format_record(record) == (
        f'[tafl-rl:1 {{"name":"brandubh","layout":"{layout}",'
        '"king_capture":"surround-near-throne"}]\n'
        "[attackers:Åse]\n[result:1]\n[ending:resignation]\n"
        f"[rules:dim:7 name:brandubh surf:n ks:c cenh: start:{layout}]\n\n"
        "1. d2-e2 c4-c5\n[|two\nlines]\n\n2. f4-f5 Kd4-c4\n3. e2-d2xd3\n"
    )


@pytest.mark.parametrize(
    "result",
    [
        None,
        Outcome(Side.DEFENDERS, Reason.RESIGNATION),
        Outcome(Side.ATTACKERS, Reason.FORFEIT),
        Outcome(None, Reason.AGREEMENT),
        Outcome(None, Reason.PLY_LIMIT),
    ],
)
@pytest.mark.parametrize("moves", ["", FIRST])
def test_declared_results_round_trip(result, moves):
    record = GameRecord(BRANDUBH, moves=played(moves).moves, result=result)
    assert records_in(format_record(record) * 2) == [record] * 2
    assert record.to_game().outcome == result


def test_a_game_from_a_position_starts_there_in_opentafl_too():
    game = Game(BRANDUBH, "/7/1t5/7/2K4/7/4t2/7/", "defenders")
    game.play("c4-c1")
    record = GameRecord.from_game(game)
    text = format_record(record)
    assert records_in(text) == [record]
    bare = "\n".join(line for line in text.splitlines() if line.startswith(("[rules", "1.")))
    assert records_in(bare)[0].to_game().position == game.position
    assert record.to_game(0).position == game.start[0]


def test_opentafl_is_told_that_who_stops_on_a_corner_may_pass_it():
    assert " cors:TK corp:TK " in format_record(GameRecord(Rules.load("corner-7")))


TEXT = st.text(st.sampled_from("[]|&#;:19. \t\r\n\0\u2003\ufeffaé"), min_size=1)


@settings(max_examples=50)
@given(TEXT, TEXT, TEXT)
def test_any_text_survives_in_tags_and_comments(tag, start, comment):
    record = GameRecord.from_game(played(SECOND), event=tag)
    record.comments = {0: start, 1: comment, 3: f"result:{comment}"}
    text = format_record(record)
    assert records_in(f"{text}\n{text}") == [record] * 2
    assert text.index("1. ") == text.index("1. d6-c6")


@pytest.mark.parametrize("tag", ["rules", "result", "two words"])
def test_a_bad_tag_leaves_the_old_file(tmp_path, tag):
    (tmp_path / "game.otg").write_text("old")
    with pytest.raises(InputError, match="cannot name a tag"):
        write_records(tmp_path / "game.otg", [GameRecord(BRANDUBH, tags={tag: "x"})])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_opentafl_game_with_comments_and_a_variation(tmp_path, encoding, newline):
    (tmp_path / "game.otg").write_text(ANNOTATED * 2, encoding, newline=newline)
    record, twin = read_records(tmp_path / "game.otg")
    assert record == twin
    assert (record.rules.name, moves_of(record)) == ("Small", FIRST)
    assert record.result == Outcome(Side.DEFENDERS, Reason.FORFEIT)
    assert record.tags == {"date": "2020.01.02", "termination": "Black ran out of time"}
    assert record.comments == {
        0: "Before\n\n1. anything",
        1: "Note: a quiet start.",
        2: "A reply\n\n2. that runs [sic] on.",
        5: "Hint: look at d3.",
    }
    assert [(ply, str(move), text) for ply, move, text in record.side_moves] == [
        (4, "e4-e3", "Not this.")
    ]


def test_the_resignation_sign():
    (record,) = records_in(f"{RULES_TAG}\n1. d2-e2 ---")
    assert record.result == Outcome(Side.ATTACKERS, Reason.RESIGNATION)


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}\n{SECOND}\n",
        f"My games\n# two of them\n\n{FIRST.upper()}\n\n\n{SECOND.replace('-', ' - ')}",
        f"{FIRST}\n\n{SECOND}".replace(" ", "\n"),
        f"{FIRST}\n{SECOND}".replace(" ", ", "),
        f"d2-e2 c4-c5 f4-f5\nd4-c4 e2-d2xd3\n\n{SECOND}",
        "1. d2-e2 c4-c5\n\n2. f4-f5 Kd4-c4\n3. e2-d2xd3\n1. d6-c6 e4-e1 2. f4-e4",
        "1. d2-e2 c4-c5 [Good.]\n2. f4-f5 Kd4-c4\n3. e2-d2xd3\n1. d6-c6 e4-e1 2. f4-e4",
    ],
)
def test_move_lists(text):
    assert [moves_of(record) for record in records_in(text)] == [FIRST, SECOND]


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRST}xd3xd3,1,0,White\n{SECOND} timeout,0,0,Black\ntimeout,0,0,\n,0,0,\n",
        f'm;a;d;r\n;;;\n"{FIRST}xd3";1;0;WHITE\n\n{SECOND} timeout;0;0;black\n;0;0;\n;0;0;',
        f'm,a,d,r\n"{FIRST[:11]}\n{FIRST[12:]}",1E+00,0,White\n{SECOND} timeout,n/a,,Black\n'
        "m,a,d,r\n,0,0,\n,0,0,\nTotal,1,0,",
        f"White\t1\t0\t{FIRST}xd3\nBlack\t0\t0\t{SECOND} timeout\n\t0\t0\t\n\t0\t0\t",
    ],
)
def test_csv(text):
    assert [(moves_of(record), record.result) for record in records_in(text)] == [
        (FIRST, Outcome(Side.DEFENDERS, Reason.RESIGNATION)),
        (SECOND, Outcome(Side.ATTACKERS, Reason.FORFEIT)),
        ("", None),
        ("", None),
    ]


def test_a_game_may_go_on_past_a_repetition():
    (reading,) = check_text("d1-c1 d3-c3 c1-d1 c3-d3 " * 3, BRANDUBH)
    assert reading.past_repetition
    assert reading.record.to_game().ply == 12


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (f"{FIRST}\nd6-c6 e4-e1 f4-f4", IllegalMoveError, "line 2, move 3: f4-f4 is illegal"),
        (f"{FIRST}\nd6-c6 e4-e1 oops", NotationError, "line 2, move 3: 'oops' is not a move"),
        (ANNOTATED.replace("f4-f5", "f4-a1"), IllegalMoveError, "line 14, move 3"),
        (f"{RULES_TAG}\n1. d2-e2\n[open", NotationError, "line 3: .* no closing bracket"),
        (f"{SECOND},0,0,Black\nd2-e2 smudge,0,0,", NotationError, "line 2, move 2: 'smudge'"),
        ("1,0,Black", NotationError, "no column of moves"),
        ("d6-c6 --- e4-e1", NotationError, "follows the resignation"),
        ("[tafl-rl:2 {}]", InputError, "format '2'"),
        ("[tafl-rl:1 {]", NotationError, "damaged"),
        ("Dear diary", NotationError, "holds no games"),
        ("d6-c6\0", InputError, "not UTF-8 text"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, error, message):
    (tmp_path / "games.txt").write_text(text)
    with pytest.raises(error, match=message):
        read_records(tmp_path / "games.txt", BRANDUBH)


def test_a_move_list_needs_rules(tmp_path):
    (tmp_path / "games.txt").write_text(FIRST)
    with pytest.raises(NotationError, match="say which variant"):
        read_records(tmp_path / "games.txt")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (f"{FIRST}xc2", "line 1, move 5: e2-d2xc2 takes d3"),
        ("d2-e2xe3", "line 1, move 1: d2-e2xe3 takes nothing"),
        (f"{FIRST},2,0,Ongoing", "line 1: the attackers capture 1, not 2"),
    ],
)
def test_wrong_captures_are_noted(text, fault):
    (reading,) = check_text(text, BRANDUBH)
    assert reading.record and reading.wrong_captures.startswith(fault)


@pytest.mark.parametrize("text", [f"[result:Purple]\n{RULES_TAG}", f"{SECOND},0,0,Purple"])
def test_an_unknown_result_is_noted(text):
    (reading,) = check_text(text, BRANDUBH)
    assert reading.record.result is None
    assert "result 'Purple'" in reading.wrong_result


@pytest.mark.filterwarnings("ignore:OpenTafl may misplay")
def test_a_long_shieldwall_lists_only_as_many_captures_as_opentafl_reads():
    rules = Rules.load("copenhagen").replace(layout="/1tTTTTT1t/2ttttt2/9/9/4K4/9/9/9/9/")
    record = GameRecord.from_game(played("i1-h1", rules))
    assert format_record(record).endswith("1. i1-h1xc1/d1/e1/f1\n")
    assert records_in(format_record(record)) == [record]


def test_marks_stand_in_comments_where_opentafl_allows_them():
    record = GameRecord.from_game(played(SECOND))
    record.annotate(1, "Slow.", "?")
    record.annotate(1, "Best was d2-e2.", "??")
    record.annotate(3, "12 moves from a win")
    assert record.marks == {1: "??"}
    text = format_record(record)
    assert text.endswith(
        "1. d6-c6 e4-e1\n[?? Slow. Best was d2-e2.|]\n\n2. f4-e4\n[\u00a012 moves from a win|]\n"
    )
    assert records_in(text) == [record]
    with pytest.raises(InputError, match="moves 1 to 3"):
        record.annotate(4, "too late")


def test_games_are_added_to_what_a_file_holds(tmp_path):
    path, held = tmp_path / "new" / "games.otg", ANNOTATED.strip()
    first, second = (GameRecord.from_game(played(moves)) for moves in (FIRST, ""))
    append_records(path, [])
    assert not path.exists()
    append_records(path, [first])
    append_records(path, [second, first])
    assert read_records(path) == [first, second, first]
    path.write_text(held)
    append_records(path, [second])
    assert path.read_text().startswith(held)
    assert read_records(path) == [*records_in(held), second]


def test_a_game_goes_on_past_the_quiet_limit():
    rules = BRANDUBH.replace(quiet_limit=4)
    (reading,) = check_text("d2-e2 c4-c5 f4-f5 d4-c4 d6-f6 c5-c6 resigns", rules)
    assert reading.past_quiet_limit and not reading.past_repetition
    assert reading.record.to_game().outcome == Outcome(Side.DEFENDERS, Reason.RESIGNATION)


@pytest.mark.parametrize(
    ("spec", "saved"),
    [
        (
            "mcts:model=/home/Ann Lee/runs/a/model.safetensors,sims=5",
            "mcts:model=model.safetensors,sims=5",
        ),
        ("alphabeta:model=runs/a/", "alphabeta:model=a/"),
        ("C:\\Users\\Ann\\best.safetensors", "best.safetensors"),
        ("runs/a/best.safetensors", "best.safetensors"),
        ("python:~/bots/mine.py:Bot", "python:mine.py:Bot"),
        ("uci:java -jar /opt/x.jar -f ../a/b", "uci:java -jar x.jar -f b"),
        *((name, name) for name in ("Ann / Bo", "Ann/Bo", "https://example.org/ann")),
    ],
)
def test_a_model_is_saved_without_its_folders(spec, saved):
    record = GameRecord(BRANDUBH, tags={"defenders": spec, "termination": spec})
    for write in (format_record, format_pgn):
        assert records_in(write(record))[0].tags == {"defenders": saved, "termination": saved}


def numbered(count):
    return [GameRecord.from_game(played(FIRST), round=number) for number in range(count)]


@pytest.mark.parametrize("write", [write_records, append_records])
def test_no_file_grows_past_what_can_be_read(tmp_path, monkeypatch, write):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 1000)
    path, records = tmp_path / "games.otg", numbered(12)
    with pytest.warns(UserWarning, match=r"they go on in .*games\.part\d\.otg"):
        write(path, records[:7])
        for record in records[5:]:
            last = append_records(path, [record], once=True)
    assert sorted(tmp_path.iterdir()) == parts_of(path) and last == parts_of(path)[3]
    assert [record for part in parts_of(path) for record in read_records(part)] == records


def test_a_file_that_another_writer_has_just_begun_gets_no_game_twice(tmp_path, monkeypatch):
    path, records = tmp_path / "games.otg", numbered(1)

    def overtaken(path):
        monkeypatch.undo()
        append_records(path, records, once=True)
        return []

    monkeypatch.setattr("tafl_env.records.saving.parts_of", overtaken)
    append_records(path, records, once=True)
    assert read_records(path) == records


def test_writers_at_once_save_each_game_once(tmp_path):
    path, records = tmp_path / "games.otg", numbered(20)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: append_records(path, [records[n // 4]], once=True), range(80)))
    assert sorted(read_records(path), key=lambda record: int(record.tags["round"])) == records
    write_records(path, records[:1])
    append_records(path, records[:2], once=True)
    assert read_records(path) == records[:2]


@pytest.mark.parametrize(
    "held", [f"{FIRST},1,0,White".encode(), b"[throne]\nsquares = []", ANNOTATED.encode("utf-16")]
)
def test_games_are_not_added_to_another_kind_of_file(tmp_path, held):
    (tmp_path / "games").write_bytes(held)
    with pytest.raises(InputError, match="add the games to another file"):
        append_records(tmp_path / "games", [GameRecord(BRANDUBH)])
    assert (tmp_path / "games").read_bytes() == held


def test_a_command_reads_each_part_of_a_long_file_once(tafl, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 1000)
    with pytest.warns(UserWarning, match="they go on in"):
        write_records(path := tmp_path / "games.otg", numbered(7))
    for paths in ([path], parts_of(path)):
        assert "Games: 7," in tafl("replay", "brandubh", *paths).out
