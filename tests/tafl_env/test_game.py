"""The public face of `Game`."""

import copy
import pickle
from random import Random

import pytest

from tafl_env import (
    Game,
    IllegalMoveError,
    InputError,
    Move,
    NotationError,
    Outcome,
    Reason,
    Rules,
    Side,
    Square,
    engine,
)
from tafl_env.kernels.state import PLY_LIMIT
from tafl_env.records import GameRecord, check_text, format_record

BRANDUBH = Rules.load("brandubh")
OPEN_BOARD = """
    . . . . . . .
    . . . . t . .
    . . . . . . .
    . . . . . . .
    . . t T . . .
    . . . . . . .
    . . K t . . ."""


def names(squares):
    return [str(square) for square in squares]


@pytest.mark.parametrize(
    ("move", "error", "message"),
    [
        ("a1-a2", IllegalMoveError, "no piece on a1"),
        ("d3-c3", IllegalMoveError, "attackers' turn"),
        ("d1-e2", IllegalMoveError, "along a rank or a file"),
        ("d1-d1", IllegalMoveError, "along a rank or a file"),
        ("d1-d5", IllegalMoveError, "blocked"),
        ("d1-a1", IllegalMoveError, "barred"),
        ("d1-h1", IllegalMoveError, "off the 7x7 board"),
        ("z99-z98", IllegalMoveError, "off the 7x7 board"),
        (Move(Square(-1, 0), Square(0, 0)), IllegalMoveError, "off the 7x7 board"),
        ("d1", NotationError, "not a move"),
        ("d0-d1", NotationError, "not a square"),
        (None, NotationError, "expected a Move"),
        (Move("d1", "c1"), NotationError, "expected a Move"),
    ],
)
def test_a_bad_move_says_why_and_changes_nothing(move, error, message):
    game = Game(BRANDUBH)
    with pytest.raises(error, match=message):
        game.play(move)
    assert (game.position, game.ply) == (BRANDUBH.layout, 0)


@pytest.mark.parametrize(
    "text", ["k4-k1", " K4-K1\n", "k4k1", "k4 k1", "Kk4-k1xj1/Kk2++", "k4-k1!?"]
)
def test_spellings_of_a_move(text):
    assert Move.parse(text) == Move(Square(10, 3), Square(10, 0))


@pytest.mark.parametrize(
    ("position", "message"),
    [
        ("/5/5/2K2/5/t4/", "5 ranks; the rules need 7"),
        ("/7/7/7/t6/7/7/7/", "no king"),
        ("/7/7/7/tKK4/7/7/7/", "2 kings"),
        ("/7/7/7/tK6/7/7/7/", "rank 4 has 8 squares"),
        ("/7/7/7/tK005/7/7/7/", "run of"),
        ("/7/7/7/tKn4/7/7/7/", "knight"),
        ("", "not a position record"),
    ],
)
def test_a_bad_position_says_why(position, message):
    with pytest.raises(NotationError, match=message):
        Game(BRANDUBH, position)


def test_roads_are_shown_on_either_turn():
    for turn in Side:
        assert [names(r) for r in Game(BRANDUBH, OPEN_BOARD, turn).open_roads()] == [["b1", "a1"]]
    assert Game(BRANDUBH).open_roads() == []


def test_danger():
    game = Game(BRANDUBH, OPEN_BOARD, "defenders")
    assert not game.king_in_danger()
    assert names(game.pieces_in_danger()) == ["d3"]
    assert game.pieces_in_danger("attackers") == []
    game.play("c1-c2")
    assert game.king_in_danger()
    assert names(game.pieces_in_danger("defenders")) == ["c2", "d3"]
    assert names(game.play("d1-c1")) == ["c2"]
    assert game.king is None
    assert game.outcome == Outcome(Side.ATTACKERS, Reason.KING_CAPTURED)
    assert (game.legal_moves(), game.open_roads(), game.pieces_in_danger()) == ([], [], [])
    assert Game(BRANDUBH, game.position, game.turn).outcome == game.outcome
    game.undo()
    assert (game.outcome, str(game.king)) == (None, "c2")


def test_gwrheill():
    game = Game(BRANDUBH, "/7/1t1t3/2T4/7/2K4/1t1t3/7/", "defenders")
    assert engine.moves_in(game, "c3-c2")
    assert not engine.moves_in(game, "c3-c4")
    assert not engine.moves_in(game, "c5-c6")


def test_resigning_and_agreeing_a_draw_can_be_undone():
    game = Game(BRANDUBH)
    game.play("d1-c1")
    game.resign()
    assert game.outcome == Outcome(Side.ATTACKERS, Reason.RESIGNATION)
    assert (game.legal_moves(), game.perft(1)) == ([], 0)
    for action in (game.agree_draw, game.resign, lambda: game.play("d3-c3")):
        with pytest.raises(IllegalMoveError, match="game is over"):
            action()
    game.undo()
    assert (game.outcome, game.ply) == (None, 1)
    game.resign("attackers")
    assert game.outcome.winner is Side.DEFENDERS
    game.undo()
    game.agree_draw()
    assert str(game.outcome) == "draw (agreement)"
    game.undo()
    game.undo()
    with pytest.raises(IllegalMoveError, match="no move to undo"):
        game.undo()


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_has_the_history_and_is_independent(clone):
    game = Game(BRANDUBH, OPEN_BOARD, "defenders")
    game.play("d3-d2")
    twin = clone(game)
    assert (twin.position, twin.moves, twin.start) == (game.position, game.moves, game.start)
    twin.undo()
    assert (twin.ply, game.ply) == (0, 1)


def test_perft_ignores_repetition_and_checks_its_depth():
    game = Game(BRANDUBH)
    for move in ["d1-c1", "d3-c3", "c1-d1", "c3-d3"] * 2:
        game.play(move)
    assert game.outcome.reason is Reason.REPETITION
    assert [game.perft(depth) for depth in range(3)] == [1, 40, 960]
    with pytest.raises(InputError, match="depth"):
        game.perft(-1)


@pytest.mark.bounds
@pytest.mark.parametrize("variant", ["brandubh", "alea-evangelii"])
@pytest.mark.filterwarnings("ignore:OpenTafl may misplay")
def test_the_ply_limit_truncates(variant):
    game = Game(Rules.load(variant).replace(repetition="ignored", quiet_limit=0))
    random, there = Random(1), []
    for _ in range(2):
        there.append(random.choice(game.legal_moves()))
        assert not game.play(there[-1])
    cycle = there + [Move(move.target, move.origin) for move in there]
    while not game.outcome:
        game.play(cycle[game.ply % 4])
    assert (game.ply, game.outcome) == (PLY_LIMIT, Outcome(None, Reason.PLY_LIMIT))
    assert game.outcome.truncated
    assert (game.legal_moves(), game.pieces_in_danger()) == ([], [])
    assert game.perft(2) == Game(game.rules).perft(2)
    with pytest.raises(IllegalMoveError, match="cut off"):
        game.play(cycle[0])
    text = format_record(GameRecord.from_game(game))
    assert "[result:?]" in text
    assert next(check_text(text)).record.result.truncated
    game.undo()
    assert game.outcome is None
    assert game.pieces_in_danger() == Game(game.rules, game.position, game.turn).pieces_in_danger()
