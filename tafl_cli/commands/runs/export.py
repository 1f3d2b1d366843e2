"""`tafl export`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, check_writable, load_rules, report


def export(
    source: Annotated[
        str, typer.Argument(help="A run folder, a model file, or a file of game records.")
    ],
    samples: Annotated[
        Path | None, typer.Option(metavar="F.npz", help="Write the positions as NumPy arrays.")
    ] = None,
    onnx: Annotated[
        Path | None, typer.Option(metavar="F.onnx", help="Write the model as ONNX.")
    ] = None,
    network: Annotated[
        str | None, typer.Option(metavar="MODULE:FACTORY", help="The network of your own model.")
    ] = None,
    variant: Annotated[
        str | None, typer.Option(help="The rules of the games that carry none.")
    ] = None,
    changes: Changes = None,
    last: Annotated[int | None, typer.Option(min=1, help="Only the last N positions.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace existing files.")] = False,
    as_json: Json = False,
) -> None:
    """Write a run's or some games' positions as arrays, or a model as ONNX."""
    import training
    from tafl_env import InputError

    if changes and not variant:
        raise InputError("--set changes the rules that --variant names; give both")
    for path in filter(None, (samples, onnx)):
        check_writable(path)
    rules = load_rules(variant, changes) if variant else None
    result = training.export(
        source, samples=samples, onnx=onnx, rules=rules, network=network, last=last, replace=replace
    )
    lines = []
    if samples:
        lines.append(f"{samples}: {result.samples:,} positions of {result.games:,} games")
    if result.unfinished:
        lines.append(f"{result.unfinished:,} of the games did not end, so their results are NaN")
    if onnx:
        lines.append(f"{onnx}: onnxruntime and torch agree within {result.onnx_difference:.1g}")
    data = {k: str(v) if isinstance(v, Path) else v for k, v in dataclasses.asdict(result).items()}
    report(data, "\n".join(lines), as_json)
