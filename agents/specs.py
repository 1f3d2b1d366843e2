"""Agent specs: the strings that name an agent everywhere."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

from agents.alphabeta.agent import AlphaBeta, Easy
from agents.alphabeta.helpers import MAX_THREADS
from agents.alphabeta.kernels.state import MAX_DEPTH
from agents.alphabeta.levels import LEVELS, Careless
from agents.base import Agent, AgentError
from agents.factories import find_factory
from agents.mcts.agent import MAX_BATCH, MAX_NODES, Mcts
from agents.models import Model, checksum, find_model
from agents.networks.families import family_of
from agents.networks.planes.evaluators import first_positions, load_evaluator
from agents.protocols.outside import HOST_OPTIONS, HOSTS, TEXT_OPTIONS, host_options
from agents.search.constants import CONSTANTS, read_constant
from agents.simple import PythonAgent, RandomAgent
from tafl_env import Game, Rules
from tafl_env.inputs.settings import shorten, suggestion

DEFAULT_SECONDS = 1.0
SEED_MASK = 2**63 - 1
# A comma starts a new option only before KEY=, so a path may hold commas.
_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=|\s*$)")
MAX_SPEC_LENGTH = 4096
_SEARCH_OF = {name: search for search, names in CONSTANTS.items() for name in names}
_OPTIONS = {
    "random": (),
    "easy": (),
    "normal": (),
    "hard": (),
    "level": (),
    "alphabeta": ("model", "depth", "nodes", "time", "threads", *CONSTANTS["alphabeta"]),
    "mcts": ("model", "network", "evaluator", "sims", "time", "batch", *CONSTANTS["mcts"]),
    "trained": ("model", "network", "time", "depth", "nodes", "sims", "threads", *_SEARCH_OF),
    "python": (),
    **HOST_OPTIONS,
}
# Each limit's type and highest value.
LIMITS: dict[str, tuple[type, float]] = {
    "depth": (int, MAX_DEPTH),
    "nodes": (int, 10**12),
    "sims": (int, MAX_NODES),
    "time": (float, 86_400),
}
_NUMBERS = LIMITS | {"batch": (int, MAX_BATCH), "threads": (int, MAX_THREADS)}
_TEXTS = ("model", "network", "evaluator", *TEXT_OPTIONS)


@dataclass(frozen=True)
class Spec:
    """A checked spec with its model loaded, so that a worker can build it without any file."""

    text: str
    kind: str  # "random", "easy", "careless", "alphabeta", "mcts", "python", or a protocol's
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides its moves, as plain data: a model by its weights, not by its name."""
        identity = {"kind": self.kind, **self.options}
        if model := self.options.get("model"):
            identity |= {"model": checksum(model.weights), "style": asdict(model.style)}
        return identity

    def build(self, rules: Rules, seed: int) -> Agent:
        kinds: dict[str, Any] = {
            "random": RandomAgent,
            "easy": Easy,
            "careless": Careless,
            "alphabeta": AlphaBeta,
            "mcts": Mcts,
            "python": PythonAgent,
            **HOSTS,
        }
        agent: Agent = kinds[self.kind](rules, seed & SEED_MASK, **self.options)
        return agent

    def warm_up(self, rules: Rules) -> None:
        """Compile what a match needs in this process, so that the workers do not each do it."""
        AlphaBeta(rules, depth=1).choose(Game(rules))
        if self.kind == "mcts":
            brief: dict[str, Any] = self.options | {"sims": 1, "time": None}
            Mcts(rules, **brief).choose(Game(rules))


def model_spec(text: str, model: Model, budget: int) -> Spec:
    """A model in the search that plays it best, with `budget` nodes or simulations a move."""
    limit = "sims" if model.search == "mcts" else "nodes"
    return Spec(text, model.search, {"model": model, limit: budget})


def _read_limit(key: str, text: str) -> float:
    kind, highest = _NUMBERS[key]
    try:
        value = float(text)
    except ValueError:
        value = 0
    if not (0 < value <= highest and kind(value) == value):
        whole = "a whole number" if kind is int else "a number of seconds"
        raise AgentError(f"{key}={shorten(text)} should be {whole} above 0, up to {highest:,}")
    return kind(value)  # type: ignore[no-any-return, unused-ignore]


