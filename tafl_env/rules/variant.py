"""`Rules`: one checked, immutable variant."""

import dataclasses
import hashlib
import json
import os
import re
import textwrap
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from tafl_env.core import REASONS, SIDES
from tafl_env.errors import InputError, RulesError
from tafl_env.inputs.files import CONFIGS, read_text
from tafl_env.inputs.settings import MAX_FILE_BYTES, merge, read_toml, shorten, suggestion, validate
from tafl_env.kernels import state
from tafl_env.kernels.play import set_up
from tafl_env.rules import opentafl
from tafl_env.rules.layouts import parse_board
from tafl_env.rules.switches import MAX_NAME, PIECE_NAMES, Switches, Zone
from tafl_env.rules.symmetry import symmetries_of
from tafl_env.rules.tables import build_tables

VARIANT_FORMAT = 1
_MAX_EXTENDS = 16
_BUILT_IN = CONFIGS / "variants"
_CHANGE = r"\w+(?:=[\w-]+| changed)"
_NAME_AND_CHANGES = re.compile(rf"(.*) \(({_CHANGE}(?:, {_CHANGE})*(?:, \.\.\.)?)\)")


def variant_names() -> list[str]:
    """The names of the built-in variants."""
    names = (path.stem for path in _BUILT_IN.glob("*.toml"))
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(2), name))


def _spelt(name: str) -> str:
    """A name as the built-in variants spell theirs."""
    return re.sub(r"[\s_]+", "-", name.strip().lower())


def _as_data(switches: Switches) -> dict[str, Any]:
    return dict(json.loads(json.dumps(dataclasses.asdict(switches))))


