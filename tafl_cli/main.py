"""The entry point: finds the commands, and turns bad input into one clear message."""

import importlib
import io
import pkgutil
import sys
import warnings

import typer

from tafl_cli import commands

BAD_INPUT = 2
FAILED = 1


def build_app() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def tafl() -> None:
        """Train tafl agents, study the balance of rule variants, and play."""

    modules = pkgutil.walk_packages(commands.__path__, f"{commands.__name__}.")
    found = {module.name.rpartition(".")[2]: module.name for module in modules if not module.ispkg}
    for name in sorted(found):
        app.command()(getattr(importlib.import_module(found[name]), name))
    return app


def _say(message: str) -> None:
    from tafl_env.inputs.settings import printable

    print(f"tafl: {printable(message)}", file=sys.stderr)


def _show_warning(message: Warning | str, *details: object) -> None:
    _say(f"warning: {message}")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning  # type: ignore[assignment]
            build_app()(arguments, prog_name="tafl")
    except ModuleNotFoundError as error:
        from tafl_env.inputs.missing import describe, missing_library

        if not missing_library(error):
            raise
        _say(describe(error))
        sys.exit(FAILED)
    except (ValueError, OSError) as error:
        from tafl_env import InputError

        if not isinstance(error, InputError | OSError):
            raise
        _say(str(error))
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILED)
