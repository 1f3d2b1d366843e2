import shlex
import sys
from typing import Annotated

import typer

from tafl_cli.options import (
    INTERRUPTED,
    MAX_SEED,
    Changes,
    Json,
    Ray,
    Workers,
    report,
    split_changes,
)


def balance(
    variants: Annotated[
        list[str], typer.Argument(help="Variants, or one study: a TOML file or a built-in name.")
    ],
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="A rung, in place of the ladder. Repeat, weakest first."),
    ] = None,
    games: Annotated[int | None, typer.Option(help="For each rung. Default: 200.")] = None,
    precision: Annotated[
        float | None, typer.Option(help="Stop a rung early at this margin, such as 0.05.")
    ] = None,
    train: Annotated[
        list[float] | None,
        typer.Option(metavar="MINUTES", help="Add a rung of agents trained this long, a seed."),
    ] = None,
    out: Annotated[str | None, typer.Option(help="The folder. Default: studies/NAME.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, help="Default: 0.")] = None,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Measure how fair variants are. The same command again resumes."""
    from tafl_env.inputs.settings import merge
    from training import study_balance
    from training.studies.balance.plan import Study
    from training.studies.balance.reports.tables import as_text

    settings, switches = split_changes(changes, Study)
    if precision is not None:
        settings["precision"] = precision
    if train or agent:
        settings = merge({"trained": {"minutes": train or []}}, settings)
    try:
        result = study_balance(
            variants,
            agents=agent or None,
            games=games,
            seed=seed,
            settings=settings,
            switches=switches,
            out=out,
            workers=workers,
            ray_address=ray,
            progress=True,
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    data, folder = result.to_dict(), result.folder
    lines = [
        as_text(data),
        "",
        f"Report:  {folder / 'report.html'}, beside results.json and results.csv",
        f"Games:   tafl play --open {shlex.quote(str(folder / result.variants[0]['samples']))}",
    ]
    report(data | {"folder": str(folder)}, "\n".join(lines), as_json)
