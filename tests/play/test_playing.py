"""Whole games and their controls, through mouse and keyboard events."""

import random

import numpy as np
import pygame
import pytest

from play.screens.boards.table import Table
from play.screens.title import Title
from play.ui.sound import waves
from tafl_env import Outcome, Reason, Rules, Side, Square
from tafl_env.records import read_records

ESCAPE = "d2-c2 d3-f3 d1-e1 d4-d1 b4-b5 d1-a1"
CAPTURE = "d2-c2 d3-f3 d1-e1 d4-d2 e1-e2"
CTRL = pygame.KMOD_LCTRL


def test_two_people_click_through_a_game_and_a_rematch(start, data):
    user = start()
    user.click("A friend", "Play")
    user.play(ESCAPE)
    assert user.screen.status() == ("The defenders win", "The king has escaped.")
    (record,) = read_records(next((data / "games").iterdir()))
    assert " ".join(map(str, record.moves)) == ESCAPE
    user.click("Rematch")
    assert user.game.ply == 0


def test_a_game_by_drag_and_drop(start):
    user = start(opponent="friend")
    for wrong in ("c1", "d3", (1, 1)):
        user.drag("d2", wrong)
    assert user.game.ply == 0 and user.screen.hand.lifted is None
    for move in CAPTURE.split():
        user.drag(*move.split("-"))
    assert user.screen.status() == ("The attackers win", "The king was captured.")


@pytest.mark.parametrize("keys", ["left right down up return", "a d s w space"])
def test_a_game_from_title_to_rematch_by_keyboard_alone(start, keys):
    keys = left, right, _, up, confirm = keys.split()
    user = start()
    user.press(*[up] * 4, *[right] * 4, left)
    assert user.screen.focus == "A friend"
    user.press(confirm)
    while user.screen.focus != "Play":
        user.press("tab")
    user.press(confirm)
    for move in ESCAPE.split():
        user.type_move(move, keys)
    assert user.game.outcome == Outcome(Side.DEFENDERS, Reason.KING_ESCAPED)
    user.press(confirm, left, confirm)
    assert user.game.ply == 0


def test_a_whole_game_against_a_level_is_scored_and_the_rematch_swaps_sides(start):
    user, chance = start(), random.Random(0)
    user.click("Attackers", "Levels", "Level 2", "Play")
    while not user.game.outcome:
        user.play(str(chance.choice(user.game.legal_moves())))
        user.until(lambda: not user.screen.session.thinking, 1)
    winner = user.game.outcome.winner
    user.click("Rematch")
    assert user.screen.session.humans == [Side.DEFENDERS]
    expected = tuple(int(winner is side) for side in (*Side, None))
    assert start().app.store.tally(Rules.load("brandubh"), "level:2") == expected


def test_two_agents_play_while_one_watches(start):
    user = start()
    user.click("Watch")
    for side in ("Attackers", "Defenders"):
        user.click(side)
        user.pick("Easy")
    user.click("Play")
    assert list(user.screen.session.players.values()) == ["easy", "easy"]
    user.until(lambda: user.game.ply == 2)
    user.click("Pause")
    for _ in range(10):
        user.frame(1)
    assert user.game.ply == 2
    user.press("space")
    user.until(lambda: user.game.outcome, 2)
    assert user.app.store.tally(user.game.rules, "easy") == (0, 0, 0)


def test_frames_keep_coming_and_undo_works_while_the_computer_thinks(start, script):
    script.hold = True
    user = start(opponent=script.spec, side="attackers")
    user.play("d2-c2")
    user.until(lambda: script.searches)
    drawn = user.app.frames_drawn
    for _ in range(20):
        user.frame()
    assert user.app.frames_drawn == drawn + 20 and "thinking" in user.screen.status()[0]
    user.press("z", mod=CTRL)
    user.press("return")
    user.until(lambda: script.stops)
    assert user.game.ply == 0 and user.screen.status()[0] == "Your move"


