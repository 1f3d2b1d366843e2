import contextlib
import dataclasses
import sys
import threading
import time
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Any

import typer

from tafl_cli.options import Changes, Json, Seed, Spec, load_rules, report

HELLO_SECONDS = 2.0


class Protocol(StrEnum):
    OPENTAFL = "opentafl"
    UCI = "uci"
    BOLOGNA = "bologna"


@contextlib.contextmanager
def _hello_if_slow(wanted: bool) -> Iterator[threading.Event]:
    """OpenTafl waits only 5 s for `hello`, and importing Numba can take longer."""

    def greet() -> None:
        if wanted:
            sys.stdout.buffer.write(b"hello\n")  # as bytes, to which Windows adds no \r
            sys.stdout.flush()
            greeted.set()

    greeted, timer = threading.Event(), threading.Timer(HELLO_SECONDS, greet)
    timer.start()
    try:
        yield greeted
    finally:
        timer.cancel()
        timer.join()


def engine(
    spec: Spec,
    protocol: Annotated[
        Protocol, typer.Option(case_sensitive=False, help="What the host speaks.")
    ] = Protocol.OPENTAFL,
    variant: Annotated[
        str | None, typer.Option(help="The rules. Default: copenhagen for uci, ashton for bologna.")
    ] = None,
    changes: Changes = None,
    side: Annotated[
        str | None, typer.Option(help="bologna: white (defenders) or black (attackers).")
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="bologna: the referee's address. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="bologna: default 5800 for white, 5801 for black.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(help="bologna: the referee's seconds a move. Default: 60.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="bologna: the player's name.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be an engine for an OpenTafl or UCI host, or a player for the Bologna referee."""
    import psutil

    with _hello_if_slow(protocol is Protocol.OPENTAFL) as greeted:
        from agents import serving
        from agents.protocols import bologna, uci
        from tafl_env import InputError

    contest = {"side": side, "host": host, "port": port, "timeout": timeout, "name": name}
    given: dict[str, Any] = {key: value for key, value in contest.items() if value is not None}
    if protocol is not Protocol.BOLOGNA and (given or as_json):
        raise InputError(f"--{next(iter(given), 'json')} goes with --protocol bologna")
    if protocol is Protocol.OPENTAFL and (variant or changes):
        raise InputError("an OpenTafl host sends the rules; leave out --variant and --set")
    if protocol is Protocol.BOLOGNA:
        if side is None:
            raise InputError("give the player's side, as --side white or --side black")
        rules = load_rules(variant or bologna.VARIANT, changes)
        with contextlib.redirect_stdout(sys.stderr):
            result = serving.play_bologna(spec, rules=rules, seed=seed, **given)
        report(dataclasses.asdict(result), str(result), as_json)
        return
    output = sys.stdout
    # A thread may still be reading at exit, which the buffered `sys.stdin` does not survive.
    with (
        open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as source,
        contextlib.redirect_stdout(sys.stderr),
    ):
        if protocol is Protocol.UCI:
            rules = load_rules(variant or uci.VARIANT, changes)
            serving.serve_uci(spec, source, output, rules=rules, seed=seed)
        else:
            start_up = max(time.time() - psutil.Process().create_time(), 0)
            serving.serve_opentafl(
                spec, source, output, seed=seed, start_up=start_up, greeted=greeted.is_set()
            )
