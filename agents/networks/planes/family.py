"""What the families that read observations have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.encoding import move_capacity, workbench
from agents.networks.family import Architecture, Arrays, Encoder, Family, Trained
from agents.networks.planes.batches import fill_plane_batch
from tafl_env import Rules
from tafl_env.encoding import observation_shape

if TYPE_CHECKING:
    from agents.networks.planes.module import PlanesNetwork


def plane_encoder(variants: Sequence[Rules], positions: int, policies: int) -> Encoder:
    """Its batches hold `planes`, the observations, and each move's action in `actions`."""
    bench, moves = workbench(variants), move_capacity(variants[0].size, policies)
    planes = np.zeros((positions, *observation_shape(variants[0])), np.float32)
    by_move: Arrays = {
        "owners": np.zeros(moves, np.int64),
        "shares": np.zeros(moves, np.float32),
        "actions": np.zeros(moves, np.int64),
    }

    def encode(samples: NDArray[Any], symmetries: NDArray[np.int64]) -> Arrays:
        count = fill_plane_batch(samples, symmetries, bench, policies, (planes, *by_move.values()))
        return {"planes": planes} | {name: array[:count] for name, array in by_move.items()}

    return encode


class PlanesFamily(Family):
    searches = ("mcts",)
    compiled = False

    @abstractmethod
    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PlanesNetwork": ...

    def restore(self, model: Trained, rules: Rules) -> "PlanesNetwork":
        """A model's network, ready to play. It leaves torch's random numbers as they were."""
        import torch

        with torch.random.fork_rng(devices=[]):
            network = self.module([rules], model.architecture)
        network.import_weights(model.weights)
        return network.eval()

    def encoder(
        self, variants: Sequence[Rules], architecture: Architecture, positions: int, policies: int
    ) -> Encoder:
        return plane_encoder(variants, positions, policies)
