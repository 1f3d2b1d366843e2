"""The record of one training position."""

import math
from typing import Any, TypeAlias

import numpy as np

from tafl_env.kernels.bits import lowest_bit
from tafl_env.kernels.board import (
    add_piece,
    move_between,
    origin_of,
    soldier_of,
    square_at,
    target_of,
)
from tafl_env.kernels.jit import kernel
from tafl_env.kernels.movegen import generate_moves
from tafl_env.kernels.play import clear, occurrences
from tafl_env.kernels.state import KING, LINES, MoveList, Position, Tables

POLICY_MOVES = 12  # a policy target keeps this many of the best moves

Sample: TypeAlias = Any
SAMPLE = np.dtype(
    [
        ("ranks", "<i4", (2, LINES)),
        ("moves", "<i4", POLICY_MOVES),
        ("shares", "<f4", POLICY_MOVES),  # they sum to 1
        ("value", "<f4"),  # for the side to move: the search's, and then the target
        ("king", "<i2"),
        ("quiet", "<i2"),
        ("repeats", "u1"),
        ("aside", "u1"),  # the learner does not draw it
        ("turn", "u1"),
        ("warned", "u1"),
        ("game", "<i4"),  # its number in the run
        ("played", "<i4"),  # the move
        ("variant", "<i2"),  # which of the run's
        ("result", "i1"),  # for the side to move: 1 won, -1 lost, and 0 drawn or unfinished
        ("ending", "u1"),  # of its game, as an index of `tafl_env.core.REASONS`; 0 if not known
    ]
)


@kernel
def record(sample: Sample, position: Position, move: int, value: float) -> None:
    """Note a position, with `move` as its whole policy target."""
    for side in range(2):
        for rank in range(LINES):
            sample.ranks[side, rank] = position.ranks[side, rank]
    sample.king, sample.turn, sample.warned = position.king, position.turn, position.warned
    sample.quiet, sample.repeats = position.quiet, min(occurrences(position) - 1, 255)
    sample.value, sample.played = value, move
    for place in range(POLICY_MOVES):
        sample.moves[place] = sample.shares[place] = 0
    sample.moves[0], sample.shares[0] = move, 1


@kernel
def record_policy(sample: Sample, moves: Any, logits: Any) -> None:
    """Make the softmax of the highest `logits` the policy target. It overwrites them."""
    highest, total = -np.inf, 0.0
    for place in range(min(POLICY_MOVES, len(moves))):
        best = 0
        for index in range(len(moves)):
            if logits[index] > logits[best]:
                best = index
        highest = max(highest, logits[best])
        sample.moves[place], sample.shares[place] = moves[best], math.exp(logits[best] - highest)
        total += sample.shares[place]
        logits[best] = -np.inf
    for place in range(POLICY_MOVES):
        sample.shares[place] /= total


@kernel
def restore(sample: Sample, image: Any, position: Position, tables: Tables) -> None:
    """Set up a sample as the networks see it, with each square moved to `image[square]`."""
    clear(position, tables, sample.turn)
    for side in range(2):
        for rank in range(1, tables.size + 1):
            pieces = sample.ranks[side, rank]
            while pieces:
                square = square_at(rank, lowest_bit(pieces))
                pieces &= pieces - 1
                piece = KING if square == sample.king else soldier_of(side)
                add_piece(position, tables, image[square], piece)
    position.warned = sample.warned != 0
    position.ply = position.quiet = sample.quiet
    # A stand-in history, in which the position has stood as often as it had in the game.
    for lap, ply in enumerate(range(sample.quiet - 4, -1, -2)):
        position.history[ply].key = position.key if lap < sample.repeats else ~position.key


@kernel
def list_moves(
    sample: Sample, image: Any, position: Position, tables: Tables, found: MoveList, shares: Any
) -> int:
    """Put the legal moves in `found`, and the target of each in `shares`."""
    count = generate_moves(position, tables, found)
    for index in range(count):
        shares[index] = 0
    for place in range(POLICY_MOVES):
        move = sample.moves[place]
        if sample.shares[place]:
            move = move_between(image[origin_of(move)], image[target_of(move)])
            for index in range(count):
                if found.moves[index] == move:
                    shares[index] = sample.shares[place]
                    break
    return count
