"""Encirclement and exit forts: the rules that flood the board."""

from typing import Any

from tafl_env.kernels.bits import count_bits, spread
from tafl_env.kernels.board import file_of, rank_occupancy, rank_of, square_at, target_of
from tafl_env.kernels.captures import closes_as_corner
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import can_move
from tafl_env.kernels.state import ATTACKERS, DEFENDERS, STRIDE, WALL, Position, Tables


@inline
def _around(rows: Any, rank: int) -> int:
    """The squares of `rank` that are in, or beside, the region held in the rank masks `rows`."""
    row = rows[rank]
    return row | row << 1 | row >> 1 | rows[rank - 1] | rows[rank + 1]


@inline
def may_close_ring(position: Position, tables: Tables) -> bool:
    """False where the attackers' last move surely encircled nobody: a quick test before a flood."""
    if position.quiet < 3:
        return True
    # The defenders were free two plies ago and none has fallen since, so only a piece that
    # links two others can have shut them in.
    mover = target_of(position.history[position.ply - 1].move)
    rank, window = rank_of(mover), 7 << (file_of(mover) - 1)
    linked = 0
    for near in (rank - 1, rank, rank + 1):
        linked += count_bits(position.ranks[ATTACKERS, near] & window)
    return linked >= 3 or tables.edge_distance[mover] == 0


@kernel
def is_encircled(position: Position, tables: Tables) -> bool:
    size, flood = tables.size, position.flood
    rim = 2 | 1 << size
    for rank in range(1, size + 1):
        free = tables.full_line & ~position.ranks[ATTACKERS, rank]
        row = spread((position.ranks[DEFENDERS, rank] | flood[rank - 1]) & free, free)
        if row & rim or (row and (rank == 1 or rank == size)):
            return False
        flood[rank] = row
    rank = size
    while rank >= 1:
        free = tables.full_line & ~position.ranks[ATTACKERS, rank]
        fresh = (flood[rank - 1] | flood[rank + 1]) & free & ~flood[rank]
        if not fresh:
            rank -= 1
            continue
        flood[rank] |= spread(fresh, free)
        if flood[rank] & rim or rank == 1 or rank == size:
            return False
        rank += 1
    return True


@kernel
def _flood_room(position: Position, tables: Tables) -> bool:
    """Put the king's room in `position.flood`. False as soon as an attacker touches it."""
    size, room = tables.size, position.flood
    for rank in range(1, size + 1):
        room[rank] = 0
    king_rank, king_bit = rank_of(position.king), 1 << file_of(position.king)
    growing = True
    while growing:
        growing = False
        for rank in range(1, size + 1):
            king = king_bit if rank == king_rank else 0
            near = _around(room, rank) | king
            if near & position.ranks[ATTACKERS, rank]:
                return False
            free = (tables.full_line & ~rank_occupancy(position, rank)) | king
            if near & free & ~room[rank]:
                room[rank] = spread(near & free, free)
                growing = True
    return True


@inline
def _unwalled(position: Position, tables: Tables, rank: int) -> int:
    """The squares of `rank` that lie outside the room and hold no firm defender."""
    return tables.full_line & ~position.flood[rank] & ~position.firm[rank]


@kernel
def _flood_from_attackers(position: Position, tables: Tables) -> None:
    """Grow `position.reached` up to the room and the firm defenders."""
    reached, growing = position.reached, True
    while growing:
        growing = False
        for rank in range(1, tables.size + 1):
            free = _unwalled(position, tables, rank)
            fresh = _around(reached, rank) & free & ~reached[rank]
            if fresh:
                reached[rank] |= spread(fresh, free)
                growing = True


@inline
def _exposed_in(position: Position, tables: Tables, rank: int) -> int:
    """An eye that firm defenders seal off is not exposed, unless it is hostile to them."""
    if rank < 1 or rank > tables.size:
        return 0
    hostile = tables.hostile_ranks[0, DEFENDERS, rank]
    hostile |= tables.hostile_ranks[1, DEFENDERS, rank] & rank_occupancy(position, rank)
    return _unwalled(position, tables, rank) & (position.reached[rank] | hostile)


@inline
def _is_exposed(position: Position, tables: Tables, square: int) -> bool:
    return (_exposed_in(position, tables, rank_of(square)) >> file_of(square)) & 1 != 0


@inline
def _is_firm(position: Position, square: int) -> bool:
    return (position.firm[rank_of(square)] >> file_of(square)) & 1 != 0


@kernel
def _drop_walled_rows(
    position: Position, tables: Tables, first: int, along: int, inward: int
) -> bool:
    """Drop the firm rows on one edge that a shieldwall could take, and say if there were any."""
    dropped = False
    while position.board[first] != WALL:
        end, faced = first, True
        while _is_firm(position, end):
            faced = faced and _is_exposed(position, tables, end + inward)
            end += along
        closed = 0
        for square in (first - along, end):
            closed += _is_exposed(position, tables, square) or closes_as_corner(
                position, tables, square
            )
        if faced and closed == 2 and end - first >= 2 * along:
            for square in range(first, end, along):
                position.firm[rank_of(square)] ^= 1 << file_of(square)
            dropped = True
        first = max(end, first + along)
    return dropped


@kernel
def has_exit_fort(position: Position, tables: Tables) -> bool:
    """Whether the king, who is on the edge, stands in a fort that cannot be broken."""
    if not can_move(position, tables, position.king) or not _flood_room(position, tables):
        return False
    size, room, firm = tables.size, position.flood, position.firm
    for rank in range(1, size + 1):
        firm[rank] = position.ranks[DEFENDERS, rank] & ~room[rank]
        position.reached[rank] = position.ranks[ATTACKERS, rank]
    dropping = True
    while dropping:
        dropping = False
        _flood_from_attackers(position, tables)
        for rank in range(1, size + 1):
            level = _exposed_in(position, tables, rank)
            above = _exposed_in(position, tables, rank + 1)
            below = _exposed_in(position, tables, rank - 1)
            weak = firm[rank] & ((level << 1 & level >> 1) | (above & below))
            if weak:
                firm[rank] ^= weak
                dropping = True
        for rank in range(1, size + 1):
            if _around(room, rank) & _unwalled(position, tables, rank):
                return False
        if tables.shieldwall:
            dropping |= _drop_walled_rows(position, tables, square_at(1, 1), 1, STRIDE)
            dropping |= _drop_walled_rows(position, tables, square_at(size, 1), 1, -STRIDE)
            dropping |= _drop_walled_rows(position, tables, square_at(1, 1), STRIDE, 1)
            dropping |= _drop_walled_rows(position, tables, square_at(1, size), STRIDE, -1)
    return True
