"""People's games, and the one way in which they are split."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import TypeAlias

from agents.human.sight import book_salt
from tafl_env import Move, Rules, engine
from tafl_env.core import decode_move, encode_move
from tafl_env.kernels.board import origin_of
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import NOBODY, ONGOING, Position

NEWCOMER_ELO = 1500  # for a player with too few games for a rating
_SCORES = {"White": 1.0, "Draw": 0.5, "Black": 0.0}
_TEST_EVERY = 10
_CORE_FAMILIES = 5


@dataclass(frozen=True, eq=False)
class Played:
    variant: str
    rules: Rules
    number: int  # in its file
    moves: tuple[int, ...]
    score: float | None  # the defenders'
    ratings: tuple[int | None, int | None]  # by side
    on_time: bool

    @property
    def for_test(self) -> bool:
        """Nothing is ever fitted to these."""
        return self.number % _TEST_EVERY == 0

    def elo(self, side: int) -> int:
        return self.ratings[side] or NEWCOMER_ELO

    def replay(self) -> Iterator[tuple[Position, int]]:
        """Each position and its move. People play on past repetitions and the quiet limit."""
        position, tables = engine.start_of(self.rules), engine.tables_of(self.rules)
        for move in self.moves:
            position["ending"], position["winner"] = ONGOING, NOBODY
            yield position, move
            play_move(position, tables, move)


Site: TypeAlias = dict[str, list[Played]]


@cache
def _code(word: str) -> int:
    return encode_move(Move.parse(word))


def _king_strides(game: Played) -> bool:
    """Whether he ever moves more than one square."""
    moves = (
        decode_move(move) for position, move in game.replay() if position["king"] == origin_of(move)
    )
    return any(abs(a.file - b.file) + abs(a.rank - b.rank) > 1 for a, b in moves)


def read_games(path: Path) -> list[Played]:
    """A file beside its variant's file, or else one without a header, named after a variant."""
    with path.open(newline="") as file:
        if path.with_suffix(".toml").exists():
            rules, rows = Rules.load(path.with_suffix(".toml")), list(csv.DictReader(file))
        else:
            rules = Rules.load(path.stem)
            rows = [{"moves": row[0], "winner": row[-1]} for row in csv.reader(file)]
    games = []
    for number, row in enumerate(rows):
        words = row["moves"].split()
        moves = tuple(_code(word) for word in words if "-" in word)
        first, second = (int(row.get(f"{s}_elo") or 0) or None for s in ("attackers", "defenders"))
        score, on_time = _SCORES.get(row["winner"]), "timeout" in words
        games.append(Played(path.stem, rules, number, moves, score, (first, second), on_time))
    if any(map(_king_strides, games)):
        return games
    slow = rules.replace(king_range=1)  # a variant's file may miss this, since the games replay
    return [replace(game, rules=slow) for game in games]


def read_site(folder: Path) -> Site:
    """The games of each variant that `index.csv` lists, the most played first."""
    with (folder / "index.csv").open(newline="") as file:
        names = [row["name"] for row in csv.DictReader(file)]
    return {name: read_games(folder / f"{name}.csv") for name in names}


def families_of(site: Site) -> list[list[str]]:
    """The variants that share their openings, and so are only ever left out together."""
    families: dict[tuple[str, int], list[str]] = {}
    for name, games in site.items():
        families.setdefault((games[0].rules.layout, book_salt(games[0].rules)), []).append(name)
    return list(families.values())


def core_of(site: Site) -> list[str]:
    """The most played families. The core model learns from these alone."""
    return [name for family in families_of(site)[:_CORE_FAMILIES] for name in family]


def evenly(games: Sequence[Played], positions: int) -> list[Played]:
    """Random games with about so many positions, and as many of each variant as can be."""
    taken: dict[str, int] = {}
    ranked = []
    for game in Random(0).sample(games, len(games)):
        taken[game.variant] = taken.get(game.variant, 0) + len(game.moves)
        ranked.append((taken[game.variant], game))
    chosen = []
    for _, game in sorted(ranked, key=lambda pair: pair[0]):
        if (positions := positions - len(game.moves)) < 0:
            break
        chosen.append(game)
    return Random(0).sample(chosen, len(chosen))
