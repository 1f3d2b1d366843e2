"""Squares, move codes, and putting pieces on and off the board."""

from tafl_env.kernels.jit import inline
from tafl_env.kernels.state import (
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    EMPTY,
    KING,
    MOVE_SHIFT,
    SQUARE_MASK,
    STRIDE,
    Position,
    Tables,
)


@inline
def rank_of(square: int) -> int:
    return (square >> 5) & 31


@inline
def file_of(square: int) -> int:
    return square & 31


@inline
def square_at(rank: int, file: int) -> int:
    return (rank * STRIDE + file) & SQUARE_MASK


@inline
def move_between(origin: int, target: int) -> int:
    return origin | target << MOVE_SHIFT


@inline
def origin_of(move: int) -> int:
    return move & SQUARE_MASK


@inline
def target_of(move: int) -> int:
    return (move >> MOVE_SHIFT) & SQUARE_MASK


@inline
def side_of(piece: int) -> int:
    return (piece >> 1) & 1


@inline
def soldier_of(side: int) -> int:
    return ATTACKER + (side & 1)


@inline
def rank_occupancy(position: Position, rank: int) -> int:
    return position.ranks[0, rank] | position.ranks[1, rank]


@inline
def file_occupancy(position: Position, file: int) -> int:
    return position.files[0, file] | position.files[1, file]


@inline
def _flip_bits(position: Position, tables: Tables, square: int, piece: int) -> None:
    side, rank, file = side_of(piece), rank_of(square), file_of(square)
    position.ranks[side, rank] ^= 1 << file
    position.files[side, file] ^= 1 << rank
    position.key ^= tables.keys[piece, square]


@inline
def shift_piece(position: Position, tables: Tables, origin: int, target: int) -> None:
    piece = position.board[origin]
    position.board[origin] = EMPTY
    position.board[target] = piece
    _flip_bits(position, tables, origin, piece)
    _flip_bits(position, tables, target, piece)
    if piece == KING:
        position.king = target


@inline
def add_piece(position: Position, tables: Tables, square: int, piece: int) -> None:
    position.board[square] = piece
    position.counts[piece] += 1
    _flip_bits(position, tables, square, piece)
    if piece == KING:
        position.king = square


@inline
def remove_piece(position: Position, tables: Tables, square: int) -> None:
    piece = position.board[square]
    position.board[square] = EMPTY
    position.counts[piece] -= 1
    _flip_bits(position, tables, square, piece)
    if piece == KING:
        position.king = 0


@inline
def waits_for(position: Position, tables: Tables, square: int, side: int) -> bool:
    """Whether `square` holds a piece that can be the waiting half of a capture by `side`."""
    piece = position.board[square]
    if side == ATTACKERS:
        return piece == ATTACKER
    return piece == DEFENDER or (piece == KING and tables.king_waits)


@inline
def is_hostile(position: Position, tables: Tables, square: int, piece: int) -> bool:
    occupied = 1 if position.board[square] != EMPTY else 0
    return (tables.hostile[occupied, square] >> piece) & 1 != 0


@inline
def between_enemies(position: Position, tables: Tables, square: int, side: int) -> bool:
    """Whether a soldier of `side` on `square` would have moved in between two enemy pieces."""
    enemy = side ^ 1
    for step in (1, STRIDE):
        if waits_for(position, tables, square - step, enemy) and waits_for(
            position, tables, square + step, enemy
        ):
            return True
    return False
