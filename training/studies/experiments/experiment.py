"""`run_experiment`: trains arms times seeds at an equal budget, rates them, and compares them."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from statistics import fmean, mean, stdev
from typing import Any

from agents.specs import Spec, parse_spec
from tafl_env import InputError, Rules
from training.arena.ladder.rating import rate_spec
from training.arena.ladder.rungs import ladder_for
from training.stats.elo import Scores, counted, lead
from training.studies.driver import Bench, Folder, Kind, Progress, open_bench
from training.studies.experiments.plan import Experiment, Source, plan_experiment
from training.studies.experiments.report import (
    Anchor,
    ArmResult,
    ExperimentResult,
    Match,
    Point,
    Run,
)
from training.studies.results import Elo, plain
from training.studies.trainees import Arm, Checkpoint, Trainee

EXPERIMENT = Kind("experiment", "experiments", ("strength.svg",))
_SPENT = ("games", "positions", "minutes")


def widened(found: Elo, seeds: Sequence[float]) -> Elo:
    """Its interval holds the luck of the games. It comes to span Student's for the seeds too."""
    if len(seeds) < 2:
        return found
    from scipy.stats import t  # slow to import

    margin = float(t.ppf(0.975, len(seeds) - 1)) * stdev(seeds) / math.sqrt(len(seeds))
    low, high = found.interval
    ends = [min(low, found.elo - margin), max(high, found.elo + margin)]
    return dataclasses.replace(found, interval=ends)


def mean_rating(seeds: Sequence[Elo]) -> Elo:
    """The rating that such runs have on average."""
    elos = [seed.elo for seed in seeds]
    down, up = (
        math.hypot(*(s.interval[end] - s.elo for s in seeds)) / len(seeds) for end in (0, 1)
    )
    return widened(Elo(elo=fmean(elos), interval=[fmean(elos) - down, fmean(elos) + up]), elos)


def gain_of(matches: Sequence[Scores]) -> Elo:
    """The lead in all these games, which are a match for each pair of seeds."""
    together = lead([score for scores in matches for score in scores])
    return widened(Elo.of(together), [lead(scores).value for scores in matches])


class _Field:
    """An experiment's models, and their games."""

    def __init__(self, bench: Bench, plan: Experiment, rules: Rules, arms: Sequence[Arm]) -> None:
        """Trains seed by seed, so that a machine that slows down is as hard on every arm."""
        self._bench, self._plan, self._rules, self._arms = bench, plan, rules, arms
        self._seeds = range(plan.seed, plan.seed + plan.seeds)
        self._games = plan.rating.games or plan.matches.games
        self._models: dict[tuple[str, int], tuple[Trainee, list[Checkpoint]]] = {}
        self.matches: list[Match] = []
        for seed in self._seeds:
            for arm in arms:
                trainee = Trainee(bench, rules, arm, seed)
                kept = trainee.in_steps(plan.budget, plan.checkpoints)
                trainee.spec(kept[-1])  # a model that cannot play is told at once
                self._models[arm.name, seed] = trainee, [trainee.start(kept[0]), *kept]
        ratings = len(self._models) * (plan.checkpoints + 1) + len(plan.anchors)
        bench.planned = ratings * self._games + (len(arms) - 1) * plan.seeds * plan.matches.games

    def rate(self, spec: Spec, seed: int, near: float | None = None) -> Anchor:
        bench, rules, games = self._bench, self._rules, self._games
        key = {"agent": spec.identity, "games": games, "seed": seed, "near": near}
        stored = bench.series("rating", rules=rules.fingerprint, ladder=ladder_for(rules).id, **key)
        if not stored.rows:
            rating = rate_spec(bench.pool, rules, spec, games, seed, near)
            if not rating.games:
                raise InputError(f"{spec.text} forfeited too many games: {min(rating.forfeits)}")
            stored.extend([rating.to_dict()])
        bench.advance(games)
        (row,) = stored.rows
        forfeits = games - row["games"]
        return Anchor(agent=spec.text, elo=row["elo"], interval=row["interval"], forfeits=forfeits)

    def result(self, arm: Arm) -> ArmResult:
        runs, gain, verdict = [self._run(arm, seed) for seed in self._seeds], None, None
        if arm is not self._arms[0]:
            gain = gain_of([self._meet(arm, seed) for seed in self._seeds])
            low, high = gain.interval if len(runs) > 1 else (0, 0)
            verdict = "stronger" if low > 0 else "weaker" if high < 0 else "undecided"
        curve = [
            Point(
                **{key: mean(point[key] for point in step) for key in _SPENT}, **mean_rating(step)
            )
            for step in zip(*(run.curve for run in runs), strict=True)
        ]
        return ArmResult(
            name=arm.name,
            elo=curve[-1].elo,
            interval=curve[-1].interval,
            seeds=len(runs),
            gain=gain,
            verdict=verdict,
            curve=curve,
            runs=runs,
            agent=arm.agent,
            recipe=arm.recipe.to_dict(),
        )

    def _run(self, arm: Arm, seed: int) -> Run:
        self._bench.begin(f"Rating {arm.name}, seed {seed}")
        (trainee, kept), curve = self._models[arm.name, seed], list[Point]()
        for step, checkpoint in enumerate(kept):
            near = curve[-1].elo if step > 1 else None
            found = self.rate(trainee.spec(checkpoint), seed, near)
            spent = {key: getattr(checkpoint, key) for key in _SPENT}
            curve.append(Point(elo=found.elo, interval=found.interval, **spent))
        model = kept[-1].model.relative_to(self._bench.path).as_posix()
        return Run(seed=seed, elo=found.elo, interval=found.interval, model=model, curve=curve)

    def _meet(self, arm: Arm, seed: int) -> Scores:
        """An arm's final model against the first arm's of the same seed."""
        rivals = [self._models[each.name, seed] for each in (arm, self._arms[0])]
        own, first = (trainee.spec(kept[-1]) for trainee, kept in rivals)
        scores = self._bench.match(self._rules, own, first, seed, **vars(self._plan.matches))
        kept = [score for _, score in counted(scores)]
        match = Match(
            players=[f"{trainee.arm.name}, seed {seed}" for trainee, _ in rivals],
            games=len(kept),
            score=fmean(kept),
            as_attackers=fmean(kept[::2]),
            as_defenders=fmean(kept[1::2]),
        )
        self.matches.append(match)
        return scores


def run_experiment(
    experiment: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    out: Folder = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Progress = False,
) -> ExperimentResult:
    """Run a file, a built-in experiment, or a dict with a file's keys. The same call resumes.

    `settings` are laid over its keys.
    """
    plan, rules, arms, name = plan_experiment(experiment, settings)
    anchors, path = [parse_spec(text, rules) for text in plan.anchors], EXPERIMENT.folder(out, name)
    with open_bench(EXPERIMENT, path, workers, ray_address, progress) as bench:
        field = _Field(bench, plan, rules, arms)
        result = ExperimentResult(
            path,
            plain(dataclasses.asdict(plan)),
            rules.name,
            rules.fingerprint,
            ladder_for(rules).id,
            [field.result(arm) for arm in arms],
            [field.rate(spec, plan.seed) for spec in anchors],
            field.matches,
        )
        bench.publish(result, {"strength.svg": result.as_svg()})
        result.write_hparams()
    return result
