"""What the trainer needs of a network, and where torch runs it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
import torch
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.base import AgentError

_ARCHITECTURE = re.compile(r"(?:sm|compute)_([0-9]+)")


class PolicyValueNetwork(nn.Module, ABC):
    fast_in_bfloat16 = False  # even on a CPU, where that has instructions for it

    @property
    def as_written(self) -> nn.Module:
        """What a user's loss term sees: their own module, where it is theirs."""
        return self

    @abstractmethod
    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """A logit per position, whose tanh is its value, and one per move of `batch["owners"]`."""

    def add_gradients(self, batch: dict[str, Tensor], policy_weight: float) -> list[float] | None:
        """Do the work of the usual loss and its `backward` by a quicker way, if there is one.

        Returns the value's loss, the policy's and the value's squared error, or else None.
        """
        return None

    @abstractmethod
    def export_weights(self) -> dict[str, NDArray[np.float32]]:
        """The tensors of a model file."""

    @abstractmethod
    def import_weights(self, weights: dict[str, NDArray[Any]]) -> None:
        """The inverse of `export_weights`."""


def of_side(both: Tensor, turn: Tensor) -> Tensor:
    """Of each row, the first half where the attackers move, and else the second."""
    attacking, defending = both.chunk(2, dim=1)
    return torch.where(turn[:, None] == 0, attacking, defending)


def sum_of(table: Tensor, indices: Tensor) -> Tensor:
    """For each column of `indices`, the sum of the entries of `table` that it names."""
    return table.gather(0, indices.flatten()).view_as(indices).sum(dim=0)


def _cuda_fault() -> str:
    if not torch.cuda.is_available():
        return "torch finds no such device here"
    built = [
        int(found[1]) for found in map(_ARCHITECTURE.match, torch.cuda.get_arch_list()) if found
    ]
    major, minor = torch.cuda.get_device_capability()
    if (card := 10 * major + minor) < min(built, default=0):
        return (
            f"this card is sm_{card}, and this torch was built for sm_{min(built)} and later."
            " Install a build for an older CUDA, or use the CPU"
        )
    return ""


def _fault(name: str) -> str:
    """Why torch cannot run on a device, or nothing. The CPU is had without waking a GPU."""
    if name == "mps" and not torch.backends.mps.is_available():
        return "torch finds no such device here"
    return _cuda_fault() if name == "cuda" else ""


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = next(device for device in ("cuda", "mps", "cpu") if not _fault(device))
    if fault := _fault(name):
        raise AgentError(f"device = {name!r}, but {fault}")
    return torch.device(name)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Torch's random numbers, on the CPU and on `device`, start from `seed` and are put back."""
    accelerator = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerator, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if accelerator:
            torch.get_device_module(device).manual_seed(seed)
        yield


@cache
def _computes_bfloat16(device: torch.device) -> bool:
    """In hardware: torch also emulates it, which is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "cpu":
        return torch.backends.mkldnn.is_available() and "+avx512bf16" in get_host_cpu_features()
    return True


def low_precision(device: torch.device, on_cpu: bool = False) -> torch.dtype | None:
    """bfloat16 on a device that has it. It has float32's range, so losses need no scaling."""
    wanted = on_cpu or device.type != "cpu"
    return torch.bfloat16 if wanted and _computes_bfloat16(device) else None


def mixed_precision(device: torch.device, on_cpu: bool = False) -> AbstractContextManager[Any]:
    precision = low_precision(device, on_cpu)
    return torch.autocast(device.type, precision) if precision else nullcontext()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
