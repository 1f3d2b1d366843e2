"""The one driver of all studies: it plays what is missing, stores it, and publishes the report.

A study says which games it wants, each series under a key of all that decides them. A changed
plan, model or source file gives another key, so its games are played anew and the old ones stay.
"""

import hashlib
import itertools
import json
import operator
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeAlias

from tqdm import tqdm

from agents.specs import Spec
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import InputError, Rules
from tafl_env.inputs.files import read_text, write_atomically
from tafl_env.inputs.settings import check_format
from training.arena.games import Dealer, Pairing
from training.arena.match import interruptible, match_games
from training.studies.results import Report
from training.studies.text import label, one_line, slug
from training.workers.folders import LockedFolder
from training.workers.pool import Pool, open_pool

SERIES_FORMAT = 1
_MAX_BYTES = 64 << 20
_SAVE_SECONDS = 5
_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"

Row: TypeAlias = dict[str, Any]  # what is stored of one game
# True shows progress on standard error. A function is told the share that is done, from 0 to 1.
Progress: TypeAlias = bool | Callable[[float], object]
Folder: TypeAlias = str | os.PathLike[str] | None


def digest(key: Mapping[str, Any]) -> str:
    """A name for plain data."""
    return hashlib.sha256(json.dumps(key, sort_keys=True, default=str).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class Kind:
    """A kind of study."""

    name: str
    home: str  # the folder that holds such folders by default
    outputs: tuple[str, ...]  # patterns for the files that it publishes beside `results.json`

    def folder(self, out: Folder, name: str) -> Path:
        return Path(os.path.expanduser(out or Path(self.home, slug(name, self.name))))

    def published(self, folder: Path) -> list[Path]:
        patterns = ("results.json", *self.outputs)
        return [file for pattern in patterns for file in sorted(folder.glob(pattern))]


class Bench:
    """An open study: its folder, its workers, and how far it has come."""

    def __init__(
        self, kind: Kind, path: Path, workers: dict[str, Any], progress: Progress, stack: ExitStack
    ) -> None:
        self.path, self.workers, self.talks = path, workers, progress is True
        self.planned = 0  # the games that the study expects to want, if it knows
        self._kind, self._progress, self._stack, self._done = kind, progress, stack, 0
        hidden = None if self.talks else True
        self._bar = stack.enter_context(tqdm(total=1, disable=hidden, leave=False, bar_format=_BAR))

    @cached_property
    def pool(self) -> Pool:
        return self._stack.enter_context(open_pool(**self.workers))

    def series(self, kind: str, **key: Any) -> "Series":
        return Series(self, {"kind": kind, **key, "classic": CLASSIC_VERSION})

    def match(
        self, rules: Rules, first: Spec, second: Spec, seed: int, games: int, balanced: bool
    ) -> list[float | None]:
        """The first agent's scores, with None for a game that either side forfeited."""
        pairing = Pairing(rules, first, second, seed)
        agents = [pairing.first.identity, pairing.second.identity]
        key = {"rules": rules.fingerprint, "agents": agents, "seed": seed}
        series = self.series("match", balanced=balanced, **key)
        self.advance(len(known := [row["score"] for row in series.rows[:games]]))
        if len(known) < games:
            played = match_games(self.pool, pairing, games, balanced, known)
            series.extend({"score": game.score} for game in played)
        return [row["score"] for row in series.rows[:games]]

    def begin(self, what: str) -> None:
        self._bar.set_description_str(label(what))

    def say(self, line: str) -> None:
        if self.talks:
            self._bar.write(one_line(line), sys.stderr)

    def advance(self, games: int = 1) -> None:
        self._done += games
        if self.planned:
            self.reach(self._done / self.planned)

    def reach(self, share: float) -> None:
        self._bar.update((share := min(share, 1.0)) - self._bar.n)
        if callable(self._progress):
            self._progress(share)

    def publish(self, report: Report, files: Mapping[str, str]) -> None:
        """Write the results. Those of another call first move to `earlier/NUMBER`."""
        texts = {**files, "results.json": json.dumps(report.to_dict(), indent=1) + "\n"}
        wanted = {self.path / name: text.encode(errors="replace") for name, text in texts.items()}
        homes = (self.path / "earlier" / str(number) for number in itertools.count(1))
        home = next(home for home in homes if not home.exists())
        for file in self._kind.published(self.path):
            if not file.is_file() or file.read_bytes() != wanted.get(file):
                kept = home / file.relative_to(self.path)
                kept.parent.mkdir(exist_ok=True, parents=True)
                file.rename(kept)
        for file, content in wanted.items():
            if not file.exists():
                write_atomically(file, content)


class Series:
    """Numbered games of one kind. Those on file are never played again."""

    def __init__(self, bench: Bench, key: Mapping[str, Any]) -> None:
        self._bench, self._key, self._asked = bench, key, 0
        self._path = bench.path / "played" / f"{digest(key)}.json"
        self.rows = self._read() if self._path.exists() else []

    def first(self, count: int, play: Callable[[range], list[Row]]) -> list[Row]:
        """The first `count` rows, each with its `number`. Workers `play` those that are missing."""
        self._bench.advance(max(min(count, len(self.rows)) - self._asked, 0))
        self._asked = max(self._asked, count)
        if missing := range(len(self.rows), count):
            self.extend(
                Dealer(self._bench.pool).deal(operator.call, partial(partial, play), missing)
            )
        return [row | {"number": number} for number, row in enumerate(self.rows[:count])]

    def extend(self, rows: Iterable[Row]) -> None:
        """Take in rows as they come, and save them now and then, and however it ends."""
        saved, saved_at = len(self.rows), time.monotonic()
        try:
            for row in rows:
                self.rows.append(row)
                self._bench.advance()
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save()
                    saved, saved_at = len(self.rows), time.monotonic()
        finally:
            if len(self.rows) > saved:
                self._save()

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)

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


@contextmanager
def open_bench(
    kind: Kind, path: Path, workers: int | None, ray_address: str | None, progress: Progress
) -> Iterator[Bench]:
    """Lock a study's folder. Ctrl-C and SIGTERM raise `KeyboardInterrupt`, and lose no game."""
    for file in () if (path / "played").is_dir() else kind.published(path):
        raise InputError(f"{path} is no {kind.name}, and one would replace {file}")
    with (
        LockedFolder(path, kind.name),
        interruptible(lambda: None) as interrupts,
        ExitStack() as stack,
        interrupts.allowed(),
    ):
        (path / "played").mkdir(exist_ok=True)
        yield Bench(kind, path, {"workers": workers, "ray_address": ray_address}, progress, stack)


@contextmanager
def scratch_bench(workers: int | None, progress: Progress = False) -> Iterator[Bench]:
    """For an answer that leaves no file."""
    with (
        tempfile.TemporaryDirectory(prefix="tafl-") as folder,
        open_bench(Kind("study", "", ()), Path(folder), workers, None, progress) as bench,
    ):
        yield bench
