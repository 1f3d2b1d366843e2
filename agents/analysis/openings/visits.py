"""The table that an explorer looks in: a row for each game's first visit to each position."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from agents.analysis.openings.kernels import keys_along
from agents.prover.prover import piece_keys
from tafl_env import Game, GameRecord, IllegalMoveError, Move, Rules, Side, engine
from tafl_env.core import encode_move
from tafl_env.kernels.state import NO_MOVE

# Sorted by `key`. Where games are only counted, a row stands for several and names none.
Visits: TypeAlias = Any
VISIT = np.dtype(
    [
        ("key", "i8"),
        ("next", "i4"),  # the low half of the key after `move`, which tells the moves apart
        ("move", "i4"),  # as it was played, or `NO_MOVE` at the end of the game
        ("halves", "i1"),  # the defenders' half points, or `UNFINISHED`
        ("count", "i4"),
        ("game", "i4"),
        ("ply", "i2"),
    ]
)
UNFINISHED = -1
_HALVES = {Side.ATTACKERS: 0, None: 1, Side.DEFENDERS: 2}


@lru_cache(maxsize=1 << 14)
def _code_of(move: Move) -> int:
    return encode_move(move) if move.origin.fits() and move.target.fits() else NO_MOVE


def _visits_of(rules: Rules, number: int, record: GameRecord) -> Visits:
    moves = np.array([*map(_code_of, record.moves)], np.int64)
    keys = np.zeros(len(moves) + 1, np.int64)
    start = None if record.position == rules.layout else record.position  # None is not parsed
    position = engine.position_of(Game(rules, start, record.turn))
    if not keys_along(position, engine.tables_of(rules), piece_keys(rules), moves, keys):
        raise IllegalMoveError(f"move {position['ply'] + 1} of game {number + 1} is illegal")
    rows, result = np.zeros(len(keys), VISIT), record.result
    rows["key"], rows["ply"], rows["game"], rows["count"] = keys, np.arange(len(keys)), number, 1
    rows["next"][:-1], rows["move"][:-1] = keys[1:], moves
    rows["halves"] = _HALVES[result.winner] if result and not result.truncated else UNFINISHED
    return rows


def visits_in(rules: Rules, games: Iterable[tuple[int, GameRecord]]) -> Visits:
    """The table of numbered games. `rules` must let each be played to its end."""
    table = np.frombuffer(b"".join(_visits_of(rules, *game).tobytes() for game in games), VISIT)
    table = table.take(np.argsort(table["key"], kind="stable"))
    again = np.zeros(len(table), bool)
    again[1:] = (np.diff(table["key"]) == 0) & (np.diff(table["game"]) == 0)
    return table.compress(~again)


def score_of(rows: Visits) -> float | None:
    """The defenders' share of the finished games, a draw counting half."""
    rows = rows.compress(rows["halves"] != UNFINISHED)
    return float(np.average(rows["halves"] / 2, weights=rows["count"])) if len(rows) else None
