"""The sparse network's forward pass. `agents.networks.sparse` is the same function in torch.

All its long sums are of integers, so every processor gives the same answers.
"""

from typing import Any, TypeAlias

import numba
import numpy as np
from numba.extending import intrinsic

from agents.networks.sparse.kernels.features import (
    MAX_FEATURES,
    SIGHT,
    SLOTS,
    VIEW,
    cell_of,
    compare_board,
    compare_summaries,
    summarise,
)
from agents.networks.sparse.kernels.move_features import (
    MOVE_TRAITS,
    TRAIT_VALUES,
    origin_traits,
    survey,
    target_traits,
)
from agents.simd.lanes import (
    Lanes,
    greater,
    high_product,
    lesser,
    load,
    load_pair,
    paired_products,
    store,
    total,
    zeros,
)
from agents.simd.widths import BLOCK, MAX_WIDTH
from tafl_env.kernels.board import origin_of, target_of
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import (
    ATTACKER,
    DEFENDER,
    DEFENDERS,
    KING,
    MAX_PIECES,
    SQUARES,
    MoveList,
    Position,
    Tables,
)

QUERY = 32  # the length of the vectors that score squares
INNER = QUERY  # the units between a deep network's sums and its value
ONE = 512  # the integer that stands for 1.0 in the first layer
HIDDEN_ONE = 1 << 14  # and after its activation
QUERY_SHIFT = 16  # the query is the upper half of its sums
CELL_BLOCKS = -(-MAX_PIECES // QUERY)
CACHE_LINE = 64
_TRACKS = 32  # a power of two
_ANCESTORS = 12  # how many plies back to look for sums to start from

_block, _two_blocks = zeros(BLOCK, 16), zeros(2 * BLOCK, 16)
_query, _query_sums = zeros(QUERY, 16), zeros(QUERY, 32)


def _on_cache_lines(fields: list[Any]) -> np.dtype[Any]:
    """A record padded to whole cache lines. Its vectors come first, so that they start on one."""
    padding = CACHE_LINE - np.dtype(fields, align=True).itemsize % CACHE_LINE
    return np.dtype([*fields, ("padding", "i8", (padding // 8,))], align=True)


# A model as `agents.networks.compiled` lays it out. Any number of networks read one, none writes.
WEIGHTS = _on_cache_lines(
    [
        ("bias", "i2", MAX_WIDTH),
        ("value_weights", "i2", (2, MAX_WIDTH)),  # [side to move, unit]
        ("query_weights", "i2", (2, MAX_WIDTH * QUERY)),  # [side, (pair of units, axis, unit)]
        ("query_bias", "i4", (2, QUERY)),
        ("inner_weights", "i2", (2, MAX_WIDTH * INNER)),  # a deep network's, laid out likewise
        ("inner_bias", "i4", (2, INNER)),
        ("outer_weights", "i2", (2, INNER)),
        ("square_keys", "i2", (MAX_PIECES * 6, QUERY)),  # see `key_of`
        # Those of soldiers' targets again: [side, block of cells, (pair of axes, cell, axis)].
        ("target_keys", "i2", (2, CELL_BLOCKS, QUERY * QUERY)),
        ("rows", "i2", MAX_FEATURES * MAX_WIDTH),  # [feature * width + unit]
        ("width", "i8"),
        ("value_scale", "f8"),  # these three turn the heads' integers into logits
        ("outer_scale", "f8"),
        ("key_scale", "f4"),
        ("value_bias", "f4", 2),
        ("trait_weights", "f4", TRAIT_VALUES),
        ("symmetries", "u1", SQUARES),  # these three are `agents.networks.folding`'s
        ("feature_images", "u2", (8, MAX_FEATURES)),
        ("cell_images", "u2", (8, SQUARES)),
    ]
)

# The first layer's sums come in two parts, each under a symmetry. That of the board is kept for
# each ply, since a position is one move from its parent.
_TRACK = _on_cache_lines(
    [("sums", "i2", MAX_WIDTH), ("sight", SIGHT), ("key", "i8"), ("symmetry", "i8")]
)
# The bias and the summaries are kept for each side to move, since all their features depend on it.
_TURN = _on_cache_lines([("sums", "i2", MAX_WIDTH), ("slots", "u2", SLOTS), ("symmetry", "i8")])

Network: TypeAlias = Any
NETWORK = _on_cache_lines(
    [
        ("tracks", _TRACK, _TRACKS + 1),  # by ply, in a ring; the last stays an empty board
        ("turns", _TURN, 2),
        ("hidden", "i2", MAX_WIDTH),
        ("query", "i2", QUERY),
        ("inner", "i2", INNER),
        ("matches", "i4", CELL_BLOCKS * QUERY),  # by cell: the query times a soldier's target key
        ("moves", MOVE_TRAITS),
        ("inputs", VIEW),
        ("weights", "i8"),  # the address of a `WEIGHTS`
        ("latest", "i8"),  # the track of the last position
        ("attacker_bonus", "i8"),  # see `material_bonus`
        ("defender_bonus", "i8"),
    ]
)


@intrinsic
def _weights_at(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.from_dtype(WEIGHTS)(address), generate


@inline
def key_of(square: int, piece: int, is_target: int, size: int) -> int:
    """The row of `square_keys` for a piece that leaves a square, or lands on it."""
    return (cell_of(square, size) * 3 + piece - ATTACKER) * 2 + is_target


@inline
def _add_rows(like: Lanes, lanes: int, network: Network, symmetry: int, old: Any, new: Any) -> None:
    weights, view = _weights_at(network.weights), network.inputs
    images, width = weights.feature_images, weights.width
    start = 0
    while start < width:
        sums = load(like, old, start)
        for index in range(view.added_count):
            row = images[symmetry, view.added[index] & 0xFFFF]
            sums += load(like, weights.rows, row * width + start)
        for index in range(view.removed_count):
            row = images[symmetry, view.removed[index] & 0xFFFF]
            sums -= load(like, weights.rows, row * width + start)
        store(new, start, sums)
        start += lanes


@kernel
def _apply_changes(network: Network, symmetry: int, old: Any, new: Any) -> None:
    """Make the `new` sums from the `old`, by the features that came and went."""
    if _weights_at(network.weights).width % (2 * BLOCK):
        _add_rows(_block(), BLOCK, network, symmetry & 7, old, new)
    else:
        _add_rows(_two_blocks(), 2 * BLOCK, network, symmetry & 7, old, new)


@inline
def _nearest_track(network: Network, position: Position) -> int:
    """Any track gives the right sums. One of an ancestor gives them soonest."""
    if network.tracks[position.ply & (_TRACKS - 1)].key == position.key:
        return position.ply & (_TRACKS - 1)
    for ply in range(position.ply - 1, max(position.ply - _ANCESTORS, 0) - 1, -1):
        if network.tracks[ply & (_TRACKS - 1)].key == position.history[ply & 0xFFFF].key:
            return ply & (_TRACKS - 1)
    return network.latest


@inline
def _times_matrix(vector: Any, length: int, matrix: Any, start: int) -> Lanes:
    """`QUERY` dot products at once, from a matrix that is laid out in pairs of inputs."""
    like, sums = _block(), _query_sums()
    for pair in range(length // 2):
        factors = load(like, matrix, start + pair * 2 * QUERY)
        sums += paired_products(load_pair(like, vector, 2 * pair), factors)
    return sums


@inline
def _inner_logit(network: Network, side: int) -> float:
    """What a deep network's hidden layer adds to the value's logit."""
    weights = _weights_at(network.weights)
    matrix = side * MAX_WIDTH * INNER
    sums = _times_matrix(network.hidden, weights.width, weights.inner_weights, matrix)
    inner = greater(sums + load(sums, weights.inner_bias, side * INNER), _query_sums())
    store(network.inner, 0, inner >> QUERY_SHIFT)
    factors = load(_query(), weights.outer_weights, side * INNER)
    return total(paired_products(load(factors, network.inner, 0), factors)) * weights.outer_scale


@kernel
def network_logit(network: Network, position: Position, tables: Tables) -> float:
    """The value of an unfinished position to the side to move is the tanh of this."""
    weights, view, side = _weights_at(network.weights), network.inputs, position.turn & 1
    symmetry, nearest = weights.symmetries[position.king], _nearest_track(network, position)
    old = network.tracks[nearest if network.tracks[nearest].symmetry == symmetry else _TRACKS]
    network.latest = position.ply & (_TRACKS - 1)
    track, turn = network.tracks[network.latest], network.turns[side]
    summarise(view, position, tables)
    compare_board(view, old.sight, track.sight, position, tables)
    _apply_changes(network, symmetry, old.sums, track.sums)
    track.key, track.symmetry = position.key, symmetry

    if turn.symmetry != symmetry:
        turn.symmetry = symmetry
        for slot in range(SLOTS):
            turn.slots[slot] = 0
        for start in range(0, weights.width, BLOCK):
            store(turn.sums, start, load(_block(), weights.bias, start))
    view.added_count = view.removed_count = 0
    compare_summaries(view, turn.slots)
    _apply_changes(network, symmetry, turn.sums, turn.sums)

    blank, value = _block(), _query_sums()
    for start in range(0, weights.width, BLOCK):
        level = load(blank, track.sums, start) + load(blank, turn.sums, start)
        level = lesser(greater(level, blank), blank + ONE) * (2 * HIDDEN_ONE // ONE)
        hidden = high_product(level, level)
        store(network.hidden, start, hidden)
        factors = load(blank, weights.value_weights, side * MAX_WIDTH + start)
        value += paired_products(hidden, factors)
    logit = total(value) * weights.value_scale + weights.value_bias[side]
    return logit + _inner_logit(network, side) if view.deep else logit


@inline
def material_bonus(network: Network, position: Position) -> int:
    """What the searches add to the value, for the side to move, in alpha-beta's units."""
    bonus = network.attacker_bonus * position.counts[ATTACKER]
    bonus -= network.defender_bonus * position.counts[DEFENDER]
    return -bonus if position.turn == DEFENDERS else bonus


@kernel
def move_logits(
    network: Network, position: Position, tables: Tables, found: MoveList, logits: Any
) -> None:
    """Score the moves in `found`. The last `network_logit` must have been of this position."""
    weights, view, side = _weights_at(network.weights), network.inputs, position.turn & 1
    matrix = side * MAX_WIDTH * QUERY
    sums = _times_matrix(network.hidden, weights.width, weights.query_weights, matrix)
    store(network.query, 0, (sums + load(sums, weights.query_bias, side * QUERY)) >> QUERY_SHIFT)
    survey(network.moves, position, tables)
    for block in range((tables.size * tables.size + QUERY - 1) // QUERY):
        matrix = (side * CELL_BLOCKS + block) * QUERY * QUERY
        matches = _times_matrix(network.query, QUERY, weights.target_keys, matrix)
        store(network.matches, block * QUERY, matches)

    query, traits, scale = (
        load(_query(), network.query, 0),
        weights.trait_weights,
        weights.key_scale,
    )
    cells = weights.cell_images[weights.symmetries[position.king]]
    last, piece, leaving = 0, 0, np.float32(0)
    for index in range(found.count):
        move = found.moves[index]
        if origin_of(move) != last:
            last = origin_of(move)
            piece = position.board[last] & 3
            key = (cells[last] * 3 + piece - ATTACKER) * 2
            match = total(paired_products(query, load(query, weights.square_keys, key * QUERY)))
            shape, place = origin_traits(network.moves, view, piece, last)
            leaving = np.float32(match) * scale + traits[shape] + traits[place]
        if piece == KING:
            key = (cells[target_of(move)] * 3 + KING - ATTACKER) * 2 + 1
            match = total(paired_products(query, load(query, weights.square_keys, key * QUERY)))
        else:
            match = network.matches[cells[target_of(move)]]
        shape, place, tactic = target_traits(network.moves, view, position, tables, piece, move)
        landing = np.float32(match) * scale + traits[shape] + traits[place] + traits[tactic]
        logits[index] = leaving + landing
