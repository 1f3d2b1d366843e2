"""Every switch and every variant on the boards drawn in scenes.toml, under all eight symmetries."""

import dataclasses
import fnmatch
import tomllib
import typing
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from tafl_env import Game, IllegalMoveError, Move, Piece, Rules, Side, Square, variant_names
from tafl_env.inputs.settings import parse_assignments
from tafl_env.rules.layouts import named_layouts, parse_board, write_position
from tafl_env.rules.switches import Switches, Zone
from tafl_env.rules.symmetry import transform_grid, transform_square

SCENES = tomllib.loads(Path(__file__).with_name("scenes.toml").read_text())
VARIANTS = variant_names()
EDGE_GOAL = "tallfwrdd murray-* ragnarr-* tablut tawlbwrdd sea-battle ard-ri ashton"
SIZES = {7: "brandubh", 9: "tablut", 11: "bell", 13: "hnefatafl-13", 19: "alea-evangelii"}
LAYOUTS = {
    **{f"{kind}-{n}": SIZES[n] for kind in ("murray", "corner", "ragnarr") for n in SIZES},
    **dict.fromkeys(("hnefatafl", "fetlar", "copenhagen"), "diamond"),
    **dict.fromkeys(("brandub-strict", "brandubh-2", "brandub-walker", "magpie"), "brandubh"),
    **{name: name for name in ("brandubh", "gwyddbwyll", "tablut", "sea-battle", "ard-ri")},
    "alea-evangelii": "alea-evangelii",
    "tallfwrdd": "bell",
    "tawlbwrdd": "lewis-cross",
    "ashton": "tablut",
}
# Each of these behaves as its kin does, in every scene that does not name it.
KIN = {
    "brandubh-1": "brandubh",
    "brandubh-2-5w": "brandubh-2",
    "tablut-2026": "tablut",
    "market-hnefatafl": "tablut",
    "simple-tafl": "tawlbwrdd",
    "tawlbwrdd-bell": "tawlbwrdd",
    "old-hnefatafl": "fetlar",
    "historical-9x9-saami-tablut": "tablut",
    "historical-11x11-welsh-tawlbwrdd": "tawlbwrdd-bell",
    "historical-13x13": "tablut",
    "tawlbwrdd-lewis-cross-11x11": "tawlbwrdd",
    "simple-tafl-11x11": "simple-tafl",
    "ard-ri-39-throneless-7x7": "simple-tafl",
    "sea-battle-t-9x9": "sea-battle",
    "brandubh-7x7-walker": "brandub-walker",
}
LAYOUTS |= {"tawlbwrdd-bell": "bell", "sea-battle-t-9x9": "tablut"}
LAYOUTS |= {"historical-13x13": "historical-13", "ard-ri-39-throneless-7x7": "ard-ri-39"}
for name, kin in KIN.items():
    LAYOUTS.setdefault(name, LAYOUTS[kin])
DEFENDERS_FIRST = "tablut* tawlbwrdd tawlbwrdd-bell ashton market-* simple-tafl brandubh-2-5w"


@cache
def rules_for(entry, symmetry=0):
    """The rules that an entry of `sees` names, with their special squares turned."""
    if symmetry:
        rules = rules_for(entry)
        if len(rules.symmetries) == 8:
            return rules
        turned = [
            f"{key}.squares="
            + ",".join(str(transform_square(s, symmetry, rules.size)) for s in z.locate(rules.size))
            for key, z in rules.zones.items()
        ]
        return rules.replace(**parse_assignments(turned))
    words = entry.split()
    rules = Rules.load("hnefatafl" if "=" in words[0] else words.pop(0))
    return rules.replace(**parse_assignments(words)) if words else rules


def expectations(scene):
    expected = {}
    for events, entries in scene["sees"].items():
        for entry in entries:
            for pattern in EDGE_GOAL.split() if entry == "EDGE-GOAL" else [entry]:
                expected |= dict.fromkeys(fnmatch.filter(VARIANTS, pattern) or [pattern], events)
    if "hnefatafl" in expected:
        for name, kin in KIN.items():
            if kin in expected:
                expected.setdefault(name, expected[kin])
        others = [name for name in VARIANTS if name not in scene.get("skip", ())]
        expected = dict.fromkeys(others, expected["hnefatafl"]) | expected
    return expected


