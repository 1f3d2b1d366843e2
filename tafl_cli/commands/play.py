from pathlib import Path
from typing import Annotated

import typer

from tafl_cli.options import VARIANT_HELP, Changes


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

    launch.run(launch.Request(variant, changes or (), opponent, side, record))
    launch.leave()
