"""A run's files. Each is written atomically, and the checkpoint names the shards that count."""

import dataclasses
import json
import platform
import time
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from numpy.typing import NDArray

from agents.models import BEST_MODEL, Model, read_tensors, write_tensors
from agents.networks.families import family_of
from agents.networks.samples import SAMPLE
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import InputError, Rules
from tafl_env.inputs.files import read_text, write_atomically
from tafl_env.inputs.settings import MAX_FILE_BYTES, check_format, differences
from tafl_env.rules.variant import VARIANT_FORMAT
from training.learning.replay_buffer import ReplayBuffer
from training.runs.old_samples import upgrade
from training.runs.progress import Progress
from training.runs.recipe import RECIPE_FORMAT, Recipe
from training.selfplay.settings import MAX_VARIANTS, VarietySettings
from training.selfplay.variety import Variety
from training.workers.folders import LockedFolder

RUN_FORMAT = 2
_SHARD_SAMPLES = 1_000_000
_LIBRARIES = ("tafl-rl", "numba", "numpy", "torch")


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "unknown"


def versions() -> dict[str, Any]:
    found = {name: _version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), "classic": CLASSIC_VERSION, **found}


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
        self._variant = path / "variant.toml"
        self._variety = path / "variety.json"
        self._shards: list[tuple[int, int]] = []  # the first sample of each, and its end

    def minutes_trained(self) -> float:
        if not self.checkpoint.exists():
            return 0.0
        header = read_tensors(self.checkpoint, RUN_FORMAT, header_only=True)[1]
        return float(header["progress"]["seconds"]) / 60

    def stored_shards(self) -> list[tuple[int, int]]:
        """Where each shard of the last checkpoint begins and ends."""
        header = read_tensors(self.checkpoint, RUN_FORMAT, header_only=True)[1]
        return [(first, end) for first, end in header["shards"]]

    def stored_variants(self) -> list[Rules]:
        """The rule sets that the samples name by their index."""
        if self._variety.exists():
            listed = _read_json(self._variety, MAX_VARIANTS * MAX_FILE_BYTES)["variants"]
            return [Rules.from_dict(rules) for rules in listed]
        return [Rules.from_dict(_read_json(self.identity, 4 * MAX_FILE_BYTES).get("rules", {}))]

    def stored_network(self) -> dict[str, Any]:
        """The family and the architecture of the run that is here, if there is one."""
        stored = _read_json(self.identity, 4 * MAX_FILE_BYTES) if self.identity.is_file() else {}
        return dict(stored.get("network", {}))

    def first_format_network(self) -> dict[str, Any]:
        """The family and the architecture of a run of format 1; of any other, nothing."""
        stored = _read_json(self.identity, 4 * MAX_FILE_BYTES) if self.identity.is_file() else {}
        return dict(stored.get("network", {})) if stored.get("format") == 1 else {}

    def claim(self, rules: Rules, seed: int, recipe: Recipe) -> None:
        """Start a run here, or check that the one that is here is the same run."""
        family = family_of(recipe.network.family)
        identity = {
            "format": RUN_FORMAT,
            "seed": seed,
            "fingerprint": rules.fingerprint,
            "network": {"family": family.name, **family.architecture(recipe.network)},
            "variety": _lineup(recipe.variety),
            "rules": rules.to_dict(),
            "versions": versions(),
        }
        if self.identity.exists():
            self._check_same(identity)
            self._check_resumable()
        else:
            own = self.config, self._variant, self._variety, self.checkpoint, self.games
            for file in (*own, *self._results()):
                if file.exists():
                    raise InputError(f"{self.path} is no run, and training would replace {file}")
            write_atomically(self.identity, json.dumps(identity, indent=2) + "\n")
        write_atomically(self.config, tomli_w.dumps({"format": RECIPE_FORMAT} | recipe.to_dict()))
        write_atomically(self._variant, tomli_w.dumps({"format": VARIANT_FORMAT} | rules.to_dict()))
        for folder in (self.path, self.path / "buffer", self.path / "snapshots"):
            for partial in folder.glob(".*.partial"):
                partial.unlink()

    def keep_variety(self, variety: Variety) -> Variety:
        """Samples name their variant by its index, so a resumed run takes the stored list."""
        if not self.checkpoint.exists() or not self._variety.exists():
            if len(variety.variants) > 1:
                listed = [rules.to_dict() for rules in variety.variants]
                data = {"format": RUN_FORMAT, "named": variety.named, "variants": listed}
                write_atomically(self._variety, json.dumps(data))
            return variety
        stored = _read_json(self._variety, MAX_VARIANTS * MAX_FILE_BYTES)
        return Variety([Rules.from_dict(rules) for rules in stored["variants"]], stored["named"])

    def log(self, message: str) -> None:
        with (self.path / "train.log").open("a", encoding="utf-8") as log:
            log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}\n")

    def save(
        self, progress: Progress, learner: dict[str, NDArray[Any]], buffer: ReplayBuffer
    ) -> None:
        """New shards first, then the checkpoint that names them, and only then any deleting."""
        shards = [shard for shard in self._shards if shard[1] > buffer.first]
        start = max(shards[-1][1] if shards else 0, buffer.first)
        for first in range(start, buffer.end, _SHARD_SAMPLES):
            samples = buffer.between(first, min(first + _SHARD_SAMPLES, buffer.end))
            tensors = {"records": samples.view(np.uint8)}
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
                self.log(f"warning: the replay buffer starts after {end:,} positions: {error}")
                buffer, self._shards = ReplayBuffer(capacity, end), []
        return progress, learner, buffer

    def read_shard(self, first: int) -> NDArray[Any]:
        """The samples of the shard that begins at position `first`."""
        tensors = read_tensors(self._shard(first), RUN_FORMAT)[0]
        if "samples" in tensors:
            return upgrade(tensors["samples"], first)
        return tensors["records"].view(SAMPLE)

    def keep_snapshot(self, model: Model, positions: int, keep: int) -> None:
        model.save(self.path / "snapshots" / f"{positions:012}.safetensors")
        for old in sorted(self.path.glob("snapshots/[0-9]*.safetensors"))[:-keep]:
            old.unlink()

    def set_best_aside(self, positions: int) -> None:
        """With ratings off the newest model is the best, and must not replace a rated one."""
        if self.best.exists():
            self.best.replace(self.path / "snapshots" / f"best-rated-{positions}.safetensors")

    def _shard(self, first: int) -> Path:
        return self.path / "buffer" / f"{first:012}.safetensors"

    def _results(self) -> list[Path]:
        """The trained models that lie here, best first."""
        numbered = sorted(self.path.glob("snapshots/[0-9]*.safetensors"), reverse=True)
        return [file for file in (self.best, self.latest, *numbered) if file.exists()]

    def _check_resumable(self) -> None:
        """A checkpoint is written before any model, so a model without one has lost it."""
        if not self.checkpoint.exists() and (models := self._results()):
            raise InputError(
                f"{self.checkpoint} is missing, so the run cannot resume, and starting afresh would"
                f" replace {models[0]}. Put the checkpoint back, or train on from that model in"
                " another folder, with --out NEW --set network.start_from=MODEL"
            )

    def _check_same(self, wanted: dict[str, Any]) -> None:
        stored: dict[str, Any] = {"variety": {}} | _read_json(self.identity, 4 * MAX_FILE_BYTES)
        keys = ["seed", "network", "variety"]
        if stored.get("fingerprint") != wanted["fingerprint"]:
            keys.append("rules")
        changes = differences({k: stored.get(k) for k in keys}, {k: wanted[k] for k in keys})
        changes = [c for c in changes if not c.startswith("rules.description")]
        if changes or "rules" in keys:
            raise InputError(
                f"{self.path} holds another run ({'; '.join(changes)}); choose another folder"
            )
