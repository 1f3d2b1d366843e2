"""What a tuner can tune: the constants of a search, or the settings of a recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import tomli_w

from agents.search.constants import CONSTANTS
from agents.specs import Spec, parse_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import merge, shorten, suggestion
from training.runs.recipe import RECIPE_FORMAT, read_recipe
from training.studies.experiments.plan import Arm, lay_over, make_arm
from training.studies.experiments.ranges import Choice, Span, read_range
from training.studies.experiments.report import flattened
from training.studies.experiments.trainees import Nursery

CHECK_SEEDS = 3

Values: TypeAlias = Mapping[str, Any]


class Subject(Protocol):
    usual: dict[str, Any]  # every constant's value before tuning

    def range_of(self, name: str) -> Span | None:
        """The range to try where the user gives none."""

    def check(self, values: Values) -> object:
        """Raise an `InputError` for values that are not allowed."""

    def player(self, values: Values, seed: int) -> Spec: ...


class SearchSubject:
    def __init__(self, rules: Rules, agent: str) -> None:
        spec = parse_spec(agent, rules)
        if spec.kind not in CONSTANTS or spec.options.keys().isdisjoint({"model", "evaluator"}):
            raise InputError(
                f"{shorten(agent)} has no constants to tune; name a search with a model, such as"
                " trained:nodes=2000 or mcts:sims=200"
            )
        self._rules, self._agent, self._known = rules, agent.strip(), CONSTANTS[spec.kind]
        fixed = spec.options.get("constants", {})
        self.usual = {name: c.default for name, c in self._known.items() if name not in fixed}

    def range_of(self, name: str) -> Span | None:
        constant = self._known[name]
        return Span(constant.low, constant.high, constant.whole)

    def check(self, values: Values) -> object:
        return self.player(values, 0)

    def player(self, values: Values, seed: int) -> Spec:
        options = ",".join(f"{name}={value}" for name, value in values.items())
        joint = "" if not values else "," if ":" in self._agent else ":"
        return parse_spec(self._agent.rstrip(",") + joint + options, self._rules)


@dataclass
class RecipeSubject:
    nursery: Nursery
    base: Arm

    def __post_init__(self) -> None:
        self.usual = dict(flattened(self.base.recipe.to_dict()))

    def range_of(self, name: str) -> Span | None:
        return None

    def check(self, values: Values) -> Arm:
        name, base = "trial" if values else self.base.name, self.base
        return make_arm(name, base.config, [base.settings, values], base.agent)

    def player(self, values: Values, seed: int) -> Spec:
        arm = self.check(values)
        return self.nursery.spec(arm, self.nursery.grow(arm, seed)[-1])

    def as_toml(self, values: Values) -> str:
        """A whole recipe with these values, and with the ratings that trials go without."""
        recipe = merge(read_recipe(self.base.config), self.settings(values) | {"rating": {}})
        return tomli_w.dumps({"format": RECIPE_FORMAT} | recipe)

    def comparison(self, values: Values, games: int) -> dict[str, Any]:
        """An experiment that sets these values against the usual ones."""
        rules, base = self.nursery.rules, self.base
        arms = {"usual": base.settings, "tuned": self.settings(values)}
        return {
            "variant": "hnefatafl",
            "set": rules.to_dict(),
            "config": base.config,
            "agent": base.agent,
            "arms": [{"name": name, "settings": settings} for name, settings in arms.items()],
            "budget": self.nursery.budget.given,
            "seeds": CHECK_SEEDS,
            "checkpoints": 1,
            "matches": {"games": games},
        }

    def settings(self, values: Values) -> dict[str, Any]:
        return lay_over(self.base.config, self.base.settings, values)


def read_ranges(subject: Subject, vary: list[str]) -> dict[str, Span | Choice]:
    """From texts of the form `NAME`, `NAME=LOW..HIGH` or `NAME=A,B,C`."""
    ranges: dict[str, Span | Choice] = {}
    for item in vary:
        name, _, text = (part.strip() for part in item.partition("="))
        if (name := name.lower().replace("-", "_")) not in subject.usual:
            raise InputError(f"no {shorten(name)} to vary; {suggestion(name, subject.usual)}")
        if name in ranges:
            raise InputError(f"{name} is varied twice")
        usual_range = None if text else subject.range_of(name)
        ranges[name] = usual_range or read_range(name, text, subject.usual[name])
        for value in () if usual_range else ranges[name].samples():
            subject.check({name: value})
    return ranges
