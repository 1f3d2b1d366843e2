"""The `kernel` decorator: Numba compilation with a cache that sees every source edit."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event, types
from numba.core.caching import FunctionCache
from numba.core.types.misc import unliteral
from numba.extending import is_jitted
from platformdirs import user_cache_path

from tafl_env.kernels.linking import Inlined, KernelCompiler, in_haste, offer

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_PACKAGES = ("tafl_env", "agents", "training")
_KERNELS: set[Any] = set()


@cache
def source_digest(module: str) -> str:
    """A hash of a module's source, and of all that it imports from our packages, however deep."""
    source = Path(str(sys.modules[module].__file__)).read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for parent, names in _IMPORT.findall(source):
        if parent.partition(".")[0] in _PACKAGES:
            inner = [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
            for callee in dict.fromkeys(m if m in sys.modules else parent for m in inner):
                digest.update(source_digest(callee).encode())
    return digest.hexdigest()


@cache
def _cache_folder(module: str) -> str | None:
    """A writable folder named after all the source that the module's kernels can reach.

    Numba keys its cache on one file, so alone it would miss an edit to a callee elsewhere.
    """
    digest = hashlib.sha256(
        f"{numba.__version__} {config.BOUNDSCHECK} {source_digest(module)}".encode()
    )
    preferred = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("tafl-rl", appauthor=False)
    for base in (Path(preferred), Path(__file__).parent / "__pycache__"):
        folder = base / f"{module}-{digest.hexdigest()[:16]}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return None


class CacheLocator:
    """Tells Numba where a kernel is cached. Copies of the same source share one cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = _cache_folder(function.__module__)
        self._py_file = function.__code__.co_filename

    @classmethod
    def from_function(cls, function: Callable[..., Any], path: str) -> "CacheLocator":
        return cls(function)

    def ensure_cache_path(self) -> None:
        os.makedirs(str(self._folder), exist_ok=True)

    def get_cache_path(self) -> str | None:
        return self._folder

    def get_source_stamp(self) -> int:
        return 0  # the folder's name stands for the source

    def get_disambiguator(self) -> str:
        return "kernel"


class _QuickCache(FunctionCache):  # type: ignore[misc, unused-ignore]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole library, and SciPy: a third of a warm start."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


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
    folder = _cache_folder(function.__module__)
    previous = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheLocator"
    try:
        # Kernels never allocate, so they run without Numba's reference counting.
        dispatcher: Any = numba.njit(
            nogil=True,
            error_model="numpy",
            no_cfunc_wrapper=True,
            pipeline_class=KernelCompiler,
            _nrt=False,
            **options,
        )(function)
        if folder is not None:
            dispatcher._cache = _QuickCache(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = previous
    if is_jitted(dispatcher):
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
            self._haste.enter_context(in_haste(compiling.data["dispatcher"].typingctx))
        self._depth += 1

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] in _KERNELS:
            self._depth -= 1
            if not self._depth:
                self._haste.close()


event.register("numba:compile", _WhileCompiling())
