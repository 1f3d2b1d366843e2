"""The samples of a run folder, or of recorded games."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from agents.networks.family import Arrays
from agents.networks.samples import SAMPLE, record
from tafl_env import Game, GameRecord, InputError, Rules, engine
from tafl_env.core import encode_move
from tafl_env.records import check_records
from training.data.arrays import Samples
from training.runs.folder import RunFolder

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
    """Nothing searched these, so the policy is the move played and the value is the result."""
    variants = dict.fromkeys(game.rules for game in games.values())
    if len(sizes := sorted({rules.size for rules in variants})) > 1:
        raise InputError(f"the games are on boards of sizes {sizes}; keep each size apart")
    if len(variants) > _MAX_VARIANTS:
        raise InputError(f"the games have more than {_MAX_VARIANTS:,} sets of rules")
    places = {rules: place for place, rules in enumerate(variants)}
    samples, end = np.zeros(sum(len(game.moves) for game in games.values()), SAMPLE), 0
    for number, saved in games.items():
        game, own = Game(saved.rules, saved.position, saved.turn), samples[end:][: len(saved.moves)]
        for sample, move in zip(own, saved.moves, strict=True):
            record(sample, engine.position_of(game), encode_move(move), 0.0)
            game.play(move)
        if (outcome := game.outcome or saved.result) and outcome.winner:
            first = 1 if outcome.winner is saved.turn else -1
            own["value"] = own["result"] = np.resize([first, -first], len(own))
        own["game"], own["variant"] = number, places[saved.rules]
        end += len(own)
    return Samples(samples, list(variants))


def _of_file(path: Path, rules: Rules | str | None) -> Samples:
    readings = list(check_records(path, rules))
    games = {number: r.record for number, r in enumerate(readings) if r.record}
    if errors := [reading.error for reading in readings if reading.error]:
        if not games:
            raise InputError(f"{path}, {errors[0]}")
        message = f"{len(errors):,} of {len(readings):,} games are left out; the first: {errors[0]}"
        warnings.warn(f"{path}: {message}", stacklevel=2)
    return _of_games(games)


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
        samples = _of_file(path, rules)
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
