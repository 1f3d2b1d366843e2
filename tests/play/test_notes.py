"""Keeping an analysis, sharing it, typing, and the opening explorer."""

import pygame
import pytest

from play.screens.boards.review import Review
from play.state.coach.notebook import Notebook
from play.state.typed import Typed
from tafl_env import Game, GameRecord, Move, Rules, Side, read_records, write_records

CTRL = pygame.KMOD_LCTRL
LOSS = "d2-c2 d3-f3 d1-e1 d4-d1 b4-b5 d1-a1"


def record_of(moves, resigns=None):
    game = Game(Rules.load("brandubh"))
    for move in moves.split():
        game.play(move)
    if resigns:
        game.resign(resigns)
    return GameRecord.from_game(game)


def text_of(moves):
    return " ".join(map(str, moves))


def written(path):
    """What the user wrote in a file, by the moves that lead to it."""
    nodes = read_records(path)[0].tree().walk()
    return {text_of(n.moves): (n.mark, n.comment) for n in nodes if n.mark or n.comment}


@pytest.fixture
def user(start, tmp_path):
    """In the review of `LOSS`, at the end of a side line."""
    write_records(tmp_path / "game.otg", [record_of(LOSS)])
    user = start(record=tmp_path / "game.otg")
    user.click("Next")
    user.play("d3-b3 d1-d2")
    return user


def test_lines_are_walked_promoted_and_deleted():
    notebook = Notebook(record_of(LOSS))
    for move in ["d2-c2", "d3-b3", "d1-d2"]:
        notebook.play(Move.parse(move))
    assert notebook.branch == 1
    notebook.go_to(1)
    notebook.go_to(99)
    assert notebook.branch is None and text_of(notebook.game.moves) == LOSS
    notebook.go_to(2)
    notebook.other_line()
    notebook.go_to(3)
    notebook.promote()
    assert text_of(notebook.record().moves) == "d2-c2 d3-b3 d1-d2" and notebook.branch is None
    notebook.go_to(2)
    notebook.delete()
    assert notebook.ply == 1 and notebook.record() == record_of(LOSS)


def test_moves_tried_after_a_resignation_leave_the_result():
    record = record_of("d2-c2 d3-f3", Side.ATTACKERS)
    notebook = Notebook(record)
    notebook.go_to(2)
    notebook.play(Move.parse("d1-e1"))
    again = Notebook(notebook.record())
    assert (again.record().moves, again.record().result) == (record.moves, record.result)
    for ply in (2, 3):
        again.go_to(ply)
    assert again.branch == 2 and str(again.position.last) == "d1-e1"


def test_an_analysis_is_saved_taken_up_again_and_shared_with_nothing_lost(user, data):
    comment = "? I doubt it (Attackers 60%, defenders 40% at the club) [sic] {é}"
    user.type("cso-so")
    user.press("return")
    user.click("Mark", "An interesting move", "Game")
    user.click("Comment")
    user.answer(comment)
    user.until(lambda: user.screen.report.done)
    user.click("Back", "Save", "Your games", "item 0", "side 1")
    user.check_controls()
    user.click("Mark", "A good move")
    user.until(lambda: user.screen.report.done)
    user.press("s", mod=CTRL)
    expected = {
        "d2-c2": ("?", comment[2:]),
        "d2-c2 d3-b3": ("!", ""),
        "d2-c2 d3-b3 d1-d2": ("!?", "so-so"),
    }
    (saved,) = (data / "games").iterdir()
    assert written(saved) == expected
    user.click("Share", "PGN, for tafl sites", "OK", "OK")
    assert written(data / "shared" / "brandubh.pgn") == expected
    user.click("Share", "PGN, for tafl sites")
    user.answer("brandubh")
    assert "there already" in user.screen.complaint


@pytest.mark.parametrize("discard", [False, True])
def test_closing_the_window_keeps_an_analysis_that_was_not_discarded(user, data, discard):
    if discard:
        user.click("Back", "Discard")
    user.quit()
    kept = [len(list(read_records(path)[0].tree().walk())) for path in data.rglob("*.otg")]
    assert kept == ([] if discard else [9])


def test_a_promoted_line_is_reviewed_as_the_game(user):
    user.press("t")
    user.until(lambda: user.screen.report.done)
    assert text_of(review.move for review in user.screen.report.reviews) == "d2-c2 d3-b3 d1-d2"
    user.press("left", "delete", "return")
    user.until(lambda: user.screen.report.done)
    assert text_of(review.move for review in user.screen.report.reviews) == LOSS


def test_a_picture_shows_the_position_in_a_side_line(user, data):
    user.click("Share", "This position as an SVG drawing", "OK", "OK", "Start")
    user.click("Share", "This position as an SVG drawing", "OK")
    first, second = (path.read_text() for path in (data / "shared").iterdir())
    assert "<svg" in first and first != second


def test_a_copied_game_names_a_friend_and_none_of_a_models_folders(start):
    user, record = start(), record_of(LOSS)
    record.tags |= {"attackers": "trained:model=/home/me/runs/a", "defenders": "human"}
    record.tags["defenders-name"] = "Åsa"
    user.app.review(record)
    user.press("c", mod=CTRL | pygame.KMOD_LSHIFT)
    user.press("v", mod=CTRL)
    assert [user.screen.record.tags[side] for side in Side] == ["trained:model=a", "Åsa"]


def test_typing_replaces_a_selection_edits_by_words_and_keeps_to_its_limit():
    typed = Typed("old", 12, selected=True)
    assert typed.insert("one\ttwo\r\nsix\x1b") and typed.text == "one two six"
    assert not typed.insert("ty") and typed.text == "one two six"
    typed.move_to(typed.beside(-1, word=True))
    typed.erase(-1, word=True)
    typed.erase(1)
    assert (typed.text, typed.caret) == ("one ix", 4)


def test_the_openings_of_a_file_merge_mirrors_and_lead_to_the_games(start, tmp_path, data):
    games = [("d2-c2 d3-f3", "attackers"), ("d6-e6 d5-b5", "defenders"), ("d1-b1", "attackers")]
    write_records(tmp_path / "club.otg", [record_of(*game) for game in games])
    user = start(record=tmp_path / "club.otg")
    user.click("Their openings")
    openings = user.screen.panel.openings
    user.until(lambda: openings.found)
    user.check_controls()
    assert [(m.games, m.defenders_score) for m in openings.found.moves] == [(2, 0.5), (1, 1)]
    user.click("opening 0", "Games")
    assert [item.label[:2] for item in user.screen.items] == ["#1", "#2"]
    user.click("item 1")
    assert isinstance(user.screen, Review) and text_of(user.game.moves) == "d6-e6"
    user.quit()
    assert not list(data.rglob("*.otg"))


def test_the_shipped_openings_show_at_once(start):
    user = start()
    user.click("Copenhagen", "Openings")
    user.until(lambda: user.screen.panel.openings.found)
    first = user.screen.panel.openings.found.moves[0]
    user.click("opening 0")
    assert user.game.moves == [first.move] and user.screen.panel.openings.found.games >= first.games
