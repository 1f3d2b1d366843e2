"""The handicap finder: how many more attackers make a game even.

One belief, the `Staircase`, says where to play next. A balanced match steers by it, a ladder sets
its starts by it, and a study plays around its answer to put an interval on it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from agents.specs import Spec, parse_spec
from tafl_env import Rules, Side
from training.arena.games import Pairing
from training.arena.handicap import count_attackers, handicap_range
from training.arena.openings import handicapped_opening
from training.stats.elo import Scores, counted
from training.stats.intervals import score_interval
from training.stats.logistic import fit_logistic
from training.stats.staircase import Staircase

TRIAL_AGENT = "alphabeta:nodes=200"
_TRIALS = 24
_TRIAL_PLIES = 200
_TRIAL_WEIGHT = 0.12  # of a pair of the match's own games
_FIRST_TRIAL = 10**9  # past the number of any game of a match
_ROUND_PAIRS = range(2, 257)  # a round is a quarter of the pairs before it, within these
_PATIENCE_PAIRS = 2  # damps the first corrections
_FURTHEST_TARGET = 0.35  # from an even score
_PIECE_LOGITS = 40  # over the number of squares: about what an extra attacker is worth
_PILOT_STEPS = 6
_PILOT_SHARE = 24  # each step plays this fraction of a measurement's games
_FEWEST_PILOT_GAMES = 3


@dataclass(frozen=True)
class Handicap:
    """The extra attackers at which the score is one half. Below 0, they are taken off.

    If the levels tried show no such point, it is None, and `beyond` may say which way it lies.
    """

    games: int
    tried: tuple[int, int]
    nearest: int  # a whole number for the most even game, in either case
    extra_attackers: float | None = None
    interval: tuple[float, float] | None = None
    beyond: Literal["above", "below"] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}


def new_staircase(rules: Rules, limit: float = math.inf) -> Staircase:
    """The belief before any game, over handicaps of at most `limit` pieces."""
    lowest, highest = np.clip(handicap_range(rules), -limit, limit).astype(int)
    return Staircase(lowest, highest, rules.size / 2, _PIECE_LOGITS / rules.size**2)


def _trials(staircase: Staircase, pairing: Pairing, games: int) -> Iterator[tuple[float, float]]:
    """Games that close in on the even point: each one's handicap and attackers' score."""
    with pairing.seated() as table:
        for number in range(_FIRST_TRIAL, _FIRST_TRIAL + games):
            level = staircase.level()
            start = handicapped_opening(pairing.rules, 0, number, level, quick=True)
            if (score := table.play(number, start, Side.ATTACKERS).score) is not None:
                staircase.observe(level, score)
                yield level, score


def even_level(rules: Rules, spec: Spec, games: int = _TRIALS, limit: float = math.inf) -> float:
    """The handicap, of at most `limit` pieces, that evens an agent's games against itself."""
    staircase = new_staircase(rules, limit)
    list(_trials(staircase, Pairing(rules, spec, spec, 0, _TRIAL_PLIES), games))
    return staircase.level()


@lru_cache(maxsize=64)
def calibrate(rules: Rules) -> tuple[tuple[float, float], ...]:
    """The trials of a quick classic search, from which a balanced match sets out."""
    spec = parse_spec(TRIAL_AGENT, rules)
    return tuple(
        _trials(new_staircase(rules), Pairing(rules, spec, spec, 0, _TRIAL_PLIES), _TRIALS)
    )


def rounds(rules: Rules, games: int, scores: Scores) -> Iterator[tuple[range, float]]:
    """The numbers of the games of each round of a balanced match, and their handicap.

    What is even for a quick classic search is not even for a deep one or for a network, so the
    agents' own results steer. Both play both sides of every start, so steering favours neither.

    `scores` are the first agent's, and must hold a round's before the next is asked for. Rounds
    do not depend on the number of workers, so a seed repeats the match.
    """
    staircase = new_staircase(rules)
    for level, score in calibrate(rules):
        staircase.observe(level, score, _TRIAL_WEIGHT)
    pairs, lead = 0, 0.0  # the attackers' scores above one half, summed over the pairs
    while 2 * pairs < games:
        # Aim past even, so as to make up for the games so far.
        behind = -2 * lead / (pairs + _PATIENCE_PAIRS)
        level = staircase.level(0.5 + min(max(behind, -_FURTHEST_TARGET), _FURTHEST_TARGET))
        count = min(max(pairs // 4, _ROUND_PAIRS[0]), _ROUND_PAIRS[-1])
        numbers = range(2 * pairs, min(2 * (pairs + count), games))
        yield numbers, level
        if numbers.stop == games:
            return
        if played := [score for _, score in counted(scores[numbers.start : numbers.stop])]:
            gained = (sum(played[::2]) - sum(played[1::2])) / 2
            staircase.observe(level, 0.5 + 2 * gained / len(played), len(played) / 2)
            lead += gained
        pairs += count


def measure_handicap(
    rules: Rules, play: Callable[[int, int], Sequence[float]], games: int
) -> Handicap:
    """The even point, from `games` games around where a short pilot puts it.

    `play(extra, count)` gives the attackers' scores in the first `count` games with `extra` more
    attackers. The pilot's games only choose where to look.
    """
    staircase, used = new_staircase(rules), Counter[int]()

    def fresh(extra: int, count: int) -> Sequence[float]:
        used[extra] += count
        return play(extra, used[extra])[used[extra] - count :]

    for _ in range(_PILOT_STEPS):
        level = round(staircase.level())
        for score in fresh(level, max(games // _PILOT_SHARE, _FEWEST_PILOT_GAMES)):
            staircase.observe(level, score)
    (lowest, highest), centre = handicap_range(rules), round(staircase.level())
    reach = max(2, math.ceil(count_attackers(rules.layout) / 4))
    low, high = max(centre - reach, lowest), min(centre + reach, highest)
    shares = Counter(np.linspace(low - 0.499, high + 0.499, games).round().astype(int).tolist())
    rows = [(level, score) for level, count in shares.items() for score in fresh(level, count)]
    extra, scores = np.array(rows, float).reshape(-1, 2).T
    if len(rows):
        design = np.column_stack([np.ones(len(rows)), extra - extra.mean()])
        fit = fit_logistic(design, scores, np.arange(len(rows)))
        found = fit.ratio(np.array([-1.0, 0.0]), np.array([0.0, 1.0]))
        if found and low - 1 <= (point := float(extra.mean() + found.value)) <= high + 1:
            ends = extra.mean() + np.array([found.low, found.high])
            # A flat fit gives ends that no board could hold.
            least, most = ends.clip(min(lowest, point), max(highest, point)).tolist()
            nearest = min(max(round(point), lowest), highest)
            return Handicap(len(rows), (low, high), nearest, point, (least, most))
    third, unknown = (high - low) / 3, Handicap(len(rows), (low, high), centre)
    if score_interval(enumerate(scores[extra >= high - third]))[1] < 0.5:
        return replace(unknown, beyond="above")
    if score_interval(enumerate(scores[extra <= low + third]))[0] > 0.5:
        return replace(unknown, beyond="below")
    return unknown
