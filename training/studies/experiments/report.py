"""An experiment's result: its figures, a table, a plot, and TensorBoard's hparams."""

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from training.studies.results import Elo, Report, Result
from training.studies.text import Table, label, left_out, one_line, slug


class Point(Elo):
    """A rating, and the training that had been spent on it."""

    games: float
    positions: float
    minutes: float


class Run(Elo):
    seed: int
    model: str
    curve: list[Point]


class ArmResult(Elo):
    name: str
    seeds: int
    gain: Elo | None
    verdict: str | None
    curve: list[Point]
    runs: list[Run]
    agent: str
    recipe: dict[str, Any]


class Anchor(Elo):
    agent: str
    forfeits: int


class Match(Result):
    players: list[str]
    games: int
    score: float
    as_attackers: float
    as_defenders: float


def flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting under its dotted name. Tables in a list are numbered from 0."""
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            value = {str(number): table for number, table in enumerate(value)}
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if isinstance(value, str | int | float) else json.dumps(value)


def _verdict(arm: ArmResult, first: str) -> str:
    if arm.seeds == 1:
        return f"This run of {arm.name} against that of {first}: {arm.gain} Elo."
    if arm.verdict == "undecided":
        return f"No clear difference between {arm.name} and {first}: {arm.gain} Elo."
    return f"{arm.name} is {arm.verdict} than {first}: {arm.gain} Elo."


@dataclass(frozen=True)
class ExperimentResult(Report):
    """docs/experiments.md says what each is."""

    experiment: dict[str, Any]
    variant: str
    fingerprint: str
    ladder: str
    arms: list[ArmResult]
    anchors: list[Anchor]
    matches: list[Match]

    def __str__(self) -> str:
        heads = "arm", "rating (95% interval)", "at the start", "each seed", "positions", "minutes"
        rows = [
            (
                arm.name,
                str(arm),
                f"{arm.curve[0].elo:+z.0f}",
                " ".join(f"{run.elo:+z.0f}" for run in arm.runs),
                f"{arm.curve[-1].positions:,.0f}",
                f"{arm.curve[-1].minutes:.2f}",
            )
            for arm in self.arms
        ]
        rows += [(f"{each.agent} (anchor)", str(each), "", "", "", "") for each in self.anchors]
        title = f"{self.experiment['title'] or 'An experiment'} (Elo on the ladder {self.ladder})"
        lines = [str(Table(title, heads, rows)), *left_out(sum(a.forfeits for a in self.anchors))]
        if self.matches:
            lines += ["", f"Head to head, in {self.arms[0].seeds * self.matches[0].games:,} games"]
            lines += (f"  {one_line(_verdict(arm, self.arms[0].name))}" for arm in self.arms[1:])
        if self.arms[0].seeds == 1:
            lines += ["With one seed the intervals leave out how runs differ, and decide nothing."]
        lines += ["", f"Plot:    {self.folder / 'strength.svg'}, beside results.json"]
        return "\n".join([*lines, f"Curves:  tensorboard --logdir {shlex.quote(str(self.folder))}"])

    def as_svg(self) -> str:
        """Strength against positions and against minutes: each arm's mean, interval and seeds."""
        from matplotlib.figure import Figure  # slow to import
        from matplotlib.ticker import EngFormatter

        from training.studies.pages.pictures import plotting, svg

        with plotting():
            figure = Figure((9, 3.6), layout="constrained")
            panels = figure.subplots(1, 2, sharey=True)
            for axes, unit in zip(panels, ("positions", "minutes"), strict=True):
                handles = []
                for number, arm in enumerate(self.arms):
                    spent, elo = ([point[key] for point in arm.curve] for key in (unit, "elo"))
                    reach = [[abs(p.interval[end] - p.elo) for p in arm.curve] for end in (0, 1)]
                    colour = f"C{number}"
                    handles += [axes.errorbar(spent, elo, reach, c=colour, marker="o", capsize=3)]
                    for run in arm.runs:
                        own = ([point[key] for point in run.curve] for key in (unit, "elo"))
                        axes.plot(*own, color=colour, alpha=0.3, linewidth=0.8, marker=".")
                for anchor in self.anchors:
                    axes.axhline(anchor.elo, color="#777777", linewidth=0.8, linestyle=":")
                    place, name = axes.get_yaxis_transform(), label(anchor.agent, 30)
                    axes.text(0.01, anchor.elo, name, transform=place, va="bottom")
                axes.set(xlabel=f"{unit} of training")
            panels[0].set(ylabel=f"Elo on the ladder {label(self.ladder, 30)}")
            panels[0].xaxis.set_major_formatter(EngFormatter(sep=""))
            names = [label(arm.name, 40) for arm in self.arms]
            figure.legend(handles, names, loc="outside right upper", frameon=False)
            figure.suptitle(label(self.experiment["title"] or self.variant, 120))
            return svg(panels[0])

    def write_hparams(self) -> None:
        """A TensorBoard session for each run: its settings, and its Elo against positions."""
        from torch.utils.tensorboard import SummaryWriter  # slow to import

        for stale in self.folder.glob("hparams/*/seed-*/events.out.tfevents.*"):
            stale.unlink()  # they only mirror the results
        for number, arm in enumerate(self.arms, 1):
            for run in arm.runs:
                folder = self.folder / f"hparams/{number}-{slug(arm.name)}/seed-{run.seed}"
                own = {"arm": arm.name, "seed": run.seed, "agent": arm.agent}
                *earlier, last = run.curve
                with SummaryWriter(str(folder)) as writer:
                    for point in earlier:
                        writer.add_scalar("elo", point.elo, point.positions)
                    writer.add_hparams(
                        own | dict(flattened(arm.recipe)),
                        {"elo": last.elo, "minutes_trained": last.minutes},
                        run_name=".",
                        global_step=last.positions,
                    )
