"""UCI both ways."""

import io
import re
import threading

import pytest

from agents import Agent, load_agent
from agents.alphabeta.agent import AlphaBeta
from agents.base import ForfeitError, share_of_clock
from agents.protocols import uci
from agents.serving import serve_uci
from tafl_env import Game, Move, Rules, Side
from tests.support import wait_until
from training import play_match

COPENHAGEN = Rules.load("copenhagen")
ESCAPE = "3k7/a10/11/11/11/11/11/11/11/11/7a3 d"  # the king is on d11, and an attacker on h1
HANDSHAKE = """while read -r line; do echo "$line" >> heard; case $line in
uci) echo loading; echo uciok;; isready) echo readyok;; quit) exit;; %s esac; done"""


def replies(*lines, spec="alphabeta"):
    output = io.StringIO()
    serve_uci(spec, io.BytesIO("\r\n".join(lines).encode()), output)
    return output.getvalue().splitlines()


def test_a_fen_has_the_top_rank_first():
    assert uci.write_fen(*Game(COPENHAGEN).start) == uci.START
    game = uci.read_fen(ESCAPE.split(), COPENHAGEN)
    assert (str(game.king), game.turn) == ("d11", Side.DEFENDERS)
    assert uci.write_fen(*game.start) == ESCAPE


def test_the_handshake():
    lines = replies("uci", "", "isready", "quit", "isready")
    assert lines[0] == "id name tafl-rl alphabeta" and lines[-3:] == ["uciok", "readyok", "bye"]


@pytest.mark.parametrize("spec", ["alphabeta", "mcts"])
def test_a_search_by_nodes_gives_its_lines_and_its_move(spec):
    commands = "setoption name MultiPV value 2", "position startpos moves f10f9", "go nodes 300"
    first, second, best = replies(*commands, spec=spec)
    form = r"info depth \d+ multipv (\d) score cp -?\d+ nodes (\d+) time \d+ speed \d+ pv (\w+).*"
    assert [re.fullmatch(form, line)[1] for line in (first, second)] == ["1", "2"]
    _, nodes, move = re.fullmatch(form, first).groups()
    assert best == f"bestmove {move}" and 0 < int(nodes) < 2000
    (game := Game(COPENHAGEN)).play("f10-f9")
    assert Move.parse(move) in game.legal_moves()


def test_a_win_in_one_is_found_from_a_fen():
    assert replies(f"position fen {ESCAPE}", "go movetime 50")[-1] in (
        "bestmove d11a11",
        "bestmove d11k11",
    )


@pytest.mark.parametrize("spec", ["alphabeta", "random"])
def test_an_infinite_search_answers_when_it_is_stopped(spec):
    lines = replies("go infinite", "isready", "stop", "isready", spec=spec)
    answers = [line.split()[0] for line in lines if not line.startswith("info")]
    assert answers == ["readyok", "bestmove", "readyok"]


@pytest.mark.parametrize(
    ("position", "clock"), [("startpos", (60, 2, 7)), ("startpos moves f10f9", (30, 0, 7))]
)
def test_the_side_to_move_spends_its_own_clock(monkeypatch, position, clock):
    asked = []

    def choose_on_clock(agent, game, *clock):
        asked.append((agent.seconds, *clock))
        return game.legal_moves()[0]

    monkeypatch.setattr(AlphaBeta, "choose_on_clock", choose_on_clock)
    replies(f"position {position}", "go wtime 30150 btime 60150 winc 0 binc 2000 movestogo 7")
    assert asked == [(None, *clock)]


def test_a_clock_is_shared_out_and_never_overdrawn(monkeypatch):
    assert share_of_clock(60, 1, None) == 3 and share_of_clock(60, 0, 10) == 6
    assert share_of_clock(1, 10, None) == share_of_clock(1, 0, 1) == 0.5
    agent = load_agent("random", COPENHAGEN)
    monkeypatch.setattr(agent, "choose", lambda game: agent.seconds)
    assert Agent.choose_on_clock(agent, Game(COPENHAGEN), 60) == 2 and agent.seconds is None
    assert replies("go btime -5", spec="mcts")[-2].startswith("info depth")


