"""A run's files. Each is written atomically, and the checkpoint names the shards that count."""

import csv
import dataclasses
import io
import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from numpy.typing import NDArray

from agents.models import BEST_MODEL, Model, read_tensors, write_tensors
from agents.networks.families import family_of
from agents.networks.samples import SAMPLE
from tafl_env import InputError, Rules
from tafl_env.inputs.files import read_text, write_atomically
from tafl_env.inputs.settings import MAX_FILE_BYTES, check_format, differences, printable, validate
from tafl_env.rules.variant import VARIANT_FORMAT
from training.arena.versions import versions
from training.learning.replay_buffer import ReplayBuffer
from training.runs.migrations import upgrade_learner, upgrade_record, upgrade_shard
from training.runs.progress import Progress
from training.runs.recipe import RECIPE_FORMAT, Recipe, make_recipe, read_recipe
from training.selfplay.settings import MAX_VARIANTS, VarietySettings
from training.selfplay.variety import Variety
from training.workers.folders import LockedFolder

RUN_FORMAT = 3
_MAX_RECORD_BYTES = 1 << 24
_SHARD_SAMPLES = 1_000_000


@dataclass(frozen=True)
class Origin:
    """How a run began. It never changes."""

    recipe: str  # its name
    start_from: str = ""
    start_mark: str = ""  # of that model's weights
    inherited: dict[str, dict[str, Any]] = field(default_factory=dict)  # the settings that it gave


def folder_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-") or "custom"


def _lineup(settings: VarietySettings) -> dict[str, Any]:
    """The settings that decide which variants a run has, without those left at their defaults."""
    given = {**vars(settings), "variants": list(settings.variants), "mutant_share": None}
    return {key: value for key, value in given.items() if value}


