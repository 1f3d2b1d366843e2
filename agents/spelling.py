"""The text of an agent spec: a name, and options that its kind reads."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from agents.alphabeta.levels import LEVELS
from agents.base import AgentError
from agents.factories import find_factory, load_code, read_argument, with_arguments
from agents.protocols.outside import Host
from agents.registry import CARELESS, KINDS, PYTHON, searches
from agents.search.kind import Kind, Options, Reader
from tafl_env.inputs.settings import shorten, suggestion

MAX_SPEC_LENGTH = 4096
TRAINED = "trained"
_SHORTHANDS = ("normal", "hard", "level", TRAINED)
# A comma starts a new option only before KEY=, so a path may hold commas.
_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=|\s*$)")
_OPEN_CALL = re.compile(r"\s*((evaluator|network)\s*=)?[\w.\s]+:[\w\s]+\((?!.*\)\s*$)", re.I | re.S)
_PATH_OPTION = re.compile(r"\s*(model|dir|log)\s*=", re.IGNORECASE)
_FOLDERS = re.compile(r"""(?<=['"])[^'"=]*[/\\](?=[^'"/\\])|[^\s='",(]*[/\\](?=[^\s'",/\\])""")


def _items(text: str) -> Iterator[str]:
    """The commas between a factory's brackets start no option."""
    parts = _NEXT_OPTION.split(text)
    while parts:
        item = parts.pop(0)
        while parts and _OPEN_CALL.match(item):
            item += f",{parts.pop(0)}"
        yield item


def readers_of(kind: Kind) -> dict[str, Reader]:
    return {**kind.options, **{name: constant.read for name, constant in kind.constants.items()}}


def _readers(name: str) -> dict[str, Reader]:
    if name != TRAINED:
        return readers_of(KINDS[name]) if name in KINDS else {}
    every = (item for search in searches().values() for item in readers_of(search).items())
    return {key: read for key, read in every if key not in ("evaluator", "device")}


def _read_options(name: str, items: list[str], readers: Mapping[str, Reader]) -> Options:
    options: Options = {}
    for item in filter(str.strip, items):
        key, equals, value = (part.strip() for part in item.partition("="))
        key = key.lower()
        if not readers:
            raise AgentError(f"{name} takes no options; `alphabeta:` sets other limits")
        if not equals or key not in readers:
            hint = suggestion(key, (f"{option}=" for option in readers))
            raise AgentError(f"{name} has no option {shorten(item)}; {hint}")
        if key in options:
            raise AgentError(f"{key}= is given twice")
        options[key] = readers[key](key, value)
    return options


def _read_level(text: str) -> int:
    number = {str(number): number for number in LEVELS}.get(text.strip().lstrip("0"))
    if number is None:
        raise AgentError(f"the levels are level:1 to level:{len(LEVELS)}, not {shorten(text)}")
    return number


def _read_python(target: str, items: list[str]) -> str:
    """Each option is an argument of the factory."""
    arguments: dict[str, Any] = {}
    for key, _, value in (item.partition("=") for item in filter(str.strip, items)):
        if key.strip() in arguments:
            raise AgentError(f"{key.strip()}= is given twice")
        arguments[key.strip()] = read_argument(value)
    load_code(target := with_arguments(target, arguments))
    find_factory(target)
    return target


def read_spec(text: str) -> tuple[str, Options]:
    """A spec's name and options, checked as far as they can be without a variant."""
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH:
        raise AgentError(
            f"an agent spec is a string such as 'normal', of at most {MAX_SPEC_LENGTH} characters,"
            f" not {shorten(text)}"
        )
    name, _, rest = text.strip().partition(":")
    name, items = name.strip().lower(), list(_items(rest))
    names = [known for known in (*KINDS, *_SHORTHANDS) if known != CARELESS.name]
    if name not in names:
        raise AgentError(f"no agent {shorten(text)}; {suggestion(name, names)}")
    if name == PYTHON.name:
        return name, {"target": _read_python(items[0], items[1:])}
    if name == "level":
        return name, {"number": _read_level(rest)}
    if isinstance(KINDS.get(name), Host):
        if not items[0].strip():
            raise AgentError(f"write an outside engine as {name}:PATH")
        return name, {"path": items[0].strip(), **_read_options(name, items[1:], _readers(name))}
    return name, _read_options(name, items, _readers(name))


def names_code(text: str) -> bool:
    """Whether to use this spec would import a user's module or start a program. It does neither."""
    name, _, rest = text.partition(":")
    kind = KINDS.get(name.strip().lower())
    keys = {item.partition("=")[0].strip().lower() for item in _items(rest)}
    return kind is PYTHON or isinstance(kind, Host) or bool(keys & {"evaluator", "network"})


def without_folders(text: str) -> str:
    """A spec as a saved game names it: each of its files by its name alone."""

    def last(path: str) -> str:
        return re.split(r"[/\\]", path.strip().rstrip("/\\"))[-1]

    def shortened(item: str) -> str:
        key = _PATH_OPTION.match(item)
        return key[0] + last(item[key.end() :]) if key else _FOLDERS.sub("", item)

    name, colon, rest = text.partition(":")
    first, *others = _items(rest)
    first = last(first) if isinstance(KINDS.get(name.strip().lower()), Host) else shortened(first)
    return name + colon + ",".join([first, *map(shortened, others)])
