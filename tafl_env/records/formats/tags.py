"""The tags that carry a record's rules, start and result, in `.otg` and in PGN."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from tafl_env.errors import InputError, NotationError
from tafl_env.inputs.settings import check_format, shorten
from tafl_env.records.record import GameRecord
from tafl_env.records.transcript import WINNERS
from tafl_env.records.tree import Node
from tafl_env.rules import Rules, opentafl, variant_names

RECORD_FORMAT = 1
OWN_TAG = "tafl-rl"
DIFFERS_TAG = "opentafl-differs"
# The tags that stand for a record's other fields.
RESERVED = (OWN_TAG, "rules", "position", "turn", "result", "ending", "start-comment", DIFFERS_TAG)
TAG_NAME = re.compile("[a-z][a-z0-9_-]{0,63}")

_NAMING_PLAYERS = ("attackers", "defenders", "termination")
_ESCAPED = re.compile(r"&#([0-4]?[0-9]{1,4}|65279);")
_FOLDERS = re.compile(
    r"(?<=model=)(?:[^,\\/]*+[\\/])+(?=[^,])"
    r"|\A(?:[^,=:\\/]++[\\/])++(?=[^\\/]*\.safetensors)"
    r"""|(?<![^\s=:"'(])(?:~|[A-Za-z]:|\.\.?)?[\\/]"""  # a folder's name may have spaces, but
    r"(?:[^,=\\/]++(?<![\s~])(?<!\s\.)(?<!\s\.\.)[\\/])*(?=[^\s,\\/])"  # not the next path's start
)


def without_folders(text: str) -> str:
    """A player's name or spec, with only the last part of each path in it."""
    return _FOLDERS.sub("", text)


def escape(text: str, special: str) -> str:
    """Neither notation has escapes for comments, so what matches `special` is written `&#93;`."""
    pattern = rf"{special}|[\r\0\ufeff]|&(?=#[0-9])|\A\s|\s\Z"
    return re.sub(pattern, lambda match: f"&#{ord(match[0])};", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1])), text.strip())


def rules_in(tags: Mapping[str, str]) -> list[Rules]:
    """The rules that a game carries. A rules string has two readings where OpenTafl, which wrote
    most such files, departs from its own specification."""
    if tags.get(OWN_TAG):
        return [_own_rules(tags[OWN_TAG])]
    return _readings_of(tags["rules"]) if tags.get("rules") else []


@lru_cache(maxsize=64)
def _readings_of(text: str) -> list[Rules]:
    readings = (opentafl.parse_as_played(text), opentafl.parse_rules(text))
    return list(dict.fromkeys(map(Rules.from_dict, readings)))


@lru_cache(maxsize=64)
def _own_rules(own_tag: str) -> Rules:
    version, _, text = own_tag.partition(" ")
    check_format(version, RECORD_FORMAT, f"the {OWN_TAG} tag")
    try:
        data = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        raise NotationError(f"the {OWN_TAG} tag is damaged: {shorten(text)}") from None
    rules = Rules.from_dict(data)
    if rules.name in variant_names() and (built_in := Rules.load(rules.name)) == rules:
        return built_in
    return rules


def _changed(data: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that differ from `defaults`, with lists as text so that they need no `]`."""
    changes: dict[str, Any] = {}
    for key, value in data.items():
        if value != defaults.get(key):
            if isinstance(value, dict):
                value = _changed(value, defaults.get(key, {}))
            changes[key] = ",".join(value) if isinstance(value, list) else value
    return changes


@lru_cache(maxsize=64)
def _own_tag(rules: Rules, name: str) -> str:
    data = rules.to_dict() | {"name": name, "description": ""}
    changes = _changed(data, Rules().to_dict())
    return f"{RECORD_FORMAT} {json.dumps(changes, separators=(',', ':'))}"


def public_tags(record: GameRecord) -> dict[str, str]:
    """The record's own tags, fit to travel with a file."""
    for key in record.tags:
        if key in RESERVED or not TAG_NAME.fullmatch(key):
            raise InputError(
                f"{shorten(key)} cannot name a tag: use small letters, digits and -, and none of"
                f" {', '.join(RESERVED)}"
            )
    return {
        str(key): without_folders(str(value)) if key in _NAMING_PLAYERS else str(value)
        for key, value in record.tags.items()
    }


def all_tags(record: GameRecord) -> Iterator[tuple[str, str]]:
    rules, result, start = record.rules, record.result, record.to_start().start
    yield OWN_TAG, _own_tag(rules, rules.name)
    yield from public_tags(record).items()
    codes = {winner: code for code, winner in WINNERS.items()}
    yield "result", codes[result.winner] if result and not result.truncated else "?"
    if result:
        yield "ending", result.reason
    if start != (rules.layout, rules.first):
        yield from zip(("position", "turn"), start, strict=True)


def tree_to_write(record: GameRecord) -> Node:
    """Analysis that goes on after the game is written as a side line that repeats its last move."""
    root = record.tree()
    *_, last = root, *root.main_line()
    if last.children:
        twin = Node(last.parent, last.move)
        twin.children, last.children = last.children, []
        for child in twin.children:
            child.parent = twin
    return root
