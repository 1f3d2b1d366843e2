"""`tafl engine` as Python functions: a spec's agent, served to somebody else's host."""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import BinaryIO, TextIO

from agents.models import nearest_shipped
from agents.protocols import bologna, uci
from agents.protocols.bologna_player import BolognaResult, play_for_referee
from agents.protocols.opentafl_server import OpenTaflServer
from agents.protocols.seat import Seat
from agents.protocols.uci_server import UciServer
from agents.registry import searches
from agents.search.base import Search
from agents.search.kind import DAY_SECONDS, DEFAULT_SECONDS
from agents.specs import SHIPPED, parse_spec, read_spec
from agents.spelling import TRAINED
from tafl_env import InputError, Rules, Side
from tafl_env.inputs.settings import shorten

NAME = "tafl-rl"
CONTEST_SECONDS = 60.0
_SIZING_SECONDS = 30.0  # a search that goes by the host's clock gets the tables for such a move


class SpecSeats:
    """Builds a spec's agent for whatever rules a host brings. The spec is checked at once.

    A host's own rules seldom equal ours exactly, so for those the `nearest` specialist plays.
    """

    def __init__(self, spec: str, seed: int = 0, nearest: bool = False) -> None:
        self._text, self._seed, self._nearest = spec, seed, nearest
        name, options = read_spec(spec)
        limits = {limit for search in searches().values() for limit in search.limits}
        # A search whose spec names no limit goes by the host's clock.
        self._paced = name in (TRAINED, *searches()) and limits.isdisjoint(options)

    def __call__(self, rules: Rules, limits: Mapping[str, int] = {}) -> Seat:
        defaults = {"time": _SIZING_SECONDS} if self._paced else {}
        shipped = nearest_shipped(rules) if self._nearest else SHIPPED
        spec = parse_spec(self._text, rules, defaults, shipped=shipped)
        search, options, heeded = spec.entry, dict(spec.options), []
        if isinstance(search, Search):
            for name, limit in limits.items():
                if (key := search.budget if name == "nodes" else name) in search.limits:
                    options[key] = min(limit, options.get(key, limit))
                    heeded.append(name)
        spec = dataclasses.replace(spec, options=options)
        spec.warm_up(rules)
        pace = DEFAULT_SECONDS if self._paced else None
        return Seat(spec.build(rules, self._seed), pace, isinstance(search, Search), heeded)


def serve_opentafl(
    spec: str,
    source: BinaryIO,
    output: TextIO,
    *,
    seed: int = 0,
    start_up: float = 0.0,
    greeted: bool = False,
) -> None:
    """Be an OpenTafl engine. `start_up` is the time that the host has waited for it already.

    If the caller has `greeted` the host meanwhile, no second `hello` is sent.
    """
    OpenTaflServer(SpecSeats(spec, seed, nearest=True), output, start_up).serve(source, greeted)


def serve_uci(
    spec: str, source: BinaryIO, output: TextIO, *, rules: Rules | str = uci.VARIANT, seed: int = 0
) -> None:
    """Be a UCI engine, until `quit` or the end of `source`."""
    seats = SpecSeats(spec, seed)
    UciServer(seats, Rules.load(rules), f"{NAME} {spec}", output).serve(source)


def play_bologna(
    spec: str,
    side: Side | str,
    *,
    host: str = bologna.LOOPBACK,
    port: int | None = None,
    timeout: float = CONTEST_SECONDS,
    name: str = NAME,
    rules: Rules | str = bologna.VARIANT,
    seed: int = 0,
) -> BolognaResult:
    """Play one game for a Bologna referee. `side` may also be "white" or "black"."""
    colours = {colour: side for side, colour in bologna.COLOURS.items()}
    try:
        side = Side(colours.get(str(side).strip().upper(), side))
    except InputError:
        raise InputError(
            f"a side is white (the defenders) or black (the attackers), not {shorten(side)}"
        ) from None
    if not 0 < timeout <= DAY_SECONDS:
        raise InputError(f"the timeout should be above 0 and at most a day, not {timeout}")
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"a port is from 1 to 65535, not {port}")
    rules = Rules.load(rules)
    seat = SpecSeats(spec, seed)(rules)
    with contextlib.closing(seat.agent):
        address = host, port or bologna.PORTS[side]
        return play_for_referee(seat, rules, side, address, timeout, name)
