"""A user's own `torch.nn.Module`, checked, behind the interface of ours."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.base import AgentError
from agents.factories import blaming, find_factory
from agents.networks.planes.evaluators import (
    LOWEST_LOGIT,
    SURENESS,
    check_answers,
    contract,
    first_positions,
)
from agents.networks.planes.module import PlanesNetwork
from tafl_env import Rules
from tafl_env.inputs.policies import as_logits

_TRIED_BATCHES = (3, 1)


class OwnNetwork(PlanesNetwork):
    """It runs in float32, and as it is written: nothing is folded, recorded or laid out anew."""

    def __init__(self, own: nn.Module, rules: Rules, who: str) -> None:
        super().__init__()
        self.own, self._rules, self._who = own, rules, who

    @property
    def as_written(self) -> nn.Module:
        return self.own

    def heads(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(planes.device.type, enabled=False):
            logits, values = self._ask(planes)
        check_answers(self._who, self._rules, len(planes), logits, values)
        values = (SURENESS * values.float().flatten().clamp(-1, 1)).atanh()
        return values, logits.float().clamp(min=LOWEST_LOGIT)

    def answers(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        logits, values = self.own(planes)
        return logits, values.flatten()

    def export_weights(self) -> dict[str, NDArray[Any]]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.own.state_dict().items()}

    def import_weights(self, weights: dict[str, NDArray[Any]]) -> None:
        own, given = ({k: v.shape for k, v in w.items()} for w in (self.export_weights(), weights))
        for name, _ in sorted(own.items() ^ given.items()):
            raise AgentError(
                f"{self._who} does not fit the model: its tensor {name!r} is"
                f" {own.get(name, 'missing')}, and the model's {given.get(name, 'missing')}. Name"
                " the network as it was when the model was trained"
            )
        self.own.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def _ask(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        with blaming(f"{self._who} failed", contract(self._rules)):
            pair = self.own(planes)
        tensors = isinstance(pair, tuple | list) and all(isinstance(t, Tensor) for t in pair)
        if not tensors or len(pair) != 2:
            raise AgentError(f"{self._who} returned no pair of tensors. {contract(self._rules)}")
        return pair[0], pair[1]


def build(target: str, rules: Rules, arguments: Mapping[str, Any]) -> OwnNetwork:
    """A new network that has answered a few positions, so that its faults show at the start."""
    factory, who = find_factory(target), f"the network {target}"
    cure = "FACTORY(rules) returns a torch.nn.Module, and takes network.arguments by name"
    with blaming(f"{who} cannot be made", cure):
        own = factory(rules, **copy.deepcopy(arguments))
    if not isinstance(own, nn.Module):
        raise AgentError(f"{who} is a {type(own).__name__}. {cure}")
    return checked(own, rules, who)


def checked(own: nn.Module, rules: Rules, who: str) -> OwnNetwork:
    """It takes `own` over."""
    network = OwnNetwork(own.cpu().float(), rules, who).eval()
    planes = torch.from_numpy(first_positions(rules, max(_TRIED_BATCHES)))
    with torch.no_grad():
        for count in _TRIED_BATCHES:
            logits = network.heads(planes[:count].clone())[1].numpy()
    if not np.array_equal(as_logits(logits), logits):
        raise AgentError(f"{who} returns probabilities. Return logits: leave out the softmax")
    if not any(parameter.requires_grad for parameter in own.parameters()):
        raise AgentError(f"{who} has no parameters to learn; play a formula as mcts:evaluator=")
    with blaming(f"{who} cannot be saved", "Keep only real-valued tensors in its state_dict"):
        weights = network.export_weights()
    for name in (name for name, array in weights.items() if not np.isfinite(array).all()):
        raise AgentError(f"{who} holds NaN or infinity in {name!r}; use a number such as -1e9")
    return network.train()
