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

import numpy as np
import tomli_w

from tafl_env.core import REASONS, SIDES
from tafl_env.errors import InputError, RulesError
from tafl_env.inputs.files import CONFIGS, read_text
from tafl_env.inputs.settings import MAX_FILE_BYTES, merge, read_toml, shorten, suggestion, validate
from tafl_env.kernels import state
from tafl_env.kernels.play import set_up
from tafl_env.rules import opentafl
from tafl_env.rules.layouts import Grid, draw_board, parse_board
from tafl_env.rules.switches import SWITCHES, Switches, range_of, zones_in_play
from tafl_env.rules.symmetry import symmetries_of
from tafl_env.rules.tables import build_tables
from tafl_env.rules.values import MAX_NAME, PIECE_NAMES, Zone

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


def diagram(rules: Switches, grid: Grid | None = None) -> str:
    """A board, by default the layout, with coordinates and its special squares."""
    special = np.zeros((rules.size, rules.size), bool)
    for zone in rules.zones.values():
        for square in zone.locate(rules.size):
            special[square.rank, square.file] = True
    return draw_board(parse_board(rules.layout) if grid is None else grid, special)


def _changed(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _changed(value, old.get(key, {})) if isinstance(value, dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }


def _find(source: str, folder: Path) -> tuple[Path, str | None]:
    """The file that `source` names, and the NAME of a `FILE:NAME`."""
    name, (file, _, wanted) = _spelt(source), source.rpartition(":")
    if name in variant_names():
        return _BUILT_IN / f"{name}.toml", None
    for text, part in () if "\0" in source else ((source, None), (file, wanted)):
        if os.path.isfile(path := folder / os.path.expanduser(text)):
            return path, part
    if re.search(r"[/\\]|\.(toml|conf|txt)(:|$)", name):
        raise RulesError(f"no variant file {shorten(source)}")
    raise RulesError(f"no variant {shorten(source)}; {suggestion(name, variant_names())}")


def _pick(strings: dict[str, str], wanted: str | None, path: Path) -> str:
    if not strings:
        raise RulesError(f"{path} holds no rules strings, so give it without a :NAME")
    if wanted is None and len(strings) > 1:
        raise RulesError(
            f"{path} holds {len(strings)} variants, so give one as {path}:NAME;"
            f" {suggestion('', strings)}"
        )
    for name, string in strings.items():
        if wanted is None or _spelt(name) == _spelt(wanted):
            return string
    raise RulesError(f"{path} has no variant {shorten(wanted)}; {suggestion(str(wanted), strings)}")


def variants_in(source: str) -> list[str]:
    """If `source` is a file of several rules strings, the `FILE:NAME` of each."""
    if not os.path.isfile(path := os.path.expanduser(source)) or _spelt(source) in variant_names():
        return []
    strings = opentafl.strings_in(read_text(path, MAX_FILE_BYTES))
    return [f"{source}:{name}" for name in strings] if len(strings) > 1 else []


def _read_variant(source: str, folder: Path, chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The settings that `source` names, with those it extends beneath them."""
    if re.search(r"(^|\s)(dim|starti?):", source, re.IGNORECASE):
        return merge(_as_data(Switches()), opentafl.parse_rules(source))
    path, wanted = _find(source, folder)
    if path.resolve() in chain or len(chain) > _MAX_EXTENDS:
        raise RulesError(f"{path} extends itself, or a chain of more than {_MAX_EXTENDS} files")
    strings = opentafl.strings_in(read_text(path, MAX_FILE_BYTES))
    if strings or wanted is not None:
        return merge(_as_data(Switches()), opentafl.parse_rules(_pick(strings, wanted, path)))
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
        """Read a variant's name, a TOML file, an OpenTafl rules string, or one as `FILE:NAME`."""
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

    def to_toml(self, base: "Rules | None" = None) -> str:
        """A variant file, with the layout as a diagram and only the switches that it changes.

        It extends `base` if that is built in, and else `hnefatafl`, so that it can be moved.
        """
        fits = base and base.name in variant_names() and base.camps.keys() <= self.camps.keys()
        parent = _built_in(base.name if base and fits else "hnefatafl")
        data = {"format": VARIANT_FORMAT, "extends": parent.name, "name": self.name}
        data |= _changed(self.to_dict(), parent.to_dict() | {"description": ""})
        data["layout"] = diagram(self) + "\n"
        return tomli_w.dumps(data, multiline_strings=True)

    def to_opentafl(self) -> str:
        """The OpenTafl rules string. A `RulesError` names the switches that it cannot express."""
        text, found = opentafl.write_rules(self), _NAME_AND_CHANGES.fullmatch(self.name)
        if found and found[1] in variant_names():  # `load` lists the changes again
            return re.sub(r"name:\S+", f"name:{found[1]}", text, count=1)
        return text

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the resolved rules. Names and switches that have no effect play no part."""
        data, defaults = self.to_dict(), _as_data(Switches())
        data |= {f"{piece}_range": range_of(self, piece) for piece in PIECE_NAMES}
        keys = ["layout", *(key for key, switch in SWITCHES.items() if switch.matters(self))]
        # Leaving the defaults out keeps old hashes valid when a switch is added.
        essence = {key: data[key] for key in keys if data[key] != defaults[key]}
        essence["zones"] = sorted(
            json.dumps([key.partition(".")[0], vars(zone) | {"squares": squares}], sort_keys=True)
            for key, zone in zones_in_play(self).items()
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
