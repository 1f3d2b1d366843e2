"""The one store of the moves of all `States`, so that any two batches can exchange rows."""

import os
import threading
import weakref
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tafl_env.kernels.history import NO_NODE, NODE, mark_lines

_FIRST_NODES = 1 << 16
_MAX_NODES = 1 << 31
_ROOM = 3  # free nodes for each one that a collection visits, so that collections are rare


class Holder(Protocol):
    def last_nodes(self) -> NDArray[np.int32]: ...


class Forest:
    """A node never moves or changes while a holder's game leads through it. Then it is reused.

    Hold `lock` from taking or copying nodes until a holder that was added has them.
    """

    def __init__(self) -> None:
        self.nodes = np.zeros(1, NODE)
        self.holders: weakref.WeakSet[Holder] = weakref.WeakSet()
        self._free = np.zeros(0, np.int64)
        self.new_lock()

    def new_lock(self) -> None:
        self.lock = threading.RLock()

    def take(self, count: int) -> NDArray[np.int64]:
        """Unused nodes. Read `nodes` afterwards, since it may have grown."""
        if count > len(self._free):
            self._collect(count)
        taken, self._free = self._free[:count], self._free[count:]
        return taken

    def cut(self, ends: NDArray[np.int32]) -> tuple[Any, NDArray[np.intp]]:
        """A copy of the lines to `ends` that is numbered afresh, and the ends' numbers in it."""
        kept = np.flatnonzero(self._marked(ends))
        nodes = self.nodes[kept]
        nodes["parent"] = np.searchsorted(kept, nodes["parent"])
        return nodes, np.searchsorted(kept, ends)

    def graft(self, nodes: Any, ends: NDArray[np.intp]) -> NDArray[np.int64]:
        """Take in what `cut` gave, and return the ends' new numbers."""
        numbers = np.append(NO_NODE, self.take(len(nodes) - 1))
        self.nodes[numbers[1:]] = nodes[1:]
        self.nodes["parent"][numbers] = numbers[nodes["parent"]]
        return numbers[ends]

    def _marked(self, ends: NDArray[np.int32]) -> NDArray[np.bool_]:
        marked = np.zeros(len(self.nodes), bool)
        marked[NO_NODE] = True
        mark_lines(self.nodes, np.array(ends, np.int32), marked)
        return marked

    def _collect(self, wanted: int) -> None:
        ends = np.concatenate([[NO_NODE], *(holder.last_nodes() for holder in self.holders)])
        marked = self._marked(ends)
        used = int(marked.sum()) + wanted
        if used > _MAX_NODES:
            raise MemoryError(f"all states together may hold {_MAX_NODES:,} plies")
        size = min(max(used + _ROOM * (used + len(ends)), _FIRST_NODES), _MAX_NODES)
        if (more := size - len(self.nodes)) > 0:
            self.nodes = np.concatenate([self.nodes, np.zeros(more, NODE)])
        self._free = np.flatnonzero(~np.pad(marked, (0, max(more, 0))))


FOREST = Forest()
if hasattr(os, "register_at_fork"):  # another thread may have held the lock
    os.register_at_fork(after_in_child=FOREST.new_lock)
