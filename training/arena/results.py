"""A match's result: its figures, and its games as records."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Self

from agents.specs import without_folders
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import GameRecord, Rules, Side
from training.arena.games import MatchGame, Pairing
from training.arena.handicap import count_attackers
from training.arena.versions import versions
from training.stats.elo import counted, lead
from training.stats.intervals import known, score_interval
from training.stats.sprt import Sprt


def _mean(games: Sequence[tuple[int, float]]) -> float:
    return fmean(score for _, score in games) if games else math.nan


@dataclass(frozen=True)
class MatchResult:
    """Scores are the first agent's. A draw, or a game cut off by the ply limit, counts half.

    A pair of games with a forfeit counts in no score. Where no game counts, a figure is NaN.
    """

    rules: Rules
    first: str
    second: str
    seed: int
    judged_by: Rules  # see `Pairing.judged_by`
    identities: tuple[dict[str, Any], ...] = ()  # all that decides each agent's moves
    games: list[MatchGame] = field(default_factory=list)
    balanced: bool = False
    sprt: Sprt | None = None

    @classmethod
    def begin(cls, pairing: Pairing, balanced: bool = False, sprt: Sprt | None = None) -> Self:
        """A match that has no games yet."""
        first, second = pairing.first, pairing.second
        return cls(
            pairing.rules,
            first.text,
            second.text,
            pairing.seed,
            pairing.judged_by,
            (first.identity, second.identity),
            balanced=balanced,
            sprt=sprt,
        )

    @property
    def scores(self) -> list[float | None]:
        """One for each game, and None for a forfeit."""
        return [game.score for game in self.games]

    @property
    def score(self) -> float:
        return _mean(counted(self.scores))

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval that allows for the two games of a pair sharing their opening."""
        return score_interval(counted(self.scores))

    @property
    def elo(self) -> float:
        """How much stronger the first agent is."""
        return lead(self.scores).value

    @property
    def elo_interval(self) -> tuple[float, float]:
        """An end at 1,200 or -1,200 means that these games set no bound there."""
        return lead(self.scores).interval

    @property
    def attackers_score(self) -> float:
        """The score of whichever agent attacked."""
        attacking, defending = map(self.counted_as, (Side.ATTACKERS, Side.DEFENDERS))
        return _mean(attacking + [(pair, 1 - score) for pair, score in defending])

    @property
    def handicap(self) -> float:
        """The mean number of attackers that the starts had more than the variant's own."""
        layout = self.rules.layout
        starts = Counter(game.position or layout for game in self.games)
        total = sum(count * count_attackers(position) for position, count in starts.items())
        return total / len(self.games) - count_attackers(layout)

    @property
    def forfeits(self) -> dict[str, int]:
        """The forfeited games, counted by their cause."""
        return dict(Counter(game.note for game in self.games if game.score is None))

    @property
    def distinct_games(self) -> int:
        return len({(game.position, game.moves) for game in self.games})

    def counted_as(self, side: Side) -> list[tuple[int, float]]:
        """The pair and the score of each game that counts, of those on one side."""
        return counted(self.scores)[side is Side.DEFENDERS :: 2]

    def as_side(self, side: Side | str) -> dict[str, Any]:
        """`wins`, `draws`, `losses`, `score` and `interval` over the games on one side."""
        games = self.counted_as(Side(side))
        scores = [score for _, score in games]
        return {
            "wins": scores.count(1),
            "draws": scores.count(0.5),
            "losses": scores.count(0),
            "score": known(_mean(games)),
            "interval": list(score_interval(games)),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "variant": self.rules.name,
            "fingerprint": self.rules.fingerprint,
            "agents": [self.first, self.second],
            "identities": list(self.identities),
            "versions": versions(),
            "classic_version": CLASSIC_VERSION,
            "seed": self.seed,
            "games": len(self.games),
            "counted_games": len(counted(self.scores)),
            "score": known(self.score),
            "interval": list(self.interval),
            "elo": known(self.elo),
            "elo_interval": list(self.elo_interval),
            **({"sprt": self.sprt.to_dict()} if self.sprt else {}),
            "as_attackers": self.as_side(Side.ATTACKERS),
            "as_defenders": self.as_side(Side.DEFENDERS),
            "attackers_score": known(self.attackers_score),
            "quiet_limit_lifted": self.judged_by != self.rules,
            "balanced": self.balanced,
            "handicap": self.handicap,
            "distinct_games": self.distinct_games,
            "truncated": sum(game.outcome.truncated for game in self.games),
            "mean_plies": fmean(len(game.moves) for game in self.games),
            "endings": dict(Counter(str(game.outcome) for game in self.games).most_common()),
            "forfeits": self.forfeits,
        }

    def record(self, game: MatchGame) -> GameRecord:
        first, second = map(without_folders, (self.first, self.second))
        names = {game.side.value: first, game.side.opponent.value: second}
        tags = {
            "event": "tafl match",
            "round": str(game.number + 1),
            "seed": str(self.seed),
            **names,
        }
        if game.note:
            tags["termination"] = game.note
        moves = list(game.moves)
        return GameRecord(
            self.judged_by, game.position, moves=moves, tags=tags, result=game.outcome
        )

    def records(self) -> list[GameRecord]:
        """The games, for `tafl_env.write_records`."""
        return [self.record(game) for game in self.games]
