"""What the classic search overlooks when it plays a low level."""

import math

from agents.alphabeta.kernels.state import Search
from tafl_env.kernels.bits import scramble
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import Tables


@inline
def _steps_between(square: int, other: int) -> int:
    return abs(rank_of(square) - rank_of(other)) + abs(file_of(square) - file_of(other))


@kernel
def salience(search: Search, tables: Tables, move: int) -> float:
    """How much a move catches the eye: by chance, and less if it is long or far from the focus."""
    origin, target = origin_of(move), target_of(move)
    away = min(_steps_between(target, search.focus[0]), _steps_between(target, search.focus[1]))
    chance = ((scramble(search.glance + move) >> 11) + 0.5) / (1 << 52)
    return -math.log(chance) * tables.size / (_steps_between(origin, target) + away)


@inline
def overlooks(search: Search, tables: Tables, ply: int, move: int) -> bool:
    """It is twice as careless about the opponent's moves as about its own."""
    limit = search.carelessness
    return limit > 0 and salience(search, tables, move) < limit * (1 + (ply & 1))
