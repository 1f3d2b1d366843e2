"""Agent specs: the strings that name an agent everywhere."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from agents.alphabeta.levels import LEVEL_CONSTANTS, LEVELS
from agents.base import Agent, AgentError
from agents.factories import load_code, with_arguments
from agents.models import Model, find_model
from agents.models.choosing import steady_model
from agents.models.identity import code_identity, model_identity
from agents.networks.families import family_of
from agents.networks.planes.evaluators import first_positions, load_evaluator
from agents.registry import CARELESS, CLASSIC, KINDS, search_of, searches
from agents.search.kind import Kind, Options
from agents.spelling import TRAINED, names_code, read_spec, readers_of, without_folders
from tafl_env import Rules

__all__ = [
    "SEED_MASK",
    "Spec",
    "load_agent",
    "model_spec",
    "names_code",
    "parse_spec",
    "read_spec",
    "rules_for",
    "shipped_for_all",
    "without_folders",
]

SEED_MASK = 2**63 - 1
SHIPPED = "shipped"


@dataclass(frozen=True)
class Spec:
    """A checked spec with its model loaded, so that a worker can build it without any file."""

    text: str
    kind: str  # its name in the registry
    options: Options = field(default_factory=dict)  # as that kind's agent takes them
    code: dict[str, Any] | None = None  # the identity of the user's code, when the spec was read
    draw_given: bool = False  # whether its text has `draw=`

    @property
    def entry(self) -> Kind:
        return KINDS[self.kind]

    @property
    def model(self) -> Model | None:
        return self.options.get("model")

    @property
    def version(self) -> int:
        return self.entry.version_of(self.options)

    @property
    def identity(self) -> dict[str, Any]:
        """All that decides its moves, as plain data: a model by its weights, not by its name."""
        entry, options = self.entry, self.options
        identity = {"kind": self.kind, **options, **entry.depends_on(options)}
        identity = {key: value for key, value in identity.items() if key not in ("log", "device")}
        if self.version > 1:
            identity["version"] = self.version
        if entry.constants and (self.model or "evaluator" in options):
            usual = {name: constant.default for name, constant in entry.constants.items()}
            identity["constants"] = usual | options.get("constants", {})
        if self.model:
            identity |= model_identity(self.model, self.code)
        return identity | {"code": self.code} if self.code else identity

    def with_even_draws(self) -> "Spec":
        """It plays for a draw as for half a point, unless its text says otherwise."""
        if self.draw_given or not self.model:
            return self
        return replace(self, options=self.options | {"model": _with_draw(self.model, 0.0)})

    def on_device(self, device: str) -> "Spec":
        """Torch runs its network there, unless its text says otherwise."""
        if "device" not in self.entry.options:
            return self
        return replace(self, options={"device": device} | self.options)

    def load_code(self) -> None:
        """Make this process run the user's code as it was when the spec was read."""
        if self.code:
            load_code(self.code["target"], self.code["source"])

    def build(self, rules: Rules, seed: int) -> Agent:
        self.load_code()
        return self.entry.agent(rules, seed & SEED_MASK, **self.options)

    def warm_up(self, rules: Rules) -> None:
        """Compile what a match needs in this process, so that the workers do not each do it."""
        CLASSIC.warm_up(rules, {})  # it judges the openings
        self.load_code()
        self.entry.warm_up(rules, self.options)


def _with_draw(model: Model, value: float) -> Model:
    return replace(model, style=replace(model.style, draw_value=value))


def _code_of(options: Options) -> dict[str, Any] | None:
    if target := options.get("target") or options.get("evaluator"):
        return code_identity(target)
    target = "model" in options and family_of(options["model"].family).target
    return code_identity(target, with_data=False) if target else None


def model_spec(text: str, model: Model, budget: int) -> Spec:
    """A model in the search that plays it best, with `budget` nodes or simulations a move."""
    options = {"model": model, search_of(model.search).budget: budget}
    return Spec(text, model.search, options, _code_of(options))


def shipped_for_all(rule_sets: Iterable[Rules]) -> str:
    """The `shipped` of `parse_spec` under which one player plays all these rules."""
    return SHIPPED if len({rules.fingerprint for rules in rule_sets}) < 2 else f"{SHIPPED}:general"


