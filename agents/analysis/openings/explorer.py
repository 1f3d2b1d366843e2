"""`Explorer`: asks a table of games about a position. It may serve several threads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from agents.analysis.openings.counts import counts_for
from agents.analysis.openings.kernels import mirror_key
from agents.analysis.openings.visits import Visits, score_of, visits_in
from agents.prover.prover import piece_keys
from tafl_env import Game, GameRecord, InputError, Move, Rules, engine
from tafl_env.core import encode_move
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.records import without_limits


@dataclass(frozen=True)
class Continuation:
    move: Move  # it stands for all that lead to a mirror image of the same position
    games: int
    defenders_score: float | None  # None if none of them was finished


@dataclass(frozen=True)
class Exploration:
    games: int  # those that reached the position or a mirror image, by any road
    defenders_score: float | None
    moves: list[Continuation]  # the most played first
    visits: Visits = field(repr=False, compare=False)

    @cached_property
    def reached(self) -> list[tuple[int, int]]:
        """Each game's index among the records, and its ply here. The shipped counts name none.

        It is made on demand, since so many tuples set off the garbage collector.
        """
        return list(self.visits[["game", "ply"]].tolist())

    def to_dict(self) -> dict[str, Any]:
        moves = [vars(each) | {"move": str(each.move)} for each in self.moves]
        return {"games": self.games, "defenders_score": self.defenders_score, "moves": moves}


class Explorer:
    """Get one from `from_records` or `shipped`. Only the shipped counts have a `credit`."""

    def __init__(self, rules: Rules, visits: Visits, credit: str = "") -> None:
        self.rules, self.visits, self.credit = rules, visits, credit
        self._keys = np.ascontiguousarray(visits["key"])

    @staticmethod
    def suits(rules: Rules, record: GameRecord | Game) -> bool:
        """Whether it is a game of this variant, if perhaps one that went on past a repetition."""
        return without_limits(record.rules) == without_limits(rules)

    @classmethod
    def from_records(cls, rules: Rules | str, records: Iterable[GameRecord]) -> Self:
        """For the main lines of these games. Those of other variants are passed over."""
        rules = Rules.load(rules)
        games = (game for game in enumerate(records) if cls.suits(rules, game[1]))
        return cls(rules, visits_in(without_limits(rules), games))

    @classmethod
    def shipped(cls, rules: Rules | str) -> Self | None:
        """For the openings that people play, if there are counts for this variant."""
        counts = counts_for(rules := Rules.load(rules))
        return cls(rules, counts.visits(), counts.credit(rules)) if counts else None

    def ask(self, game: Game) -> Exploration:
        """What was played where `game` stands. Of a game's visits, the first counts."""
        if not self.suits(self.rules, game):
            raise InputError(f"this explorer was made for {self.rules!r}, not {game.rules!r}")
        rules = without_limits(self.rules)
        game, tables = Game(rules, game.position, game.turn), engine.tables_of(rules)
        position, keys = engine.position_of(game), piece_keys(rules)
        key = mirror_key(position, tables, keys)
        rows = self.visits[self._keys.searchsorted(key) : self._keys.searchsorted(key, "right")]
        twins = defaultdict(list)
        for move in sorted(game.legal_moves()) if len(rows) else ():
            play_move(position, tables, encode_move(move))
            twins[np.int64(mirror_key(position, tables, keys)).astype(np.int32)].append(move)
            unmake_move(position, tables)
        moves = [
            _continuation(twins[after], rows.compress(rows["next"] == after))
            for after in np.unique(rows["next"])
            if after in twins
        ]
        moves.sort(key=lambda each: (-each.games, each.move))
        named = rows[:0] if self.credit else rows
        return Exploration(int(rows["count"].sum()), score_of(rows), moves, named)


def _continuation(twins: list[Move], rows: Visits) -> Continuation:
    """Of moves that mirror each other, it names the one that the games most often have."""
    move = max(twins, key=lambda move: rows["count"][rows["move"] == encode_move(move)].sum())
    return Continuation(move, int(rows["count"].sum()), score_of(rows))
