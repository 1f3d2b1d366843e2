"""A run's counters, which every checkpoint holds, and its limits and its result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tafl_env import Side


@dataclass
class Progress:
    games: int = 0
    positions: int = 0
    steps: int = 0
    owed: float = 0.0  # samples that the learner has yet to draw
    seconds: float = 0.0  # of training, over all calls
    handicap: float = 0.0
    mean_plies: float = 50.0
    ratings: list[dict[str, Any]] = field(default_factory=list)  # see `training.runs.rating`
    best: int | None = None  # which of the ratings is the best model's
    # By the variant's index, and by the network's side against fixed opponents.
    other_handicaps: dict[str, float] = field(default_factory=dict)
    elos: list[dict[str, Any]] = field(default_factory=list)  # the points of the Elo curve
    # The network's points and games, by period, opponent and side.
    payoffs: dict[str, dict[str, dict[str, list[float]]]] = field(default_factory=dict)

    @property
    def rated(self) -> int:
        """The positions at the last rating."""
        return self.ratings[-1]["positions"] if self.ratings else 0

    def handicap_of(self, variant: int, side: Side | None = None) -> float:
        key = side or variant
        return self.other_handicaps.get(str(key), 0.0) if key else self.handicap

    def set_handicap(self, variant: int, level: float, side: Side | None = None) -> None:
        if key := side or variant:
            self.other_handicaps[str(key)] = level
        else:
            self.handicap = level


@dataclass(frozen=True)
class Limits:
    """A call ends at the first that it meets. Each may be infinite."""

    seconds: float  # of this call
    games: float  # of the whole run
    positions: float

    def share_done(self, progress: Progress, seconds: float) -> float:
        counts = progress.games / self.games, progress.positions / self.positions
        return max(seconds / self.seconds, *counts)


@dataclass(frozen=True)
class TrainingResult:
    """The counts are the run's totals, over all calls."""

    folder: Path
    model: Path  # the best one
    games: int
    positions: int
    minutes: float
    handicap: float  # the pieces that the attackers need for an even game
    rating: dict[str, Any] | None  # the best model's scores against the fixed opponents
    interrupted: bool
    agent: str  # the spec that plays the best model
    elos: list[dict[str, Any]]  # the ladder's ratings so far, from the starting model's on
    warnings: dict[str, str]  # of this call, by the fault
