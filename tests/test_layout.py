"""The rules of the layout that neither ruff nor `lint-imports` can check."""

import graphlib

import grimp

PACKAGES = ("tafl_env", "agents", "training", "play", "tafl_cli")


def test_no_circle_of_imports_runs_through_an_init_file():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())  # a circle raises an error
    assert order.index("tafl_env.game") < order.index("agents.base")
