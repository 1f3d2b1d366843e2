"""The title screen, the lists, the help and the review of records."""

import random
import shutil

import pygame
import pytest

from agents import models
from play.screens.boards.review import Review
from play.screens.menus.dialogs import Dialog
from play.screens.menus.help import TABS, Help
from play.screens.title import Title
from play.state.library import catalogue
from play.state.library.games import matching
from play.state.store import Settings
from play.ui import canvas, theme
from tafl_env import Game, Rules, Side, variant_names
from tafl_env.records import GameRecord, read_records, write_records

CTRL = pygame.KMOD_LCTRL


def record_of(moves, **tags):
    game = Game(Rules.load("brandubh"))
    for move in moves.split():
        game.play(move)
    return GameRecord.from_game(game, **tags)


def test_choices_are_remembered(start):
    start().click("Hnefatafl", "Levels", "Level 9", "Attackers", "Hints", "Clock", "3+2", "Sound")
    user = start()
    assert user.app.settings == Settings(
        "hnefatafl", Side.ATTACKERS, "level:9", hints=False, sound=False, clock="3+2"
    )
    assert user.screen.rules.size == 11


def test_every_variant_and_the_users_own_are_one_step_away(start, data):
    (data / "variants").mkdir(parents=True)
    (data / "variants" / "mine.toml").write_text('extends = "brandubh"\nking_range = 1')
    (data / "variants" / "bad.toml").write_text("goal = 'moon'")
    user = start()
    user.click("More")
    assert [item.preview().rules.name for item in user.screen.items] == ["mine", *variant_names()]
    assert "bad.toml" in user.app.notice
    user.pick("Mine")
    user.click("Play")
    assert user.game.rules.king_range == 1


def test_a_variant_file_is_opened_and_its_loss_is_survived(start, tmp_path):
    path = tmp_path / "rules" / "wide.toml"
    path.parent.mkdir()
    path.write_text('extends = "tablut"\nking_range = 2')
    user = start()
    user.click("More", "Open a variant file")
    user.pick("rules/")
    user.pick("wide.toml")
    assert start().screen.rules.king_range == 2
    path.unlink()
    user = start()
    assert user.screen.rules.name == "brandubh" and "cannot be loaded" in user.app.notice


@pytest.mark.parametrize(
    ("name", "words"), [("general", "the general model"), ("brandubh", "the Brandubh model")]
)
def test_the_client_says_which_model_plays(monkeypatch, name, words):
    monkeypatch.setattr(models, "shipped_name", lambda rules: name)
    monkeypatch.setattr(catalogue, "shipped_model", catalogue.shipped_model.__wrapped__)
    for spec in ("trained", "level:12"):
        assert words in catalogue.describe_opponent(spec, Rules.load("brandubh"))
    assert "classic search" in catalogue.describe_opponent("level:1", Rules.load("brandubh"))


def test_a_run_is_offered_and_is_not_seated_if_it_cannot_play(start, monkeypatch, tmp_path):
    monkeypatch.setattr(models, "find_runs", lambda rules: [tmp_path / "my-run"])
    user = start()
    user.choose("Trained")
    assert user.app.settings.opponent == "trained"
    user.choose("my-run")
    user.click("Play")
    assert user.screen.title == "That agent cannot play here" and "my-run" in user.screen.text


@pytest.fixture
def run(tmp_path):
    """Where `make train` leaves its model."""
    folder = tmp_path / "runs" / "brandubh-0"
    folder.mkdir(parents=True)
    shutil.copy(models.SHIPPED / "brandubh.safetensors", folder / "best.safetensors")
    return folder


def test_a_run_in_the_runs_folder_is_seated_on_its_own_board(start, run):
    user = start()
    user.choose("brandubh-0")
    user.click("Play")
    user.until(lambda: not user.screen.session.thinking)
    assert user.game.ply == 1 and user.screen.names[Side.ATTACKERS] == "brandubh-0"
    assert not any(str(run) in spec for spec in catalogue.trained_agents(Rules.load("tablut")))


def test_a_game_against_a_model_continues_from_another_folder(start, run, monkeypatch, data):
    user = start(opponent="trained:model=runs/brandubh-0,nodes=50", side="attackers")
    user.play("d2-c2")
    user.quit()
    (saved,) = data.rglob("*.otg")
    assert read_records(saved)[0].tags["defenders"] == "trained:model=brandubh-0,nodes=50"
    assert "runs" not in saved.read_text()
    monkeypatch.chdir(run)
    user = start()
    user.click("Continue")
    user.until(lambda: not user.screen.session.thinking)
    assert user.game.ply == 2


