"""Vectors of integers for kernels, which LLVM maps to whatever SIMD the processor has.

Numba's own vectoriser gives up on records that may alias and on loops of unknown length. A vector
takes the operators of an integer, lane by lane, with a vector or a number on the right. `>>` is
logical, and a comparison is signed and gives lanes of all ones or of zero. A function's `like`
argument only says which type of vector to make.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes: TypeAlias = Any
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _Lanes(types.Type):  # type: ignore[misc, unused-ignore]
    def __init__(self, count: int, bits: int) -> None:
        self.count, self.bits = count, bits
        super().__init__(f"lanes{count}x{bits}")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc, unused-ignore]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, _vector(kind.count, kind.bits))


def _vector(count: int, bits: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _filled(vector: Any, value: int) -> Any:
    return vector([value] * vector.count)


def _pick(builder: Any, lanes: Any, indices: Any, others: Any = None) -> Any:
    """The lanes at `indices`, counted on into `others`, which are zeros by default."""
    others = _filled(lanes.type, 0) if others is None else others
    return builder.shuffle_vector(lanes, others, _vector(len(indices), 32)(list(indices)))


def _resize(builder: Any, lanes: Any, bits: int) -> Any:
    if lanes.type.element.width == bits:
        return lanes
    convert = builder.zext if lanes.type.element.width < bits else builder.trunc
    return convert(lanes, _vector(lanes.type.count, bits))


def _splat(builder: Any, number: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT32(0))
    return _pick(builder, single, [0] * count)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _suffix(lanes: Any) -> str:
    return f"v{lanes.type.count}i{lanes.type.element.width}"


def _define(function: Any, build: Callable[[Any, Any, Any], Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, _Lanes) and (right == left or isinstance(right, types.Integer))
        return left if fits else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (left, right), (kind, other) = arguments, signature.args
        if other != kind:
            number = context.cast(builder, right, other, types.Integer.from_bitwidth(kind.bits))
            right = _splat(builder, number, kind.count)
        return build(builder, left, right)

    type_callable(function)(lambda context: typer)
    for right in (_Lanes, types.Integer):
        lower_builtin(function, _Lanes, right)(generate)


def _comparison(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.sext(builder.icmp_signed(sign, a, b), a.type)


def _choice(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


for _name, _method in {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "and_": "and_",
    "or_": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "lshr",
}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _method))
    _define(getattr(operator, f"i{_name.rstrip('_')}"), getattr(ir.IRBuilder, _method))
for _function, _sign in ((operator.eq, "=="), (operator.ne, "!="), (operator.gt, ">")):
    _define(_function, _comparison(_sign))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `build(builder, a, b)`. `result` types it from the first argument."""

    def decorate(build: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, *arguments)

        def unary(typing_context: Any, lanes: Any) -> Any:
            return result(lanes)(lanes), generate

        def binary(typing_context: Any, lanes: Any, other: Any) -> Any:
            return result(lanes)(lanes, lanes), generate

        return intrinsic(unary if build.__code__.co_argcount == 2 else binary)

    return decorate


_lanewise, _to_number = _operation(lambda kind: kind), _operation(lambda kind: types.int64)
lesser, greater = _lanewise(_choice("<")), _lanewise(_choice(">"))


def zeros(count: int, bits: int) -> Any:
    """A function, for kernels, that gives such a vector of zeros."""

    def typed(typing_context: Any) -> Any:
        return _Lanes(count, bits)(), lambda *_: _filled(_vector(count, bits), 0)

    return intrinsic(typed)


@_lanewise
def without(builder: Any, lanes: Any, bits: Any) -> Any:
    return builder.and_(lanes, builder.xor(bits, _filled(bits.type, -1)))


@_lanewise
def lane_numbers(builder: Any, like: Any) -> Any:
    return like.type(list(range(like.type.count)))


def _shifted(builder: Any, lanes: Any, by: int) -> Any:
    count = lanes.type.count
    return _pick(builder, lanes, [i + by if 0 <= i + by < count else count for i in range(count)])


@_lanewise
def next_lanes(builder: Any, lanes: Any) -> Any:
    """Each lane takes the value of the one after it, and the last takes 0."""
    return _shifted(builder, lanes, 1)


@_lanewise
def previous_lanes(builder: Any, lanes: Any) -> Any:
    return _shifted(builder, lanes, -1)


def _fill(builder: Any, seeds: Any, free: Any, shift: Callable[[Any, int], Any]) -> Any:
    """A Kogge-Stone fill both ways, on as many lanes as each has bits."""
    reached = []
    for sign in (1, -1):
        grown, open_run = seeds, free
        for doubling in range(seeds.type.count.bit_length() - 1):
            grown = builder.or_(grown, builder.and_(open_run, shift(grown, sign << doubling)))
            open_run = builder.and_(open_run, shift(open_run, sign << doubling))
        reached.append(grown)
    return builder.or_(*reached)


