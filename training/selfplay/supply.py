"""Keeping the workers at their games while the learner learns."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from training.workers.pool import Pending, Pool

T = TypeVar("T")

TASKS_PER_WORKER = 2
_BACKLOG = 4  # results for each worker, past which they wait for the learner
_CLOSING_SECONDS = 10


class Supply(Generic[T]):
    """Results come in the order of their tasks, so that none is lost or counted twice.

    A new task goes out only when a result is taken. The workers may then have to wait, but
    timing changes nothing.
    """

    def __init__(self, pool: Pool, play: Callable[[Any], T], next_task: Callable[[], Any]) -> None:
        self._pool, self._play, self._next_task = pool, play, next_task
        self._pending: deque[tuple[Any, Pending[T]]] = deque()  # a task keeps its model shared

    def take(self) -> list[T]:
        """At least one result, or none when `next_task` has run out."""
        while len(self._pending) < TASKS_PER_WORKER * self._pool.workers:
            if (task := self._next_task()) is None:
                break
            self._pending.append((task, self._pool.submit(self._play, task)))
        if not self._pending:
            return []
        result = self._pending[0][1]()
        self._pending.popleft()
        return [result]

    def stop(self) -> None:
        """Send out no more tasks."""
        self._next_task = lambda: None

    def close(self) -> None:
        self.stop()


class FreeSupply(Supply[T]):
    """A thread sends out a new task as soon as one ends, unless the learner is far behind."""

    def __init__(self, pool: Pool, play: Callable[[Any], T], next_task: Callable[[], Any]) -> None:
        super().__init__(pool, play, next_task)
        self._ready = queue.Queue[list[T] | BaseException](_BACKLOG * pool.workers)
        self._closed = False
        self._thread = threading.Thread(target=self._feed, daemon=True)
        self._thread.start()

    def take(self) -> list[T]:
        results: list[T] = []
        for _ in range(max(self._ready.qsize(), 1)):
            found = self._ready.get()
            if isinstance(found, BaseException):
                raise found
            results += found
        return results

    def close(self) -> None:
        self.stop()
        self._closed = True
        while not self._ready.empty():
            self._ready.get()
        self._thread.join(_CLOSING_SECONDS)

    def _feed(self) -> None:
        try:
            while not self._closed and (results := super().take()):
                self._ready.put(results)
            self._ready.put([])
        except BaseException as error:
            self._ready.put(error)
