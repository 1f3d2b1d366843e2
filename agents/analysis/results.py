"""What an analysis finds, and its wording in a saved game."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from agents.analysis.habits import Habits
from agents.prover.solver import wins_in
from tafl_env import GameRecord, InputError, Move, Side
from tafl_env.records.remarks import MARK_NAMES, Remarks

MARK_LOSSES = {"??": 0.25, "?": 0.15, "?!": 0.08}  # the least chance that such a move gives away
_QUOTED_PLIES = 6
_UNSIGNED_NOTE = re.compile(r"\((?=Attackers \d{1,3}%, defenders \d{1,3}%(?:\. [^()]*+)?\)\Z)")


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
    line: Line  # the best one before it. A proof in it holds for the position, whatever is played
    unrated_loss: float | None = None  # if ratings moved the chances, the mark still goes by this
    habits: Habits | None = None  # of a marked move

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
        loss = self.chance - self.chance_after if self.unrated_loss is None else self.unrated_loss
        loss = 0 if self.move == self.best else loss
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

    @property
    def insight(self) -> str:
        """For a marked move: whether it was a natural one, and the better one hard to find."""
        return self.habits.remark(self.best) if self.habits and self.mark else ""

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
            "habits": self.habits and vars(self.habits),
            "insight": self.insight,
        }


def _signed(record: GameRecord) -> dict[int, str]:
    """The comments. Some saved reviews lack the word "Review", but have a note on every move."""
    plies = range(1, len(record.moves) + 1)
    notes = {ply: _UNSIGNED_NOTE.subn("(Review: ", record.comments.get(ply, "")) for ply in plies}
    reviewed = len(notes) > 1 and all(found for _, found in notes.values())
    return record.comments | {ply: text for ply, (text, _) in notes.items() if reviewed}


def annotate(record: GameRecord, reviews: Iterable[MoveReview]) -> GameRecord:
    """A copy with a note on each move, in place of an earlier review's. All else stays."""
    comments = _signed(record)
    for review in reviews:
        number = review.ply + 1
        if record.moves[review.ply : number] != [review.move]:
            raise InputError(f"the review is of another game: move {number} is not {review.move}")
        own = round(100 * review.chance_after)
        attackers = own if review.side is Side.ATTACKERS else 100 - own
        chances = f"Attackers {attackers}%, defenders {100 - attackers}%"
        note = ". ".join(filter(None, (chances, review.advice, review.insight)))
        comments[number] = str(Remarks.parse(comments.get(number, ""))._replace(note=note))
    return replace(record, comments=comments)
