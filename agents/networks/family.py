"""A network family: the one object that the rest of the project asks about a kind of network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue

from agents.base import AgentError
from agents.simd.widths import BLOCK, MAX_WIDTH
from tafl_env import Rules
from tafl_env.inputs.settings import CHECKED

if TYPE_CHECKING:
    from agents.networks.base import PolicyValueNetwork

MAX_BONUS = 400
MAX_BLOCKS, MAX_CHANNELS = 40, 512

Arrays: TypeAlias = dict[str, NDArray[Any]]
Architecture: TypeAlias = dict[str, Any]  # whole numbers, or the arguments of a user's factory
# From samples, and the symmetry to see each under, to a module's batch. The next call overwrites
# it. Moves lie in one flat list: `owners` gives each one's position, and `shares` its target.
Encoder: TypeAlias = Callable[[NDArray[Any], NDArray[np.int64]], Arrays]
# From a batch of observations to each one's value logit, and the logits of all its actions.
Answers: TypeAlias = tuple[NDArray[np.float32], NDArray[np.float32]]
Predictor: TypeAlias = Callable[[NDArray[np.float32]], Answers]


@dataclass(frozen=True)
class NetworkSettings:
    """A recipe's `[network]`. Each family reads the settings that apply to it."""

    __pydantic_config__ = CHECKED

    family: str = "sparse"
    width: Annotated[int, Field(ge=BLOCK, le=MAX_WIDTH, multiple_of=BLOCK)] = 128
    blocks: Annotated[int, Field(ge=1, le=MAX_BLOCKS)] = 3
    channels: Annotated[int, Field(ge=4, le=MAX_CHANNELS)] = 32
    start_from: str = ""  # a model file, a run folder, "shipped" or "shipped:VARIANT"
    folded: bool = False
    deep: bool = False
    lines: bool = False
    arguments: dict[str, JsonValue] = field(default_factory=dict)  # for a user's own factory


@dataclass(frozen=True)
class Style:
    """What the searches care for besides a network's value, in training and in play."""

    __pydantic_config__ = CHECKED

    draw_value: Annotated[float, Field(gt=-1, lt=1)] = 0.0  # to the attackers
    attacker_bonus: Annotated[int, Field(ge=0, le=MAX_BONUS)] = 0  # a soldier; 400 is one logit
    defender_bonus: Annotated[int, Field(ge=0, le=MAX_BONUS)] = 0


@dataclass(frozen=True, eq=False)
class Trained:
    """A network's weights, and what is needed to run them. Nothing ever writes to it."""

    family: str
    architecture: Architecture
    size: int
    fingerprint: str  # of the rules that it was trained for
    rules: dict[str, Any]
    search: str  # the one that plays it best: "alphabeta" or "mcts"
    weights: Arrays = field(repr=False)
    provenance: dict[str, Any] = field(default_factory=dict)
    style: Style = Style()


class Family(ABC):
    name: str  # as recipes give it
    searches: tuple[str, ...]  # those that can run it
    # A family that reads the rules trains on many variants, and becomes this one to play any.
    specialises_to: str | None = None
    compiled = True  # kernels play it and train it, on the CPU; otherwise torch does
    keeps_shape = False  # a run takes its starting model's, whatever the recipe's file says
    target: str | None = None  # the MODULE:FACTORY of a user's own network

    @property
    def stored_name(self) -> str:
        """As model files give it."""
        return self.name

    def name_with(self, model: Trained, network: str | None) -> str:
        """The family that runs `model`, given the `MODULE:FACTORY` that the user named, if any."""
        if network is not None:
            raise AgentError(f"network= is for a model of your own, and this one is {self.name}")
        return self.name

    def check(self, rules: Rules, model: Trained) -> None:  # noqa: B027
        """Report a fault in a user's own code, or that `model` does not fit it, before any work."""

    def check_settings(self, rules: Rules, settings: NetworkSettings) -> None:
        """The same, for a network that is yet to be trained."""
        if settings.arguments:
            raise AgentError(
                f"network.arguments are for a factory of your own, not for {self.name}"
            )

    def compact(self, weights: Arrays) -> Arrays:
        """The weights as a model holds them."""
        return {name: array.astype(np.float16) for name, array in weights.items()}

    @abstractmethod
    def architecture(self, settings: NetworkSettings) -> Architecture:
        """The settings that decide its tensors. A model file holds them."""

    def settings_of(self, architecture: Architecture) -> dict[str, Any]:
        """The inverse of `architecture`."""
        return dict(architecture)

    @abstractmethod
    def is_intact(self, model: Trained) -> bool:
        """Whether a file's architecture is within the limits, and fits its tensors."""

    @abstractmethod
    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PolicyValueNetwork":
        """A new network in torch, to learn these variants of one board."""

    @abstractmethod
    def encoder(
        self, variants: Sequence[Rules], architecture: Architecture, positions: int, policies: int
    ) -> Encoder:
        """It makes batches of `positions` samples, of which the first `policies` have moves."""

    def predictor(self, model: Trained, rules: Rules, device: str) -> Predictor | None:
        """What answers MCTS's leaves, or None for a network that runs inside the kernels."""
        return None

    def specialise(self, model: Trained, rules: Rules) -> Arrays:
        """The weights with which it plays `rules`."""
        return model.weights

    def adopt(self, model: Trained, rules: Rules, architecture: Architecture) -> Arrays:
        """The weights with which a run of this family starts from `model`."""
        check_board(model, rules)
        # A plain network has learned every turn of the board, so a run may fold it. A folded one
        # has learned one turn, from which a plain run learns the others.
        differs = model.architecture.items() ^ architecture.items()
        if model.family != self.name or differs - {("folded", 1)}:
            raise AgentError(
                f"network.start_from is a {model.family} network with {model.architecture}, and the"
                f" recipe asks for a {self.name} one with {architecture}"
            )
        return model.weights


def check_board(model: Trained, rules: Rules) -> None:
    if model.size != rules.size:
        raise AgentError(
            f"the model is for the {model.size}x{model.size} board of {model.rules.get('name')},"
            f" and {rules.name} is {rules.size}x{rules.size}"
        )
