"""A study's report: one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tafl_env import GameRecord, Rules, Square
from tafl_env.rules.symmetry import transform_grid
from training.studies.balance import verdict
from training.studies.balance.comparisons import Finding
from training.studies.balance.report import StudyResult, ladder_table
from training.studies.pages import pictures
from training.studies.text import label

_MOST_REPLAYED = 32  # variants; a larger study names the files of its games
_TRAINED, _PEOPLE, _BARE = "#b4531a", "#2a7f62", "#f4f1ea"


def _ladder_plot(finding: Finding) -> str:
    axes, rungs = Figure((5.6, 2.7)).subplots(), finding.rungs
    scores, bars = pictures.bars(rungs)
    axes.axhline(0.5, color="#999999", linewidth=0.8, linestyle=":")
    places = range(len(rungs))
    axes.errorbar(places, scores, bars, color=pictures.INK, marker="o", capsize=3, clip_on=False)
    if seeds := [(n + 0.12, seed.defenders_score) for n in places for seed in rungs[n].seeds or ()]:
        axes.plot(*np.array(seeds).T, "x", color=_TRAINED, label="one seed", clip_on=False)
    if finding.human is not None:
        axes.axhline(finding.human, color=_PEOPLE, linewidth=1.2, linestyle="--", label="people")
    if forecast := finding.forecast:
        axes.axhspan(*forecast.interval, color=_PEOPLE, alpha=0.14, lw=0, label="people, forecast")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)
    names = (label(rung.player.removesuffix(" a move"), 36) for rung in rungs)
    axes.set_xticks(places, [name.replace(", ", "\n").replace(":", "\n", 1) for name in names])
    axes.set(ylim=(0, 1), xlim=(-0.4, len(rungs) - 0.6), ylabel="defenders' score")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return pictures.embedded(axes)


def _heat(rules: Rules, counts: Mapping[str, int], colour: str) -> list[list[tuple[int, str]]]:
    """Each square's count and colour, from the top rank down. Mirror images share a colour."""
    grid = np.zeros((rules.size, rules.size), int)
    for name, count in counts.items():
        grid[Square.parse(name)[::-1]] = count
    pooled = np.sum([transform_grid(grid, symmetry) for symmetry in rules.symmetries], axis=0)
    shades = LinearSegmentedColormap.from_list("", [_BARE, colour])(pooled / pooled.max())
    ranks = zip(grid[::-1].tolist(), shades[::-1], strict=True)
    return [list(zip(rank, map(to_hex, colours), strict=True)) for rank, colours in ranks]


def as_html(result: StudyResult, records: Mapping[str, Sequence[GameRecord]]) -> str:
    """`records` are the games that the findings name, by their files."""
    data, tops = result.contents(), {finding.variant: finding.top for finding in result.variants}
    return pictures.fill(
        Path(__file__).with_name("report.html"),
        **data | {"variants": result.variants},
        tops=[tops[row.variant] for row in data["ranking"]],
        title=result.settings["title"] or "Balance study",
        tables=result.comparisons(),
        records=records if len(result.variants) <= _MOST_REPLAYED else {},
        files=[str(Square(file, 0))[0] for file in range(19)],
        verdict=verdict,
        ladder_table=ladder_table,
        ladder_plot=_ladder_plot,
        heat=_heat,
    )
