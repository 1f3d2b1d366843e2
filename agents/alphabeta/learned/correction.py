"""What the search has found the network to miss, by the king's square and by the material."""

from agents.alphabeta.kernels.state import CORRECTIONS, Search
from tafl_env.kernels.jit import inline
from tafl_env.kernels.state import ATTACKER, DEFENDER, Position

_GRAIN = 32  # an entry is in these parts of a score unit
_LIMIT = 250  # the largest error that counts
_MEMORY = 256  # an error at depth d moves an entry 2d of these parts of the way
_DEEPEST = 8


@inline
def _material(position: Position) -> int:
    return (position.counts[ATTACKER] * 31 + position.counts[DEFENDER]) & (CORRECTIONS - 1)


@inline
def corrected(search: Search, position: Position, standing: int) -> int:
    side = position.turn & 1
    known = search.corrections[side, 0, position.king & (CORRECTIONS - 1)]
    known += search.corrections[side, 1, _material(position)]
    return standing + known * search.correction // (2 * 100 * _GRAIN)


@inline
def learn_correction(search: Search, position: Position, error: int, depth: int) -> None:
    """A search of `depth` plies scored this position `error` above the network."""
    side, aim = position.turn & 1, min(max(error, -_LIMIT), _LIMIT) * _GRAIN
    for kind, slot in ((0, position.king), (1, _material(position))):
        known = search.corrections[side, kind, slot]
        search.corrections[side, kind, slot] += (aim - known) * 2 * min(depth, _DEEPEST) // _MEMORY
