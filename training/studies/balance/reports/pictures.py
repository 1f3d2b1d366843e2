"""The pictures of a report, and the frame of its page. All are embedded in the one file."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import matplotlib.image
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tafl_env import Game, Rules, Square
from tafl_env.drawing import render_rgb
from tafl_env.rules.symmetry import transform_grid
from training.arena.text import PLOT_STYLE, label
from training.studies.balance.ladder import Rung

_BOARD_PIXELS = 400
_INK, _TRAINED, _PEOPLE = "#33475b", "#b4531a", "#2a7f62"
_BARE = "#f4f1ea"


def _embedded(kind: str, content: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def _svg(axes: Axes) -> str:
    content, figure = io.BytesIO(), axes.get_figure(root=True)
    assert figure
    figure.savefig(content, format="svg", bbox_inches="tight", metadata={"Date": None})
    return _embedded("svg+xml", content)


def board(rules: Rules) -> str:
    content = io.BytesIO()
    matplotlib.image.imsave(content, render_rgb(Game(rules), _BOARD_PIXELS), format="jpeg")
    return _embedded("jpeg", content)


def _bars(rungs: Sequence[Rung]) -> tuple[list[float], Any]:
    scores = [rung["defenders_score"] for rung in rungs]
    return scores, np.abs(np.array([rung["interval"] for rung in rungs]).T - scores)


def ladder_plot(rungs: Sequence[Rung], human: float | None, forecast: Rung | None) -> str:
    axes = Figure((5.6, 2.7)).subplots()
    scores, bars = _bars(rungs)
    axes.axhline(0.5, color="#999999", linewidth=0.8, linestyle=":")
    axes.errorbar(range(len(rungs)), scores, bars, color=_INK, marker="o", capsize=3, clip_on=False)
    seeds = [
        (place + 0.12, seed["defenders_score"])
        for place, rung in enumerate(rungs)
        for seed in rung.get("seeds", ())
    ]
    if seeds:
        axes.plot(*np.array(seeds).T, "x", color=_TRAINED, label="one seed", clip_on=False)
    if human is not None:
        axes.axhline(human, color=_PEOPLE, linewidth=1.2, linestyle="--", label="people")
    if forecast:
        axes.axhspan(
            *forecast["interval"], color=_PEOPLE, alpha=0.14, lw=0, label="people, forecast"
        )
    if seeds or forecast or human is not None:
        axes.legend(frameon=False)
    names = (label(rung["agent"], 24).replace(":", "\n", 1) for rung in rungs)
    axes.set_xticks(range(len(rungs)), [name.replace("trained ", "trained\n") for name in names])
    axes.set(ylim=(0, 1), xlim=(-0.4, len(rungs) - 0.6), ylabel="defenders' score")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def score_plot(names: Sequence[str], tops: Sequence[Rung], caption: str) -> str:
    axes = Figure((5.6, 0.5 + 0.26 * len(tops))).subplots()
    scores, bars = _bars(tops)
    axes.axvline(0.5, color="#999999", linewidth=0.8, linestyle=":")
    axes.errorbar(scores, range(len(tops)), xerr=bars, color=_INK, fmt="o", clip_on=False)
    axes.set_yticks(range(len(tops)), [label(name) for name in names])
    axes.set(xlim=(0, 1), ylim=(len(tops) - 0.4, -0.6), xlabel=caption)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def heat_map(rules: Rules, counts: Mapping[str, int], colour: str) -> dict[str, Any]:
    """Each square's count and colour, from the top rank down. Mirror images share a colour."""
    grid = np.zeros((rules.size, rules.size), int)
    for name, count in counts.items():
        grid[Square.parse(name)[::-1]] = count
    pooled = np.sum([transform_grid(grid, symmetry) for symmetry in rules.symmetries], axis=0)
    shades = LinearSegmentedColormap.from_list("", [_BARE, colour])(pooled / pooled.max())
    ranks = [
        (rank + 1, list(zip(grid[rank].tolist(), map(to_hex, shades[rank]), strict=True)))
        for rank in reversed(range(rules.size))
    ]
    return {"ranks": ranks, "files": [str(Square(file, 0))[0] for file in range(rules.size)]}


@contextmanager
def plotting() -> Iterator[None]:
    with matplotlib.rc_context(PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        yield


def fill(template: Path, /, **data: Any) -> str:
    """A template may extend frame.html and use macros.html, which lie beside this file."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template(template.name).render(**data)
