"""Depth-first proof-number search, within a number of plies.

A node's proof number, its `cost`, is the nodes that its proof is expected to take: the least of
its children's where the prover moves, and their sum where he does not. The search follows the
prover's cheapest move and the dearest defence, so it needs no disproof numbers. The numbers only
steer it: what is proved is in the answers.
"""

import math

from agents.prover.kernels.costs import DEAREST, guess, learn
from agents.prover.kernels.leaves import (
    force_escape,
    generate_defences,
    most_after,
    must_block,
    settle,
    take_back,
)
from agents.prover.kernels.table import (
    FAILED,
    OPEN,
    SYMMETRIES,
    Frame,
    ProofTable,
    Proving,
    claim_entry,
    hash_board,
    hash_move,
    node_key,
    recall,
)
from tafl_env.kernels.board import origin_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import occurrences, play_move
from tafl_env.kernels.state import DEFENDERS, NO_MOVE, Position, Tables
from tafl_env.kernels.threats import winning_move

_HUGE = 1e24  # the most for an open node
_THREAT_PLIES = 7  # the longest run of threats that is tried at a new node
_PATIENCE = 1.6  # the prover keeps to a move until it costs so many times as much as his second
_KILLER_CHEAPER, _KILLER_DEARER = 0.4, 3.0  # for a move that has just won, or held, nearby
_PER_PLY = 0.15  # a new node's log cost grows so with its depth, or the search would wander
_LEARNING_PLIES = 10  # with no more left, a node's cost says more of the horizon than of the board


@kernel
def _glance(proving: Proving, position: Position, tables: Tables, left: int, most: int) -> int:
    """A node's answer, if it takes no table."""
    answer = settle(proving, position, tables, left, most)
    if answer != OPEN:
        return answer
    proves = position.turn == proving.prover
    if position.turn == DEFENDERS:
        plies = force_escape(proving, position, tables, min(left, _THREAT_PLIES), most)
        if plies:
            return plies if proves else FAILED
    elif must_block(proving, position, tables, most) and not generate_defences(
        position, tables, proving.frames[left].found
    ):
        return FAILED if proves else 2
    return OPEN


@inline
def _is_symmetric(frame: Frame) -> bool:
    for image in range(1, SYMMETRIES):
        if frame.lanes[image] == frame.lanes[0]:
            return True
    return False


@inline
def _is_twin(frame: Frame, count: int, key: int, check: int) -> bool:
    for index in range(count):
        if frame.keys[index] == key and frame.checks[index] == check:
            return True
    return False


@inline
def _decides(answer: int, proves: bool) -> bool:
    """Whether a child with this answer settles its parent in favour of the side to move."""
    return answer >= 0 if proves else answer == FAILED


@kernel
def _expand(
    proving: Proving, table: ProofTable, position: Position, tables: Tables, left: int, most: int
) -> None:
    """Look at each move in the frame. Mirror images go, and so does all after a move that wins."""
    frame, proves = proving.frames[left], position.turn == proving.prover
    found, symmetric, kept = frame.found, _is_symmetric(frame), 0
    far = _PER_PLY * (position.ply - proving.root_ply)
    for index in range(found.count):
        move = found.moves[index]
        piece = position.board[origin_of(move)]
        play_move(position, tables, move)
        reached = most_after(proving, position, most)
        answer, cost = _glance(proving, position, tables, left - 1, reached), 0.0
        key = check = 0
        if answer == OPEN:
            hash_move(proving, position, piece, frame, proving.frames[left - 1])
            key, check = node_key(proving, position, tables, left - 1, reached)
            answer, cost = recall(proving, table, key, check, left - 1)
        if answer == OPEN and cost == 0:
            cost = math.exp(guess(proving, position, tables, left - 1, reached) + far)
            if move == frame.killers[0] or move == frame.killers[1]:
                cost *= _KILLER_CHEAPER if proves else _KILLER_DEARER
        take_back(position, tables)
        if answer == OPEN and symmetric and _is_twin(frame, kept, key, check):
            continue
        found.moves[kept], frame.answers[kept], frame.costs[kept] = move, answer, cost
        frame.keys[kept], frame.checks[kept] = key, check
        kept += 1
        if _decides(answer, proves):
            break
    found.count = kept


