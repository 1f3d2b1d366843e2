"""A candidate as a diagram, and as a variant file that a person can read and edit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tomli_w

from tafl_env import Rules, variant_names
from tafl_env.rules.layouts import draw_board, parse_board
from tafl_env.rules.variant import VARIANT_FORMAT


def diagram(rules: Rules) -> str:
    special = np.zeros((rules.size, rules.size), bool)
    for zone in rules.zones.values():
        for square in zone.locate(rules.size):
            special[square.rank, square.file] = True
    return draw_board(parse_board(rules.layout), special)


def _changed(new: Mapping[str, Any], old: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _changed(value, old.get(key, {})) if isinstance(value, dict) else value
        for key, value in new.items()
        if value != old.get(key)
    }


def variant_file(rules: Rules, base: Rules, changes: Sequence[str]) -> str:
    """It extends only a built-in variant, so that it can be moved and outlives the user's own."""
    built_in = base.name in variant_names() and Rules.load(base.name) == base
    parent = Rules.load(base.name if built_in else "hnefatafl")
    words = " ".join(f"{change}." for change in changes) or "Nothing is changed."
    data = {"format": VARIANT_FORMAT, "extends": parent.name}
    data |= _changed(rules.to_dict(), parent.to_dict())
    data["description"] = f"Designed from {base.name}. {words}"
    data["layout"] = diagram(rules) + "\n"
    return tomli_w.dumps(data, multiline_strings=True)
