"""Games that start part of the way through another game: one of the run's own, or of a file."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tafl_env import Game, InputError, Outcome, Reason, Rules, engine
from tafl_env.core import encode_move
from tafl_env.kernels.movegen import is_legal
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.kernels.state import Position
from tafl_env.records import GameRecord, check_records
from training.selfplay.settings import SelfPlaySettings

_USES = 3  # of one of the run's own games
_KEPT = 300  # restarts in store, for each way to end
_ENOUGH = 200  # of a file's games; an ending with fewer gets less than an equal share
_MEAN_PLIES_BACK = 25  # from the end of a game
_LEAST_PLIES_BACK = 4
_UNTELLING = (Reason.PLY_LIMIT, Reason.QUIET_LIMIT)


@dataclass(frozen=True)
class Line:
    """The first moves of a game, as codes."""

    start: str
    moves: Sequence[int]

    def position(self, rules: Rules, most: int) -> Position:
        """After as many of them as are legal and leave the game open, up to `most`."""
        position, tables = engine.position_of(Game(rules, self.start)), engine.tables_of(rules)
        for move in self.moves[:most]:
            if not is_legal(position, tables, move):
                break
            play_move(position, tables, move)
            if position["ending"]:
                unmake_move(position, tables)
                break
        return position


class Finished(Protocol):
    @property
    def start(self) -> str: ...
    @property
    def moves(self) -> np.ndarray[tuple[int, ...], np.dtype[np.int32]]: ...
    @property
    def outcome(self) -> Outcome: ...
    @property
    def variant(self) -> int: ...
    @property
    def restarted(self) -> bool: ...


def _read_starts(path: str, rules: Rules) -> list[list[GameRecord]]:
    """A file's games, by the way that they end."""
    by_ending = defaultdict(list)
    for record in (reading.record for reading in check_records(path, rules)):
        if (
            record
            and record.moves
            and (record.rules.size, record.turn) == (rules.size, rules.first)
        ):
            by_ending[record.result and record.result.reason].append(record)
    if not by_ending:
        raise InputError(f"selfplay.starts: {path} holds no legal game of {rules.name}")
    return list(by_ending.values())


class Restarts:
    """Each way to end gets an equal share of them, so the rare ways are seen far more often."""

    def __init__(self, rules: Rules, settings: SelfPlaySettings) -> None:
        self._settings = settings
        self._given = _read_starts(settings.starts, rules) if settings.starts else []
        self._own: dict[int, dict[Reason, deque[Finished]]] = defaultdict(dict)

    def note(self, games: Iterable[Finished]) -> None:
        for game in games if self._settings.restart_share else ():
            if game.start and not game.restarted and game.outcome.reason not in _UNTELLING:
                store = self._own[game.variant].setdefault(game.outcome.reason, deque(maxlen=_KEPT))
                store.extend([game] * _USES)

    def draw(self, variant: int, random: np.random.Generator) -> Line | None:
        """Where a game of this variant starts, or None for the beginning."""
        settings, chance = self._settings, random.random()
        back = _LEAST_PLIES_BACK + int(random.exponential(_MEAN_PLIES_BACK))
        stores = list(filter(None, [*self._own[variant].values()]))  # another thread may add one
        if chance < settings.restart_share and stores:
            game = stores[random.integers(len(stores))].popleft()
            return Line(game.start, game.moves[:-back].tolist())
        if 1 - chance < settings.starts_share and self._given and not variant:
            shares = np.array([min(len(games), _ENOUGH) for games in self._given])
            games = self._given[random.choice(len(shares), p=shares / shares.sum())]
            record = games[random.integers(len(games))]
            moves = record.moves[: max(len(record.moves) - back, 1)]
            return Line(str(record.position), [encode_move(move) for move in moves])
        return None
