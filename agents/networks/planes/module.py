"""What the torch modules that read observations have in common."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from agents.base import AgentError
from agents.networks.base import PolicyValueNetwork


class PlanesNetwork(PolicyValueNetwork):
    @abstractmethod
    def heads(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """For each observation, the logit of its value and the logits of all its actions."""

    def answers(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The same as users' networks give it: the actions' logits, and values from -1 to 1."""
        value, policy = self.heads(planes)
        return policy, value.tanh()

    def forward(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        value, policy = self.heads(batch["planes"])
        places = batch["owners"] * policy.shape[1] + batch["actions"]
        return value, policy.flatten().gather(0, places)

    def fold_norms(self) -> None:
        """Merge each batch norm into the layer before it. The network can then only play."""
        for layers in list(self.eval().modules()):
            if isinstance(layers, Normed):
                fuse = fuse_linear_bn_eval if type(layers[0]) is nn.Linear else fuse_conv_bn_eval
                layers[0] = fuse(*layers)
                del layers[1]

    def export_weights(self) -> dict[str, NDArray[np.float32]]:
        floats = {k: v for k, v in self.state_dict().items() if v.is_floating_point()}
        return {name: tensor.cpu().numpy().copy() for name, tensor in floats.items()}

    def import_weights(self, weights: dict[str, NDArray[Any]]) -> None:
        shapes = {name: tensor.shape for name, tensor in self.export_weights().items()}
        if shapes != {name: tensor.shape for name, tensor in weights.items()}:
            raise AgentError("the model is damaged: its tensors do not fit its architecture")
        self.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)


class Normed(nn.Sequential):
    """A layer and its batch norm."""


class _PlaneNorm(nn.BatchNorm2d):
    """On MPS, torch's batch norm crashes or spoils gradients if either way is channels-last."""

    def forward(self, planes: Tensor) -> Tensor:
        if not planes.is_mps:
            return super().forward(planes)
        normed = super().forward(planes.contiguous())
        if normed.requires_grad:
            normed.register_hook(Tensor.contiguous)  # type: ignore[no-untyped-call, unused-ignore]
        return normed


def convolution(inputs: int, outputs: int) -> Normed:
    return Normed(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), _PlaneNorm(outputs))
