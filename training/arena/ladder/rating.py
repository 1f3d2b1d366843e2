"""Rates agents on a ladder, by games against the rungs that are nearest to them."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from tqdm import tqdm

from agents.specs import Spec, parse_spec, rules_for
from tafl_env import InputError, Rules
from training.arena.games import Dealer, MatchGame, MatchTask, Pairing, play_task
from training.arena.ladder.rungs import Ladder, Rung, ladder_for
from training.arena.match import MAX_GAMES, interruptible
from training.arena.tournament import MAX_ENTRANTS
from training.arena.versions import versions
from training.stats.elo import counted, performance
from training.stats.intervals import Estimate, known
from training.workers.pool import Pool, open_pool
from training.workers.shared import Shared

USUAL_GAMES = 500
_ROUND_SHARE = 2  # a round has this fraction of the pairs before it
_FIRST_RUNG = 5
_HINT_GAMES = 6  # what `near` counts for in choosing opponents; it has no say in the rating


@dataclass(frozen=True)
class Opponent:
    """The games that count against one rung."""

    agent: str
    elo: float
    games: int
    score: float


@dataclass(frozen=True)
class Rating:
    """An agent's Elo on one ladder, where `random` has 0. It is NaN if no game counts."""

    agent: str
    ladder: str  # its id
    elo: float
    interval: tuple[float, float]
    attackers: Estimate  # the Elo of a rung that would do as well on this side
    defenders: Estimate
    games: int  # those that count
    opponents: tuple[Opponent, ...]
    forfeits: dict[str, int]  # by cause
    identity: dict[str, Any]  # all that decides its moves
    quiet_limit_lifted: bool  # for an outside engine, which cannot be told of it

    def to_dict(self) -> dict[str, Any]:
        return {
            "agent": self.agent,
            "ladder": self.ladder,
            "elo": known(self.elo),
            "interval": list(self.interval),
            "as_attackers": self.attackers.to_dict("elo"),
            "as_defenders": self.defenders.to_dict("elo"),
            "games": self.games,
            "opponents": [vars(opponent) for opponent in self.opponents],
            "forfeits": self.forfeits,
            "identity": self.identity,
            "quiet_limit_lifted": self.quiet_limit_lifted,
        }


@dataclass(frozen=True)
class RatingResult:
    rules: Rules
    ladder: Ladder
    seed: int
    agents: list[Rating]  # in the order given

    def to_dict(self) -> dict[str, Any]:
        return {
            "variant": self.rules.name,
            "fingerprint": self.rules.fingerprint,
            "ladder": self.ladder.to_dict(),
            "seed": self.seed,
            "agents": [rating.to_dict() for rating in self.agents],
            "versions": versions(),
        }


