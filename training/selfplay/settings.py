"""A recipe's settings for self-play. docs/training.md explains each."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from agents.networks.family import MAX_BONUS
from agents.registry import CLASSIC, search_of, searches
from agents.search.base import Search
from agents.search.constants import CONSTANTS
from tafl_env.inputs.settings import CHECKED, listed, shorten, suggestion
from tafl_env.kernels.state import PLY_LIMIT
from tafl_env.rules.switches import choice

MAX_VARIANTS = 1000
_MOST = 1_000_000  # of any budget
_MCTS = CONSTANTS["mcts"]

WITHOUT_NETWORK = "classic"  # as a stage's search

Sides = Literal["both", "attackers", "defenders"]
Bonus = Annotated[int, Field(ge=0, le=MAX_BONUS)]
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Stage:
    """Who plays the games, until the run holds `until` positions. The last stage never ends."""

    __pydantic_config__ = CHECKED

    search: str = ""  # "classic", or a name in the registry
    budget: Annotated[int, Field(ge=1, le=_MOST)] = 64  # nodes or simulations a move
    budget_per_worker: Annotated[int, Field(ge=0, le=_MOST)] = 0  # see `for_workers`
    breadth: Annotated[int, Field(ge=0)] = 0  # root moves that alpha-beta samples; 0 for all
    until: Annotated[int, Field(ge=0)] = 0
    defender_noise: Annotated[float, Field(ge=0, le=1000)] = 0.0
    cheap_share: Share = 0.0  # of MCTS's moves, which get `cheap_budget` simulations instead
    cheap_budget: Annotated[int, Field(ge=2, le=_MOST)] = 16
    teacher: str = ""  # a model that plays in place of the run's own network
    from_scratch: bool = False  # a run that starts from a model skips it
    fresh: bool = False  # the learner forgets the samples of earlier stages
    soldier_bonus: tuple[Bonus, Bonus] = (0, 0)  # the style's least, while the stage lasts
    games: str = ""  # a file of them, in which case nobody plays
    opponents: Annotated[tuple[str, ...], BeforeValidator(listed), Field(max_length=16)] = ()
    league: bool = False  # the network's earlier selves are opponents too
    side: Annotated[Sides, choice(Sides)] = "both"  # the network's, against opponents
    self_share: Share = 0.0  # of the games, in which it plays itself all the same
    afterstates: bool = False  # of a game against an opponent, it learns only that one's turns

    @property
    def player(self) -> Search:
        return CLASSIC if self.search == WITHOUT_NETWORK else search_of(self.search)

    @property
    def is_watched(self) -> bool:
        return self.search == WITHOUT_NETWORK or bool(self.teacher)

    @property
    def network_plays(self) -> bool:
        return not (self.is_watched or self.games)

    @property
    def helpers(self) -> set[str]:
        """Whom a run learns from in this stage, besides itself."""
        named = [("teacher", self.teacher), ("games in", self.games)]
        named += [("opponent", opponent) for opponent in self.opponents]
        found = {f"the {what} {name}" for what, name in named if name}
        return found | {"the classic search"} if self.search == WITHOUT_NETWORK else found

    def for_workers(self, workers: int) -> "Stage":
        """More workers than the learner keeps up with play better games, and not more."""
        return replace(self, budget=max(self.budget, min(self.budget_per_worker * workers, _MOST)))

    def __post_init__(self) -> None:
        object.__setattr__(self, "search", self.search.strip().lower())
        rivals, known = self.opponents or self.league, [WITHOUT_NETWORK, *searches()]
        if not rivals and (self.self_share or self.side != "both"):
            raise ValueError("side and self_share go with opponents or a league")
        if self.games:
            if self.search or self.teacher or rivals:
                raise ValueError("a stage with games has no search, teacher, opponents or league")
            return
        if self.search not in known:
            raise ValueError(f"no search {shorten(self.search)}; {suggestion(self.search, known)}")
        if self.search == WITHOUT_NETWORK and self.teacher:
            raise ValueError("a teacher needs a search that runs a network, not the classic one")
        if rivals and self.is_watched:
            raise ValueError(
                "opponents play the run's network, not a teacher or the classic search"
            )
        for other in searches().values():
            for name in set(other.stage_fields) - set(self.player.stage_fields):
                # MCTS has always ignored `breadth`, so stored recipes may hold one.
                if getattr(self, name) and name != "breadth":
                    raise ValueError(f"{name} is for {other.name}, and this stage is {self.search}")
        self.player.check_stage(self)


@dataclass(frozen=True)
class LeagueSettings:
    __pydantic_config__ = CHECKED

    every: Annotated[int, Field(ge=1)] = 200_000  # positions, after which the network joins again
    keep: Annotated[int, Field(ge=1, le=100)] = 6  # of its earlier selves
    priority: Annotated[float, Field(ge=0, le=10)] = 2.0  # the power of the share that it loses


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
