"""Arguments and output that several commands share."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from tafl_env import Rules

VARIANT_HELP = "A variant's name, a TOML file, or an OpenTafl rules string."
MAX_SEED = 2**32 - 1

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


def load_rules(variant: str, changes: list[str] | None) -> "Rules":
    from tafl_env import Rules
    from tafl_env.settings import parse_assignments

    rules = Rules.load(variant)
    return rules.replace(**parse_assignments(changes)) if changes else rules


def check_writable(path: Path) -> None:
    """Refuse an output file before the work that fills it, and not after."""
    from tafl_env import InputError

    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if os.path.isdir(path) or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write a file at {path}")


def report(data: dict[str, Any], text: str, as_json: bool) -> None:
    print(json.dumps(data) if as_json else text)