def test_closing_the_window_stops_a_search_and_keeps_the_game(start, script, until):
    script.hold = True
    user = start(opponent=script.spec, side="attackers")
    user.play("d2-c2")
    user.until(lambda: script.searches)
    user.quit()
    until(lambda: script.stops and script.closes)
    script.hold = False
    user = start()
    user.press("return")
    user.until(lambda: user.game.ply == 2)
    assert str(user.game.moves[0]) == "d2-c2"


def test_an_idle_window_draws_nothing(start):
    user = start()
    for action in (lambda: None, lambda: user.click("A friend", "Play", "d2", "c2", "d3")):
        action()
        for _ in range(30):
            user.frame(0.5)
        drawn = user.app.frames_drawn
        for _ in range(100):
            user.frame(0.5)
        assert user.app.frames_drawn == drawn


def test_hints_show_only_when_they_are_on(start):
    user = start(opponent="friend")
    user.play("d2-c2 d3-f3 d1-e1 d4-d2 b4-b2")
    user.click("c4")
    user.until(lambda: len(user.screen.hand.hints) == 5)
    safe = [str(square) for square, risky in user.screen.hand.hints.items() if not risky]
    assert safe == ["c5"] and "can be captured next move" in user.screen.status()[1]
    x, y = map(int, user.where("c7"))
    assert user.picture()[x, y, 1] < 60
    user.click("Hints", "c4")
    assert user.screen.hand.lifted and user.picture()[x, y, 1] > 100


def test_a_lifted_piece_is_put_back_in_three_ways(start):
    user = start(opponent="friend")
    for put_back in (
        lambda: user.press("escape"),
        lambda: user.click("d2"),
        lambda: user.post(pygame.MOUSEBUTTONDOWN, pos=(5, 5), button=3),
    ):
        user.click("d2")
        assert user.screen.hand.lifted == Square.parse("d2")
        put_back()
        user.frame()
        assert isinstance(user.screen, Table) and user.screen.hand.lifted is None


def test_a_held_key_lifts_once(start):
    user = start(opponent="friend")
    user.press("down", "down")
    for _ in range(2):
        user.post(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0)
    user.frame()
    assert user.screen.hand.lifted == Square.parse("d2")


def test_resigning_and_agreeing_a_draw_ask_first(start):
    user = start(opponent="friend")
    user.click("Draw", "Play on", "Resign")
    user.press("escape")
    assert user.game.outcome is None
    user.click("Draw", "Agree")
    assert user.screen.status() == ("A draw", "Both players agreed to it.")
    user.click("Undo", "Resign", "Defenders")
    assert user.screen.status() == ("The attackers win", "The defenders resigned.")
    user.click("Menu", "Levels", "Level 5", "Attackers", "Play")
    assert "Draw" not in user.app.page.controls
    user.click("Resign", "Yes, resign", "Menu")
    assert isinstance(user.screen, Title)
    assert user.app.store.tally(user.screen.rules, "level:5") == (0, 1, 0)


def test_the_warning_is_called_on_the_board_and_in_words(start):
    user = start(variant="ragnarr-7", opponent="friend")
    user.play("d2-c2 d3-f3 d1-e1 d4-d2 b4-b2")
    user.frame(1)
    assert user.screen.view.call == "Watch your king!" in user.screen.status()[1]


def test_a_piece_slides_and_sounds_follow_the_speaker_button(start, monkeypatch):
    user, heard = start(opponent="friend"), []
    monkeypatch.setattr(user.app.speaker, "play", heard.append)
    *moves, last = CAPTURE.split()
    user.click("Sound")
    user.play(" ".join(moves))
    user.frame(1)
    assert heard == []
    user.click("Sound")
    user.play(last)
    pictures = set()
    while user.screen.view.moving:
        user.frame(0.1)
        pictures.add(user.picture().tobytes())
    assert len(pictures) > 4 and heard == ["place", "lift", "capture", "horn"]


