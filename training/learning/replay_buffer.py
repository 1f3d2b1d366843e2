"""The newest samples of a run, in a ring."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.samples import SAMPLE

# Copying whole rows of bytes is far quicker than copying field by field.
_RAW = np.dtype((np.void, SAMPLE.itemsize))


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
        return self._take(np.arange(first, end))

    def draw(self, count: int, window: float, random: np.random.Generator) -> NDArray[Any]:
        """Random samples from the newest share, `window`, of the run so far."""
        oldest = max(self.first, int(self.end * (1 - window)))
        return self._take(random.integers(oldest, self.end, count))

    def _take(self, numbers: NDArray[np.int64]) -> NDArray[Any]:
        return self._ring.take(numbers % len(self._ring)).view(SAMPLE)