def test_a_saved_game_is_opened_stepped_through_and_played_on(start, data):
    user = start(opponent="friend")
    user.play("d2-c2 d3-f3 d1-e1")
    user.press("s", mod=CTRL)
    (path,) = (data / "games").iterdir()
    assert str(path) in user.app.notice and read_records(path)[0].moves == user.game.moves
    user.click("Menu", "Your games")
    user.type("saved")
    user.pick("Against a friend")
    plies = []
    for key in ("home", "right", "end", "right", "left", "home", "left"):
        user.press(key)
        plies.append(user.game.ply)
    assert plies == [0, 1, 3, 3, 2, 0, 0]
    user.click("Run")
    user.until(lambda: not user.screen.running)
    assert user.game.ply == 3
    user.click("Start", "Next", "Next", "Play from here", "A friend", "Play")
    user.play("d1-b1")
    assert [str(move) for move in user.game.moves] == ["d2-c2", "d3-f3", "d1-b1"]


def test_a_file_of_many_games_lists_the_good_ones(start, tmp_path):
    path = tmp_path / "match.otg"
    records = [record_of("d2-c2", attackers="hard", defenders="x\0" * 400)] * 20
    write_records(path, [record_of("d1-b1"), *records, record_of("d2-c2 d3-f3")])
    path.write_text(path.read_text().replace("d1-b1", "d1-b2").replace("\0", "\x01"))
    user = start(record=path)
    assert len(user.screen.items) == 21 and "Games left out: 1" in user.app.notice
    user.press("end")
    user.click("item 19", "Back", "item 20", "End")
    assert isinstance(user.screen, Review) and user.game.ply == 2


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", [0, 1, 2]),
        ("level 1", [0]),
        ("12", [1, 2]),
        ("#12", [2]),
        ("LOST  lev", [1]),
        ("d2-c2 d3", [0]),
        ("evel", []),
        ("(", []),
    ],
)
def test_a_search_takes_a_phrase_or_words_and_whole_numbers(query, found):
    texts = ["#1 level 1 | won | d2-c2 d3-f3", "#2 level 12 | lost | 1 move", "#12 d3-f3 d2-c2"]
    assert matching(query, texts) == found


def test_each_word_of_a_search_only_narrows():
    texts = [
        "attackers won | d1-d3 e5-e2 a4-a2",
        "defenders won | d1-d3 e5-e2 | the attackers resigned",
        "attackers won | d1-d3 c5-c2 a4-a2 e5-e2",
    ]
    words = ["d1-d3", "e5-e2", "attackers", "won", "nobody"]
    found = [matching(" ".join(words[:count]), texts) for count in range(6)]
    assert found == [[0, 1, 2], [0, 1, 2], [0, 1], [0, 1], [0], []]
    assert matching("a4-a1", ["a4-a10", "a4-a1"]) == [1]


def test_a_saved_game_is_named_renamed_and_deleted(start, data):
    user = start(opponent="level:2", side="attackers")
    user.play("d2-c2")
    user.press("f2")
    user.answer("First [try]")
    user.click("Menu", "Your games")
    assert [item.label for item in user.screen.items] == ["First [try]"]
    user.click("more 0", "Rename")
    user.answer("Sø at the club")
    user.type("club")
    user.click("item 0", "Continue")
    assert user.screen.session.title == "Sø at the club"
    user.click("Resign", "Yes, resign", "Menu", "Your games", "more 0", "Delete", "Keep it")
    assert len(user.screen.items) == 1
    user.click("more 0", "Delete", "Yes, delete")
    assert not user.screen.items and not list(data.rglob("*.otg"))
    assert user.app.store.tally(Rules.load("brandubh"), "level:2") == (0, 1, 0)


def test_ones_own_clock_a_friends_name_and_a_models_time_are_kept(start):
    user = start()
    user.choose("Trained")
    user.click("Thinks")
    user.answer("2,5 s")
    assert user.app.settings.opponent == "trained:time=2.5"
    user.click("Clock")
    user.answer("soon")
    assert "minutes+seconds" in user.screen.complaint
    user.answer("15 + 10")
    user.click("A friend", "Defenders")
    user.answer("Åsa")
    user = start()
    user.click("Play")
    assert user.screen.session.clock.face(Side.DEFENDERS) == "15:00"
    user.click("Resign", "Attackers", "Rematch")
    assert user.screen.names == {Side.ATTACKERS: "Åsa", Side.DEFENDERS: ""}
    user.click("Menu", "Your games")
    assert user.screen.items[0].label == "The attackers against Åsa"


