import json
import threading

import pytest

from play.state import documents
from play.state.library.games import history
from play.state.players import HUMAN
from play.state.session import Session
from play.state.store import Settings, Store, Streak
from tafl_env import Game, Move, Rules, Side
from tafl_env.records import read_records, write_records

FILES = ("settings.json", "score.json", "puzzles.json", "unfinished.otg")


def begun(rules="brandubh", opponent="easy", move="d2-c2"):
    session = Session(Game(Rules.load(rules)), {Side.ATTACKERS: HUMAN, Side.DEFENDERS: opponent})
    session.play(Move.parse(move))
    return session


def test_an_unfinished_game_keeps_its_own_rules_and_players(data):
    rules = Rules.load("brandubh").replace(name="../mine]", king_range=2)
    session = begun(rules, "mcts:model=C:\\runs\\[a] é,sims=5")
    Store(data).keep(session)
    again = Store(data).unfinished()
    assert (again.game.rules, again.game.moves) == (rules, session.game.moves)
    assert (again.players, again.name, again.scored) == (session.players, session.name, True)
    assert Store(data).save_copy(again.record(), "copy").parent == data / "games"


def kept(data):
    """The moves of each game in the folder."""
    records = (read_records(path)[0] for path in Store(data).game_files())
    return sorted(" ".join(map(str, record.moves)) for record in records)


def test_two_windows_keep_a_game_in_progress_each(data):
    first, second, one, other = begun(), begun(move="d1-b1"), Store(data), Store(data)
    one.keep(first)
    other.keep(second)
    first.play(Move.parse("d3-f3"))
    one.keep(first)
    assert kept(data) == ["d1-b1", "d2-c2 d3-f3"] and one.notices == other.notices == []


@pytest.mark.parametrize("first_ends", [False, True])
def test_one_game_continued_in_two_windows_becomes_two(data, first_ends):
    Store(data).keep(begun())
    stores = Store(data), Store(data)
    sessions = [store.unfinished() for store in stores]
    for store, session, move in zip(stores, sessions, ("d3-f3", "d3-b3"), strict=True):
        session.play(Move.parse(move))
        if first_ends:
            session.resign(Side.ATTACKERS)
        store.keep(session)
    assert kept(data) == ["d2-c2 d3-b3", "d2-c2 d3-f3"] and "Both are kept" in stores[1].notices[0]
    assert Store(data).tally(session.game.rules, "easy") == (0, 2 * first_ends, 0)


def test_a_result_counts_once_for_its_level_and_board(data):
    store, session, rules = Store(data), begun(), Rules.load("brandubh")
    store.keep(session)
    session.resign(Side.ATTACKERS)
    store.keep(session)
    store.keep(session)
    assert Store(data).tally(rules, "easy") == (0, 1, 0)
    assert store.tally(rules, "hard") == store.tally(Rules.load("tablut"), "easy") == (0, 0, 0)
    assert store.unfinished() is None and kept(data) == ["d2-c2"]


def test_undoing_after_a_loss_leaves_the_finished_game_and_its_score(data):
    store, session = Store(data), begun()
    for move in ["d3-f3", "d1-e1", "d4-d1", "b4-b5", "d1-a1"]:
        session.play(Move.parse(move))
        store.keep(session)
    (path,) = store.games.iterdir()
    whole = path.read_bytes()
    session.undo()
    store.keep(session)
    assert store.unfinished().game.ply == 4
    session.resign(Side.DEFENDERS)
    store.keep(session)
    assert path.read_bytes() == whole and len(kept(data)) == 2
    assert Store(data).tally(session.game.rules, "easy") == (0, 1, 0)


def test_a_game_undone_to_its_start_leaves_no_file(data):
    store, session = Store(data), begun()
    store.keep(session)
    session.undo()
    store.keep(session)
    assert kept(data) == []


def test_two_windows_keep_each_others_settings(data):
    one, other = Store(data), Store(data)
    one.settings.hints, one.settings.variant_files = False, ["a.toml"]
    other.settings.clock, other.settings.variant_files = "5+3", ["b.toml"]
    for store in (one, other, one):
        store.save_settings()
    both = Settings(hints=False, clock="5+3", variant_files=["b.toml", "a.toml"])
    assert Store(data).settings == both and other.settings.hints


