"""An experiment's results for people: a table, a plot, and TensorBoard's hparams."""

import io
import json
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from training.arena.text import PLOT_STYLE, Table, label, printable, slug


def show_elo(rated: Mapping[str, Any]) -> str:
    return "{:+z.0f} ({:+z.0f} to {:+z.0f})".format(rated["elo"], *rated["interval"])


def _verdict(arm: Mapping[str, Any], first: str) -> str:
    name, (low, high) = arm["name"], arm["gain"]["interval"]
    if arm["seeds"] == 1:
        return f"This run of {name} against that of {first}: {show_elo(arm['gain'])} Elo."
    if arm["verdict"] == "undecided":
        return (
            f"No clear difference between {name} and {first}: from {low:+z.0f} to {high:+z.0f} Elo."
        )
    return f"{name} is {arm['verdict']} than {first}: {show_elo(arm['gain'])} Elo."


def as_text(data: Mapping[str, Any]) -> str:
    """`data` is what `results.json` holds."""
    settings, (first, *others) = data["experiment"], data["arms"]
    heads = ("arm", "Elo (95% interval)", "gain on the first", "each seed", "positions", "minutes")
    rows = [
        (
            arm["name"],
            show_elo(arm),
            show_elo(arm["gain"]) if arm["gain"] else "-",
            " ".join(f"{run['elo']:+z.0f}" for run in arm["runs"]),
            f"{arm['curve'][-1]['positions']:,.0f}",
            f"{arm['curve'][-1]['minutes']:.2f}",
        )
        for arm in data["arms"]
    ]
    rows += [
        (f"{a['agent']} (anchor)", f"{a['elo']:+z.0f}", "", "", "", "") for a in data["anchors"]
    ]
    games = sum(match["games"] for match in data["matches"])
    title = f"{settings['title'] or 'An experiment'} ({data['variant']}, {games:,} rated games)"
    notes = [printable(_verdict(arm, first["name"])) for arm in others]
    if settings["seeds"] == 1:
        notes.append(
            "With one seed the intervals leave out how much runs differ, and decide nothing."
        )
    return "\n".join([Table(title, heads, rows).as_text(), *notes])


def as_svg(data: Mapping[str, Any]) -> str:
    """Strength against positions and against minutes: each arm's mean, its interval, its seeds."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    with matplotlib.rc_context(PLOT_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the viewer sets the text, in its own fonts
        figure, content = Figure((9, 3.6), layout="constrained"), io.StringIO()
        panels = figure.subplots(1, 2, sharey=True)
        for axes, unit in zip(panels, ("positions", "minutes"), strict=True):
            handles = []
            for number, arm in enumerate(data["arms"]):
                spent, elo = ([point[key] for point in arm["curve"]] for key in (unit, "elo"))
                reach = [point["interval"][1] - point["elo"] for point in arm["curve"]]
                colour = f"C{number}"
                handles.append(
                    axes.errorbar(spent, elo, reach, color=colour, marker="o", capsize=3)
                )
                for run in arm["runs"]:
                    own = ([point[key] for point in run["curve"]] for key in (unit, "elo"))
                    axes.plot(*own, color=colour, alpha=0.3, linewidth=0.8, marker=".")
            for anchor in data["anchors"]:
                axes.axhline(anchor["elo"], color="#777777", linewidth=0.8, linestyle=":")
                place = axes.get_yaxis_transform()
                axes.text(
                    0.01, anchor["elo"], label(anchor["agent"], 30), transform=place, va="bottom"
                )
            axes.set(xlabel=f"{unit} of training", xlim=(0, None))
        panels[0].set(ylabel="Elo")
        panels[0].xaxis.set_major_formatter(EngFormatter(sep=""))
        names = [label(arm["name"], 40) for arm in data["arms"]]
        figure.legend(handles, names, loc="outside right upper", frameon=False)
        figure.suptitle(label(data["experiment"]["title"] or data["variant"], 120))
        figure.savefig(content, format="svg", metadata={"Date": None})
    return content.getvalue()


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under its dotted name. Tables in a list are numbered from 0."""
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            value = {str(number): table for number, table in enumerate(value)}
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str | int | float) else json.dumps(value)


def write_hparams(data: Mapping[str, Any], home: Path) -> None:
    """A TensorBoard session for each run: its settings, and its Elo against positions."""
    from torch.utils.tensorboard import SummaryWriter  # slow to import

    for number, arm in enumerate(data["arms"], 1):
        for run in arm["runs"]:
            folder = home / f"{number}-{slug(arm['name'])}" / f"seed-{run['seed']}"
            for stale in folder.glob("events.out.tfevents.*"):  # they only mirror the results
                stale.unlink()
            own = {"arm": arm["name"], "seed": run["seed"], "agent": arm["agent"]}
            *earlier, last = run["curve"]
            with SummaryWriter(str(folder)) as writer:
                for point in earlier:
                    writer.add_scalar("elo", point["elo"], point["positions"])
                writer.add_hparams(
                    own | dict(flattened(arm["recipe"])),
                    {"elo": last["elo"], "minutes_trained": last["minutes"]},
                    run_name=".",
                    global_step=last["positions"],
                )
