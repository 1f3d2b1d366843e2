"""Samples as the documented arrays, and those as an `.npz` file. See docs/own-network.md."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.encoding import workbench
from agents.networks.family import Arrays
from agents.networks.samples import POLICY_MOVES
from tafl_env import Rules
from tafl_env.encoding import action_count, observation_shape
from tafl_env.kernels.state import TRUNCATED
from training.data.describing import describe_samples

SAMPLES_FORMAT = 2
_PIECE = 4096  # positions
_STORED = {
    "policy_shares": ("shares", np.float32),
    "values": ("value", np.float32),
    "games": ("game", np.int64),
    "variants": ("variant", np.int64),
}


@dataclass(frozen=True)
class Samples:
    records: NDArray[Any]  # of `SAMPLE`, in the order of play
    variants: Sequence[Rules]  # of one board

    def arrays(self) -> Arrays:
        count, rules = len(self.records), self.variants[0]
        planes = np.empty((count, *observation_shape(rules)), np.float32)
        masks = np.empty((count, action_count(rules)), np.int8)
        played, policies = np.empty(count, np.int64), np.empty((count, POLICY_MOVES), np.int64)
        describe_samples(self.records, workbench(self.variants), (planes, masks, played, policies))
        return {
            "observations": planes,
            "masks": masks.view(bool),
            "actions": played,
            "policy_actions": policies,
            **self._stored(),
        }

    def to_npz(self) -> bytes:
        """`np.savez` would need each array whole, and a run's observations take gigabytes."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = f"tafl-rl samples, format {SAMPLES_FORMAT}".encode()
            for name, example in Samples(self.records[:1], self.variants).arrays().items():
                header = np.lib.format.header_data_from_array_1_0(example)
                header["shape"] = (len(self.records), *example.shape[1:])
                with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                    np.lib.format.write_array_header_1_0(file, header)
                    for piece in self._pieces():
                        arrays = piece._stored()  # noqa: SLF001
                        file.write((arrays if name in arrays else piece.arrays())[name].data)
        return content.getvalue()

    def _stored(self) -> Arrays:
        arrays = {name: self.records[key].astype(kind) for name, (key, kind) in _STORED.items()}
        finished = self.records["ending"] != TRUNCATED
        results = np.where(finished, self.records["result"], np.nan).astype(np.float32)
        return arrays | {"results": results, "finished": finished}

    def _pieces(self) -> Iterator["Samples"]:
        for first in range(0, len(self.records), _PIECE):
            yield Samples(self.records[first : first + _PIECE], self.variants)
