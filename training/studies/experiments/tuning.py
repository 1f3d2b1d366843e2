"""`tune`: Optuna proposes constants, matches score them, and fresh games check the choice."""

import importlib.util
import math
import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median_low, mode
from typing import Any

from tafl_env import InputError, Rules
from tafl_env.inputs.settings import validate
from training.stats.elo import Scores, counted, lead
from training.studies.driver import Folder, Kind, Progress, open_bench
from training.studies.experiments.experiment import run_experiment
from training.studies.experiments.subjects import RecipeSubject, SearchSubject, Values, read_ranges
from training.studies.results import Elo, Report, Result
from training.studies.text import Table
from training.studies.trainees import Budget, make_arm

TUNING = Kind("tuning", "tunings", ("recipe.toml",))
MAX_TRIALS = 10_000
MAX_GAMES = 100_000
USUAL_AGENT = "trained:nodes=2000"
_BEST_SHARE = 0.25
_CHECK_MATCHES = 4  # the check of a search is as long as so many trials


class Trial(Result):
    values_: dict[str, Any]
    score: float


@dataclass(frozen=True)
class TuningResult(Report):
    """docs/experiments.md says what each is."""

    best: dict[str, Any]
    usual: dict[str, Any]
    elo: float
    interval: tuple[float, float]
    use: str  # a spec, or the path of a recipe
    trials: list[Trial]

    def __str__(self) -> str:
        rows = [(name, str(self.usual[name]), str(value)) for name, value in self.best.items()]
        table = Table(f"After {len(self.trials)} trials", ("constant", "usual", "tuned"), rows)
        low, high = self.interval
        meaning = "a gain" if low > 0 else "a loss" if high < 0 else "no clear gain"
        option = "--config " if self.use == str(self.folder / "recipe.toml") else ""
        return (
            f"{table}\nOn fresh games: {Elo(elo=self.elo, interval=[low, high])} Elo, {meaning}.\n"
            f"Use:     {option}{shlex.quote(self.use)}\nTrials:  {self.folder / 'results.json'}"
        )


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


def _tidy(value: Any, allowed: Any) -> Any:
    """Four digits are enough of a value from a span."""
    if isinstance(value, float) and hasattr(allowed, "low"):
        return min(max(float(f"{value:.4g}"), allowed.low), allowed.high)
    return value


def search(
    ranges: Mapping[str, Any], score: Callable[[Values, int], float], trials: int, seed: int
) -> tuple[dict[str, Any], list[Trial]]:
    """The chosen values and all the trials. `score(values, number)` is noisy, and higher is better.

    The single best trial is mostly luck, so each value is the middle one of the best few trials.
    The same scores bring the same proposals, which is how a tuning resumes.
    """
    tried: list[Trial] = []
    with _study(seed) as study:
        for number in range(trials):
            trial = study.ask(dict(ranges))
            values = {name: _tidy(trial.params[name], ranges[name]) for name in ranges}
            tried.append(Trial(values_=values, score=score(values, number)))
            study.tell(trial, tried[-1].score)
    top = sorted(tried, key=lambda trial: -trial.score)[: math.ceil(_BEST_SHARE * trials)]
    middle = {name: mode if hasattr(ranges[name], "choices") else median_low for name in ranges}
    return {name: middle[name]([trial.values_[name] for trial in top]) for name in ranges}, tried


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
    out: Folder = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Progress = False,
) -> TuningResult:
    """Tune the constants of `agent`'s search or, given a `config`, the settings of that recipe.

    Each of `vary` is `NAME`, `NAME=LOW..HIGH` or `NAME=A,B,C`; by default, all of a search's.
    A recipe's trials each train for `positions` or `minutes`. The same call again resumes.
    """
    rules, vary = Rules.load(rules), [vary] if isinstance(vary, str) else list(vary)
    _check_options(trials, games, config, (settings, positions, minutes))
    name = f"{rules.name}-{Path(config).stem if config else agent or USUAL_AGENT}"
    subject: SearchSubject | RecipeSubject
    if config:
        if not vary or (positions is None) == (minutes is None):
            raise InputError("tuning a recipe needs settings to vary, and positions or minutes")
        budget = validate(Budget, {"positions": positions, "minutes": minutes})
        usual_arm = make_arm("usual", str(config), [settings or {}], agent or "")
        subject = RecipeSubject(rules, budget, usual_arm)
    else:
        subject = SearchSubject(rules, agent or USUAL_AGENT)
    if not (ranges := read_ranges(subject, vary or list(subject.usual))):
        raise InputError("the agent fixes every constant, so there is nothing to tune")

    with open_bench(TUNING, TUNING.folder(out, name), workers, ray_address, progress) as bench:
        bench.planned = (trials + _CHECK_MATCHES) * games
        baseline, files = subject.player(bench, {}, seed), {}

        def play(values: Values, number: int, count: int) -> Scores:
            own_seed = seed + 1 + number  # its own openings, and its own run
            player = subject.player(bench, values, own_seed)
            return bench.match(rules, player, baseline, own_seed, count, balanced=True)

        def score(values: Values, number: int) -> float:
            found = fmean(score for _, score in counted(play(values, number, games)))
            shown = ", ".join(f"{key}={value}" for key, value in values.items())
            bench.say(f"Trial {number + 1} of {trials}: {found:.2f} with {shown}")
            return found

        best, tried = search(ranges, score, trials, seed)
        if isinstance(subject, RecipeSubject):
            files["recipe.toml"], use = subject.as_toml(best), str(bench.path / "recipe.toml")
            plan = subject.comparison(best, games) | {"seed": seed + 1 + trials}
            gain = run_experiment(plan, out=bench.path / "check", **bench.workers).arms[1].gain
            assert gain
        else:
            gain = Elo.of(lead(play(best, trials, _CHECK_MATCHES * games)))
            use = subject.player(bench, best, seed).text
        usual, (low, high) = {name: subject.usual[name] for name in ranges}, gain.interval
        result = TuningResult(bench.path, best, usual, gain.elo, (low, high), use, tried)
        bench.publish(result, files)
    return result
