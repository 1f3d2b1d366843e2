"""Every switch of the tafl family, with its values and its default."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from tafl_env.core import Side, Square
from tafl_env.inputs.settings import CHECKED, printable, shorten, suggestion
from tafl_env.kernels.state import PLY_LIMIT
from tafl_env.rules.layouts import parse_board, resolve_layout

PIECE_NAMES = ("attacker", "defender", "king")
CENTRE = "centre"
CORNERS = "corners"
MAX_CAMPS = 32
MAX_NAME = 200


def _word(value: Any) -> str:
    return str(value).strip().lower().replace("_", "-").replace(" ", "-")


def choice(kind: Any, **synonyms: str) -> BeforeValidator:
    """Reads one of a Literal's words in any case; `synonyms` maps other words to them."""

    def read(value: Any) -> str:
        word = synonyms.get(_word(value), _word(value))
        if word not in get_args(kind):
            raise ValueError(f"no value {shorten(value)}; {suggestion(word, get_args(kind))}")
        return word

    return BeforeValidator(read)


def _read_side(value: Any) -> Side:
    """From Python 3.12, pydantic cannot read the signature of the enum itself."""
    return Side(value)


def _items(value: Any) -> list[str]:
    if isinstance(value, str):
        value = value.replace(",", " ").replace(";", " ").split()
    if not isinstance(value, list | tuple | set | frozenset):
        raise ValueError(f"expected a list, got {shorten(value)}")
    return [word for item in value if (word := _word(item)) not in ("none", "nobody")]


def _read_pieces(value: Any) -> tuple[str, ...]:
    groups = {"all": PIECE_NAMES, "soldier": PIECE_NAMES[:2]} | {n: (n,) for n in PIECE_NAMES}
    chosen: set[str] = set()
    for item in _items(value):
        if (name := item.removesuffix("s")) not in groups:
            raise ValueError(f"no piece {shorten(item)}; {suggestion(item, groups)}")
        chosen.update(groups[name])
    return tuple(name for name in PIECE_NAMES if name in chosen)


def _read_squares(value: Any) -> tuple[str, ...]:
    words = {CENTRE: CENTRE, "center": CENTRE, CORNERS: CORNERS}
    return tuple(sorted({words.get(item) or str(Square.parse(item)) for item in _items(value)}))


def _read_count(value: Any) -> Any:
    if value is True:
        raise ValueError("expected a number, got true")
    return 0 if _word(value) in ("off", "none", "false", "unlimited") else value


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


Label: TypeAlias = Annotated[
    str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(_one_line)
]
Pieces: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_read_pieces)]
Squares: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_read_squares)]
Count: TypeAlias = Annotated[int, Field(ge=0, le=PLY_LIMIT), BeforeValidator(_read_count)]
Goal: TypeAlias = Literal["corner", "edge"]
KingCapture: TypeAlias = Literal[
    "sandwich", "surround", "surround-with-edge", "surround-near-throne", "surround-on-throne"
]
KingArmed: TypeAlias = Literal["yes", "no", "waiting", "moving"]
MovingIn: TypeAlias = Literal["safe", "forbidden", "captured"]
Shieldwall: TypeAlias = Literal["off", "on", "corners"]
Repetition: TypeAlias = Literal["draw", "attackers-win", "mover-wins", "mover-loses", "ignored"]
NoMove: TypeAlias = Literal["loss", "draw"]


@dataclass(frozen=True)
class Zone:
    """A kind of special square. Where zones overlap, the limits and hostility of each apply."""

    __pydantic_config__ = CHECKED

    squares: Squares = ()
    may_stop: Pieces = PIECE_NAMES
    may_pass: Pieces = PIECE_NAMES
    may_enter: Pieces = PIECE_NAMES  # on a move that starts outside the zone
    hostile_empty: Pieces = ()
    hostile_occupied: Pieces = ()

    def locate(self, size: int) -> list[Square]:
        """The zone's squares on a board of `size`."""
        ends = (0, size - 1)
        words = {
            CENTRE: [Square(size // 2, size // 2)],
            CORNERS: [Square(file, rank) for file in ends for rank in ends],
        }
        return sorted({s for name in self.squares for s in words.get(name) or [Square.parse(name)]})


@dataclass(frozen=True, eq=False, repr=False)
class Switches:
    """The data of a variant. The defaults are the classic game, and stored hashes rely on them."""

    __pydantic_config__ = CHECKED

    name: Label = "custom"
    description: Annotated[str, AfterValidator(printable)] = ""
    layout: Annotated[str, AfterValidator(resolve_layout)] = field(
        default_factory=lambda: resolve_layout("diamond")
    )
    first: Annotated[Side, BeforeValidator(_read_side)] = Side.ATTACKERS
    goal: Annotated[Goal, choice(Goal, corners="corner", edges="edge")] = "corner"
    king_capture: Annotated[KingCapture, choice(KingCapture)] = "surround"
    king_armed: Annotated[KingArmed, choice(KingArmed, true="yes", false="no")] = "yes"
    king_warning: bool = False
    attacker_range: Count = 0  # 0 is unlimited
    defender_range: Count = 0
    king_range: Count = 0
    moving_in: Annotated[MovingIn, choice(MovingIn)] = "safe"
    shieldwall: Annotated[Shieldwall, choice(Shieldwall, true="on", false="off")] = "off"
    shieldwall_front: bool = False
    exit_fort: bool = False
    encirclement: bool = False
    linnaean_capture: bool = False
    repetition: Annotated[Repetition, choice(Repetition, off="ignored")] = "draw"
    repetition_count: Annotated[int, Field(ge=2, le=PLY_LIMIT)] = 3
    no_move: Annotated[NoMove, choice(NoMove)] = "loss"
    defenders_win_at: Count = 0  # attackers left
    lone_king_loses: bool = False
    quiet_limit: Count = 100  # 0 is off
    throne: Zone = Zone((CENTRE,), may_stop=("king",), hostile_empty=PIECE_NAMES)
    corners: Zone = Zone((CORNERS,), ("king",), ("king",), hostile_empty=PIECE_NAMES)
    camps: Annotated[dict[Label, Zone], Field(max_length=MAX_CAMPS)] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of squares along a side of the board."""
        return self.layout.count("/") - 1

    @property
    def corners_stay_empty(self) -> bool:
        """Whether no piece can stand on a corner while the game goes on."""
        if self.goal != "corner" or not set(self.corners.may_stop) <= {"king"}:
            return False
        grid = parse_board(self.layout)
        return not any(grid[rank, file] for file, rank in self.corners.locate(self.size))

    @property
    def zones(self) -> dict[str, Zone]:
        """The throne, the corners and the camps, by their keys in a variant file."""
        camps = {f"camps.{name}": zone for name, zone in self.camps.items()}
        return {"throne": self.throne, "corners": self.corners, **camps}
