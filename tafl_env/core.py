"""The words of the game: sides, pieces, squares, moves and outcomes."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

from tafl_env.errors import InputError, NotationError
from tafl_env.inputs.settings import shorten
from tafl_env.kernels.state import MAX_SIZE, MOVE_SHIFT, SQUARE_MASK, STRIDE


class Side(StrEnum):
    ATTACKERS = "attackers"
    DEFENDERS = "defenders"

    @property
    def opponent(self) -> "Side":
        return Side.DEFENDERS if self is Side.ATTACKERS else Side.ATTACKERS

    @classmethod
    def _missing_(cls, value: object) -> "Side":
        for side in cls:
            if str(value).strip().lower() in (side.value, side.value[:-1]):
                return side
        raise InputError(f"a side is 'attackers' or 'defenders', not {shorten(value)}")


SIDES = tuple(Side)  # indexed by the kernels' side codes
WINNERS = (*SIDES, None)


class Piece(IntEnum):
    """What stands on a square. The values are those in `Game.board`."""

    EMPTY = 0
    ATTACKER = 1
    DEFENDER = 2
    KING = 3


class Reason(StrEnum):
    """Why a game ended. The first ten are in the order of the kernels' ending codes."""

    KING_ESCAPED = "king escaped"
    KING_CAPTURED = "king captured"
    FEW_ATTACKERS = "too few attackers"
    LONE_KING = "lone king"
    EXIT_FORT = "exit fort"
    ENCIRCLEMENT = "encirclement"
    REPETITION = "repetition"
    NO_LEGAL_MOVE = "no legal move"
    QUIET_LIMIT = "quiet limit"
    PLY_LIMIT = "ply limit"
    RESIGNATION = "resignation"
    AGREEMENT = "agreement"
    FORFEIT = "forfeit"


REASONS = (None, *Reason)  # indexed by the kernels' ending codes


@dataclass(frozen=True)
class Outcome:
    winner: Side | None
    reason: Reason

    @property
    def truncated(self) -> bool:
        """Whether the engine's ply limit cut the game off. That is no draw by rule."""
        return self.reason is Reason.PLY_LIMIT

    def __str__(self) -> str:
        result = "cut off" if self.truncated else f"{self.winner} win" if self.winner else "draw"
        return f"{result} ({self.reason})"


_SQUARE = "[a-z][0-9]{1,2}"
# Also OpenTafl's full form, with a piece letter, captures and a closing sign: "Ke5-e1xd1/f1-".
_MOVE = re.compile(
    rf"[kt]?({_SQUARE}) ?[-\u2013 ]? ?({_SQUARE})(?:x[kt]?{_SQUARE}(?:[x/][kt]?{_SQUARE})*)?"
    r"(?:\+\+?|--?)?[!?]{0,2}"
)


class Square(NamedTuple):
    """A square, counted from 0: `Square(file=0, rank=0)` is a1, at the bottom left."""

    file: int
    rank: int

    @classmethod
    def parse(cls, text: str) -> "Square":
        name = text.strip().lower()
        if re.fullmatch(_SQUARE, name):
            square = cls(ord(name[0]) - ord("a"), int(name[1:]) - 1)
            if square.rank >= 0:
                return square
        raise NotationError(f"{shorten(text)} is not a square; write it like e5")

    def fits(self, size: int = MAX_SIZE) -> bool:
        return 0 <= self.file < size and 0 <= self.rank < size

    def __str__(self) -> str:
        return f"{chr(ord('a') + self.file)}{self.rank + 1}"


class Move(NamedTuple):
    origin: Square
    target: Square

    @classmethod
    def parse(cls, text: str) -> "Move":
        """Read "d1-d3". Captures and signs after the move are allowed, and not checked."""
        match = _MOVE.fullmatch(text.strip().lower())
        if not match:
            raise NotationError(f"{shorten(text)} is not a move; write it like d1-d3")
        return cls(Square.parse(match[1]), Square.parse(match[2]))

    def __str__(self) -> str:
        return f"{self.origin}-{self.target}"


def encode_square(square: Square) -> int:
    return int((square.rank + 1) * STRIDE + square.file + 1)


def decode_square(code: int) -> Square:
    return Square(code % STRIDE - 1, code // STRIDE - 1)


def encode_move(move: Move) -> int:
    return encode_square(move.origin) | encode_square(move.target) << MOVE_SHIFT


def decode_move(code: int) -> Move:
    return Move(decode_square(code & SQUARE_MASK), decode_square(code >> MOVE_SHIFT))
