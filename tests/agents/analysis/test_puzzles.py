from dataclasses import replace
from itertools import islice
from random import Random

import pytest

from agents.analysis import THEMES, Examiner, Puzzle, find_puzzles, themes_of
from agents.analysis.puzzles import finding
from agents.analysis.puzzles.composing import Composer
from tafl_env import Game, GameRecord, Move, Rules, Side
from tests.agents.analysis.test_analyst import SQUANDERED, game_of
from tests.agents.analysis.test_solver import FORK, wins

BRANDUBH, COPENHAGEN = Rules.load("brandubh"), Rules.load("copenhagen")


def moves_that(test, game):
    found = []
    for move in game.legal_moves():
        game.play(move)
        found += [move] * test(game)
        game.undo()
    return found


def test_sides_and_themes_take_turns_and_threads_change_nothing():
    aims = list(islice(finding._aims(themes_of(COPENHAGEN)), 10))
    assert [side for side, _ in aims] == [Side.DEFENDERS, Side.ATTACKERS] * 5
    assert {theme for _, theme in aims} == set(THEMES)
    puzzles = list(islice(find_puzzles(BRANDUBH, seed=1), 6))
    assert {puzzle.theme for puzzle in puzzles} == set(themes_of(BRANDUBH))
    assert {puzzle.turn for puzzle in puzzles} == set(Side)
    assert list(islice(find_puzzles(BRANDUBH, seed=1, workers=2), 2)) == puzzles[:2]
    for puzzle in puzzles:
        game = game_of(" ".join(map(str, puzzle.solution)), puzzle.position, puzzle.turn)
        assert (game.outcome and game.outcome.winner) == (puzzle.wins_in and puzzle.turn)
        assert not puzzle.trap.right and puzzle.trap.line[0] != puzzle.solution[0]


@pytest.mark.parametrize("variant", ["ragnarr-7", "gwyddbwyll"])
def test_a_plain_search_finds_the_one_winning_move(variant):
    found = find_puzzles(variant, themes=["escape"], seed=1)
    puzzle = next(puzzle for puzzle in found if puzzle.plies == 3)
    game = Game(variant, puzzle.position, puzzle.turn)
    assert moves_that(lambda after: wins(after, puzzle.turn, 0), game) == []
    assert moves_that(lambda after: wins(after, puzzle.turn, 2), game) == [puzzle.solution[0]]


@pytest.mark.parametrize(
    ("theme", "turn", "first", "position"),
    [
        (
            "capture",
            "attackers",
            "a7-f7",
            "/4tt2t2/3t2tt3/1t9/3t3t3/1t3T4t/t3T2t2t/t5t3t/t3tK1t3/5tt4/9t1/11/",
        ),
        (
            "fort",
            "defenders",
            "f7-f10",
            "/2t5t2/1t3T3t1/t7T1t/11/t8Tt/t2T3t2t/2T2T5/11/t2t6t/1t5T1t1/2t1T1KTt2/",
        ),
        (
            "encirclement",
            "attackers",
            "f11-f7",
            "/11/1t2t6/3t1t3t1/3tT1t3t/2ttTKTt3/1t4t4/2t1T6/1t2t5t/11/9t1/3ttt2t2/",
        ),
        (
            "shieldwall",
            "defenders",
            "k6-k7",
            "/3tttt4/2T2t5/7t3/1T3t5/T3T1T3t/tt4T2tK/2t1TT5/2t6Tt/9Tt/t8Tt/3ttttt3/",
        ),
    ],
)
def test_a_win_is_named_by_its_theme(theme, turn, first, position):
    examiner, game = Examiner(COPENHAGEN), Game(COPENHAGEN, position, turn)
    assert examiner.win_at(game, ["escape"]) is None
    puzzle = examiner.win_at(game, THEMES)
    assert (puzzle.theme, str(puzzle.solution[0]), puzzle.task) == (theme, first, "win in 2")


@pytest.mark.parametrize("theme", ["capture", "fort", "encirclement", "shieldwall"])
def test_composed_positions_add_no_piece_and_put_no_soldier_on_the_throne(theme):
    side = Side.DEFENDERS if theme in ("fort", "shieldwall") else Side.ATTACKERS
    composer, start = Composer(Examiner(COPENHAGEN), theme, side, Random(0)), Game(COPENHAGEN)
    positions = [position for _ in range(8) for position in composer.positions(start.board)]
    assert positions
    for position in positions:
        assert all(position.count(piece) <= start.position.count(piece) for piece in "tTK")
        assert Game(COPENHAGEN, position).board[5, 5] in (0, 3)


ONLY_DEFENCE = "/2t2t1/7/4K2/t1t1T1t/2TT3/3t3/3t3/"


def test_every_move_but_the_only_defence_is_shown_to_lose():
    examiner, game = Examiner(BRANDUBH), Game(BRANDUBH, ONLY_DEFENCE, "attackers")
    puzzle = examiner.defence_at(game)
    assert (puzzle.theme, puzzle.wins_in, puzzle.task) == ("defence", None, "find the only defence")
    for move in game.legal_moves():
        verdict = examiner.judge(puzzle, game, move)
        end = game_of(" ".join(map(str, verdict.line)), ONLY_DEFENCE, "attackers")
        assert verdict.right == (move == puzzle.solution[0]) == (not end.outcome)
        assert verdict.right or (end.outcome.winner is Side.DEFENDERS and "loses" in verdict.text)


def test_the_defence_blocks_a_road_and_a_wrong_move_meets_a_reply_that_holds():
    examiner, game = Examiner(BRANDUBH), Game(BRANDUBH, FORK, "defenders")
    puzzle = Puzzle(FORK, Side.DEFENDERS, tuple(game_of("c4-a4 d3-d2 a4-a1", *game.start).moves), 1)
    for move in game.legal_moves():
        verdict = examiner.judge(puzzle, game, move)
        after = game_of(" ".join(map(str, verdict.line[:2])), *game.start)
        assert verdict.right == wins(after, Side.DEFENDERS, 1) == (not verdict.text)
    blocked = examiner.judge(puzzle, game, "c4-a4").line
    assert (
        blocked[1].target.file == 0
        and len(game_of(f"c4-a4 {blocked[1]}", *game.start).open_roads()) == 1
    )
    late = examiner.judge(puzzle, game_of("c4-a4 d3-d2", *game.start), "a4-a5")
    assert not late.right and "the win at once is gone" in late.text


def test_a_games_puzzle_says_what_was_played_and_comes_once():
    record = replace(GameRecord.from_game(SQUANDERED), moves=SQUANDERED.moves[:1])
    games = [GameRecord(Rules.load("tablut")), record, record]
    (puzzle,) = find_puzzles(BRANDUBH, games, themes="capture", workers=2)
    assert (puzzle.game, puzzle.played) == (2, Move.parse("g4-g3"))
    assert str(puzzle.solution[0]) == "d3-d5"


def test_a_theme_that_gives_nothing_is_given_up(monkeypatch):
    monkeypatch.setattr(finding, "_new_searches", lambda *_: [])
    assert list(find_puzzles(BRANDUBH)) == []


def test_a_puzzle_made_without_a_theme_has_its_sides_plain_one():
    assert [Puzzle(FORK, side, (), 1).theme for side in Side] == ["capture", "escape"]
