from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, Ray, Seed, Variant, Workers, split_changes
from tafl_cli.studying import run_study


def tune(
    variant: Variant,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=RANGE]",
            help="A constant, with LOW..HIGH or A,B,C. Repeat it. Default: all of a search's.",
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="The search to tune. Default: trained:nodes=2000."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(help="Tune this recipe instead. --agent then plays its models.")
    ] = None,
    positions: Annotated[int | None, typer.Option(help="A recipe's trial trains so many.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Or it trains this long.")] = None,
    trials: Annotated[int, typer.Option(help="How many sets of values to try.")] = 40,
    games: Annotated[int, typer.Option(help="Of each trial, against the usual values.")] = 100,
    out: Annotated[str | None, typer.Option(help="The folder. Default: tunings/NAME.")] = None,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Tune the constants of a search or a recipe. The same command again resumes."""
    import training
    from tafl_env import Rules
    from training.runs.recipe import Recipe

    rules = Rules.load(variant)
    settings, switches = split_changes(changes, Recipe)
    run_study(
        training.tune,
        as_json,
        rules.replace(**switches),
        vary or (),
        agent=agent,
        config=config,
        settings=settings,
        positions=positions,
        minutes=minutes,
        trials=trials,
        games=games,
        seed=seed,
        out=out,
        workers=workers,
        ray_address=ray,
    )
