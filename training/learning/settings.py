"""A recipe's settings for the learner. docs/training.md explains each."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Protocol

from pydantic import Field, JsonValue

from agents.networks.family import NetworkSettings, Style
from tafl_env.inputs.settings import CHECKED
from tafl_env.rules.switches import choice

Device = Literal["auto", "cpu", "cuda", "mps"]


@dataclass(frozen=True)
class LearnerSettings:
    __pydantic_config__ = CHECKED

    device: Annotated[Device, choice(Device)] = "auto"
    batch_size: Annotated[int, Field(ge=2, le=16_384)] = 1024
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.0017
    halving_positions: Annotated[int, Field(ge=1)] = 1_000_000
    cooling: Annotated[float, Field(ge=0, le=1)] = 0.0  # the last share of a call
    weight_decay: Annotated[float, Field(ge=0, le=1)] = 0.2
    epsilon: Annotated[float, Field(gt=0, le=1)] = 1e-8
    symmetries: bool = True
    policy_weight: Annotated[float, Field(ge=0, le=100)] = 0.1
    policy_share: Annotated[float, Field(gt=0, le=1)] = 0.25
    reuse: Annotated[float, Field(gt=0, le=1000)] = 2.5
    buffer: Annotated[int, Field(ge=16, le=100_000_000)] = 2_000_000
    window: Annotated[float, Field(gt=0, le=1)] = 0.5
    shun_forced: bool = False
    average_steps: Annotated[int, Field(ge=1)] = 400
    learned_bonus: Annotated[float, Field(ge=0, le=10)] = 0.0
    lockstep: bool = False  # the workers never run ahead, even in a run against the clock


@dataclass(frozen=True)
class LossSettings:
    __pydantic_config__ = CHECKED

    function: str = ""  # MODULE:FUNCTION, from a step to its terms
    arguments: dict[str, JsonValue] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # by the term's name
    replace: bool = False  # our two terms are left out

    @property
    def target(self) -> str:
        return self.function.removeprefix("python:")

    def __post_init__(self) -> None:
        if self.arguments and not self.function:
            raise ValueError("arguments need a function")


class Plan(Protocol):
    """What the learner reads of a recipe."""

    @property
    def network(self) -> NetworkSettings: ...
    @property
    def learner(self) -> LearnerSettings: ...
    @property
    def loss(self) -> LossSettings: ...
    @property
    def search(self) -> str: ...
    @property
    def style(self) -> Style: ...
