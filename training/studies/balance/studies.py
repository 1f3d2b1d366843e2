"""`study_balance`: runs or resumes a study, and writes its results."""

import dataclasses
import json
import os
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from agents.specs import Spec, parse_spec
from tafl_env import Rules
from tafl_env.records import format_record
from training.arena.folder import ResultsFolder
from training.arena.match import interruptible
from training.runs.folder import versions
from training.runs.train import train
from training.studies.balance import comparisons
from training.studies.balance.forecast import track_record
from training.studies.balance.measurement import Bench, Measurement
from training.studies.balance.plan import LADDER, Source, Study, Subject, plan_study
from training.studies.balance.reports.tables import as_csv
from training.studies.balance.trainees import check_recipe
from training.workers.pool import open_pool

RESULTS_FORMAT = 1
_OUTPUTS = ("results.json", "results.csv", "report.html")


@dataclass(frozen=True)
class StudyResult:
    """Plain data, as in `results.json`. docs/balance.md lists the keys."""

    folder: Path
    settings: dict[str, Any]
    variants: list[dict[str, Any]]

    @property
    def results(self) -> list[dict[str, Any]]:
        """Every rung of every variant."""
        return [rung for variant in self.variants for rung in variant["rungs"]]

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": RESULTS_FORMAT,
            "versions": versions(),
            "study": self.settings,
            "results": self.results,
            "variants": [{k: v for k, v in f.items() if k != "rungs"} for f in self.variants],
            "effects": comparisons.switch_effects(self.variants),
            "ranking": comparisons.ranking(self.variants),
            "against_people": comparisons.against_people(self.variants),
            "forecast_record": track_record(),
        }


def _planned_games(study: Study, variants: int) -> int:
    rungs = len(study.agents) + len(study.trained.minutes) * study.trained.seeds
    return variants * (rungs * study.games + study.forecast_games + study.first_move_games)


def _cautions(subjects: Sequence[Subject], ladders: Sequence[Sequence[Spec]]) -> Iterator[str]:
    if timed := [spec.text for spec in ladders[0] if "time" in spec.options]:
        yield f"{', '.join(timed)}: games on a clock do not repeat; a budget in nodes does"
    models = defaultdict(set)
    for subject, specs in zip(subjects, ladders, strict=True):
        for spec in specs if subject.swept else ():
            models[subject.base, spec.text].add(spec.identity.get("model"))
    if mixed := dict.fromkeys(base for (base, _), found in models.items() if len(found) > 1):
        yield (
            f"{', '.join(mixed)}: the sweep changes which shipped model plays, and the effects"
            " include that change; trained:model=shipped:general,nodes=N plays one throughout"
        )


def _outputs(result: StudyResult) -> dict[str, str]:
    from training.studies.balance.reports.page import as_html  # matplotlib is slow to import

    data = result.to_dict()
    texts = json.dumps(data, indent=1) + "\n", as_csv(data), as_html(data)
    return dict(zip(_OUTPUTS, texts, strict=True))


def study_balance(
    variants: Source | Sequence[Source],
    *,
    agents: Sequence[str] | None = None,
    games: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    switches: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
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
    check_recipe(study.trained)
    ladders = [[parse_spec(agent, subject.rules) for agent in study.agents] for subject in subjects]
    for message in _cautions(subjects, ladders):
        warnings.warn(message, stacklevel=2)
    path = Path(os.path.expanduser(out or Path("studies", name)))
    trainer = partial(train, workers=workers, ray_address=ray_address, progress=progress)
    findings, samples, total = [], {}, _planned_games(study, len(subjects))
    with ResultsFolder(path, "study", _OUTPUTS) as folder:
        with (
            interruptible(lambda: None) as interrupts,
            open_pool(workers, ray_address) as pool,
            tqdm(total=total, unit="game", disable=None if progress else True, leave=False) as bar,
            interrupts.allowed(),
        ):
            bench = Bench(study, folder, pool, trainer, bar, progress)
            for subject, specs in zip(subjects, ladders, strict=True):
                measurement = Measurement(bench, subject, specs)
                findings.append(measurement.finding())
                for file, records in measurement.files.items():
                    samples[file] = "\n".join(map(format_record, records))
        resolved = json.loads(json.dumps(dataclasses.asdict(study), default=str))
        result = StudyResult(path, resolved, findings)
        folder.publish(samples | _outputs(result))
    return result


def explain_variant(
    variant: Source,
    *,
    agent: str = LADDER[-1],
    games: int | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
) -> dict[str, Any]:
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
    why: dict[str, Any] = study.variants[0]["why"]
    points = [p | {"game": p["game"] and str(study.folder / p["game"])} for p in why["points"]]
    return why | {"points": points}