@_lanewise
def fill_along(builder: Any, seeds: Any, free: Any) -> Any:
    """Grow the `seeds` bits both ways inside each lane, as far as the `free` bits run."""

    def shift(lanes: Any, by: int) -> Any:
        return (builder.shl if by > 0 else builder.lshr)(lanes, _filled(lanes.type, abs(by)))

    return _fill(builder, seeds, free, shift)


@_lanewise
def fill_across(builder: Any, seeds: Any, free: Any) -> Any:
    """The same from lane to lane."""
    return _fill(builder, seeds, free, lambda lanes, by: _shifted(builder, lanes, by))


@_lanewise
def high_product(builder: Any, left: Any, right: Any) -> Any:
    """The upper halves of the products of unsigned 16-bit lanes."""
    product = builder.mul(_resize(builder, left, 32), _resize(builder, right, 32))
    return _resize(builder, builder.lshr(product, _filled(product.type, 16)), 16)


@_to_number
def nonzero_lanes(builder: Any, lanes: Any) -> Any:
    """A number whose bit `i` says whether lane `i` is other than 0."""
    flags = builder.icmp_signed("!=", lanes, _filled(lanes.type, 0))
    return builder.zext(builder.bitcast(flags, ir.IntType(lanes.type.count)), _INT64)


@intrinsic
def chosen_lanes(typing_context: Any, like: Any, bits: Any) -> Any:
    """The reverse: lane `i` is all ones if bit `i` is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.trunc(arguments[1], ir.IntType(like.count))
        return builder.sext(builder.bitcast(flags, _vector(like.count, 1)), arguments[0].type)

    return like(like, types.int64), generate


def _reduce(builder: Any, how: str, lanes: Any) -> Any:
    total = _call(builder, f"llvm.vector.reduce.{how}.{_suffix(lanes)}", lanes.type.element, lanes)
    return builder.sext(total, _INT64)


@_to_number
def total(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, "add", lanes)


@_to_number
def highest(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, "smax", lanes)


@_to_number
def count_all_bits(builder: Any, lanes: Any) -> Any:
    words = builder.bitcast(lanes, _vector(lanes.type.count * lanes.type.element.width // 64, 64))
    return _reduce(
        builder, "add", _call(builder, f"llvm.ctpop.{_suffix(words)}", words.type, words)
    )


@intrinsic
def paired_products(typing_context: Any, left: Any, right: Any) -> Any:
    """Multiply signed 16-bit lanes, and add each two neighbours into one lane of 32 bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # LLVM finds x86's instruction in the plain form only now and then, so it is named.
        features = context.codegen().magic_tuple()[2].split(",")
        if "+avx512bw" in features:
            name, step = "llvm.x86.avx512.pmaddw.d.512", 32
        elif "+avx2" in features:
            name, step = "llvm.x86.avx2.pmadd.wd", 16
        else:
            product = builder.mul(*(builder.sext(a, _vector(left.count, 32)) for a in arguments))
            return builder.add(*(_pick(builder, product, range(i, left.count, 2)) for i in (0, 1)))
        parts = []
        for start in range(0, left.count, step):
            pair = [_pick(builder, lanes, range(start, start + step)) for lanes in arguments]
            parts.append(_call(builder, name, _vector(step // 2, 32), *pair))
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [_pick(builder, parts[i], both, parts[i + 1]) for i in range(0, len(parts), 2)]
        return parts[0]

    return _Lanes(left.count // 2, 32)(left, left), generate


def _address(context: Any, builder: Any, kind: Any, place: Any, count: int) -> Any:
    array, start = context.make_array(kind)(context, builder, place[0]), place[1]
    if config.BOUNDSCHECK:
        for index in (start, builder.add(start, _INT64(count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    vector = _vector(count, kind.dtype.bitwidth)
    return builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer()), vector


@intrinsic
def load(typing_context: Any, like: Any, array: Any, start: Any) -> Any:
    """From a record's array, counted flat. Lanes beyond the length of its rows are 0."""
    count = min(like.count, array.shape[-1])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, vector = _address(context, builder, array, arguments[1:], count)
        lanes = _resize(builder, builder.load(address, align=1, typ=vector), like.bits)
        return _pick(builder, lanes, [min(i, count) for i in range(like.count)])

    return like(like, array, types.int64), generate


@intrinsic
def load_pair(typing_context: Any, like: Any, array: Any, start: Any) -> Any:
    """Two 16-bit numbers of an array, repeated through the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, _ = _address(context, builder, array, arguments[1:], 2)
        pair = builder.load(builder.bitcast(address, _INT32.as_pointer()), align=1, typ=_INT32)
        return builder.bitcast(_splat(builder, pair, like.count // 2), arguments[0].type)

    return like(like, array, types.int64), generate


@intrinsic
def store(typing_context: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Into an array, counted flat. Lanes are cut, or widened with zeros, to fit its elements."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, _ = _address(context, builder, array, arguments[:2], lanes.count)
        builder.store(_resize(builder, arguments[2], array.dtype.bitwidth), address, align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, lanes), generate
