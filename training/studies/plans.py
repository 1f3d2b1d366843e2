"""What the files that describe studies and experiments have in common."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import merge


def built_in(kind: str) -> dict[str, Path]:
    """The files of one folder of `configs`, by name."""
    return {path.stem: path for path in sorted((CONFIGS / kind).glob("*.toml"))}


def beside(name: str, folder: Path, known: Collection[str]) -> str:
    """A file that a plan names may lie beside it, unless a built-in one has that name."""
    named = name.strip().lower() in known
    return str(folder / name) if not named and os.path.isfile(folder / name) else name


def nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted names as tables."""
    tables: dict[str, Any] = {}
    for name, value in settings.items():
        value = nested(value) if isinstance(value, Mapping) else value
        for part in reversed(str(name).split(".")):
            value = {part: value}
        tables = merge(tables, value)
    return tables
