"""A design's results for the terminal, and as one HTML file that needs nothing else."""

import shlex
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tafl_env import Rules
from tafl_env.rules.describe import describe_rules
from training.arena.text import Table, printable
from training.studies.balance.reports.verdict import percent

_SHOWN_CHANGES = 12


def _verdict(entry: Mapping[str, Any]) -> str:
    return "Fair" if entry["fair"] else f"Not fair: {', '.join(entry['faults'])}"


def _summary(data: Mapping[str, Any]) -> str:
    best, original = data["candidates"][0], data["original"]
    if not best["fair"]:
        return (
            "No candidate passed every test on its fresh games. The nearest follow; more minutes"
            " or fewer locks may find a fair one."
        )
    if not best["changes"]:
        return f"It is fair as it stands: the defenders score {percent(best)}."
    count = "One change takes" if len(best["changes"]) == 1 else "{} changes take"
    text = (
        f"{count.format(len(best['changes']))} the defenders' score from"
        f" {original['defenders_score']:.0%} to {percent(best)}."
    )
    if max(abs(end - 0.5) for end in best["interval"]) > data["settings"]["margin"]:
        text += " That interval reaches past the margin; more minutes would narrow it."
    return text


def _table(data: Mapping[str, Any]) -> Table:
    entries = [("as it stands", data["original"]), *enumerate(data["candidates"], 1)]
    rows = [
        (
            str(name),
            str(entry["games"]),
            percent(entry),
            percent(entry["weak"], "score"),
            f"{entry['draws']:.0%}",
            f"{entry['mean_plies']:.0f}",
            percent(entry["skill"], "score"),
        )
        for name, entry in entries
    ]
    heads = ("candidate", "games", "strong play", "weak play", "drawn", "plies", "strong v weak")
    return Table("On fresh games", heads, rows)


def as_text(data: Mapping[str, Any]) -> str:
    effort = f"{data['tried']} tried in {data['games']:,} games"
    parts = [f"{printable(data['settings']['variant'])}: {effort}. {_summary(data)}"]
    for number, entry in enumerate(data["candidates"], 1):
        lines = [*(f"{change}." for change in entry["changes"]), entry["diagram"]]
        lines.append(f"tafl play {printable(shlex.quote(entry['file']))}")
        parts.append(f"{number}. {_verdict(entry)}\n" + textwrap.indent("\n".join(lines), "   "))
    return "\n\n".join([textwrap.fill(parts[0], 100), *parts[1:], _table(data).as_text()])


def as_html(data: Mapping[str, Any]) -> str:
    """`data` is what `results.json` holds."""
    from training.studies.balance.reports import pictures  # matplotlib is slow to import

    def shown(entry: Mapping[str, Any]) -> dict[str, Any]:
        rules = Rules.from_dict(entry["rules"])
        words = {"verdict": _verdict(entry), "in_words": describe_rules(rules)}
        return {**entry, **words, "board": pictures.board(rules), "score": percent(entry)}

    singles = sorted(
        data["single_changes"], key=lambda single: abs(single["defenders_score"] - 0.5)
    )
    singles = sorted(singles[:_SHOWN_CHANGES], key=lambda single: single["defenders_score"])
    plot = None
    if singles:
        with pictures.plotting():
            names = [single["change"] for single in singles]
            plot = pictures.score_plot(names, singles, "defenders' score in strong play, estimated")
    return pictures.fill(
        Path(__file__).with_name("report.html"),
        **{**data, "original": shown(data["original"])},
        title=f"Making {data['settings']['variant']} fair",
        summary=_summary(data),
        table=_table(data),
        sections=list(map(shown, data["candidates"])),
        plot=plot,
    )
