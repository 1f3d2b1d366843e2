"""The pictures of a report, and the filling of its page. All is embedded in the one file."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from agents.specs import without_folders
from tafl_env import Game, Rules, Square
from tafl_env.rules.describe import describe_rules
from tafl_env.sharing import board_svg, replay_assets, replay_html
from training.arena.versions import versions
from training.studies.text import label, left_out, percent

INK = "#33475b"
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name may hold a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "tafl",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def plotting() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer sets the text, in its own fonts
        yield


def svg(axes: Axes) -> str:
    content, figure = io.StringIO(), axes.get_figure(root=True)
    assert figure
    figure.savefig(content, format="svg", bbox_inches="tight", metadata={"Date": None})
    return content.getvalue()


def embedded(axes: Axes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg(axes).encode()).decode()}"


def bars(figures: Sequence[Mapping[str, Any]]) -> tuple[list[float], Any]:
    scores = [each["defenders_score"] for each in figures]
    return scores, np.abs(np.array([each["interval"] for each in figures]).T - scores)


def _score_plot(names: Sequence[str], figures: Sequence[Mapping[str, Any]], caption: str) -> str:
    axes = Figure((5.6, 0.5 + 0.26 * len(names))).subplots()
    scores, reach = bars(figures)
    axes.axvline(0.5, color="#999999", linewidth=0.8, linestyle=":")
    axes.errorbar(scores, range(len(names)), xerr=reach, color=INK, fmt="o", clip_on=False)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel=caption)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return embedded(axes)


def fill(template: Path, /, **data: Any) -> str:
    """A template may extend frame.html and use macros.html, which lie beside this file."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.globals.update(
        board=lambda rules, marked: board_svg(Game(rules), map(Square.parse, marked)),
        describe_rules=describe_rules,
        left_out=left_out,
        load=Rules.from_dict,
        percent=percent,
        replay=replay_html,
        replay_assets=replay_assets,
        score_plot=_score_plot,
        version=versions()["tafl-rl"],
    )
    pages.filters["without_folders"] = without_folders
    with plotting():
        return pages.get_template(template.name).render(**data)
