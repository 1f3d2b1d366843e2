"""Recorded games: those in a file or in pasted text, and the user's own. Reading them is slow."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from play.state import wording
from play.state.players import HUMAN, lone_human, player_names
from play.state.session import TITLE, Saved
from play.state.store import Store, file_stem, is_notes
from tafl_env import GameRecord, InputError, Rules, Side, read_records
from tafl_env.inputs.files import read_text
from tafl_env.records import Reading, check_records, check_text
from tafl_env.records.files import MAX_RECORD_BYTES

RECORD_SUFFIXES = (".otg", ".pgn", ".csv", ".tsv", ".txt", ".json", ".log")
MAX_GAMES = 5000  # listed at once
_SAMPLE = 20  # the games by which rules are chosen for a file that names none
_GOOD_FIT = 0.9
_OPENING_PLIES = 4
_MOVE = re.compile(r"[a-s][0-9]+(-([a-s][0-9]*)?)?")  # or the start of one
_PHRASE = re.compile(r"(?:attackers|defenders) (?:won|lost)\b|(?:level|rated) [0-9]+\b|\S+")

# Checks each game of a file or a text, with the rules that serve those which name none.
Source = Callable[[Rules | None], Iterator[Reading]]


@dataclass(frozen=True)
class Entry:
    """A game, as a line of a list."""

    record: GameRecord
    label: str
    detail: str
    result: str
    keywords: str  # its moves and its tags
    path: Path | None = None  # the file, if it is in the user's data and holds only this game
    original: bool = True  # whether it is no copy of one of the user's games
    resumes: bool = False  # whether it is the user's own, and was left unfinished
    notes: Saved | None = None  # the file, if it is an analysis


def file_source(path: Path) -> Source:
    """The file is read once, however many rules are tried on it."""

    @cache
    def text() -> str:
        next(check_records(path), None)  # which refuses a file in no known format
        return read_text(path, MAX_RECORD_BYTES)

    return lambda rules: check_text(text(), rules)


def players_of(record: GameRecord) -> dict[Side, str]:
    return {side: record.tags.get(side, "") for side in Side}


def out_of_time(record: GameRecord) -> bool:
    return "time" in record.tags.get("termination", "").lower().split()


def _result(record: GameRecord) -> str:
    if not (outcome := record.result):
        return "Unfinished"
    if not outcome.winner:
        return "Cut off" if outcome.truncated else "Drawn"
    if viewer := lone_human(players_of(record)):
        return "Won" if outcome.winner is viewer else "Lost"
    return f"{outcome.winner.capitalize()} won"


def _pairing(record: GameRecord) -> str:
    players = players_of(record)
    names = player_names(record.tags)
    if viewer := lone_human(players):
        return f"Against {names[viewer.opponent] or 'the computer'}, as the {viewer}"
    if set(players.values()) == {HUMAN} and not any(names.values()):
        return "Against a friend"
    if any(names.values()):
        attackers, defenders = (names[side] for side in Side)
        return f"{attackers or 'The attackers'} against {defenders or 'the defenders'}"
    return "  ".join(map(str, record.moves[:_OPENING_PLIES])) or "No moves"


def _entry(record: GameRecord, prefix: str, *more: str, title: str = "") -> Entry:
    pairing, result = _pairing(record), _result(record)
    facts = (wording.variant_title(record.rules), wording.length(len(record.moves)), *more)
    detail = " · ".join(filter(None, (title and pairing.partition(",")[0], *facts)))
    tags = (text for key, text in record.tags.items() if key not in ("id", "scored", "clock-left"))
    viewer = lone_human(players_of(record))
    own = [f"{viewer} {result}", pairing] if viewer else []
    keywords = " | ".join([" ".join(map(str, record.moves)), *own, *tags])
    return Entry(record, prefix + (title or pairing), detail, result, keywords)


def numbered(number: int, record: GameRecord) -> Entry:
    ratings = [record.tags.get(f"{side}-elo", "") for side in Side]
    rated = "rated {} v {}".format(*ratings) * all(ratings)
    return _entry(record, f"#{number}  ", record.tags.get("date", ""), rated)


def names_no_rules(source: Source) -> bool:
    return not any(reading.record for reading in islice(source(None), _SAMPLE))


def fit(source: Source, rules: Rules) -> float:
    """The share of the first games that go under `rules` as they are written."""
    readings = list(islice(source(rules), _SAMPLE))
    good = [r for r in readings if r.record and not (r.wrong_captures or r.wrong_result)]
    return len(good) / max(len(readings), 1)


def in_doubt(source: Source, rules: Rules) -> bool:
    """Whether to ask for the rules: the games name none, and `rules` do not suit them."""
    return names_no_rules(source) and fit(source, rules) < _GOOD_FIT


def likely_rules(source: Source, name: str, known: Iterable[Rules]) -> list[tuple[Rules, float]]:
    """The variants under which any of the games go, best first. The file's name breaks ties."""
    fits = [(rules, share) for rules in known if (share := fit(source, rules))]
    return sorted(fits, key=lambda pair: (-pair[1], pair[0].name.lower() not in name.lower()))


