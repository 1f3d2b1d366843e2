"""What a tuner can tune: the constants of a search, or the settings of a recipe."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import tomli_w

from agents.specs import Spec, parse_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import merge, shorten, suggestion
from training.runs.recipe import RECIPE_FORMAT, read_recipe
from training.studies.driver import Bench
from training.studies.experiments.report import flattened
from training.studies.trainees import Arm, Budget, Trainee, lay_over, make_arm

CHECK_SEEDS = 3
_LOG_RATIO = 10  # a range this wide is searched by ratios

Values: TypeAlias = Mapping[str, Any]


class SearchSubject:
    def __init__(self, rules: Rules, agent: str) -> None:
        spec = parse_spec(agent, rules)
        if not spec.entry.constants or spec.options.keys().isdisjoint({"model", "evaluator"}):
            raise InputError(
                f"{shorten(agent)} has no constants to tune; name a search with a model, such as"
                " trained:nodes=2000 or mcts:sims=200"
            )
        self._rules, self._agent, known = rules, agent.strip(), spec.entry.constants
        fixed = spec.options.get("constants", {})
        self.usual = {name: c.default for name, c in known.items() if name not in fixed}
        self.ranges = {name: f"{c.low}..{c.high}" for name, c in known.items()}

    def player(self, bench: Bench, values: Values, seed: int) -> Spec:
        return self.check(values)

    def check(self, values: Values) -> Spec:
        options = ",".join(f"{name}={value}" for name, value in values.items())
        joint = "" if not values else "," if ":" in self._agent else ":"
        return parse_spec(self._agent.rstrip(",") + joint + options, self._rules)


@dataclass
class RecipeSubject:
    rules: Rules
    budget: Budget
    base: Arm

    def __post_init__(self) -> None:
        self.usual = dict(flattened(self.base.recipe.to_dict()))
        self.ranges: dict[str, str] = {}  # to try where the user gives none

    def check(self, values: Values) -> Arm:
        name, base = "trial" if values else self.base.name, self.base
        return make_arm(name, base.config, [base.settings, values], base.agent)

    def player(self, bench: Bench, values: Values, seed: int) -> Spec:
        trainee = Trainee(bench, self.rules, self.check(values), seed)
        return trainee.spec(trainee.in_steps(self.budget, 1)[-1])

    def as_toml(self, values: Values) -> str:
        """A whole recipe with these values, and with the ratings that trials go without."""
        recipe = merge(read_recipe(self.base.config), self.settings(values) | {"rating": {}})
        return tomli_w.dumps({"format": RECIPE_FORMAT} | recipe)

    def comparison(self, values: Values, games: int) -> dict[str, Any]:
        """An experiment that sets these values against the usual ones."""
        rules, base = self.rules, self.base
        arms = {"usual": base.settings, "tuned": self.settings(values)}
        return {
            "variant": "hnefatafl",
            "set": rules.to_dict(),
            "config": base.config,
            "agent": base.agent,
            "arms": [{"name": name, "settings": settings} for name, settings in arms.items()],
            "budget": self.budget.given,
            "seeds": CHECK_SEEDS,
            "checkpoints": 1,
            "anchors": [],
            "matches": {"games": games},
        }

    def settings(self, values: Values) -> dict[str, Any]:
        return lay_over(self.base.config, self.base.settings, values)


def _number(text: str, whole: bool) -> Any:
    if not math.isfinite(value := float(text)) or (whole and value % 1):
        raise ValueError
    return int(value) if whole else value


def _read_range(name: str, text: str, usual: Any) -> tuple[Any, list[Any]]:
    """Optuna's distribution for `LOW..HIGH` or `A,B,C`, and values that show if all are allowed."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    numeric, whole = type(usual) in (int, float), type(usual) is int
    with suppress(ValueError):
        if numeric and ".." in text:
            low, high = (_number(end, whole) for end in text.split(".."))
            if low < high:
                span = IntDistribution if whole else FloatDistribution
                log = 0 < _LOG_RATIO * low <= high
                return span(low, high, log=log), [low, high, low + whole]
        else:
            words = (word.strip() for word in text.split(","))
            values = list(dict.fromkeys(_number(w, whole) if numeric else w for w in words))
            if len(values) > 1:
                return CategoricalDistribution(values), values
    kind = f"LOW..HIGH or A,B,C, in {'whole ' * whole}numbers" if numeric else "A,B"
    raise InputError(f"{name}={shorten(text)} should be a range to try: {kind}")


def read_ranges(subject: SearchSubject | RecipeSubject, vary: list[str]) -> dict[str, Any]:
    """From texts of the form `NAME`, `NAME=LOW..HIGH` or `NAME=A,B,C`."""
    ranges = {}
    for item in vary:
        name, _, text = (part.strip() for part in item.partition("="))
        if (name := name.lower().replace("-", "_")) not in subject.usual:
            raise InputError(f"no {shorten(name)} to vary; {suggestion(name, subject.usual)}")
        if name in ranges:
            raise InputError(f"{name} is varied twice")
        usual = subject.usual[name]
        ranges[name], samples = _read_range(name, text or subject.ranges.get(name, ""), usual)
        for value in samples if text else ():
            subject.check({name: value})
    return ranges
