"""Sums over float32 arrays whose length is a multiple of `STRIP`, in the processor's widest SIMD.

Numba's own vectoriser spends longer getting into so short a loop than inside it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tafl_env.kernels.jit import inline

STRIP, _LONG_STRIP = 32, 64  # a network's width is a multiple of the second
_VECTOR, _LONG = (ir.VectorType(ir.FloatType(), count) for count in (STRIP, _LONG_STRIP))
_QUICK = ("contract", "reassoc")


def _strips(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Where the strips lie, of a call that begins with two arrays and an index."""
    arrays = (context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1))
    starts = (builder.gep(array.data, [arguments[2]]) for array in arrays)
    return [builder.bitcast(start, _VECTOR.as_pointer()) for start in starts]


@intrinsic
def add_strip(typing_context: Any, total: Any, part: Any, start: Any, scale: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _strips(context, builder, signature, arguments)
        before, added = (builder.load(place, align=4, typ=_VECTOR) for place in places)
        first = builder.insert_element(_VECTOR(None), arguments[3], ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), STRIP)(None))
        after = builder.fadd(before, builder.fmul(added, scales, flags=_QUICK), flags=_QUICK)
        builder.store(after, places[0], align=4)
        return context.get_dummy_value()

    return types.none(total, part, types.int64, types.float32), generate


@intrinsic
def strip_dot(typing_context: Any, first: Any, second: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _strips(context, builder, signature, arguments)
        product = builder.fmul(*(builder.load(p, align=4, typ=_VECTOR) for p in places), "", _QUICK)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        name = f"llvm.vector.reduce.fadd.v{STRIP}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(-0.0), product], fastmath=_QUICK)

    return types.float32(first, second, types.int64), generate


def _row_walker(scatters: bool) -> Any:
    """One strip stays in registers while it visits each of the `rows` that `indices` name."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        strip, rows, indices = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in range(3)
        )
        start, width = arguments[3], builder.extract_value(rows.shape, 1)
        home = builder.bitcast(builder.gep(strip.data, [start]), _LONG.as_pointer())
        held = cgutils.alloca_once_value(builder, builder.load(home, align=4, typ=_LONG))
        with cgutils.for_range(builder, indices.nitems) as loop:
            index = builder.zext(builder.load(builder.gep(indices.data, [loop.index])), start.type)
            place = builder.gep(rows.data, [builder.add(builder.mul(index, width), start)])
            place = builder.bitcast(place, _LONG.as_pointer())
            total = builder.fadd(builder.load(held), builder.load(place, align=4, typ=_LONG))
            builder.store(total, place if scatters else held, align=4)
        builder.store(builder.load(held), home, align=4)
        return context.get_dummy_value()

    def typed(typing_context: Any, strip: Any, rows: Any, indices: Any, start: Any) -> Any:
        return types.none(strip, rows, indices, types.int64), generate

    return intrinsic(typed)


_gather, _scatter = _row_walker(False), _row_walker(True)


@inline
def add_rows(total: Any, rows: Any, indices: Any) -> None:
    for strip in range(len(total) // _LONG_STRIP):
        _gather(total, rows, indices, strip * _LONG_STRIP)


@inline
def add_to_rows(amounts: Any, rows: Any, indices: Any) -> None:
    for strip in range(len(amounts) // _LONG_STRIP):
        _scatter(amounts, rows, indices, strip * _LONG_STRIP)


@inline
def add_scaled(total: Any, part: Any, scale: float) -> None:
    for strip in range(len(total) // STRIP):
        add_strip(total, part, strip * STRIP, np.float32(scale))


@inline
def dot(first: Any, second: Any) -> Any:
    total = np.float32(0)
    for strip in range(len(first) // STRIP):
        total += strip_dot(first, second, strip * STRIP)
    return total
