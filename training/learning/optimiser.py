"""AdamW on a network, and the running average of its weights."""

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.sparse.kernels.adam import adam_step

_MOMENTS = ("exp_avg", "exp_avg_sq")


class Optimiser:
    def __init__(
        self, network: nn.Module, average: nn.Module, weight_decay: float, epsilon: float = 1e-8
    ) -> None:
        self._network, self._average = network, average
        self._adam = torch.optim.AdamW(
            network.parameters(), eps=epsilon, weight_decay=weight_decay, fused=True
        )

    def step(self, rate: float, share: float) -> None:
        """Follow the gradients and clear them. The average moves `share` of the way."""
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        self._adam.zero_grad(set_to_none=False)
        if share:
            current = self._network.state_dict()
            for name, tensor in self._average.state_dict().items():
                if tensor.is_floating_point():
                    tensor.lerp_(current[name], share)

    def moments(self) -> dict[int, dict[str, Tensor]]:
        """By the parameter's place in the network."""
        return dict(self._adam.state_dict()["state"])

    def load_moments(self, moments: dict[int, dict[str, Tensor]]) -> None:
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})
        # The fused optimiser takes a moment to lie in memory as its parameter does.
        for parameter, state in self._adam.state.items():
            for name in _MOMENTS:
                state[name] = torch.empty_like(parameter).copy_(state[name])


class KernelOptimiser(Optimiser):
    """The same steps and moments, for a sparse network on a CPU."""

    def __init__(
        self, network: nn.Module, average: nn.Module, weight_decay: float, epsilon: float = 1e-8
    ) -> None:
        super().__init__(network, average, weight_decay, epsilon)
        fresh = [
            {"step": torch.zeros(())} | {name: torch.zeros_like(parameter) for name in _MOMENTS}
            for parameter in network.parameters()
        ]
        self.load_moments(dict(enumerate(fresh)))
        adam_step(self._arrays[0], self._factors(0.0, 1), 0.0)  # it compiles, and moves no weight

    def load_moments(self, moments: dict[int, dict[str, Tensor]]) -> None:
        super().load_moments(self.moments() | moments)
        self._counts, self._arrays = [], []
        for own, mean in zip(self._network.parameters(), self._average.parameters(), strict=True):
            state, own.grad = self._adam.state[own], torch.zeros_like(own)
            tensors = own, own.grad, *(state[name] for name in _MOMENTS), mean
            self._arrays.append(tuple(tensor.detach().view(-1).numpy() for tensor in tensors))
            self._counts.append(state["step"].numpy())

    def step(self, rate: float, share: float) -> None:
        factors = self._factors(rate, int(self._counts[0]) + 1)
        for arrays, count in zip(self._arrays, self._counts, strict=True):
            adam_step(arrays, factors, float(share))
            count += 1

    def _factors(self, rate: float, step: int) -> tuple[np.float32, ...]:
        group = self._adam.param_groups[0]
        (first, second), keep = group["betas"], 1 - rate * group["weight_decay"]
        corrected, square_scale = rate / (1 - first**step), 1 / (1 - second**step)
        factors = keep, corrected, 1 - first, 1 - second, square_scale, group["eps"]
        return tuple(map(np.float32, factors))
