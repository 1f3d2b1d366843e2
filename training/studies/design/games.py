"""The games of a design. Each depends on the rules, the agents, the seed and its number alone."""

import operator
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

from tafl_env import InputError, Rules, Side
from training.arena.games import Pairing
from training.arena.openings import opening
from training.studies.design.fairness import DesignSettings, Kind, Tally
from training.studies.driver import Row
from training.studies.games import play_games, quick_opening
from training.studies.players import player
from training.workers.pool import Pool
from training.workers.shared import Shared

FRESH = 10**9  # games that confirm a finalist are numbered from here, and the search's from 0
_SAMPLES = range(FRESH, FRESH + 4)  # the strong games whose moves are kept
_TASK_GAMES: dict[Kind, int] = {"weak": 12, "strong": 4, "skill": 4}
_PLIES_A_SQUARE = 40  # along a side of the board; a longer game is cut off, and counts as drawn


def tally_of(kind: Kind, rows: Sequence[Row]) -> Tally:
    """A forfeit does not count, and for "skill" it takes the other game of its pair with it."""
    tally, size = Tally(), 2 if kind == "skill" else 1
    for first in range(0, len(rows), size):
        if any("forfeit" in row for row in rows[first : first + size]):
            tally.forfeits += size
            continue
        for place, row in enumerate(rows[first : first + size], 1):
            tally.add(Tally([row["score"] if place == size else 1 - row["score"]], row["plies"]))
    if not tally.games:
        causes = (row["forfeit"] for row in rows if "forfeit" in row)
        raise InputError(f"an agent forfeited a whole round of games: {next(causes)}")
    return tally


class Players:
    """The weak and the strong agent, who play any of a design's candidates on a pool."""

    def __init__(
        self, pool: Pool, agents: Sequence[str], wanted: DesignSettings, seed: int
    ) -> None:
        self._pool, self._wanted, self._seed = pool, wanted, seed
        weak, strong = agents
        self._agents = {"weak": (weak, weak), "strong": (strong, strong), "skill": (strong, weak)}
        self._pairing = lru_cache(maxsize=24)(self._pair)

    def play(self, orders: Sequence[tuple[Rules, Kind, range]]) -> list[list[Row]]:
        """The rows of each order."""

        def tasks() -> Iterator[Callable[[], list[Row]]]:
            for rules, kind, numbers in orders:
                opener = opening if kind == "strong" else quick_opening
                play = partial(
                    play_games,
                    self._pairing(rules, kind),
                    None if self._wanted.rating else opener,  # people vary their own openings
                    first_plays=tuple(Side) if kind == "skill" else (Side.DEFENDERS,),
                    kept=_SAMPLES if kind == "strong" else range(0),
                )
                for first in range(0, len(numbers), size := _TASK_GAMES[kind]):
                    yield partial(play, numbers[first : first + size])

        rows = (row for part in self._pool.map(operator.call, tasks()) for row in part)
        return [[next(rows) for _ in numbers] for _, _, numbers in orders]

    def _pair(self, rules: Rules, kind: Kind) -> Shared[Pairing]:
        with warnings.catch_warnings():  # a user's own model cannot have met every candidate
            warnings.filterwarnings("ignore", "the model was trained for other rules")
            specs = {text: player(text, rules, compares=True) for text in {*self._agents[kind]}}
        first, second = (specs[text] for text in self._agents[kind])
        limit = max(_PLIES_A_SQUARE * rules.size, 2 * self._wanted.lengths(rules.size)[1])
        return self._pool.share(Pairing(rules, first, second, self._seed, limit))
