"""The engine under random combinations of switches, sizes and layouts."""

from collections import Counter

import numpy as np
import pytest

from agents.simd.planes import PLANE, mark_strikes
from agents.tactics.forcing import add_landings
from tafl_env import Game, IllegalMoveError, Move, Piece, Reason, Rules, RulesError, Side, Square
from tafl_env.core import SIDES, decode_move, encode_move, encode_square
from tafl_env.kernels import enclosures, play, state, threats
from tafl_env.records import GameRecord, check_text, format_record
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.opentafl import write_rules_nearly
from tests.tafl_env.plain_rules import PlainRules, king_on, other, side_of
from tests.tafl_env.random_rules import random_game, random_rules

pytestmark = pytest.mark.bounds

SEEDS = range(200)
SCALARS = ("key", "turn", "king", "ply", "quiet", "ending", "winner", "warned", "fallen")
ARRAYS = ("counts", "ranks", "files", "board")


def pieces_of(game):
    grid = game.board
    return {(f, r): Piece(grid[r, f]).name.lower() for r, f in np.argwhere(grid).tolist()}


def snapshot(game):
    return [game._state[key].tolist() for key in (*SCALARS, *ARRAYS)]


def assert_consistent(game):
    """Everything that the position keeps up to date equals what its board alone gives."""
    position, tables = game._state, game._tables
    key = tables["turn_key"] * position["turn"] ^ tables["warning_key"] * position["warned"]
    ranks, files, counts = (
        np.zeros_like(position["ranks"]),
        np.zeros_like(position["files"]),
        [0] * 4,
    )
    for (file, rank), name in pieces_of(game).items():
        piece, side = Piece[name.upper()], SIDES.index(side_of(name))
        key ^= tables["keys"][piece, encode_square(Square(file, rank))]
        ranks[side, rank + 1] |= 2 << file
        files[side, file + 1] |= 2 << rank
        counts[piece] += 1
    assert position["key"] == key
    assert position["counts"].tolist() == counts
    assert (position["ranks"] == ranks).all() and (position["files"] == files).all()
    assert np.count_nonzero(position["board"] != state.WALL) == game.rules.size**2
    assert game.king == king_on(pieces_of(game))
    assert position["fallen"] + sum(counts) == np.count_nonzero(parse_board(game.start[0]))


def test_games_follow_the_plain_rules():
    endings = set()
    for seed in SEEDS:
        rules = random_rules(seed)
        plain, seen = PlainRules(rules), Counter()
        for game in random_game(seed):
            if game.ply == 0:
                board, turn, quiet = pieces_of(game), rules.first.value, 0
                warned = rules.king_warning and plain.threatens_king(board)
            else:
                board, taken = plain.after(board, game.moves[-1], warned)
                if turn == "attackers":
                    warned = rules.king_warning and plain.threatens_king(board)
                turn, quiet = other(turn), 0 if taken else quiet + 1
            seen[key := (frozenset(board.items()), turn, warned)] += 1
            expected = plain.outcome(board, turn, seen[key], quiet)
            assert (pieces_of(game), game.turn, game.warned) == (board, turn, warned), seed
            assert (game.outcome and (game.outcome.winner, game.outcome.reason)) == expected, seed
            assert sorted(game.legal_moves()) == ([] if expected else plain.moves(board, turn)), (
                seed
            )
        endings.add(expected and expected[1])
    assert endings >= set(list(Reason)[:9])


def test_every_move_captures_as_the_plain_rules_say():
    farthest = 0
    for seed in SEEDS:
        game = Game(random_rules(seed))
        plain, board, warned = PlainRules(game.rules), pieces_of(game), game.warned
        for move in game.legal_moves()[:150]:
            taken = game.play(move)
            assert taken == sorted(plain.after(board, move, warned)[1]), (seed, move)
            distances = [sum(np.abs(np.subtract(square, move.target))) for square in taken]
            farthest = max([farthest, *distances])
            game.undo()
    assert farthest > 1  # only a shieldwall reaches so far


def test_undo_restores_everything():
    for seed in SEEDS:
        snapshots = []
        for game in random_game(seed):
            snapshots.append(snapshot(game))
        assert_consistent(game)
        snapshots.pop()
        while snapshots:
            game.undo()
            assert snapshot(game) == snapshots.pop(), seed
        assert_consistent(game)


def test_play_accepts_exactly_the_legal_moves():
    for seed in SEEDS[:40]:
        game = Game(random_rules(seed))
        size, legal, accepted = game.rules.size, game.legal_moves(), []
        if size > 7:
            continue
        for file, rank in np.ndindex(size, size):
            line = {Square(file, n) for n in range(size + 1)} | {
                Square(n, rank) for n in range(size)
            }
            for target in line | {Square(file - 1, rank - 1)}:
                try:
                    game.play(Move(Square(file, rank), target))
                except IllegalMoveError:
                    continue
                accepted.append(game.moves[0])
                game.undo()
        assert sorted(accepted) == sorted(legal), seed


def reasons_after(game):
    reasons = {}
    for move in game.legal_moves():
        game.play(move)
        reasons[move] = game.outcome and game.outcome.reason
        game.undo()
    return reasons


