"""The quick ways to see a fort, a ring or a shieldwall coming, against trying every move."""

import numpy as np
import pytest

from agents import load_agent
from agents.tactics.enclosures import TRIALS, fort_move, generate_breaches, ring_move
from tafl_env import Game, InputError, Move, Piece, Reason, Rules, engine
from tafl_env.core import decode_move
from tafl_env.kernels.state import MOVE_LIST, new_record
from tafl_env.rules.layouts import parse_board, write_position

RULES = Rules.load("copenhagen")
TABLES, SCRATCH = engine.tables_of(RULES), new_record(TRIALS)
FORTS = ["/3TK1T4/4TT5/", "/2T1K1T4/3TTT5/", "/3TK1T4/3T2T4/4TT5/", "/3TKT5/3T1T5/4TT5/"]
RING = "/11/11/4ttt4/3t3t3/2t2T2t2/2t2K2t2/2t2T2t2/3t3t3/4ttt4/11/11/"


def nearly(position, piece, turn, count):
    """Games in which one piece of a finished enclosure has strayed, among random others."""
    random, ranks = np.random.default_rng(0), position.count("/") - 1
    whole = parse_board(position + "11/" * (11 - ranks))
    for _ in range(count):
        grid = whole.copy()
        grid.flat[random.choice(np.flatnonzero(grid == piece))] = Piece.EMPTY
        free = np.setdiff1d(np.flatnonzero(grid == Piece.EMPTY), [0, 10, 60, 110, 120])
        squares = random.choice(free, 14, replace=False)
        grid.flat[squares] = [piece] * 6 + [Piece.ATTACKER] * 8
        try:
            game = Game(RULES, write_position(np.rot90(grid, random.integers(4))), turn)
        except InputError:
            continue
        if not (game.outcome or Game(RULES, game.position, game.turn.opponent).outcome):
            yield game


def ending_moves(game, reason):
    for move in game.legal_moves():
        captured = game.play(move)
        ends = game.outcome and game.outcome.reason is reason and not captured
        game.undo()
        if ends:
            yield move


@pytest.mark.parametrize("fort", FORTS)
def test_a_fort_in_one_is_found_and_every_way_to_stop_it_is_listed(fort):
    seen, found = 0, new_record(MOVE_LIST)
    for game in nearly(fort, Piece.DEFENDER, "defenders", 60):
        wins = set(ending_moves(game, Reason.EXIT_FORT))
        code = fort_move(SCRATCH, engine.position_of(game), TABLES)
        assert decode_move(code) in wins if code else not wins, game.position
        threatened = Game(RULES, game.position, "attackers")
        if code:
            seen += 1
            assert fort_move(SCRATCH, engine.position_of(threatened), TABLES) == code
            generate_breaches(SCRATCH, engine.position_of(threatened), TABLES, code, found)
            listed = set(map(decode_move, found["moves"][: found["count"]].tolist()))
            for move in set(threatened.legal_moves()) - listed:
                threatened.play(move)
                threatened.play(decode_move(code))
                assert threatened.outcome.reason is Reason.EXIT_FORT
                threatened.undo(), threatened.undo()
    assert seen >= 5


def test_a_ring_is_closed_across_the_last_open_line():
    seen = 0
    for game in nearly(RING, Piece.ATTACKER, "attackers", 150):
        if code := ring_move(SCRATCH, engine.position_of(game), TABLES):
            game.play(decode_move(code))
            seen += 1
            assert game.outcome.reason is Reason.ENCIRCLEMENT
    assert seen >= 5


def test_one_ply_sees_a_fort_in_two_and_only_with_those_tactics():
    game = Game(RULES, "/3TK1T4/11/11/11/4TT5/11/11/11/9t1/9t1/1tt8/", "defenders")
    seeing = load_agent("trained:depth=1", RULES).analyse(game, 1)[0]
    assert seeing.value == pytest.approx(1) and seeing.move in map(Move.parse, ["e5-e2", "f5-f2"])
    assert load_agent("trained:depth=1,enclosures=0", RULES).analyse(game, 1)[0].value < 1 - 1e-9
