"""`Draft`: a variant in the making, which need not be playable at every step."""

import copy
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from play.state import wording
from play.state.invent.faults import Check, check
from play.state.store import plain_name
from tafl_env import InputError, Piece, Rules, Square, variant_names
from tafl_env.inputs.settings import validate
from tafl_env.kernels.state import MAX_SIZE, MIN_SIZE
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.switches import Switches
from tafl_env.rules.symmetry import transform_square
from tafl_env.rules.values import CENTRE, CORNERS, Zone

SIZES = range(MIN_SIZE, MAX_SIZE + 1, 2)
MIRRORS = {"All round": range(8), "Both ways": range(4), "Sideways": range(2), "Off": range(1)}
CAMP = "camps.camp"  # the camp that is painted
_ENEMIES = ["defender", "king"]
_NEW_CAMP = {"squares": [], "may_stop": ["attacker"], "hostile_empty": _ENEMIES}

Brush = Piece | str  # a piece, or the key of a zone


class _Version(NamedTuple):
    switches: dict[str, Any]
    layout: str


def _resized(at: Square, old: int, new: int, outer: bool) -> Square:
    """A square keeps its distance from the centre or, if it is `outer`, from a near edge."""

    def along(place: int) -> int:
        offset = place - old // 2
        shift = (new - old) // 2 if outer and abs(offset) > old // 4 else 0
        return new // 2 + offset + shift * int(np.sign(offset))

    return Square(along(at.file), along(at.rank))


class Draft:
    def __init__(self, rules: Rules, own: bool = False) -> None:
        """A draft from `rules` takes their name only if they are the user's `own`."""
        title = wording.title(rules.name.partition(" (")[0])
        self.name = rules.name if own else f"My {title}"
        self.description = rules.description if own else f"Invented from {title}."
        self._earlier: list[_Version] = []
        self._checked: tuple[_Version, str, Check] | None = None
        self.switches, self.board = rules.to_dict(), parse_board(rules.layout)
        fitting = (name for name, turns in MIRRORS.items() if set(turns) <= set(rules.symmetries))
        self.mirror = next(fitting)
        self._saved = self.name, self._version()

    @property
    def size(self) -> int:
        return len(self.board)

    @property
    def changed(self) -> bool:
        """Whether there is anything that has not been saved."""
        return self._saved != (self.name, self._version())

    @property
    def can_undo(self) -> bool:
        return any(version != self._version() for version in self._earlier)

    @property
    def look(self) -> Rules:
        """Unchecked rules with only a king, by which the board is drawn and the switches worded."""
        return self.look_with({})

    @property
    def check(self) -> Check:
        version = self._version()
        if not self._checked or self._checked[:2] != (version, self.name):
            named = {"name": self.name, "description": self.description, "layout": version.layout}
            self._checked = version, self.name, check(self.switches | named, self.look)
        return self._checked[2]

    def look_with(self, changes: dict[str, Any]) -> Rules:
        bare = np.zeros_like(self.board)
        bare[self.size // 2, self.size // 2] = Piece.KING
        data = self.switches | changes | {"layout": write_position(bare)}
        return Rules(**vars(validate(Switches, data)))

    def count(self, piece: Piece) -> int:
        return int(np.count_nonzero(self.board == piece))

    def holds(self, square: Square, brush: Brush) -> bool:
        if isinstance(brush, Piece):
            return bool(self.board[square.rank, square.file] == brush)
        return any(square in self._squares(key) for key in self._zones_of(brush))

    def rename(self, name: str) -> None:
        if not plain_name(name):
            raise InputError("A name needs a letter or a digit.")
        if plain_name(name) in variant_names():
            raise InputError(f"{wording.title(name)} is a built-in board. Give yours its own name.")
        self.name = name

    def mark_saved(self) -> None:
        self._saved = self.name, self._version()

    def remember(self) -> None:
        """Make this a version to which `undo` returns. Each change but `paint` does so itself."""
        self._earlier.append(self._version())

    def undo(self) -> None:
        now = self._version()
        while self._earlier and self._version() == now:
            self.switches, layout = self._earlier.pop()
            self.board = parse_board(layout)

    def adopt(self, rules: Rules) -> None:
        self.remember()
        self.switches, self.board = rules.to_dict(), parse_board(rules.layout)

    def set(self, key: str, value: object) -> None:
        """Change a switch, or one of a zone's, as in `throne.may_stop`."""
        zone, _, field = key.rpartition(".")
        if not zone:
            self.look_with({key: value})  # which refuses a value that the switch cannot have
        self.remember()
        (self._zone(zone) if zone else self.switches)[field] = value

    def clear(self) -> None:
        """Leave the king alone on the board."""
        self.remember()
        self.board[self.board != Piece.KING] = Piece.EMPTY

    def paint(self, square: Square, brush: Brush, lay: bool) -> None:
        """Lay or lift `brush` on a square and on its mirror images. There is only one king."""
        images = {transform_square(square, turn, self.size) for turn in MIRRORS[self.mirror]}
        if not isinstance(brush, Piece):
            for key in [brush] if lay else self._zones_of(brush):
                squares = self._squares(key)
                self._place(key, squares | images if lay else squares - images)
        elif brush is Piece.KING and lay:
            self.board[self.board == Piece.KING] = Piece.EMPTY
            self.board[square.rank, square.file] = Piece.KING
        else:
            for at in [square] if self.holds(square, Piece.KING) and not lay else images:
                if at == square or not self.holds(at, Piece.KING):
                    self.board[at.rank, at.file] = brush if lay else Piece.EMPTY

    def resize(self, size: int) -> None:
        """The attackers and the corners stay by the edges, and the rest round the centre."""
        self.remember()
        old, zones = self.board, {key: self._squares(key) for key in self.look.zones}
        self.board = np.zeros((size, size), np.uint8)
        for piece in (Piece.DEFENDER, Piece.ATTACKER, Piece.KING):
            for rank, file in np.argwhere(old == piece).tolist():
                at = _resized(Square(file, rank), len(old), size, piece is Piece.ATTACKER)
                if at.fits(size):
                    self.board[at.rank, at.file] = piece
        for key, squares in zones.items():
            moved = (_resized(at, len(old), size, key != "throne") for at in squares)
            self._place(key, {at for at in moved if at.fits(size)})

    def _version(self) -> _Version:
        return _Version(copy.deepcopy(self.switches), write_position(self.board))

    def _zones_of(self, brush: str) -> list[str]:
        return [f"camps.{name}" for name in self.switches["camps"]] if brush == CAMP else [brush]

    def _zone(self, key: str) -> dict[str, Any]:
        kind, _, name = key.partition(".")
        zone: dict[str, Any] = self.switches[kind]
        return zone.setdefault(name, dict(_NEW_CAMP)) if name else zone

    def _squares(self, key: str) -> frozenset[Square]:
        return frozenset(Zone(tuple(self._zone(key)["squares"])).locate(self.size))

    def _place(self, key: str, squares: Collection[Square]) -> None:
        words = (w for w in (CENTRE, CORNERS) if Zone((w,)).locate(self.size) == sorted(squares))
        self._zone(key)["squares"] = list(words) or sorted(map(str, squares))
        if not squares and key.startswith("camps."):
            del self.switches["camps"][key.partition(".")[2]]
