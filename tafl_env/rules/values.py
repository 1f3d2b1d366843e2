"""The kinds of value in a variant file, read as people write them."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from tafl_env.core import Side, Square
from tafl_env.inputs.settings import CHECKED, printable, shorten, suggestion
from tafl_env.kernels.state import PLY_LIMIT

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


def read_side(value: Any) -> Side:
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
