"""A study's result, and its tables: for the terminal, for the page, and as CSV."""

import csv
import io
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from training.studies.balance.comparisons import Finding, against_people, ranking, switch_effects
from training.studies.balance.forecast import track_record
from training.studies.balance.ladder import Rung
from training.studies.balance.verdict import describe_forecast
from training.studies.results import Report
from training.studies.text import Table, percent, span, wrapped

_COUNTS = ("defenders_wins", "draws", "attackers_wins", "cut_off")
_FIGURES = (*_COUNTS, "mean_plies", "distinct_games", "distinct_openings")


def _optional(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{cell}" if risky else cell


def ladder_table(finding: Finding) -> Table:
    heads = ("players", "games", "defenders' score", "won", "drawn", "lost", "cut off", "moves")
    rows = [
        (
            rung.player,
            f"{rung.games} (+{rung.forfeits} forfeited)" if rung.forfeits else str(rung.games),
            percent(rung.defenders_score, rung.interval),
            *(str(rung[key]) for key in _COUNTS),
            f"{rung.mean_plies:.0f}",
        )
        for pooled in finding.rungs
        for rung in (pooled, *(pooled.seeds if pooled.seeds and pooled.seeds[1:] else ()))
    ]
    return Table(finding.variant, heads, rows)


@dataclass(frozen=True)
class StudyResult(Report):
    settings: dict[str, Any]
    variants: list[Finding]

    @property
    def results(self) -> list[Rung]:
        """Every rung of every variant."""
        return [rung for variant in self.variants for rung in variant.rungs]

    def contents(self) -> dict[str, Any]:
        return {
            "study": self.settings,
            "results": self.results,
            "variants": [{k: v for k, v in f.items() if k != "rungs"} for f in self.variants],
            "effects": list(switch_effects(self.variants)),
            "ranking": ranking(self.variants),
            "against_people": list(against_people(self.variants)),
            "forecast_record": track_record(),
        }

    def comparisons(self) -> list[Table]:
        found = {finding.variant: finding for finding in self.variants}
        standings = [
            (
                row.variant,
                percent((own := found[row.variant]).top.defenders_score, own.top.interval),
                f"{1 - row.decisiveness:.0%}",
                _optional(row.handicap, "+.1f"),
                percent(fc.defenders_score, fc.interval) if (fc := own.forecast) else "-",
                _optional(own.human, ".0%"),
            )
            for row in (ranking(self.variants) if len(found) > 1 else ())
        ]
        effects = [
            (
                row.variant,
                f"{row.switch}: {row.from_} to {row.to}",
                row.player,
                f"{100 * row.effect:+z.0f} ({span((100 * end for end in row.interval), '+z.0f')})",
            )
            for row in switch_effects(self.variants)
        ]
        people = [
            (row.player, f"{100 * row.mean_error:.1f}", _optional(row.rank_correlation, "+.2f"))
            for row in against_people(self.variants)
        ]
        heads = ("variant", "programs", "drawn", "handicap", "people, forecast", "recorded")
        tables = [
            Table("The defenders' score, fairest and most decisive first", heads, standings),
            Table(
                "Effect of each switch on the defenders' score",
                ("variant", "switch", "players", "points"),
                effects,
                words=3,
            ),
            Table(
                "Against people's results", ("", "mean error, points", "rank correlation"), people
            ),
        ]
        return [table for table in tables if table.rows]

    def __str__(self) -> str:
        """Of several variants, only the page says why."""
        parts = []
        for finding in self.variants:
            lines = [str(ladder_table(finding)), wrapped(finding.verdict, "  ")]
            if finding.forecast:
                lines.append(wrapped(describe_forecast(finding.forecast), "  "))
            if len(self.variants) == 1:
                lines += ["", "Why, between the strongest players"]
                lines += (wrapped(point.text, "  - ") for point in finding.why.points)
            parts.append("\n".join(lines))
        files = (
            f"Report:  {self.folder / 'report.html'}, beside results.json and results.csv\n"
            f"Games:   tafl play --open {shlex.quote(str(self.folder / self.variants[0].samples))}"
        )
        return "\n\n".join([*parts, *map(str, self.comparisons()), files])

    def as_csv(self) -> str:
        """A row for each variant and rung."""

        def ends(found: Mapping[str, Any], prefix: str) -> dict[str, float | None]:
            low, high = found.get("interval", (None, None))
            return {f"{prefix}low": low, f"{prefix}high": high}

        rows = [
            {
                **{key: rung[key] for key in ("variant", "agent", "games", "defenders_score")},
                **ends(rung, ""),
                **{key: rung[key] for key in _FIGURES},
                "handicap": finding.handicap and finding.handicap.extra_attackers,
                "defender_worth": finding.defender_worth and finding.defender_worth.attackers,
                "fingerprint": finding.fingerprint,
                **finding.swept,
                "forecast": forecast.get("defenders_score"),
                **ends(forecast, "forecast_"),
                **{key: forecast.get(key) for key in ("field_score", "field_games")},
                "forfeits": rung.forfeits,
                "model": rung.model,
            }
            for finding in self.variants
            for forecast in [dict(finding.forecast or {})]
            for rung in finding.rungs
        ]
        text = io.StringIO()
        csv.writer(text).writerows(map(_inert, line) for line in [rows[0], *map(dict.values, rows)])
        return text.getvalue()
