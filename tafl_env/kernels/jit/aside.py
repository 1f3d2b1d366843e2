"""The first compilation uses a second core: another process fills the cache meanwhile."""

import atexit
import multiprocessing
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tafl_env.kernels.jit.caching import cache_folder

_ROOT = Path(__file__).parents[3]
_ALONE = "TAFL_COMPILES_ALONE"
_JOBS: dict[str, Callable[..., Any]] = {}


def compile_aside(program: str, last: Callable[..., Any]) -> None:
    """If anything must be compiled, and the kernel `last` is not cached, run this module too."""
    _JOBS[program] = last


def _cores() -> int:
    import psutil

    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def start_jobs() -> None:
    """A worker leaves this to the process that started it."""
    while _JOBS and not (_ALONE in os.environ or multiprocessing.parent_process()):
        program, last = _JOBS.popitem()
        folder = cache_folder(last.__module__)
        if folder and not any(Path(folder).glob(f"*.{last.__name__}-*.nbi")) and _cores() > 1:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", program],
                env=os.environ | {_ALONE: "1", "PYTHONPATH": str(_ROOT)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            atexit.register(child.wait)
            atexit.register(child.kill)
