"""The versions that a result records."""

import platform
from functools import cache
from importlib import metadata
from typing import Any

from agents.tactics.weights import CLASSIC_VERSION

_LIBRARIES = ("tafl-rl", "numba", "numpy", "torch")


@cache
def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"


def versions() -> dict[str, Any]:
    found = {name: _version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), "classic": CLASSIC_VERSION, **found}
