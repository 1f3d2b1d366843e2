"""The files that a user's code consists of: its module, what that imports, and its weights."""

import ast
import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path

_OURS = ("tafl_env", "agents", "training", "play", "tafl_cli")
_INSTALLED = ("site-packages", "dist-packages")
_STANDARD = Path(sysconfig.get_path("stdlib"))
# Files that code reads to decide its play. A log that it writes must not count.
_DECISIVE = re.compile(
    r".+\.(pt|pth|ckpt|safetensors|onnx|npy|npz|h5|pkl|pickle|joblib|zip|bin|nnue|msgpack"
    r"|toml|ya?ml|json|ini|py|jar|js|sh)",
    re.IGNORECASE,
)


def file_digest(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def named_files(texts: Iterable[str], folders: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Digests of the weights, settings and scripts that these texts name, from any of `folders`."""
    names = {word for text in texts for word in (text, *re.split(r"[\s=,]", text))}
    names = {os.path.expanduser(name) for name in names if _DECISIVE.fullmatch(name)}
    paths = {os.path.join(folder, name) for folder in folders for name in names}
    return sorted({file_digest(path) for path in paths if os.path.isfile(path)})


def _find(name: str) -> ModuleSpec | None:
    """Where a module lies. Unlike `importlib.util.find_spec`, it runs no package's code."""
    parent, path = name.rpartition(".")[0], None
    if parent:
        package = _find(parent)
        if not (package and (path := package.submodule_search_locations)):
            return None
    for finder in sys.meta_path:
        with suppress(KeyError):  # a namespace package within one that is not yet imported
            if found := finder.find_spec(name, path):
                return found
    return None


def _file_of(name: str) -> Path | None:
    path = getattr(sys.modules.get(name), "__file__", None)
    if not path and name != "__main__" and (found := _find(name)):
        path = found.origin
    return Path(path) if path and os.path.isfile(path) else None


def _is_library(top: str) -> bool:
    found = None if top in _OURS else _find(top)
    if not found or found.origin in ("built-in", "frozen"):
        return True
    place = Path(found.origin or next(iter(found.submodule_search_locations or ()), ""))
    return place.is_relative_to(_STANDARD) or any(part in _INSTALLED for part in place.parts)


def _nodes(path: Path) -> list[ast.AST]:
    with suppress(SyntaxError, ValueError):  # a compiled extension, or a file that will not import
        return list(ast.walk(ast.parse(path.read_bytes())))
    return []


def _imports(name: str, path: Path) -> Iterator[str]:
    """Whatever a module may import, at its top or in a function."""
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    yield package
    for node in _nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
            yield from filter(re.compile(r"\w[\w.]*").fullmatch, _texts(node.args[:1]))


def _texts(nodes: Iterable[ast.AST]) -> list[str]:
    return [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]


def source_files(module: str) -> dict[str, Path]:
    """The file of `module`, and of every module that it reaches, but for installed libraries."""
    files: dict[str, Path] = {}
    waiting, seen = [module], {"", module}
    while waiting:
        if path := _file_of(name := waiting.pop()):
            files[name] = path
            for other in set(_imports(name, path)) - seen:
                seen.add(other)
                top = other.partition(".")[0]
                own_package = top == module.partition(".")[0] and top not in _OURS
                waiting += [other] if own_package or not _is_library(top) else []
    return files


def files_read_by(files: Iterable[Path], arguments: str) -> list[str]:
    """Digests of the files that these sources, or a factory's arguments, name."""
    files = list(files)
    texts = [text for path in files for text in _texts(_nodes(path))]
    texts += _texts(ast.walk(ast.parse(arguments)))
    return named_files(texts, {".", *(path.parent for path in files)})
