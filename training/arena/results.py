"""A match's result: its figures, and its games as records."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import GameRecord, Piece, Rules, Side
from tafl_env.rules.layouts import parse_board
from training.arena.games import MatchGame
from training.stats.intervals import elo_estimate, score_interval
from training.stats.sprt import Sprt


def _interval(games: Iterable[MatchGame]) -> tuple[float, float]:
    return score_interval((game.number // 2, game.score) for game in games)


def _attackers(position: str) -> int:
    return int((parse_board(position) == Piece.ATTACKER).sum())


@dataclass(frozen=True)
class MatchResult:
    """Scores are the first agent's. A draw, or a game cut off by the ply limit, counts half."""

    rules: Rules
    first: str
    second: str
    seed: int
    games: list[MatchGame]
    balanced: bool = False
    sprt: Sprt | None = None

    @property
    def score(self) -> float:
        return float(np.mean([game.score for game in self.games]))

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval that allows for the two games of a pair sharing their opening."""
        return _interval(self.games)

    @property
    def elo(self) -> float:
        """How much stronger the first agent is."""
        return elo_estimate(self.score, self.interval, len(self.games)).value

    @property
    def elo_interval(self) -> tuple[float, float]:
        """An end at 1,200 or -1,200 means that these games set no bound there."""
        estimate = elo_estimate(self.score, self.interval, len(self.games))
        return estimate.low, estimate.high

    @property
    def attackers_score(self) -> float:
        """The score of whichever agent attacked."""
        scores = [g.score if g.side is Side.ATTACKERS else 1 - g.score for g in self.games]
        return float(np.mean(scores))

    @property
    def handicap(self) -> float:
        """The mean number of attackers that the starts had more than the variant's own."""
        layout = self.rules.layout
        starts = Counter(game.position or layout for game in self.games)
        total = sum(count * _attackers(position) for position, count in starts.items())
        return total / len(self.games) - _attackers(layout)

    @property
    def distinct_games(self) -> int:
        return len({(game.position, game.moves) for game in self.games})

    def as_side(self, side: Side | str) -> dict[str, Any]:
        """`wins`, `draws`, `losses`, `score` and `interval` over the games on one side."""
        games = [game for game in self.games if game.side is Side(side)]
        scores = [game.score for game in games]
        return {
            "wins": scores.count(1),
            "draws": scores.count(0.5),
            "losses": scores.count(0),
            "score": float(np.mean(scores)) if scores else None,
            "interval": list(_interval(games)),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "variant": self.rules.name,
            "fingerprint": self.rules.fingerprint,
            "agents": [self.first, self.second],
            "classic_version": CLASSIC_VERSION,
            "seed": self.seed,
            "games": len(self.games),
            "score": self.score,
            "interval": list(self.interval),
            "elo": self.elo,
            "elo_interval": list(self.elo_interval),
            **({"sprt": self.sprt.to_dict()} if self.sprt else {}),
            "as_attackers": self.as_side(Side.ATTACKERS),
            "as_defenders": self.as_side(Side.DEFENDERS),
            "attackers_score": self.attackers_score,
            "balanced": self.balanced,
            "handicap": self.handicap,
            "distinct_games": self.distinct_games,
            "truncated": sum(game.outcome.truncated for game in self.games),
            "mean_plies": float(np.mean([len(game.moves) for game in self.games])),
            "endings": dict(Counter(str(game.outcome) for game in self.games).most_common()),
            "forfeits": dict(Counter(game.note for game in self.games if game.note)),
        }

    def record(self, game: MatchGame) -> GameRecord:
        names = {game.side.value: self.first, game.side.opponent.value: self.second}
        tags = {"event": "tafl match", "round": str(game.number + 1), **names}
        if game.note:
            tags["termination"] = game.note
        moves = list(game.moves)
        return GameRecord(self.rules, game.position, moves=moves, tags=tags, result=game.outcome)

    def records(self) -> list[GameRecord]:
        """The games, for `tafl_env.write_records`."""
        return [self.record(game) for game in self.games]
