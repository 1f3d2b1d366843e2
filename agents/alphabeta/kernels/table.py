"""The transposition table. Threads share it without locks.

An entry is two words, and the first is the key XOR the second. If two threads' writes interleave,
or a read meets a write, the halves do not fit and the entry belongs to no position.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from agents.alphabeta.kernels.state import DECIDED, UNKNOWN, Table
from tafl_env.kernels.jit import inline
from tafl_env.kernels.state import NO_MOVE

ABSENT, UPPER, LOWER, EXACT = range(4)
_PRECIOUS_DEPTH = 4  # a leaf never replaces an entry this deep
_CLAIMS = 1024  # the first entries also say which positions a thread is searching

ENTRY = np.dtype([("check", "i8"), ("data", "i8")])


@intrinsic
def prefetch(typing_context: Any, table: Any, key: Any) -> Any:
    """Start loading the entry for `key` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(table)(context, builder, arguments[0])
        index = builder.and_(arguments[1], builder.sub(array.nitems, array.nitems.type(1)))
        address = builder.bitcast(builder.gep(array.data, [index]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read, keep_near, is_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, to_read, keep_near, is_data])
        return context.get_dummy_value()

    return types.none(table, types.int64), generate


@inline
def probe(table: Table, key: int, ply: int) -> tuple[int, int, int, int, int]:
    """The bound, depth, score, move and evaluation that are stored for a position."""
    entry = table[np.uint64(key & (len(table) - 1))]
    data = entry.data
    if entry.check ^ data != key or data == 0:
        return ABSENT, -1, 0, NO_MOVE, UNKNOWN
    score = data >> 48
    if abs(score) >= DECIDED:  # the table counts a win's distance from its own position
        score -= ply if score > 0 else -ply
    return data & 3, data >> 2 & 0xFF, score, data >> 10 & 0xFFFFF, data << 16 >> 48


@inline
def remember(
    table: Table, key: int, ply: int, bound: int, depth: int, score: int, move: int, standing: int
) -> None:
    entry = table[np.uint64(key & (len(table) - 1))]
    old = entry.data
    old_depth = old >> 2 & 0xFF
    if entry.check ^ old == key:
        if old_depth > (depth and depth + 2) and (bound != EXACT or depth == 0):
            return
        move = move or old >> 10 & 0xFFFFF
    elif depth == 0 and old_depth >= _PRECIOUS_DEPTH:
        return
    if abs(score) >= DECIDED:
        score += ply if score > 0 else -ply
    data = bound | depth << 2 | move << 10 | (standing & 0xFFFF) << 32 | score << 48
    entry.check, entry.data = key ^ data, data


@inline
def is_claimed(table: Table, key: int) -> bool:
    return table[key & (_CLAIMS - 1)].check == key


@inline
def claim(table: Table, key: int, held: bool) -> None:
    """Tell the other threads that this one starts to search a position, or has finished."""
    entry = table[key & (_CLAIMS - 1)]
    entry.check, entry.data = key if held else 0, 0


@inline
def settles(bound: int, score: int, beta: int) -> bool:
    """Whether a stored score says on which side of `beta` the true one lies."""
    return bound & (LOWER if score >= beta else UPPER) != 0
