"""The samples of a run folder, or of recorded games."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from agents.networks.family import Arrays
from agents.networks.samples import SAMPLE
from tafl_env import GameRecord, InputError, Rules
from training.data.arrays import Samples
from training.runs.folder import RunFolder
from training.selfplay.recorded import read_games, samples_of

Source: TypeAlias = str | os.PathLike[str] | Iterable[GameRecord]

_MAX_VARIANTS = np.iinfo(SAMPLE["variant"]).max


def _of_run(folder: RunFolder, last: int | None) -> Samples:
    if not folder.identity.is_file():
        raise InputError(f"{folder.path} is no run folder: it has no {folder.identity.name}")
    shards, count = [np.zeros(0, SAMPLE)], 0
    for first, _ in reversed(folder.stored_shards()):
        if last is None or count < last:
            shards.append(folder.read_shard(first))
            count += len(shards[-1])
    samples = Samples(np.concatenate(shards[::-1]), folder.stored_variants())
    if not np.isin(samples.records["variant"], range(len(samples.variants))).all():
        raise InputError(f"{folder.path} is damaged: its samples name variants that it lacks")
    return samples


def _of_games(games: dict[int, GameRecord]) -> Samples:
    variants = dict.fromkeys(game.rules for game in games.values())
    if len(sizes := sorted({rules.size for rules in variants})) > 1:
        raise InputError(f"the games are on boards of sizes {sizes}; keep each size apart")
    if len(variants) > _MAX_VARIANTS:
        raise InputError(f"the games have more than {_MAX_VARIANTS:,} sets of rules")
    places, parts = {rules: place for place, rules in enumerate(variants)}, [np.zeros(0, SAMPLE)]
    for number, saved in games.items():
        parts.append(samples_of(saved)[0])
        parts[-1]["game"], parts[-1]["variant"] = number, places[saved.rules]
    return Samples(np.concatenate(parts), list(variants))


def read_samples(source: Source, rules: Rules | str | None, last: int | None) -> Samples:
    if last is not None and last < 1:
        raise InputError(f"last must be at least 1, not {last}")
    if not isinstance(source, str | os.PathLike):
        samples, name = _of_games(dict(enumerate(source))), "the list of games"
    elif os.path.isdir(path := Path(name := os.path.expanduser(source))):
        samples = _of_run(RunFolder(path), last)
    elif path.suffix.lower() == ".safetensors":
        raise InputError(f"a model holds no samples; name the run's folder, not {path}")
    else:
        samples = _of_games(read_games(path, rules))
    if not len(samples.records):
        raise InputError(f"{name} holds no positions")
    return Samples(samples.records[-(last or 0) :], samples.variants)


def load_samples(
    source: Source, rules: Rules | str | None = None, *, last: int | None = None
) -> Arrays:
    """The positions of a run folder, a file of games or some `GameRecord`s, as arrays by name.

    `rules` serve the games that carry none, and `last` keeps only so many, from the end.
    """
    return read_samples(source, rules, last).arrays()