def _read_options(name: str, text: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for item in filter(str.strip, _NEXT_OPTION.split(text)):
        key, equals, value = (part.strip() for part in item.partition("="))
        key = key.lower()
        if not _OPTIONS[name]:
            raise AgentError(f"{name} takes no options; `alphabeta:` sets other limits")
        if not equals or key not in _OPTIONS[name]:
            hint = suggestion(key, (f"{option}=" for option in _OPTIONS[name]))
            raise AgentError(f"{name} has no option {shorten(item)}; {hint}")
        if key in options:
            raise AgentError(f"{key}= is given twice")
        if key in _SEARCH_OF:
            options[key] = read_constant(_SEARCH_OF[key], key, value)
        else:
            options[key] = value if key in _TEXTS else _read_limit(key, value)
    return options


def _search_spec(text: str, name: str, options: dict[str, Any], rules: Rules) -> Spec:
    source = options.get("model", None if name == "alphabeta" else "shipped")
    if "evaluator" in options:
        if options.keys() & {"model", "network"}:
            raise AgentError("evaluator= takes the place of model= and network=; give one kind")
        load_evaluator(options["evaluator"], rules)(first_positions(rules, 3))
    elif source is not None:
        model = find_model(source, rules).with_network(options.pop("network", None))
        model.check_rules(rules)
        family_of(model.family).check(rules, model)
        options["model"] = model
        if name == "trained":
            name = "mcts" if "sims" in options else model.search
            name = "alphabeta" if options.keys() & {"depth", "nodes", "threads"} else name
        if name == "alphabeta" and "sims" in options:
            raise AgentError(
                "sims= is for MCTS, and depth=, nodes= and threads= for alpha-beta: give one kind"
            )
        if name == "alphabeta" and name not in family_of(model.family).searches:
            raise AgentError(f"alpha-beta runs sparse models only; use mcts:model={source}")
    for key in sorted(options.keys() & _SEARCH_OF.keys()):
        if options.keys().isdisjoint({"model", "evaluator"}):
            raise AgentError(f"the classic search is fixed; {key}= needs model=, or use `trained:`")
        if _SEARCH_OF[key] != name:
            raise AgentError(f"{key}= is a constant of {_SEARCH_OF[key]}, and this spec is {name}")
        options.setdefault("constants", {})[key] = options.pop(key)
    if not options.keys() & LIMITS.keys():
        options["time"] = DEFAULT_SECONDS
    return Spec(text, name, options)


def _read_level(text: str) -> int:
    number = {str(number): number for number in LEVELS}.get(text.strip().lstrip("0"))
    if number is None:
        raise AgentError(f"the levels are level:1 to level:{len(LEVELS)}, not {shorten(text)}")
    return number


def _level_spec(text: str, number: int, rules: Rules) -> Spec:
    level = LEVELS[number]
    if level.learned:
        return _search_spec(text, "trained", {"nodes": level.nodes_on(rules.size)}, rules)
    options = {"nodes": level.nodes, "carelessness": level.carelessness, "noise": level.noise}
    return Spec(text, "careless", options)


def read_spec(text: str) -> tuple[str, dict[str, Any]]:
    """A spec's name and options, checked as far as they can be without a variant."""
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH:
        raise AgentError(
            f"an agent spec is a string such as 'normal', of at most {MAX_SPEC_LENGTH} characters,"
            f" not {shorten(text)}"
        )
    name, _, rest = text.strip().partition(":")
    name = name.strip().lower()
    if name not in _OPTIONS:
        raise AgentError(f"no agent {shorten(text)}; {suggestion(name, _OPTIONS)}")
    if name == "python":
        find_factory(rest)
        return name, {"target": rest}
    if name == "level":
        return name, {"number": _read_level(rest)}
    if name in HOSTS:
        path, *options = _NEXT_OPTION.split(rest)
        if not path.strip():
            raise AgentError(f"write an outside engine as {name}:PATH")
        return name, {"path": path.strip(), **_read_options(name, ",".join(options))}
    return name, _read_options(name, rest)


def parse_spec(text: str, rules: Rules, defaults: dict[str, Any] | None = None) -> Spec:
    """`defaults` stand in for options that the text leaves out."""
    name, options = read_spec(text)
    options = (defaults or {}) | options
    if name == "python":
        return Spec(text, name, options)
    if name in HOSTS:
        return Spec(text, name, host_options(name, options, rules, DEFAULT_SECONDS))
    if name in ("random", "easy"):
        return Spec(text, name)
    if name == "level":
        return _level_spec(text, options["number"], rules)
    if name == "normal":
        return Spec(text, "alphabeta", {"depth": 5 if rules.size <= 7 else 3})
    return _search_spec(text, "alphabeta" if name == "hard" else name, options, rules)


def load_agent(spec: str, rules: Rules, seed: int = 0) -> Agent:
    """The agent that `spec` names, for one variant."""
    rules = Rules.load(rules)
    return parse_spec(spec, rules).build(rules, int(seed))
