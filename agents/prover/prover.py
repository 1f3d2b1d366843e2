"""`Prover`: asks the proof kernel whether one side wins within so many plies."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from agents.prover.kernels.search import prove
from agents.prover.kernels.table import (
    BUCKET,
    FAILED,
    LANES,
    OPEN,
    PROOF_ENTRY,
    PROVING,
    SYMMETRIES,
    ProofTable,
    Proving,
)
from agents.tactics.weights import configure_classic
from tafl_env import Game, InputError, Move, Rules, Side, Square, engine
from tafl_env.core import SIDES, decode_move, encode_move, encode_square
from tafl_env.kernels.play import play_move, unmake_move
from tafl_env.kernels.state import (
    NO_MOVE,
    ONGOING,
    PLY_LIMIT,
    SQUARES,
    Position,
    copy_record,
    new_record,
)
from tafl_env.rules.symmetry import symmetries_of, transform_square

UNLIMITED = 2**62
_SLICE = 250_000  # nodes between two looks at the clock
_CACHE_LINE = 64


@dataclass(frozen=True)
class Answer:
    """Neither `won` nor `failed` means that the search ran out."""

    plies: int  # `FAILED`, `OPEN`, or the plies within which the side wins
    move: Move | None  # the winning move, the longest defence, or the defence that holds
    cost: float  # where it ran out, the nodes that it expects a proof still to take

    @property
    def won(self) -> bool:
        return self.plies >= 0

    @property
    def failed(self) -> bool:
        return self.plies == FAILED


@lru_cache(maxsize=8)
def piece_keys(rules: Rules) -> Any:
    """`[piece, square, lane]`. The lanes of a symmetry that the rules lack hold another's keys.

    The explorer's shipped counts are filed under these, so a change must make them again.
    """
    keys = np.random.PCG64(0).random_raw((4, SQUARES, 2)).view(np.int64)
    lanes, symmetries = np.zeros((4, SQUARES, LANES), np.int64), symmetries_of(rules)
    for lane, place in product(range(SYMMETRIES), product(range(rules.size), repeat=2)):
        square = Square(*place)
        image = transform_square(square, symmetries[lane % len(symmetries)], rules.size)
        lanes[:, encode_square(square), lane::SYMMETRIES] = keys[:, encode_square(image)]
    return lanes


def _earlier_keys(position: Position) -> list[int]:
    """Of the positions before this one, since the last capture."""
    ply = position["ply"]
    return list(position["history"]["key"][ply - position["quiet"] : ply].tolist())


class Prover:
    """The kernel and its table. `aim` sets a position and a side, and the rest asks about them."""

    def __init__(self, rules: Rules, megabytes: int) -> None:
        self.rules = rules
        self.should_stop: Callable[[], bool] = lambda: False
        self._ruled = engine.tables_of(rules)
        self._unruled = copy_record(self._ruled)
        self._unruled["repetition_count"] = 0
        self._proving = new_record(PROVING)
        self._proving["piece_keys"] = piece_keys(rules)
        configure_classic(self._proving["classic"], rules)
        size = (megabytes << 20) // (BUCKET * PROOF_ENTRY.itemsize) * BUCKET * PROOF_ENTRY.itemsize
        try:
            memory = np.zeros(size + _CACHE_LINE, np.uint8)
        except MemoryError:
            raise InputError(
                f"{megabytes:,} megabytes are not free; take a smaller table"
            ) from None
        self._memory = memory[-memory.ctypes.data % _CACHE_LINE :][:size]
        self._table = self._memory.view(PROOF_ENTRY)
        self._cleared_at = 0
        self.aim(Game(rules), rules.first)
        self.ask(1)  # compiles, before any clock runs

    @property
    def nodes(self) -> int:
        """How many positions it has visited, in all."""
        return int(self._proving["nodes"])

    def repetition_favours(self, side: Side) -> bool:
        return SIDES.index(side) in self._ruled["repetition_winner"]

    def make_room(self) -> None:
        """Empty the table if earlier questions may have filled it."""
        if self.nodes - self._cleared_at > 8 * len(self._table):
            self._memory[:] = 0
            self._cleared_at = self.nodes

    def aim(self, game: Game, side: Side, by_repetition: bool = True) -> None:
        """Without `by_repetition`, wins by repetition are missed and the others come sooner."""
        proving = self._proving
        self._position = engine.position_of(game)
        historic = by_repetition and self.repetition_favours(side)
        self._tables = self._ruled if historic else self._unruled
        brink = self._ruled["repetition_count"] - 1
        counts = Counter(_earlier_keys(self._position))
        barred = [] if historic else sorted(key for key in counts if 0 < brink <= counts[key])
        proving["prover"], proving["historic"] = SIDES.index(side), historic
        proving["root_ply"], proving["barred_count"] = game.ply, len(barred)
        proving["barred"][: len(barred)] = barred
        proving["barred_key"] = hash(tuple(barred))

    def ask(self, plies: int, nodes: int = UNLIMITED, without: Move | None = None) -> Answer:
        """Whether the side wins within `plies`, if need be `without` one first move."""
        return self._ask(self._position, plies, nodes, self.should_stop, without)

    def lend(self) -> tuple[Proving, ProofTable]:
        """What a kernel needs to ask `advise` about the positions that follow the one aimed at."""
        self._proving["excluded"], self._proving["max_nodes"] = NO_MOVE, UNLIMITED
        return self._proving, self._table

    def line(self, plies: int, shortest: bool) -> tuple[Move, ...]:
        """A line to the end of a proved win. If no win is quicker, it has `plies` moves."""
        position = copy_record(self._position)
        moves: list[Move] = []
        while position["ending"] == ONGOING:
            defends = position["turn"] != self._proving["prover"]
            answer = self._ask(position, plies)
            if shortest and defends and plies > 1:
                answer = self._ask(position, plies - 1)  # what holds out against that
            assert answer.move is not None
            plies = (plies if shortest else answer.plies) - 1
            moves.append(answer.move)
            play_move(position, self._tables, encode_move(answer.move))
            earlier = _earlier_keys(position)[::-1][: len(moves)]
            if not self._proving["historic"] and position["key"] in earlier:
                # The proof is a longer one than need be, and the rules may not allow its detour.
                for _ in range(earlier.index(position["key"]) + 1):
                    unmake_move(position, self._tables)
                    moves.pop()
        return tuple(moves)

    def _ask(
        self,
        position: Position,
        plies: int,
        nodes: int = UNLIMITED,
        should_stop: Callable[[], bool] = lambda: False,
        without: Move | None = None,
    ) -> Answer:
        proving, last = self._proving, self.nodes + nodes
        plies = min(plies, PLY_LIMIT - int(position["ply"]))
        proving["excluded"] = encode_move(without) if without else NO_MOVE
        answer = OPEN
        while answer == OPEN and self.nodes < last and not should_stop():
            proving["max_nodes"] = min(self.nodes + _SLICE, last)
            answer = prove(proving, self._table, position, self._tables, plies)
        code = int(proving["best_move"])
        move = decode_move(code) if answer != OPEN and code else None
        return Answer(answer, move, float(proving["cost"]))
