"""Extra threads for alpha-beta. Each searches the same root, and all share one table.

A thread leaves a move for later while another is searching it, and then finds the result in the
table (Weill's ABDADA).
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from agents.alphabeta.either import Judge, search_root
from agents.alphabeta.kernels.state import Search, Table
from tafl_env.kernels.state import Position, Tables, copy_record

MAX_THREADS = 64
_RESULT = ("best_move", "best_score", "best_depth", "depth")


def _copy_root(source: Search, target: Search) -> None:
    for name in ("found", "order", "top"):
        target["frames"][name][0] = source["frames"][name][0]
    for name in ("bonuses", "root_scores", *_RESULT):
        target[name] = source[name]


@contextmanager
def helped_by(
    helpers: Sequence[tuple[Search, Judge]],
    leader: Search,
    table: Table,
    position: Position,
    tables: Tables,
    first: int,
) -> Iterator[None]:
    """Run the helpers while the leader searches its prepared root, and give it the deepest result.

    `first` is as for `search_root`.
    """
    running = []
    try:
        for search, judge in helpers:
            _copy_root(leader, search)
            search["interrupt"] = 0
            arguments = search, judge, table, copy_record(position), tables, first
            thread = threading.Thread(target=search_root, args=arguments, daemon=True)
            thread.start()
            running.append(thread)
        yield
    finally:
        for search, _ in helpers:
            search["interrupt"] = 1
        for thread in running:
            thread.join()
    for search, _ in helpers:
        leader["nodes"] += search["nodes"]
        if leader["aborted"] and search["best_depth"] > leader["best_depth"]:
            _copy_root(search, leader)
