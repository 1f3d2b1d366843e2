"""The `kernel` decorator: Numba compilation with a cache that sees every source edit."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, cast

import numba
from numba.core import event, types
from numba.core.types.misc import unliteral
from numba.extending import is_jitted

from tafl_env.kernels.jit.aside import start_jobs
from tafl_env.kernels.jit.caching import use_cache
from tafl_env.kernels.jit.linking import Inlined, KernelCompiler, in_haste, offer

F = TypeVar("F", bound=Callable[..., Any])

_KERNELS: set[Any] = set()


def _widen(argument: Any) -> Any:
    argument = unliteral(argument)
    if isinstance(argument, types.Integer):
        return types.int64
    return types.float64 if isinstance(argument, types.Float) else argument


def _prepare_calls(dispatcher: Any, inlined: bool) -> None:
    """Kernels call one version of a function, not one for each literal and integer width."""
    callee = Inlined(dispatcher) if inlined else dispatcher
    resolve = callee.get_call_template

    def get_call_template(arguments: Any, keywords: Any) -> Any:
        found = resolve([_widen(argument) for argument in arguments], keywords)
        for result in () if inlined else dispatcher.overloads.values():
            offer(result)
        return found

    dispatcher.get_call_template, dispatcher.get_overload = get_call_template, callee.get_overload


def _compile(function: F, **options: bool) -> F:
    # Kernels never allocate, so they run without Numba's reference counting.
    dispatcher: Any = numba.njit(
        nogil=True,
        error_model="numpy",
        no_cfunc_wrapper=True,
        pipeline_class=KernelCompiler,
        _nrt=False,
        **options,
    )(function)
    if is_jitted(dispatcher):
        use_cache(dispatcher)
        _prepare_calls(dispatcher, "forceinline" in options)
        _KERNELS.add(dispatcher)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile `function` on first use. It releases the GIL and may not allocate."""
    return _compile(function)


def inline(function: F) -> F:
    """A small kernel that is merged into its callers."""
    return _compile(function, forceinline=True)


def vectorised(function: F) -> F:
    """A kernel whose floating-point sums may be reordered, so that they use SIMD."""
    return _compile(function, fastmath=True)


class _WhileCompiling(event.Listener):
    """Explains the wait, once, and shortens it."""

    def __init__(self) -> None:
        self._shown, self._depth, self._haste = False, 0, ExitStack()

    def on_start(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] not in _KERNELS:
            return
        if not self._shown:
            self._shown = True
            print("Compiling tafl kernels; later runs reuse them.", file=sys.stderr, flush=True)
        if not self._depth:
            start_jobs()
            self._haste.enter_context(in_haste(compiling.data["dispatcher"].typingctx))
        self._depth += 1

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            self._depth -= 1
            if not self._depth:
                self._haste.close()


event.register("numba:compile", _WhileCompiling())
