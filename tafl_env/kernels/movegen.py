"""Legal moves."""

from tafl_env.kernels.bits import highest_bit, lowest_bit, slide
from tafl_env.kernels.board import (
    between_enemies,
    file_occupancy,
    file_of,
    move_between,
    origin_of,
    rank_occupancy,
    rank_of,
    side_of,
    square_at,
    target_of,
)
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    EMPTY,
    KING,
    MOVING_IN_FORBIDDEN,
    WALL,
    MoveList,
    Position,
    Tables,
)


@kernel
def _without_moving_in(
    position: Position, tables: Tables, origin: int, axis: int, targets: int
) -> int:
    side = side_of(position.board[origin])
    remaining = targets
    while remaining:
        index = lowest_bit(remaining)
        remaining &= remaining - 1
        if between_enemies(position, tables, square_along(origin, axis, index), side):
            targets ^= 1 << index
    return targets


@inline
def square_along(origin: int, axis: int, index: int) -> int:
    """The square at `index` on the rank or file through `origin`."""
    if axis == ALONG_RANK:
        return square_at(rank_of(origin), index)
    return square_at(index, file_of(origin))


@inline
def open_line(position: Position, tables: Tables, piece: int, origin: int, axis: int) -> int:
    """Where `piece` could slide from `origin`, the rule on moving in aside."""
    rank, file = rank_of(origin), file_of(origin)
    if axis == ALONG_RANK:
        return slide(rank_occupancy(position, rank), file) & tables.reach[piece, origin, axis]
    return slide(file_occupancy(position, file), rank) & tables.reach[piece, origin, axis]


@inline
def targets_along(position: Position, tables: Tables, origin: int, axis: int) -> int:
    """The legal targets of the piece on `origin`, as a mask of its rank or file."""
    piece = position.board[origin]
    targets = open_line(position, tables, piece, origin, axis)
    if tables.moving_in == MOVING_IN_FORBIDDEN and piece != KING:
        return _without_moving_in(position, tables, origin, axis, targets)
    return targets


@inline
def can_move(position: Position, tables: Tables, origin: int) -> bool:
    return (
        targets_along(position, tables, origin, ALONG_RANK) != 0
        or targets_along(position, tables, origin, ALONG_FILE) != 0
    )


@inline
def add_moves_from(position: Position, tables: Tables, origin: int, found: MoveList) -> None:
    count = found.count
    for axis in (ALONG_RANK, ALONG_FILE):
        targets = targets_along(position, tables, origin, axis)
        while targets:
            target = square_along(origin, axis, lowest_bit(targets))
            targets &= targets - 1
            found.moves[count & 0xFFFF] = move_between(origin, target)
            count += 1
    found.count = count


@kernel
def generate_moves(position: Position, tables: Tables, found: MoveList) -> int:
    """Fill `found` with the moves of the side to move, and count them."""
    found.count = 0
    for rank in range(1, tables.size + 1):
        pieces = position.ranks[position.turn, rank]
        while pieces:
            add_moves_from(position, tables, square_at(rank, lowest_bit(pieces)), found)
            pieces &= pieces - 1
    return found.count


@kernel
def has_move(position: Position, tables: Tables) -> bool:
    for rank in range(1, tables.size + 1):
        pieces = position.ranks[position.turn, rank]
        while pieces:
            if can_move(position, tables, square_at(rank, lowest_bit(pieces))):
                return True
            pieces &= pieces - 1
    return False


@kernel
def can_reach(position: Position, tables: Tables, origin: int, target: int) -> bool:
    """Whether the piece on `origin` may move to `target`, whoever's turn it is."""
    if rank_of(origin) == rank_of(target):
        return (targets_along(position, tables, origin, ALONG_RANK) >> file_of(target)) & 1 != 0
    if file_of(origin) == file_of(target):
        return (targets_along(position, tables, origin, ALONG_FILE) >> rank_of(target)) & 1 != 0
    return False


@kernel
def is_legal(position: Position, tables: Tables, move: int) -> bool:
    piece = position.board[origin_of(move)]
    if piece == EMPTY or piece == WALL or side_of(piece) != position.turn:
        return False
    return can_reach(position, tables, origin_of(move), target_of(move))


@inline
def nearest_piece(position: Position, square: int, direction: int, side: int) -> int:
    """The first piece seen from `square` in a direction of `STEPS`, if it is `side`'s, or 0."""
    rank, file = rank_of(square), file_of(square)
    if direction & 1:
        axis, index = ALONG_RANK, file
        line, own = rank_occupancy(position, rank), position.ranks[side, rank]
    else:
        axis, index = ALONG_FILE, rank
        line, own = file_occupancy(position, file), position.files[side, file]
    if direction < 2:
        nearest = lowest_bit((line & (-2 << index)) | 1 << 30)
    else:
        nearest = highest_bit((line & ((1 << index) - 1)) | 1)
    return square_along(square, axis, nearest) if (own >> nearest) & 1 else 0


@kernel
def first_move_to(position: Position, tables: Tables, target: int, side: int) -> int:
    """Some move of `side` to the empty square `target`, or 0."""
    for direction in range(4):
        origin = nearest_piece(position, target, direction, side)
        if origin and can_reach(position, tables, origin, target):
            return move_between(origin, target)
    return 0


@kernel
def add_moves_to(position: Position, tables: Tables, target: int, found: MoveList) -> None:
    """Add every move of the side to move to the empty square `target`."""
    for direction in range(4):
        origin = nearest_piece(position, target, direction, position.turn)
        if origin and can_reach(position, tables, origin, target):
            found.moves[found.count] = move_between(origin, target)
            found.count += 1
