"""The game state, with no display."""

import os
import random
import sys

import pytest

from agents import load_agent
from play.state import wording
from play.state.clock import Clock, read_control
from play.state.hand import Hand
from play.state.players import HUMAN, suggested_level
from play.state.position import MOVING_IN, WARNING, make_step, position_of, risks
from play.state.session import Session
from play.state.thinker import Thinker
from tafl_env import Game, InputError, Move, Outcome, Piece, Reason, Rules, Side, Square


def session_of(attackers=HUMAN, defenders=HUMAN, moves="", variant="brandubh"):
    players = {Side.ATTACKERS: attackers, Side.DEFENDERS: defenders}
    session = Session(Game(Rules.load(variant)), players)
    for move in moves.split():
        session.play(Move.parse(move))
    return session


def test_undo_takes_back_one_move_between_two_people():
    session = session_of(moves="d2-c2 d3-f3")
    session.undo()
    assert [str(step) for step in session.position.steps] == ["d2-c2"]


@pytest.mark.parametrize(
    ("attackers", "defenders", "moves", "left"),
    [
        (HUMAN, "easy", "d2-c2 d3-f3", 0),
        (HUMAN, "easy", "d2-c2 d3-f3 d1-e1", 2),
        (HUMAN, "easy", "", 0),
        ("easy", HUMAN, "d2-c2", 1),
        ("easy", HUMAN, "d2-c2 d3-f3", 1),
        ("easy", HUMAN, "d2-c2 d3-f3 d1-e1", 1),
    ],
)
def test_undo_against_the_computer_returns_to_ones_own_turn(attackers, defenders, moves, left):
    session = session_of(attackers, defenders, moves)
    session.undo()
    assert session.game.ply == len(session.position.steps) == left
    assert session.human_to_move


def test_undo_after_resigning_takes_back_only_the_resignation():
    session = session_of(HUMAN, "easy", "d2-c2")
    session.resign(Side.ATTACKERS)
    assert session.position.outcome == Outcome(Side.DEFENDERS, Reason.RESIGNATION)
    session.undo()
    assert session.game.ply == 1 and session.thinking


def test_undo_stops_the_search_and_its_move_is_never_played(script, until):
    script.hold = True
    session = session_of(HUMAN, script.spec, "d2-c2")
    until(lambda: script.searches, session.advance)
    session.undo()
    until(lambda: script.stops, session.advance)
    assert session.game.ply == 0
    script.hold = False
    session.play(Move.parse("d1-b1"))
    until(lambda: session.game.ply == 2, session.advance)
    session.rest()
    until(lambda: script.closes)
    assert script.searches == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"error": ZeroDivisionError("oops")}, "oops"),
        ({"error": SystemExit(3)}, "status 3"),
        ({"move": Move.parse("a1-a2")}, "a1-a2"),
    ],
)
def test_a_faulty_agent_stops_the_game_without_losing_it(script, until, fault, message):
    vars(script).update(fault)
    session = session_of(HUMAN, script.spec, "d2-c2")
    until(lambda: session.failure, session.advance)
    assert message in session.failure and session.game.ply == 1
    script.error = script.move = None
    session.retry()
    until(lambda: session.game.ply == 2, session.advance)
    session.rest()


def test_a_rematch_swaps_the_sides():
    rematch = session_of(HUMAN, "easy", "d2-c2").rematch()
    assert rematch.players == {Side.ATTACKERS: "easy", Side.DEFENDERS: HUMAN}
    assert rematch.game.ply == 0


@pytest.mark.parametrize("variant", ["brandubh", "ragnarr-7", "copenhagen"])
def test_a_ring_marks_exactly_the_squares_where_a_reply_takes_the_piece(variant):
    game, chance, seen = Game(Rules.load(variant)), random.Random(1), set()
    while not game.outcome and game.ply < 14:
        move = chance.choice(game.legal_moves())
        for target, risky in risks(game, move.origin):
            trial = game.copy()
            trial.play(Move(move.origin, target))
            assert risky == any(target in trial.copy().play(m) for m in trial.legal_moves())
            seen.add(risky)
        game.play(move)
    assert seen == {True, False}


def test_a_piece_that_falls_by_moving_in_is_ringed_and_counted_for_its_enemy():
    rules = Rules.load("brandubh").replace(moving_in="captured")
    game = Game(rules, "/7/1t1t3/7/2T4/5K1/7/7/", "defenders")
    assert dict(risks(game, Square.parse("c4")))[Square.parse("c2")]
    step = make_step(game, Move.parse("c4-c2"))
    assert step.taken == {Square.parse("c2"): Piece.DEFENDER}
    assert position_of(game, [step]).captures(Side.ATTACKERS) == 1


@pytest.mark.parametrize(("variant", "calls"), [("ragnarr-7", True), ("brandubh", False)])
def test_only_variants_with_the_warning_make_calls(variant, calls):
    game = Game(Rules.load(variant), "/7/1t1t3/7/2T4/6t/4tK1/1t5/")
    assert make_step(game, Move.parse("b7-c7")).call == WARNING * calls
    assert make_step(game, Move.parse("c4-c2")).call == MOVING_IN * calls


