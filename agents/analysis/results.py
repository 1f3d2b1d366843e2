"""What an analysis finds, and its wording in a saved game."""

import copy
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from agents.prover.solver import wins_in
from tafl_env import GameRecord, Move, Side

MARK_NAMES = {"?!": "slip", "?": "mistake", "??": "blunder"}
MARK_LOSSES = {"??": 0.25, "?": 0.15, "?!": 0.08}  # the least chance that such a move gives away
_QUOTED_PLIES = 6
_OWN_COMMENT = re.compile(r"(?:^\?[?!]? )?(.*?) ?\(Attackers \d+%, defenders \d+%[^()]*\)", re.S)


def chance_of(value: float) -> float:
    return (value + 1) / 2


@dataclass(frozen=True)
class Line:
    """A move, and the play that is expected after it."""

    moves: tuple[Move, ...]
    value: float  # twice the chance of the side to move, less one
    winner: Side | None = None  # where a win is proved after the first move
    plies: int | None = None  # then the game ends within so many, that move included

    @property
    def chance(self) -> float:
        """The expected score of the side to move among people, a draw counting half."""
        return chance_of(self.value)

    @property
    def wins_in(self) -> int | None:
        return wins_in(self.plies)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"moves": [str(move) for move in self.moves], "chance": self.chance}


@dataclass(frozen=True)
class MoveReview:
    ply: int  # the number of moves before it
    side: Side
    move: Move
    after: float  # the value for the mover once the move is made
    line: Line  # the best one before it

    @property
    def best(self) -> Move:
        return self.line.moves[0]

    @property
    def value(self) -> float:
        """For the mover, before the move."""
        return self.line.value

    @property
    def chance(self) -> float:
        return self.line.chance

    @property
    def chance_after(self) -> float:
        return chance_of(self.after)

    @property
    def mark(self) -> str:
        loss = 0 if self.move == self.best else self.chance - self.chance_after
        return next((mark for mark, least in MARK_LOSSES.items() if loss >= least), "")

    @property
    def advice(self) -> str:
        """For a marked move: what it was, and what was better."""
        if not self.mark:
            return ""
        line, name = self.line, MARK_NAMES[self.mark].capitalize()
        worth = (
            f"wins in {line.wins_in}" if line.winner is self.side else f"keeps {line.chance:.0%}"
        )
        more = " ".join(map(str, line.moves[1:_QUOTED_PLIES]))
        return f"{name}: {self.best} {worth}{', with ' if more else ''}{more}"

    def to_dict(self) -> dict[str, Any]:
        line = self.line.to_dict()
        return {
            "side": self.side,
            "move": str(self.move),
            "best": str(self.best),
            "value": self.value,
            "after": self.after,
            "mark": self.mark,
            "line": line["moves"],
            "winner": line["winner"],
            "plies": line["plies"],
        }


def annotate(record: GameRecord, reviews: Iterable[MoveReview]) -> GameRecord:
    """A copy with the chances after each move, and the marks. An earlier review's give way."""
    record = copy.copy(record)
    record.comments = dict(record.comments)
    for review in reviews:
        number = review.ply + 1
        if number in record.comments:
            record.comments[number] = _OWN_COMMENT.sub(r"\1", record.comments[number]).strip()
        own = round(100 * review.chance_after)
        attackers = own if review.side is Side.ATTACKERS else 100 - own
        chances = f"Attackers {attackers}%, defenders {100 - attackers}%"
        advice = f". {review.advice}" if review.mark else ""
        record.annotate(number, f"({chances}{advice})", review.mark)
    return record
