"""How kernels are joined, so that each is optimised and turned into machine code only once.

Numba by itself copies every callee into every caller, and optimises it again at each level. Here
an inlined function stays plain IR until a kernel takes it in, and a large kernel is called where
it lies.
"""

import gc
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, types, typing
from numba.core.codegen import JITCodeLibrary

_LARGE = 12_000  # characters of optimised IR: LLVM would not inline such a function anyway


@dataclass(frozen=True)
class _Callee:
    """Stored with a cached caller, which Numba calls before loading it: loads a large callee."""

    module: str
    name: str
    arguments: tuple[Any, ...]
    symbol: str  # as the caller knows it: another process may have named it otherwise

    def __call__(self) -> None:
        kernel = getattr(importlib.import_module(self.module), self.name)
        kernel.compile(self.arguments)
        found = kernel.overloads[self.arguments]
        address = found.library.get_pointer_to_function(found.fndesc.mangled_name)
        llvm.add_symbol(self.symbol, address)


def offer(result: Any) -> None:
    """Decide how callers will reach a compiled kernel."""
    library, function = result.library, result.fndesc
    if not hasattr(library, "callee"):
        library._reload_init.update(result.reload_init)
        body = library._get_module_for_linking().get_function(function.mangled_name)
        callee = _Callee(
            function.modname, function.qualname, result.signature.args, function.mangled_name
        )
        library.callee = callee if len(str(body)) > _LARGE and "<" not in callee.name else None


class _Library(JITCodeLibrary):  # type: ignore[misc, unused-ignore]
    def add_linking_library(self, library: Any) -> None:
        if callee := getattr(library, "callee", None):
            callee()
            self._reload_init.add(callee)
        else:
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        """The module's own passes do all of this."""
        module.data_layout = self._codegen._data_layout


class _PlainIr(_Library):
    def _optimize_final_module(self) -> None:
        """The kernel that takes it in does."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(compiler.Compiler):  # type: ignore[misc, unused-ignore]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class Inlined:
    """The versions of a function that kernels take in. Python calls its dispatcher instead."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._signatures: dict[tuple[Any, ...], Any] = {}

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        python_signature, arguments = self._dispatcher.fold_argument_types(arguments, keywords)
        arguments, name = tuple(arguments), self._dispatcher.py_func.__name__
        if arguments not in self._signatures:
            self._signatures[arguments] = self._compile(arguments)
        template = typing.make_concrete_template(name, name, [self._signatures[arguments]])
        return template, python_signature, arguments, {}

    def get_overload(self, arguments: Any) -> Any:
        return self, tuple(arguments)

    def _compile(self, arguments: tuple[Any, ...]) -> Any:
        dispatcher, flags = self._dispatcher, compiler.Flags()
        dispatcher.targetdescr.options.parse_as_flags(flags, dispatcher.targetoptions)
        flags.no_compile = flags.no_cpython_wrapper = True
        function, target = dispatcher.py_func, dispatcher.targetctx
        library = _PlainIr(target.codegen(), function.__qualname__)
        result = compiler.compile_extra(
            dispatcher.typingctx, target, function, arguments, None, flags, {}, library
        )
        target.insert_user_function(self.get_overload(arguments), result.fndesc, [library])
        return result.signature


_RESOLVED: dict[Any, Any] = {}


@contextmanager
def in_haste(context: Any) -> Iterator[None]:
    """Type each operator and call once for each set of arguments, and collect no garbage."""
    resolve, collecting = context.resolve_function_type, gc.isenabled()

    def remembering(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or isinstance(function, str | types.RecursiveCall):
            return resolve(function, arguments, keywords)
        key = function, tuple(arguments)
        if _RESOLVED.get(key) is None:
            _RESOLVED[key] = resolve(function, arguments, keywords)
        return _RESOLVED[key]

    context.resolve_function_type = remembering
    gc.disable()
    try:
        yield
    finally:
        del context.resolve_function_type
        if collecting:
            gc.enable()
