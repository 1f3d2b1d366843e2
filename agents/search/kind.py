"""A kind of agent: the one object that a spec's name stands for."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.base import Agent, AgentError
from agents.networks.family import Family
from agents.search.constants import Constant
from tafl_env import Rules
from tafl_env.inputs.settings import shorten, suggestion

DEFAULT_SECONDS = 1.0
DAY_SECONDS = 86_400
_DEVICES = ("auto", "cpu", "cuda", "mps")

Options: TypeAlias = dict[str, Any]
# From an option's key and its text to its checked value.
Reader: TypeAlias = Callable[[str, str], Any]
Numbers: TypeAlias = NDArray[np.int64]
# From kernel positions, the numbers of some, and a seed for each position, to an action for each
# of those numbers. No answer depends on another position, or on an earlier call.
Replies: TypeAlias = Callable[[NDArray[Any], Numbers, Numbers], Numbers]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")


def words(key: str, text: str) -> str:
    return text


def whole(highest: int, lowest: int = 1) -> Reader:
    span = f"above 0, up to {highest:,}" if lowest == 1 else f"from {lowest:,} to {highest:,}"

    def read(key: str, text: str) -> int:
        if not lowest <= (value := _number(text)) <= highest or value % 1:
            raise AgentError(f"{key}={shorten(text)} should be a whole number {span}")
        return int(value)

    return read


def seconds(key: str, text: str) -> float:
    if not 0 < (value := _number(text)) <= DAY_SECONDS:
        raise AgentError(
            f"{key}={shorten(text)} should be a number of seconds above 0, up to {DAY_SECONDS:,}"
        )
    return value


def _draw_value(key: str, text: str) -> float:
    if not -1 < (value := _number(text)) < 1:
        raise AgentError(
            f"{key}={shorten(text)} should be what a draw is worth to the attackers, above -1 and"
            " below 1; 0 is half a point"
        )
    return value + 0.0  # never -0.0


def _device(key: str, text: str) -> str:
    if text.lower() not in _DEVICES:
        raise AgentError(f"no {key} {shorten(text)}; {suggestion(text, _DEVICES)}")
    return text.lower()


# With these options, a kind's agent gets a `model` that is loaded, or the name of an `evaluator`.
MODEL: dict[str, Reader] = {"model": words, "network": words, "draw": _draw_value}
EVALUATOR: dict[str, Reader] = {"evaluator": words}
DEVICE: dict[str, Reader] = {"device": _device}  # where torch runs the model


class Kind:
    """`agent(rules, seed, **options)` makes one. `options` say how to read each `KEY=VALUE`."""

    version = 1  # raised whenever the same options would play otherwise
    needs_network = False  # if so, it plays the shipped model unless a spec names another
    networks = "networks"  # those that it `runs`, in words
    constants: Mapping[str, Constant] = {}  # a spec may set them, and a tuner explores them
    travels = True  # whether a copy of the agent plays on exactly as the agent would

    def __init__(
        self, name: str, agent: Callable[..., Agent], options: Mapping[str, Reader] | None = None
    ) -> None:
        self.name, self.agent, self.options = name, agent, options or {}

    def runs(self, family: Family) -> bool:
        """Whether it can play a network of this family."""
        return True

    def prepare(self, options: Options, rules: Rules) -> Options:
        """The options as its agent takes them: checked against each other, and with defaults."""
        return options

    def plays_by(self, rules: Rules, options: Options) -> Rules:
        """The rules without any that it cannot be told, and so must not be judged by."""
        return rules

    def version_of(self, options: Options) -> int:
        return self.version

    def depends_on(self, options: Options) -> dict[str, Any]:
        """Whatever else decides its moves, as plain data: a file's digest, say."""
        return {}

    def warm_up(self, rules: Rules, options: Options) -> None:
        """Compile its kernels."""

    def replies(self, rules: Rules, options: Options, boards: int) -> Replies | None:
        """Its batched form, for up to `boards` at a call, if it has one for these options."""
        return None
