"""The loss: our two terms, and a user's own. docs/own-network.md describes `Step`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agents.factories import blaming, find_factory
from tafl_env import InputError
from tafl_env.inputs.settings import shorten, suggestion
from tafl_env.kernels.state import TRUNCATED
from training.learning.batches import Batch
from training.learning.settings import LossSettings

Terms: TypeAlias = dict[str, Tensor]
_CURE = "It returns one finite number as a tensor, or a dict of those by name"


@dataclass(frozen=True)
class Step:
    """What a loss sees of one step. Values are for the side to move."""

    network: nn.Module
    value_logits: Tensor  # the network's, one for each position
    value_targets: Tensor
    logits: Tensor  # the network's, one for each move of the first `policies` positions
    policy_targets: Tensor  # each of those moves' share
    owners: Tensor  # each of those moves' position
    policies: int
    _batch: Batch = field(repr=False)

    @cached_property
    def values(self) -> Tensor:
        return self.value_logits.tanh()

    @cached_property
    def log_policy(self) -> Tensor:
        """The log of each move's probability among its position's."""
        zeros, owners = self.logits.new_zeros(self.policies), self.owners
        highest = zeros.scatter_reduce(0, owners, self.logits.detach(), "amax", include_self=False)
        shifted = self.logits - highest.gather(0, owners)
        return shifted - zeros.scatter_add(0, owners, shifted.exp()).log().gather(0, owners)

    @cached_property
    def observations(self) -> Tensor:
        return self._tensor(self._batch.observations())

    @cached_property
    def actions(self) -> Tensor:
        return self._tensor(self._batch.actions())

    @cached_property
    def results(self) -> Tensor:
        return self._tensor(self._batch.samples["result"].astype(np.float32))

    @cached_property
    def finished(self) -> Tensor:
        return self._tensor(self._batch.samples["ending"] != TRUNCATED)

    @cached_property
    def endings(self) -> Tensor:
        return self._tensor(self._batch.samples["ending"].astype(np.int64) - 1)

    @cached_property
    def plies_left(self) -> Tensor:
        return self._tensor(self._batch.plies_left())

    @cached_property
    def next_actions(self) -> Tensor:
        return self._tensor(self._batch.next_actions())

    @cached_property
    def final_boards(self) -> Tensor:
        return self._tensor(self._batch.final_boards())

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.tensor(array, device=self.logits.device)


LossFunction: TypeAlias = Callable[[Step], Tensor | Mapping[str, Tensor]]


def usual_terms(step: Step) -> Terms:
    """Two cross-entropies. The sparse network's kernel is a quicker way to their gradients."""
    # tanh(x) = 2 * sigmoid(2x) - 1, and cross-entropy keeps its slope where tanh is flat.
    chances = (step.value_targets + 1) / 2
    return {
        "value": functional.binary_cross_entropy_with_logits(2 * step.value_logits, chances),
        "policy": -(step.log_policy @ step.policy_targets) / step.policies,
    }


def value_error(step: Step) -> Tensor:
    return (step.values.detach() - step.value_targets).square().mean()


@torch.no_grad()
def diagnose(step: Step, attackers_move: Tensor) -> dict[str, float]:
    """Figures that do not depend on the loss. The policy's are in nats, for each position."""
    shares, logs = step.policy_targets, step.log_policy
    figures = {
        "value_error": value_error(step),
        "value_spread": torch.where(attackers_move, step.values, -step.values).std(),
        "policy_entropy": -(logs.exp() @ logs) / step.policies,
        "policy_distance": (shares.xlogy(shares).sum() - shares @ logs) / step.policies,
    }
    terms = {f"{name}_loss": term for name, term in usual_terms(step).items()}
    return {name: float(figure) for name, figure in (figures | terms).items()}


def _named(found: object, who: str) -> Terms:
    terms: dict[Any, Any] = dict(found) if isinstance(found, Mapping) else {"extra": found}
    for name, term in terms.items():
        if not (isinstance(name, str) and name.isidentifier()) or name == "value_error":
            raise InputError(f"{who} may not call a term {shorten(name)}; use another plain word")
        if not (isinstance(term, Tensor) and term.numel() == 1 and term.isfinite()):
            raise InputError(f"{who} must return one finite number for {name}. {_CURE}")
    return {name.lower(): term.reshape(()) for name, term in terms.items()}


class Loss:
    """A term of the recipe's function, or of `given`, takes the place of ours of the same name."""

    def __init__(
        self, settings: LossSettings, policy_weight: float, given: LossFunction | None = None
    ) -> None:
        self._settings, self._given = settings, given
        self._function = find_factory(settings.target, "") if settings.function else None
        self._weights = {"policy": policy_weight} | settings.weights
        usual = not (given or settings.function or settings.replace or len(self._weights) > 1)
        # The policy's weight, if a network's own `add_gradients` may stand in for this loss.
        self.usual_weight = self._weights["policy"] if usual else None

    def __call__(self, step: Step) -> tuple[Tensor, Terms]:
        """The weighted sum, and each term."""
        terms = {} if self._settings.replace else usual_terms(step)
        if self._function:
            who = f"the loss {self._settings.function}"
            with blaming(f"{who} failed", _CURE):
                found = self._function(step, **self._settings.arguments)
            terms |= _named(found, who)
        if self._given:
            terms |= _named(self._given(step), "loss=")
        for name in self._settings.weights.keys() - terms.keys():
            raise InputError(f"loss.weights: no term {shorten(name)}; {suggestion(name, terms)}")
        total = sum(self._weights.get(name, 1) * term for name, term in terms.items())
        if not (isinstance(total, Tensor) and total.requires_grad):
            raise InputError("no term of the loss depends on the network, so it cannot learn")
        return total, terms
