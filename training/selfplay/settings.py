"""A recipe's settings for self-play. docs/training.md explains each."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from agents.search.constants import CONSTANTS
from tafl_env.inputs.settings import CHECKED
from tafl_env.kernels.state import PLY_LIMIT
from tafl_env.rules.switches import choice

MAX_VARIANTS = 1000
_MCTS = CONSTANTS["mcts"]

Player = Literal["classic", "alphabeta", "mcts"]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Stage:
    """Who plays the games, until the run holds `until` positions. The last stage never ends."""

    __pydantic_config__ = CHECKED

    search: Annotated[Player, choice(Player)]
    budget: Annotated[int, Field(ge=1, le=1_000_000)] = 64  # nodes or simulations a move
    breadth: Annotated[int, Field(ge=0)] = 0  # root moves that alpha-beta samples; 0 for all
    until: Annotated[int, Field(ge=0)] = 0
    defender_noise: Annotated[float, Field(ge=0, le=1000)] = 0.0
    cheap_share: Share = 0.0  # of MCTS's moves, which get `cheap_budget` simulations instead
    cheap_budget: Annotated[int, Field(ge=2, le=1_000_000)] = 16
    teacher: str = ""  # a model that plays in place of the run's own network

    @property
    def is_self_play(self) -> bool:
        return self.search != "classic" and not self.teacher

    def __post_init__(self) -> None:
        if self.search == "classic" and self.teacher:
            raise ValueError('a teacher plays by "alphabeta" or "mcts", and this stage is classic')
        if self.search == "mcts" and self.budget < 2:
            raise ValueError("MCTS needs a budget of at least 2")
        if self.search == "mcts" and self.defender_noise:
            raise ValueError("defender_noise is for alpha-beta, and this stage's search is MCTS")
        if self.cheap_share and (self.search != "mcts" or self.cheap_budget > self.budget):
            raise ValueError("cheap_share is for MCTS, with a cheap_budget no more than the budget")


@dataclass(frozen=True)
class SelfPlaySettings:
    __pydantic_config__ = CHECKED

    task_positions: Annotated[int, Field(ge=1, le=1_000_000)] = 4000
    max_plies: Annotated[int, Field(ge=2, le=PLY_LIMIT)] = 300
    td_lambda: Share = 0.82
    discount: Annotated[float, Field(gt=0, le=1)] = 0.997
    handicap_share: Share = 0.7
    handicap_rate: Share = 0.01
    handicap_spread: Annotated[float, Field(ge=0, le=20)] = 1.0
    restart_share: Share = 0.0  # of the games, which start late in an earlier one
    starts: str = ""  # a file of games
    starts_share: Share = 0.4  # of the games, which start inside one of those
    considered: Annotated[int, Field(ge=2, le=256)] = 16
    value_scale: Annotated[float, Field(gt=0, le=100)] = 0.3
    root_temperature: Annotated[float, Field(ge=1, le=100)] = 1.0
    sampling_temperature: Annotated[float, Field(ge=1, le=100)] = 1.0
    captures_first: bool = False
    leaf_plies: Annotated[int, Field(ge=0, le=8)] = int(_MCTS["leaf_plies"].default)
    leaf_margin: Annotated[int, Field(ge=0, le=30_000)] = int(_MCTS["leaf_margin"].default)
    centring: Share = _MCTS["centring"].default
    noise: Annotated[float, Field(ge=0, le=1000)] = 6.0
    opening_noise: Annotated[float, Field(ge=0, le=1000)] = 40.0
    policy_temperature: Annotated[float, Field(gt=0, le=1000)] = 16.0
    opening_plies: Annotated[int, Field(ge=0)] = 8
    straggler_share: Annotated[float, Field(ge=0, lt=1)] = 0.0


@dataclass(frozen=True)
class VarietySettings:
    """The rule sets that a general network learns, besides the run's own."""

    __pydantic_config__ = CHECKED

    variants: Annotated[tuple[str, ...], Field(max_length=100)] = ()
    built_in: bool = False  # every built-in variant of the same board
    mutants: Annotated[int, Field(ge=0, le=MAX_VARIANTS - 200)] = 0  # random changes of those
    mutant_share: Share = 0.5  # of the games
