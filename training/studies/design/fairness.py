"""What a design counts as fair, and whether a candidate's games show it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from tafl_env.inputs.settings import CHECKED
from tafl_env.kernels.state import PLY_LIMIT
from training.stats.intervals import Z_95
from training.studies.balance.forecast import people_score, track_record
from training.studies.results import Score

# The weak or the strong agent on both sides, or the strong one against the weak.
Kind: TypeAlias = Literal["weak", "strong", "skill"]
Share: TypeAlias = Annotated[float, Field(gt=0, le=1)]
Margin: TypeAlias = Annotated[float, Field(ge=0.01, le=0.5)]
Plies: TypeAlias = Annotated[int, Field(ge=1, le=PLY_LIMIT)]

_SHORTEST, _LONGEST = 2, 20  # mean plies, for each square along a side of the board
_WEAKER, _LOWEST_RATING = 300, 800  # people who stand for weak play


@dataclass(frozen=True)
class DesignSettings:
    __pydantic_config__ = CHECKED

    margin: Margin = 0.10  # how far from one half the strong agent's score may be
    weak_margin: Margin = 0.15
    max_draws: Share = 0.3
    min_skill: Share = 0.6  # the strong agent's score against the weak
    shortest: Plies | None = None  # the mean length of a game; by default, it goes by the board
    longest: Plies | None = None
    max_changes: Annotated[int, Field(ge=1, le=6)] = 3
    finalists: Annotated[int, Field(ge=1, le=12)] = 3
    rating: Annotated[int, Field(ge=1000, le=2600)] | None = None  # of the people to be fair for

    def __post_init__(self) -> None:
        if self.shortest and self.longest and self.shortest > self.longest:
            raise ValueError("shortest is more than longest")

    @property
    def ratings(self) -> dict[Kind, int]:
        if not self.rating:
            return {}
        return {"weak": max(self.rating - _WEAKER, _LOWEST_RATING), "strong": self.rating}

    def expected(self, kind: Kind, score: float) -> float:
        """The score that is judged: the programs' own, or what it forecasts between people."""
        return people_score(score, self.ratings[kind]) if kind in self.ratings else score

    def lengths(self, size: int) -> tuple[int, int]:
        shortest = self.shortest or min(_SHORTEST * size, (self.longest or PLY_LIMIT) // 2)
        return shortest, self.longest or max(_LONGEST * size, 2 * shortest)


class Figures(Score):
    draws: float  # their share
    mean_plies: float
    forfeits: int

    def as_forecast(self) -> "Figures":
        """Its interval comes to hold the forecast's own error, as measured on unseen variants."""
        error = Z_95 * math.sqrt(math.pi / 2) * track_record()["mean_error"]
        down, up = (math.hypot(end - self.score, error) for end in self.interval)
        return replace(self, interval=[max(self.score - down, 0), min(self.score + up, 1)])


@dataclass
class Tally:
    """Games of one kind. A score is the defenders', and for "skill" the strong agent's."""

    scores: list[float] = field(default_factory=list)
    plies: int = 0
    forfeits: int = 0  # games that were played and do not count

    @property
    def games(self) -> int:
        return len(self.scores)

    @property
    def draws(self) -> int:
        """Games that were cut off count too."""
        return self.scores.count(0.5)

    def add(self, other: "Tally") -> None:
        self.scores += other.scores
        self.plies += other.plies
        self.forfeits += other.forfeits

    def figures(self, kind: Kind, settings: DesignSettings) -> Figures:
        own = Figures.of(
            ((n // 2 if kind == "skill" else n, score) for n, score in enumerate(self.scores)),
            draws=self.draws / self.games,
            mean_plies=self.plies / self.games,
            forfeits=self.forfeits,
        )
        score, *interval = (settings.expected(kind, value) for value in (own.score, *own.interval))
        return replace(own, score=score, interval=interval)


def faults(figures: Mapping[Kind, Figures], settings: DesignSettings, size: int) -> list[str]:
    """Each way in which these figures are not those of a fair game."""
    found, strong = [], figures["strong"]
    margins: dict[Kind, float] = {"strong": settings.margin, "weak": settings.weak_margin}
    for kind, margin in margins.items():
        if round(abs(lead := figures[kind].score - 0.5), 9) > margin:
            found.append(f"{kind} play favours the {'defenders' if lead > 0 else 'attackers'}")
    if strong.draws >= settings.max_draws:
        found.append("too many games are drawn")
    shortest, longest = settings.lengths(size)
    if not shortest <= strong.mean_plies <= longest:
        found.append(f"games are too {'short' if strong.mean_plies < shortest else 'long'}")
    if figures["skill"].score < settings.min_skill:
        found.append("the stronger player does not win often enough")
    return found