@kernel
def _survey(frame: Frame, proves: bool) -> tuple[int, int, float, float]:
    """A node's answer, its best child, its proof number, and that of the prover's second choice.

    The best child of a won node is the prover's quickest win, or the longest defence.
    """
    best = decider = longest = -1
    second, total = _HUGE, 0.0
    for index in range(frame.found.count):
        answer, cost = frame.answers[index], frame.costs[index]
        if answer == OPEN:
            total += cost
            if best < 0 or (cost < frame.costs[best] if proves else cost > frame.costs[best]):
                second = _HUGE if best < 0 else frame.costs[best]
                best = index
            else:
                second = min(second, cost)
        elif _decides(answer, proves):
            if decider < 0 or answer < frame.answers[decider]:
                decider = index
        elif longest < 0 or answer > frame.answers[longest]:
            longest = index
    if decider >= 0:
        return (frame.answers[decider] + 1 if proves else FAILED), decider, 0.0, 0.0
    if best >= 0:
        return OPEN, best, frame.costs[best] if proves else min(total, _HUGE), second
    if proves:
        return FAILED, longest, 0.0, 0.0
    return (frame.answers[longest] + 1 if longest >= 0 else 0), longest, 0.0, 0.0


@kernel
def _store(
    proving: Proving, table: ProofTable, frame: Frame, index: int, left: int, work: int
) -> float:
    """Keep what is known of a child that had `left` plies, and return all the work below it."""
    entry = table[claim_entry(proving, table, frame.keys[index], frame.checks[index])]
    answer = frame.answers[index]
    entry.work += work
    if answer == OPEN:
        entry.cost = frame.costs[index]
    elif answer == FAILED:
        entry.safe_for = max(entry.safe_for, left)
    elif entry.won_in == 0 or answer < entry.won_in:
        entry.won_in = answer
    return entry.work


@kernel
def _search(
    proving: Proving,
    table: ProofTable,
    position: Position,
    tables: Tables,
    left: int,
    most: int,
    limit: float,
) -> tuple[int, float]:
    """Search the moves in the frame until the node is answered or its number passes `limit`."""
    frame, below = proving.frames[left], proving.frames[left - 1]
    proves = position.turn == proving.prover
    _expand(proving, table, position, tables, left, most)
    while True:
        answer, best, cost, second = _survey(frame, proves)
        move = frame.found.moves[best] if best >= 0 else NO_MOVE
        proving.best_move = move
        if answer != OPEN:
            if _decides(answer, proves) and move != frame.killers[0]:
                frame.killers[1], frame.killers[0] = frame.killers[0], move
            return answer, 0.0
        if cost > limit or proving.nodes >= proving.max_nodes:
            return OPEN, cost

        before, piece = proving.nodes, position.board[origin_of(move)]
        play_move(position, tables, move)
        hash_move(proving, position, piece, frame, below)
        reached = most_after(proving, position, most)
        blocks = must_block(proving, position, tables, reached)
        if blocks:
            generate_defences(position, tables, below.found)
        else:
            generate_moves(position, tables, below.found)
        share = min(limit, second * _PATIENCE) if proves else limit - cost + frame.costs[best]
        answer, cost = _search(proving, table, position, tables, left - 1, reached, share * 1.001)
        # The moves that do not block lose in two plies.
        frame.answers[best] = max(answer, 2) if blocks and proves and answer >= 0 else answer
        frame.costs[best] = cost
        work = _store(proving, table, frame, best, left - 1, proving.nodes - before)
        if left > _LEARNING_PLIES:
            guessed = guess(proving, position, tables, left - 1, reached)
            nearer = math.exp(-_PER_PLY * (position.ply - proving.root_ply))
            seen = guessed + 1 if answer == FAILED else math.log(cost * nearer + work + 1)
            learn(proving, min(seen, DEAREST) - guessed)
        take_back(position, tables)


@inline
def _most_repeated(position: Position) -> int:
    """The highest count of a position since the last capture."""
    most, first = occurrences(position), position.ply - position.quiet
    for ply in range(first, position.ply):
        count = 0
        for earlier in range(ply, first - 1, -2):
            count += position.history[earlier].key == position.history[ply].key
        most = max(most, count)
    return most


@kernel
def prove(
    proving: Proving, table: ProofTable, position: Position, tables: Tables, left: int
) -> int:
    """Answer an unfinished position, with at least one ply left, and set `best_move`."""
    frame, proving.horizon = proving.frames[left], left
    hash_board(proving, position, frame)
    found, kept = frame.found, 0
    for index in range(generate_moves(position, tables, found)):
        if found.moves[index] != proving.excluded:
            found.moves[kept] = found.moves[index]
            kept += 1
    found.count = kept
    most = _most_repeated(position) if proving.historic else 1
    answer, proving.cost = _search(proving, table, position, tables, left, most, math.inf)
    return answer


@kernel
def advise(
    proving: Proving, table: ProofTable, position: Position, tables: Tables, left: int
) -> int:
    """The same as `prove` where the prover is to move, and quicker if the win is plain."""
    proving.best_move = winning_move(position, tables)
    if proving.best_move != NO_MOVE:
        return 1
    if position.turn == DEFENDERS and not proving.historic:
        plies = force_escape(proving, position, tables, min(left, _THREAT_PLIES), 1)
        if plies:
            return plies
    return prove(proving, table, position, tables, left)
