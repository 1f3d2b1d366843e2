"""`Store`: the settings, the score, the streak and the games in the user's data folder."""

import copy
import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Annotated, Literal, get_args

from platformdirs import user_data_path
from pydantic import Field

from agents.specs import without_folders
from play.state.clock import CONTROL_PATTERN
from play.state.documents import Document, Folder
from play.state.players import LEVELS, RATINGS, Result, suggested_level
from play.state.session import TITLE, Saved, Session, new_name
from tafl_env import GameRecord, InputError, Rules, Side, read_records, write_records
from tafl_env.inputs.files import write_atomically
from tafl_env.inputs.settings import CHECKED

SETTINGS_FORMAT = 3  # format 1 has no `clock`, and 2 no `friends`
SEATS_FORMAT = 1
SCORE_FORMAT = 1
STREAK_FORMAT = 1
_MAX_VARIANT_FILES = 20
_STAND_IN = LEVELS[4]  # for a model that stays behind with its board


# How a puzzle went: solved at the first try without a hint, solved otherwise, or a wrong move.
PuzzleEvent = Literal["clean", "solved", "failed"]


@dataclass
class Settings:
    """What the title screen and the toggles remember."""

    __pydantic_config__ = CHECKED

    variant: str = "brandubh"
    side: Side = Side.DEFENDERS
    opponent: str = RATINGS[0]  # an agent spec, FRIEND or WATCH
    watched: tuple[str, str] = ("normal", "normal")  # the attackers and the defenders
    hints: bool = True
    sound: bool = True
    variant_files: list[str] = field(default_factory=list)
    clock: Annotated[str, Field(pattern=f"^({CONTROL_PATTERN})?$")] = ""
    friends: tuple[str, str] = ("", "")  # the names of the attackers and the defenders

    def choose_variant(self, variant: str) -> None:
        """Change the board. A model file belongs to the board that it learnt on, and is dropped."""
        if variant != self.variant:
            specs = (self.opponent, *self.watched)
            self.opponent, first, second = (_STAND_IN if "model=" in s else s for s in specs)
            self.variant, self.watched = variant, (first, second)


@dataclass
class Streak:
    """Puzzles solved in a row without a wrong move or a hint, and all those solved."""

    __pydantic_config__ = CHECKED

    current: int = 0
    best: int = 0
    solved: int = 0

    def add(self, event: PuzzleEvent) -> None:
        self.current = 0 if event == "failed" else self.current + (event == "clean")
        self.best, self.solved = max(self.best, self.current), self.solved + (event != "failed")


@dataclass
class _Seats:
    """The whole specs of the players of unfinished games, whose files leave the folders out."""

    games: dict[str, tuple[str, str]] = field(default_factory=dict)  # by the session's name


@dataclass
class _Entry:
    rules: str  # the fingerprint
    opponent: str
    result: Result


@dataclass
class _Score:
    games: dict[str, _Entry] = field(default_factory=dict)  # by the session's name, oldest first


def data_folder() -> Path:
    return Path(os.environ.get("TAFL_DATA_DIR") or user_data_path("tafl-rl", appauthor=False))


def plain_name(name: str) -> str:
    """A name as part of a file's."""
    return re.sub(r"[\W_]+", "-", re.sub("['\u2019]", "", name.lower()))[:60].strip("-")


def is_notes(path: Path) -> bool:
    return bool(re.search(r"-notes(-[0-9]+)?$", path.stem))


def file_stem(name: str, rules: Rules) -> str:
    """What the file of the session called `name` is called."""
    variant = re.sub(r"[^a-z0-9]+", "-", rules.name.lower())[:40].strip("-")
    return f"{name}-{variant or 'tafl'}"


def free_file(folder: Path, stem: str, suffix: str) -> Path:
    paths = (folder / f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
    return next(path for path in paths if not os.path.exists(path))


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _newest_first(paths: list[Path]) -> list[Path]:
    times = {}
    for path in paths:
        with suppress(OSError):  # another window may just have moved it
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=lambda path: (times[path], path), reverse=True)


