"""The learner: one network of any family, its optimiser, and the average that plays."""

import copy
import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from agents.models import Model
from agents.networks.base import PolicyValueNetwork, mixed_precision, pick_device
from agents.networks.families import family_of
from agents.networks.sparse.module import SparseNetwork
from tafl_env import InputError, Rules
from training.learning.batches import Batch, Batcher
from training.learning.optimiser import KernelOptimiser, Optimiser
from training.learning.settings import Plan

_WARM_UP_STEPS = 50
_BORROWED_AGE = 3  # a trained model starts at a lower rate, or its first few games would spoil it
_BORROWED_WARM_UP_STEPS = 300
_COLDEST = 0.05  # of the rate, at the end of `cooling`
_AVERAGE_EVERY = 4  # steps
_LOSSES = ("value", "policy", "value_error", "extra")


@dataclass(frozen=True)
class Step:
    """What a user's own loss term sees of one step. Values are for the side to move."""

    network: nn.Module
    values: Tensor  # the network's, from -1 to 1, one for each position
    value_targets: Tensor
    results: Tensor  # how each position's game ended: 1, 0 or -1
    logits: Tensor  # the network's, one for each move of the first `policy_share` of the positions
    policy_targets: Tensor  # each of those moves' share
    owners: Tensor  # each of those moves' position
    _observe: Callable[[], Tensor] = field(repr=False)

    @property
    def observations(self) -> Tensor:
        """The positions as the environment shows them, turned as the network saw them."""
        return self._observe()


LossTerm: TypeAlias = Callable[[Step], Tensor]
# From a step's number to its samples, and the randomness that turns them.
Draw: TypeAlias = Callable[[int], tuple[NDArray[Any], np.random.Generator]]


def policy_loss(logits: Tensor, owners: Tensor, shares: Tensor, positions: int) -> Tensor:
    """The mean cross-entropy of the policies, whose moves lie in one flat list."""
    zeros = logits.new_zeros(positions)
    highest = zeros.scatter_reduce(0, owners, logits.detach(), "amax", include_self=False)
    shifted = logits - highest.gather(0, owners)
    totals = zeros.scatter_add(0, owners, shifted.exp())
    return (totals.log() @ zeros.scatter_add(0, owners, shares) - shifted @ shares) / positions


