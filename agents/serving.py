"""`tafl engine` as Python functions: a spec's agent, served to somebody else's host."""

import contextlib
import dataclasses
from typing import Any, BinaryIO, TextIO

from agents.alphabeta.agent import AlphaBeta
from agents.base import AgentError
from agents.mcts.agent import Mcts
from agents.models import has_shipped_model, nearest_shipped
from agents.protocols import bologna, uci
from agents.protocols.bologna_player import BolognaResult, play_for_referee
from agents.protocols.opentafl_server import LONGEST_SECONDS, OpenTaflServer
from agents.protocols.seat import Seat
from agents.protocols.uci_server import UciServer
from agents.specs import DEFAULT_SECONDS, LIMITS, parse_spec, read_spec
from tafl_env import InputError, Rules, Side
from tafl_env.inputs.settings import shorten

NAME = "tafl-rl"
CONTEST_SECONDS = 60.0
_NODE_LIMITS = {"alphabeta": "nodes", "mcts": "sims"}


def _stand_in(rules: Rules, ours: bool) -> dict[str, Any]:
    """The nearest specialist, since a host's rules seldom equal ours exactly.

    Rules that are `ours` get the usual model if there is one, and so do rules with no near one.
    """
    if not (ours and has_shipped_model(rules)):
        with contextlib.suppress(AgentError):
            return {"model": str(nearest_shipped(rules))}
    return {}


class SpecSeats:
    """Builds a spec's agent for whatever rules a host brings. The spec is checked at once."""

    def __init__(self, spec: str, seed: int = 0, our_rules: bool = False) -> None:
        self._text, self._seed, self._our_rules = spec, seed, our_rules
        self._name, self._options = read_spec(spec)

    def __call__(self, rules: Rules, nodes: int | None = None) -> Seat:
        named = self._options.keys() & {"model", "evaluator"}
        needed = self._name in ("trained", "mcts") and not named
        defaults = _stand_in(rules, self._our_rules) if needed else {}
        # A search whose spec names no limit goes by the host's clock.
        paced = self._name in ("trained", *_NODE_LIMITS) and not self._options.keys() & LIMITS
        if paced:
            defaults["time"] = LONGEST_SECONDS  # which sizes its tables
        spec = parse_spec(self._text, rules, defaults)
        if nodes and (key := _NODE_LIMITS.get(spec.kind)):
            limit = min(nodes, spec.options.get(key, int(LIMITS[key][1])))
            spec = dataclasses.replace(spec, options=spec.options | {key: limit})
        spec.warm_up(rules)
        agent = spec.build(rules, self._seed)
        return Seat(agent, DEFAULT_SECONDS if paced else None, type(agent) in (AlphaBeta, Mcts))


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
    OpenTaflServer(SpecSeats(spec, seed), output, start_up).serve(source, greeted)


def serve_uci(
    spec: str, source: BinaryIO, output: TextIO, *, rules: Rules | str = uci.VARIANT, seed: int = 0
) -> None:
    """Be a UCI engine, until `quit` or the end of `source`."""
    seats = SpecSeats(spec, seed, our_rules=True)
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
    if not 0 < timeout <= LIMITS["time"][1]:
        raise InputError(f"the timeout should be above 0 and at most a day, not {timeout}")
    if port is not None and not 0 < port < 2**16:
        raise InputError(f"a port is from 1 to 65535, not {port}")
    rules = Rules.load(rules)
    seat = SpecSeats(spec, seed, our_rules=True)(rules)
    with contextlib.closing(seat.agent):
        address = host, port or bologna.PORTS[side]
        return play_for_referee(seat, rules, side, address, timeout, name)
