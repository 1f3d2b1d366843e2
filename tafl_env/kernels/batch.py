"""Many compact states of one variant, moved and observed in one call.

A state is a row of `heads` and an entry of `trails`. Its head is the first words of a `POSITION`,
up to the end of its board. Its trail stands for the rest, which is history. The engine's kernels
work on `position`, a scratch record into which each head is copied by way of its view `words`.
"""

import math
from typing import Any

import numpy as np

from tafl_env.kernels.bits import scramble
from tafl_env.kernels.encoding import action_of, move_of, write_mask, write_observation
from tafl_env.kernels.history import NO_NODE, catch_up, count_key, link
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.movegen import generate_moves, is_legal
from tafl_env.kernels.play import judge, make_move, occurrences
from tafl_env.kernels.state import NOBODY, ONGOING, TRUNCATED, MoveList, Position, Tables

FORFEITED = TRUNCATED + 3  # the ending code of `Reason.FORFEIT`

_SEEN_WORDS = 16
TRAIL = np.dtype(
    [
        ("node", "i4"),  # of the last ply, in the forest of `history`
        ("repeats", "i2"),  # earlier occurrences of this position
        ("reward", "i2"),
        # A Bloom filter of the earlier keys since a capture. Only a key that it may hold is
        # looked for in the forest.
        ("seen", "i8", _SEEN_WORDS),
    ],
    align=True,
)


@inline
def _copy(source: Any, target: Any, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@inline
def _bits_of(key: int) -> int:
    return 1 << (key >> 8 & 63) | 1 << (key >> 16 & 63)


@inline
def _see(trail: Any, key: int) -> None:
    trail.seen[key & (_SEEN_WORDS - 1)] |= _bits_of(key)


@inline
def _may_have_seen(trail: Any, key: int) -> bool:
    return _bits_of(key) & ~trail.seen[key & (_SEEN_WORDS - 1)] == 0


@inline
def _plant(position: Position, repeats: int, key: int) -> None:
    """Show the engine so many earlier occurrences. Planting 0 makes the history blank again."""
    for lap in range(repeats):
        position.history[position.ply - 4 - 2 * lap].key = key


@inline
def _reward(position: Position, mover: int) -> int:
    return 0 if position.winner == NOBODY else 1 if position.winner == mover else -1


@kernel
def write_trail(position: Position, trail: Any, nodes: Any, free: Any) -> None:
    """Fill a blank trail from a whole position. `free` has a node for each of its plies."""
    trail.node = NO_NODE
    for ply in range(position.ply):
        link(nodes, free[ply], trail.node, position.history[ply])
        trail.node = free[ply]
    for ply in range(position.ply - position.quiet, position.ply):
        _see(trail, position.history[ply].key)
    trail.repeats = occurrences(position) - 1
    trail.reward = _reward(position, position.turn ^ 1) if position.ply else 0


@inline
def _play(position: Position, tables: Tables, trail: Any, nodes: Any, node: int, move: int) -> None:
    position.fallen = 0
    make_move(position, tables, move)
    played = position.history[position.ply - 1]
    link(nodes, node, trail.node, played)
    if position.quiet:
        _see(trail, played.key)
    else:
        for word in range(_SEEN_WORDS):
            trail.seen[word] = 0
    trail.node, trail.repeats, played.key = node, 0, 0
    if tables.repetition_count and _may_have_seen(trail, position.key):
        trail.repeats = count_key(nodes, node, position.quiet, position.key)
    _plant(position, trail.repeats, position.key)
    judge(position, tables)
    _plant(position, trail.repeats, 0)


@kernel
def step_states(
    position: Position,
    words: Any,
    tables: Tables,
    heads: Any,
    trails: Any,
    rows: Any,
    actions: Any,
    nodes: Any,
    free: Any,
    new_heads: Any,
    new_trails: Any,
) -> None:
    """Play an action in each of these rows, into the new arrays, which may be the old ones.

    An illegal action forfeits the game, and a finished game stays as it is.
    """
    wall = tables.size + 1  # floods take its row to be blank, and a larger board may have used it
    position.flood[wall] = position.firm[wall] = position.reached[wall] = 0
    for index in range(len(rows)):
        row = rows[index]
        _copy(heads[row], words, heads.shape[1])
        new_trails[row] = trails[row]
        trail, mover = new_trails[row], position.turn
        trail.reward = 0
        if position.ending == ONGOING:
            move = move_of(actions[index], tables.size)
            if is_legal(position, tables, move):
                _play(position, tables, trail, nodes, free[index], move)
            else:
                position.ending, position.winner = FORFEITED, mover ^ 1
            trail.reward = _reward(position, mover)
        _copy(words, new_heads[row], heads.shape[1])


@kernel
def observe_states(
    position: Position,
    words: Any,
    tables: Tables,
    heads: Any,
    trails: Any,
    rows: Any,
    found: MoveList,
    observations: Any,
    masks: Any,
) -> None:
    """Write an observation and a mask for each of these rows. An empty array is left out."""
    for index in range(len(rows)):
        _copy(heads[rows[index]], words, heads.shape[1])
        if len(observations):
            _plant(position, trails[rows[index]].repeats, position.key)
            write_observation(position, tables, observations[index])
            _plant(position, trails[rows[index]].repeats, 0)
        if len(masks) and position.ending == ONGOING:
            write_mask(position, tables, found, masks[index])
        elif len(masks):
            for action in range(masks.shape[1]):
                masks[index, action] = 1


@kernel
def catch_up_all(positions: Any, tables: Tables, nodes: Any, trails: Any, plies: Any) -> None:
    for row in range(len(positions)):
        catch_up(positions[row], tables, nodes, trails[row].node, plies[row])


@inline
def move_seed(episode_seed: int, position: Position) -> int:
    """A seed for one move, of either sign, so that an opponent needs no state between moves.

    It is not scrambled yet. Given a number that it knows to be positive, LLVM takes it that the
    products in `scramble` do not overflow, and drops the mask that keeps the result positive.
    """
    mixed = np.uint64(episode_seed) * np.uint64(0x2545F4914F6CDD1D)
    return np.int64(mixed + np.uint64(position.ply) * np.uint64(0x5851F42D4C957F2D))  # type: ignore[return-value]


@inline
def _pick_by_logits(found: MoveList, size: int, logits: Any, seed: int) -> int:
    picked, best = -1, -math.inf
    for place in range(found.count):
        action = action_of(found.moves[place], size)
        uniform = ((scramble(seed ^ action << 20) >> 11) + 0.5) / (1 << 52)
        score = logits[action] - math.log(-math.log(uniform))
        if math.isnan(score):
            return -1
        if score > best:
            best, picked = score, action
    return picked


@kernel
def pick_actions(
    position: Position,
    words: Any,
    tables: Tables,
    heads: Any,
    rows: Any,
    seeds: Any,
    found: MoveList,
    logits: Any,
    actions: Any,
) -> None:
    """A legal action for each of these unfinished rows. `seeds` has one for every head.

    It is drawn by the softmax of a row of `logits`, and is -1 where they are no numbers. With no
    logits all are equally likely.
    """
    for index in range(len(rows)):
        _copy(heads[rows[index]], words, heads.shape[1])
        seed = move_seed(seeds[rows[index]], position)
        count = generate_moves(position, tables, found)
        if len(logits):
            actions[index] = _pick_by_logits(found, tables.size, logits[index], seed)
        else:
            actions[index] = action_of(found.moves[scramble(seed) % count], tables.size)
