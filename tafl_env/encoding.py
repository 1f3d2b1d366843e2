"""Games as arrays and moves as numbers, as the environments see them."""

import operator
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from tafl_env.core import (
    REASONS,
    SIDES,
    WINNERS,
    Move,
    Outcome,
    Reason,
    Side,
    decode_move,
    encode_move,
)
from tafl_env.errors import IllegalMoveError, InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten
from tafl_env.kernels import encoding, state
from tafl_env.rules import Rules

__all__ = [
    "OutcomeCode",
    "SideCode",
    "action_count",
    "action_mask",
    "action_to_move",
    "move_to_action",
    "observation",
    "observation_shape",
]


class _Code(np.int64):
    """A number, as tensor libraries need in `info`, that prints and compares as its meaning."""

    @property
    def meaning(self) -> object:
        raise NotImplementedError

    def __eq__(self, other: object) -> Any:
        return self.meaning == other if isinstance(other, str | Outcome) else int(self) == other

    def __ne__(self, other: object) -> Any:
        return np.logical_not(self == other)

    def __hash__(self) -> int:
        return int(self)

    def __str__(self) -> str:
        return str(self.meaning)

    def __format__(self, spec: str) -> str:
        return format(int(self), spec) if spec else str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (int(self),)


class SideCode(_Code):
    """0 for the attackers, 1 for the defenders."""

    @property
    def meaning(self) -> Side:
        return SIDES[self]


class OutcomeCode(_Code):
    """3 times the `Reason`'s number from 1, plus 0 if the attackers won, 1 the defenders, or 2."""

    @classmethod
    def of(cls, outcome: Outcome) -> "OutcomeCode":
        return cls(REASONS.index(outcome.reason) * len(WINNERS) + WINNERS.index(outcome.winner))

    @property
    def meaning(self) -> Outcome:
        return Outcome(self.winner, self.reason)

    @property
    def winner(self) -> Side | None:
        return WINNERS[self % len(WINNERS)]

    @property
    def reason(self) -> Reason:
        if reason := REASONS[self // len(WINNERS)]:
            return reason
        raise InputError(f"{int(self)} is no outcome: that game goes on")

    @property
    def truncated(self) -> bool:
        return self.meaning.truncated


def observation_shape(rules: Rules) -> tuple[int, int, int]:
    """Planes, ranks and files."""
    return encoding.PLANES, rules.size, rules.size


def action_count(rules: Rules) -> int:
    """Directions times distances times squares."""
    return len(state.STEPS) * (rules.size - 1) * rules.size**2


def observation(game: Game) -> NDArray[np.float32]:
    """A fresh `[plane, rank, file]` array of values from 0 to 1."""
    planes = np.empty(observation_shape(game.rules), np.float32)
    encoding.write_observation(game._state, game._tables, planes)
    return planes


def action_mask(game: Game) -> NDArray[np.int8]:
    """A fresh array with 1 for each legal action.

    It is all 1 once the game is over, so that a masked softmax still gives numbers.
    """
    mask = np.ones(action_count(game.rules), np.int8)
    if not game.outcome:
        encoding.write_mask(game._state, game._tables, state.new_record(state.MOVE_LIST), mask)
    return mask


def move_to_action(move: Move | str, rules: Rules) -> int:
    """The action of a move along a rank or a file, whether or not it is legal just now."""
    origin, target = move = Move.parse(move) if isinstance(move, str) else move
    if not (origin.fits(rules.size) and target.fits(rules.size)):
        raise IllegalMoveError(f"{move} has no action: it is off the board")
    if (origin.file == target.file) == (origin.rank == target.rank):
        raise IllegalMoveError(f"{move} has no action: a piece moves along a rank or a file")
    return encoding.action_of(encode_move(move), rules.size)


def action_to_move(action: SupportsIndex, rules: Rules) -> Move:
    """The inverse of `move_to_action`. An action that slides off the board is illegal."""
    try:
        number = operator.index(action)
    except TypeError:
        raise InputError(f"an action is one whole number, not {shorten(action)}") from None
    if not 0 <= number < action_count(rules):
        raise InputError(f"actions run from 0 to {action_count(rules) - 1}, not {shorten(number)}")
    code = encoding.move_of(number, rules.size)
    if code == state.NO_MOVE:
        raise IllegalMoveError(f"action {number} is illegal: it slides off the board")
    return decode_move(code)
