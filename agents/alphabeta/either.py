"""For kernels that run either search. The type of the `judge` decides which one is compiled."""

from typing import Any, TypeAlias

import numba
from numba.extending import overload

from agents.alphabeta.classic import search as classic
from agents.alphabeta.learned import root as learned
from agents.tactics.evaluation import CLASSIC
from tafl_env.kernels.jit.aside import compile_aside
from tafl_env.kernels.jit.linking import KernelCompiler

Judge: TypeAlias = Any  # the classic evaluation's weights, or a network


def _either(name: str) -> Any:
    def function(search: Any, judge: Any, *rest: Any) -> Any:
        return getattr(classic if judge.dtype == CLASSIC else learned, name)(search, judge, *rest)

    @overload(function, jit_options={"_nrt": False, "pipeline_class": KernelCompiler})
    def compiled(search, judge, *rest):  # type: ignore[no-untyped-def]
        chosen = getattr(classic if judge == numba.from_dtype(CLASSIC) else learned, name)
        return lambda search, judge, *rest: chosen(search, judge, *rest)

    return function


prepare_root, search_root, best_value = map(_either, ("prepare_root", "search_root", "best_value"))
compile_aside("agents.alphabeta.learned", learned.search_root)
