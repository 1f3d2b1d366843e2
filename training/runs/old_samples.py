"""Samples in run folders of format 1, which lack the game, the move played and the result."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.samples import SAMPLE
from tafl_env.kernels.state import MOVE_SHIFT, STRIDE

_NAMES = ("ranks", "moves", "shares", "value", "king", "quiet", "repeats", "turn", "warned")
_FORMAT_1 = np.dtype([(name, SAMPLE[name]) for name in _NAMES])


def _square_in(masks: NDArray[Any]) -> NDArray[Any]:
    """The code of the one square in each row of rank masks."""
    return masks.argmax(axis=1) * STRIDE + np.bitwise_count(masks.max(axis=1) - 1)


def upgrade(data: NDArray[np.uint8], first: int) -> NDArray[Any]:
    """A shard holds games one after another, so each position shows what followed the last.

    A game is numbered below zero, by where it begins. Its last move is the search's favourite.
    """
    old = data.view(_FORMAT_1)
    samples, rows = np.zeros(len(old), SAMPLE), np.arange(len(old))
    samples[list(_NAMES)] = old
    after = np.roll(rows, -1)
    own, own_after = old["ranks"][rows, old["turn"]], old["ranks"][after, old["turn"]]
    other, other_after = old["ranks"][rows, 1 - old["turn"]], old["ranks"][after, 1 - old["turn"]]
    left, came = own & ~own_after, own_after & ~own
    steps = [np.bitwise_count(masks).sum(axis=1) for masks in (left, came)]
    goes_on = (steps[0] == 1) & (steps[1] <= 1) & (old["turn"][after] != old["turn"])
    goes_on &= ~(other_after & ~other).any(axis=1) & (after > 0)
    moved = _square_in(left) | _square_in(came) << MOVE_SHIFT
    samples["played"] = np.where(goes_on & (steps[1] == 1), moved, old["moves"][:, 0])
    ends = np.flatnonzero(~goes_on)
    game = np.searchsorted(ends, rows)
    samples["game"] = -1 - first - np.append(0, ends + 1)[game]
    last = ends[game]  # its target is the result itself
    sign = np.where(old["turn"] == old["turn"][last], 1, -1)
    samples["result"] = sign * np.trunc(old["value"][last])
    return samples