def rules_for(rules: Rules, specs: Iterable[Spec]) -> Rules:
    """The rules that judge games between these players: none that one of them cannot know."""
    for spec in specs:
        rules = spec.entry.plays_by(rules, spec.options)
    return rules


def _with_network(options: Options, rules: Rules, needed: bool, shipped: str) -> Options:
    """The options with their model loaded, or their evaluator's name in its one spelling."""
    options = dict(options)
    source, network = (
        options.pop("model", SHIPPED if needed else None),
        options.pop("network", None),
    )
    draw = options.pop("draw", None)
    if "evaluator" in options:
        options["evaluator"] = with_arguments(options["evaluator"], {}, "evaluator=")
    elif source is not None:
        model = find_model(shipped if source.lower() == SHIPPED else source, rules)
        model = model.with_network(network)
        model.check_rules(rules)
        return options | {"model": model if draw is None else _with_draw(model, draw)}
    if draw is not None or network is not None:
        raise AgentError("draw= and network= go with a model; add model=, or use `trained:`")
    return options


def _best_search(options: Options) -> Kind:
    """The model's own search, unless the options belong to another."""
    constants = {name for search in searches().values() for name in search.constants}
    given = options.keys() - constants - {"constants"}
    for search in (search_of(options["model"].search), *searches().values()):
        if given <= search.options.keys():
            return search
    takers = (
        f"{search.name} takes {', '.join(sorted(given & search.options.keys() - {'model'}))}"
        for search in searches().values()
    )
    raise AgentError(
        f"these options are for different searches ({'; '.join(takers)}): give one kind"
    )


def _expanded(name: str, options: Options, rules: Rules) -> tuple[str, Options]:
    """What a shorthand stands for."""
    if name == "normal":
        return CLASSIC.name, {"depth": 5 if rules.size <= 7 else 3}
    if name == "hard":
        return CLASSIC.name, options
    if name != "level":
        return name, options
    level = LEVELS[options["number"]]
    if level.learned:
        return TRAINED, {"nodes": level.nodes_on(rules.size), "constants": dict(LEVEL_CONSTANTS)}
    faults = {"carelessness": level.carelessness, "noise": level.noise}
    return CARELESS.name, {"nodes": level.nodes, **faults}


def parse_spec(
    text: str, rules: Rules, defaults: Options | None = None, *, shipped: str = SHIPPED
) -> Spec:
    """`defaults` stand in for the options of its kind that the text leaves out.

    `shipped` is the model that plays where the text names none, or just `shipped`.
    """
    name, given = read_spec(text)
    kind = KINDS.get(name)
    usable = {k: v for k, v in (defaults or {}).items() if not kind or k in readers_of(kind)}
    shipped = steady_model(rules) if (name, shipped) == ("level", SHIPPED) else shipped
    name, options = _expanded(name, usable | given, rules)
    if "evaluator" in options and options.keys() & {"model", "network"}:
        raise AgentError("evaluator= takes the place of model= and network=; give one kind")
    if name == TRAINED or "model" in KINDS[name].options:
        needed = name == TRAINED or KINDS[name].needs_network
        options = _with_network(options, rules, needed, shipped)
    kind = _best_search(options) if name == TRAINED else KINDS[name]
    code = _code_of(options)
    if "evaluator" in options:
        load_evaluator(options["evaluator"], rules)(first_positions(rules, 3))
    if model := options.get("model"):
        family = family_of(model.family)
        family.check(rules, model)
        if not kind.runs(family):
            able = " or ".join(f"`{s.name}:`" for s in searches().values() if s.runs(family))
            raise AgentError(f"{kind.name} runs {kind.networks} only; use {able}")
    for key in sorted(given.keys() & options.keys() - kind.options.keys()):
        if key in kind.constants:
            options.setdefault("constants", {})[key] = options.pop(key)
        for owner in (s for s in searches().values() if key in s.constants and key in options):
            raise AgentError(f"{key}= is a constant of {owner.name}, and this spec is {kind.name}")
    return Spec(text, kind.name, kind.prepare(options, rules), code, "draw" in given)


def load_agent(spec: str, rules: Rules, seed: int = 0) -> Agent:
    """The agent that `spec` names, for one variant."""
    rules = Rules.load(rules)
    return parse_spec(spec, rules).build(rules, int(seed))
