"""What `balance`, `design`, `experiment` and `tune` share."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import typer

from tafl_cli.options import INTERRUPTED, report

if TYPE_CHECKING:
    from training.studies.results import Report


def run_study(study: Callable[..., "Report"], as_json: bool, *given: Any, **options: Any) -> None:
    """Run `study(*given, **options)`, and print its result."""
    try:
        result = study(*given, progress=True, **options)
    except KeyboardInterrupt:
        print("Interrupted. The same command resumes.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    report(result.to_dict() | {"folder": str(result.folder)}, str(result), as_json)