class Learner:
    def __init__(
        self, variants: Rules | Sequence[Rules], plan: Plan, seed: int, loss: LossTerm | None = None
    ) -> None:
        variants = [variants] if isinstance(variants, Rules) else variants
        self._rules, self._plan, self._loss = variants[0], plan, loss
        self._settings = settings = plan.learner
        self.share_done = 0.0  # of the call's limit, which the trainer keeps up to date
        self._family = family_of(plan.network.family)
        self._architecture = self._family.architecture(plan.network)
        self.device = pick_device(settings.device)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._network = self._family.module(variants, self._architecture).to(self.device)
        self._average = copy.deepcopy(self._network).requires_grad_(False)
        # Two take turns, so that one can make the next batch while the other's is in use.
        shape = plan.network, settings.batch_size, settings.policy_share
        self._batchers = Batcher(variants, *shape), Batcher(variants, *shape)
        in_kernels = self.device.type == "cpu" and isinstance(self._network, SparseNetwork)
        kind = KernelOptimiser if in_kernels else Optimiser
        self._optimiser = kind(self._network, self._average, settings.weight_decay)

    def warm_up(self, samples: NDArray[Any]) -> None:
        """Compile what a step needs, and change nothing."""
        samples = np.resize(samples, self._settings.batch_size)
        batch = self._batchers[0].batch(samples, np.random.default_rng(0))
        self._add_gradients(copy.deepcopy(self._network), batch, None)

    def start_from(self, weights: dict[str, NDArray[Any]]) -> None:
        for network in (self._network, self._average):
            network.import_weights(weights)

    def step(
        self, samples: NDArray[Any], random: np.random.Generator, steps: int, positions: int
    ) -> dict[str, float]:
        """Learn from one batch, when the run has made `steps` steps and `positions` positions."""
        return self._step(self._batchers[0].batch(samples, random), steps, positions)

    def steps(
        self, draw: Draw, numbers: range, positions: int, threaded: bool
    ) -> Generator[dict[str, float], None, None]:
        """A step for each number. If `threaded`, a second thread makes each batch a step ahead."""
        if not threaded or len(numbers) < 2:
            yield from (self.step(*draw(number), number, positions) for number in numbers)
            return

        def make(number: int) -> Batch:
            return self._batchers[number % 2].batch(*draw(number))

        with ThreadPoolExecutor(1) as helper:
            coming = helper.submit(make, numbers[0])
            for number in numbers:
                batch = coming.result()
                if number + 1 in numbers:
                    coming = helper.submit(make, number + 1)
                yield self._step(batch, number, positions)

    def _step(self, batch: Batch, steps: int, positions: int) -> dict[str, float]:
        settings, borrowed = self._settings, bool(self._plan.network.start_from)
        age = positions / settings.halving_positions + _BORROWED_AGE * borrowed
        rate = settings.learning_rate / (1 + age)
        rate *= min(1, (steps + 1) / (_BORROWED_WARM_UP_STEPS if borrowed else _WARM_UP_STEPS))
        if settings.cooling:
            rate *= min(1, max((1 - self.share_done) / settings.cooling, _COLDEST))
        losses = self._add_gradients(self._network, batch, self._loss)
        if not math.isfinite(sum(losses)):
            raise InputError("the loss is no longer finite; lower learner.learning_rate")
        share = max(1 / settings.average_steps, 0 if borrowed else 10 / (steps + 10))
        share = 0 if steps % _AVERAGE_EVERY else 1 - (1 - share) ** _AVERAGE_EVERY
        self._optimiser.step(rate, share)
        return dict(zip(_LOSSES, losses, strict=False))

    def model(self, provenance: dict[str, Any]) -> Model:
        """The averaged network."""
        return Model(
            self._family.name,
            self._architecture,
            self._rules.size,
            self._rules.fingerprint,
            self._rules.to_dict(),
            self._plan.search,
            self._family.compact(self._average.export_weights()),
            provenance,
            self._plan.style,
        )

    def state(self) -> dict[str, NDArray[Any]]:
        """Everything that a resumed run needs, as flat arrays."""
        parts = {"network": self._network.state_dict(), "average": self._average.state_dict()}
        parts |= {f"optimiser{k}": v for k, v in self._optimiser.moments().items()}
        return {
            f"{part}/{name}": tensor.cpu().numpy()
            for part, tensors in parts.items()
            for name, tensor in tensors.items()
        }

    def load_state(self, arrays: dict[str, NDArray[Any]]) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = torch.tensor(array)
        try:
            self._network.load_state_dict(parts.pop("network"))
        except RuntimeError as error:
            raise InputError(
                f"the network {self._family.name} has changed since the run's checkpoint; change it"
                f" back, or choose another folder. {' '.join(str(error).split()[:60])}"
            ) from None
        self._average.load_state_dict(parts.pop("average"))
        moments = {int(part.removeprefix("optimiser")): state for part, state in parts.items()}
        self._optimiser.load_moments(moments)

    def _add_gradients(
        self, network: PolicyValueNetwork, made: Batch, term: LossTerm | None
    ) -> list[float]:
        """Returns the figures of `_LOSSES`."""
        samples, weight, batcher = made.samples, self._settings.policy_weight, self._batchers[0]
        batch = {name: tensor.to(self.device) for name, tensor in made.tensors.items()}
        if not term and (losses := network.add_gradients(batch, weight)):
            return losses
        with mixed_precision(self.device, network.fast_in_bfloat16):
            values, logits = network(batch)
        values, logits, targets = values.float(), logits.float(), batch["value"]
        # tanh(x) = 2 * sigmoid(2x) - 1, and cross-entropy keeps its slope where tanh is flat.
        value = functional.binary_cross_entropy_with_logits(2 * values, (targets + 1) / 2)
        policy = policy_loss(logits, batch["owners"], batch["shares"], batcher.policies)
        terms = [value, policy, (values.detach().tanh() - targets).square().mean()]
        if term:
            step = Step(
                network.as_written,
                values.tanh(),
                targets,
                torch.tensor(samples["result"].astype(np.float32), device=self.device),
                logits,
                batch["shares"],
                batch["owners"],
                lambda: batcher.observe(samples, made.turns).to(self.device),
            )
            extra = term(step)
            if not (isinstance(extra, Tensor) and extra.numel() == 1 and extra.isfinite()):
                raise InputError("loss= must return one finite number, as a tensor")
            terms.append(extra.reshape(()))
        (value + weight * policy + sum(terms[3:])).backward()  # type: ignore[no-untyped-call, unused-ignore]
        return list(torch.stack(terms).tolist())