class Challenger:
    """One agent, and its games so far against the rungs of a ladder."""

    def __init__(self, pool: Pool, rules: Rules, ladder: Ladder, spec: Spec, seed: int) -> None:
        self._rules, self._ladder, self._seed = rules, ladder, seed
        self._pool, self._dealer, self._spec = pool, Dealer(pool), spec.with_even_draws()
        self._pairing = cache(self._seat)
        self.played: list[tuple[Rung, MatchGame]] = []
        spec.warm_up(rules)

    def _seat(self, rung: Rung) -> Shared[Pairing]:
        (opponent := self._ladder.spec(rung, self._rules)).warm_up(self._rules)
        return self._pool.share(Pairing(self._rules, self._spec, opponent, self._seed))

    def play(self, rung: Rung, pairs: int) -> Iterator[MatchGame]:
        """Both sides of so many more of a rung's starts."""
        starts, first = self._ladder.starts(rung, self._rules), len(self.played)
        task = partial(MatchTask, self._pairing(rung), starts.handicap, quick=starts.quick)
        for game in self._dealer.deal(play_task, task, range(first, first + 2 * pairs)):
            self.played.append((rung, game))
            yield game

    def _counted(self) -> list[tuple[int, float, Rung]]:
        scores = counted([game.score for _, game in self.played])
        return [(pair, score, self.played[2 * pair][0]) for pair, score in scores]

    def climb(self, games: int, near: float | None = None) -> Iterator[MatchGame]:
        """Rounds of games, each shared between the two rungs around the rating so far.

        Rounds do not depend on the number of workers, so a seed repeats them.
        """
        rungs, random = self._ladder.rungs, np.random.default_rng([self._seed, 5])
        elos = [rung.elo for rung in rungs]
        first_learned = sum(not rung.learned for rung in rungs)
        hint = [] if near is None or math.isnan(near) else [(-1, 0.5, near)] * _HINT_GAMES
        while (left := (games - len(self.played)) // 2) > 0:
            seen = hint + [(pair, score, rung.elo) for pair, score, rung in self._counted()]
            guess = performance(seen).value if seen else elos[_FIRST_RUNG]
            place = float(np.interp(guess, elos, range(len(elos))))
            if self.played:  # a learned rung costs four times the one below, so none is skipped
                highest = max(rungs.index(rung) for rung, _ in self.played)
                reach = min(max(highest + 1, first_learned), len(rungs) - 1)
                swept = all(game.score == 1 for _, game in self.played)
                place = reach if swept else min(place, reach)
            lower, share = divmod(place, 1)
            pairs = min(max(len(self.played) // 2 // _ROUND_SHARE, 1), left)
            above = math.floor(share * pairs + random.random())
            for rung, count in zip(rungs[int(lower) :], (pairs - above, above), strict=False):
                if count:
                    yield from self.play(rung, count)

    def rating(self) -> Rating:
        games = self._counted()
        both = performance([(pair, score, rung.elo) for pair, score, rung in games])
        attackers, defenders = (
            performance(
                [
                    (pair, score, rung.elo + sign * self._ladder.starts(rung, self._rules).lean)
                    for pair, score, rung in own
                ]
            )
            for own, sign in ((games[::2], 1), (games[1::2], -1))
        )
        opponents = tuple(
            Opponent(rung.agent, rung.elo, len(scores), sum(scores) / len(scores))
            for rung in self._ladder.rungs
            if (scores := [score for _, score, met in games if met is rung])
        )
        forfeits = Counter(game.note for _, game in self.played if game.score is None)
        return Rating(
            self._spec.text,
            self._ladder.id,
            both.value,
            both.interval,
            attackers,
            defenders,
            len(games),
            opponents,
            dict(forfeits),
            self._spec.identity,
            rules_for(self._rules, [self._spec]) != self._rules,
        )


def _check_games(games: int) -> None:
    if not 2 <= games <= MAX_GAMES or games % 2:
        raise InputError(
            f"a rating takes an even number of games from 2 to {MAX_GAMES:,}, not {games}"
        )


def rate_spec(
    pool: Pool,
    rules: Rules,
    spec: Spec,
    games: int = 60,
    seed: int = 0,
    near: float | None = None,
    played: Callable[[], object] = lambda: None,
) -> Rating:
    """A rating on a pool that is open. `near`, such as the last one, saves the search for rungs."""
    _check_games(games)
    challenger = Challenger(pool, rules, ladder_for(rules), spec, seed)
    for _ in challenger.climb(games, near):
        played()
    return challenger.rating()


def rate(
    rules: Rules | str,
    agents: Sequence[str] | str,
    games: int = USUAL_GAMES,
    *,
    seed: int = 0,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> RatingResult:
    """Rate each agent spec on the variant's ladder, by `games` games. No other agent has a say.

    Ctrl-C raises a `KeyboardInterrupt` whose `result` holds the agents that were finished.
    """
    rules, agents = Rules.load(rules), [agents] if isinstance(agents, str) else agents
    if not 1 <= len(agents) <= MAX_ENTRANTS:
        raise InputError(f"rate from 1 to {MAX_ENTRANTS} agents at a time, not {len(agents)}")
    _check_games(games)
    specs = [parse_spec(agent, rules) for agent in agents]
    result = RatingResult(rules, ladder_for(rules), seed, [])
    total, hidden = games * len(specs), None if progress else True
    with (
        interruptible(lambda: result if result.agents else None) as interrupts,
        open_pool(workers, ray_address) as pool,
        tqdm(total=total, unit="game", disable=hidden, leave=False) as bar,
        interrupts.allowed(),
    ):
        for spec in specs:
            result.agents.append(rate_spec(pool, rules, spec, games, seed, played=bar.update))
    return result
