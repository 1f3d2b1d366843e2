"""The typed results that all studies share."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from statistics import fmean
from typing import Any, Self, dataclass_transform

from training.arena.versions import versions
from training.stats.intervals import Estimate, score_interval
from training.studies.text import percent, span

RESULTS_FORMAT = 1


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Result(dict[str, Any]):
    """A frozen dataclass that is also its own JSON object: `rung.games` is `rung["games"]`.

    A field that has a default has no key while it is None. A last `_` is no part of a key.
    """

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            if (value := getattr(self, field.name)) is not None or field.default is MISSING:
                self[field.name.removesuffix("_")] = value


class Score(Result):
    games: int
    score: float
    interval: list[float]

    @classmethod
    def of(cls, scores: Iterable[tuple[Hashable, float]], **others: Any) -> Self:
        """Each score comes with its group: the games that share an opening."""
        scores = list(scores)
        mean, interval = fmean(score for _, score in scores), list(score_interval(scores))
        return cls(games=len(scores), score=mean, interval=interval, **others)

    def __str__(self) -> str:
        return percent(self.score, self.interval)


class Elo(Result):
    elo: float
    interval: list[float]

    @classmethod
    def of(cls, estimate: Estimate, **others: Any) -> Self:
        return cls(elo=estimate.value, interval=[estimate.low, estimate.high], **others)

    def __str__(self) -> str:
        return f"{self.elo:+z.0f} ({span(self.interval, '+z.0f')})"


def plain(data: dict[str, Any]) -> dict[str, Any]:
    """As JSON would give it back."""
    return dict(json.loads(json.dumps(data, default=str)))


@dataclass(frozen=True)
class Report:
    """What a study found. `str` gives it for the terminal, and `to_dict` as in `results.json`."""

    folder: Path

    def to_dict(self) -> dict[str, Any]:
        return plain({"format": RESULTS_FORMAT, "versions": versions(), **self.contents()})

    def contents(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "folder"}
