"""The rules of the layout that neither ruff nor `lint-imports` can check."""

import graphlib
from collections import Counter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
PACKAGES = ("tafl_env", "agents", "training", "play", "tafl_cli")


def test_no_folder_has_more_than_14_loose_modules():
    modules = [path for name in (*PACKAGES, "tools") for path in (ROOT / name).rglob("*.py")]
    counts = Counter(path.parent for path in modules if path.name != "__init__.py")
    assert counts and {folder: count for folder, count in counts.items() if count > 14} == {}


def test_no_circle_of_imports_runs_through_an_init_file():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # a circle raises an error
    assert order.index("tafl_env.game") < order.index("agents.base")
