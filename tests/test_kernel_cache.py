"""A kernel's cache is named after the source that it can reach, or an edit would go unseen."""

import ast
import importlib
import inspect
import runpy
from pathlib import Path

import pytest
from numba.extending import is_jitted

from agents import load_agent
from agents.alphabeta.learned import root
from tafl_env import Game, Rules
from tafl_env.kernels.jit import caching

ROOT = Path(__file__).parents[1]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for package in ("tafl_env", "agents", "training")
    for path in sorted((ROOT / package).rglob("*.py"))
    if "from tafl_env.kernels.jit import" in path.read_text("utf-8")
]


def hashed_with(module, monkeypatch):
    """The modules whose source goes into this one's digest."""
    seen, digest = set(), caching.source_digest.__wrapped__

    def noting(name):
        if name not in seen:
            seen.add(name)
            digest(name)
        return ""

    monkeypatch.setattr(caching, "source_digest", noting)
    noting(module)
    return seen


@pytest.mark.parametrize("name", MODULES)
def test_every_kernel_that_a_module_can_call_is_in_its_digest(name, monkeypatch):
    values = list(vars(importlib.import_module(name)).values())
    reached = {value.py_func.__module__ for value in values if is_jitted(value)}
    reached |= {value.__name__ for value in values if inspect.ismodule(value)} & set(MODULES)
    assert reached <= hashed_with(name, monkeypatch)


@pytest.mark.parametrize("name", MODULES)
def test_every_module_that_a_kernel_takes_a_constant_from_is_in_its_digest(name, monkeypatch):
    tree = ast.parse(inspect.getsource(importlib.import_module(name)))
    imported = {
        f"{node.module}.{alias.name}" if f"{node.module}.{alias.name}" in MODULES else node.module
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    own = {module for module in imported if (ROOT / module.split(".")[0]).is_dir()}
    assert own and own <= hashed_with(name, monkeypatch)


def test_kernels_in_deep_folders_are_found():
    assert "agents.networks.sparse.kernels.forward" in MODULES


def test_the_second_core_compiles_the_very_kernels_that_a_game_calls():
    rules = Rules.load("brandubh")
    load_agent("trained:nodes=100", rules).choose(Game(rules))
    called = root.search_root.signatures
    runpy.run_module("agents.alphabeta.learned", run_name="__main__")
    assert root.search_root.signatures == called
