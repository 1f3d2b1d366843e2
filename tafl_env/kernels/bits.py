"""Bit tricks and seeded random numbers for kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from tafl_env.kernels.jit import inline


def _counting(operation: str) -> Any:
    def typed(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if operation == "ctpop":
                return builder.ctpop(arguments[0])
            zero_is_undefined = context.get_constant(types.boolean, True)
            return getattr(builder, operation)(arguments[0], zero_is_undefined)

        return types.int64(types.int64), generate

    return intrinsic(typed)


count_bits = _counting("ctpop")
lowest_bit = _counting("cttz")
_leading_zeros = _counting("ctlz")


@inline
def highest_bit(mask: int) -> int:
    return 63 - _leading_zeros(mask)


@inline
def slide(occupied: int, index: int) -> int:
    """The bits between the nearest occupied bits on either side of `index`, which is included."""
    above = occupied & (-2 << index)
    below = (occupied & ((1 << index) - 1)) | 1
    return (above & -above) - (2 << highest_bit(below))


@inline
def spread(seeds: int, free: int) -> int:
    """Grow `seeds` both ways along a line through the `free` bits, which include the seeds."""
    seeds |= ((free + seeds) ^ free) & free
    for shift in (1, 2, 4, 8, 16):
        seeds |= free & (seeds >> shift)
        free &= free >> shift
    return seeds


@inline
def scramble(value: int) -> int:
    """A well-mixed non-negative number that depends on `value` alone."""
    value = (value ^ ((value >> 31) & 0x1FFFFFFFF)) * 0x2545F4914F6CDD1D
    value = (value ^ ((value >> 29) & 0x7FFFFFFFF)) * 0x5851F42D4C957F2D
    return (value ^ ((value >> 32) & 0xFFFFFFFF)) & 0x7FFFFFFFFFFFFFFF


@inline
def next_random(owner: Any) -> int:
    """The next number in the stream of a record with a `seed` field."""
    owner.seed += 0x1E3779B97F4A7C15
    return scramble(owner.seed)


@inline
def next_uniform(owner: Any) -> float:
    """The next number in that stream, strictly between 0 and 1."""
    return ((next_random(owner) >> 11) + 0.5) / (1 << 52)
