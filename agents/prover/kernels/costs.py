"""Guesses at the logarithm of the nodes that a proof will take. They improve as a search goes on.

A guess is a prior, from the classic evaluation and the threats on the board, plus a sum of
weights for what stands on each rank and file. The weights start at 0, and each node that has been
searched moves them towards what it was seen to cost. So they fit the variant and the position.
"""

import math

from agents.prover.kernels.leaves import force_escape, generate_defences, must_block
from agents.prover.kernels.table import WEIGHT_BITS, Proving
from agents.tactics.evaluation import classic_score
from agents.tactics.forcing import is_threatened
from tafl_env.kernels.board import file_of, rank_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.play import make_pass, unmake_pass
from tafl_env.kernels.state import ATTACKER, ATTACKERS, DEFENDER, DEFENDERS, Position, Tables

DEAREST = 20.0  # the most that is learned: lost positions would raise the weights without end
_CAP = 25.0  # and the most that is guessed
_EVEN = 7.0  # the prior for an even position with the prover to move
_SCORE_UNIT, _MOST_SCORE = 300.0, 8.0  # so much of the classic score lowers it by 1
_RATE, _MOST_ERROR = 0.4, 3.0

# The side to move is free, would lose to a run of threats if it passed, or would lose at once.
_FREE, _PRESSED, _THREATENED = range(3)
_PRESSING_PLIES = 5  # the longest such run
_WIDTHS = (30.0, 8.0, 6.0)  # by that state, the moves that will each need a proof of their own

# A feature packs a line's two masks, the line, the axis, who moves and proves, the state, the king.
_MASK, _LINE, _AXIS, _WHO, _STATE, _KING = 21, 42, 47, 48, 50, 52


@inline
def _weight(proving: Proving, feature: int) -> float:
    index = ((feature * 0x2545F4914F6CDD1D) >> (64 - WEIGHT_BITS)) & ((1 << WEIGHT_BITS) - 1)
    proving.active[proving.active_count] = index
    proving.active_count += 1
    return proving.weights[index]


@inline
def _learned(proving: Proving, position: Position, size: int, state: int, detail: int) -> float:
    """Each line counts twice: with the king's square, and only with his place on that line."""
    proving.active_count, king, counts = 0, position.king, position.counts
    who = (position.turn + 2 * proving.prover) << _WHO
    kind = who | state << _STATE
    total = _weight(proving, kind | detail)
    total += _weight(proving, kind | counts[ATTACKER] << 10 | counts[DEFENDER] << 20)
    for line in range(1, size + 1):
        rank = position.ranks[ATTACKERS, line] | position.ranks[DEFENDERS, line] << _MASK
        file = position.files[ATTACKERS, line] | position.files[DEFENDERS, line] << _MASK
        rank, file = rank | line << _LINE, file | line << _LINE | 1 << _AXIS
        total += _weight(proving, rank | kind | king << _KING)
        total += _weight(proving, file | kind | king << _KING)
        total += _weight(proving, rank | who | ((line == rank_of(king)) * file_of(king)) << _KING)
        total += _weight(proving, file | who | ((line == file_of(king)) * rank_of(king)) << _KING)
    return total


@kernel
def guess(proving: Proving, position: Position, tables: Tables, left: int, most: int) -> float:
    """For an open node. It uses the frames up to `left` as scratch."""
    state = detail = 0
    blocks = must_block(proving, position, tables, most)
    if blocks:
        state, detail = _THREATENED, generate_defences(position, tables, proving.frames[left].found)
    elif is_threatened(position, tables):
        state = _THREATENED
    elif position.turn == ATTACKERS:
        make_pass(position, tables)
        detail = force_escape(proving, position, tables, min(left - 1, _PRESSING_PLIES), 1)
        unmake_pass(position)
        state = _PRESSED if detail else _FREE
    score = classic_score(proving.classic, position, tables) / _SCORE_UNIT
    score = min(max(score, -_MOST_SCORE), _MOST_SCORE)
    if position.turn == proving.prover:
        prior = _EVEN - score
    else:
        prior = _EVEN + score + math.log(detail + 1.0 if blocks else _WIDTHS[state])
    return min(max(prior + _learned(proving, position, tables.size, state, detail), 0.0), _CAP)


@inline
def learn(proving: Proving, error: float) -> None:
    """The last guess fell short by `error`."""
    step = _RATE * min(max(error, -_MOST_ERROR), _MOST_ERROR) / proving.active_count
    for index in range(proving.active_count):
        proving.weights[proving.active[index]] += step
