"""A study's results as tables: for the terminal, for the report, and as CSV."""

import csv
import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from training.arena.text import Table, printable
from training.studies.balance.ladder import Rung, climb
from training.studies.balance.reports.verdict import describe_forecast, percent

_COUNTS = ("defenders_wins", "draws", "attackers_wins", "cut_off")
_WIDTH = 100


def rungs_of(data: Mapping[str, Any], variant: str) -> list[Rung]:
    return [rung for rung in data["results"] if rung["variant"] == variant]


def _with_seeds(rungs: Sequence[Rung]) -> Iterator[Rung]:
    for rung in rungs:
        yield rung
        if len(seeds := rung.get("seeds", ())) > 1:
            yield from seeds


def ladder_table(data: Mapping[str, Any], variant: str) -> Table:
    heads = ("agent", "games", "defenders' score", "won", "drawn", "lost", "cut off", "plies")
    rows = [
        (
            rung["agent"],
            str(rung["games"]),
            percent(rung),
            *(str(rung[key]) for key in _COUNTS),
            f"{rung['mean_plies']:.0f}",
            str(rung["distinct_games"]),
        )
        for rung in _with_seeds(rungs_of(data, variant))
    ]
    return Table(variant, (*heads, "distinct"), rows)


def _optional(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def comparison_tables(data: Mapping[str, Any]) -> list[Table]:
    ranking = [
        (
            row["variant"],
            row["agent"],
            f"{row['fairness']:.2f}",
            f"{row['decisiveness']:.2f}",
            _optional(row["handicap"], "+.1f"),
        )
        for row in data["ranking"]
    ]
    effects = [
        (
            row["variant"],
            "{switch}: {from} to {to}".format_map(row),
            row["agent"],
            "{:+.0f} ({:+.0f} to {:+.0f})".format(
                *(100 * value for value in (row["effect"], *row["interval"]))
            ),
        )
        for row in data["effects"]
    ]
    people = [
        (
            row["agent"],
            str(row["variants"]),
            f"{100 * row['mean_error']:.1f}",
            _optional(row["rank_correlation"], "+.2f"),
        )
        for row in data["against_people"]
    ]
    forecasts = [
        (
            finding["variant"],
            percent(finding["forecast"]),
            _optional(finding["human"], ".0%"),
            percent(climb(rungs_of(data, finding["variant"]))[-1]),
        )
        for finding in data["variants"]
        if finding["forecast"]
    ]
    tables = [
        Table(
            "The defenders' score between people",
            ("variant", "forecast (90% interval)", "recorded", "programs, top rung"),
            forecasts if len(forecasts) > 1 else [],
        ),
        Table(
            "Variants, fairest and most decisive first",
            ("variant", "agent", "fairness", "decisiveness", "handicap"),
            ranking if len(ranking) > 1 else [],
            2,
        ),
        Table(
            "Effect of each switch on the defenders' score",
            ("variant", "switch", "agent", "points"),
            effects,
            3,
        ),
        Table(
            "Against people's results",
            ("agent", "variants", "mean error, points", "rank correlation"),
            people,
        ),
    ]
    return [table for table in tables if table.rows]


def _wrapped(text: str, lead: str = "  ") -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, lead, " " * len(lead), break_on_hyphens=False)
    return wrapper.fill(printable(text))


def as_text(data: Mapping[str, Any]) -> str:
    """Of several variants, only the report says why."""
    parts = []
    for finding in data["variants"]:
        lines = [ladder_table(data, finding["variant"]).as_text(), _wrapped(finding["verdict"])]
        if finding["forecast"]:
            lines.append(_wrapped(describe_forecast(finding["forecast"])))
        if len(data["variants"]) == 1:
            lines += ["", f"Why, with {printable(finding['why']['agent'])}"]
            lines += (_wrapped(point["text"], "  - ") for point in finding["why"]["points"])
        parts.append("\n".join(lines))
    return "\n\n".join([*parts, *(table.as_text() for table in comparison_tables(data))])


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{cell}" if risky else cell


def _forecast_cells(forecast: Mapping[str, Any] | None) -> dict[str, Any]:
    heads = ("forecast", "forecast_low", "forecast_high", "field_score", "field_games")
    if not forecast:
        return dict.fromkeys(heads)
    field = forecast["field_score"], forecast["field_games"]
    return dict(
        zip(heads, (forecast["defenders_score"], *forecast["interval"], *field), strict=True)
    )


def as_csv(data: Mapping[str, Any]) -> str:
    """A row for each variant and rung."""
    figures = (*_COUNTS, "mean_plies", "distinct_games", "distinct_openings")
    rows = [
        {
            **{key: rung[key] for key in ("variant", "agent", "games", "defenders_score")},
            **dict(zip(("low", "high"), rung["interval"], strict=True)),
            **{key: rung[key] for key in figures},
            "handicap": (finding["handicap"] or {}).get("extra_attackers"),
            "defender_worth": (finding["defender_worth"] or {}).get("attackers"),
            "fingerprint": finding["fingerprint"],
            **finding["swept"],
            **_forecast_cells(finding["forecast"]),
        }
        for finding in data["variants"]
        for rung in rungs_of(data, finding["variant"])
    ]
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, line) for line in [rows[0], *map(dict.values, rows)])
    return text.getvalue()
