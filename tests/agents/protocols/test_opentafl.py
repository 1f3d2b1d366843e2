"""The OpenTafl Engine Protocol both ways."""

import io
import re

import pytest

from agents import AgentError, load_agent
from agents.protocols.opentafl_host import full_notation, rules_from
from agents.protocols.opentafl_server import OpenTaflServer, read_clock
from agents.protocols.seat import Clock
from agents.serving import SpecSeats, serve_opentafl
from tafl_cli.commands import engine
from tafl_env import Game, Move, Rules, Side
from tests.support import PATIENCE
from training import play_match

BRANDUBH = Rules.load("brandubh")
RULES = "rules " + BRANDUBH.replace(quiet_limit=0).to_opentafl()
OPENTAFL = "OpenTafl v0.4.8.0b log from today\\nhello"


def replies(*lines, spec="alphabeta:depth=2"):
    output = io.StringIO()
    serve_opentafl(spec, io.BytesIO("\r\n".join(lines).encode()), output)
    hello, *rest = output.getvalue().splitlines()
    assert hello == "hello"
    return rest


def test_our_engine_follows_a_game():
    game = Game(BRANDUBH)
    game.play("d2-c2")
    (reply,) = replies(RULES, "", f"opponent-move d2-c2 {game.position}", "play defenders")
    assert Move.parse(reply.removeprefix("move ")) in game.legal_moves()


def test_the_hosts_position_overrules_ours():
    blocked = "/2K1t2/7/7/1t5/7/5t1/7/"
    assert replies(RULES, f"opponent-move d2-c2 {blocked}", "play attackers") == ["move b4-b1"]


def test_analysis_lists_moves_with_values():
    lines = (RULES, "position /7/7/2K4/7/4t2/5t1/7/", "side defenders", "analyze 2 1")
    word, count, _, first, _, second = replies(*lines)[0].split()
    assert (word, count, float(first)) == ("analysis", "2", 1) and float(second) <= 1


def test_trained_takes_the_nearest_model_and_says_so():
    status, move = replies(RULES, "play attackers", "clock 300 300 0 0 0", spec="trained")
    assert "other rules (brandubh)" in status and move.startswith("move ")


def test_the_general_model_plays_our_own_rules_and_does_not_warn(recwarn):
    SpecSeats("trained:nodes=1")(Rules.load("ashton"))
    assert not recwarn


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        (["play attackers"], "error -1 the engine has not been sent"),
        (["rules pyproject.toml"], "error -1 "),
        ([RULES + " ber:c"], "error -1 ber: turns on berserk"),
        ([RULES, "position /9/"], "error 0 "),
        ([RULES, "clock soon"], "error 0 cannot read the clock"),
        ([RULES, "analyze lots"], "error 0 expected"),
    ],
)
def test_a_bad_command_is_answered_with_an_error(lines, start):
    assert replies(*lines, "dump 3")[0].startswith(start)


@pytest.mark.parametrize(
    ("clock", "seconds", "game_clock"),
    [
        ("1 60150 0 0 0", None, Clock(60)),
        ("1 60150 10 0 3", None, Clock(70, 10)),
        ("1 60150 10 3 0", None, Clock(60)),
        ("1 5150* 10 1 1", 5, None),
        ("1 100* 1 1 1", 0.05, None),
    ],
)
def test_the_clock_sets_the_pace(clock, seconds, game_clock):
    assert read_clock(clock, Side.DEFENDERS) == (seconds, game_clock)


@pytest.mark.parametrize(("key", "plays"), [("l", "mover-wins"), ("w", "mover-loses")])
def test_repetition_is_read_and_written_as_opentafl_plays_it(key, plays):
    """Its `GameState.checkVictory` gives `tfr:l` as a loss for the side that is then to move."""
    seen = []
    server = OpenTaflServer(lambda r: seen.append(r) or SpecSeats("random")(r), io.StringIO())
    server.serve(io.BytesIO(f"{RULES} tfr:{key}".encode()))
    assert seen[0].repetition == plays and f" tfr:{key} " in rules_from(Game(seen[0]))


def test_lines_end_in_a_line_feed_on_windows_too():
    windows = io.TextIOWrapper(sent := io.BytesIO(), newline="\r\n")
    serve_opentafl("random", io.BytesIO(f"{RULES}\nplay attackers".encode()), windows)
    assert re.fullmatch(rb"hello\nmove \S+\n", sent.getvalue())


@pytest.mark.parametrize(("start_up", "most"), [(12, 8), (1000, 1)])
def test_time_spent_loading_comes_off_the_first_move(start_up, most):
    seat = SpecSeats("alphabeta:depth=1")(Rules.load(RULES.removeprefix("rules ")))
    server = OpenTaflServer(lambda rules: seat, io.StringIO(), start_up)
    server.serve(io.BytesIO(f"{RULES}\nclock 20000* 20000* 20 1 1\nplay attackers\n".encode()))
    assert 0.9 < seat.agent.seconds < most


@pytest.mark.parametrize("spec", ["alphabeta:depth=2", "random"])
def test_a_refused_move_is_taken_back_and_not_tried_again(spec):
    game = Game(BRANDUBH)
    game.play("d2-c2")
    turn = [f"opponent-move d2-c2 {game.position}", "play defenders"]
    moves = replies(RULES, *turn, *["error 2", *turn] * 3, spec=spec)
    moves = {Move.parse(reply.removeprefix("move ")) for reply in moves}
    assert len(moves) == 4 and moves <= set(game.legal_moves())