def _read_variant(source: str, folder: Path, chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The settings that `source` names, with those it extends beneath them."""
    if re.search(r"(^|\s)(dim|starti?):", source, re.IGNORECASE):
        return merge(_as_data(Switches()), opentafl.parse_rules(source))
    name = _spelt(source)
    if name in variant_names():
        path = _BUILT_IN / f"{name}.toml"
    else:
        path = folder / os.path.expanduser(source) if "\0" not in source else folder
        if not os.path.isfile(path):
            if re.search(r"[/\\]|\.toml$", name):
                raise RulesError(f"no variant file {shorten(source)}")
            raise RulesError(f"no variant {shorten(source)}; {suggestion(name, variant_names())}")
    if path.resolve() in chain or len(chain) > _MAX_EXTENDS:
        raise RulesError(f"{path} extends itself, or a chain of more than {_MAX_EXTENDS} files")
    text = read_text(path, MAX_FILE_BYTES)
    if text.lstrip().lower().startswith("dim:"):
        return merge(_as_data(Switches()), opentafl.parse_rules(text))
    data = read_toml(path, VARIANT_FORMAT)
    if not data:
        raise RulesError(f"{path} holds no settings")
    if "extends" in data:
        base = _read_variant(str(data.pop("extends")), path.parent, (*chain, path.resolve()))
    else:
        base = _as_data(Switches())
    return merge(base | {"name": path.stem, "description": ""}, data)


@cache
def _built_in(name: str) -> "Rules":
    return Rules.from_dict(_read_variant(name, Path()))


def _named_apart(rules: "Rules", parent: "Rules") -> "Rules":
    """`rules`, with a name that says how they differ from `parent`, whose name they bear.

    Where that is a built-in variant's name, it says how they differ from that variant.
    """
    found = _NAME_AND_CHANGES.fullmatch(rules.name)
    name, changes = (found[1], found[2].split(", ")) if found else (rules.name, [])
    if _spelt(name) in variant_names():
        parent, changes = _built_in(_spelt(name)), []
    before, description = parent.to_dict(), rules.description
    if rules != parent:
        description = "" if description == parent.description else description
        for key, value in rules.to_dict().items():
            if value != before[key] and key not in ("name", "description"):
                plain = key != "layout" and not isinstance(value, dict)
                changes = [change for change in changes if re.split("[= ]", change)[0] != key]
                changes.append(f"{key}={value}".lower() if plain else f"{key} changed")
    if changes:
        listed = textwrap.shorten(", ".join(changes), MAX_NAME // 2, placeholder=" ...")
        name = f"{name[: MAX_NAME - len(listed) - 3]} ({listed})"
    if (name, description) == (rules.name, rules.description):
        return rules
    return Rules.from_dict(rules.to_dict() | {"name": name, "description": description})


@lru_cache(maxsize=64)
def _tables_of(rules: "Rules", corners: Zone) -> state.Tables:
    """Equal rules share tables, unless their corners would treat a set-up position differently."""
    return build_tables(rules)


class Rules(Switches):
    """A variant. Get one from `load`, `from_dict` or `replace`, which check it.

    Two are equal when they have the same `fingerprint`, whatever their names.
    """

    @classmethod
    def load(cls, source: "str | os.PathLike[str] | Rules") -> "Rules":
        """Read a variant's name, a TOML file, or an OpenTafl rules string."""
        if isinstance(source, Rules):
            return source
        if not isinstance(source, str | os.PathLike):
            raise RulesError(
                f"a variant is a name, a file or a rules string, not {shorten(source)}"
            )
        try:
            data = _read_variant(os.fspath(source), Path())
        except InputError as error:
            raise RulesError(str(error)) from None
        try:
            rules = cls.from_dict(data)
        except RulesError as error:
            raise RulesError(f"{source}: {error}" if os.path.isfile(source) else error) from None
        return rules if source == rules.name in variant_names() else _named_apart(rules, rules)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Rules":
        """The inverse of `to_dict`. A switch that is left out has its value in `hnefatafl`."""
        try:
            rules = cls(**vars(validate(Switches, merge(_as_data(Switches()), data))))
        except InputError as error:
            raise RulesError(str(error)) from None
        rules._start  # noqa: B018 (building the start position checks that it can be played)
        return rules

    def to_dict(self) -> dict[str, Any]:
        """Every switch, as plain JSON or TOML data."""
        return _as_data(self)

    def replace(self, /, **changes: Any) -> "Rules":
        """A copy with some switches changed. A zone takes a dict of the keys to change.

        Unless it is given a new name, its name lists the changes: "brandubh (king_range=2)".
        """
        plain = {k: vars(v) if isinstance(v, Zone) else v for k, v in changes.items()}
        try:
            rules = self.from_dict(merge(self.to_dict(), plain))
        except InputError as error:
            raise RulesError(str(error)) from None
        return rules if "name" in changes or rules == self else _named_apart(rules, self)

    def to_opentafl(self) -> str:
        """The OpenTafl rules string. A `RulesError` names the switches that it cannot express."""
        return opentafl.write_rules(self)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the resolved rules. Names and switches that have no effect play no part."""
        data, defaults = self.to_dict(), _as_data(Switches())
        for key in ("name", "description", "throne", "corners", "camps"):
            del data[key]
        if self.shieldwall == "off":
            del data["shieldwall_front"]
        if self.repetition == "ignored":
            del data["repetition_count"]
        for piece in PIECE_NAMES:
            if data[f"{piece}_range"] >= self.size - 1:
                del data[f"{piece}_range"]
        # Leaving the defaults out keeps old hashes valid when a switch is added.
        essence = {key: value for key, value in data.items() if value != defaults[key]}
        zones = self.zones
        if self.corners_stay_empty:
            zones["corners"] = dataclasses.replace(self.corners, hostile_occupied=())
        essence["zones"] = sorted(
            json.dumps([key.partition(".")[0], vars(zone) | {"squares": squares}], sort_keys=True)
            for key, zone in zones.items()
            if (squares := zone.locate(self.size))
        )
        return hashlib.sha256(json.dumps(essence, sort_keys=True).encode()).hexdigest()[:16]

    @cached_property
    def symmetries(self) -> tuple[int, ...]:
        """Which of the board's eight symmetries the variant has; see `tafl_env.rules.symmetry`."""
        return symmetries_of(self)

    @cached_property
    def _tables(self) -> state.Tables:
        for key, zone in self.zones.items():
            for square in zone.locate(self.size):
                if not square.fits(self.size):
                    raise RulesError(f"{key}: {square} is off the {self.size}x{self.size} board")
        if self.goal == "corner" and not self.corners.squares:
            raise RulesError("the goal is a corner, but corners.squares is empty")
        return _tables_of(self, self.corners)

    @cached_property
    def _start(self) -> state.Position:
        start = state.new_record(state.POSITION)
        set_up(start, self._tables, parse_board(self.layout), SIDES.index(self.first))
        if start["ending"]:
            raise RulesError(f"the game is over at the start: {REASONS[start['ending']]}")
        return start

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"<Rules {self.name!r} {self.size}x{self.size} {self.fingerprint}>"