def listed(source: Source, name: str, rules: Rules) -> tuple[list[Entry], str]:
    """The good games, numbered by their places among all, and a note on any left out."""
    readings = list(islice(source(rules), MAX_GAMES + 1))
    entries = [
        numbered(number, reading.record)
        for number, reading in enumerate(readings[:MAX_GAMES], 1)
        if reading.record
    ]
    errors = [reading.error for reading in readings[:MAX_GAMES] if reading.error]
    if not entries:
        raise InputError(f"{name}, {errors[0]}" if errors else f"{name} holds no games")
    notes = [f"Only the first {MAX_GAMES:,} games are listed."] * (len(readings) > MAX_GAMES)
    if errors:
        notes.append(f"Games left out: {len(errors)}. The first fault is at {errors[0]}")
    return entries, " ".join(notes)


def _own_entry(path: Path, record: GameRecord, alone: bool) -> Entry:
    name = record.tags.get("id", "")
    original = path.stem in (file_stem(name, record.rules), "unfinished")
    began = time.localtime(path.stat().st_mtime)
    with suppress(ValueError):
        began = time.strptime(name[:17], "%Y-%m-%d-%H%M%S")
    date = time.strftime("%d %b %Y, %H:%M", began).lstrip("0")
    practice = record.tags.get("scored") == "no" and lone_human(players_of(record))
    notes = Saved(path, path.read_bytes()) if alone and not original and is_notes(path) else None
    copy = "analysis" if notes else "saved copy"
    kind = copy if not original else "practice" if practice else ""
    left = original and not record.result and {"scored", *Side} <= record.tags.keys()
    entry = _entry(record, "", date, kind, title=record.tags.get(TITLE, ""))
    own = path if alone else None
    return replace(entry, path=own, original=original, resumes=alone and left, notes=notes)


def history(store: Store) -> tuple[list[Entry], str]:
    """The user's own games, the last played first, and a note on any left out."""
    entries, faults, paths = [], [], store.game_files()
    for path in paths[:MAX_GAMES]:
        try:
            records = read_records(path)
            entries += [_own_entry(path, record, len(records) == 1) for record in records]
        except (InputError, OSError) as error:
            faults.append(error)
    notes = [f"Only the last {MAX_GAMES:,} games are listed."] * (len(paths) > MAX_GAMES)
    if faults:
        notes.append(f"Files left out: {len(faults)}. The first is {faults[0]}")
    return entries, " ".join(notes)


def matching(query: str, texts: list[str]) -> list[int]:
    """The places of the lower-case `texts` that hold all of the query, so more words only narrow.

    Its moves must follow each other, and so must such words as "attackers won". A word may be
    begun only. A number must be whole, so that "level 1" is not "level 12", nor a4-a1 a4-a10.
    """

    def pattern(words: list[str]) -> re.Pattern[str]:
        begun = (re.escape(word) + r"(?!\d)" * word[-1].isdigit() for word in words)
        return re.compile(r"(?<![^\W_])" + r"\S*\s+".join(begun))

    terms = _PHRASE.findall(" ".join(query.lower().split()))
    moves = [term for term in terms if _MOVE.fullmatch(term)]
    phrases = [moves, *(term.split() for term in terms if term not in moves)]
    patterns = [pattern(words) for words in phrases if words]
    return [n for n, text in enumerate(texts) if all(p.search(text) for p in patterns)]