class Store:
    """Several windows may share one folder. A bad file or a full disk adds to `notices`."""

    def __init__(self, folder: Path) -> None:
        self._files = files = Folder(folder)
        self.folder, self.notices = files.path, files.notices
        self.revision = 0  # rises whenever this window changes a game's file
        self.games = self.folder / "games"
        self.variants = self.folder / "variants"
        self._in_progress = self.folder / "unfinished"
        self._settings = Document(files, "settings.json", Settings, SETTINGS_FORMAT)
        self._score = Document(files, "score.json", _Score, SCORE_FORMAT)
        self._streak = Document(files, "puzzles.json", Streak, STREAK_FORMAT)
        self.settings = copy.deepcopy(self._settings.value)  # this window's own
        self._last_saved = copy.deepcopy(self.settings)

    @property
    def failing(self) -> bool:
        """Whether the last thing to be saved was not."""
        return self._files.failing

    @property
    def streak(self) -> Streak:
        return self._streak.value

    @property
    def games_scored(self) -> int:
        return len(self._score.value.games)

    def save_settings(self) -> None:
        """Write the settings that this window has changed, and leave the others as they are."""
        before, self._last_saved = vars(self._last_saved), copy.deepcopy(self.settings)
        changes = {k: value for k, value in vars(self._last_saved).items() if value != before[k]}
        opened = changes.pop("variant_files", [])

        def merge(stored: Settings) -> None:
            stored.choose_variant(changes.get("variant", stored.variant))
            vars(stored).update(changes)
            files = dict.fromkeys([*opened, *stored.variant_files])
            stored.variant_files = list(files)[:_MAX_VARIANT_FILES]

        self._settings.change(merge)

    def count_puzzle(self, event: PuzzleEvent) -> None:
        self._streak.change(lambda streak: streak.add(event))

    def tally(self, rules: Rules, opponent: str) -> tuple[int, ...]:
        """The games won, lost and drawn against `opponent` under `rules`."""
        games = self._results(rules)
        return tuple(games.count((opponent, result)) for result in get_args(Result))

    def suggestion(self, rules: Rules, opponent: str) -> str | None:
        """The level to try instead of `opponent`, after a run of results on this board."""
        return suggested_level(opponent, self._results(rules))

    def unfinished_files(self) -> list[Path]:
        """The games in progress, the last played first. Format 1 kept a single one, at the top."""
        return _newest_first([*self._in_progress.glob("*.otg"), self.folder / "unfinished.otg"])

    def game_files(self) -> list[Path]:
        """Every game that is kept here, the last played first."""
        return _newest_first([*self.unfinished_files(), *self.games.glob("*.otg")])

    def unfinished(self) -> Session | None:
        """The game in progress that was played last."""
        sessions = (self._files.read(path, self.read_session) for path in self.unfinished_files())
        return next((session for session in sessions if session and session.unfinished), None)

    def left_games(self, name: str) -> list[Session]:
        """The game in progress with the id `name`, if there is one."""
        paths = (p for p in self.unfinished_files() if p.stem.startswith((name, "unfinished")))
        sessions = (self._files.read(path, self.read_session) for path in paths)
        return [session for session in sessions if session and session.name == name]

    def read_session(self, path: Path) -> Session:
        """The game in one of the client's own files, ready to go on."""
        content = path.read_bytes()
        (record,) = read_records(path)
        if not re.fullmatch(r"[\w-]{1,64}", name := record.tags["id"]):
            raise InputError("its id is not a plain name")
        specs = self._seats().value.games.get(name)
        session = Session.from_record(record, specs and dict(zip(Side, specs, strict=True)))
        session.saved = Saved(path, content)
        return session

    def rename(self, path: Path, title: str) -> None:
        """Give the game in a file a name. It keeps its place in the list."""
        if path in self.unfinished_files() and (left := self._files.read(path, self.read_session)):
            self._keep_seats(left)  # a file may hold a model's folders, and is written without

        def write() -> None:
            (record,), times = read_records(path), path.stat()
            record.tags.pop(TITLE, None)
            record.tags |= {TITLE: title} if title else {}
            write_records(path, [record])
            os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))

        self._write_on_request(write)

    def delete(self, path: Path) -> None:
        """A result stays in the score."""
        self._write_on_request(lambda: path.unlink(missing_ok=True))

    def keep(self, session: Session) -> None:
        """Bring the session's file and the score up to date with it."""
        kept = self._files.write(lambda: self._write_session(session))
        self.revision += 1
        if kept:
            self._keep_seats(session)
        if (side := session.viewer) and session.scored and (outcome := session.position.outcome):
            entry = _Entry(
                session.game.rules.fingerprint,
                session.players[side.opponent],
                "drawn" if not outcome.winner else "won" if outcome.winner is side else "lost",
            )
            name = session.name
            self._score.change(lambda score: score.games.update({name: entry}))
            self._files.failing |= not kept

    def save_copy(self, record: GameRecord, label: str) -> Path | None:
        """Write a game to a new file of its own, which nothing changes afterwards."""
        stem, written = f"{file_stem(new_name(), record.rules)}-{label}", []

        def write() -> None:
            written.append(free_file(self.games, stem, ".otg"))
            write_records(written[0], [record])

        return written[0] if self._write_on_request(write) else None

    def save_notes(self, record: GameRecord, old: Saved | None) -> Saved | None:
        """Write an analysis over its `old` file, unless another window has changed that."""
        stem, written = f"{file_stem(new_name(), record.rules)}-notes", []

        def write() -> None:
            path = old.path if old and _holds(*old) else free_file(self.games, stem, ".otg")
            write_records(path, [record])
            written.append(Saved(path, path.read_bytes()))

        return written[0] if self._write_on_request(write) else None

    def save_variant(self, rules: Rules, path: Path) -> bool:
        return self._write_on_request(lambda: write_atomically(path, rules.to_toml()))

    def _write_on_request(self, change: Callable[[], object]) -> bool:
        self._files.failing = False  # the user asked, so a failure is told again
        self.revision += 1
        return self._files.write(change)

    def _seats(self) -> Document[_Seats]:
        """As the file is now, since another window may have begun a game."""
        return Document(self._files, "seats.json", _Seats, SEATS_FORMAT)

    def _keep_seats(self, session: Session) -> None:
        specs = session.players[Side.ATTACKERS], session.players[Side.DEFENDERS]
        if all(spec == without_folders(spec) for spec in specs):
            return
        seats, name = self._seats(), session.name
        if not session.unfinished:
            seats.change(lambda stored: stored.games.pop(name, None))
        elif seats.value.games.get(name) != specs:
            seats.change(lambda stored: stored.games.update({name: specs}))

    def _results(self, rules: Rules) -> list[tuple[str, Result]]:
        games = self._score.value.games.values()
        return [(game.opponent, game.result) for game in games if game.rules == rules.fingerprint]

    def _path_of(self, session: Session) -> Path:
        folder = self.games if session.position.outcome else self._in_progress
        return folder / f"{file_stem(session.name, session.game.rules)}.otg"

    def _write_session(self, session: Session) -> None:
        """A session replaces only what it read or wrote itself. Else it goes on as a new game."""
        old, path = session.saved, self._path_of(session)
        overtaken = old is not None and not _holds(*old)
        if overtaken or (path.exists() and not (old and _holds(path, old.content))):
            session.name, session.saved = new_name(), None
            old, path = None if overtaken else old, self._path_of(session)
            if overtaken:
                self.notices.append("This game was changed in another window. Both are kept.")
        worth_keeping = session.unfinished or session.position.outcome
        if worth_keeping:
            write_records(path, [session.record()])
        session.saved = Saved(path, path.read_bytes()) if worth_keeping else None
        if old and not (worth_keeping and old.path == path):
            old.path.unlink()
