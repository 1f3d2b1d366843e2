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
    try:
        result = run_experiment(
            file, settings=settings, out=out, workers=workers, ray_address=ray, progress=True
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    lines = [
        str(result),
        "",
        f"Plot:    {result.folder / 'strength.svg'}, beside results.json",
        f"Curves:  tensorboard --logdir {shlex.quote(str(result.folder))}",
    ]
    report(result.to_dict() | {"folder": str(result.folder)}, "\n".join(lines), as_json)
