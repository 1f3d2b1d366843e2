"""What the proof search can tell about a node without its table. Every answer here is exact."""

from agents.prover.kernels.table import FAILED, OPEN, Proving, near_barred
from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import file_of, move_between, rank_of, square_at
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import (
    add_moves_from,
    add_moves_to,
    generate_moves,
    is_legal,
    square_along,
    targets_along,
)
from tafl_env.kernels.play import occurrences, play_move, unmake_move
from tafl_env.kernels.state import (
    ALONG_FILE,
    ALONG_RANK,
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    DEFENDERS,
    MOVING_IN_CAPTURED,
    MOVING_IN_FORBIDDEN,
    NO_MOVE,
    ONGOING,
    STEPS,
    MoveList,
    Position,
    Tables,
)
from tafl_env.kernels.threats import count_roads, road_end, roads_along, winning_move

SHALLOW = 2  # with no more plies left than this, a plain search is quicker than the table
_MOST_SANDWICHES = 3  # in one move


@kernel
def take_back(position: Position, tables: Tables) -> None:
    unmake_move(position, tables)


@inline
def most_after(proving: Proving, position: Position, most: int) -> int:
    """The highest count of a position since the last capture, from that before the last move."""
    return max(most, occurrences(position)) if proving.historic and position.quiet else 1


@inline
def _may_repeat(proving: Proving, position: Position, tables: Tables, most: int) -> bool:
    """Whether the next move of either side might end the game by repetition."""
    if proving.historic:
        return most + 1 >= tables.repetition_count
    return near_barred(proving, position)


@inline
def must_block(proving: Proving, position: Position, tables: Tables, most: int) -> bool:
    """Whether the king has a road, and `generate_defences` may be used."""
    return (
        position.turn == ATTACKERS
        and count_roads(position, tables) > 0
        and not _may_repeat(proving, position, tables, most)
    )


@inline
def _may_win_by_count(position: Position, tables: Tables) -> bool:
    """Whether one move might bring a piece-count rule about, but for taking the last attacker."""
    if position.turn == ATTACKERS:
        counted, spare = tables.lone_king_loses, position.counts[DEFENDER]
    else:
        counted = tables.defenders_win_at > 0
        spare = position.counts[ATTACKER] - tables.defenders_win_at
    return counted and (tables.shieldwall or spare <= _MOST_SANDWICHES)


@inline
def _clear_rays(attackers: int, index: int) -> int:
    return (attackers >> index == 0) + (attackers & ((1 << index) - 1) == 0)


@inline
def _is_free(position: Position, tables: Tables, square: int) -> bool:
    """Whether, short of a sandwich, no enemy move leaves this piece stuck, shut in or taken."""
    if tables.shieldwall and tables.edge_distance[square] == 0:
        return False
    if tables.encirclement and position.turn == ATTACKERS:
        rank, file = rank_of(square), file_of(square)
        rays = _clear_rays(position.ranks[ATTACKERS, rank], file)
        if rays + _clear_rays(position.files[ATTACKERS, file], rank) < 2:
            return False
    return (
        targets_along(position, tables, square, ALONG_RANK) != 0
        and targets_along(position, tables, square, ALONG_FILE) != 0
    )


@kernel
def _enemy_stays_free(position: Position, tables: Tables) -> bool:
    """Whether the side not to move has two free pieces that no one move sandwiches together."""
    first = 0
    for rank in range(1, tables.size + 1):
        pieces = position.ranks[position.turn ^ 1, rank]
        while pieces:
            file = lowest_bit(pieces)
            pieces &= pieces - 1
            if _is_free(position, tables, square_at(rank, file)):
                if not first:
                    first = square_at(rank, file)
                elif rank - rank_of(first) + abs(file - file_of(first)) != 2:
                    return True
    return False


@kernel
def generate_defences(position: Position, tables: Tables, found: MoveList) -> int:
    """Where `must_block` holds and the king cannot be taken: all but moves that lose in two plies.

    `generate_blocks` lists every move under some rules. This does only where they could apply.
    """
    roads, ringed, found.count = count_roads(position, tables), tables.encirclement, 0
    for direction in range(4):
        end = road_end(position, tables, position.king, direction)
        if end and tables.edge_distance[end] == 0:
            ringed = False
        while roads == 1 and end and end != position.king:
            add_moves_to(position, tables, end, found)
            end -= STEPS[direction]
    if (
        position.quiet + 1 == tables.quiet_limit
        or _may_win_by_count(position, tables)
        or (ringed and not _enemy_stays_free(position, tables))
    ):
        generate_moves(position, tables, found)
    return found.count


