from typing import Annotated

import typer

from tafl_cli.options import MAX_SEED, Changes, Json, Ray, Workers, split_changes
from tafl_cli.studying import run_study


def experiment(
    file: Annotated[str, typer.Argument(help="An experiment's TOML file, or a built-in name.")],
    out: Annotated[str | None, typer.Option(help="The folder. Default: experiments/NAME.")] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=MAX_SEED, help="The first seed. Default: the file's.")
    ] = None,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Train recipes at an equal budget, and rate them. The same command again resumes."""
    from tafl_env.inputs.settings import merge
    from training import run_experiment
    from training.studies.experiments.plan import Experiment

    settings, switches = split_changes(changes, Experiment)
    settings = merge(settings, {"set": switches} | ({} if seed is None else {"seed": seed}))
    run_study(
        run_experiment,
        as_json,
        file,
        settings=settings,
        out=out,
        workers=workers,
        ray_address=ray,
    )
