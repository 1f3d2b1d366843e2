"""Steps that any alpha-beta takes: ends of games, the root's list, and sharing among threads."""

import math

import numpy as np

from agents.alphabeta.kernels.ordering import pick_move
from agents.alphabeta.kernels.state import DECIDED, MAX_DEFERRED, Frame, Search, Table
from agents.alphabeta.kernels.table import claim, is_claimed
from agents.search.interrupt import is_interrupted
from agents.tactics.forcing import is_threatened
from tafl_env.kernels.bits import next_random, next_uniform
from tafl_env.kernels.board import soldier_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import MAX_MOVES, NO_MOVE, ONGOING, MoveList, Position, Tables

LOGS = np.log(np.arange(MAX_MOVES + 1).clip(1)).astype(np.float32)
QUIESCENCE_PLIES = 8
FIRST_DEPTH_NODES = 10_000
CLAIM_DEPTH = 1  # threads share out the moves that are searched at least this deep
CYCLE_PLIES = 8  # the laps that a repetition still needs
_PASS_SOLDIERS = 3  # with fewer, having to move can be the very trouble


@inline
def bounded(score: int) -> int:
    return min(max(score, -DECIDED // 2), DECIDED // 2)


@inline
def must_stop(search: Search) -> bool:
    """Count a node, and abort the search if a limit is met. Depth 1 always completes."""
    search.nodes += 1
    if search.depth > 1 and (search.nodes >= search.max_nodes or is_interrupted(search)):
        search.aborted = True
        return True
    return False


@inline
def is_overdue(search: Search) -> bool:
    """Depth 1 is never aborted, so on a board full of captures it stops following them instead."""
    return search.depth == 1 and search.nodes >= FIRST_DEPTH_NODES


@inline
def is_cycle(search: Search, position: Position) -> bool:
    """A cycle inside the search can be gone round again, so it scores as its last lap would."""
    oldest = max(position.ply - position.quiet - 1, search.root_ply)
    for earlier in range(position.ply - 4, oldest, -2):
        if position.history[earlier].key == position.key:
            return True
    return False


@kernel
def was_calm(position: Position, tables: Tables) -> bool:
    """Whether the last move neither captured, nor ended the game, nor threatens to."""
    return position.quiet > 0 and position.ending == ONGOING and not is_threatened(position, tables)


@inline
def may_pass(position: Position) -> bool:
    after_pass = position.history[position.ply - 1].move == NO_MOVE
    return not after_pass and position.counts[soldier_of(position.turn)] >= _PASS_SOLDIERS


@inline
def defers(
    frame: Frame, table: Table, position: Position, place: int, move: int, reduction: int
) -> bool:
    """Note the move just made for later, if another thread is searching it. Otherwise claim it."""
    if place < MAX_DEFERRED and is_claimed(table, position.key):
        frame.deferred[place, 0], frame.deferred[place, 1] = move, reduction
        return True
    claim(table, position.key, True)
    return False


@inline
def gumbel(search: Search) -> float:
    return -math.log(-math.log(next_uniform(search)))


@kernel
def shuffle(search: Search, found: MoveList) -> None:
    moves = found.moves
    for index in range(found.count):
        other = next_random(search) % (index + 1)
        moves[index], moves[other] = moves[other], moves[index]


@kernel
def keep_root_moves(search: Search, count: int) -> int:
    """Sort the best `count` of the root's moves, drop the rest, and give each its random bonus."""
    for index in range(count):
        pick_move(search.frames[0], index)
        search.bonuses[index] = int(search.noise * gumbel(search)) if search.noise else 0
    search.frames[0].found.count = count
    return count


@kernel
def note_best(search: Search, index: int, first: int, score: int) -> None:
    """The root move at `index` is the best so far, and moves up to the place `first`."""
    moves, bonuses, scores = search.frames[0].found.moves, search.bonuses, search.root_scores
    search.best_move, search.best_score, search.best_depth = moves[index], score, search.depth
    for place in range(index, first, -1):
        moves[place], moves[place - 1] = moves[place - 1], moves[place]
        bonuses[place], bonuses[place - 1] = bonuses[place - 1], bonuses[place]
        scores[place], scores[place - 1] = scores[place - 1], scores[place]


@inline
def root_index(frame: Frame, step: int) -> int:
    """The place of the move for this step of an iteration. Deferred moves come after the rest."""
    if step < frame.found.count:
        return step
    index = 0
    while frame.found.moves[index] != frame.deferred[step - frame.found.count, 0]:
        index += 1
    return index
