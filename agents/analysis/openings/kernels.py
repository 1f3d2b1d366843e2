"""Keys that are equal for a position and its mirror images, however it was reached."""

from typing import Any

from agents.prover.kernels.table import SYMMETRIES
from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import square_at
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.movegen import is_legal
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import (
    ATTACKERS,
    DEFENDERS,
    EMPTY,
    MOVE_SHIFT,
    ONGOING,
    Position,
    Tables,
)


@kernel
def mirror_key(position: Position, tables: Tables, piece_keys: Any) -> int:
    """The least of the images' hashes. `piece_keys` is `[piece, square, image]`."""
    least = 0
    for image in range(SYMMETRIES):
        key = 0
        for rank in range(1, tables.size + 1):
            pieces = position.ranks[ATTACKERS, rank] | position.ranks[DEFENDERS, rank]
            while pieces:
                square = square_at(rank, lowest_bit(pieces))
                key ^= piece_keys[position.board[square], square, image]
                pieces &= pieces - 1
        least = min(least, key) if image else key
    return least ^ position.turn


@kernel
def keys_along(position: Position, tables: Tables, piece_keys: Any, moves: Any, keys: Any) -> bool:
    """Play `moves`, and store the key before each and after the last. False if one is illegal."""
    keys[0] = mirror_key(position, tables, piece_keys)
    for ply in range(len(moves)):
        on_board = position.board[moves[ply] >> MOVE_SHIFT] == EMPTY
        if position.ending != ONGOING or not on_board or not is_legal(position, tables, moves[ply]):
            return False
        play_move(position, tables, moves[ply])
        keys[ply + 1] = mirror_key(position, tables, piece_keys)
    return True
