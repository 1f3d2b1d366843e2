"""The settings of a training run. docs/training.md explains each."""

import dataclasses
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from agents.networks.families import family_of
from agents.networks.family import NetworkSettings, Style
from tafl_env import InputError, Rules
from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import (
    CHECKED,
    listed,
    merge,
    read_toml,
    shorten,
    suggestion,
    validate,
)
from tafl_env.rules.switches import choice
from training.learning.settings import LearnerSettings
from training.selfplay.settings import SelfPlaySettings, Stage, VarietySettings

RECIPE_FORMAT = 1
_BUILT_IN = CONFIGS / "training"
_SMALL_BOARD = 7

Search = Literal["alphabeta", "mcts"]
Positive = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class RatingSettings:
    __pydantic_config__ = CHECKED

    every: Positive = 1_000_000  # positions
    games: Annotated[int, Field(ge=0, le=100_000, multiple_of=2)] = 30  # against each opponent
    budget: Annotated[int, Field(ge=2, le=1_000_000)] = 800
    opponents: Annotated[
        tuple[str, ...], BeforeValidator(listed), Field(min_length=1, max_length=16)
    ] = ("easy", "normal")
    keep: Positive = 3  # snapshots


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = CHECKED

    minutes: Annotated[float, Field(gt=0)] = 5.0  # for a call that gives no limit of its own
    search: Annotated[Search, choice(Search)] = "alphabeta"  # it rates and plays the model
    network: NetworkSettings = NetworkSettings()
    stages: Annotated[
        tuple[Stage, ...], BeforeValidator(listed), Field(min_length=1, max_length=64)
    ] = (Stage("mcts"),)
    style: Style = Style()
    selfplay: SelfPlaySettings = SelfPlaySettings()
    learner: LearnerSettings = LearnerSettings()
    rating: RatingSettings = RatingSettings()
    variety: VarietySettings = VarietySettings()

    def __post_init__(self) -> None:
        searches = {self.search, *(stage.search for stage in self.stages if stage.is_self_play)}
        family = family_of(self.network.family)
        if self.variety != VarietySettings() and not family.specialises_to:
            raise ValueError('a [variety] needs network.family = "general", which reads the rules')
        if searches - set(family.searches):
            raise ValueError('alpha-beta runs sparse networks only; set each search to "mcts"')

    def stage_at(self, positions: int) -> Stage:
        """A model that the run starts from has nothing to learn from another player."""
        stages = [s for s in self.stages if s.is_self_play or not self.network.start_from]
        return next((stage for stage in stages if positions < stage.until), self.stages[-1])

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(dataclasses.asdict(self))))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.toml"))


def default_recipe(rules: Rules) -> str:
    return "cpu-small" if rules.size <= _SMALL_BOARD else "cpu-large"


def read_recipe(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The settings in a built-in recipe or a file. A file may extend a built-in recipe."""
    name = os.fspath(source)
    if name.lower() in recipe_names():
        path = _BUILT_IN / f"{name.lower()}.toml"
    elif not os.path.isfile(path := Path(os.path.expanduser(name))):
        raise InputError(f"no recipe or file {shorten(name)}; {suggestion(name, recipe_names())}")
    data = read_toml(path, RECIPE_FORMAT)
    if not data:
        raise InputError(f"{path} holds no settings")
    if "extends" not in data:
        return data
    if (base := str(data.pop("extends")).lower()) not in recipe_names():
        raise InputError(f"{path} extends no built-in recipe; {suggestion(base, recipe_names())}")
    return merge(read_recipe(base), data)


def make_recipe(data: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Recipe:
    return validate(Recipe, merge(merge({}, data), changes or {}))