def small_positions(every=3):
    for seed in SEEDS:
        if random_rules(seed).size <= 7:
            for game in random_game(seed, plies=12):
                if game.ply % every == 0 and not game.outcome:
                    yield seed, game


def test_winning_move_and_blocks_agree_with_brute_force():
    wins = blocks = 0
    found = state.new_record(state.MOVE_LIST)
    for seed, game in small_positions():
        reasons = reasons_after(game)
        winning = [m for m in reasons if reasons[m] in (Reason.KING_ESCAPED, Reason.KING_CAPTURED)]
        code = threats.winning_move(game._state, game._tables)
        assert decode_move(code) in winning if code else not winning, seed
        wins += bool(code)
        if game.turn is Side.DEFENDERS:
            continue
        assert game.king_in_danger() == bool(winning)
        if winning or not game.open_roads():
            continue
        count = threats.generate_blocks(game._state, game._tables, found)
        candidates = [decode_move(code) for code in found["moves"][:count].tolist()]
        assert len(set(candidates)) == count and set(candidates) <= set(reasons), seed
        blocks += bool(candidates)
        # A repetition would need the defenders to have passed up this very escape before.
        for move in set(reasons) - set(candidates):
            game.play(move)
            lost = game.outcome.winner == "defenders" if game.outcome else game.open_roads()
            assert lost or reasons[move] is Reason.REPETITION, (seed, move)
            game.undo()
    assert wins > 20 and blocks > 10


def test_roads_and_danger_agree_with_the_plain_rules():
    for seed, game in small_positions(every=6):
        plain, board = PlainRules(game.rules), pieces_of(game)
        goals = set(plain.targets(board, game.king)) & plain.goals
        directions = {tuple(np.sign(np.subtract(goal, game.king))) for goal in goals}
        ends = [road[-1] for road in game.open_roads()]
        assert set(ends) <= goals and len(ends) == len(directions), seed
        assert threats.count_roads(game._state, game._tables) == len(ends), seed
        for side in Side:
            danger = set()
            for move in plain.moves(board, side.opponent):
                danger |= plain.after(board, move, game.warned)[1] - {move[1]}
            assert game.pieces_in_danger(side) == sorted(danger), seed


def test_strike_squares_agree_with_the_plain_rules():
    rows, found = np.zeros(PLANE, np.int32), state.new_record(state.MOVE_LIST)
    for seed, game in small_positions(every=6):
        plain, board = PlainRules(game.rules), pieces_of(game)
        expected = {
            square
            for square in plain.squares - set(board)
            if any(plain.sandwiched(board | {square: game.turn[:-1]}, square))
        }
        found["count"], ranks = 0, mark_strikes(game._state, game._tables, rows)
        add_landings(game._state, game._tables, rows, ranks, found)
        moves = [encode_move(move) for move in game.legal_moves() if move.target in expected]
        assert sorted(found["moves"][: found["count"]]) == sorted(moves), seed


def test_the_quick_test_for_a_ring_misses_none():
    rings = skipped = 0
    for seed in SEEDS:
        rules = random_rules(seed)
        if not rules.encirclement or rules.size > 9:
            continue
        plain = PlainRules(rules)
        for game in random_game(seed, plies=8):
            if game.turn is Side.DEFENDERS or game._state["quiet"] < 2:
                continue
            for move in game.legal_moves():
                play.make_move(game._state, game._tables, encode_move(move))
                if game.king:
                    ring = plain.is_encircled(pieces_of(game))
                    possible = enclosures.may_close_ring(game._state, game._tables)
                    assert enclosures.is_encircled(game._state, game._tables) == ring, seed
                    assert possible or not ring, (seed, move)
                    rings, skipped = rings + ring, skipped + (not possible)
                play.unmake_move(game._state, game._tables)
    assert rings and skipped


@pytest.mark.filterwarnings("ignore:OpenTafl may misplay")
def test_positions_moves_and_records_round_trip():
    for seed in SEEDS:
        *_, game = random_game(seed)
        assert write_position(parse_board(str(game))) == game.position
        assert (parse_board(game.position) == game.board).all()
        assert [Move.parse(str(move)) for move in game.moves] == game.moves
        record = GameRecord.from_game(game, round=seed)
        (reading,) = check_text(format_record(record))
        assert (reading.record, reading.wrong_captures, reading.wrong_result) == (record, "", "")
        assert snapshot(reading.record.to_game()) == snapshot(game)


def test_rules_strings_round_trip_or_name_what_they_lose():
    exact = 0
    for seed in SEEDS:
        rules = random_rules(seed)
        text, lost = write_rules_nearly(rules)
        assert lost or Rules.load(text) == rules, seed
        try:
            plain = rules.replace(
                **dict.fromkeys(("king_warning", "lone_king_loses"), False),
                **dict.fromkeys(("defenders_win_at", "quiet_limit"), 0),
                moving_in="safe",
                no_move="loss",
                repetition_count=3,
            )
            again = Rules.load(plain.to_opentafl())
        except RulesError as error:
            causes = ("camps", "corners", "throne", "attackers-win", "on-throne", "at the start")
            assert any(cause in str(error) for cause in causes), seed
        else:
            assert again == plain, seed
            exact += 1
    assert exact > 20
