"""Exit forts, rings and shieldwalls that one move completes.

The planes here only find the few moves that are worth a try. The engine says whether one wins.
"""

from typing import Any, TypeAlias

import numpy as np

from agents.simd.lanes import (
    Lanes,
    fill_across,
    fill_along,
    load,
    next_lanes,
    nonzero_lanes,
    previous_lanes,
    without,
)
from agents.simd.planes import (
    PLANE,
    beside,
    board_plane,
    flood,
    in_sight,
    pop_square,
    rim_of,
    square_plane,
    start_popping,
    strike_plane,
    wide,
)
from agents.tactics.forcing import add_landings
from tafl_env.kernels.bits import count_bits
from tafl_env.kernels.board import file_of, origin_of, rank_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import make_pass, play_move, unmake_move, unmake_pass
from tafl_env.kernels.state import (
    ATTACKERS,
    DEFENDERS,
    ENCIRCLEMENT,
    EXIT_FORT,
    LINES,
    MOVE_LIST,
    NO_MOVE,
    MoveList,
    Position,
    Tables,
)

Trials: TypeAlias = Any
TRIALS = np.dtype([("rows", "i4", PLANE), ("found", MOVE_LIST)], align=True)  # scratch


@inline
def _sides(position: Position, tables: Tables) -> tuple[Lanes, Lanes, Lanes]:
    """The attackers, the defenders with their king, and the empty squares."""
    attackers = load(wide(), position.ranks, ATTACKERS * LINES)
    defenders = load(wide(), position.ranks, DEFENDERS * LINES)
    return attackers, defenders, without(board_plane(wide(), tables), attackers | defenders)


@inline
def _at(square: int) -> Lanes:
    return square_plane(wide(), rank_of(square), file_of(square))


@inline
def _links(wall: Lanes, rim: Lanes) -> Lanes:
    """Where a piece would touch two of `wall`, or one of them and the edge."""
    level = wall << 1 | wall >> 1
    three = level | wall
    two = (wall << 1 & wall >> 1) | (level & wall)
    above, below = next_lanes(three), previous_lanes(three)
    links = (wall << 1 & wall >> 1) | next_lanes(two) | previous_lanes(two) | (above & below)
    return links | (level & (above | below)) | (rim & (level | above | below))


@kernel
def _first_to_end(trials: Trials, position: Position, tables: Tables, ranks: int, how: int) -> int:
    """A move to a square of `trials.rows` that ends the game in this way, or `NO_MOVE`."""
    found = trials.found
    found.count = 0
    add_landings(position, tables, trials.rows, ranks, found)
    for index in range(found.count):
        play_move(position, tables, found.moves[index])
        ending = position.ending
        unmake_move(position, tables)
        if ending == how:
            return found.moves[index]
    return NO_MOVE


@inline
def _props(room: Lanes, soldiers: Lanes, board: Lanes) -> Lanes:
    """The squares beside those walls of a closed room, or their neighbours, that could be taken."""
    walls = beside(room) & soldiers
    walls |= beside(walls) & soldiers
    out = without(board, soldiers | room)
    return beside(walls & ((out << 1 & out >> 1) | (next_lanes(out) & previous_lanes(out))))


@kernel
def _mark_fort_squares(trials: Trials, position: Position, tables: Tables) -> int:
    """Store the squares on which a defender might complete a fort, whoever's turn it is."""
    attackers, defenders, empty = _sides(position, tables)
    king, board, touched = _at(position.king), board_plane(wide(), tables), beside(attackers)
    soldiers, rim = defenders ^ king, rim_of(board)
    room = fresh = king
    while nonzero_lanes(fresh) and not nonzero_lanes(fresh & touched):
        fresh = without(beside(room) & empty, room)
        room |= fresh
    closed = not nonzero_lanes(fresh)
    if tables.edge_distance[position.king]:
        return start_popping(trials.rows, in_sight(king, empty) & rim) if closed else 0
    if closed:
        squares = _props(room, soldiers, board)
        if not nonzero_lanes(room ^ king):  # a neighbour has to give the king room to move
            squares |= in_sight(beside(king) & soldiers, empty)
        return start_popping(trials.rows, squares & empty)
    # A square that shuts the room lies on every way out, and so on the shortest.
    gates, shutting = room & empty & _links(soldiers, rim), wide()
    if nonzero_lanes(gates):
        pending = start_popping(trials.rows, gates & in_sight(soldiers, empty))
        while pending:
            gate, pending = pop_square(trials.rows, pending)
            if not nonzero_lanes(flood(king, without(empty, _at(gate))) & touched):
                shutting |= _at(gate)
    return start_popping(trials.rows, shutting)