def test_a_file_that_names_no_rules_asks_for_them_and_is_searched(start, tmp_path):
    path, game = tmp_path / "Corner-7 evening.csv", "d2-c2 d3-f3 d1-e1 d4-d1 b4-b5"
    path.write_text(f"{game},0,0,Black\n" * 40 + f"{game} d1-a1,0,0,White\n")
    user = start(variant="hnefatafl")
    user.drop(path)
    assert user.screen.title == "Which rules were played"
    assert user.screen.items[0].label == "Corner 7"
    user.pick("Brandubh")
    assert len(user.screen.items) == 41 and not user.app.notice
    user.type("defenders won")
    user.press("return")
    assert len(user.screen.record.moves) == 6 and user.app.settings.sound


def test_a_left_game_resumes_with_its_own_opponent_and_is_scored(start):
    user = start(opponent="level:2", side="attackers")
    user.play("d2-c2")
    user.click("Menu", "Hnefatafl", "A friend", "Play")
    user.play(str(user.game.legal_moves()[0]))
    user.click("Menu", "Your games")
    user.pick("Against Level 2")
    user.click("Continue")
    user.until(lambda: user.game.ply == 2)
    user.click("Resign", "Yes, resign")
    assert user.app.store.tally(Rules.load("brandubh"), "level:2") == (0, 1, 0)


@pytest.mark.parametrize("name", ["junk.otg", "junk.toml", "missing.otg", ""])
def test_a_bad_file_dropped_on_the_window_is_explained(start, tmp_path, name):
    for junk in ("junk.otg", "junk.toml"):
        (tmp_path / junk).write_bytes(b"\x89PNG\x00\x01")
    user = start()
    user.drop(tmp_path / name)
    assert isinstance(user.screen, Dialog) and (name or tmp_path.name) in user.screen.text
    user.press("return")
    assert isinstance(user.screen, Title)


def test_a_damaged_file_is_announced(start, data):
    data.mkdir()
    (data / "settings.json").write_text("{")
    assert "set aside" in start().app.notice


def test_the_analysis_draws_legal_moves_on_the_board(start):
    user = start(opponent="friend")
    user.press("e")
    user.click("Change")
    user.pick("Normal")
    before = user.picture()
    user.until(lambda: user.screen.analysis.lines)
    best = [line.moves[0] for line in user.screen.analysis.lines]
    assert len(best) == 3 and set(best) <= set(user.game.legal_moves())
    x, y = map(int, user.where(str(best[0].target)))
    assert (user.picture()[x, y] != before[x, y]).any()
    user.click("Analysis")
    assert user.screen.analysis is None


def test_the_help_shows_all_of_the_variants_rules(start, monkeypatch):
    user, shown = start(variant="ashton"), []
    user.press("h")
    assert isinstance(user.screen, Help)
    draw = canvas.Canvas.text
    monkeypatch.setattr(
        canvas.Canvas,
        "text",
        lambda self, text, *a, **k: (shown.append(text), draw(self, text, *a, **k)),
    )
    user.click("Rules")
    user.click(*["Next page"] * (user.screen.pages - 1))
    assert all(paragraph in " ".join(shown) for paragraph in user.screen.paragraphs)


@pytest.mark.parametrize(
    ("variant", "size", "own_font"),
    [("alea-evangelii", (1366, 768), False), ("hnefatafl", (720, 900), True)],
)
def test_every_screen_fits_the_window(start, monkeypatch, variant, size, own_font):
    if own_font:
        monkeypatch.setattr(theme, "_font_file", lambda bold: pygame.font.get_default_font())
        theme.font.cache_clear()
    user = start(variant=variant)
    user.window.size = size
    user.settle()
    assert user.picture().shape[:2] == size
    route = ["More", "Back", "How to play", *TABS, "Back", "Your games", "Back", "Other", "Back"]
    route += ["Clock", "Cancel", "Invent", "Rules", "Squares", "Fairness", "Back", "Levels"]
    route += ["Set up", "Play from here", "Cancel", "Back", "A friend", "Play", "More"]
    for name in [*route, "Close", "Resign", "Attackers", "Review", "Back", "Rematch"]:
        user.click(name)
        user.check_controls()
    assert user.screen.view.art.square >= 29
    user.play(str(user.game.legal_moves()[0]))
    assert user.game.ply == 1
    theme.font.cache_clear()


def test_random_input_breaks_nothing(start):
    user, chance, seen = start(opponent="friend"), random.Random(3), set()
    keys = ["left", "right", "up", "down", "return", "escape", "tab", "end", *"zshcvnpru,."]
    for _ in range(250):
        kind, point = chance.random(), (chance.randrange(840), chance.randrange(490))
        if kind < 0.3:
            user.press(chance.choice(keys), mod=chance.choice([0, 0, CTRL]))
        elif kind < 0.6:
            user.click(chance.choice(list(user.app.page.controls)))
        else:
            user.drag(point, (chance.randrange(840), point[1]))
        user.settle()
        seen.add(type(user.screen).__name__)
    assert isinstance(user.app.screens[0], Title) and len(seen) >= 4
