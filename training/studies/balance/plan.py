"""What a study is to measure: its file format, and the variants that it expands to."""

import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from tafl_env import InputError, Rules, variant_names
from tafl_env.inputs.settings import CHECKED, listed, merge, read_toml, shorten, validate
from tafl_env.kernels.state import PLY_LIMIT
from training.studies.plans import beside, built_in, nested

STUDY_FORMAT = 1
MAX_VARIANTS = 512  # after the sweep
MAX_GAMES = 100_000
MOST_EXTRA_GAMES = 10_000  # for the forecast, and for the race of first moves
LADDER = ("random", "alphabeta:nodes=200", "trained:nodes=200", "trained:nodes=2000")
_MOST_USUAL_FORECAST, _MOST_USUAL_FIRST_MOVES = 800, 150  # games, unless the study asks for more

Source: TypeAlias = str | os.PathLike[str] | Rules


def _read_entries(value: Any) -> list[Any]:
    return [merge({}, e) if isinstance(e, Mapping) else {"variant": e} for e in listed(value)]


def _read_sweep(value: Any, prefix: str = "") -> Any:
    """Dotted keys, each with its list of values."""
    if not isinstance(value, Mapping):
        return value
    sweep: dict[str, list[Any]] = {}
    for key, values in value.items():
        if isinstance(values, Mapping):
            sweep |= _read_sweep(values, f"{prefix}{key}.")
        elif isinstance(values, list | tuple) and 1 < len({*map(show, values)}) == len(values):
            sweep[prefix + key] = list(values)
        else:
            raise ValueError(f"{prefix}{key} needs a list of two or more different values")
    return sweep


@dataclass(frozen=True)
class Entry:
    __pydantic_config__ = CHECKED

    variant: str
    name: str = ""
    set: dict[str, Any] = field(default_factory=dict)  # switches to change
    human: Annotated[float, Field(ge=0, le=1)] | None = None  # the defenders' score among people


@dataclass(frozen=True)
class TrainedSettings:
    __pydantic_config__ = CHECKED

    # Each is a rung: the agents after that much training.
    minutes: Annotated[
        tuple[Annotated[float, Field(gt=0, le=1e6)], ...],
        BeforeValidator(listed),
        AfterValidator(lambda minutes: tuple(sorted(set(minutes)))),
        Field(max_length=16),
    ] = ()
    seeds: Annotated[int, Field(ge=1, le=16)] = 2
    nodes: Annotated[int, Field(ge=2, le=1_000_000)] = 3000  # or simulations, a move
    config: str = ""  # a recipe; by default, the one for the board
    warm_start: bool = False  # from the model that `trained` plays
    check_games: Annotated[int, Field(ge=0, le=MAX_GAMES, multiple_of=2)] = 40


@dataclass(frozen=True)
class HandicapSettings:
    __pydantic_config__ = CHECKED

    games: Annotated[int, Field(ge=0, le=MAX_GAMES)] | None = None  # by default, the study's
    nodes: Annotated[int, Field(ge=2, le=1_000_000)] = 1000


@dataclass(frozen=True)
class GamesSettings:
    __pydantic_config__ = CHECKED

    games: Annotated[int, Field(ge=0, le=MOST_EXTRA_GAMES)] | None = None  # None follows the study


@dataclass(frozen=True)
class Study:
    __pydantic_config__ = CHECKED

    variants: Annotated[tuple[Entry, ...], BeforeValidator(_read_entries)] = ()
    title: Annotated[str, Field(max_length=200)] = ""
    sweep: Annotated[dict[str, list[Any]], BeforeValidator(_read_sweep)] = field(
        default_factory=dict
    )
    agents: Annotated[tuple[str, ...], BeforeValidator(listed), Field(max_length=32)] = LADDER
    games: Annotated[int, Field(ge=1, le=MAX_GAMES)] = 200
    precision: Annotated[float, Field(ge=0, lt=0.5)] = 0.0  # half an interval's width; 0 is off
    max_plies: Annotated[int, Field(ge=8, le=PLY_LIMIT)] = 600
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    trained: TrainedSettings = TrainedSettings()
    handicap: HandicapSettings = HandicapSettings()
    forecast: GamesSettings = GamesSettings()
    first_moves: GamesSettings = GamesSettings()
    thought: GamesSettings = GamesSettings()

    @property
    def forecast_games(self) -> int:
        given = self.forecast.games
        return min(2 * self.games, _MOST_USUAL_FORECAST) if given is None else given

    @property
    def first_move_games(self) -> int:
        given = self.first_moves.games
        return min(self.games, _MOST_USUAL_FIRST_MOVES) if given is None else given

    @property
    def thought_games(self) -> int:
        given = self.thought.games
        return min(self.games, self.forecast_games) if given is None else given

    @property
    def handicap_games(self) -> int:
        return self.games if self.handicap.games is None else self.handicap.games

    @property
    def planned_games(self) -> int:
        """For one variant, roughly."""
        rungs = len(self.agents) + len(self.trained.minutes) * self.trained.seeds
        extra = self.forecast_games + self.thought_games + self.first_move_games
        return rungs * self.games + extra + 2 * self.handicap_games

    def __post_init__(self) -> None:
        if not (self.agents or self.trained.minutes):
            raise ValueError("a study needs an agent, or trained.minutes")
        if len(set(self.agents)) < len(self.agents):
            raise ValueError("agents names one agent twice")