@kernel
def fort_move(trials: Trials, position: Position, tables: Tables) -> int:
    """A defenders' move that would complete an exit fort without a capture, turn aside."""
    ranks = _mark_fort_squares(trials, position, tables) if tables.exit_fort else 0
    if not ranks:
        return NO_MOVE
    passes = position.turn == ATTACKERS
    if passes:
        make_pass(position, tables)
    move = _first_to_end(trials, position, tables, ranks, EXIT_FORT)
    if passes:
        unmake_pass(position)
    return move


@inline
def count_outlets(blank: Lanes, lines: Any) -> int:
    """The ends of these ranks, or files, at which a defender is the outermost piece."""
    attackers = load(blank, lines, ATTACKERS * LINES)
    defenders = load(blank, lines, DEFENDERS * LINES)
    first = (attackers | defenders) & (blank - (attackers | defenders))
    return count_bits(nonzero_lanes(first & defenders)) + count_bits(
        nonzero_lanes(defenders > attackers)
    )


@kernel
def ring_move(trials: Trials, position: Position, tables: Tables) -> int:
    """A move of the attackers, whose turn it is, that encircles by closing the last open line."""
    if not tables.encirclement:
        return NO_MOVE
    if count_outlets(wide(), position.ranks) + count_outlets(wide(), position.files) != 1:
        return NO_MOVE
    attackers, defenders, empty = _sides(position, tables)
    rim = rim_of(board_plane(wide(), tables))
    outlet = fill_along(defenders, empty) & fill_along(rim & empty, empty)
    outlet |= fill_across(defenders, empty) & fill_across(rim & empty, empty)
    ranks = start_popping(trials.rows, outlet & empty & _links(attackers, rim))
    return _first_to_end(trials, position, tables, ranks, ENCIRCLEMENT)


@inline
def _wall_strikes(position: Position, tables: Tables) -> Lanes:
    """The squares that may close a shieldwall: the ends of a row on the edge that is faced."""
    attackers, defenders, empty = _sides(position, tables)
    own = defenders if position.turn == DEFENDERS else attackers
    rim = rim_of(board_plane(wide(), tables))
    faced = (attackers ^ defenders ^ own) & rim & beside(without(own, rim))
    return beside(faced & beside(faced)) & rim & empty


@kernel
def mark_wall_strikes(position: Position, tables: Tables, rows: Any) -> int:
    """Add those squares to a plane that is stored for `pop_square`."""
    return start_popping(rows, load(wide(), rows, 0) | _wall_strikes(position, tables))


@kernel
def generate_breaches(
    trials: Trials, position: Position, tables: Tables, fort: int, found: MoveList
) -> int:
    """The attackers' moves that may stop `fort`: into its path, behind its walls, or a capture."""
    if position.quiet + 1 == tables.quiet_limit:
        return generate_moves(position, tables, found)
    attackers, defenders, empty = _sides(position, tables)
    origin, target = _at(origin_of(fort)), _at(target_of(fort))
    squares = in_sight(origin, empty) & in_sight(target, empty)
    squares |= without(empty, flood(attackers, without(empty, target)))
    squares |= strike_plane(wide(), position, tables, ATTACKERS)
    if tables.shieldwall:  # every way to close one lies beside a defender on the edge
        squares |= beside(defenders & rim_of(board_plane(wide(), tables)))
    found.count = 0
    add_landings(position, tables, trials.rows, start_popping(trials.rows, squares & empty), found)
    return found.count
