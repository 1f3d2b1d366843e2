"""The settings of a training run. docs/training.md explains each."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agents.networks.families import family_of
from agents.networks.family import NetworkSettings, Style
from agents.registry import search_of, searches
from agents.specs import names_code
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
from training.learning.settings import LearnerSettings, LossSettings
from training.selfplay.settings import LeagueSettings, SelfPlaySettings, Stage, VarietySettings

RECIPE_FORMAT = 1
_BUILT_IN = CONFIGS / "training"
_SMALL_BOARD = 7
_LEAST_WINDOW = 300_000  # samples; a fresh stage's first few would be learned by heart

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
    ladder: bool = True  # each rating also gives an Elo, as does the model at the start


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__ = CHECKED

    minutes: Annotated[float, Field(gt=0)] = 5.0  # for a call that gives no limit of its own
    search: str = "alphabeta"  # it rates and plays the model
    network: NetworkSettings = dataclasses.field(default_factory=NetworkSettings)
    stages: Annotated[
        tuple[Stage, ...], BeforeValidator(listed), Field(min_length=1, max_length=64)
    ] = (Stage("mcts"),)
    style: Style = Style()
    selfplay: SelfPlaySettings = SelfPlaySettings()
    learner: LearnerSettings = LearnerSettings()
    loss: LossSettings = dataclasses.field(default_factory=LossSettings)
    league: LeagueSettings = dataclasses.field(default_factory=LeagueSettings)
    rating: RatingSettings = RatingSettings()
    variety: VarietySettings = VarietySettings()

    def __post_init__(self) -> None:
        object.__setattr__(self, "search", search_of(self.search).name)
        family = family_of(self.network.family)
        if self.stages[-1].from_scratch:
            raise ValueError("the last stage is for every run, so it cannot be from_scratch")
        if self.variety != VarietySettings() and not family.specialises_to:
            raise ValueError('a [variety] needs network.family = "general", which reads the rules')
        for search in search_of(self.search), *(s.player for s in self.stages if s.network_plays):
            if not search.runs(family):
                able = " or ".join(f'"{s.name}"' for s in searches().values() if s.runs(family))
                raise ValueError(
                    f"{search.name} runs {search.networks} only; set each search to {able}"
                )

    @property
    def played_stages(self) -> list[Stage]:
        """A model that the run starts from has nothing to learn from weaker games."""
        *early, last = self.stages
        if self.network.start_from:
            early = [stage for stage in early if not (stage.is_watched or stage.from_scratch)]
        return [*early, last]

    def stage_at(self, positions: int) -> Stage:
        return next((s for s in self.played_stages if positions < s.until), self.stages[-1])

    def style_at(self, positions: int) -> Style:
        own = self.style.attacker_bonus, self.style.defender_bonus
        return Style(self.style.draw_value, *map(max, own, self.stage_at(positions).soldier_bonus))

    def window_at(self, positions: int) -> float:
        """The newest share of the run that the learner draws from."""
        window, start = self.learner.window, 0
        for stage in self.played_stages:
            if stage.fresh and 0 < start < positions:
                window = min(window, max(positions - start, _LEAST_WINDOW) / positions)
            start = max(start, stage.until)
        return window

    def helpers(self, before: float = math.inf) -> set[str]:
        """Who else teaches the run, in the stages that begin `before` so many positions."""
        stages = self.played_stages
        starts = accumulate((stage.until for stage in stages[:-1]), max, initial=0)
        begun = [self.stage_at(start) for start in starts if start < before]
        return {helper for stage in begun for helper in stage.helpers}

    @property
    def code(self) -> set[str]:
        """Its settings that import a module or start a program."""
        specs = [*self.rating.opponents, *(spec for s in self.stages for spec in s.opponents)]
        own = self.network.family if family_of(self.network.family).target else ""
        return {own, self.loss.function, *filter(names_code, specs)} - {""}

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


def with_whole_stages(data: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` may name single stages of `data`, as `stages.0.budget` does. Here they are all."""
    changes = merge({}, changes)
    changed = changes.get("stages")
    if isinstance(changed, Mapping) and all(map(str.isdecimal, changed)):
        stages = listed(data.get("stages") or Recipe().to_dict()["stages"])
        places = {str(number): stage for number, stage in enumerate(stages)}
        for number in changed.keys() - places.keys():
            raise InputError(f"no stage {shorten(number)}; choose from {', '.join(places)}")
        changes["stages"] = list(merge(places, changed).values())
    return changes


def make_recipe(data: Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Recipe:
    data = merge({}, data)
    return validate(Recipe, merge(data, with_whole_stages(data, changes or {})))