@dataclass(frozen=True)
class Subject:
    """One variant of a study. Its rules' name is unique in the study."""

    rules: Rules
    base: str  # the name before the sweep
    swept: dict[str, str]  # each swept switch's value, as text
    human: float | None
    parent: Rules  # the variant as it was named, before any switch was changed


def show(value: Any) -> str:
    """A switch's value as a user would type it."""
    return value if isinstance(value, str) else json.dumps(value, default=str)


def _study_file(source: Source) -> Path | None:
    """A TOML file is a study if it lists variants, and else it is a variant."""
    if not isinstance(source, str | os.PathLike):
        return None
    if (name := os.fspath(source).strip().lower()) in built_in("studies"):
        return built_in("studies")[name]
    if name in variant_names() or not os.path.isfile(path := Path(os.path.expanduser(source))):
        return None
    try:
        keys = read_toml(path, STUDY_FORMAT).keys()
    except InputError:
        if name.endswith(".toml"):
            raise
        return None
    return path if keys & {"variants", "sweep", "agents", "games"} else None


def _load(entry: Entry, folder: Path) -> Subject:
    parent = Rules.load(beside(entry.variant, folder, variant_names()))
    rules = parent.replace(**entry.set | ({"name": entry.name} if entry.name else {}))
    return Subject(rules, rules.name, {}, entry.human, parent)


def _expand(bases: Sequence[Subject], sweep: Mapping[str, list[Any]]) -> Iterator[Subject]:
    """People's result stays only with the very rules that they played."""
    taken: set[str] = set()

    def unique(name: str) -> str:
        names = itertools.chain([name[:200]], (f"{name[:190]} #{n}" for n in itertools.count(2)))
        taken.add(chosen := next(name for name in names if name not in taken))
        return chosen

    for subject in bases:
        base = unique(subject.rules.name)
        for values in itertools.product(*sweep.values()):
            changes = dict(zip(sweep, values, strict=True))
            swept = {key: show(value) for key, value in changes.items()}
            label = ", ".join(f"{key}={value}" for key, value in swept.items())
            name = unique(f"{base} ({label})") if sweep else base
            try:
                rules = subject.rules.replace(**nested(changes) | {"name": name})
            except InputError as error:
                raise InputError(f"sweep of {base} with {label}: {error}") from None
            human = subject.human if rules == subject.rules else None
            yield Subject(rules, base, swept, human, subject.parent)


def plan_study(
    sources: Sequence[Source], settings: Mapping[str, Any], switches: Mapping[str, Any]
) -> tuple[Study, list[Subject], str]:
    """The settings, the variants and a name, from one study file or from variants."""
    files = [path for source in sources if (path := _study_file(source))]
    if files and len(sources) > 1:
        raise InputError(f"{shorten(str(files[0]))} is a study file; give it alone")
    try:
        study = validate(Study, merge(read_toml(files[0], STUDY_FORMAT) if files else {}, settings))
    except InputError as error:
        raise InputError(f"{files[0]}: {error}" if files else error) from None
    given = [] if files else sources
    count = (len(given) + len(study.variants)) * math.prod(map(len, study.sweep.values()))
    if not 0 < count <= MAX_VARIANTS:
        raise InputError(f"a study has from 1 to {MAX_VARIANTS} variants, not {count:,}")
    bases = [Subject(rules, rules.name, {}, None, rules) for rules in map(Rules.load, given)]
    bases += [_load(entry, files[0].parent if files else Path()) for entry in study.variants]
    for place, base in enumerate(bases):
        rules = base.rules.replace(**switches)
        bases[place] = replace(base, rules=rules, human=base.human if rules == base.rules else None)
    name = files[0].stem if files else "-".join(base.rules.name for base in bases)
    return study, list(_expand(bases, study.sweep)), name
