"""The newest samples of a run, in a ring."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.networks.samples import SAMPLE
from tafl_env.kernels.state import PLY_LIMIT

# Copying whole rows of bytes is far quicker than copying field by field.
_RAW = np.dtype((np.void, SAMPLE.itemsize))
_REDRAWS = 16  # about half of the samples may be set aside

Shun: TypeAlias = Callable[[NDArray[Any]], NDArray[np.bool_]]


class ReplayBuffer:
    """Samples are numbered through the run, and those from `first` up to `end` are held."""

    def __init__(self, capacity: int, first: int = 0) -> None:
        self._ring = np.zeros(capacity, _RAW)
        self.first = self.end = first

    def __len__(self) -> int:
        return self.end - self.first

    def add(self, samples: NDArray[Any]) -> None:
        capacity = len(self._ring)
        self.end += len(samples)
        self.first = max(self.first, self.end - capacity)
        kept = samples[-capacity:].view(_RAW)
        self._ring[np.arange(self.end - len(kept), self.end) % capacity] = kept

    def between(self, first: int, end: int) -> NDArray[Any]:
        return self.take(np.arange(first, end))

    def draw(
        self, count: int, window: float, random: np.random.Generator, shun: Shun | None = None
    ) -> "Drawn":
        """Random samples from the newest share, `window`, of the run so far.

        Each that `shun` marks is drawn once more, so their share falls to its square.
        """
        oldest = max(self.first, int(self.end * (1 - window)))
        numbers = random.integers(oldest, self.end, count)
        if shun:
            marked = shun(self.take(numbers))
            numbers[marked] = random.integers(oldest, self.end, marked.sum())
        samples = self.take(numbers)
        for _ in range(_REDRAWS):
            if not len(aside := np.flatnonzero(samples["aside"])):
                break
            numbers[aside] = random.integers(oldest, self.end, len(aside))
            samples[aside] = self.take(numbers[aside])
        return Drawn(self, numbers, samples)

    def take(self, numbers: NDArray[np.int64]) -> NDArray[Any]:
        return self._ring.take(numbers % len(self._ring)).view(SAMPLE)


@dataclass(frozen=True)
class Drawn:
    """Some of a buffer's samples. Their games can be followed until the buffer next grows."""

    buffer: ReplayBuffer
    numbers: NDArray[np.int64]
    samples: NDArray[Any]

    @classmethod
    def of(cls, samples: NDArray[Any]) -> "Drawn":
        """All of these, in their order."""
        buffer = ReplayBuffer(len(samples))
        buffer.add(samples)
        return cls(buffer, np.arange(len(samples)), samples)

    @cached_property
    def lasts(self) -> NDArray[np.int64]:
        """The number of the last sample of each one's game. A game's samples lie in a row."""
        found = self.numbers
        for power in reversed(range(PLY_LIMIT.bit_length())):
            tried = np.minimum(found + (1 << power), self.buffer.end - 1)
            found = np.where(self.buffer.take(tried)["game"] == self.samples["game"], tried, found)
        return found
