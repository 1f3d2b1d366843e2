"""Writing files of games. None grows past what can be read back: the games go on in parts."""

import hashlib
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

from filelock import FileLock

from tafl_env.errors import InputError
from tafl_env.inputs.files import append_whole, write_atomically
from tafl_env.records import files
from tafl_env.records.formats import otg
from tafl_env.records.formats.tags import OWN_TAG
from tafl_env.records.record import GameRecord

_GAP = "\n\n"  # before games that are added: the file may end in mid-line
_GAME_START = re.compile(rf"^(?=\[{OWN_TAG}:)".encode(), re.MULTILINE)
_last_seen: dict[tuple[tuple[int, ...], ...], set[bytes]] = {}  # the games of the latest file


def _part(path: Path, number: int) -> Path:
    return path.with_name(f"{path.stem}.part{number}{path.suffix}") if number > 1 else path


def parts_of(path: str | os.PathLike[str]) -> list[Path]:
    """The file, if it exists, and those in which its games go on: NAME.part2.otg and so on."""
    return list(takewhile(Path.is_file, (_part(Path(path), number) for number in count(1))))


def _fill(texts: Iterable[str], held: int, header: int = 0) -> list[list[str]]:
    """The games for a file that already holds `held` bytes, and for each further part."""
    parts: list[list[str]] = [[]]
    for text in texts:
        size = len(text.encode(errors="replace")) + len(_GAP)
        if size > files.MAX_RECORD_BYTES:
            raise InputError(f"a game takes more than {files.MAX_RECORD_BYTES:,} bytes; cut it")
        if header + held + size > files.MAX_RECORD_BYTES:
            parts.append([])
            held = 0
        parts[-1].append(text)
        held += size
    return parts


def _tell_of(part: Path) -> None:
    limit = f"{files.MAX_RECORD_BYTES:,} bytes"
    warnings.warn(f"a file of games holds {limit} at most, so they go on in {part}", stacklevel=1)


def write_games(path: str | os.PathLike[str], texts: Iterable[str], header: str = "") -> None:
    """Write games that are already text: as rows below a `header`, or with blank lines between."""
    for number, part in enumerate(_fill(texts, 0, len(header.encode())), 1):
        write_atomically(_part(Path(path), number), header + ("" if header else "\n").join(part))
        if number > 1:
            _tell_of(_part(Path(path), number))


def write_records(path: str | os.PathLike[str], records: Iterable[GameRecord]) -> None:
    """Save games as an `.otg` file, atomically. It takes the place of any file at `path`."""
    write_games(path, map(otg.format_record, records))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = target.with_name(f".{target.name[:50]}.lock")
    with FileLock(lock):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


def _digest(game: bytes) -> bytes:
    return hashlib.blake2b(game.strip(), digest_size=16).digest()


def _state_of(parts: list[Path]) -> tuple[tuple[int, ...], ...]:
    return tuple((s.st_dev, s.st_ino, s.st_size, s.st_mtime_ns) for s in map(os.stat, parts))


def _games_in(parts: list[Path]) -> set[bytes]:
    """The files are read only if they have changed since games were last added."""
    if (seen := _last_seen.pop(_state_of(parts), None)) is None:
        seen = {_digest(game) for part in parts for game in _GAME_START.split(part.read_bytes())}
    _last_seen.clear()
    return seen


def _check_is_otg(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(files.HEAD_BYTES).decode(errors="replace")
    if head.strip() and ("\0" in head or not otg.names_its_game(head)):
        raise InputError(f"{path} is no .otg file in UTF-8, so add the games to another file")


def append_records(
    path: str | os.PathLike[str], records: Iterable[GameRecord], once: bool = False
) -> Path:
    """Add games to the end of an `.otg` file, or start one. What it holds is never rewritten.

    With `once`, a game that it holds already, tags and all, is left out. A file in any other
    format is refused, also when `records` is empty. Returns the part that the games end in.
    """
    path, texts = Path(path), [otg.format_record(record) for record in records]
    for part in (parts := parts_of(path)):
        _check_is_otg(part)
    if not texts:
        return (parts or [path])[-1]
    if path.exists() and not path.is_file():  # a pipe or a device
        append_whole(path, "\n".join([*texts, ""]))
        return path
    with _locked(path):
        parts = parts_of(path)
        if once:
            seen, new = _games_in(parts), {_digest(t.encode(errors="replace")): t for t in texts}
            texts = [text for digest, text in new.items() if digest not in seen]
        held = parts[-1].stat().st_size if parts else 0
        for number, games in enumerate(_fill(texts, held), len(parts) or 1):
            part = _part(path, number)
            if games:
                append_whole(part, _GAP * (part in parts and held > 0) + "\n".join(games))
            if number > max(len(parts), 1):
                _tell_of(part)
        if once:
            seen.update(new)
            _last_seen[_state_of(parts_of(path))] = seen
    return part
