"""Run folders of earlier formats, read as the newest. Nothing else knows of those formats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.family import Arrays
from agents.networks.samples import SAMPLE
from tafl_env.kernels.state import MOVE_SHIFT, STRIDE, TRUNCATED

_NAMES = list(SAMPLE.names or ())[:10]  # up to `warned`
_FORMAT_1 = np.dtype([(name, SAMPLE[name]) for name in _NAMES])


def _square_in(masks: NDArray[Any]) -> NDArray[Any]:
    """The code of the one square in each row of rank masks."""
    return masks.argmax(axis=1) * STRIDE + np.bitwise_count(masks.max(axis=1) - 1)


def _of_format_1(data: NDArray[np.uint8], first: int) -> NDArray[Any]:
    """It lacks the game, the move played and the result.

    A shard holds games one after another, so each position shows what followed the last.

    A game is numbered below zero, by where it begins. Its last move is the search's favourite.
    """
    old = data.view(_FORMAT_1)
    samples, rows = np.zeros(len(old), SAMPLE), np.arange(len(old))
    samples[_NAMES] = old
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


def upgrade_shard(tensors: Arrays, first: int, draw_value: float) -> NDArray[Any]:
    """Up to format 2 a sample has no ending. A game was cut off if its last target is no result."""
    if "samples" in tensors:
        samples = _of_format_1(tensors["samples"], first)
    else:
        samples = tensors["records"].view(SAMPLE).copy()
    ends = np.flatnonzero(np.diff(samples["game"], append=np.int64(2**32)))
    last = samples[ends]
    drawn = np.isclose(np.abs(last["value"]), abs(draw_value)) | (last["value"] == 0)
    cut_off = (last["result"] == 0) & ~drawn
    samples["ending"] = np.repeat(cut_off * TRUNCATED, np.diff(ends, prepend=-1))
    return samples


def upgrade_learner(state: Arrays) -> Arrays:
    """Up to format 2 a user's own network held the seed of its dropout."""
    return {key: array for key, array in state.items() if key.partition("/")[2] != "seed"}


def upgrade_record(record: dict[str, Any], recipe: dict[str, Any]) -> dict[str, Any]:
    """Up to format 2 `run.json` has no origin and no history, so its recipe has no name."""
    source = recipe.get("network", {}).get("start_from", "")
    shape = {key: value for key, value in record.get("network", {}).items() if key != "family"}
    inherited = {"network": shape, "style": recipe.get("style", {})} if source else {}
    origin = {"recipe": "", "start_from": source, "inherited": inherited}
    return {"variety": {}, "origin": origin, "history": []} | record
