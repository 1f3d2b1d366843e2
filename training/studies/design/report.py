"""A design's result, for the terminal and for report.html."""

import shlex
import textwrap
from dataclasses import dataclass
from typing import Any

from training.studies.design.fairness import Figures
from training.studies.design.search import SingleChange
from training.studies.results import Report, Result
from training.studies.text import Table, left_out, percent, wrapped

_SHOWN_CHANGES = 12


class Candidate(Result):
    """A finalist or the variant itself, by its fresh games alone. The figures are strong play's."""

    changes: list[str]
    changed_squares: list[str]
    defenders_score: float
    interval: list[float]
    games: int
    draws: float
    mean_plies: float
    forfeits: int
    weak: Figures
    skill: Figures
    fair: bool
    faults: list[str]
    diagram: str
    fingerprint: str
    rules: dict[str, Any]
    name: str | None = None
    file: str | None = None

    @property
    def score(self) -> str:
        return percent(self.defenders_score, self.interval)

    @property
    def verdict(self) -> str:
        return "Fair" if self.fair else f"Not fair: {', '.join(self.faults)}"


@dataclass(frozen=True)
class DesignResult(Report):
    settings: dict[str, Any]
    original: Candidate
    candidates: list[Candidate]
    single_changes: list[SingleChange]
    tried: int
    games: int
    forfeits: int

    @property
    def summary(self) -> str:
        best, rating = self.candidates[0], self.settings["rating"]
        between = f" between people rated {rating}, as forecast," if rating else ""
        if not best.fair:
            text = "Nothing tried passed every test. A longer `tafl design` may find a cure."
        elif not best.changes:
            text = f"It is fair as it stands: the defenders' score{between} is {best.score}."
        else:
            count = f"{len(best.changes)} changes take" if best.changes[1:] else "One change takes"
            before = self.original.defenders_score
            text = f"{count} the defenders' score{between} from {before:.0%} to {best.score}."
        if best.fair and max(abs(end - 0.5) for end in best.interval) > self.settings["margin"]:
            cure = "the forecast is no surer" if rating else "more games would narrow it"
            text += f" That range reaches past what counts as fair; {cure}."
        return " ".join([text, *left_out(self.forfeits)])

    @property
    def table(self) -> Table:
        rows = [
            (
                str(name),
                str(entry.games),
                entry.score,
                str(entry.weak),
                f"{entry.draws:.0%}",
                f"{entry.mean_plies:.0f}",
                str(entry.skill),
            )
            for name, entry in [("as it stands", self.original), *enumerate(self.candidates, 1)]
        ]
        heads = "candidate", "games", "strong play", "weak play", "drawn", "moves", "strong v weak"
        return Table("On fresh games", heads, rows)

    def __str__(self) -> str:
        effort = f"{self.tried} tried in {self.games:,} games"
        parts = [wrapped(f"{self.settings['variant']}: {effort}. {self.summary}")]
        for number, entry in enumerate(self.candidates, 1):
            lines = [*(f"{change}." for change in entry.changes), entry.diagram]
            lines.append(f"tafl play {shlex.quote(str(entry.file))}")
            parts.append(f"{number}. {entry.verdict}\n" + textwrap.indent("\n".join(lines), "   "))
        files = f"Report:  {self.folder / 'report.html'}, beside results.json"
        return "\n\n".join([*parts, str(self.table), files])

    @property
    def nearest_singles(self) -> list[SingleChange]:
        nearest = sorted(self.single_changes, key=lambda single: abs(single.defenders_score - 0.5))
        return sorted(nearest[:_SHOWN_CHANGES], key=lambda single: single.defenders_score)
