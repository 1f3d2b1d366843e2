"""`tafl convert`, and the files that it writes."""

import csv
import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tafl_env import Game, GameRecord, Outcome, Reason, Rules, Side, read_records, write_records
from tafl_env.drawing import render_rgb
from tafl_env.records import check_text, files, parts_of
from tafl_env.sharing import board_svg, replay_page, save_as

BRANDUBH = Rules.load("brandubh")
FORK = "/7/7/3t3/2K4/3t3/7/7/"
HOSTILE = "</script><!--<img src=x onerror='document.title=1'>"
STUDY = f"""[Black "trained:model=/home/astrid/runs/best.safetensors"]
[White "{HOSTILE}"]

{{{HOSTILE}}} 1. d2e2 c4c5 (1... c4c2 $2 {{Loose.}} 2. b4c4 (2. b4b5) 2... e4e6) 2. f4f5 d4c4
3. e2d2 $1 {{It takes.}} 0-1"""


@pytest.fixture
def record():
    return next(check_text(STUDY, BRANDUBH)).record


@pytest.fixture
def source(tmp_path, record, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records("games.otg", [record, GameRecord.from_game(Game(BRANDUBH, FORK, "defenders"))])
    return "games.otg"


def test_a_study_goes_to_pgn_and_back_and_loses_only_the_models_folders(tafl, source, record):
    assert json.loads(tafl("convert", "brandubh", source, "a.PGN", "--json").out)["games"] == 2
    tafl("convert", "brandubh", "a.PGN", "b.otg")
    record.tags["attackers"] = "trained:model=best.safetensors"
    assert read_records("b.otg") == [record, read_records(source)[1]]


def test_csv_reads_back_and_holds_no_formula(tmp_path, record):
    names = ["=1+1", "'@x", "-5", "\u00c5se, Bo", "a\nb"]
    results = [None, Outcome(None, Reason.AGREEMENT), Outcome(Side.DEFENDERS, Reason.FORFEIT)]
    plain = replace(record, comments={}, side_moves=[])
    records = [
        replace(plain, tags={"attackers": name, "variant": "brandubh"}, result=results[n % 3])
        for n, name in enumerate(names)
    ]
    records.append(GameRecord(BRANDUBH, FORK, Side.DEFENDERS, tags={"variant": "brandubh"}))
    save_as(path := tmp_path / "games.csv", records)
    assert read_records(path, BRANDUBH) == records
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row["attackers"] for row in csv.DictReader(file)][:2] == ["'=1+1", "''@x"]
    with pytest.warns(UserWarning, match="CSV holds no comments"):
        save_as(path, replace(record, tags={"winner": "White", "moves": "5"}))
    (back,) = read_records(path, BRANDUBH)
    assert (back.moves, back.result, back.tags["tag-moves"]) == (record.moves, record.result, "5")


@pytest.mark.parametrize("suffix", [".csv", ".pgn"])
def test_every_part_of_a_long_file_can_be_read(tmp_path, monkeypatch, record, suffix):
    monkeypatch.setattr(files, "MAX_RECORD_BYTES", 600)
    records = [GameRecord(BRANDUBH, moves=record.moves)] * 20
    with pytest.warns(UserWarning, match="they go on in"):
        save_as(path := tmp_path / f"games{suffix}", records)
    read = [game.moves for part in parts_of(path) for game in read_records(part, BRANDUBH)]
    assert read == [record.moves] * 20


def test_pictures_show_the_position(tafl, source, record, tmp_path):
    assert "game 1 of 2" in tafl("convert", "brandubh", source, "a.gif").out
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 6
        gif.seek(2)
        frame = np.array(gif.convert("RGB"), int)[: gif.width]
    errors = [np.abs(frame - render_rgb(record.to_game(n), len(frame))).mean() for n in (1, 2, 3)]
    assert errors[1] < min(errors[0], errors[2], 6)
    tafl("convert", "brandubh", source, "a.png", "--ply", 2)
    with Image.open("a.png") as png:
        assert (np.array(png) == render_rgb(record.to_game(2), png.width)).all()
    (tmp_path / "diagram.txt").write_text(str(fork := Game(BRANDUBH, FORK, "defenders")))
    for given in ((FORK, "--turn", "defenders"), ("diagram.txt", "--turn", "defenders")):
        tafl("convert", "brandubh", given[0], "a.svg", *given[1:], "--replace")
        assert (tmp_path / "a.svg").read_text().strip() == board_svg(fork)
    places = [shape.get("transform") for shape in ElementTree.parse("a.svg").iter()]
    assert [*filter(None, places)] == [f"translate({p})" for p in ("140 180", "100 140", "140 100")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("games.otg a.doc", "should end in one of"),
        ("games.otg games.otg --replace", "the source itself"),
        (f"{FORK} games.otg", "add --replace"),
        ("missing.otg a.pgn", "cannot read"),
        ("games.otg a.pgn --ply 2", "for a picture"),
        ("games.otg a.png --ply 6", "has 5 plies"),
        ("games.otg a.gif --game 1 --game 2", "one game"),
        ("games.otg a.svg --turn defenders", "for a position"),
        ("/7/7/3t3/2K4/7/7/ a.svg", "6 ranks"),
    ],
)
def test_bad_input_writes_nothing(tafl, source, tmp_path, arguments, cause):
    assert cause in tafl("convert", "brandubh", *arguments.split(), status=2).err
    assert [path.name for path in tmp_path.iterdir()] == [source] and read_records(source)


def test_a_page_keeps_users_words_as_text(record):
    page = replay_page(record)
    assert "<img" not in page and "astrid" not in page and not re.search("(src|href)=[\"']", page)
    (game,) = json.loads(re.search('json">(.*?)</script>', page)[1])
    assert game["comment"] == game["players"]["defenders"] == HOSTILE


# Clicks each move, and notes what is said of it and where the pieces stand.
_VISITOR = """<script>addEventListener("load", () => {
  const page = document.querySelector(".tafl-replay").shadowRoot;
  const seen = [...page.querySelectorAll(".moves button")].map(button => {
    button.click();
    const pieces = [...page.querySelectorAll(".piece")].filter(p => p.style.opacity === "1");
    const places = pieces.map(p => [p.dataset.piece, ...p.style.transform.match(/\\d+/g)]);
    return [page.querySelector(".said").innerText, places];
  });
  document.body.textContent = JSON.stringify(seen);
})</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_shows_each_move_as_the_engine_plays_it(tmp_path, record):
    (page := tmp_path / "game.html").write_text(replay_page(record) + _VISITOR, "utf-8")
    offline = "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"
    command = "chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline
    shown = subprocess.run([*command, "--dump-dom", page], capture_output=True, timeout=400).stdout
    seen = json.loads(html.unescape(re.search("<body.*?>(.*)</body>", shown.decode())[1]))
    nodes = {str(node.move): node for node in record.tree().walk() if node.move}
    order = [re.search(r"\w\d-\w\d", said)[0] for said, _ in seen]
    assert " ".join(order) == "d2-e2 c4-c5 c4-c2 b4-c4 b4-b5 e4-e6 f4-f5 d4-c4 e2-d2"
    for move, (said, places) in zip(order, seen, strict=True):
        board = np.zeros((7, 7))
        for piece, x, y in places:
            board[6 - int(y) // 40, int(x) // 40] = piece
        assert (board == record.game_at(nodes[move]).board).all()
        assert f"{move}{nodes[move].mark}" in said and nodes[move].comment in said
