import dataclasses
import shlex
from typing import Annotated

import typer

from tafl_cli.options import (
    INTERRUPTED,
    Changes,
    Json,
    Ray,
    Seed,
    Variant,
    Workers,
    report,
    split_changes,
)


def train(
    variant: Variant,
    config: Annotated[
        str | None, typer.Option(help="A recipe's name or TOML file. Default: by board size.")
    ] = None,
    out: Annotated[
        str | None, typer.Option(help="The run folder. Default: runs/VARIANT-SEED, if it fits.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Train this long in this call.")] = None,
    games: Annotated[int | None, typer.Option(help="Stop when the run has this many.")] = None,
    positions: Annotated[int | None, typer.Option(help="The same, in positions.")] = None,
    workers: Workers = None,
    ray: Ray = None,
    seed: Seed = 0,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Train an agent by self-play. The same command again resumes."""
    import training
    from tafl_env import Rules
    from training.runs.rating import describe_elo, describe_rating
    from training.runs.recipe import Recipe

    rules = Rules.load(variant)
    settings, switches = split_changes(changes, Recipe)
    result = training.train(
        rules.replace(**switches),
        config=config,
        settings=settings,
        out=out,
        minutes=minutes,
        games=games,
        positions=positions,
        workers=workers,
        ray_address=ray,
        seed=seed,
        progress=True,
    )
    named = shlex.quote(str(result.folder / "variant.toml") if switches else variant)
    spec = shlex.quote(result.agent)
    quick = shlex.quote(f"{result.agent},time=0.05")
    lines = [
        f"{result.games:,} games and {result.positions:,} positions"
        f" in {result.minutes:.1f} minutes. The same command trains on.",
        *([f"Best model's {describe_rating(result.rating)}"] if result.rating else []),
        *([f"Newest model's {describe_elo(result.elos[-1])}"] if result.elos else []),
        f"Model:   {result.model}",
        f"Curves:  tensorboard --logdir {shlex.quote(str(result.folder))}",
        f"Match:   tafl match {named} {quick} normal --games 40",
        f"Play:    tafl play {named} --opponent {spec}",
    ]
    paths = {"folder": str(result.folder), "model": str(result.model)}
    report(dataclasses.asdict(result) | paths, "\n".join(lines), as_json)
    if result.interrupted:
        raise typer.Exit(INTERRUPTED)
