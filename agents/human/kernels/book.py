"""How often people made an early move, mirror images and transpositions included."""

from typing import Any

from agents.human.kernels.state import Mind
from tafl_env.kernels.board import file_of, origin_of, rank_of, square_at, target_of
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.state import EMPTY, Position, Tables

BOOK_PLIES = 30
FEWEST_GAMES = 2  # a move of one game only is not kept
_KEY_MASK = (1 << 32) - 1


@kernel
def _piece_key(tables: Tables, piece: int, square: int, symmetry: int) -> int:
    rank, file = rank_of(square), file_of(square)
    if symmetry & 4:
        rank, file = file, rank
    rank = tables.size + 1 - rank if symmetry & 2 else rank
    file = tables.size + 1 - file if symmetry & 1 else file
    return tables.keys[piece, square_at(rank, file)]


@kernel
def mirror_keys(mind: Mind, position: Position, tables: Tables) -> None:
    for symmetry in range(8):
        mind.images[symmetry] = mind.salt + position.turn
    for rank in range(1, tables.size + 1):
        for square in range(square_at(rank, 1), square_at(rank, tables.size + 1)):
            piece = position.board[square]
            for symmetry in range(8 if piece != EMPTY else 0):
                mind.images[symmetry] ^= _piece_key(tables, piece, square, symmetry)


@kernel
def move_key(mind: Mind, position: Position, tables: Tables, move: int) -> int:
    """Stands for the board after a move, its captures aside. It needs `mirror_keys`."""
    piece, lowest = position.board[origin_of(move)], (1 << 63) - 1
    for symmetry in range(8):
        key = mind.images[symmetry] ^ _piece_key(tables, piece, origin_of(move), symmetry)
        lowest = min(lowest, key ^ _piece_key(tables, piece, target_of(move), symmetry))
    return lowest & _KEY_MASK


@kernel
def consult(mind: Mind, position: Position, tables: Tables, book: Any) -> int:
    """Fill `mind.played` from the book's sorted keys and their counts, and give its sum."""
    for index in range(mind.legal.count):
        mind.played[index] = 0
    if position.ply >= BOOK_PLIES:
        return 0
    mirror_keys(mind, position, tables)
    total, entries = 0, book.shape[1]
    for index in range(mind.legal.count):
        key, low, high = move_key(mind, position, tables, mind.legal.moves[index]), 0, entries
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if book[0, middle] < key else (low, middle)
        if low < entries and book[0, low] == key and book[1, low] >= FEWEST_GAMES:
            mind.played[index] = book[1, low]
            total += mind.played[index]
    return total
