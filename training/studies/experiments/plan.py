"""What an experiment compares: its file format, checked before any work."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from tafl_env import InputError, Rules, variant_names
from tafl_env.inputs.settings import (
    CHECKED,
    listed,
    merge,
    read_toml,
    shorten,
    suggestion,
    validate,
)
from training.runs.recipe import default_recipe, recipe_names
from training.studies.plans import beside, built_in
from training.studies.trainees import Arm, Budget, make_arm

EXPERIMENT_FORMAT = 1
MAX_MODELS = 512  # arms times seeds times checkpoints

Source: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
Games: TypeAlias = Annotated[int, Field(ge=2, le=100_000, multiple_of=2)]


def _read_arm(arm: Any) -> Any:
    """A bare word is an arm with the recipe of that name, and a recipe names a nameless arm."""
    arm = {"config": arm} if isinstance(arm, str) else arm
    if not isinstance(arm, Mapping):
        return arm
    arm = merge({}, arm)
    name = arm.get("name", Path(str(arm["config"])).stem if "config" in arm else None)
    return arm | {"name": str(name)} if isinstance(name, str | int | float) else arm


def _read_arms(value: Any) -> list[Any]:
    """From `[[arms]]` with names, or from `[arms.NAME]`."""
    if isinstance(value, Mapping) and all(isinstance(arm, Mapping) for arm in value.values()):
        value = [{"name": name, **arm} for name, arm in value.items()]
    return [_read_arm(arm) for arm in listed(value)]


def _read_seeds(value: Any) -> Any:
    if isinstance(value, list | tuple | bool):
        raise ValueError("give how many runs each arm gets, such as 3; `seed` is the first seed")
    return value


@dataclass(frozen=True)
class ArmSettings:
    __pydantic_config__ = CHECKED

    name: Annotated[str, Field(min_length=1, max_length=100)]
    config: str = ""  # in place of the experiment's
    settings: dict[str, Any] = field(default_factory=dict)  # laid over the experiment's
    agent: str = ""  # in place of the experiment's


@dataclass(frozen=True)
class MatchSettings:
    __pydantic_config__ = CHECKED

    games: Games = 100
    balanced: bool = True


@dataclass(frozen=True)
class RatingSettings:
    __pydantic_config__ = CHECKED

    games: Games | None = None  # for each model; by default, a match's


@dataclass(frozen=True)
class Experiment:
    __pydantic_config__ = CHECKED

    variant: str
    budget: Budget
    arms: Annotated[
        tuple[ArmSettings, ...], BeforeValidator(_read_arms), Field(min_length=1, max_length=16)
    ]
    title: Annotated[str, Field(max_length=200)] = ""
    set: dict[str, Any] = field(default_factory=dict)  # switches to change
    config: str = ""  # a recipe; by default, the one for the board
    settings: dict[str, Any] = field(default_factory=dict)  # laid over each arm's recipe
    agent: str = ""  # how a model plays: a spec without `model=`
    anchors: Annotated[tuple[str, ...], BeforeValidator(listed), Field(max_length=8)] = ("normal",)
    seeds: Annotated[int, BeforeValidator(_read_seeds), Field(ge=1, le=32)] = 3
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0  # the first
    checkpoints: Annotated[int, Field(ge=1, le=16)] = 3
    matches: MatchSettings = MatchSettings()
    rating: RatingSettings = RatingSettings()

    def __post_init__(self) -> None:
        for key, names in (("arms", [arm.name for arm in self.arms]), ("anchors", self.anchors)):
            if twice := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{key} names {shorten(twice[0])} twice")
        if (models := len(self.arms) * self.seeds * self.checkpoints) > MAX_MODELS:
            raise ValueError(f"arms x seeds x checkpoints is {models}, and may be {MAX_MODELS}")


def _find(source: str | os.PathLike[str]) -> Path:
    name, known = os.fspath(source), built_in("experiments")
    path = known.get(name.strip().lower(), Path(os.path.expanduser(name)))
    if not os.path.isfile(path):
        raise InputError(f"no experiment or file {shorten(name)}; {suggestion(name, known)}")
    return path


def _resolve(experiment: Experiment, folder: Path) -> tuple[Rules, list[Arm]]:
    rules = Rules.load(beside(experiment.variant, folder, variant_names()))
    rules, arms = rules.replace(**experiment.set), []
    for arm in experiment.arms:
        config = arm.config or experiment.config or default_recipe(rules)
        config = beside(config, folder, recipe_names())
        layers = experiment.settings, arm.settings
        try:
            arms.append(make_arm(arm.name, config, layers, arm.agent or experiment.agent))
        except InputError as error:
            raise InputError(f"arm {shorten(arm.name)}: {error}") from None
    return rules, arms


def plan_experiment(
    source: Source, changes: Mapping[str, Any] | None = None
) -> tuple[Experiment, Rules, list[Arm], str]:
    """The settings, the rules, the arms and a name, from a file, a built-in name or a dict."""
    path = None if isinstance(source, Mapping) else _find(source)
    data = merge({}, source) if isinstance(source, Mapping) else {}
    data |= read_toml(path, EXPERIMENT_FORMAT) if path else {}
    changes = merge({}, changes or {})
    if "budget" in changes:
        data.pop("budget", None)  # another unit takes its place
    try:
        experiment = validate(Experiment, merge(data, changes))
        rules, arms = _resolve(experiment, path.parent if path else Path())
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else error) from None
    return experiment, rules, arms, path.stem if path else experiment.title or "experiment"
