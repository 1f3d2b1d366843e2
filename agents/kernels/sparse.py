"""The sparse network's forward pass. `agents.networks.sparse` is the same function in torch."""

from typing import Any, TypeAlias

import numpy as np

from agents.kernels.features import MAX_FEATURES, VIEW, cell_of, forget, update_view
from agents.kernels.move_features import MOVE_TRAITS, TRAIT_VALUES, TRAITS, describe_moves
from tafl_env.kernels.board import origin_of, target_of
from tafl_env.kernels.jit import inline, kernel, vectorised
from tafl_env.kernels.state import (
    ATTACKER,
    DEFENDER,
    DEFENDERS,
    MAX_PIECES,
    SQUARES,
    MoveList,
    Position,
    Tables,
)

BLOCK = 64  # the width is a multiple of this
MAX_WIDTH = 512
QUERY = 32  # the length of the vectors that score squares
ONE = 512  # the integer that stands for 1.0 in the first layer

Network: TypeAlias = Any
NETWORK = np.dtype(
    [
        ("rows", "i2", MAX_FEATURES * MAX_WIDTH),  # [feature * width + unit]
        ("bias", "i2", MAX_WIDTH),
        ("sums", "i2", MAX_WIDTH),  # the bias plus the rows of the features in `inputs`
        ("hidden", "f4", MAX_WIDTH),
        ("query", "f4", QUERY),
        ("value_weights", "f4", (2, MAX_WIDTH)),  # [side to move, unit]
        ("query_weights", "f4", (2, QUERY, MAX_WIDTH)),
        ("query_bias", "f4", (2, QUERY)),
        ("square_keys", "f4", (MAX_PIECES * 6, QUERY)),  # see `key_of`
        ("trait_weights", "f4", TRAIT_VALUES),
        ("value_bias", "f4", 2),
        ("symmetries", "i2", SQUARES),  # these three are `agents.networks.folding`'s
        ("feature_images", "i2", (8, MAX_FEATURES)),
        ("key_images", "i2", (8, MAX_PIECES * 6)),
        ("symmetry", "i8"),  # the one that `sums` stand under
        ("width", "i8"),
        ("attacker_bonus", "i8"),  # see `material_bonus`
        ("defender_bonus", "i8"),
        ("inputs", VIEW),
        ("moves", MOVE_TRAITS),
    ],
    align=True,
)


@inline
def key_of(square: int, piece: int, is_target: int, size: int) -> int:
    """The row of `square_keys` for a piece that leaves a square, or lands on it."""
    return (cell_of(square, size) * 3 + piece - ATTACKER) * 2 + is_target


@kernel
def _refresh(network: Network, position: Position, tables: Tables) -> None:
    """Bring the integer sums up to date. They are exact, so no error builds up."""
    view, width = network.inputs, np.uint64(network.width)
    if network.symmetry != network.symmetries[position.king]:
        network.symmetry = network.symmetries[position.king]
        forget(view)
        for unit in range(width):
            network.sums[unit] = network.bias[unit]
    update_view(view, position, tables)
    images, symmetry = network.feature_images, network.symmetry & 7
    # Feature 0 is a row of zeros, which pads the shorter list.
    for index in range(max(view.added_count, view.removed_count)):
        came = np.uint64(view.added[index] if index < view.added_count else 0)
        went = np.uint64(view.removed[index] if index < view.removed_count else 0)
        added = np.uint64(images[symmetry, came]) * width
        removed = np.uint64(images[symmetry, went]) * width
        for unit in range(width):
            network.sums[unit] += network.rows[added + unit] - network.rows[removed + unit]


@vectorised
def _activate(network: Network, side: int) -> float:
    total = np.float32(0)
    for unit in range(network.width):
        level = np.float32(network.sums[unit]) * np.float32(1 / ONE)
        level = min(max(level, np.float32(0)), np.float32(1))
        network.hidden[unit] = level * level
        total += level * level * network.value_weights[side, unit]
    return total + network.value_bias[side]


@kernel
def network_logit(network: Network, position: Position, tables: Tables) -> float:
    """The value of an unfinished position to the side to move is the tanh of this."""
    _refresh(network, position, tables)
    return _activate(network, position.turn)


@inline
def material_bonus(network: Network, position: Position) -> int:
    """What the searches add to the value, for the side to move, in alpha-beta's units."""
    bonus = network.attacker_bonus * position.counts[ATTACKER]
    bonus -= network.defender_bonus * position.counts[DEFENDER]
    return -bonus if position.turn == DEFENDERS else bonus


@vectorised
def add_to_rows(rows: Any, features: Any, offsets: Any, amounts: Any) -> None:
    """The first layer backwards: add each position's `amounts` to the rows of its features."""
    for owner in range(len(offsets)):
        end = offsets[owner + 1] if owner + 1 < len(offsets) else len(features)
        for index in range(offsets[owner], end):
            row = np.uint64(features[index])
            for unit in range(rows.shape[1]):
                rows[row, unit] += amounts[owner, unit]


@vectorised
def _make_query(network: Network, side: int) -> None:
    for axis in range(QUERY):
        total = network.query_bias[side, axis]
        for unit in range(network.width):
            total += network.hidden[unit] * network.query_weights[side, axis, unit]
        network.query[axis] = total


@vectorised
def _match_key(network: Network, key: int) -> float:
    total, image = np.float32(0), network.key_images[network.symmetry & 7, key] & 0xFFFF
    for axis in range(QUERY):
        total += network.query[axis] * network.square_keys[image, axis]
    return float(total)


@kernel
def move_logits(
    network: Network, position: Position, tables: Tables, found: MoveList, logits: Any
) -> None:
    """Score the moves in `found`. The last `network_logit` must have been of this position."""
    _make_query(network, position.turn)
    describe_moves(network.moves, network.inputs, position, tables, found)
    last, leaving = 0, 0.0
    for index in range(found.count):
        origin, target = origin_of(found.moves[index]), target_of(found.moves[index])
        piece = position.board[origin]
        if origin != last:
            last, leaving = origin, _match_key(network, key_of(origin, piece, 0, tables.size))
        logit = leaving + _match_key(network, key_of(target, piece, 1, tables.size))
        for trait in range(TRAITS):
            logit += network.trait_weights[network.moves.traits[index, trait] & 0xFFFF]
        logits[index] = logit
