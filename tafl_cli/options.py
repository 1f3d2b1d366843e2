"""Arguments and output that several commands share."""

import dataclasses
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tafl_env import Rules

VARIANT_HELP = "A variant's name, a TOML file, an OpenTafl rules string, or FILE:NAME for one."
MAX_SEED = 2**32 - 1
INTERRUPTED = 130  # the exit status after Ctrl-C

Variant = Annotated[str, typer.Argument(help=VARIANT_HELP, show_default=False)]
Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a switch or setting. May be repeated."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Seed = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="Seeds every random choice.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Processes that play. Default: one a core.")
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the games on this Ray cluster.")
]
Balanced = Annotated[
    bool, typer.Option("--balanced", help="Start near even, with a handicap where one is needed.")
]
Save = Annotated[Path | None, typer.Option(help="Add each game to this .otg file as it ends.")]
Spec = Annotated[str, typer.Argument(help="An agent spec, such as normal or alphabeta:time=0.1.")]


def load_rules(variant: str, changes: list[str] | None) -> "Rules":
    from tafl_env import Rules
    from tafl_env.inputs.settings import parse_assignments

    rules = Rules.load(variant)
    return rules.replace(**parse_assignments(changes)) if changes else rules


def split_changes(changes: list[str] | None, kind: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """What `--set` gives: the settings of the dataclass `kind`, and the rules' switches."""
    from tafl_env import InputError, Rules
    from tafl_env.inputs.settings import parse_assignments, shorten, suggestion

    given = parse_assignments(changes or [])
    own, switches = ([field.name for field in dataclasses.fields(k)] for k in (kind, Rules))
    for key in given.keys() - {*own, *switches}:
        raise InputError(f"no switch or setting {shorten(key)}; {suggestion(key, own + switches)}")
    settings = {key: given.pop(key) for key in own if key in given}
    return settings, given


def check_writable(path: Path) -> None:
    """Refuse an output file before the work that fills it, and not after."""
    from tafl_env import InputError

    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if os.path.isdir(path) or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write a file at {path}")


def report(data: dict[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result. Whatever users wrote in it stays text."""
    from tafl_env.inputs.settings import printable

    print(json.dumps(data) if as_json else printable(text))
