"""`train`: starts or resumes a self-play run."""

import math
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import loky

from agents.models import Model, load_source
from agents.networks.families import family_of
from agents.networks.family import Arrays, NetworkSettings
from agents.specs import parse_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import merge
from training.runs.folder import RunFolder
from training.runs.progress import Limits, TrainingResult
from training.runs.recipe import Recipe, default_recipe, make_recipe, read_recipe
from training.selfplay.variety import Variety
from training.workers.pool import open_pool

_TURNS = 8  # of a square board
_WORKERS_PER_GPU = 4  # they take turns on it, and each holds a gigabyte of its memory


def _shaped_like(recipe: Recipe, shape: Mapping[str, int]) -> Recipe:
    """The recipe, with `shape` for those of the network's settings that it leaves at default."""
    own, usual = recipe.network, NetworkSettings()
    taken = {key: value for key, value in shape.items() if vars(own)[key] == vars(usual)[key]}
    if own.lines and "blocks" in shape:  # the built-in recipes have `lines`, and leave none
        taken = {"lines": False, "folded": False, **shape}
    return make_recipe(recipe.to_dict(), {"network": taken})


def _with_start(recipe: Recipe, rules: Rules, folder: RunFolder) -> tuple[Recipe, Arrays | None]:
    """The weights to start from, and the recipe in their shape. A resumed run needs none."""
    family = family_of(recipe.network.family)
    older = folder.first_format_network()  # its recipe's name may since have gained `lines`
    if recipe.network.lines and older.pop("family", None) == family.name:
        return _shaped_like(recipe, older), None
    if not recipe.network.start_from:
        return recipe, None
    if os.path.isfile(folder.checkpoint):
        if os.path.isfile(folder.config):
            stored = make_recipe(read_recipe(folder.config))
            recipe = _shaped_like(recipe, family.architecture(stored.network))
        return recipe, None
    model = load_source(recipe.network.start_from, rules)
    if model.family != family.name:
        model = model.for_rules(rules)
    shape = dict(model.architecture)
    if not _may_fold(rules, folder):
        shape.pop("folded", None)
    recipe = _shaped_like(recipe, shape)
    return recipe, family.adopt(model, rules, family.architecture(recipe.network))


def _teachers(recipe: Recipe, rules: Rules) -> dict[str, Model]:
    models = {s.teacher: load_source(s.teacher, rules) for s in recipe.stages if s.teacher}
    for stage in (stage for stage in recipe.stages if stage.teacher):
        if stage.search not in family_of(models[stage.teacher].for_rules(rules).family).searches:
            raise InputError(f'alpha-beta cannot run the teacher {stage.teacher}; use "mcts"')
    return models


def _may_fold(rules: Rules, folder: RunFolder) -> bool:
    """Only a board that looks alike under every turn, and no run that began unfolded."""
    stored = folder.stored_network()
    return "folded" in stored if stored else len(rules.symmetries) == _TURNS


def train(
    rules: Rules | str,
    *,
    config: str | os.PathLike[str] | None = None,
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
    resumed run keeps its own. `loss` adds a term to each step's loss, and `callback` hears of
    each checkpoint; docs/training.md describes both.
    """
    rules = Rules.load(rules)
    if not all(limit is None or 0 < limit < math.inf for limit in (minutes, games, positions)):
        raise InputError("minutes, games and positions must be above 0")
    if seed < 0:
        raise InputError(f"the seed must not be negative, but is {seed}")
    name = re.sub(r"[^\w-]+", "-", rules.name).strip("-") or "custom"
    folder = RunFolder(Path(os.path.expanduser(out or Path("runs", f"{name}-{seed}"))))
    resumes = os.path.isfile(folder.identity) and os.path.isfile(folder.config)
    source = config or (folder.config if resumes else default_recipe(rules))
    recipe = make_recipe(data := read_recipe(source), settings)
    if recipe.network.folded and not _may_fold(rules, folder):
        recipe = make_recipe(data, merge({"network": {"folded": False}}, settings or {}))
    opponents = [parse_spec(opponent, rules) for opponent in recipe.rating.opponents]
    recipe, start = _with_start(recipe, rules, folder)
    models = start, _teachers(recipe, rules)
    variety = Variety.around(rules, recipe.variety, seed)
    if minutes is None:
        minutes = math.inf if games or positions else recipe.minutes
    limits = Limits(60 * minutes, games or math.inf, positions or math.inf)

    # Importing torch takes seconds, which bad input should not have to wait for.
    from agents.networks.base import pick_device, torch_threads
    from training.runs.trainer import Run, Trainer

    family_of(recipe.network.family).check(rules)
    on_gpu = pick_device(recipe.learner.device).type != "cpu"
    plays_in_torch = "alphabeta" not in family_of(recipe.network.family).searches
    if on_gpu and plays_in_torch and workers is None and not ray_address:
        workers = min(loky.cpu_count(), _WORKERS_PER_GPU)

    with folder, open_pool(workers, ray_address) as pool, torch_threads(pool.spare_cores):
        folder.claim(rules, seed, recipe)
        variety = folder.keep_variety(variety)
        reports = callback, progress
        run = Run(variety, recipe, seed, folder, limits, opponents, *models, loss, *reports)
        return Trainer(run, pool).train()
