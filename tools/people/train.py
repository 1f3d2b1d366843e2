"""Trains the human model: `python -m tools.people.train FOLDER CORE`.

It first learns the most played variants alone, and is saved as CORE, so that the others can test
it. Then it goes on with all of them, and is saved as the shipped model.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from agents.human.kernels.book import BOOK_PLIES, FEWEST_GAMES, mirror_keys, move_key
from agents.human.kernels.state import MIND, SHORTLIST
from agents.human.network import Shortlists
from agents.human.sight import Sight
from agents.human.weights import SHIPPED_WEIGHTS, write_arrays
from agents.networks.family import Arrays
from tafl_env.kernels.state import Position
from tools.people.games import Played, core_of, evenly, read_site
from tools.people.learning import Optimiser, new_glance, new_study, step_glance, study_gradients

CREDIT = "Games played at aagenielsen.dk, collected by NeuroTafl/OpenTafl-Python"
_GLANCE_POSITIONS, _CORE_POSITIONS, _LATER_POSITIONS = 300_000, 370_000, 560_000
_EPOCHS, _DECAY = 2, 0.3
_GLANCE_RATE, _CORE_RATE, _LATER_RATE = 0.006, 0.008, 0.005
_GLANCE_BATCH, _STUDY_BATCH = 64, 256
_GAMES_AT_ONCE = 400  # whose positions are shuffled together for the glance
_WARM_UP = 0.02
_BOOKLESS_EVERY = 7  # so many games have one that is seen as a new variant's would be
_sight_of = cache(Sight)


class Studied(NamedTuple):
    shortlists: Shortlists
    played: Any  # the place of the person's move, or `SHORTLIST` if it has none

    def pick(self, rows: Any) -> "Studied":
        return Studied(Shortlists(*(part[rows] for part in self.shortlists)), self.played[rows])


def _book_keys(game: Played) -> set[int]:
    sight, keys = _sight_of(game.rules), set()
    for position, move in islice(game.replay(), BOOK_PLIES):
        mirror_keys(sight.mind, position, sight.tables)
        keys.add(move_key(sight.mind, position, sight.tables, move))
    return keys


def make_book(games: Iterable[Played]) -> Any:
    counts = Counter(key for game in games for key in _book_keys(game))
    entries = sorted(entry for entry in counts.items() if entry[1] >= FEWEST_GAMES)
    return np.array(entries, np.uint32).reshape(-1, 2).T.copy()


def _glances(games: Iterable[Played], weights: Arrays) -> Iterator[tuple[Played, Position, int]]:
    """Glance at each position of games of the book, and give the index of its move.

    Meanwhile a game is taken out of the book, or its own moves would give themselves away.
    """
    (keys, counts), bookless = weights["book"], {"book": make_book([])}
    for game in games:
        sight, own = _sight_of(game.rules), np.array(list(_book_keys(game)), np.uint32)
        places = np.searchsorted(keys, own).clip(max=len(keys) - 1)
        places, legal = places[keys[places] == own], sight.mind["legal"]["moves"]
        known = weights if game.number % _BOOKLESS_EVERY else bookless
        counts[places] -= 1
        for position, move in game.replay():
            yield game, position, int((legal[: sight.glance(position, known)] == move).argmax())
        counts[places] += 1


def _rate(highest: float, done: float) -> float:
    return highest * min(done / _WARM_UP + 0.05, 1 - done)


def train_glance(games: Sequence[Played], weights: Arrays, random: np.random.Generator) -> None:
    weights |= new_glance(random)
    optimiser, done = Optimiser(weights, "glance_table"), 0.0
    total = sum(len(game.moves) for game in games)
    for start in tqdm(range(0, len(games), _GAMES_AT_ONCE), "glance", disable=None):
        lists, played = [], []
        for game, _, index in _glances(games[start : start + _GAMES_AT_ONCE], weights):
            mind = _sight_of(game.rules).mind
            lists.append(mind["glances"][: mind["legal"]["count"]].copy())
            played.append(index)
        moves, order = np.array(played), random.permutation(len(played))
        for rows in np.array_split(order, len(order) // _GLANCE_BATCH + 1):
            batch, rate = [lists[row] for row in rows], _rate(_GLANCE_RATE, done / total)
            counts = np.array([len(part) for part in batch])
            step_glance(optimiser, np.concatenate(batch), counts, moves[rows], rate)
            done += len(rows)


def study_games(games: Sequence[Played], weights: Arrays) -> Studied:
    total = sum(len(game.moves) for game in games)
    studies, numbers = (np.zeros(total, MIND[name]) for name in ("studies", "numbers"))
    first = np.full((total, SHORTLIST), -np.inf, np.float32)
    elo, played = np.zeros(total, np.float32), np.zeros(total, np.int64)
    seen = tqdm(_glances(games, weights), "shortlists", total, disable=None)
    for row, (game, position, index) in enumerate(seen):
        sight = _sight_of(game.rules)
        count, mind = sight.study(position, weights), sight.mind
        chosen = mind["chosen"][:count]
        studies[row, :count], numbers[row, :count] = (
            mind["studies"][:count],
            mind["numbers"][:count],
        )
        first[row, :count], elo[row] = mind["first"][chosen], game.elo(position["turn"])
        played[row] = places.index(index) if index in (places := chosen.tolist()) else SHORTLIST
    return Studied(Shortlists(studies, numbers, first, elo), played)


def train_study(data: Studied, weights: Arrays, random: np.random.Generator, rate: float) -> None:
    optimiser = Optimiser(weights, "table", _DECAY)
    order = np.concatenate([random.permutation(len(data.played)) for _ in range(_EPOCHS)])
    for start in tqdm(range(0, len(order), _STUDY_BATCH), "study", disable=None):
        batch, played = data.pick(order[start : start + _STUDY_BATCH])
        dense, slopes = study_gradients(weights, batch, played)
        lists = batch.studies.reshape(len(slopes), -1)
        optimiser.step(dense, lists, slopes, _rate(rate, start / len(order)))


def save(path: Path, weights: Arrays, games: Iterable[Played]) -> None:
    write_arrays(path, weights, {"credit": CREDIT, "variants": sorted({g.variant for g in games})})


def train(folder: Path, core_path: Path, out: Path, scale: float = 1.0) -> None:
    """On the games that are not for the test. `scale` multiplies the positions."""
    site, random = read_site(folder), np.random.default_rng(0)
    games = [game for games in site.values() for game in games if not game.for_test]
    core = [game for name in core_of(site) for game in site[name] if not game.for_test]
    weights = {"book": make_book(core), **new_study(random)}
    train_glance(evenly(core, int(scale * _GLANCE_POSITIONS)), weights, random)
    for path, known, positions, rate in (
        (core_path, core, _CORE_POSITIONS, _CORE_RATE),
        (out, games, _LATER_POSITIONS, _LATER_RATE),
    ):
        weights["book"] = make_book(known)
        data = study_games(evenly(known, int(scale * positions)), weights)
        train_study(data, weights, random, rate)
        save(path, weights, known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the games, with their index.csv")
    parser.add_argument("core_path", type=Path, metavar="core")
    parser.add_argument("--out", type=Path, default=SHIPPED_WEIGHTS)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the positions")
    train(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
