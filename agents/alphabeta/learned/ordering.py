"""The learned search tries moves in the order of the network's policy."""

import numpy as np

from agents.alphabeta.kernels.ordering import OPENS_ROAD, history_of, put_forcing_first
from agents.alphabeta.kernels.state import Frame, Search
from agents.networks.sparse.kernels.forward import Network, move_logits
from tafl_env.kernels.jit import inline, kernel
from tafl_env.kernels.state import Position, Tables

PER_LOGIT = 4096
_MAX_LOGIT = np.float32(100)
_WHOLE = 16  # the history's weight is in these parts


@kernel
def order_by_policy(
    search: Search, network: Network, position: Position, tables: Tables, frame: Frame
) -> None:
    """The network's last evaluation must have been of this position."""
    side, found, weight = position.turn & 1, frame.found, _WHOLE - search.history_discount
    move_logits(network, position, tables, found, frame.logits)
    for index in range(found.count):
        logit = min(max(frame.logits[index], -_MAX_LOGIT), _MAX_LOGIT)
        frame.order[index] = np.int32(logit * np.float32(PER_LOGIT))
    for index in range(found.count):
        history = history_of(search, position, side, found.moves[index])
        frame.order[index] += history * weight // _WHOLE
    one_road = search.road_bonus * PER_LOGIT // 100 or OPENS_ROAD
    put_forcing_first(search, position, tables, frame, one_road)


@inline
def doubt_of(frame: Frame, index: int) -> int:
    """How far a move's order lies below the best one's, in hundredths of a logit."""
    return max(frame.top - frame.order[index], 0) * 100 // PER_LOGIT
