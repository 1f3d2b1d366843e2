"""A flag that another thread sets to stop a search."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def is_interrupted(typing_context: Any, record: Any) -> Any:
    """Read a record's `interrupt` byte atomically. A plain read would be hoisted out of loops."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte = context.get_value_type(types.uint8)
        start = builder.bitcast(arguments[0], byte.as_pointer())
        flag = builder.gep(start, [context.get_constant(types.intp, record.offset("interrupt"))])
        return builder.icmp_unsigned("!=", builder.load_atomic(flag, "monotonic", 1), byte(0))

    return types.boolean(record), generate
