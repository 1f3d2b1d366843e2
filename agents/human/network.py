"""The network that weighs a shortlist's moves against each other, and against all the rest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.human.kernels.study import sum_rows
from agents.networks.family import Arrays

Floats = NDArray[np.float32]
_MIDDLE_ELO, _ELO_SCALE = 1750, 300
_FEWEST_ELO, _MOST_ELO = 1000, 2300  # the games say nothing of players beyond these


class Shortlists(NamedTuple):
    """A batch of positions. An empty place of a shortlist has a `first` of minus infinity."""

    studies: NDArray[np.uint16]  # [position, place, slot]
    numbers: Floats  # [position, place, number]
    first: Floats  # [position, place]: the log of the probability that the glance gives
    elo: Floats  # [position]


class Layers(NamedTuple):
    """All that `forward` works out, since training needs it. Rows are (position, place)."""

    inputs: Floats
    wide: Floats
    shares: Floats  # [position, 1, place]
    context: Floats  # [position, unit]: the moves' wide layers, mixed by their shares
    narrow: Floats
    skill: Floats  # [position, 1]
    gains: Floats  # [position, place]: what the close look adds to `first`


def forward(weights: Arrays, batch: Shortlists) -> Layers:
    count, places = batch.first.shape
    skill: Any = (batch.elo.clip(_FEWEST_ELO, _MOST_ELO)[:, None] - _MIDDLE_ELO) / _ELO_SCALE
    by_move = np.broadcast_to(skill[:, None], (count, places, 1))
    inputs = np.concatenate([batch.numbers, batch.numbers * by_move, by_move], axis=2)
    inputs = inputs.reshape(count * places, -1)
    wide = inputs @ weights["inputs"]
    sum_rows(batch.studies.reshape(count * places, -1), weights["table"], wide)
    np.maximum(wide, 0, out=wide)
    shares = np.exp(batch.first)[:, None]
    context = (shares @ wide.reshape(count, places, -1))[:, 0]
    narrow = (wide @ weights["narrow"]).reshape(count, places, -1)
    narrow += (context @ weights["context"] + weights["bias"] + skill * weights["skill"])[:, None]
    narrow = np.maximum(narrow, 0, out=narrow).reshape(count * places, -1)
    gains = narrow @ weights["head"] + wide @ weights["wide_head"] + inputs @ weights["input_head"]
    return Layers(inputs, wide, shares, context, narrow, skill, gains.reshape(count, places))