def test_depth_limits_a_search_and_what_cannot_be_heeded_is_named():
    agent = load_agent("alphabeta:depth=2", COPENHAGEN)
    move = uci.write_move(agent.choose(Game(COPENHAGEN)))
    info, best = replies("go depth 2")
    assert best == f"bestmove {move}" and f" nodes {agent.nodes} " in info
    said = replies("go depth 2 mate 3 nodes 5", spec="mcts")
    assert said[:2] == [f"info string ignored: this agent has no {w}" for w in ("depth", "mate")]


@pytest.mark.parametrize("spec", ["alphabeta", "mcts", "policy", "random"])
def test_searchmoves_bars_even_a_win(spec):
    go = "go searchmoves d11d10 d11d9 nodes 50"
    assert replies(f"position fen {ESCAPE}", go, spec=spec)[-1] in (
        "bestmove d11d10",
        "bestmove d11d9",
    )


@pytest.mark.parametrize("spec", ["alphabeta", "mcts"])
def test_the_best_of_the_searchmoves_is_played(spec):
    go = "go nodes 50 searchmoves d11d10 d11k11 d11d9"
    assert replies(f"position fen {ESCAPE}", go, spec=spec)[-1] == "bestmove d11k11"


def test_play_goes_on_where_only_our_rules_end_it():
    shuffle = " a4b4 e5d5 b4a4 d5e5" * 3
    assert re.fullmatch(
        r"bestmove \w+", replies(f"position startpos moves{shuffle}", "go nodes 9")[-1]
    )


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["position startpos moves a1a2", "go nodes 9"], "no piece on a1"),
        (["position fen 11/11 x", "go nodes 9"], "is not a FEN"),
        (["position", "go nodes 9"], "expected `position startpos`"),
        ([f"position fen {ESCAPE} moves d11a11", "go nodes 9"], "the game is over"),
        (["go movetime soon"], "whole number"),
        (["go wtime 1000"], "their clock is btime"),
        (["go searchmoves a1a2"], "no piece on a1"),
    ],
)
def test_bad_input_gets_an_error_and_no_move(lines, cause):
    said = replies(*lines)
    assert cause in said[0] and said[-1] == "bestmove (none)"


def test_an_engine_is_given_the_whole_game(script):
    path = script(HANDSHAKE % "go*) echo info pv a1a2; echo bestmove f8f9 ponder a6a7;;")
    game = Game(COPENHAGEN)
    game.play("f10-g10")
    for options, go in ((",time=0.25", "go movetime 250"), (",nodes=400", "go nodes 400")):
        agent = load_agent(f"uci:{path}{options}", COPENHAGEN)
        assert str(agent.choose(game)) == "f8-f9"
        with pytest.raises(ForfeitError, match="bad move"):
            agent.choose(Game(COPENHAGEN, turn="attackers", position=game.position))
        heard = path.with_name("heard").read_text().splitlines()
        assert heard[-4:-2] == ["position startpos moves f10g10", go]
        assert heard[-2].startswith("position fen 3aaaaa3/6a4/11/")


def test_stop_asks_an_engine_for_its_move(script):
    path = script(HANDSHAKE % "go*) touch going;; stop) echo bestmove f10f9;;")
    agent = load_agent(f"uci:{path}", COPENHAGEN)
    stopper = threading.Thread(
        target=lambda: (wait_until(path.with_name("going").exists), agent.stop())
    )
    stopper.start()
    assert str(agent.choose(Game(COPENHAGEN))) == "f10-f9"
    stopper.join()
    agent.close()


def test_our_engine_plays_a_match_as_an_outside_one(script):
    path = script("python -m tafl_cli engine normal --protocol uci --variant brandubh")
    with pytest.warns(UserWarning, match="make sure that this one plays brandubh"):
        result = play_match("brandubh", f"uci:{path},time=5", "random", 2, workers=1)
    assert result.score == 1 and not result.to_dict()["forfeits"]