@kernel
def _generate_finishers(position: Position, tables: Tables, found: MoveList) -> None:
    """At least the moves that win at once, other than by escape, king's capture or repetition."""
    fort = tables.exit_fort and position.turn == DEFENDERS
    found.count = 0
    if (
        _may_win_by_count(position, tables)
        or (fort and tables.edge_distance[position.king] == 0)
        or tables.moving_in == MOVING_IN_FORBIDDEN
        or not _enemy_stays_free(position, tables)
    ):
        generate_moves(position, tables, found)
    elif fort:
        add_moves_from(position, tables, position.king, found)


@inline
def _is_barred(proving: Proving, position: Position) -> bool:
    if near_barred(proving, position):
        for index in range(proving.barred_count):
            if proving.barred[index] == position.key:
                return True
    return False


@kernel
def settle(proving: Proving, position: Position, tables: Tables, left: int, most: int) -> int:
    """Count a node, and answer it if that is quick: always, with at most `SHALLOW` plies left."""
    proving.nodes += 1
    if position.ending != ONGOING:
        return 0 if position.winner == proving.prover else FAILED
    if left == 0 or _is_barred(proving, position):
        return FAILED
    proves = position.turn == proving.prover
    if winning_move(position, tables) != NO_MOVE:
        return 1 if proves else FAILED
    if left > SHALLOW:
        return OPEN

    repeats = _may_repeat(proving, position, tables, most)
    if not repeats and tables.moving_in != MOVING_IN_CAPTURED:
        # Then nobody loses by his own move, so the last ply that counts is the prover's.
        left = 1 if proves else left & 2
        if left == 0:
            return FAILED
    frame = proving.frames[left]
    found, longest, first = frame.found, 0, 0
    if not proves and frame.killers[0] != NO_MOVE and is_legal(position, tables, frame.killers[0]):
        first = -1  # the last defence that held, which often saves generating the rest
    index = first
    while True:
        if index == 0:
            if proves and left == 1 and not repeats:
                _generate_finishers(position, tables, found)
            elif left == 2 and must_block(proving, position, tables, most):
                generate_defences(position, tables, found)
                longest = 2
            else:
                generate_moves(position, tables, found)
        if index >= 0 and index == found.count:
            return FAILED if proves else longest
        move = frame.killers[0] if index < 0 else found.moves[index]
        index += 1
        play_move(position, tables, move)
        answer = settle(proving, position, tables, left - 1, most_after(proving, position, most))
        take_back(position, tables)
        if proves and answer != FAILED:
            return answer + 1
        if not proves and answer == FAILED:
            frame.killers[0] = move
            return FAILED
        longest = max(longest, answer + 1)


@inline
def _generate_threats(position: Position, tables: Tables, found: MoveList) -> int:
    """The king's moves that open a road, a fork first. Other threats did not repay their cost."""
    king, found.count = position.king, 0
    for axis in (ALONG_RANK, ALONG_FILE):
        targets = targets_along(position, tables, king, axis)
        while targets:
            target = square_along(king, axis, lowest_bit(targets))
            targets &= targets - 1
            roads = roads_along(position, tables, target, axis ^ 1)
            if roads:
                place = 0 if roads == 2 else found.count
                found.moves[found.count] = found.moves[place]
                found.moves[place] = move_between(king, target)
                found.count += 1
    return found.count


@kernel
def force_escape(proving: Proving, position: Position, tables: Tables, left: int, most: int) -> int:
    """The plies of a win within `left` for the defenders, to move, by threats alone, or 0.

    It sets `best_move`. What it finds holds, but it may miss a win, or a quicker one.
    """
    if left <= SHALLOW:
        return 0
    threats, defences = proving.frames[left].found, proving.frames[left - 1].found
    for index in range(_generate_threats(position, tables, threats)):
        play_move(position, tables, threats.moves[index])
        proving.nodes += 1
        plies, reached = 0, most_after(proving, position, most)
        if (
            position.ending == ONGOING
            and must_block(proving, position, tables, reached)
            and winning_move(position, tables) == NO_MOVE
        ):
            plies = 3
            for other in range(generate_defences(position, tables, defences)):
                play_move(position, tables, defences.moves[other])
                if position.ending != ONGOING:
                    rest = 0
                elif count_roads(position, tables):
                    rest = 1
                else:
                    after = most_after(proving, position, reached)
                    rest = force_escape(proving, position, tables, left - 2, after)
                take_back(position, tables)
                plies = max(plies, rest + 2) if rest else 0
                if not plies:
                    break
        take_back(position, tables)
        if plies:
            proving.best_move = threats.moves[index]
            return plies
    return 0