def _read_json(path: Path, limit: int) -> dict[str, Any]:
    try:
        data = dict(json.loads(read_text(path, limit)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(data.get("format"), RUN_FORMAT, path)
    return data


def _numbered(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]" * 12 + ".safetensors"))


def _keep(model: Model, folder: Path, positions: int, keep: int) -> None:
    model.save(folder / f"{positions:012}.safetensors")
    for old in _numbered(folder)[:-keep]:
        old.unlink()


class RunFolder(LockedFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "run")
        self.identity = path / "run.json"
        self.config = path / "config.toml"
        self.checkpoint = path / "checkpoint.safetensors"
        self.best = path / BEST_MODEL
        self.latest = path / "latest.safetensors"
        self.games = path / "games.otg"
        self.curves = path / "tensorboard"
        self.damage = ""  # what `load` had to leave out
        self._league = path / "league"
        self._payoffs = path / "payoffs.csv"
        self._variant = path / "variant.toml"
        self._variety = path / "variety.json"
        self._shards: list[tuple[int, int]] = []  # the first sample of each, and its end

    def progress(self) -> Progress:
        """The counters of the last checkpoint."""
        if not self.checkpoint.exists():
            return Progress()
        header = read_tensors(self.checkpoint, RUN_FORMAT, header_only=True)[1]
        return Progress(**header["progress"])

    def minutes_trained(self) -> float:
        return self.progress().seconds / 60

    def record(self) -> dict[str, Any]:
        """What `run.json` holds."""
        record = _read_json(self.identity, _MAX_RECORD_BYTES)
        if record["format"] == RUN_FORMAT:
            return record
        return upgrade_record(record, read_recipe(self.config) if self.config.is_file() else {})

    def origin(self) -> Origin | None:
        """That of the run that is here, if there is one."""
        if not (os.path.isfile(self.identity) and os.path.isfile(self.config)):
            return None
        stored = self.record().get("origin", {})
        try:
            return validate(Origin, stored)
        except InputError as error:
            raise InputError(f"{self.identity} is damaged: {error}") from None

    def stored_shards(self) -> list[tuple[int, int]]:
        """Where each shard of the last checkpoint begins and ends."""
        header = read_tensors(self.checkpoint, RUN_FORMAT, header_only=True)[1]
        return [(first, end) for first, end in header["shards"]]

    def stored_variety(self) -> Variety | None:
        """Samples name their variant by its index, so a resumed run takes the stored list."""
        if not (os.path.isfile(self.checkpoint) and os.path.isfile(self._variety)):
            return None
        stored = _read_json(self._variety, MAX_VARIANTS * MAX_FILE_BYTES)
        return Variety([Rules.from_dict(rules) for rules in stored["variants"]], stored["named"])

    def stored_variants(self) -> Sequence[Rules]:
        variety = self.stored_variety()
        return variety.variants if variety else [Rules.from_dict(self.record().get("rules", {}))]

    def claim(
        self, rules: Rules, seed: int, recipe: Recipe, origin: Origin, inputs: Mapping[str, Any]
    ) -> list[str]:
        """Start a run here, or check that the one that is here is the same run.

        Returns what has changed since the last call, which the run's history then holds.
        """
        family = family_of(recipe.network.family)
        record = {
            "format": RUN_FORMAT,
            "seed": seed,
            "fingerprint": rules.fingerprint,
            "network": {"family": family.name, **family.architecture(recipe.network)},
            "variety": _lineup(recipe.variety),
            "origin": dataclasses.asdict(origin),
            "inputs": inputs,
            "history": [],
            "rules": rules.to_dict(),
            "versions": versions(),
        }
        changes: list[str] = []
        if self.identity.exists():
            stored = self.record()
            self._check_same(stored, record)
            self._check_resumable()
            positions = self.progress().positions
            changes = self._changes(stored, record, recipe) if positions else []
            entry = [{"positions": positions, "changes": changes}] if changes else []
            record["history"] = [*stored["history"], *entry]
        else:
            own = self.config, self._variant, self._variety, self.checkpoint, self.games
            for file in (*own, self._payoffs, *self.league_models(), *self._results()):
                if file.exists():
                    raise InputError(f"{self.path} is no run, and training would replace {file}")
        write_atomically(self.identity, json.dumps(record, indent=2) + "\n")
        write_atomically(self.config, tomli_w.dumps({"format": RECIPE_FORMAT} | recipe.to_dict()))
        write_atomically(self._variant, tomli_w.dumps({"format": VARIANT_FORMAT} | rules.to_dict()))
        for folder in (self.path, self.path / "buffer", self.path / "snapshots", self._league):
            for partial in folder.glob(".*.partial"):
                partial.unlink()
        return changes

    def keep_variety(self, variety: Variety) -> None:
        if len(variety.variants) > 1:
            listed = [rules.to_dict() for rules in variety.variants]
            data = {"format": RUN_FORMAT, "named": variety.named, "variants": listed}
            write_atomically(self._variety, json.dumps(data))

    def log(self, message: str) -> None:
        with (self.path / "train.log").open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {printable(message)}\n")

    def save(
        self, progress: Progress, learner: dict[str, NDArray[Any]], buffer: ReplayBuffer
    ) -> None:
        """New shards first, then the checkpoint that names them, and only then any deleting."""
        shards = [shard for shard in self._shards if shard[1] > buffer.first]
        start = max(shards[-1][1] if shards else 0, buffer.first)
        for first in range(start, buffer.end, _SHARD_SAMPLES):
            samples = buffer.between(first, min(first + _SHARD_SAMPLES, buffer.end))
            tensors = {"positions": samples.view(np.uint8)}
            write_tensors(self._shard(first), tensors, {"format": RUN_FORMAT})
            shards.append((first, first + len(samples)))
        header = {"format": RUN_FORMAT, "progress": dataclasses.asdict(progress), "shards": shards}
        write_tensors(self.checkpoint, learner, header)
        self._shards = shards
        kept = {self._shard(first) for first, _ in shards}
        for shard in set(self.path.glob("buffer/[0-9]*.safetensors")) - kept:
            shard.unlink()

    def load(self, capacity: int) -> tuple[Progress, dict[str, NDArray[Any]], ReplayBuffer]:
        """The last checkpoint. A damaged shard costs only itself and the samples before it."""
        learner, header = read_tensors(self.checkpoint, RUN_FORMAT)
        shards = [(first, end) for first, end in header["shards"]]
        progress = Progress(**header["progress"])
        buffer = ReplayBuffer(capacity, shards[0][0] if shards else progress.positions)
        for first, end in shards:
            try:
                buffer.add(self.read_shard(first))
                self._shards.append((first, end))
            except InputError as error:
                self.damage = f"the replay buffer starts after {end:,} positions: {error}"
                buffer, self._shards = ReplayBuffer(capacity, end), []
        return progress, upgrade_learner(learner), buffer

    def read_shard(self, first: int) -> NDArray[Any]:
        """The samples of the shard that begins at position `first`."""
        tensors = read_tensors(self._shard(first), RUN_FORMAT)[0]
        if "positions" in tensors:
            return tensors["positions"].view(SAMPLE)
        return upgrade_shard(tensors, first, make_recipe(read_recipe(self.config)).style.draw_value)

    def keep_snapshot(self, model: Model, positions: int, keep: int) -> None:
        _keep(model, self.path / "snapshots", positions, keep)

    def keep_league_model(self, model: Model, positions: int, keep: int) -> None:
        _keep(model, self._league, positions, keep)

    def league_models(self) -> list[Path]:
        return _numbered(self._league)

    def write_payoffs(self, progress: Progress) -> None:
        """A row for each period, opponent and side."""
        table = io.StringIO()
        rows = [
            (period, name, side, games, round(points / games, 4))
            for period, row in progress.payoffs.items()
            for name, sides in row.items()
            for side, (points, games) in sides.items()
        ]
        if rows:
            csv.writer(table).writerows(
                [("positions", "opponent", "side", "games", "score"), *rows]
            )
            write_atomically(self._payoffs, table.getvalue())

    def set_best_aside(self, positions: int) -> None:
        """With ratings off the newest model is the best, and must not replace a rated one."""
        if self.best.exists():
            self.best.replace(self.path / "snapshots" / f"best-rated-{positions}.safetensors")

    def _shard(self, first: int) -> Path:
        return self.path / "buffer" / f"{first:012}.safetensors"

    def _results(self) -> list[Path]:
        """The trained models that lie here, best first."""
        numbered = reversed(_numbered(self.path / "snapshots"))
        return [file for file in (self.best, self.latest, *numbered) if file.exists()]

    def _check_resumable(self) -> None:
        """A checkpoint is written before any model, so a model without one has lost it."""
        if not self.checkpoint.exists() and (models := self._results()):
            raise InputError(
                f"{self.checkpoint} is missing, so the run cannot resume, and starting afresh would"
                f" replace {models[0]}. Put the checkpoint back, or train on from that model in"
                " another folder, with --out NEW --set network.start_from=MODEL"
            )

    def _check_same(self, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
        keys = ["seed", "network", "variety"]
        if stored.get("fingerprint") != wanted["fingerprint"]:
            keys.append("rules")
        changes = differences({k: stored.get(k) for k in keys}, {k: wanted[k] for k in keys})
        changes = [c for c in changes if not c.startswith("rules.description")]
        if self.origin() not in (None, Origin(**wanted["origin"])):
            changes.append("another process has just begun it")
        then, now = (record.get("inputs", {}).get("variety", {}) for record in (stored, wanted))
        changes += [
            f"the rules in {name}" for name in then if now.get(name) not in (None, then[name])
        ]
        if changes or "rules" in keys:
            raise InputError(
                f"{self.path} holds another run ({'; '.join(changes)}); choose another folder"
            )

    def _changes(
        self, stored: Mapping[str, Any], wanted: Mapping[str, Any], recipe: Recipe
    ) -> list[str]:
        keys = [key for key in ("inputs", "versions") if key in stored]
        changes = differences({k: stored[k] for k in keys}, {k: wanted[k] for k in keys})
        if not self.config.is_file():
            return changes
        return (
            differences(make_recipe(read_recipe(self.config)).to_dict(), recipe.to_dict()) + changes
        )
