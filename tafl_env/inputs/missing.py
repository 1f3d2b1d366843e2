"""Errors in words for the user, also where `make play` has left a library out."""

LEFT_OUT = ("torch", "tensorboard", "scipy", "matplotlib", "pettingzoo")  # as in the Makefile


def missing_library(error: BaseException) -> str | None:
    name = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else None
    return name if name in LEFT_OUT else None


def describe(error: BaseException) -> str:
    if name := missing_library(error):
        return (
            f"this needs {name}, which is not installed."
            " Run `make install`, or `pip install -e .`, in tafl-rl's folder"
        )
    return str(error) or type(error).__name__
