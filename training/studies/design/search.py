"""Decides which games a design plays next. Each decision follows from the games so far alone."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from tafl_env import Rules
from training.stats.intervals import Z_95
from training.studies.design.beliefs import Belief, Choice, Evidence, Floats, expit, logit
from training.studies.design.changes import Change, apply
from training.studies.design.fairness import DesignSettings, Kind, Tally
from training.studies.results import Result

_SURVEYED = 96  # single changes that get a first look before any is preferred
_SURVEY_ROUND = 16
_FIRST_LOOK = 6  # weak games
_WEAK_GAMES, _STRONG_GAMES = 12, 12  # for a choice in one round
_PICKS = 6  # choices in one round
_PARENTS = 8
_MOST_NEIGHBOURS = 1500
_MOST_TRIED = 600  # beyond so many, the belief is slow to fit, and no new choice is tried
_ENOUGH = 300  # strong games, after which a choice is known well enough
_STRONG_COST = 5.0  # of a game, in weak games
_EACH_CHANGE = 0.55  # the merit of one more change, all else being equal
_EACH_SQUARE = 0.985  # and of each square of the layout that changes
_WRONG_LENGTH = 0.1
_OPTIMISM = 3.0  # widens the variance, so that one unlucky batch does not bury a choice
_LEAST_ROOM = 0.05  # for a choice that cannot overtake the leader unless the leader falls
_ODDS = np.linspace(-12, 12, 49)


@dataclass(frozen=True)
class Batch:
    choice: Choice
    kind: Kind
    games: int


class SingleChange(Result):
    change: str
    defenders_score: float
    interval: list[float]


def _nearness(mean: Floats, variance: Floats, margin: float) -> Floats:
    """The expected height of a bell around an even score, which is 1 there and low at `margin`."""
    width = (4 * margin * 0.6) ** 2  # near one half, a point of score is 0.04 in log-odds
    return np.asarray(
        np.sqrt(width / (width + variance)) * np.exp(-(mean**2) / (2 * (width + variance)))
    )


class Search:
    def __init__(
        self, rules: Rules, changes: Sequence[Change], settings: DesignSettings, seed: int
    ) -> None:
        self.changes, self._settings, self._seed = changes, settings, seed
        self._rules: dict[Choice, Rules | None] = {(): rules}
        self._base = rules
        self.tallies: dict[tuple[Choice, Kind], Tally] = defaultdict(Tally)
        # The fresh games of finalists that are failing. Those of the others stay unseen, and fresh.
        self.setbacks: dict[tuple[Choice, Kind], Tally] = {}
        order = np.random.default_rng(seed).permutation(len(changes)).tolist()
        self._survey = sorted(order, key=lambda place: not changes[place].switches)[:_SURVEYED]

    def rules_of(self, choice: Choice) -> Rules | None:
        if choice not in self._rules:
            self._rules[choice] = apply(self._base, (self.changes[place] for place in choice))
        return self._rules[choice]

    def words(self, choice: Choice) -> list[str]:
        return [self.changes[place].words for place in choice]

    def games(self, choice: Choice, kind: Kind) -> int:
        return self.tallies[choice, kind].games if (choice, kind) in self.tallies else 0

    @property
    def tried(self) -> list[Choice]:
        return list(dict.fromkeys(choice for choice, _ in self.tallies))

    def next_round(self) -> list[Batch]:
        """No batches means that more games are unlikely to find anything better."""
        if not self.tallies:
            return [Batch((), "weak", 2 * _WEAK_GAMES), Batch((), "strong", _STRONG_GAMES)]
        unseen = ((place,) for place in self._survey if not self.games((place,), "weak"))
        if singles := self._playable(unseen, _SURVEY_ROUND):
            return [Batch(choice, "weak", _FIRST_LOOK) for choice in singles]
        appraise, tried = self._appraiser(), self.tried
        merit = appraise(tried)[0]
        leaders = [tried[place] for place in np.argsort(-merit)[:_PARENTS]]
        ceiling = _EACH_CHANGE ** len(leaders[0])
        if self.games(leaders[0], "strong") >= _ENOUGH and merit.max() > _EACH_CHANGE * ceiling:
            return []
        pool = [choice for choice in tried if self.games(choice, "strong") < _ENOUGH]
        pool += self._neighbours(leaders) if len(tried) < _MOST_TRIED else []
        if not pool:
            return []
        # Games go where they may change the winner: to what is promising, uncertain and cheap.
        hope, doubt = appraise(pool, _OPTIMISM)
        room = (1 - merit.max() / np.array(list(map(self._grace, pool)))).clip(_LEAST_ROOM)
        cost = np.array([_STRONG_COST if self._is_ripe(choice) else 1 for choice in pool])
        order = np.argsort(-hope * doubt * room / np.sqrt(cost))
        picks = self._playable((pool[place] for place in order), _PICKS)
        return [batch for choice in picks for batch in self._batches(choice)]

    def ranked(self, among: Sequence[Choice] = ()) -> list[Choice]:
        """The tried choices, or some of them, best first. The variant itself only if it leads."""
        tried = among or self.tried
        best, *rest = (tried[place] for place in np.argsort(-self._appraiser()(tried)[0]))
        # A change on top of a better choice is no repair of its own.
        kept = [best]
        for choice in filter(None, rest):
            if not any(better and {*better} < {*choice} for better in kept):
                kept.append(choice)
        return kept

    def single_changes(self) -> list[SingleChange]:
        """The believed score in strong play with each change alone, the attackers' best first."""
        singles = [choice for choice in self.tried if len(choice) == 1]
        mean, variance = self._judged(self._belief(lambda t: sum(t.scores)), singles, "strong")
        ends = expit(mean + np.outer([-Z_95, Z_95], np.sqrt(variance)))
        return [
            SingleChange(
                change=self.words(singles[place])[0],
                defenders_score=float(expit(mean[place])),
                interval=ends[:, place].tolist(),
            )
            for place in np.argsort(mean)
        ]

    def _playable(self, choices: Iterable[Choice], count: int) -> list[Choice]:
        return list(itertools.islice(filter(self.rules_of, choices), count))

    def _is_ripe(self, choice: Choice) -> bool:
        return self.games(choice, "weak") >= _WEAK_GAMES

    def _batches(self, choice: Choice) -> list[Batch]:
        weak, strong = Batch(choice, "weak", _WEAK_GAMES), Batch(choice, "strong", _STRONG_GAMES)
        return [strong, weak] if self._is_ripe(choice) else [weak]

    def _neighbours(self, parents: Iterable[Choice]) -> list[Choice]:
        """Untried choices with a change more than a parent, one fewer, or one exchanged."""
        stems = {(), *parents, *(tuple(p for p in c if p != out) for c in parents for out in c)}
        found = set(stems)
        for stem in stems:
            taken = {part for place in stem for part in self.changes[place].parts}
            if len(stem) < self._settings.max_changes:
                more = (
                    p for p, change in enumerate(self.changes) if change.parts.isdisjoint(taken)
                )
                found.update(tuple(sorted((*stem, place))) for place in more)
        # Of the choices that give the same game, only the one tried or the shortest counts.
        tried = self.tried
        effects = {self._effect(c): c for c in sorted(found, key=lambda c: (-len(c), c)) + tried}
        untried = sorted({*effects.values()} - {*tried})
        random = np.random.default_rng([self._seed, sum(t.games for t in self.tallies.values())])
        return [untried[place] for place in random.permutation(len(untried))[:_MOST_NEIGHBOURS]]

    def _effect(self, choice: Choice) -> frozenset[object]:
        changes = (self.changes[place] for place in choice)
        return frozenset(part for c in changes for part in c.squares.items() or [c.words])

    def _belief(self, points: Callable[[Tally], float]) -> Belief:
        evidence = [
            Evidence(choice, kind == "strong", points(tally), tally.games)
            for (choice, kind), tally in (*self.tallies.items(), *self.setbacks.items())
            if kind != "skill"
        ]
        return Belief(self.changes, evidence)

    def _judged(
        self, belief: Belief, choices: Sequence[Choice], kind: Kind
    ) -> tuple[Floats, Floats]:
        """The mean and the variance of the log-odds that count: people's, if the design has any."""
        mean, variance = belief.about(choices, strong=kind == "strong")
        if kind not in self._settings.ratings:
            return mean, variance
        people = logit(np.array([self._settings.expected(kind, score) for score in expit(_ODDS)]))
        low, high = (np.interp(mean + way * np.sqrt(variance), _ODDS, people) for way in (-1, 1))
        return (low + high) / 2, ((high - low) / 2) ** 2

    def _appraiser(self) -> Callable[..., tuple[Floats, Floats]]:
        """Gives choices their expected merit, from 0 to 1, and the doubt about their log-odds."""
        scores, draws = self._belief(lambda t: sum(t.scores)), self._belief(lambda t: t.draws)
        settings = self._settings
        most_draws = logit(np.array(min(settings.max_draws, 0.9999)))

        def appraise(choices: Sequence[Choice], optimism: float = 1) -> tuple[Floats, Floats]:
            mean, variance = self._judged(scores, choices, "strong")
            merit = _nearness(mean, optimism * variance, settings.margin)
            merit *= _nearness(*self._judged(scores, choices, "weak"), settings.weak_margin)
            drawn, unsure = draws.about(choices, strong=True)
            merit *= [*map(NormalDist().cdf, (most_draws - drawn) / np.sqrt(unsure))]
            return merit * [self._grace(choice) for choice in choices], np.sqrt(variance)

        return appraise

    def _grace(self, choice: Choice) -> float:
        """The part of the merit that needs no belief: few changes, and games of a good length."""
        squares = sum(len(self.changes[place].squares) for place in choice)
        grace = _EACH_CHANGE ** len(choice) * _EACH_SQUARE**squares
        shortest, longest = self._settings.lengths(self._base.size)
        tally = self.tallies.get((choice, "strong"))
        if tally and not shortest <= tally.plies / tally.games <= longest:
            return grace * _WRONG_LENGTH
        return grace
