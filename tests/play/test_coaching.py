"""The review, playing on from it, setting up positions, and puzzles."""

import itertools
from dataclasses import replace

import pygame
import pytest

from agents.analysis import THEMES, Line, MoveReview, Puzzle
from play.screens.boards.editor import Editor
from play.screens.boards.review import Review
from play.state.coach import comments, puzzles, report
from play.state.library.setup import read_position
from play.state.players import HUMAN
from play.state.store import Streak
from play.ui import arrows
from tafl_env import Game, GameRecord, Move, Piece, Rules, Side, read_records, write_records

CTRL, SHIFT = pygame.KMOD_LCTRL, pygame.KMOD_LSHIFT
# The attackers leave the first rank, and the king runs down to it.
ROUT = "d2-f2 d3-b3 d1-c1 e4-e5 c1-c2 d4-d1 b4-b5 d1-a1"
LOSS = "d2-c2 d3-f3 d1-e1 d4-d1 b4-b5 d1-a1"
# Only d4-d1 wins in two. The king then has both corners, so either last move will do.
FORK = "/7/1t3t1/7/1t1K1t1/3t3/7/7/"


def moves_of(text):
    return tuple(map(Move.parse, text.split()))


def game_of(moves):
    game = Game(Rules.load("brandubh"))
    for move in moves.split():
        game.play(move)
    return game


def lose(user, script):
    """Play the attackers' part of `ROUT`."""
    for own, reply in zip(ROUT.split()[::2], moves_of(ROUT)[1::2], strict=True):
        script.move = reply
        user.play(own)
        user.until(lambda: not user.screen.session.thinking)


def shows(user, colour):
    board = user.screen.view.rect
    return (user.picture()[board.left : board.right] == colour).all(axis=2).any()


def test_a_newcomer_loses_sees_the_losing_move_plays_on_and_solves_a_puzzle(start, script, data):
    user = start(opponent=script.spec, side="attackers")
    lose(user, script)
    user.click("Review")
    user.until(lambda: user.screen.report.done)
    review, ply, better = user.screen, user.game.ply, user.screen.verdict.best
    headline, text = review.status()
    assert ply in (0, 2, 4) and ROUT.split()[ply] in headline and "lost the game" in headline
    assert f"Better was {better}" in text and shows(user, arrows.GREEN) and shows(user, arrows.RED)
    assert review.verdict.habits and text.endswith(review.verdict.insight)
    user.click("Analysis")
    user.until(lambda: review.analysis.lines)
    assert shows(user, arrows.GREEN) and shows(user, arrows.RED) and shows(user, arrows.BLUE)
    user.click("Play from here", "Levels", "Play")
    assert user.screen.session.players == {Side.ATTACKERS: HUMAN, Side.DEFENDERS: "level:1"}
    user.play(str(better))
    user.until(lambda: user.game.ply == ply + 2)
    user.click("Back")
    assert user.screen is review and user.game.ply == ply
    user.click("More", "Puzzles on this board")
    for move in user.screen.attempt.puzzle.solution[::2]:
        user.until(lambda: user.screen.attempt.human_to_move)
        user.play(str(move))
    assert user.screen.status()[0] == "Solved!" and start().app.store.streak == Streak(1, 1, 1)
    (finished,) = (data / "games").iterdir()
    assert read_records(finished)[0].moves == list(moves_of(ROUT))


def test_a_review_proves_wins_is_explored_by_keyboard_and_is_saved(start, tmp_path, data):
    write_records(tmp_path / "game.otg", [GameRecord.from_game(game_of(ROUT))])
    user = start(record=tmp_path / "game.otg")
    review = user.screen
    user.until(lambda: review.report.done)
    assert user.game.ply == 0
    user.press("down", "down", "right")
    assert "defenders win in 2, starting with d4-d1" in review.status()[1]
    user.press("return")
    user.type_move("e5-f5")
    user.until(lambda: review.analysis and review.analysis.lines)
    assert review.status()[0] == "A side line"
    user.press("escape", "escape", "end")
    assert user.game.moves == list(moves_of(ROUT)) and review.analysis is None
    user.press("n")
    assert review.at_mistake
    user.press("s", mod=CTRL)
    (saved,) = (data / "games").iterdir()
    assert "Blunder" in " ".join(read_records(saved)[0].comments.values())


