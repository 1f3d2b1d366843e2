"""The tafl rules engine and its reinforcement-learning environments."""

from tafl_env.core import Move, Outcome, Piece, Reason, Side, Square
from tafl_env.envs.opponents import BatchedPolicy, OpponentPool
from tafl_env.envs.registration import aec_env, sb3_env
from tafl_env.errors import IllegalMoveError, InputError, NotationError, RulesError
from tafl_env.game import Game
from tafl_env.records import GameRecord, append_records, read_records, write_records
from tafl_env.rules import Rules, variant_names
from tafl_env.states import States

__all__ = [
    "BatchedPolicy",
    "Game",
    "GameRecord",
    "IllegalMoveError",
    "InputError",
    "Move",
    "NotationError",
    "OpponentPool",
    "Outcome",
    "Piece",
    "Reason",
    "Rules",
    "RulesError",
    "Side",
    "Square",
    "States",
    "aec_env",
    "append_records",
    "read_records",
    "sb3_env",
    "variant_names",
    "write_records",
]
