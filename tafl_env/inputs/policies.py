"""Reading what a user's policy answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 0.02  # a softmax in 16 bits may miss a sum of 1 by about this


def as_logits(answer: Any, legal: NDArray[np.bool_] | None = None) -> NDArray[np.float32]:
    """Fresh rows of logits, from rows that hold either logits or probabilities.

    A row holds probabilities if none of it is negative and it sums to 1, or to less with all of it
    on `legal` actions, as a softmax does that was masked afterwards. A probability of 0 gives -inf.
    """
    logits = np.array(answer, np.float32, order="C")
    if len(rows := np.flatnonzero(logits.min(axis=1) >= 0)):
        sums = logits[rows].sum(axis=1)
        shares = abs(sums - 1) <= _ROUNDING
        if legal is not None:
            shares |= (sums > 0) & (sums < 1) & ~logits[rows].any(axis=1, where=~legal[rows])
        with np.errstate(divide="ignore"):
            logits[rows[shares]] = np.log(logits[rows[shares]])
    return logits
