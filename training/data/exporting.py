"""`export`: writes samples as `.npz`, and a model as ONNX."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agents.models import Model
from tafl_env import InputError, Rules
from tafl_env.inputs.files import write_atomically
from tafl_env.kernels.state import TRUNCATED
from training.data.sources import read_samples


@dataclass(frozen=True)
class ExportResult:
    samples: int  # the positions written
    games: int  # those that they come from
    unfinished: int  # of those games; their results are NaN
    samples_file: Path | None
    onnx_file: Path | None
    onnx_difference: float | None  # the largest, between onnxruntime's answers and torch's


def _free(file: str | os.PathLike[str] | None, replace: bool) -> Path | None:
    path = None if file is None else Path(os.path.expanduser(file))
    if path and os.path.isfile(path) and path.stat().st_size and not replace:
        raise InputError(f"{path} exists; choose another name, or give --replace")
    return path


def export(
    source: str | os.PathLike[str],
    *,
    samples: str | os.PathLike[str] | None = None,
    onnx: str | os.PathLike[str] | None = None,
    rules: Rules | str | None = None,
    network: str | None = None,
    last: int | None = None,
    replace: bool = False,
) -> ExportResult:
    """Write the `samples` of a run folder or a file of games, and a run's or a file's model.

    `rules` and `last` are as for `load_samples`. `network` is the `MODULE:FACTORY` of a model of
    the user's own. Nothing is written unless all of it can be made.
    """
    samples_file, onnx_file = _free(samples, replace), _free(onnx, replace)
    files = [os.path.realpath(file) for file in (source, samples_file, onnx_file) if file]
    if len(files) == 1:
        raise InputError("say what to write: --samples FILE.npz, --onnx FILE.onnx, or both")
    if len(set(files)) < len(files):
        raise InputError("the source and each file to write need a name of their own")
    contents, counts, difference = {}, (0, 0, 0), None
    found = read_samples(source, rules, last) if samples_file else None
    if onnx_file:
        model = Model.load(source).with_network(network)
        from training.data.onnx_model import to_onnx  # it imports torch

        contents[onnx_file], difference = to_onnx(model)
    if samples_file and found:
        contents[samples_file] = found.to_npz()
        games, firsts = np.unique(found.records["game"], return_index=True)
        counts = (
            len(found.records),
            len(games),
            int(sum(found.records["ending"][firsts] == TRUNCATED)),
        )
    for path, content in contents.items():
        write_atomically(path, content)
    return ExportResult(*counts, samples_file, onnx_file, difference)
