"""What the commands on games work on: a position, or the games of a file."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tafl_env import GameRecord, Rules

Position = Annotated[
    str | None, typer.Option(help="A position record, such as /3t3/3t3/.../. Default: the start.")
]
Turn = Annotated[
    str | None, typer.Option(metavar="SIDE", help="Who moves. Default: the side that moves first.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Games worked on at once. Default: one a core.")
]


def count_threads(workers: int | None) -> int:
    import loky

    return workers or int(loky.cpu_count())


def files_in(paths: list[Path]) -> list[Path]:
    """Each file once, with the files of folders, and the parts in which a long one goes on."""
    from tafl_env import InputError
    from tafl_env.records import parts_of

    files: dict[Path, Path] = {}
    for path in paths:
        inside = sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else None
        if inside == []:
            raise InputError(f"{path} is empty")
        for file in inside or parts_of(path) or [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def legal_games(
    file: Path, rules: "Rules", override: bool, only: list[int] | None = None
) -> dict[int, "GameRecord"]:
    """A file's legal games, or `only` some, by their number from 1. The others get a warning."""
    from itertools import islice

    from tafl_env import InputError
    from tafl_env.records import check_records
    from tafl_env.records.files import warn_of_doubts

    checked = islice(check_records(file, rules, override), min(max(only), 2**31) if only else None)
    readings = dict(enumerate(checked, 1))
    if not readings:
        raise InputError(f"{file} is empty")
    if only and max(only) > len(readings):
        raise InputError(f"{file} has games 1 to {len(readings)}, and no game {max(only)}")
    wanted = {number: readings[number] for number in sorted(only or readings)}
    games = {number: reading.record for number, reading in wanted.items() if reading.record}
    if errors := [reading.error for reading in wanted.values() if reading.error]:
        if not any(record.moves for record in games.values()):
            raise InputError(f"{file} holds no legal game of {rules.name}: {errors[0]}")
        warnings.warn(
            f"left out {len(errors)} of {len(wanted)} games as malformed or illegal"
            f" (`tafl replay` lists them). The first: {errors[0]}",
            stacklevel=1,
        )
    warn_of_doubts(file, [doubt for reading in wanted.values() if (doubt := reading.doubt)])
    return games
