"""`tune`: Optuna proposes constants, matches score them, and fresh games check the choice."""

import dataclasses
import importlib.util
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tafl_env import InputError, Rules
from tafl_env.inputs.settings import validate
from training.arena.folder import ResultsFolder
from training.arena.games import Pairing
from training.arena.match import interruptible
from training.arena.text import slug
from training.runs.folder import versions
from training.runs.train import train
from training.stats.intervals import elo_estimate, score_interval
from training.studies.experiments.experiment import run_experiment
from training.studies.experiments.plan import Budget, make_arm
from training.studies.experiments.ranges import Choice, Span
from training.studies.experiments.subjects import (
    RecipeSubject,
    SearchSubject,
    Subject,
    Values,
    read_ranges,
)
from training.studies.experiments.trainees import Nursery
from training.workers.pool import open_pool

RESULTS_FORMAT = 1
MAX_TRIALS = 10_000
MAX_GAMES = 100_000
USUAL_AGENT = "trained:nodes=2000"
_BEST_SHARE = 0.25
_CHECK_MATCHES = 4  # the check of a search is as long as so many trials


@dataclass(frozen=True)
class TuningResult:
    """docs/experiments.md says what each is."""

    folder: Path
    best: dict[str, Any]
    usual: dict[str, Any]
    elo: float
    interval: tuple[float, float]
    use: str  # a spec, or the path of a recipe
    trials: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        data = {key: value for key, value in dataclasses.asdict(self).items() if key != "folder"}
        return {"format": RESULTS_FORMAT, "versions": versions(), **data}


@contextmanager
def _study(seed: int) -> Iterator[Any]:
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32)
        yield optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def search(
    ranges: Mapping[str, Span | Choice],
    score: Callable[[Values, int], float],
    trials: int,
    seed: int,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The chosen values and all the trials. `score(values, number)` is noisy, and higher is better.

    The single best trial is mostly luck, so each value is the middle one of the best few trials.
    The same scores bring the same proposals, which is how a tuning resumes.
    """
    tried: list[dict[str, Any]] = []
    with _study(seed) as study:
        for number in range(trials):
            trial = study.ask()
            values = {name: allowed.suggest(trial, name) for name, allowed in ranges.items()}
            tried.append({"values": values, "score": score(values, number)})
            study.tell(trial, tried[-1]["score"])
    top = sorted(tried, key=lambda trial: -trial["score"])[: math.ceil(_BEST_SHARE * trials)]
    return {name: ranges[name].middle([t["values"][name] for t in top]) for name in ranges}, tried


def _check_options(trials: int, games: int, config: object, others: Sequence[object]) -> None:
    if not importlib.util.find_spec("optuna"):
        raise InputError('Optuna is not installed; install the extra with pip install ".[tune]"')
    if not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"a tuning has from 1 to {MAX_TRIALS:,} trials, not {trials}")
    if games % 2 or not 2 <= games <= MAX_GAMES:
        raise InputError(f"a trial has an even number of games up to {MAX_GAMES:,}, not {games}")
    if not config and any(others):
        raise InputError("a budget or a recipe's settings need the recipe: give its name as config")


def tune(
    rules: Rules | str,
    vary: Sequence[str] = (),
    *,
    agent: str | None = None,
    config: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    positions: int | None = None,
    minutes: float | None = None,
    trials: int = 40,
    games: int = 100,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> TuningResult:
    """Tune the constants of `agent`'s search or, given a `config`, the settings of that recipe.

    Each of `vary` is `NAME`, `NAME=LOW..HIGH` or `NAME=A,B,C`; by default, all of a search's.
    A recipe's trials each train for `positions` or `minutes`. The same call again resumes.
    """
    rules, vary = Rules.load(rules), [vary] if isinstance(vary, str) else list(vary)
    _check_options(trials, games, config, (settings, positions, minutes))
    name = f"{rules.name}-{Path(config).stem if config else agent or USUAL_AGENT}"
    path = Path(os.path.expanduser(out or Path("tunings", slug(name))))
    pooled: dict[str, Any] = {"workers": workers, "ray_address": ray_address}
    subject: Subject
    if config:
        if not vary or (positions is None) == (minutes is None):
            raise InputError("tuning a recipe needs settings to vary, and positions or minutes")
        budget = validate(Budget, {"positions": positions, "minutes": minutes})
        nursery = Nursery(rules, path / "runs", budget, 1, partial(train, **pooled))
        subject = RecipeSubject(
            nursery, make_arm("usual", str(config), [settings or {}], agent or "")
        )
    else:
        subject = SearchSubject(rules, agent or USUAL_AGENT)
    if not (ranges := read_ranges(subject, vary or list(subject.usual))):
        raise InputError("the agent fixes every constant, so there is nothing to tune")

    with (
        ResultsFolder(path, "tuning", ("results.json", "recipe.toml")) as folder,
        interruptible(lambda: None) as interrupts,
        open_pool(**pooled) as pool,
    ):

        def play(values: Values, number: int, count: int = games) -> list[float]:
            own_seed = seed + 1 + number  # its own openings, and its own run
            pairing = Pairing(rules, subject.player(values, own_seed), baseline, own_seed)
            return folder.match(pool, pairing, count, balanced=True)

        def score(values: Values, number: int) -> float:
            found = float(np.mean(play(values, number)))
            if progress:
                shown = ", ".join(f"{key}={value}" for key, value in values.items())
                print(f"Trial {number + 1} of {trials}: {found:.2f} with {shown}", file=sys.stderr)
            return found

        files = {}
        with interrupts.allowed():
            baseline = subject.player({}, seed)
            best, tried = search(ranges, score, trials, seed)
            if isinstance(subject, RecipeSubject):
                files["recipe.toml"], use = subject.as_toml(best), str(path / "recipe.toml")
                plan = subject.comparison(best, games) | {"seed": seed + 1 + trials}
                gain = run_experiment(plan, out=path / "check", **pooled).arms[1]["gain"]
            else:
                scores = play(best, trials, _CHECK_MATCHES * games)
                interval = score_interval((n // 2, score) for n, score in enumerate(scores))
                gain = elo_estimate(float(np.mean(scores)), interval, len(scores)).to_dict("elo")
                use = subject.player(best, seed).text
        usual = {name: subject.usual[name] for name in ranges}
        result = TuningResult(path, best, usual, gain["elo"], tuple(gain["interval"]), use, tried)
        folder.publish(files | {"results.json": json.dumps(result.to_dict(), indent=1) + "\n"})
    return result
