import contextlib
import sys

from tafl_cli.options import Seed, Spec


def engine(spec: Spec, seed: Seed = 0) -> None:
    """Be an OpenTafl engine on standard input and output."""
    from agents.otep.server import EngineServer

    server = EngineServer(spec, seed, sys.stdout)
    # A thread may still be reading at exit, which the buffered `sys.stdin` does not survive.
    with (
        open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as source,
        contextlib.redirect_stdout(sys.stderr),
    ):
        server.serve(source)