def test_a_resigned_position_is_analysed_and_played_on(start):
    user = start(opponent="friend")
    user.play("d2-c2 d3-f3")
    user.click("Resign", "Attackers", "Analysis")
    user.until(lambda: user.screen.analysis.lines)
    user.click("Review", "End", "Play from here", "A friend", "Play")
    assert user.game.ply == 2 and not user.game.outcome


@pytest.mark.parametrize(
    ("chances", "turn", "headline"),
    [
        ([(0.9, 0.2), (0.6, 0.3), (0.3, 0.1)], 2, "2. d1-e1?? lost the game"),
        ([(0.5, 0.4), (0.4, 0.1), (0.1, 0.0)], 2, "2. d1-e1?? lost the game"),
        ([(0.7, 0.48), (0.4, 0.3), (0.2, 0.0)], 0, "1. d2-c2? turned the game"),
        ([(0.5, 0.44), (0.44, 0.4), (0.4, 0.37)], 0, "1. d2-c2 cost the most"),
        ([(0.31, 0.19), (0.11, 0.0), (0.0, 0.0)], 2, "2. d1-e1?! lost the game"),
        ([(0.31, 0.19), (0.05, 0.0), (0.0, 0.0)], 2, "2. d1-e1 missed the last chance"),
        ([(0.5, 0.1), (0.11, 0.0), (0.0, 0.0)], 0, "1. d2-c2?? lost the game"),
    ],
)
def test_the_turning_point_is_the_losers_worst_move_never_made_good(
    monkeypatch, until, chances, turn, headline
):
    class Scripted:
        stop = close = lambda self: None

        def review(self, game, ratings=None):
            for ply, move in enumerate(game.moves):
                before, after = (0.99, 0.01) if ply % 2 else chances[ply // 2]
                line = Line(moves_of("a4-a5"), 2 * before - 1)
                if chances[ply // 2][ply % 2] == 0:
                    line = Line(line.moves, 1 if ply % 2 else -1, Side.DEFENDERS, 6 - ply)
                yield MoveReview(ply, list(Side)[ply % 2], move, 2 * after - 1, line)

    monkeypatch.setattr(report, "Analyst", lambda rules, spec: Scripted())
    found = report.Report(game_of(LOSS))
    until(lambda: found.done, found.follow)
    assert found.turning_point().ply == turn and turn in found.mistakes(Side.ATTACKERS)
    assert comments.mistake(found, found.turning_point(), None)[0] == headline
    assert found.chances()[:2] == pytest.approx([1 - chances[0][0], 0.99])


@pytest.mark.parametrize("spec", ["python:planted:agent", "trained:model=other-board"])
def test_playing_on_keeps_ones_side_and_seats_no_agent_that_only_a_file_names(start, spec):
    user = start()
    user.app.settings.opponent = "trained:model=runs/tablut-0"
    user.app.review(GameRecord.from_game(game_of("d2-c2"), attackers=HUMAN, defenders=spec), 1)
    user.press("p", "return")
    assert user.screen.session.players == {Side.ATTACKERS: HUMAN, Side.DEFENDERS: "human:elo=800"}


def test_a_position_is_set_up_checked_copied_and_played_from(start):
    user = start()
    user.click("Set up", "Clear")
    assert "Analyse" not in user.app.page.controls
    user.click("b2", "f2", "b4", "f4", "d5", "c3", "c3", "Defenders", "Copy")
    assert pygame.scrap.get_text() == f"{FORK} defenders"
    user.click("King", "a1")
    assert "Analyse" not in user.app.page.controls
    user.press("right", "right", "right", "up", "up", "up", "return")
    user.click("Analyse")
    user.until(lambda: user.screen.analysis and user.screen.analysis.lines)
    assert user.screen.status()[1].startswith("The defenders win in 2.")
    user.click("Back", "Play from here", "Play")
    assert (user.game.position, user.screen.session.humans) == (FORK, [Side.DEFENDERS])


def test_a_game_and_a_position_cross_the_clipboard_to_another_board(start):
    user = start(opponent="friend")
    user.play("d2-c2 d3-f3")
    user.press("c", mod=CTRL | SHIFT)
    user.click("Menu", "Hnefatafl")
    user.press("v", mod=CTRL)
    assert isinstance(user.screen, Review) and user.screen.record.moves == list(moves_of(LOSS)[:2])
    user.press("c", mod=CTRL)
    user.click("Back")
    user.press("v", mod=CTRL)
    user.pick("Magpie")
    assert isinstance(user.screen, Editor) and user.screen.setup.board[1, 2] == Piece.ATTACKER


@pytest.mark.parametrize("text", ["", "hello there", "/7/7/7/7/7/7/3K4/", "\x01" * 9000])
def test_pasting_something_else_is_explained(start, text):
    user = start()
    pygame.scrap.put_text(text)
    user.press("v", mod=CTRL)
    assert user.screen.title.startswith("That could not be")


@pytest.mark.parametrize(
    ("text", "turn"),
    [
        (FORK, None),
        (f' --position "{FORK}" --turn Defenders\n', Side.DEFENDERS),
        (f"attackers to move: {FORK.strip('/')}", Side.ATTACKERS),
        (f"{Game(Rules.load('brandubh'), FORK)}\n\nDefenders to move", Side.DEFENDERS),
    ],
)
def test_a_position_is_read_as_people_pass_it_on(text, turn):
    board, named = read_position(text)
    assert (board == Game(Rules.load("brandubh"), FORK).board).all() and named is turn


@pytest.fixture
def fork(start, monkeypatch):
    """A user at a puzzle screen that always sets `FORK`."""
    puzzle = Puzzle(FORK, Side.DEFENDERS, moves_of("d4-d1 b2-b1 d1-g1"), 1)
    monkeypatch.setattr(puzzles, "find_puzzles", lambda *a, **k: itertools.repeat(puzzle))
    user = start()
    user.click("Puzzles")
    return user


def solve(user):
    user.play("d4-d1")
    user.until(lambda: user.screen.attempt.human_to_move)
    user.play("d1-g1")
    assert user.screen.status()[0] == "Solved!"


def test_a_wrong_move_is_refuted_on_the_board_and_ends_the_streak(fork):
    for _ in range(2):
        solve(fork)
        fork.press("n")
    fork.play("d4-d3")
    attempt = fork.screen.attempt
    fork.until(lambda: attempt.refutation and attempt.played_out)
    assert fork.game.ply > 1 and fork.game.moves == list(attempt.refutation.line)
    assert fork.screen.status() == ("Not d4-d3", attempt.refutation.text)
    fork.click("Try again")
    solve(fork)
    assert fork.app.store.streak == Streak(0, 2, 3)


def test_a_theme_is_chosen_and_holds_for_the_next_puzzle(fork, monkeypatch):
    def find(rules, themes, **_):
        return itertools.repeat(replace(puzzle, theme=themes[0]))

    puzzle = fork.screen.attempt.puzzle
    monkeypatch.setattr(puzzles, "find_puzzles", find)
    fork.click("Theme", THEMES["capture"], "Next puzzle")
    assert fork.screen.attempt.puzzle.theme == "capture"


def test_a_hint_adds_nothing_to_the_streak_and_the_solution_ends_it(fork):
    solve(fork)
    fork.click("Next puzzle", "Hint")
    assert "d4" in fork.screen.status()[1]
    solve(fork)
    assert fork.app.store.streak == Streak(1, 1, 2)
    fork.click("Next puzzle", "Solution")
    fork.until(lambda: fork.game.outcome)
    assert fork.app.store.streak == Streak(0, 1, 2)


def test_another_move_that_wins_as_fast_is_accepted(until):
    rules, counted = Rules.load("brandubh"), []
    puzzle = Puzzle(FORK, Side.DEFENDERS, moves_of("d4-d1 d5-d6 d1-g1"), 1)
    source = puzzles.PuzzleSource(rules, 0)
    attempt = puzzles.Attempt(rules, puzzle, source, counted.append)
    attempt.play(Move.parse("d4-d1"))
    attempt.advance()
    attempt.play(Move.parse("d1-a1"))
    until(lambda: attempt.won, attempt.advance)
    source.close()
    assert counted == ["clean"]


def test_a_variant_without_puzzles_says_so(start, monkeypatch):
    monkeypatch.setattr(puzzles, "find_puzzles", lambda *a, **k: iter(()))
    user = start()
    user.click("Puzzles")
    assert "No puzzle was found" in user.screen.text
