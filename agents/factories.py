"""Users' own code, which a spec or a recipe names as `MODULE:FACTORY`. Nothing else imports any."""

import ast
import hashlib
import importlib.util
import os
import sys
import sysconfig
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from agents.base import AgentError
from agents.sources import file_digest, files_read_by, source_files
from tafl_env.inputs.settings import shorten

_NOT_THE_USERS = ("<", str(Path(__file__).parent), *map(sysconfig.get_path, ("stdlib", "purelib")))
_NO_LITERAL = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
# For each module that a target has named: the digests of its files, as this process runs them.
_loaded: dict[str, dict[str, str]] = {}


def read_target(target: str, prefix: str = "python:") -> tuple[str, str, dict[str, Any]]:
    """The module, the factory and the arguments in `MODULE:FACTORY` or `MODULE:FACTORY(KEY=X)`.

    `prefix` is what the user wrote before them.
    """
    module, _, call = (part.strip() for part in target.partition(":"))
    name, bracket, _ = (part.strip() for part in call.partition("("))
    if not (name.isidentifier() and all(part.isidentifier() for part in module.split("."))):
        raise AgentError(
            f"write {prefix}MODULE:FACTORY, as in {prefix}my_file:make for the function make in"
            f" my_file.py, and not {shorten(prefix + target)}"
        )
    if not bracket:
        return module, name, {}
    with suppress(*_NO_LITERAL):
        node = ast.parse(call, mode="eval").body
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.args:
            arguments = {k.arg: _literal(k.value) for k in node.keywords if k.arg}
            if len(arguments) == len(node.keywords):
                return module, name, arguments
    raise AgentError(
        f"cannot read the arguments in {shorten(call)}; give each once, by name, with a plain"
        f" value, as in {name}(width=64, path='my weights.pt')"
    )


def _literal(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):  # a word needs no quotes, which a shell would take away
        return {"true": True, "false": False}.get(node.id, node.id)
    return ast.literal_eval(node)


def read_argument(text: str) -> Any:
    """A Python literal, or else the text itself."""
    with suppress(*_NO_LITERAL):
        return _literal(ast.parse(text.strip(), mode="eval").body)
    return text.strip()


def with_arguments(target: str, arguments: Mapping[str, Any], prefix: str = "python:") -> str:
    """`target` in its one spelling, with `arguments` laid over its own."""
    module, name, own = read_target(target, prefix)
    words = ", ".join(f"{key}={value!r}" for key, value in sorted({**own, **arguments}.items()))
    whole = f"{module}:{name}({words})" if words else f"{module}:{name}"
    read_target(whole, prefix)
    return whole


def split_target(target: str, prefix: str = "python:") -> tuple[str, str]:
    """The module's name, and the factory's with its arguments."""
    module, _, call = with_arguments(target, {}, prefix).partition(":")
    return module, call


def _describe(error: Exception) -> str:
    """With the last line of the user's own files that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


@contextmanager
def blaming(what: str, cure: str) -> Iterator[None]:
    """An error in a user's code is bad input. In Python its cause keeps the whole traceback."""
    try:
        yield
    except AgentError:
        raise
    except Exception as error:
        raise AgentError(f"{what}: {_describe(error)}. {cure}") from error


def _import(module: str) -> ModuleType:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    cure = (
        "MODULE is a Python file's name without .py, in the current folder or on PYTHONPATH, that"
        " imports without an error"
    )
    with blaming(f"cannot import {module}", cure):
        return importlib.import_module(module)


def _digests(module: str) -> dict[str, str]:
    return {name: file_digest(path) for name, path in source_files(module).items()}


def _digest(digests: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:32]


def _unload(name: str, path: Path) -> None:
    package, _, last = name.rpartition(".")
    if sys.modules.pop(name, None) and package in sys.modules:
        vars(sys.modules[package]).pop(last, None)
    with suppress(OSError):  # Python's cache misses an edit within the same second
        os.remove(importlib.util.cache_from_source(str(path)))


def load_code(target: str, wanted: str | None = None) -> str:
    """Import the user's files as they are now, again if they were edited, and give their digest.

    With `wanted`, the digest from an earlier call or another process, it runs that code or fails.
    """
    module = read_target(target)[0]
    if module in _loaded and (module == "__main__" or _digest(_loaded[module]) == wanted):
        return _digest(_loaded[module])
    importlib.invalidate_caches()
    now = _digests(module)
    edited = any(now.get(k, v) != v for known in _loaded.values() for k, v in known.items())
    if edited and _loaded.get(module) != now and module != "__main__":
        for name, path in source_files(module).items():
            _unload(name, path)
    _import(module)
    # Only now are the modules known that it finds by adding to `sys.path`.
    if not (now := _digests(module)):  # typed at a prompt, so nothing stored is known to match
        return wanted or uuid.uuid4().hex
    _loaded[module] = now
    if wanted and _digest(now) != wanted:
        raise AgentError(f"the source of {module} was changed while in use; run the command again")
    return _digest(now)


def data_of(target: str) -> list[str]:
    """Digests of the weights and settings that the user's source or the arguments name."""
    module, call = split_target(target)
    return files_read_by(source_files(module).values(), call)


def find_factory(target: str, prefix: str = "python:") -> Callable[..., Any]:
    """The function that `target` names, with its arguments. It may lie in the current folder."""
    module, name, arguments = read_target(target, prefix)
    if module not in _loaded:
        load_code(target)
    if not callable(factory := getattr(_import(module), name, None)):
        hint = "; workers cannot see __main__, so name the file" * (module == "__main__")
        raise AgentError(f"the module {module} has no function {name}{hint}")
    return partial(factory, **arguments)
