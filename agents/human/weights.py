"""The human model's files: its own networks and book, and the guides that it was trained with."""

import hashlib
import io
import json
import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from agents.models import Model
from agents.networks.family import Arrays
from tafl_env import Rules
from tafl_env.inputs.files import write_atomically
from tafl_env.inputs.settings import check_format

WEIGHTS_FORMAT = 1
FOLDER = Path(__file__).with_name("files")
SHIPPED_WEIGHTS = FOLDER / "people.npz"
GUIDE_SIZES = (7, 9, 11)
_STEP = 0.01  # large tables are stored as whole multiples of this, which compress well
_LARGE = 100_000


def write_arrays(path: str | os.PathLike[str], arrays: Arrays, header: dict[str, Any]) -> None:
    packed: dict[str, Any] = {"header": json.dumps(header | {"format": WEIGHTS_FORMAT}).encode()}
    for name, array in arrays.items():
        rounded = array.dtype.kind == "f" and array.size > _LARGE
        packed[name] = np.rint(array / _STEP).clip(-127, 127).astype(np.int8) if rounded else array
    np.savez_compressed(content := io.BytesIO(), **packed)
    write_atomically(path, content.getvalue())


@cache
def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """They are shared, so never write to them."""
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").item())
    check_format(header.pop("format"), WEIGHTS_FORMAT, path)
    return {
        k: a * np.float32(_STEP) if a.dtype == np.int8 else a for k, a in arrays.items()
    }, header


def guide_file(size: int) -> Path:
    return FOLDER / f"guide-{min(GUIDE_SIZES, key=lambda own: abs(own - size))}.npz"


@lru_cache(maxsize=8)
def guide_for(rules: Rules) -> Model:
    """A frozen general model of self-play, whose opinions are among the human model's inputs."""
    weights, header = read_arrays(guide_file(rules.size))
    return Model(weights=weights, **header).for_rules(rules)


@cache
def weights_checksum() -> str:
    contents = (path.read_bytes() for path in sorted(FOLDER.glob("*.npz")))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:32]