def test_windows_that_write_at_the_same_moment_lose_nothing(data, monkeypatch):
    monkeypatch.setattr(documents, "_LOCK_SECONDS", 400)

    def solve(store):
        for _ in range(10):
            store.count_puzzle("clean")

    threads = [threading.Thread(target=solve, args=[Store(data)]) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert Store(data).streak == Streak(30, 30, 30)


def test_what_could_not_be_saved_is_saved_with_the_next_change(data):
    data.write_text("a file in the way")
    store = Store(data)
    store.count_puzzle("clean")
    data.unlink()
    store.count_puzzle("clean")
    store.count_puzzle("failed")
    assert store.streak == Store(data).streak == Streak(0, 2, 2)


def test_a_folder_of_format_1_opens_and_its_game_is_finished_in_place(data):
    session = begun()
    twin = data / "games" / f"{session.name}-brandubh.otg"
    for path in (data / "unfinished.otg", twin):
        write_records(path, [session.record()])
    entry = {"rules": session.game.rules.fingerprint, "opponent": "easy", "result": "won"}
    (data / "score.json").write_text(json.dumps({"format": 1, "games": {"old": entry}}))
    (data / "settings.json").write_text('{"format": 1, "opponent": "hard", "sound": false}')
    store = Store(data)
    assert store.settings == Settings(opponent="hard", sound=False)
    session = store.unfinished()
    session.resign(Side.ATTACKERS)
    store.keep(session)
    assert store.game_files() == [twin] and store.tally(session.game.rules, "easy") == (1, 1, 0)


def test_settings_of_format_2_and_a_game_that_names_its_models_folder_open(data):
    session = begun()
    Store(data).keep(session)
    text = session.saved.path.read_text().replace("easy", "trained:model=/runs/a")
    session.saved.path.write_text(text)
    (data / "settings.json").write_text('{"format": 2, "opponent": "level:1", "clock": "5+3"}')
    store = Store(data)
    assert store.settings == Settings(opponent="level:1", clock="5+3")
    store.rename(session.saved.path, "Named")
    store.keep(store.unfinished())
    assert Store(data).unfinished().players[Side.DEFENDERS] == "trained:model=/runs/a"
    assert "/runs" not in session.saved.path.read_text()


def test_the_history_tells_opponent_and_result_and_only_a_left_game_resumes(data):
    store, left, lost = Store(data), begun(opponent="level:3"), begun(opponent="hard")
    store.save_copy(lost.record(), "move-1")
    lost.resign(Side.ATTACKERS)
    store.keep(left)
    store.keep(lost)
    (store.games / "junk.otg").write_text("[rules:")
    entries, note = history(store)
    assert sorted((e.label, e.result, bool(e.resumes)) for e in entries) == [
        ("Against Hard, as the attackers", "Lost", False),
        ("Against Hard, as the attackers", "Unfinished", False),
        ("Against Level 3, as the attackers", "Unfinished", True),
    ]
    assert "junk.otg" in note and (store.games / "junk.otg").exists()


def test_two_windows_add_to_one_score(data):
    for store, loser in zip([Store(data), Store(data)], Side, strict=True):
        session = begun()
        session.resign(loser)
        store.keep(session)
    assert Store(data).tally(Rules.load("brandubh"), "easy") == (1, 1, 0)


def test_saving_twice_makes_two_files(data):
    store, session = Store(data), begun()
    assert store.save_copy(session.record(), "a") != store.save_copy(session.record(), "a")
    assert len(list(store.games.iterdir())) == 2


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\x00\xff\x01",
        b"[1, 2]",
        b"[" * 5000,
        b'{"format": 99}',
        b'{"format": 1, "side": 3, "games": 4}',
        b"[rules:dim:7 start:/3t3/3t3/3T3/ttTKTtt/3T3/3t3/3t3/]\n1. d2-c2",
    ],
    ids=range(7),
)
def test_a_damaged_file_is_set_aside_with_a_notice(data, name, content):
    data.mkdir()
    for number in (1, 2):
        (data / name).write_bytes(content)
        store = Store(data)
        assert store.unfinished() is None and store.settings == Settings()
        (notice,) = store.notices
        assert f"{name}.damaged-{number}" in notice and not (data / name).exists()
        assert (data / f"{name}.damaged-{number}").read_bytes() == content


def test_settings_saved_by_an_editor_are_read(data):
    data.mkdir()
    (data / "settings.json").write_bytes(b'\xef\xbb\xbf{"format": 1,\r\n"hints": false}\r\n')
    assert Store(data).settings == Settings(hints=False)


def test_a_folder_that_cannot_be_written_gives_one_notice(data):
    data.write_text("a file in the way")
    store = Store(data)
    store.save_settings()
    store.keep(begun())
    assert len(store.notices) == 1 and "Cannot save" in store.notices[0]
    assert store.save_copy(begun().record(), "a") is None and len(store.notices) == 2


def test_a_model_file_does_not_follow_to_another_board():
    settings = Settings(opponent="trained:model=a", watched=("trained", "mcts:model=runs/a"))
    settings.choose_variant("brandubh")
    assert settings.opponent == "trained:model=a"
    settings.choose_variant("tablut")
    assert (settings.opponent, settings.watched) == ("level:5", ("trained", "level:5"))
