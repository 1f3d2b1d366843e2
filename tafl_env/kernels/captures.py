"""Which pieces a move takes."""

from tafl_env.kernels.board import (
    between_enemies,
    is_hostile,
    remove_piece,
    side_of,
    soldier_of,
    waits_for,
)
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ATTACKER,
    ATTACKERS,
    EMPTY,
    KING,
    MOVING_IN_CAPTURED,
    STEPS,
    STRIDE,
    WALL,
    Position,
    Tables,
)


@kernel
def _is_linnaean_anvil(position: Position, tables: Tables, square: int) -> bool:
    if square != position.king or not tables.is_throne[square]:
        return False
    attackers = 0
    for step in STEPS:
        attackers += position.board[square + step] == ATTACKER
    return attackers == 3


@inline
def is_anvil(position: Position, tables: Tables, square: int, side: int) -> bool:
    """Whether `side` can sandwich an enemy soldier against `square`."""
    return (
        waits_for(position, tables, square, side)
        or is_hostile(position, tables, square, soldier_of(side ^ 1))
        or (tables.linnaean and side == ATTACKERS and _is_linnaean_anvil(position, tables, square))
    )


@inline
def _presses_king(position: Position, tables: Tables, square: int) -> bool:
    return position.board[square] == ATTACKER or is_hostile(position, tables, square, KING)


@kernel
def takes_king(position: Position, tables: Tables, landing: int) -> bool:
    """Whether an attacker who lands beside the king, on `landing`, takes him; warnings aside."""
    king = position.king
    if not tables.needs_surround[king]:
        return _presses_king(position, tables, 2 * king - landing)
    for step in STEPS:
        side = king + step
        if side == landing or _presses_king(position, tables, side):
            continue
        if not (tables.edge_surrounds and position.board[side] == WALL):
            return False
    return True


@kernel
def _doom(position: Position, square: int) -> None:
    """Push a piece on the stack of the fallen, once. It stays until the whole move is judged."""
    for index in range(position.history[position.ply].fallen, position.fallen):
        if position.fallen_squares[index] == square:
            return
    position.fallen_squares[position.fallen] = square
    position.fallen_pieces[position.fallen] = position.board[square]
    position.fallen += 1


@inline
def _is_enemy(position: Position, square: int, side: int) -> bool:
    piece = position.board[square]
    return piece != EMPTY and piece != WALL and side_of(piece) != side


@inline
def closes_as_corner(position: Position, tables: Tables, square: int) -> bool:
    """Whether `square` is an empty corner that closes a shieldwall."""
    return (
        tables.shieldwall_corners and tables.is_corner[square] and position.board[square] == EMPTY
    )


@kernel
def _try_shieldwall(
    position: Position, tables: Tables, mover: int, member: int, inward: int
) -> None:
    """Take the edge row through `member` if it is closed at both ends and faced throughout."""
    side = side_of(position.board[mover])
    if not _is_enemy(position, member, side):
        return
    along = 1 if abs(inward) == STRIDE else STRIDE
    first = last = member
    while _is_enemy(position, first - along, side):
        first -= along
    while _is_enemy(position, last + along, side):
        last += along
    if first == last:
        return
    for end in (first - along, last + along):
        closed = end == mover or waits_for(position, tables, end, side)
        if not (closed or closes_as_corner(position, tables, end)):
            return
    for square in range(first, last + 1, along):
        if square + inward != mover and not waits_for(position, tables, square + inward, side):
            return
    for square in range(first, last + 1, along):
        if square != position.king:
            _doom(position, square)


@kernel
def _doom_shieldwalls(position: Position, tables: Tables, mover: int) -> None:
    for outward in STEPS:
        if position.board[mover + outward] == WALL:
            along = 1 if abs(outward) == STRIDE else STRIDE
            _try_shieldwall(position, tables, mover, mover - along, -outward)
            _try_shieldwall(position, tables, mover, mover + along, -outward)
        elif tables.shieldwall_front and position.board[mover + 2 * outward] == WALL:
            _try_shieldwall(position, tables, mover, mover + outward, -outward)


@inline
def resolve_captures(position: Position, tables: Tables, mover: int) -> None:
    """Remove what the piece that just landed on `mover` takes. All captures are simultaneous."""
    piece = position.board[mover]
    side = side_of(piece)
    if piece == KING and not tables.king_strikes:
        return
    before = position.fallen
    prey = soldier_of(side ^ 1)
    for step in STEPS:
        neighbour = position.board[(mover + step) & 0xFFFF]
        if neighbour == prey:
            if is_anvil(position, tables, mover + 2 * step, side):
                _doom(position, mover + step)
        elif neighbour == KING and side == ATTACKERS:
            allowed = position.warned or not tables.warning
            if allowed and takes_king(position, tables, mover):
                _doom(position, mover + step)
    if tables.shieldwall and tables.edge_distance[mover] <= tables.shieldwall_front:
        _doom_shieldwalls(position, tables, mover)
    for index in range(before, position.fallen):
        remove_piece(position, tables, position.fallen_squares[index])
    if (
        tables.moving_in == MOVING_IN_CAPTURED
        and piece != KING
        and between_enemies(position, tables, mover, side)
    ):
        _doom(position, mover)
        remove_piece(position, tables, mover)
