"""Turns samples into the tensors that a network reads, under each variant's symmetries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from agents.networks.encoding import workbench
from agents.networks.families import family_of
from agents.networks.family import Encoder, NetworkSettings
from agents.networks.planes.family import plane_encoder
from tafl_env import Rules
from tafl_env.encoding import observation_shape
from training.learning.futures import observe_after, write_actions
from training.learning.replay_buffer import Drawn


@dataclass(frozen=True)
class Batch:
    """The network reads `tensors`. The rest is worked out when a loss asks, and turned alike."""

    batcher: "Batcher"
    drawn: Drawn
    turns: NDArray[np.int64]  # the symmetry that each is seen under
    tensors: dict[str, torch.Tensor]
    seed: int  # of torch's random numbers in its step

    @property
    def samples(self) -> NDArray[Any]:
        return self.drawn.samples

    def observations(self) -> NDArray[np.float32]:
        return self.batcher.observe(self.samples, self.turns)["planes"]

    def actions(self, samples: NDArray[Any] | None = None) -> NDArray[np.int64]:
        actions, size = np.zeros(len(self.turns), np.int64), self.batcher.variants[0].size
        samples = self.samples if samples is None else samples
        write_actions(samples, self.turns, self.batcher.bench[0], size, actions)
        return actions

    def plies_left(self) -> NDArray[np.int64]:
        return self.drawn.lasts - self.drawn.numbers + 1

    def next_actions(self) -> NDArray[np.int64]:
        numbers, lasts = self.drawn.numbers, self.drawn.lasts
        following = self.drawn.buffer.take(np.minimum(numbers + 1, lasts))
        return np.where(numbers < lasts, self.actions(following), -1)

    def final_boards(self) -> NDArray[np.float32]:
        shape = observation_shape(self.batcher.variants[0])
        planes = np.zeros((len(self.turns), *shape), np.float32)
        lasts = self.drawn.buffer.take(self.drawn.lasts)
        observe_after(lasts, self.turns, self.batcher.bench, planes)
        return planes


class Batcher:
    """Only the first `policies` positions have moves. The next batch overwrites the tensors."""

    def __init__(
        self,
        variants: Sequence[Rules],
        network: NetworkSettings,
        batch_size: int,
        policy_share: float = 1,
        turned: bool = True,
    ) -> None:
        family = family_of(network.family)
        self.policies = math.ceil(batch_size * policy_share)
        self.variants, self._batch_size = variants, batch_size
        architecture = family.architecture(network)
        self._encode = family.encoder(variants, architecture, batch_size, self.policies)
        # A variant has one, two, four or eight, so each fills its row evenly.
        self._symmetries = np.array([np.resize(rules.symmetries, 8) for rules in variants]) * turned

    def batch(self, drawn: Drawn, random: np.random.Generator) -> Batch:
        turns = self.turn(drawn.samples, random)
        tensors = self.encode(drawn.samples, turns)
        return Batch(self, drawn, turns, tensors, int(random.integers(2**62)))

    def turn(self, samples: NDArray[Any], random: np.random.Generator) -> NDArray[np.int64]:
        """A random symmetry for each sample, of those that its variant has."""
        return self._symmetries[samples["variant"], random.integers(8, size=len(samples))]

    def encode(self, samples: NDArray[Any], turns: NDArray[np.int64]) -> dict[str, torch.Tensor]:
        """A batch of exactly `batch_size` samples, each under its symmetry in `turns`."""
        arrays = self._encode(samples, turns)
        arrays |= {name: samples[name].copy() for name in ("value", "turn", "variant")}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    @cached_property
    def observe(self) -> Encoder:
        """It gives the positions as the environment shows them, whatever the network reads."""
        return plane_encoder(self.variants, self._batch_size, 0)

    @cached_property
    def bench(self) -> Any:
        return workbench(self.variants)