@pytest.mark.parametrize(
    ("touches", "complaint"),
    [
        ("d3", "attackers' turn"),
        ("d2 c1", "straight lines"),
        ("d2 d3", "trapping"),
        ("d1 a1", "barred"),
    ],
)
def test_a_refused_touch_is_explained(touches, complaint):
    session = session_of()
    hand = Hand(session)
    for name in touches.split():
        hand.touch(Square.parse(name))
    assert complaint in hand.complaint and session.game.ply == 0


def test_nothing_can_be_lifted_on_the_computers_turn():
    hand = Hand(session_of("easy", HUMAN))
    for name in ("d2", "d3"):
        hand.touch(Square.parse(name))
        assert hand.lifted is None


@pytest.mark.parametrize("reason", Reason)
def test_every_ending_has_its_sentence(reason):
    game = Game(Rules.load("brandubh"))
    game._declare(Outcome(Side.ATTACKERS, reason))
    sentence = wording.reason(position_of(game, []))
    assert sentence.endswith(".") and "{" not in sentence and "attackers resigned" not in sentence


def test_a_game_from_a_position_is_undone_no_further_and_retried_from_there():
    game = session_of(moves="d2-c2 d3-f3").game
    session = Session(game, {Side.ATTACKERS: "easy", Side.DEFENDERS: HUMAN}, False, first_ply=2)
    session.play(Move.parse("d1-e1"))
    assert not session.can_undo
    session.play(Move.parse("d4-d2"))
    again = Session.from_record(session.record()).rematch()
    assert (again.game.ply, again.players, again.scored) == (2, session.players, False)


def test_a_clock_starts_after_a_first_move_adds_its_increment_and_ends_the_game():
    session = session_of()
    session.clock = clock = Clock("3+2")
    for move in ("d2-c2", "d3-f3", "d1-e1"):
        session.spend(10)
        session.play(Move.parse(move))
    assert [clock.face(side) for side in Side] == ["2:52", "3:00"]
    assert Session.from_record(session.record()).clock.left == clock.left
    session.spend(180)
    assert session.position.outcome == Outcome(Side.ATTACKERS, Reason.FORFEIT)
    session.undo()
    assert session.clock is None and session.game.ply == 3


@pytest.mark.parametrize(("spec", "limit"), [("trained", None), ("trained:time=1", 1), ("hard", 1)])
def test_a_model_spends_the_clock_unless_it_was_given_a_time(until, spec, limit, monkeypatch):
    def choose_on_clock(self, game, *clock):
        asked.append((self.seconds, *clock))
        return game.legal_moves()[0]

    asked, agent = [], load_agent("alphabeta:time=1", Rules.load("brandubh"))
    monkeypatch.setattr(type(agent), "choose_on_clock", choose_on_clock)
    monkeypatch.setattr("agents.load_agent", lambda *_: agent)
    session = session_of(spec, HUMAN)
    session.clock = Clock("5+3")
    until(lambda: session.game.ply, session.advance)
    session.rest()
    assert asked == [(limit, 300, 3)]


@pytest.mark.parametrize(
    ("text", "control"),
    [("", ""), ("Off", ""), ("7", "7+0"), ("05|03", "5+3"), ("10 min + 5 sec", "10+5")],
)
def test_a_clock_is_read_as_people_type_it(text, control):
    assert read_control(text) == control


@pytest.mark.parametrize("text", ["0+5", "1000+0", "1.5", "1,5", "-3", "5+", "fast"])
def test_a_clock_that_cannot_be_read_is_refused(text):
    with pytest.raises(InputError, match="minutes"):
        read_control(text)


def test_an_agent_short_of_time_hurries(until):
    session = session_of("alphabeta:time=3600", HUMAN)
    session.clock = Clock("1+0")
    session.clock.left[Side.ATTACKERS] = 0.4
    until(lambda: session.game.ply, session.advance)
    session.rest()


@pytest.mark.parametrize(
    ("level", "games", "suggested"),
    [
        (3, "3w 3w 3w", "level:4"),
        (3, "3w 3l 3l 3l", "level:2"),
        (3, "3w 3w", None),
        (3, "3w 3d 3w", None),
        (3, "3d 3d 3d", None),
        (3, "3w 3w 3w 4l", None),
        (4, "3w 3w 3w", None),
        (1, "1l 1l 1l", None),
        (12, "12w 12w 12w", None),
    ],
)
def test_a_run_of_results_suggests_the_next_level(level, games, suggested):
    results = {"w": "won", "l": "lost", "d": "drawn"}
    played = [(f"level:{game[:-1]}", results[game[-1]]) for game in games.split()]
    assert suggested_level(f"level:{level}", played) == suggested


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a process has one nice value")
@pytest.mark.parametrize(("urgent", "nicer"), [(False, 5), (True, 0)])
def test_analysis_gives_way_to_the_window_and_a_player_does_not(urgent, nicer):
    own = os.nice(0)
    thinker = Thinker(lambda: load_agent("random", Rules.load("brandubh")), urgent)
    assert thinker.ask(lambda _: os.nice(0)).result() == min(own + nicer, 19)
    assert os.nice(0) == own
    thinker.close()
