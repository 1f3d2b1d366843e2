"""`train`: starts or resumes a run."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any

import loky

from agents.models import Model
from agents.networks.families import family_of
from agents.networks.family import Arrays
from agents.specs import parse_spec
from tafl_env import InputError, Rules
from training.runs.identity import recipe_inputs
from training.runs.origin import Config, Request
from training.runs.progress import Limits, TrainingResult
from training.runs.recipe import Recipe
from training.runs.sources import make_sources
from training.selfplay.restarts import Restarts
from training.selfplay.variety import Variety
from training.workers.pool import open_pool

_WORKERS_PER_GPU = 4  # they take turns on it, and each holds a gigabyte of its memory


def _first_weights(parent: Model | None, rules: Rules, recipe: Recipe) -> Arrays | None:
    family = family_of(recipe.network.family)
    return family.adopt(parent, rules, family.architecture(recipe.network)) if parent else None


def starting_model(
    rules: Rules, config: Config = None, settings: Mapping[str, Any] | None = None, seed: int = 0
) -> Model:
    """The network that a run with these arguments has before its first step."""
    from training.learning.learner import Learner

    recipe, _, parent = Request(rules, config, settings or {}).begin()
    learner = Learner(rules, recipe, seed)
    if weights := _first_weights(parent, rules, recipe):
        learner.start_from(weights)
    return learner.model({"seed": seed, "games": 0, "positions": 0, "steps": 0})


def train(
    rules: Rules | str,
    *,
    config: Config = None,
    settings: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    games: int | None = None,
    positions: int | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    seed: int = 0,
    progress: bool = False,
    loss: Callable[[Any], Any] | None = None,
    callback: Callable[[TrainingResult], object] | None = None,
) -> TrainingResult:
    """Train for `minutes` more, or until the run has `games` or `positions`, or by the recipe.

    `config` is a recipe's name or file, and `settings` are laid over it. Without a `config`, a
    resumed run keeps its own. `loss` adds terms to each step's loss, and `callback` hears of
    each checkpoint; docs/own-network.md describes both.
    """
    rules = Rules.load(rules)
    if not all(limit is None or 0 < limit < math.inf for limit in (minutes, games, positions)):
        raise InputError("minutes, games and positions must be above 0")
    if seed < 0:
        raise InputError(f"the seed must not be negative, but is {seed}")
    settled = Request(rules, config, settings or {}).settle(out, seed)
    folder, recipe = settled.folder, settled.recipe
    family, inputs = family_of(recipe.network.family), recipe_inputs(recipe, rules)
    if loss:
        inputs["loss="] = {"function": getattr(loss, "__qualname__", type(loss).__qualname__)}
    opponents = [parse_spec(opponent, rules) for opponent in recipe.rating.opponents]
    start = _first_weights(settled.parent, rules, recipe)
    variety = folder.stored_variety() or Variety.around(rules, recipe.variety, seed)
    sources = make_sources(recipe, variety.variants, folder, seed)
    restarts = Restarts(rules, recipe.selfplay)
    if minutes is None:
        minutes = math.inf if games or positions else recipe.minutes
    limits = Limits(60 * minutes, games or math.inf, positions or math.inf)

    # Importing torch takes seconds, which bad input should not have to wait for.
    from agents.networks.base import torch_threads
    from training.learning.learner import Learner
    from training.runs.trainer import Run, Trainer

    family.check_settings(rules, recipe.network)
    learner = Learner(variety.variants, recipe, seed, loss)
    if start:
        learner.start_from(start)
    plays_on_gpu = not family.compiled and learner.device.type != "cpu"
    if plays_on_gpu and workers is None and not ray_address:
        workers = min(loky.cpu_count(), _WORKERS_PER_GPU)

    with folder, open_pool(workers, ray_address) as pool, torch_threads(pool.spare_cores):
        changes = folder.claim(rules, seed, recipe, settled.origin, inputs)
        folder.keep_variety(variety)
        parts = learner, sources, restarts, opponents
        run = Run(variety, recipe, seed, folder, limits, *parts, changes, callback, progress)
        return Trainer(run, pool).train()
