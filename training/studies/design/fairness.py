"""What a design counts as fair, and whether a candidate's games show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from tafl_env.inputs.settings import CHECKED
from tafl_env.kernels.state import PLY_LIMIT
from training.stats.intervals import score_interval

# The weak or the strong agent on both sides, or the strong one against the weak.
Kind: TypeAlias = Literal["weak", "strong", "skill"]
Share: TypeAlias = Annotated[float, Field(gt=0, le=1)]
Margin: TypeAlias = Annotated[float, Field(ge=0.01, le=0.5)]
Plies: TypeAlias = Annotated[int, Field(ge=1, le=PLY_LIMIT)]

_SHORTEST, _LONGEST = 2, 20  # mean plies, for each square along a side of the board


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

    def __post_init__(self) -> None:
        if self.shortest and self.longest and self.shortest > self.longest:
            raise ValueError("shortest is more than longest")

    def lengths(self, size: int) -> tuple[int, int]:
        shortest = self.shortest or min(_SHORTEST * size, (self.longest or PLY_LIMIT) // 2)
        return shortest, self.longest or max(_LONGEST * size, 2 * shortest)


@dataclass
class Tally:
    """Games of one kind. A score is the defenders', and for "skill" the strong agent's."""

    scores: list[float] = field(default_factory=list)
    plies: int = 0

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

    def figures(self, paired: bool = False) -> dict[str, Any]:
        groups = ((n // 2 if paired else n, score) for n, score in enumerate(self.scores))
        return {
            "games": self.games,
            "score": float(np.mean(self.scores)),
            "interval": list(score_interval(groups)),
            "draws": self.draws / self.games,
            "mean_plies": self.plies / self.games,
        }


def faults(figures: Mapping[Kind, Any], settings: DesignSettings, size: int) -> list[str]:
    """Each way in which these figures are not those of a fair game."""
    found, strong = [], figures["strong"]
    margins: dict[Kind, float] = {"strong": settings.margin, "weak": settings.weak_margin}
    for kind, margin in margins.items():
        if round(abs(lead := figures[kind]["score"] - 0.5), 9) > margin:
            found.append(f"{kind} play favours the {'defenders' if lead > 0 else 'attackers'}")
    if strong["draws"] >= settings.max_draws:
        found.append("too many games are drawn")
    shortest, longest = settings.lengths(size)
    if not shortest <= strong["mean_plies"] <= longest:
        found.append(f"games are too {'short' if strong['mean_plies'] < shortest else 'long'}")
    if figures["skill"]["score"] < settings.min_skill:
        found.append("the stronger player does not win often enough")
    return found