def test_three_wins_suggest_the_next_level_and_one_click_plays_it(start):
    user = start(opponent="level:2", side="attackers")
    for _ in range(3):
        assert "Play Level 3" not in user.app.page.controls
        user.click("Menu", "Attackers", "Play")
        user.screen.session.resign(Side.DEFENDERS)
        user.frame()
    user.click("Play Level 3")
    assert user.screen.session.players[Side.DEFENDERS] == start().app.settings.opponent == "level:3"


def test_the_first_opponent_is_the_gentlest_that_plays_like_a_person(start):
    user = start()
    user.click("Play")
    user.until(lambda: user.game.ply == 1)
    assert user.screen.session.players[Side.ATTACKERS] == "human:elo=800"


@pytest.mark.parametrize(
    "route",
    [
        ["Analysis"],
        ["Review"],
        ["Undo"],
        ["More", "Set up from this position", "Analyse"],
        ["More", "Set up from this position", "Play from here", "Play"],
        ["Menu", "Your games", "item 0", "Review"],
    ],
)
def test_a_game_with_help_is_practice(start, script, route):
    user = start(opponent=script.spec, side="attackers")
    user.play("d2-c2")
    user.click(*route)
    assert user.app.store.unfinished().scored
    user.click("Go on as practice")
    user.app.home()
    user.settle()
    if route == ["Undo"]:
        user.click("Play")
        assert user.screen.session.scored
    else:
        user.click("Continue", "Resign", "Yes, resign")
    assert user.app.store.games_scored == 0


def test_a_scored_games_clock_runs_behind_a_menu(start, script):
    user = start(opponent=script.spec, side="attackers")
    user.click("Menu", "Clock", "3+2", "Play")
    user.play("d2-c2")
    user.until(lambda: user.game.ply == 2)
    user.click("Analysis", "Cancel", "Resign")
    user.frame(200)
    user.click("Yes, resign")
    assert user.screen.status() == ("The defenders win", "The attackers ran out of time.")
    assert user.app.store.tally(user.game.rules, script.spec) == (0, 1, 0)


def test_a_clock_runs_only_at_the_table_is_kept_and_loses_the_game(start):
    user = start()
    user.click("A friend", "Clock", "3+2", "Play")
    user.play("d2-c2 d3-f3")
    user.frame(60)
    user.click("Help")
    user.frame(500)
    user.click("Back")
    user = start()
    user.click("Continue")
    assert user.screen.session.clock.face(Side.ATTACKERS) == "2:00"
    user.play("d1-e1 f3-f2")
    user.frame(121)
    assert user.screen.status() == ("The defenders win", "The attackers ran out of time.")
    user.click("Review", "End")
    assert "ran out of time" in user.screen.status()[1]


def test_the_move_list_scrolls_and_a_click_looks_back(start):
    user, chance = start(variant="alea-evangelii", opponent="friend"), random.Random(0)
    assert user.screen.advising
    for _ in range(60):
        user.screen.session.play(chance.choice(user.game.legal_moves()))
    user.frame()
    assert "ply 1" not in user.app.page.controls and not user.screen.advising
    user.wheel("ply 60", 40)
    user.click("ply 3")
    user.press(",")
    assert len(user.screen.view.position.steps) == 2 and "move 1" in user.screen.status()[0]
    user.click("j10")
    assert user.screen.view.position is user.screen.session.position and not user.screen.hand.lifted
    assert "ply 60" in user.app.page.controls


def test_a_notice_covers_nothing(start):
    user = start(opponent="friend")
    before = user.picture()
    user.app.notify("A long notice. " * 100)
    user.frame()
    changed = np.flatnonzero((user.picture() != before).any(axis=(0, 2)))
    rects = [user.screen.view.rect, *(c.rect for c in user.app.page.controls.values())]
    assert changed.min() >= max(rect.bottom for rect in rects)


def test_no_sound_clips():
    assert all(0.05 < np.abs(wave).max() <= 1 for wave in waves().values())


def test_it_plays_without_an_audio_device(start, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    user = start(opponent="friend")
    user.play(CAPTURE)
    user.frame(2)
    user.click("Sound")
    assert user.game.outcome and "No audio device" in user.app.notice
