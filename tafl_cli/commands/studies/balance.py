from typing import Annotated

import typer

from tafl_cli.options import MAX_SEED, Changes, Json, Ray, Workers, split_changes
from tafl_cli.studying import run_study


def balance(
    variants: Annotated[
        list[str], typer.Argument(help="Variants, or one study: a TOML file or a built-in name.")
    ],
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="A player, in place of the usual. Repeat, weakest first."
        ),
    ] = None,
    games: Annotated[int | None, typer.Option(help="For each player. Default: 200.")] = None,
    precision: Annotated[
        float | None, typer.Option(help="Stop a player's games early at this margin, such as 0.05.")
    ] = None,
    train: Annotated[
        list[float] | None,
        typer.Option(metavar="MINUTES", help="Add players trained this long, a seed."),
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

    settings, switches = split_changes(changes, Study)
    if precision is not None:
        settings["precision"] = precision
    if train or agent:
        settings = merge({"trained": {"minutes": train or []}}, settings)
    run_study(
        study_balance,
        as_json,
        variants,
        agents=agent or None,
        games=games,
        seed=seed,
        settings=settings,
        switches=switches,
        out=out,
        workers=workers,
        ray_address=ray,
    )
