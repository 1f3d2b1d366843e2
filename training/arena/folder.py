"""The folder of a study, an experiment or a tuning: its games so far, and its results."""

import hashlib
import itertools
import json
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeAlias

from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import InputError
from tafl_env.inputs.files import read_text, write_atomically
from tafl_env.inputs.settings import check_format
from training.arena.games import Pairing
from training.arena.match import match_games
from training.workers.folders import LockedFolder
from training.workers.pool import Pool

SERIES_FORMAT = 1
_MAX_BYTES = 64 << 20
_SAVE_SECONDS = 5

Row: TypeAlias = dict[str, Any]  # what is stored of one game


def digest(key: Mapping[str, Any]) -> str:
    """A name for plain data."""
    return hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()[:20]


class Series:
    """Numbered games of one kind. Those on file are never played again."""

    def __init__(self, path: Path, key: Mapping[str, Any]) -> None:
        self._path, self._key = path, key
        self.rows = self._read() if path.exists() else []

    def extend(self, rows: Iterable[Row], added: Callable[[], object] = lambda: None) -> None:
        """Take in rows as they come, and save them now and then, and however it ends."""
        saved, saved_at = len(self.rows), time.monotonic()
        try:
            for row in rows:
                self.rows.append(row)
                added()
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save()
                    saved, saved_at = len(self.rows), time.monotonic()
        finally:
            if len(self.rows) > saved:
                self._save()

    def match(
        self, pool: Pool, pairing: Pairing, games: int, balanced: bool = False
    ) -> list[float]:
        """The first agent's scores in a match, of which this series holds the first games."""
        played = match_games(pool, pairing, games, balanced, [row["score"] for row in self.rows])
        self.extend({"score": game.score} for game in played)
        return [row["score"] for row in self.rows[:games]]

    def _save(self) -> None:
        data = {"format": SERIES_FORMAT, "key": self._key, "rows": self.rows}
        write_atomically(self._path, json.dumps(data, separators=(",", ":"), default=str))

    def _read(self) -> list[Row]:
        """A damaged file costs only the time to play its games again."""
        try:
            data = dict(json.loads(read_text(self._path, _MAX_BYTES)))
        except (ValueError, TypeError):
            return []
        check_format(data.get("format", 1), SERIES_FORMAT, self._path)
        rows = data.get("rows")
        return rows if isinstance(rows, list) and all(isinstance(r, dict) for r in rows) else []


class ResultsFolder(LockedFolder):
    """Games are filed under all that decides them, so a changed plan plays only what is new."""

    def __init__(self, path: Path, kind: str, outputs: Iterable[str]) -> None:
        """`outputs` are the files that will be published."""
        super().__init__(path, kind)
        self._outputs, self._played = [path / name for name in outputs], path / "played"

    def __enter__(self) -> Self:
        for file in () if self._played.is_dir() else self._outputs:
            if file.exists():
                raise InputError(f"{self.path} is no {self._kind}, and one would replace {file}")
        super().__enter__()
        self._played.mkdir(exist_ok=True)
        return self

    def series(self, key: Mapping[str, Any]) -> Series:
        key = {**key, "classic": CLASSIC_VERSION}
        return Series(self._played / f"{digest(key)}.json", key)

    def match(self, pool: Pool, pairing: Pairing, games: int, balanced: bool) -> list[float]:
        """The first agent's scores in a match, of which only the missing games are played."""
        agents = [pairing.first.identity, pairing.second.identity]
        key = {"rules": pairing.rules.fingerprint, "agents": agents, "seed": pairing.seed}
        series = self.series({"kind": "match", "balanced": balanced, **key})
        return series.match(pool, pairing, games, balanced)

    def publish(self, files: Mapping[str, str]) -> None:
        """Write results. A file that holds something else first moves to `earlier/NUMBER`."""
        homes = (self.path / "earlier" / str(number) for number in itertools.count(1))
        home = next(home for home in homes if not home.exists())
        for name, text in files.items():
            if (file := self.path / name).exists():
                if file.is_file() and file.read_bytes() == text.encode():
                    continue
                (home / name).parent.mkdir(parents=True, exist_ok=True)
                file.rename(home / name)
            write_atomically(file, text)
