"""`Switch`: all that the project knows of one rule, but for its kernel."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, ParamSpec, TypeAlias, TypeVar

from tafl_env.rules.values import PIECE_NAMES

T = TypeVar("T")
P = ParamSpec("P")
Topic: TypeAlias = Literal["basics", "moves", "captures", "king", "endings"]
# A function of the rules, or the values of the switch for which the entry is true.
Entry: TypeAlias = Callable[[Any], Any] | tuple[Any, ...]


class Key(NamedTuple):
    """A switch in OpenTafl's rules strings."""

    name: str
    default: str
    meanings: Mapping[str, Any]


@dataclass(frozen=True)
class Switch:
    default: Any
    topic: Topic
    title: str
    options: Mapping[Any, str]  # a short label for each value; for a number, for some usual ones
    says: Mapping[Any, str] | Callable[[Any], str]  # its paragraph of the rules, if it has one
    otherwise: str = ""  # what holds when it has none, which the rules do not need to say
    opentafl: Key | None = None  # without one, a rules string means the default
    table: Mapping[str, Entry] = field(default_factory=dict)  # by field of the kernels' `TABLES`
    inputs: Mapping[int, Entry] = field(default_factory=dict)  # by the general networks' input
    matters: Callable[[Any], bool] = lambda rules: True  # False while another switch leaves it idle
    key: str = ""

    def paragraph(self, rules: Any) -> str:
        if not self.matters(rules):
            return ""
        says = self.says
        return says(rules) if callable(says) else says.get(getattr(rules, self.key), "")

    def words(self, rules: Any) -> str:
        """What it means under these rules, whatever its value."""
        return self.paragraph(rules) or self.otherwise

    def work_out(self, entries: Mapping[T, Entry], rules: Any) -> dict[T, Any]:
        """The values of its `table` or its `inputs` under these rules."""
        value = getattr(rules, self.key)
        return {at: how(rules) if callable(how) else value in how for at, how in entries.items()}


def _as_field(build: Callable[P, Switch]) -> Callable[P, Any]:
    def make(*arguments: P.args, **keywords: P.kwargs) -> Any:
        record = build(*arguments, **keywords)
        return field(default=record.default, metadata={"switch": record})

    return make


switch = _as_field(Switch)  # takes a record's values, and gives the field of `Switches` that has it


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def who(pieces: tuple[str, ...]) -> str:
    if pieces == PIECE_NAMES:
        return "every piece"
    if pieces == PIECE_NAMES[:2]:
        return "soldiers"
    return listed("the king" if name == "king" else f"{name}s" for name in pieces)


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
