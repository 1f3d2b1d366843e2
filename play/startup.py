"""What happens behind the first screen: checking the request, and compiling the kernels."""

import os
import re
from dataclasses import dataclass, replace
from functools import cache

import agents
from agents.analysis import Solver
from play.request import Request
from play.state.library.catalogue import built_in
from play.state.players import CLASSIC, FRIEND, LEVELS, RATINGS, WATCH
from play.state.position import make_step, position_of, risks
from play.state.store import Settings, Store
from tafl_env import Game, InputError, Rules, Side, variant_names
from tafl_env.inputs.settings import parse_assignments


@dataclass(frozen=True)
class Start:
    """A checked request. `variant` is the board to remember, if it changes."""

    rules: Rules
    variant: str | None
    side: Side | None
    opponent: str | None = None


def lasting_name(variant: str) -> str:
    """A variant's name that will still find it from another working folder."""
    files = variant, variant.rpartition(":")[0]  # it may be FILE:NAME
    is_file = variant not in variant_names() and any(map(os.path.isfile, files))
    return os.path.abspath(variant) if is_file else variant


def lasting_spec(spec: str) -> str:
    """A spec that will still find its model when a game is continued from another folder."""

    def absolute(model: re.Match[str]) -> str:
        is_path = model[0] != "shipped" and os.path.exists(model[0])
        return os.path.abspath(model[0]) if is_path else model[0]

    return re.sub(r"(?<=[:,]model=)[^,]+", absolute, spec)


def _side(request: Request) -> Side | None:
    return None if request.side is None else Side(request.side)


def at_once(request: Request, remembered: str) -> Start | None:
    """The start, if it is just the title screen with a built-in board. That needs no kernel."""
    variant = remembered if request.variant is None else request.variant
    plain = not (request.changes or request.record) and request.opponent is None
    if plain and variant in variant_names():
        return Start(built_in(variant), request.variant, _side(request))
    return None


def check(request: Request, fallback: str = Settings.variant) -> Start:
    """Resolve the request, or raise an `InputError` that says what is wrong with it."""
    side = _side(request)
    if request.record and not os.path.isfile(request.record):
        raise InputError(f"no record file {request.record}")
    rules = Rules.load(fallback if request.variant is None else request.variant)
    if request.changes:
        rules = rules.replace(**parse_assignments(request.changes))
    opponent = request.opponent
    if opponent is not None and opponent.strip().lower() in (FRIEND, WATCH, *CLASSIC, *LEVELS):
        opponent = opponent.strip().lower()
    elif opponent is not None:
        agents.load_agent(opponent, rules).close()
        opponent = lasting_spec(opponent)
    return Start(rules, request.variant and lasting_name(request.variant), side, opponent)


def warm_up() -> None:
    """Use every kernel that the window's own thread will call, so that it never waits for one."""
    game = Game(built_in("brandubh"))
    step = make_step(game, game.legal_moves()[0])
    position_of(game, [step])
    list(risks(game, game.legal_moves()[0].origin))
    game.pieces_in_danger()
    game.undo()


@cache
def warm_up_searches() -> None:
    """Compile the opponents, the gentlest first, and then the prover, for a game's review."""
    game = Game(built_in("brandubh"))
    for spec in (RATINGS[0], "easy", "trained:nodes=100"):
        agent = agents.load_agent(spec, game.rules)
        agent.choose(game)
        agent.analyse(game, 1)
        agent.close()
    Solver(game.rules, 1).solve(game, nodes=100)


def prepare(request: Request, store: Store, remembered: str) -> Start:
    """Check the request, and compile what a board needs."""
    lost = False
    if request.variant is None:
        try:
            Rules.load(remembered)
        except InputError as error:
            store.notices.append(f"The board that you last chose cannot be loaded: {error}")
            lost = True
    start = check(replace(request, variant=Settings.variant) if lost else request, remembered)
    warm_up()
    return start
