"""The single changes that a design may make to a variant, each with its words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tafl_env import Game, InputError, Piece, Rules, Square, engine
from tafl_env.inputs.settings import merge, shorten, suggestion
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.switches import PIECE_NAMES, SWITCHES
from tafl_env.rules.symmetry import transform_square
from training.arena.handicap import free_squares, is_open
from training.studies.plans import nested

_LONGEST_SHIFT = 2  # steps that soldiers may be moved from their own squares
_SOLDIERS = {Piece.ATTACKER: "attacker", Piece.DEFENDER: "defender"}
_SWITCHES: dict[str, dict[Any, str]] = {
    "first": {
        "attackers": "The attackers move first",
        "defenders": "The defenders move first",
    },
    "king_capture": {
        "sandwich": "Two attackers take the king anywhere",
        "surround-on-throne": "Two attackers take the king, but four on the throne",
        "surround-near-throne": "Two attackers take the king, but not on or beside the throne",
        "surround-with-edge": "The king must be surrounded, and the edge counts as a side",
        "surround": "The king must be surrounded, and is safe on the edge",
    },
    "king_armed": {
        "yes": "The king captures like any other piece",
        "no": "The king takes no part in captures",
        "waiting": "The king captures only as the piece that stands still",
        "moving": "The king captures only by moving",
    },
    "king_warning": {
        True: "The king can be taken only after a warning",
        False: "The king can be taken without a warning",
    },
    **{
        f"{piece}_range": {
            0: f"{who} may move any distance",
            1: f"{who} may move only one square",
            **{steps: f"{who} may move at most {steps} squares" for steps in (2, 3)},
        }
        for piece, who in zip(PIECE_NAMES, ("Attackers", "Defenders", "The king"), strict=True)
    },
    "moving_in": {
        "safe": "It is safe to move in between two enemies",
        "forbidden": "A soldier may not stop between two enemies",
        "captured": "A soldier who stops between two enemies is taken",
    },
    "shieldwall": {
        "corners": "A shieldwall takes a row of soldiers on the edge",
        "off": "There is no shieldwall",
    },
    "exit_fort": {True: "An exit fort wins for the defenders", False: "There is no exit fort"},
    "encirclement": {
        True: "A ring around all the defenders wins for the attackers",
        False: "A ring around the defenders does not end the game",
    },
    "linnaean_capture": {
        True: "A defender can be taken against a besieged king on the throne",
        False: "No defender is taken against the king",
    },
    "repetition": {
        "draw": "Repetition draws",
        "attackers-win": "Repetition wins for the attackers",
        "mover-loses": "The side that repeats a position loses",
    },
    "no_move": {"loss": "A side with no move loses"},
    "lone_king_loses": {True: "A lone king loses", False: "A lone king plays on"},
}
# For a zone's key: the words when a piece joins its list, and when it leaves.
_ZONE_KEYS = {
    "throne.may_stop": ("{} may stop on the throne", "{} may not stop on the throne"),
    "throne.may_pass": ("{} may cross the throne", "{} may not cross the throne"),
    "throne.hostile_empty": (
        "the empty throne is hostile to {}",
        "the empty throne is not hostile to {}",
    ),
    "corners.hostile_empty": ("the corners are hostile to {}", "the corners are not hostile to {}"),
}
_GROUPS = ("switches", "layout", "attackers", "defenders", "throne", "corners")
# Switches that no design changes, so that locking them is harmless.
_NEVER_CHANGED = (
    "repetition_count",
    "defenders_win_at",
    "quiet_limit",
    "shieldwall_front",
    "camps",
)
_SWITCHES |= {  # a new switch needs no words of its own here
    key: {value: f"{switch.title}: {label}" for value, label in switch.options.items()}
    for key, switch in SWITCHES.items()
    if key not in {"goal", *_SWITCHES, *_NEVER_CHANGED}
}
LOCKS = (*_GROUPS, "goal", *_SWITCHES, *_ZONE_KEYS)


@dataclass(frozen=True)
class Change:
    words: str  # also its name: no two changes of one variant have the same
    locks: frozenset[str]  # any of these forbids it
    parts: frozenset[str]  # the keys and squares that it sets; two changes may not share one
    switches: dict[str, Any] = field(default_factory=dict, compare=False)
    squares: dict[Square, Piece] = field(default_factory=dict, compare=False)
    attackers: int = 0  # how many it adds; below 0, takes off
    defenders: int = 0


def _switch(words: str, values: dict[str, Any]) -> Change:
    switches = nested(values)
    locks = frozenset({"switches", *values, *switches})
    return Change(words[0].upper() + words[1:], locks, frozenset(values), switches)


def _switch_changes(rules: Rules) -> Iterator[Change]:
    for key, choices in _SWITCHES.items():
        for value, words in choices.items():
            if value != getattr(rules, key) and (rules.throne.squares or "throne" not in words):
                yield _switch(words, {key: value})
    for key, sentences in _ZONE_KEYS.items():
        zone, _, inner = key.partition(".")
        listed = getattr(getattr(rules, zone), inner)
        for piece in PIECE_NAMES:
            words = sentences[piece in listed].format(
                "the king" if piece == "king" else f"{piece}s"
            )
            yield _switch(words, {key: sorted({*listed} ^ {piece})})
    if rules.goal == "corner":
        yield _switch("The king escapes at any edge", {"goal": "edge", "corners.squares": []})
    else:
        corners = rules.corners.squares or ["corners"]
        yield _switch(
            "The king must reach a corner", {"goal": "corner", "corners.squares": corners}
        )


def _layout_change(piece: Piece, off: Sequence[Square], on: Sequence[Square]) -> Change:
    name, count = _SOLDIERS[piece], len(off or on)
    who = f"{count} {name}s" if count > 1 else f"One {name}"
    old, new = (", ".join(map(str, squares)) for squares in (off, on))
    if off and on:
        words = f"{who} moved from {old} to {new}"
    else:
        words = f"{who} taken off {old}" if off else f"{who} added on {new}"
    squares = dict.fromkeys(off, Piece.EMPTY) | dict.fromkeys(on, piece)
    locks, parts = frozenset({"layout", f"{name}s"}), frozenset(map(str, squares))
    return Change(words, locks, parts, {}, squares, **{f"{name}s": len(on) - len(off)})


def _layout_changes(rules: Rules) -> Iterator[Change]:
    """Soldiers come, go and move together with their mirror images."""
    grid, size = parse_board(rules.layout), rules.size
    orbits = {
        tuple(sorted({transform_square(Square(file, rank), s, size) for s in rules.symmetries}))
        for file in range(size)
        for rank in range(size)
    }
    is_free = free_squares(grid, rules)
    free = sorted(orbit for orbit in orbits if is_free[orbit[0].rank, orbit[0].file])
    for piece in _SOLDIERS:
        yield from (_layout_change(piece, (), orbit) for orbit in free)
        for own in sorted(orbit for orbit in orbits if grid[orbit[0].rank, orbit[0].file] == piece):
            yield _layout_change(piece, own, ())
            for orbit in free:
                steps = min(abs(s.file - own[0].file) + abs(s.rank - own[0].rank) for s in orbit)
                if len(orbit) == len(own) and steps <= _LONGEST_SHIFT:
                    yield _layout_change(piece, own, orbit)


def read_locks(locks: Iterable[str]) -> list[str]:
    """Each text is one lock, or several with commas between."""
    names = {name.strip().lower().replace("-", "_") for lock in locks for name in lock.split(",")}
    for name in sorted(names - {"", *LOCKS, *_NEVER_CHANGED}):
        raise InputError(f"cannot lock {shorten(name)}; {suggestion(name, LOCKS)}")
    return sorted(names & {*LOCKS})


def possible_changes(rules: Rules, locks: Iterable[str] = ()) -> list[Change]:
    """Switches first, and then the layout. Changes that the rules' hash ignores are left out."""
    switches = (change for change in _switch_changes(rules) if apply(rules, [change]) != rules)
    return [c for c in (*switches, *_layout_changes(rules)) if c.locks.isdisjoint(locks)]


def apply(rules: Rules, changes: Iterable[Change]) -> Rules | None:
    """The changed rules, or None if they cannot be played or the king's fate is a move away."""
    grid, switches = parse_board(rules.layout).copy(), dict[str, Any]()
    for change in changes:
        switches = merge(switches, change.switches)
        for square, piece in change.squares.items():
            grid[square.rank, square.file] = piece
    try:
        changed = rules.replace(**switches, layout=write_position(grid))
    except InputError:
        return None
    return changed if is_open(engine.position_of(Game(changed)), changed) else None
