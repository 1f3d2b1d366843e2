"""Plays a whole game's moves in one call."""

from typing import Any

from tafl_env.kernels.jit import kernel
from tafl_env.kernels.movegen import is_legal
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import EMPTY, MOVE_SHIFT, ONGOING, Position, Tables


@kernel
def play_moves(position: Position, tables: Tables, moves: Any) -> None:
    """Stops before the first illegal move. The squares must lie on the largest board."""
    for move in moves:
        on_board = position.board[move >> MOVE_SHIFT] == EMPTY
        if position.ending != ONGOING or not on_board or not is_legal(position, tables, move):
            return
        play_move(position, tables, move)
