"""All that decides what a run learns, as plain data. Stored results are filed under it."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from agents.factories import load_code
from agents.models.identity import code_identity
from agents.networks.families import family_of
from agents.registry import CLASSIC, search_of
from agents.sources import file_digest
from agents.specs import parse_spec
from tafl_env import InputError, Rules
from training.runs.origin import Config, Request, mark, model_mark
from training.runs.recipe import Recipe
from training.selfplay.settings import WITHOUT_NETWORK

# Raise it when the same settings come to train another network, as they do if a default changes.
TRAINING_VERSION = 2


def run_identity(
    rules: Rules, config: Config = None, settings: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """All that decides what `train` makes of these arguments, besides its seed and its limits."""
    recipe, origin, _ = Request(rules, config, settings or {}).begin()
    chosen = _chosen(recipe)
    chosen.pop("minutes", None)
    inputs = recipe_inputs(recipe, rules)
    return {"rules": rules.fingerprint, "recipe": chosen, "start": origin.start_mark, **inputs}


def _file_mark(name: str) -> str:
    if not os.path.isfile(path := os.path.expanduser(name)):
        raise InputError(f"the recipe names the file {name}, and there is none")
    return file_digest(path)


def recipe_inputs(recipe: Recipe, rules: Rules) -> dict[str, Mapping[str, Any]]:
    """A mark of each thing that a run reads at every call, by kind and name. It imports code."""
    stages, loss = recipe.played_stages, recipe.loss.target
    network = family_of(recipe.network.family).target
    opponents = [opponent for stage in stages for opponent in stage.opponents]
    opponents += recipe.rating.opponents if recipe.rating.games else ()  # they pick the best model
    files = [recipe.selfplay.starts, *(stage.games for stage in stages)]
    marks: dict[str, Mapping[str, Any]] = {
        "code": _versions(recipe),
        "network": {network: load_code(network)} if network else {},
        "loss": {loss: mark(code_identity(loss))} if loss else {},
        "teachers": {s.teacher: model_mark(s.teacher, rules) for s in stages if s.teacher},
        "opponents": {text: mark(parse_spec(text, rules).identity) for text in opponents},
        "games": {name: _file_mark(name) for name in files if name},
        "variety": {name: Rules.load(name).fingerprint for name in recipe.variety.variants},
    }
    return {kind: found for kind, found in marks.items() if found}


def _versions(recipe: Recipe) -> dict[str, Any]:
    """Of training, and of each search that plays a recipe's games or rates its models."""
    versions: dict[str, Any] = {"training": TRAINING_VERSION}
    for name in sorted({recipe.search, *(stage.search for stage in recipe.played_stages)} - {""}):
        versions[name] = _search_mark(name)
    return versions


def _search_mark(name: str) -> str:
    """MCTS has alpha-beta value its leaves, so every learned search answers for that one too."""
    if name == WITHOUT_NETWORK:
        return str(CLASSIC.version_of({}))
    searches = search_of(name), CLASSIC
    return mark([(s.version, {k: c.default for k, c in s.constants.items()}) for s in searches])


def _chosen(settings: Any) -> Any:
    """Those that are not at their defaults, so that a release's new setting changes nothing."""
    if isinstance(settings, tuple):
        return [_chosen(part) for part in settings]
    if not dataclasses.is_dataclass(settings):
        return settings
    chosen = {
        field.name: _chosen(value)
        for field in dataclasses.fields(settings)
        if (value := getattr(settings, field.name)) != field.default
    }
    return {name: value for name, value in chosen.items() if value != {}}
