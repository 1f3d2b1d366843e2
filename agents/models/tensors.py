"""Files of tensors with a checked header: models, checkpoints and samples."""

import hashlib
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from agents.base import AgentError
from tafl_env.inputs.files import write_atomically
from tafl_env.inputs.settings import check_format

MAX_MODEL_BYTES = 1 << 30
_HEADER_KEY = "tafl-rl"


def checksum(tensors: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(tensors[name].tobytes())
    return digest.hexdigest()[:32]


def write_tensors(
    path: str | os.PathLike[str], tensors: dict[str, NDArray[Any]], header: dict[str, Any]
) -> None:
    """Write a safetensors file whose metadata holds `header` and a checksum."""
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = {_HEADER_KEY: json.dumps(header | {"checksum": checksum(tensors)})}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def _foreign(path: Path) -> AgentError:
    return AgentError(
        f"{path} holds no tafl-rl model. If it is a plain state_dict, load it into your module and"
        " write it with training.save_model(module, rules, path)"
    )


def read_tensors(
    path: Path, newest_format: int, header_only: bool = False
) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The inverse of `write_tensors`. It checks the header's format and the checksum."""
    if not os.path.isfile(path):
        raise AgentError(f"no such file: {path}")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise AgentError(f"{path} is larger than the limit of {MAX_MODEL_BYTES:,} bytes")
    try:
        with safetensors.safe_open(path, "np") as file:
            if _HEADER_KEY not in (file.metadata() or {}):
                raise _foreign(path)
            header = dict(json.loads(file.metadata()[_HEADER_KEY]))
            names = [] if header_only else file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
    except AgentError:
        raise
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, KeyError) as error:
        if zipfile.is_zipfile(path):  # as torch.save writes
            raise _foreign(path) from None
        raise AgentError(f"{path} is damaged, or not a tafl-rl file: {error}") from None
    check_format(header.pop("format", None), newest_format, path)
    if header.pop("checksum", None) != checksum(tensors) and not header_only:
        raise AgentError(f"{path} is damaged: its checksum does not match")
    return tensors, header
