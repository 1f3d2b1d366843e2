"""Trains the arms of an experiment or a tuning, and keeps each run's model at each checkpoint."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.models import Model
from agents.specs import Spec, parse_spec
from tafl_env import Rules
from tafl_env.inputs.settings import merge
from training.arena.folder import digest
from training.arena.text import slug
from training.runs.folder import RunFolder
from training.runs.recipe import read_recipe
from training.studies.experiments.plan import Arm, Budget

_OWN_NETWORK = "python:"
_LEAST_MINUTES = 1e-6


@dataclass(frozen=True)
class Checkpoint:
    """A kept model, and what its run had spent by then."""

    model: Path
    games: int
    positions: int
    minutes: float


@dataclass(frozen=True)
class Nursery:
    """Runs are filed under all that decides them, so only what is new is trained."""

    rules: Rules
    home: Path
    budget: Budget
    checkpoints: int
    train: Callable[..., Any]  # `training.train`, with the workers chosen

    def grow(self, arm: Arm, seed: int) -> list[Checkpoint]:
        """Train or resume one run, to its whole budget in equal steps."""
        folder = self._folder_of(arm) / f"seed-{seed}"
        return [self._checkpoint(arm, seed, folder, n + 1) for n in range(self.checkpoints)]

    def spec(self, arm: Arm, checkpoint: Checkpoint) -> Spec:
        options = {"model": str(checkpoint.model)}
        if (family := arm.recipe.network.family).startswith(_OWN_NETWORK):
            options["network"] = family.removeprefix(_OWN_NETWORK)
        return parse_spec(arm.agent, self.rules, options)

    def _folder_of(self, arm: Arm) -> Path:
        """Arms that train alike share their runs, whatever their names."""
        # The recipe as it was written, so that a setting added by a release changes nothing.
        recipe = merge(read_recipe(arm.config), arm.settings)
        key = {"recipe": recipe, "steps": self.checkpoints, **self.budget.given}
        mark = digest(key | {"rules": self.rules.fingerprint})[:10]
        return min(self.home.glob(f"*-{mark}"), default=self.home / f"{slug(arm.name)}-{mark}")

    def _checkpoint(self, arm: Arm, seed: int, folder: Path, step: int) -> Checkpoint:
        path = folder / f"step-{step}.safetensors"
        if not path.exists():
            ((unit, amount),) = self.budget.given.items()
            amount = amount * step / self.checkpoints
            if unit == "minutes":  # these are the call's, and the other limits the run's
                amount = max(amount - RunFolder(folder).minutes_trained(), _LEAST_MINUTES)
            limit = {unit: amount if unit == "minutes" else math.ceil(amount)}
            run = self.train(
                self.rules, config=arm.config, settings=arm.settings, out=folder, seed=seed, **limit
            )
            if run.interrupted:
                raise KeyboardInterrupt
            model = Model.load(run.model)
            model.provenance["minutes"] = run.minutes
            model.save(path)
        spent = Model.load(path).provenance
        return Checkpoint(path, spent["games"], spent["positions"], spent["minutes"])
