"""Players for measuring rules: they play for the score, and stay the same from rules to rules."""

import re
import warnings
from collections.abc import Iterable

from agents.models import shipped_name
from agents.specs import Spec, parse_spec, without_folders
from tafl_env import Rules

GENERAL = "shipped:general"  # the model that reads the rules
_NAMES = {
    r"random": "Random moves",
    r"alphabeta:nodes=(\d+)": "Classic search, {:,} positions a move",
    r"trained:nodes=(\d+)": "{model}, {:,} positions a move",
    r"human:elo=(\d+)": "Like people rated {}",
}


def player(text: str, rules: Rules, compares: bool) -> Spec:
    """It values a draw as a study scores it, at half a win.

    A specialist knows one variant, so a study that `compares` rules plays the general model.
    """
    return parse_spec(text, rules, shipped=GENERAL if compares else "shipped").with_even_draws()


def in_words(text: str, rules: Rules, compares: bool) -> str:
    """A designer's name for one of the usual players, and for any other its spec."""
    model = "General model" if compares or shipped_name(rules) == "general" else "Its own model"
    for pattern, name in _NAMES.items():
        if found := re.fullmatch(pattern, text):
            return name.format(*map(int, found.groups()), model=model)
    return without_folders(text)


def warn_of_clocks(specs: Iterable[Spec]) -> None:
    if timed := [spec.text for spec in specs if spec.options.get("time")]:
        message = f"{', '.join(timed)}: games on a clock do not repeat; a budget in nodes does"
        warnings.warn(message, stacklevel=3)
