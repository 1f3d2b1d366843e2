"""Compiles the learned search, while another process compiles the rest."""

from typing import Any

import numba

from agents.alphabeta.kernels.state import SEARCH
from agents.alphabeta.kernels.table import ENTRY
from agents.alphabeta.learned import root
from agents.networks.sparse.kernels import forward
from tafl_env.kernels.state import POSITION, TABLES

_KERNELS: tuple[Any, Any] = forward.network_logit, root.search_root

if __name__ == "__main__":
    records = SEARCH, forward.NETWORK, ENTRY, POSITION, TABLES
    search, network, entry, position, tables = map(numba.from_dtype, records)
    # The network comes first, since it needs little of the engine, which the other has in hand.
    _KERNELS[0].compile((network, position, tables))
    _KERNELS[1].compile((search, network, entry[::1], position, tables, numba.int64))
