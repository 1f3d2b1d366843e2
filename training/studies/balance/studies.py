"""`study_balance`: runs or resumes a study, and writes its results."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from agents.specs import rules_for
from tafl_env import GameRecord, Rules
from tafl_env.records import format_record
from training.runs.recipe import default_recipe
from training.studies.balance.comparisons import Why
from training.studies.balance.measurement import Measurement
from training.studies.balance.plan import LADDER, Source, TrainedSettings, plan_study
from training.studies.balance.report import StudyResult
from training.studies.driver import Folder, Kind, Progress, open_bench
from training.studies.players import GENERAL, player, warn_of_clocks
from training.studies.results import plain
from training.studies.trainees import Arm, make_arm

STUDY = Kind(
    "study", "studies", ("results.csv", "report.html", "games/*-??????.otg", "why/*/[1-9]*-*.otg")
)


def _arm(settings: TrainedSettings, rules: Rules, compares: bool) -> Arm:
    changes: dict[str, Any] = {"style.draw_value": 0}  # as the study scores it
    if settings.warm_start:
        changes["network.start_from"] = GENERAL if compares else "shipped"
    return make_arm(rules.name, settings.config or default_recipe(rules), [changes])


def study_balance(
    variants: Source | Sequence[Source],
    *,
    agents: Sequence[str] | None = None,
    games: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    switches: Mapping[str, Any] | None = None,
    out: Folder = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: Progress = False,
) -> StudyResult:
    """Study some variants, or those of one study file. The same call again resumes.

    `agents`, `games`, `seed` and `settings` are laid over the study file, and `switches` over
    each variant.
    """
    given = {"agents": agents, "games": games, "seed": seed}
    study, subjects, name = plan_study(
        variants if isinstance(variants, list | tuple) else [variants],  # type: ignore[list-item]
        {**(settings or {}), **{key: value for key, value in given.items() if value is not None}},
        switches or {},
    )
    compares, trains = len(subjects) > 1, study.trained.minutes
    arms = [_arm(study.trained, s.rules, compares) if trains else None for s in subjects]
    ladders = [[player(agent, s.rules, compares) for agent in study.agents] for s in subjects]
    warn_of_clocks(ladders[0])
    from training.studies.balance.page import as_html  # matplotlib is slow, and may be missing

    with open_bench(STUDY, STUDY.folder(out, name), workers, ray_address, progress) as bench:
        bench.planned = len(subjects) * study.planned_games
        findings, records = [], dict[str, list[GameRecord]]()
        for subject, specs, arm in zip(subjects, ladders, arms, strict=True):
            played = dataclasses.replace(subject, rules=rules_for(subject.rules, specs))
            measurement = Measurement(bench, study, played, compares)
            findings.append(measurement.finding(specs, arm))
            records |= measurement.files
        result = StudyResult(bench.path, plain(dataclasses.asdict(study)), findings)
        with warnings.catch_warnings():  # these files are for `tafl play`
            warnings.filterwarnings("ignore", "OpenTafl may misplay")
            files = {file: "\n".join(map(format_record, own)) for file, own in records.items()}
        files |= {"results.csv": result.as_csv(), "report.html": as_html(result, records)}
        bench.publish(result, files)
    return result


def explain_variant(
    variant: Source,
    *,
    agent: str = LADDER[-1],
    games: int | None = None,
    seed: int | None = None,
    out: Folder = None,
    workers: int | None = None,
) -> Why:
    """The "why" of a study of one agent. Each point's `game` is the path of a file of its game."""
    study = study_balance(
        Rules.load(variant),
        agents=[agent],
        games=games,
        seed=seed,
        settings={"handicap": {"games": 0}},
        out=out,
        workers=workers,
    )
    why = study.variants[0].why
    points = [
        dataclasses.replace(p, game=p.game and str(study.folder / p.game)) for p in why.points
    ]
    return dataclasses.replace(why, points=points)
