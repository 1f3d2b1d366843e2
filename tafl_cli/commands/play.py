from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import VARIANT_HELP, Changes

if TYPE_CHECKING:
    from play.state.invent.study import Finding
    from tafl_env import Rules


def judge(rules: "Rules", progress: Callable[[float], None]) -> "Finding":
    """The variant editor's "Is it fair?"."""
    from play.state.invent.study import Finding
    from training.studies.quick import quick_verdict

    found = quick_verdict(rules, progress=progress)
    figures = found.fair, found.defenders_score, found.interval, found.games
    return Finding(found.headline, found.words, *figures)


def mend(rules: "Rules", progress: Callable[[float], None]) -> "Finding":
    """The variant editor's "Make it fair"."""
    from play.state.invent.study import Finding
    from training.studies.quick import quick_repair

    found = quick_repair(rules, progress=progress)
    if found.rules:
        headline = "This change evens it" if found.fair else "The nearest change found"
    else:
        headline = "It needs no change" if found.fair else "No change was found"
    figures = found.fair, found.defenders_score, found.interval, found.games
    return Finding(headline, found.words, *figures, found.rules, found.changes)


def play(
    variant: Annotated[str | None, typer.Argument(help=VARIANT_HELP, show_default=False)] = None,
    opponent: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="Start at once against an agent, or against 'friend'."),
    ] = None,
    side: Annotated[str | None, typer.Option(help="Your side: attackers or defenders.")] = None,
    record: Annotated[
        Path | None, typer.Option("--open", metavar="FILE", help="Step through recorded games.")
    ] = None,
    changes: Changes = None,
) -> None:
    """Play in a window: against the computer, a trained agent or a friend."""
    from play import launch

    studies = launch.Studies(judge, mend)
    launch.run(launch.Request(variant, changes or (), opponent, side, record, studies))
    launch.leave()
