"""The agents that studies train. A run is filed under all that decides it, and trained once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from agents.models import Model
from agents.networks.families import family_of
from agents.registry import KINDS, search_of
from agents.specs import Spec, parse_spec, read_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import CHECKED, merge, shorten
from training.runs.folder import RunFolder
from training.runs.identity import run_identity
from training.runs.recipe import Recipe, make_recipe, read_recipe, with_whole_stages
from training.runs.train import starting_model, train
from training.studies.driver import Bench, digest
from training.studies.plans import nested
from training.studies.text import slug

_LEAST_MINUTES = 1e-6


@dataclass(frozen=True)
class Budget:
    """What each run may spend."""

    __pydantic_config__ = CHECKED

    games: Annotated[int, Field(ge=1)] | None = None
    positions: Annotated[int, Field(ge=1)] | None = None
    minutes: Annotated[float, Field(gt=0, le=1e6)] | None = None

    def __post_init__(self) -> None:
        if len(self.given) != 1:
            raise ValueError("give exactly one of games, positions and minutes")

    @property
    def given(self) -> dict[str, float]:
        return {unit: amount for unit, amount in vars(self).items() if amount is not None}


@dataclass(frozen=True)
class Arm:
    """One way to train, and to play what was trained."""

    name: str
    config: str
    settings: dict[str, Any]
    recipe: Recipe
    agent: str  # a spec without its model


@dataclass(frozen=True)
class Checkpoint:
    """A kept model, and what its run had spent by then."""

    model: Path
    games: int = 0
    positions: int = 0
    minutes: float = 0.0


def lay_over(config: str, *layers: Mapping[str, Any]) -> dict[str, Any]:
    """One set of changes to a recipe. In a layer, `stages.0.budget` is the first stage's."""
    settings: dict[str, Any] = {}
    for layer in map(nested, layers):
        recipe = merge(read_recipe(config), settings)
        settings = merge(settings, with_whole_stages(recipe, layer))
    return settings


def make_arm(name: str, config: str, layers: Sequence[Mapping[str, Any]], agent: str = "") -> Arm:
    # Ratings in a run would spend its minutes, and would choose which of its models is kept.
    settings = lay_over(config, *layers, {"rating": {"games": 0}})
    # Nor may the machine decide how deep an arm's games are.
    for number, stage in enumerate(make_recipe(read_recipe(config), settings).stages):
        if stage.budget_per_worker:
            settings = lay_over(config, settings, {f"stages.{number}.budget_per_worker": 0})
    recipe = make_recipe(read_recipe(config), settings)
    search = search_of(recipe.search)
    usual = f"{search.name}:{search.budget}={search.usual_budget}"
    kind, options = read_spec(agent := agent or usual)
    plays_models = kind == "trained" or (kind in KINDS and "model" in KINDS[kind].options)
    if not plays_models or "model" in options:
        wanted = f"a search without its model, such as {usual}"
        raise InputError(f"agent = {shorten(agent)} should be {wanted}")
    return Arm(name, config, settings, recipe, agent)


@dataclass(frozen=True)
class Trainee:
    """One run of an arm. Arms that train alike share their runs, whatever their names."""

    bench: Bench
    rules: Rules
    arm: Arm
    seed: int

    def in_steps(self, budget: Budget, steps: int) -> list[Checkpoint]:
        """Train or resume the run, to its whole budget in equal steps."""
        ((unit, amount),), folder = budget.given.items(), self._folder(steps=steps, **budget.given)
        return [
            self._train(folder / f"step-{step}.safetensors", unit, amount * step / steps)
            for step in range(1, steps + 1)
        ]

    def start(self, kept: Checkpoint) -> Checkpoint:
        """The model that a checkpoint's run started from: the recipe's, or an untrained one."""
        if not (path := kept.model.with_name("step-0.safetensors")).exists():
            starting_model(self.rules, self.arm.config, self.arm.settings, self.seed).save(path)
        return Checkpoint(path)

    def after(self, minutes: float) -> Checkpoint:
        """One run serves ever longer times. A time that it has passed gets a run of its own."""
        path = self._folder() / f"after-{minutes}-minutes.safetensors"
        apart = self._folder(minutes=minutes) / path.name
        passed = not path.exists() and RunFolder(path.parent).minutes_trained() >= minutes
        return self._train(apart if passed else path, "minutes", minutes)

    def spec(self, checkpoint: Checkpoint) -> Spec:
        """The recipe, and never the file, says which code runs a user's own network."""
        options = {"model": str(checkpoint.model)}
        if network := family_of(self.arm.recipe.network.family).target:
            options["network"] = network
        return parse_spec(self.arm.agent, self.rules, options)

    @cached_property
    def _identity(self) -> dict[str, Any]:
        return run_identity(self.rules, self.arm.config, self.arm.settings)

    def _folder(self, **budget: float) -> Path:
        home, mark = self.bench.path / "runs", digest({"run": self._identity, **budget})[:10]
        named = home / f"{slug(self.arm.name)}-{mark}"
        return min(home.glob(f"*-{mark}"), default=named) / f"seed-{self.seed}"

    def _train(self, path: Path, unit: str, amount: float) -> Checkpoint:
        """The model at `path`, which is kept once its folder's run has spent so much."""
        if not path.exists():
            self.bench.say(f"Training {self.arm.name}, seed {self.seed}, to {amount:g} {unit}")
            limit: dict[str, Any] = {unit: math.ceil(amount)}
            if unit == "minutes":  # these are the call's, and the other limits the run's
                limit[unit] = max(amount - RunFolder(path.parent).minutes_trained(), _LEAST_MINUTES)
            run = train(
                self.rules,
                config=self.arm.config,
                settings=self.arm.settings,
                out=path.parent,
                seed=self.seed,
                progress=self.bench.talks,
                **limit | self.bench.workers,
            )
            if run.interrupted:
                raise KeyboardInterrupt
            model = Model.load(run.model)
            model.provenance["minutes"] = run.minutes
            model.save(path)
        spent = Model.load(path).provenance
        return Checkpoint(path, spent["games"], spent["positions"], spent["minutes"])
