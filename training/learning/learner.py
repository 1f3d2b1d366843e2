"""The learner: one network of any family, its optimiser, and the average that plays."""

import copy
import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils import get_total_norm

from agents.models import Model
from agents.networks.base import PolicyValueNetwork, mixed_precision, pick_device, seeded
from agents.networks.families import family_of
from tafl_env import InputError, Rules
from tafl_env.kernels.state import ATTACKERS
from training.learning.batches import Batch, Batcher
from training.learning.losses import Loss, LossFunction, Step, diagnose, value_error
from training.learning.optimiser import KernelOptimiser, Optimiser
from training.learning.replay_buffer import Drawn
from training.learning.settings import LossSettings, Plan

_WARM_UP_STEPS = 50
_BORROWED_AGE = 3  # a trained model starts at a lower rate, or its first few games would spoil it
_BORROWED_WARM_UP_STEPS = 300
_COLDEST = 0.05  # of the rate, at the end of `cooling`
_AVERAGE_EVERY = 4  # steps
_KERNEL_FIGURES = ("loss/value", "loss/policy", "loss/value_error")
_READING_GAPS = (16, 512)  # steps: at the start of a run, and in the end

Figures: TypeAlias = dict[str, float]  # by the name of the curve
# From a step's number to its samples, and the randomness that turns them.
Draw: TypeAlias = Callable[[int], tuple[Drawn, np.random.Generator]]


def is_reading(step: int) -> bool:
    """Whether this step is one of the few that take the costlier figures."""
    gap = min(max(1 << step.bit_length() >> 4, _READING_GAPS[0]), _READING_GAPS[1])
    return step % gap == 0


class Learner:
    def __init__(
        self,
        variants: Rules | Sequence[Rules],
        plan: Plan,
        seed: int,
        loss: LossFunction | None = None,
    ) -> None:
        variants = [variants] if isinstance(variants, Rules) else variants
        self._rules, self._plan = variants[0], plan
        self._settings = settings = plan.learner
        self._loss = Loss(plan.loss, settings.policy_weight, loss)
        self.share_done = 0.0  # of the call's limit, which the trainer keeps up to date
        self._family = family_of(plan.network.family)
        self._architecture = self._family.architecture(plan.network)
        prefers_cpu = settings.device == "auto" and self._family.compiled
        self.device = pick_device("cpu" if prefers_cpu else settings.device)
        with seeded(seed, torch.device("cpu")):
            self._network = self._family.module(variants, self._architecture).to(self.device)
        self._average = copy.deepcopy(self._network).requires_grad_(False).eval()
        # Two take turns, so that one can make the next batch while the other's is in use.
        shape = plan.network, settings.batch_size, settings.policy_share, settings.symmetries
        self._batchers = Batcher(variants, *shape), Batcher(variants, *shape)
        in_kernels = self.device.type == "cpu" and self._family.compiled
        kind = KernelOptimiser if in_kernels else Optimiser
        self._optimiser = kind(
            self._network, self._average, settings.weight_decay, settings.epsilon
        )

    def warm_up(self, samples: NDArray[Any]) -> None:
        """Compile what a step needs, and change nothing."""
        drawn = Drawn.of(np.resize(samples, self._settings.batch_size))
        batch = self._batchers[0].batch(drawn, np.random.default_rng(0))
        self._add_gradients(copy.deepcopy(self._network), batch, Loss(LossSettings(), 1))

    def start_from(self, weights: dict[str, NDArray[Any]]) -> None:
        for network in (self._network, self._average):
            network.import_weights(weights)

    def step(
        self, drawn: Drawn, random: np.random.Generator, steps: int, positions: int
    ) -> Figures:
        """Learn from one batch, when the run has made `steps` steps and `positions` positions."""
        return self._step(self._batchers[0].batch(drawn, random), steps, positions)

    def examine(self, drawn: Drawn, random: np.random.Generator) -> Figures:
        """How the averaged network does on a batch. It learns nothing from it."""
        batch = self._batchers[0].batch(drawn, random)
        with torch.no_grad(), seeded(batch.seed, self.device):
            step = self._forward(self._average, batch)
        return diagnose(step, batch.tensors["turn"].to(self.device) == ATTACKERS)

    def steps(
        self, draw: Draw, numbers: range, positions: int, threaded: bool
    ) -> Generator[Figures, None, None]:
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

    def _step(self, batch: Batch, steps: int, positions: int) -> Figures:
        settings, borrowed = self._settings, bool(self._plan.network.start_from)
        age = positions / settings.halving_positions + _BORROWED_AGE * borrowed
        rate = settings.learning_rate / (1 + age)
        rate *= min(1, (steps + 1) / (_BORROWED_WARM_UP_STEPS if borrowed else _WARM_UP_STEPS))
        if settings.cooling:
            rate *= min(1, max((1 - self.share_done) / settings.cooling, _COLDEST))
        figures = self._add_gradients(self._network, batch, self._loss)
        if not math.isfinite(sum(figures.values())):
            raise InputError("the loss is no longer finite; lower learner.learning_rate")
        share = max(1 / settings.average_steps, 0 if borrowed else 10 / (steps + 10))
        share = 0 if steps % _AVERAGE_EVERY else 1 - (1 - share) ** _AVERAGE_EVERY
        if is_reading(steps):
            return figures | self._measured_step(rate, share)
        self._optimiser.step(rate, share)
        return figures

    @torch.no_grad()
    def _measured_step(self, rate: float, share: float) -> Figures:
        learning = [tensor for tensor in self._network.parameters() if tensor.grad is not None]
        before = [tensor.clone() for tensor in learning]
        slope = get_total_norm([t.grad for t in learning if t.grad is not None])
        self._optimiser.step(rate, share)
        moved = get_total_norm([new - old for new, old in zip(learning, before, strict=True)])
        return {
            "learner/rate": rate,
            "learner/gradient_norm": float(slope),
            "learner/step_size": float(moved / get_total_norm(learning)),
        }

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

    def _add_gradients(self, network: PolicyValueNetwork, batch: Batch, loss: Loss) -> Figures:
        weight = loss.usual_weight
        if weight is not None and (found := network.add_gradients(batch.tensors, weight)):
            return dict(zip(_KERNEL_FIGURES, found, strict=True))
        # Each step has its own seed, so dropout repeats through a resume, on any device.
        with seeded(batch.seed, self.device):
            total, terms = loss(step := self._forward(network, batch))
            total.backward()  # type: ignore[no-untyped-call, unused-ignore]
        terms |= {"value_error": value_error(step)}
        figures = torch.stack([term.to(self.device).float() for term in terms.values()]).tolist()
        return {f"loss/{name}": figure for name, figure in zip(terms, figures, strict=True)}

    def _forward(self, network: PolicyValueNetwork, batch: Batch) -> Step:
        tensors = {name: tensor.to(self.device) for name, tensor in batch.tensors.items()}
        with mixed_precision(self.device, network.fast_in_bfloat16):
            values, logits = network(tensors)
        moves = logits.float(), tensors["shares"], tensors["owners"], batch.batcher.policies
        return Step(network.as_written, values.float(), tensors["value"], *moves, batch)
