"""Turning TOML files and KEY=VALUE text into checked settings, for variants and configs alike."""

import dataclasses
import difflib
import os
import re
import tomllib
import typing
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeGuard, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from tafl_env.errors import InputError
from tafl_env.inputs.files import read_text

T = TypeVar("T")

MAX_FILE_BYTES = 64 * 1024
MAX_DOTS = 500  # on a line; tomllib takes quadratic time over the parts of a dotted key
# What word processors and web pages put in the place of TOML's own characters.
_PLAIN = str.maketrans("\u00a0\u202f\u201c\u201d\u2018\u2019", "  \"\"''", "\u200b\ufeff")
_CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# The `__pydantic_config__` of a settings dataclass.
CHECKED = ConfigDict(extra="forbid", allow_inf_nan=False)


def shorten(value: object) -> str:
    """A user's value, quoted and short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def printable(text: str) -> str:
    """A user's text with a space for each character that a terminal would obey, but line ends."""
    return _CONTROLS.sub(" ", text)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown `word`: the nearest known one, or else all."""
    known = list(known)
    close = difflib.get_close_matches(word[:100].lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


def listed(value: Any) -> Any:
    """For a setting that takes a list: one value stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _tidy_keys(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, Mapping | list):
        return value
    if depth > 8:
        raise InputError("settings are nested too deeply")
    if isinstance(value, list):
        return [_tidy_keys(item, depth + 1) for item in value]
    tidy = {
        str(key).strip().lower().replace("-", "_"): _tidy_keys(item, depth + 1)
        for key, item in value.items()
    }
    if len(tidy) < len(value):
        raise InputError(f"a key is given twice, in different spellings: {shorten(list(value))}")
    return tidy


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table. Keys ignore case, and `-` is `_`."""
    merged = dict(base)
    for key, value in _tidy_keys(changes).items():
        both = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = merge(merged[key], value) if both else value
    return merged


def _parse_toml(text: str) -> dict[str, Any]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MAX_DOTS:
            raise InputError(f"line {number} has more than the limit of {MAX_DOTS} dots")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # perhaps it was copied from a page
        return tomllib.loads(re.sub("(?m)^```.*", "", text).translate(_PLAIN))


def read_toml(path: str | os.PathLike[str], newest_format: int) -> dict[str, Any]:
    """The settings in a TOML file, less its `format` key, which is checked."""
    text = read_text(path, MAX_FILE_BYTES)
    try:
        data = merge({}, _parse_toml(text))
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line ([0-9]+)", str(error))
        line = f": {shorten(text.split(chr(10))[int(place[1]) - 1])}" if place else ""
        raise InputError(f"{path} is not valid TOML: {str(error)[:200]}{line}") from None
    check_format(data.pop("format", 1), newest_format, path)
    return data


def check_format(found: object, newest: int, source: object) -> None:
    if str(found) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{source} has format {shorten(found)}, and this version of tafl-rl reads formats"
            f" up to {newest}"
        )


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Nested settings from `KEY=VALUE` texts. A key may be dotted; a value is TOML or a word."""
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"expected KEY=VALUE, got {shorten(assignment)}")
        try:
            value = _parse_toml(f"value = {text}")["value"]
        except (ValueError, RecursionError):
            value = text.strip()
        for part in reversed(key.split(".", MAX_DOTS)):
            value = {part: value}
        changes = merge(changes, value)
    return changes


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _keys_at(kind: Any, path: tuple[int | str, ...]) -> list[str]:
    for part in path:
        if dataclasses.is_dataclass(kind):
            kind = typing.get_type_hints(kind)[str(part)]
        else:
            kind = next(arg for arg in typing.get_args(kind) if dataclasses.is_dataclass(arg))
    return [field.name for field in dataclasses.fields(kind)]


def validate(kind: type[T], data: Mapping[str, Any]) -> T:
    """Build the dataclass `kind` from `data`, or raise an error that names the first bad key."""
    try:
        return typing.cast(T, _adapter(typing.cast(Any, kind)).validate_python(data))
    except ValidationError as error:
        fault = error.errors()[0]
    path = fault["loc"]
    key = ".".join(str(part) for part in path if not isinstance(part, int))
    if fault["type"] == "unexpected_keyword_argument":
        hint = suggestion(str(path[-1]), _keys_at(kind, path[:-1]))
        raise InputError(f"unknown key {shorten(key)}; {hint}")
    if fault["type"] == "missing":
        raise InputError(f"{key} is missing")
    if fault["type"] == "value_error":
        cause = fault["ctx"]["error"]
        raise InputError(f"{key}: {cause}" if key else str(cause))
    message = "Input should be a table" if fault["type"] == "dataclass_type" else fault["msg"]
    raise InputError(f"{key} = {shorten(fault['input'])}: {message.removeprefix('Input ')}")


def _are_tables(value: object) -> TypeGuard[list[Mapping[str, Any]]]:
    return isinstance(value, list) and all(isinstance(part, Mapping) for part in value)


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    """One line per setting that differs, as `key: old -> new`."""
    lines = []
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if _are_tables(before) and _are_tables(after) and len(before) == len(after):
            before, after = dict(enumerate(before)), dict(enumerate(after))
        if isinstance(before, Mapping) and isinstance(after, Mapping):
            lines += differences(before, after, f"{prefix}{key}.")
        elif before != after:
            lines.append(f"{prefix}{key}: {before} -> {after}")
    return lines
