"""A study's report: one HTML file that needs nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tafl_env import Rules
from tafl_env.rules.describe import describe_rules
from training.studies.balance.ladder import climb
from training.studies.balance.reports import pictures
from training.studies.balance.reports.tables import comparison_tables, ladder_table, rungs_of
from training.studies.balance.reports.verdict import describe_forecast, leaning, percent

_TOPICS = {
    "How each side wins": "wins",
    "The king": "king",
    "The opening": "opening",
    "Thinking longer": "thought",
    "Draws": "draws",
}
_COLOURS = {"escapes": "#4aa383", "falls": "#e0784a"}


def _maps(rules: Rules, king: Mapping[str, Mapping[str, int]]) -> list[dict[str, Any]]:
    captions = {"escapes": "Where he escapes", "falls": "Where he falls"}
    if rules.goal == "corner":
        captions["escapes"] = "Where his last run to a corner begins"
    return [
        pictures.heat_map(rules, counts, _COLOURS[fate]) | {"caption": captions[fate]}
        for fate, counts in king.items()
        if counts
    ]


def _section(data: Mapping[str, Any], finding: Mapping[str, Any]) -> dict[str, Any]:
    rules, rungs = Rules.from_dict(finding["rules"]), rungs_of(data, finding["variant"])
    top, check = climb(rungs)[-1], rungs[-1].get("check")
    return {
        **finding,
        "leaning": leaning(top),
        "top": top,
        "check": check and check | {"shown": percent(check, "score")},
        "board": pictures.board(rules),
        "plot": pictures.ladder_plot(rungs, finding["human"], finding["forecast"]),
        "forecast_words": finding["forecast"] and describe_forecast(finding["forecast"]),
        "maps": _maps(rules, finding["why"]["king"]),
        "table": ladder_table(data, finding["variant"]),
        "in_words": describe_rules(rules),
    }


def as_html(data: Mapping[str, Any]) -> str:
    """`data` is what `results.json` holds."""
    overview = None
    with pictures.plotting():
        sections = [_section(data, finding) for finding in data["variants"]]
        tops = {section["variant"]: section["top"] for section in sections}
        if len(names := [row["variant"] for row in data["ranking"]]) > 1:
            ranked = [tops[name] for name in names]
            overview = pictures.score_plot(names, ranked, "defenders' score on the top rung")
    return pictures.fill(
        Path(__file__).with_name("report.html"),
        **data,
        title=data["study"]["title"] or "Balance study",
        sections=sections,
        overview=overview,
        tables=comparison_tables(data),
        topics=_TOPICS,
    )