def test_our_engine_plays_a_match_as_an_outside_one(script):
    path = script("echo a banner; python -m tafl_cli engine normal")
    result = play_match(BRANDUBH, f"engine:{path},time=5", "random", 2, workers=1)
    assert result.score == 1 and not result.to_dict()["forfeits"]


def heard(script, game, *moves, greeting="hello", options=""):
    """What an engine is told, if it and its opponent go on with `moves` from `game`."""
    own = " ".join(moves[::2])
    path = script(
        f"printf '{greeting}\\n'; set -- {own}; while read -r line; do echo \"$line\" >> heard\n"
        'case $line in play*) echo "move $1"; shift;; goodbye) exit;; esac; done'
    )
    agent = load_agent(f"engine:{path}{options}", game.rules)
    for ply, move in enumerate(moves):
        game.play(move if ply % 2 else agent.choose(game))
    agent.reset(0)
    return path.with_name("heard").read_text().splitlines()


def test_an_opening_goes_in_the_rules_and_the_clock_leaves_a_second_in_hand(script):
    game = Game(BRANDUBH)
    game.play("d2-c2")
    start = game.position
    game.play("d3-e3")
    position = game.position
    rules, *rest = heard(script, game, "c2-c1")
    told = Rules.load(rules.removeprefix("rules "))
    assert (told.layout, told.first) == (start, Side.DEFENDERS)
    clock = "clock 2000* 2000* 2 1 1"
    turn = [f"opponent-move d3-e3 {position}", clock, "play attackers", clock]
    assert rest == [*turn, f"move {game.position}", "finish 0", "goodbye"]


@pytest.mark.parametrize(
    ("position", "turn", "moves", "code"),
    [
        ("/2K4/7/7/7/7/5t1/7/", "defenders", ["c1-a1"], 3),
        ("/2K4/7/7/7/7/5t1/7/", "attackers", ["f6-f5", "c1-a1"], 3),
        ("/7/7/1tK4/7/3t3/5T1/7/", "defenders", ["f6-f7", "d5-d3"], 2),
    ],
)
def test_an_engine_is_told_who_won(script, position, turn, moves, code):
    lines = heard(script, Game(BRANDUBH, position, turn), *moves, options=",time=0.5,reserve=0")
    assert lines[-2:] == [f"finish {code}", "goodbye"] and "clock 500* 500* 1 1 1" in lines


def test_an_engine_may_ask_for_full_moves_and_for_the_position(script):
    game = Game(BRANDUBH, "/7/7/2K4/3t3/3T3/5t1/7/", "defenders")
    before = game.position
    assert full_notation(game, Move.parse("d5-e5")) == "d5-e5"
    game.play("c3-d3")
    lines = heard(script, game, "f6-f5", greeting="hello\\nsimple-moves off\\nposition\\nside")
    assert lines[1:3] == [f"position {before}", "side attackers"]
    assert lines[3].startswith("opponent-move Kc3-d3xd4 ")


def test_a_piece_that_may_stop_on_a_corner_may_pass_it_as_opentafl_needs(script):
    game = Game(Rules.load("corner-7"))
    assert " corp:TK " in heard(script, game, str(game.legal_moves()[0]))[0]


@pytest.mark.parametrize(("greeting", "told"), [("hello", 0), (OPENTAFL, 1)])
def test_only_opentafl_itself_is_given_the_position_after_a_shieldwall(script, greeting, told):
    rules = Rules.load("copenhagen").replace(repetition="draw")
    game = Game(rules, "/3tTTT4/4ttt4/11/7t3/11/5K5/11/11/11/11/11/", "defenders")
    moves = ["f6-f7", "h4-h1", "f7-f8", "h1-h2", "f8-f9"]
    lines = heard(script, game, *moves, greeting=greeting)
    after = "position /3t3t3/4ttt4/11/11/11/11/5K5/11/11/11/11/"
    assert [line for line in lines if line.startswith("position")] == [after] * told


def test_opentafl_itself_gets_a_clock_that_it_can_play_on(script):
    with pytest.warns(UserWarning, match="gets 1 s a move"):
        lines = heard(script, Game(BRANDUBH), "d2-c2", greeting=OPENTAFL, options=",time=0.1")
    assert "clock 2000* 2000* 2 1 1" in lines


def test_a_slow_start_says_hello_early_and_once(monkeypatch, capsys):
    monkeypatch.setattr(engine, "HELLO_SECONDS", 0)
    with engine._hello_if_slow(True) as greeted:
        assert greeted.wait(PATIENCE)
    output = io.StringIO()
    serve_opentafl("easy", io.BytesIO(b"goodbye\n"), output, greeted=True)
    assert (capsys.readouterr().out, output.getvalue()) == ("hello\n", "")


def test_rules_that_an_engine_cannot_be_told(script):
    with pytest.raises(AgentError, match="king_warning"):
        load_agent(f"engine:{script('')}", Rules.load("ragnarr-7"))
    with pytest.warns(UserWarning, match="repetition"):
        load_agent(f"engine:{script('')}", Rules.load("copenhagen"))
