"""The tafl rules engine and its reinforcement-learning environments."""

from tafl_env.core import Move, Outcome, Piece, Reason, Side, Square
from tafl_env.errors import IllegalMoveError, InputError, NotationError, RulesError
from tafl_env.game import Game
from tafl_env.rules import Rules, variant_names

__all__ = [
    "Game",
    "IllegalMoveError",
    "InputError",
    "Move",
    "NotationError",
    "Outcome",
    "Piece",
    "Reason",
    "Rules",
    "RulesError",
    "Side",
    "Square",
    "variant_names",
]
