"""The hand-written evaluation, in hundredths of an attacker."""

from typing import Any, TypeAlias

import numpy as np

from agents.tactics.forcing import flood_territory, king_outlook
from tafl_env.kernels.bits import count_bits
from tafl_env.kernels.board import file_of, is_hostile, rank_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ATTACKER,
    ATTACKERS,
    DEFENDER,
    DEFENDERS,
    KING,
    LINES,
    NO_MOVE,
    SQUARES,
    STEPS,
    WALL,
    Position,
    Tables,
)
from tafl_env.kernels.threats import count_roads

# Each term is for the defenders. `agents.tactics.weights` gives the weights.
TERMS = (
    "attacker",
    "defender",
    "tempo",  # for the side to move
    "road",
    "king_move",
    "opening",  # a king's move that opens a road
    "fork",  # one that opens two
    "onward",  # a square that he reaches in two moves
    "to_edge",  # such a square on the edge
    "goal_distance",  # each step between him and the nearest goal
    "pressure",  # by the square of the number of his sides that attackers or hostile squares hold
    "exposure",  # an attacker beside a king who can be sandwiched
    "besieger",  # an attacker within two steps of him
    "escort",  # a defender that near
    "fort",  # the same, with the king on the edge, where forts win
    "guard",  # an attacker on a square of the diagonal that seals a corner
    "intruder",  # a defender on or behind that diagonal
    "open_line",  # a rank or file without an attacker
    "outlet",  # an end of a line on which a defender is the outermost piece
    "link",  # two attackers that touch diagonally
    "sealed",  # the attackers have cut the king off from every goal
    "territory",  # then, each square left to him
)

Classic: TypeAlias = Any
CLASSIC = np.dtype(
    [
        *((term, "i8") for term in TERMS),
        ("offset", "i8"),  # it makes the start worth nothing, and so as much as a draw
        ("guards", "i4", LINES),  # rank masks
        ("approaches", "i4", LINES),
        ("scratch", "i4", LINES),
        ("steps_to_goal", "i1", SQUARES),
    ],
    align=True,
)


@inline
def _outlets(attackers: int, defenders: int) -> int:
    lowest = (attackers | defenders) & -(attackers | defenders)
    return (lowest & defenders != 0) + (defenders > attackers)


@kernel
def _score_lines(weights: Classic, position: Position, tables: Tables) -> int:
    guards = intruders = open_lines = outlets = links = 0
    for line in range(1, tables.size + 1):
        attackers, defenders = position.ranks[ATTACKERS, line], position.ranks[DEFENDERS, line]
        guards += count_bits(attackers & weights.guards[line])
        intruders += count_bits(defenders & weights.approaches[line])
        above = position.ranks[ATTACKERS, line + 1]
        links += count_bits(attackers & above << 1) + count_bits(attackers & above >> 1)
        on_file = position.files[ATTACKERS, line]
        open_lines += (attackers == 0) + (on_file == 0)
        outlets += _outlets(attackers, defenders)
        outlets += _outlets(on_file, position.files[DEFENDERS, line])
    return (
        weights.guard * guards
        + weights.intruder * intruders
        + weights.open_line * open_lines
        + weights.outlet * outlets
        + weights.link * links
    )


@kernel
def _score_king_safety(weights: Classic, position: Position, tables: Tables) -> int:
    king = position.king
    beside = pressed = 0
    for step in STEPS:
        piece = position.board[king + step]
        beside += piece == ATTACKER
        pressed += (
            piece == ATTACKER
            or is_hostile(position, tables, king + step, KING)
            or (piece == WALL and tables.edge_surrounds)
        )
    score = weights.pressure * pressed * pressed
    if not tables.needs_surround[king]:
        score += weights.exposure * beside
    window = (31 << file_of(king)) >> 2
    besiegers = escorts = 0
    for rank in range(max(1, rank_of(king) - 2), min(tables.size, rank_of(king) + 2) + 1):
        besiegers += count_bits(position.ranks[ATTACKERS, rank] & window)
        escorts += count_bits(position.ranks[DEFENDERS, rank] & window)
    if tables.exit_fort and tables.edge_distance[king] == 0:
        score += weights.fort * (escorts - 1)
    return score + weights.besieger * besiegers + weights.escort * (escorts - 1)


@kernel
def _score_king_freedom(weights: Classic, position: Position, tables: Tables) -> int:
    moves, openings, fork, onward, to_edge = king_outlook(position, tables)
    score = (
        weights.road * count_roads(position, tables)
        + weights.king_move * moves
        + weights.opening * openings
        + weights.fork * (fork != NO_MOVE)
        + weights.onward * onward
        + weights.to_edge * to_edge
        + weights.goal_distance * weights.steps_to_goal[position.king]
    )
    if not openings and not flood_territory(position, tables, weights.scratch, True):
        score += weights.sealed
        for rank in range(1, tables.size + 1):
            score += weights.territory * count_bits(weights.scratch[rank])
    return score


@kernel
def classic_score(weights: Classic, position: Position, tables: Tables) -> int:
    """The worth of an unfinished position to the side to move."""
    score = (
        weights.offset
        + weights.attacker * position.counts[ATTACKER]
        + weights.defender * position.counts[DEFENDER]
        + _score_lines(weights, position, tables)
        + _score_king_safety(weights, position, tables)
        + _score_king_freedom(weights, position, tables)
    )
    return weights.tempo + (score if position.turn == DEFENDERS else -score)
