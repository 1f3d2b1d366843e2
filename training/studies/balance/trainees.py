"""The agents that a study trains for its variants."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents.models import Model
from agents.networks.families import family_of
from tafl_env import InputError, Rules
from tafl_env.inputs.files import write_atomically
from training.arena.folder import digest
from training.runs.folder import RunFolder
from training.runs.progress import TrainingResult
from training.runs.recipe import default_recipe, make_recipe, read_recipe
from training.studies.balance.plan import TrainedSettings

_OVERSHOOT_MINUTES = 1.0  # a run stops at the end of a batch of games, a little past its time


def check_recipe(settings: TrainedSettings) -> None:
    if settings.config:
        make_recipe(read_recipe(settings.config))


def load_trained(path: Path, settings: TrainedSettings) -> Model:
    """The study's recipe, and never the file, says which code runs a user's own network."""
    family = make_recipe(read_recipe(settings.config)).network.family if settings.config else None
    return Model.load(path).with_network(family and family_of(family).target)


def _run_folder(rules: Rules, settings: TrainedSettings, seed: int, home: Path) -> RunFolder:
    """The first way of training that a folder sees has the plain name, and others have a suffix."""
    way = {"recipe": settings.config and read_recipe(settings.config), "warm": settings.warm_start}
    text = json.dumps({"format": 1, "training": digest(way)})
    plain = home / f"{rules.fingerprint}-{seed}"
    if not (note := plain / "study.json").exists():
        write_atomically(note, text)
    same = note.read_bytes() == text.encode()
    return RunFolder(plain if same else home / f"{plain.name}-{digest(way)[:8]}")


def trained_model(
    rules: Rules,
    settings: TrainedSettings,
    minutes: float,
    seed: int,
    home: Path,
    train: Callable[..., TrainingResult],
) -> Path:
    """The model after `minutes` of training. One run serves all of a seed's rungs.

    Only a change of the rules, the recipe or the warm start trains one anew.
    """
    run = _run_folder(rules, settings, seed, home)
    path = run.path / f"after-{minutes:g}-minutes.safetensors"
    if path.exists():
        return path
    left = minutes - run.minutes_trained()
    if left < -_OVERSHOOT_MINUTES:
        raise InputError(
            f"{run.path} has trained past {minutes:g} minutes and kept no model from then;"
            " ask for more minutes, or choose another folder"
        )
    if left > 0:
        changes: dict[str, Any] = {"rating": {"games": 0}}
        if not settings.config:
            changes["style"] = {"draw_value": 0}  # as the study scores it
        if settings.warm_start:
            changes["network"] = {"start_from": "shipped"}
        config = None if run.checkpoint.exists() else settings.config or default_recipe(rules)
        result = train(
            rules, config=config, settings=changes, out=run.path, minutes=left, seed=seed
        )
        if result.interrupted:
            raise KeyboardInterrupt
    Model.load(run.latest).save(path)
    return path
