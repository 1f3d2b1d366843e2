"""No text crashes or hangs a parser: each gives a value or an `InputError`."""

from contextlib import suppress
from random import Random

import pytest

from tafl_env import Game, InputError, Rules, Side, Square
from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import parse_assignments
from tafl_env.records import GameRecord, check_text, format_pgn, format_record
from tafl_env.rules.describe import describe_rules

pytestmark = pytest.mark.bounds

BRANDUBH = Rules.load("brandubh")
MOVES = "d2-e2 c4-c5 f4-f5 Kd4-c4 e2-d2xd3"
LINES = "1b.1.1a. ..... c4-c2\n[? c]\n1b.1.2a. b4-c4\n1b.1.2a.1.1a. b4-b5"
JUNK = [
    *"[]{}()$|:;,./\\-=#\"' \t\n\0x019tTK",
    *("\ufeff", "\ud800", "²", "٣", "İ", "&#93;", "&#999;", "1. ", "---", "9" * 5000, "-1", "nan"),
    *("true", "null", "[]", "{}", "[[1]]", "{a=1}", "1e9", "1979-05-27", "camps.", "throne.", "~"),
]


def read_move(text, folder):
    Game(BRANDUBH).play(text)


def read_position(text, folder):
    Game(BRANDUBH, text).perft(1)


def read_rules(text, folder):
    rules = Rules.load(text)
    describe_rules(rules)
    assert next(check_text(format_record(GameRecord(rules)))).record.rules == rules


def read_file(text, folder):
    (folder / "fuzz.toml").write_bytes(text.encode(errors="surrogatepass"))
    read_rules(str(folder / "fuzz.toml"), folder)


def read_changes(text, folder):
    describe_rules(BRANDUBH.replace(**parse_assignments(text.split("\n"))))


def read_games(text, folder):
    for reading in check_text(text, BRANDUBH):
        assert bool(reading.record) != bool(reading.error)
        if reading.record:
            (again,) = check_text(format_record(reading.record))
            assert again.record.moves == reading.record.moves
            assert again.record.side_moves == reading.record.side_moves


def saved_game(write=format_record):
    (reading,) = check_text(f"[event:x]\n[turn:attackers]\n1. {MOVES}\n[a|b]\n{LINES}", BRANDUBH)
    return write(reading.record)


SAMPLES = [
    (read_move, "Kd2-e2xd3/e3+"),
    (lambda text, folder: Square.parse(text), "d2"),
    (lambda text, folder: Side(text), "attackers"),
    (read_position, BRANDUBH.layout),
    (read_position, str(Game(BRANDUBH))),
    (read_rules, "brandubh"),
    (read_rules, "dim:5 name:x spd:1,2 cor:a1,e5, afor:b1, aforh:tT start:/1t3/5/2K2/5/3T1/"),
    (read_file, (CONFIGS / "variants" / "gwyddbwyll.toml").read_text()),
    (read_changes, "camps.a.squares=b2\nking_range=1\nthrone.may_stop=king\nfirst=defenders"),
    (read_games, saved_game()),
    (read_games, saved_game(format_pgn)),
    (read_games, f"{MOVES},1,0,White\n{MOVES} timeout,1,0,Black"),
    (read_games, f"{MOVES}\n\n1. {MOVES} ---"),
]


def mutate(random, text):
    for _ in range(random.choice((1, 1, 2, 5))):
        start = random.randint(0, len(text))
        end = start + random.choice((0, 0, 1, 3, 20))
        text = text[:start] + random.choice([*JUNK, "", "", text[start:end] * 2]) + text[end:]
    return text


@pytest.mark.parametrize("index", range(len(SAMPLES)))
def test_damaged_samples(index, tmp_path):
    (parser, sample), random = SAMPLES[index], Random(index)
    parser(sample.replace("Kd2-e2xd3/e3+", "d2-e2"), tmp_path)
    refused = 0
    for _ in range(200):
        try:
            parser(mutate(random, sample), tmp_path)
        except InputError as error:
            assert 0 < len(str(error)) < 1000
            refused += 1
    assert refused or parser is read_games


@pytest.mark.parametrize(
    "key", [*BRANDUBH.to_dict(), "throne.squares", "camps.a", "camps.a.may_stop"]
)
def test_every_key_with_every_kind_of_value(key):
    for value in JUNK:
        with suppress(InputError):
            rules = BRANDUBH.replace(**parse_assignments([f"{key}={value}"]))
            assert Rules.from_dict(rules.to_dict()) == rules


@pytest.mark.parametrize("unit", ["[", "[[a]", "[a\n", "1", "1.", "a1", " ", "/", '"', ",", "a."])
def test_long_repeats_are_no_trap(unit, tmp_path):
    """At this length, a parser that took quadratic time would not finish."""
    text = unit * (20_000 if unit.startswith("[") else 200_000)
    for parser in dict.fromkeys(parser for parser, _ in SAMPLES[:-5]):
        with pytest.raises(InputError):
            parser(text, tmp_path)
    with pytest.raises(InputError):
        read_changes(f"{text}={text}", tmp_path)
    assert not any(
        reading.record and reading.record.moves for reading in check_text(text, BRANDUBH)
    )


@pytest.mark.parametrize("head", ["[event:x]\n1. d2-e2", "1. d2-e2", "moves,result\nd2-e2,?"])
def test_many_blank_lines_are_no_trap(head):
    blank = " \n"
    readings = list(check_text(f"{head}\n{blank * 100_000}{head}", BRANDUBH))
    assert [len(reading.record.moves) for reading in readings] == [1, 1]


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "camps = {{ {} = 1 }}"])
def test_a_key_of_many_parts_is_refused_unread(form, tmp_path):
    with pytest.raises(InputError, match="line 1 has more than the limit of 500 dots"):
        read_file(form.format(".".join("a" * 30_000)), tmp_path)
