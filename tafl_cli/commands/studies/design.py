from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, Ray, Seed, Variant, Workers, split_changes
from tafl_cli.studying import run_study


def design(
    variant: Variant,
    minutes: Annotated[
        float | None, typer.Option(help="In all, earlier calls included. Default: 9.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="A budget in games instead, which repeats exactly.")
    ] = None,
    lock: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="What must not change: a switch, layout, attackers, defenders, throne, corners"
            " or switches. May be repeated.",
        ),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="Give two: the weak agent, and then the strong one."),
    ] = None,
    rating: Annotated[
        int | None, typer.Option(metavar="ELO", help="Make it fair for people of this rating.")
    ] = None,
    out: Annotated[str | None, typer.Option(help="The folder. Default: designs/NAME.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Search for the smallest change that makes a variant fair. The same command again resumes."""
    from tafl_env import Rules
    from training import design_variant
    from training.studies.design.fairness import DesignSettings

    settings, switches = split_changes(changes, DesignSettings)
    run_study(
        design_variant,
        as_json,
        Rules.load(variant).replace(**switches),
        minutes=minutes,
        games=games,
        lock=lock or (),
        agents=agent or None,
        rating=rating,
        settings=settings,
        seed=seed,
        out=out,
        workers=workers,
        ray_address=ray,
    )
