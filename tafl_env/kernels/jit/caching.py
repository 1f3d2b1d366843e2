"""Where compiled kernels are kept: in folders that are named after the source that made them."""

import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock, Timeout
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

_IMPORT = re.compile(r"^from ([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_PACKAGES = ("tafl_env", "agents", "training")
_LONGEST_WAIT = 120  # seconds, for another process that compiles the same kernel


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
def cache_folder(module: str) -> str | None:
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
        self._folder = cache_folder(function.__module__)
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


def use_cache(dispatcher: Any) -> None:
    """Processes take turns at a kernel, so that one compiles it and the others load it."""
    function, compile_alone = dispatcher.py_func, dispatcher.compile
    if (folder := cache_folder(function.__module__)) is None:
        return
    previous = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheLocator"
    try:
        dispatcher._cache = _QuickCache(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = previous

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, ExitStack() as turn:
            with suppress(Timeout, OSError):
                lock = FileLock(Path(folder, f"{function.__name__}.lock"), _LONGEST_WAIT)
                turn.enter_context(lock)
            return compile_alone(signature)

    dispatcher.compile = compile_in_turn