def watch(scene, rules, symmetry):
    """Play a scene, and tell what happened in the words of `sees`."""
    drawn, size = parse_board(scene["board"]), rules.size
    margin = (size - len(drawn)) // 2
    left, bottom = {"corner": (0, 0), "edge": (margin, 0)}.get(scene.get("at"), (margin, margin))
    grid = np.zeros((size, size), np.uint8)
    grid[bottom : bottom + len(drawn), left : left + len(drawn)] = drawn
    real = {
        Square(file, rank): transform_square(Square(file + left, rank + bottom), symmetry, size)
        for rank, file in np.ndindex(drawn.shape)
    }
    moves = [Move.parse(text) for text in scene["moves"].split()] * scene.get("times", 1)
    opener = drawn[moves[0].origin.rank, moves[0].origin.file]
    turn = Side.ATTACKERS if opener == Piece.ATTACKER else Side.DEFENDERS
    game = Game(rules, write_position(transform_grid(grid, symmetry)), turn)
    if game.outcome:
        return f"at once, {game.outcome}"
    events = []
    for move in moves:
        try:
            taken = game.play(Move(real[move.origin], real[move.target]))
        except IllegalMoveError:
            return ", ".join([*events, f"illegal {move}"])
        if taken:
            names = sorted(str(square) for square in real if real[square] in taken)
            assert len(names) == len(taken)
            events.append(f"takes {' '.join(names)}")
        if game.warned and game.turn is Side.DEFENDERS:
            events.append("warning")
        if game.outcome:
            events.append(f"{game.outcome} after {game.ply}" if moves[1:] else str(game.outcome))
            break
    return ", ".join(events) or "nothing"


@pytest.mark.parametrize("name", SCENES)
def test_scene(name):
    scene = SCENES[name]
    expected = expectations(scene)
    for symmetry in range(8):
        seen = {
            entry: watch(
                scene, rules_for(f"{entry} {scene.get('set', '')}".strip(), symmetry), symmetry
            )
            for entry in expected
        }
        assert seen == expected, f"symmetry {symmetry}"


def test_every_switch_changes_some_scene():
    changed = set()
    for scene in SCENES.values():
        expected = expectations(scene)
        usual = expected.get("hnefatafl") or expected.get("murray-9")
        changed.update(w for entry in expected if expected[entry] != usual for w in entry.split())
    wanted = set()
    for key, kind in typing.get_type_hints(Switches).items():
        if kind is Zone or key == "camps":
            prefix = "camps.pit" if key == "camps" else key
            wanted.update(f"{prefix}.{field.name}" for field in dataclasses.fields(Zone))
        elif typing.get_origin(kind) is typing.Literal:
            values = set(typing.get_args(kind)) - {getattr(Switches, key)}
            wanted.update(f"{key}={value}" for value in values)
        else:
            wanted.add(key)
    missing = wanted - changed - {word.partition("=")[0] for word in changed}
    assert missing == {"name", "description", "layout", "first"}


@pytest.mark.parametrize("variant", VARIANTS)
def test_start(variant):
    game = Game(rules_for(variant))
    assert game.position == named_layouts()[LAYOUTS[variant]]
    assert (game.turn is Side.DEFENDERS) == any(
        fnmatch.fnmatch(variant, p) for p in DEFENDERS_FIRST.split()
    )
    assert game.rules.symmetries == tuple(range(8))
    assert game.rules.description


def test_there_are_46_variants():
    assert sorted(VARIANTS) == sorted(LAYOUTS)
    assert len({rules_for(name) for name in VARIANTS}) == 46


@pytest.mark.parametrize("first", Side)
@pytest.mark.parametrize("symmetry", range(8))
def test_own_layout_and_first_move(first, symmetry):
    drawn = """
        . t . . .
        . . . . .
        . . K . .
        . . . . .
        . . . . ."""
    layout = write_position(transform_grid(parse_board(drawn), symmetry))
    game = Game(rules_for("hnefatafl").replace(layout=layout, first=first))
    origin = Square.parse("b5" if first is Side.ATTACKERS else "c3")
    assert [move.origin for move in game.legal_moves()] == [
        transform_square(origin, symmetry, 5)
    ] * (6 if first is Side.ATTACKERS else 8)
    assert game.rules.symmetries == (0,)
