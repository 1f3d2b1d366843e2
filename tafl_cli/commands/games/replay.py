"""`tafl replay`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, Variant, load_rules, report
from tafl_cli.subjects import files_in

MAX_SHOWN = 20  # problems on standard error


def replay(
    variant: Variant,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Files of games (.otg, PGN, CSV, lists of moves, Bologna logs), or folders.",
        ),
    ],
    changes: Changes = None,
    override: Annotated[
        bool,
        typer.Option(
            "--override",
            help="Use VARIANT also for the games that carry their own rules. --set implies it.",
        ),
    ] = False,
    as_json: Json = False,
) -> None:
    """Check files of game records, and summarise their results."""
    from tafl_env import InputError
    from tafl_env.records import check_records
    from tafl_env.records.summary import Summary

    summary, shown = Summary(load_rules(variant, changes)), 0
    given, files = files[0], files_in(files)
    for file in files:
        for reading in check_records(file, summary.rules, override or bool(changes)):
            for problem in summary.add(reading, f"{file}, " if len(files) > 1 else ""):
                if (shown := shown + 1) <= MAX_SHOWN:
                    print(problem if len(files) > 1 else f"{file}, {problem}", file=sys.stderr)
    if shown > MAX_SHOWN:
        print(f"... and {shown - MAX_SHOWN} more problems, which --json lists", file=sys.stderr)
    if not summary.games:
        raise InputError(f"{given} is empty")
    report(summary.to_dict(), str(summary), as_json)
