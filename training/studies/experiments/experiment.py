"""`run_experiment`: trains arms times seeds at an equal budget, plays them, and rates them."""

import dataclasses
import json
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from tqdm import tqdm

from agents.specs import Spec, parse_spec
from training.arena.folder import ResultsFolder
from training.arena.games import Pairing
from training.arena.match import interruptible
from training.arena.text import printable, slug
from training.runs.folder import versions
from training.runs.train import train
from training.studies.experiments import report
from training.studies.experiments.plan import Arm, Experiment, Source, plan_experiment
from training.studies.experiments.ratings import Entrant, Meeting, Player, Ratings, schedule
from training.studies.experiments.trainees import Checkpoint, Nursery
from training.workers.pool import Pool, open_pool

RESULTS_FORMAT = 1
_OUTPUTS = ("results.json", "strength.svg")
_SPENT = ("games", "positions", "minutes")
_LOADED_MODELS = 4


@dataclass(frozen=True)
class ExperimentResult:
    """Plain data, as in `results.json`. docs/experiments.md lists the keys."""

    folder: Path
    data: dict[str, Any]

    @property
    def arms(self) -> list[dict[str, Any]]:
        return list(self.data["arms"])

    def to_dict(self) -> dict[str, Any]:
        return dict(self.data)

    def __str__(self) -> str:
        return report.as_text(self.data)


@dataclass
class _Field:
    """An experiment's models and anchors."""

    experiment: Experiment
    arms: Sequence[Arm]
    anchors: Mapping[str, Spec]
    nursery: Nursery
    folder: ResultsFolder
    progress: bool
    models: dict[Entrant, Checkpoint] = dataclasses.field(default_factory=dict)

    def train(self) -> None:
        """Seed by seed, so that a machine that slows down is as hard on every arm."""
        for seed, number in np.ndindex(self.experiment.seeds, len(self.arms)):
            arm = self.arms[number]
            if self.progress:
                print(printable(self._name(Entrant(number, seed, 0))), file=sys.stderr)
            checkpoints = self.nursery.grow(arm, self.experiment.seed + seed)
            self.nursery.spec(arm, checkpoints[-1])  # a model that cannot play is told at once
            self.models |= {Entrant(number, seed, n): kept for n, kept in enumerate(checkpoints)}

    def play(self, pool: Pool) -> dict[Meeting, list[float]]:
        @lru_cache(_LOADED_MODELS)
        def spec(player: Player) -> Spec:
            if isinstance(player, str):
                return self.anchors[player]
            return self.nursery.spec(self.arms[player.arm], self.models[player])

        experiment, matches = self.experiment, {}
        shape = len(self.arms), experiment.seeds, experiment.checkpoints
        meetings, hidden = schedule(*shape, experiment.anchors), None if self.progress else True
        for one, other in tqdm(meetings, unit="match", disable=hidden, leave=False):
            # Each match has openings of its own, so that their luck is independent.
            rival = (experiment.anchors.index(other),) if isinstance(other, str) else other
            seed = np.random.default_rng([experiment.seed, len(rival), *one, *rival]).integers(
                2**32
            )
            pairing = Pairing(self.nursery.rules, spec(one), spec(other), int(seed))
            matches[one, other] = self.folder.match(pool, pairing, **vars(experiment.matches))
        return matches

    def results(self, matches: Mapping[Meeting, list[float]]) -> dict[str, Any]:
        ratings, rules = Ratings(matches), self.nursery.rules
        return {
            "format": RESULTS_FORMAT,
            "versions": versions(),
            "experiment": json.loads(json.dumps(dataclasses.asdict(self.experiment), default=str)),
            "variant": rules.name,
            "fingerprint": rules.fingerprint,
            "arms": [self._arm(number, ratings) for number in range(len(self.arms))],
            "anchors": [{"agent": a, **ratings.of(a).to_dict("elo")} for a in self.anchors],
            "matches": [
                {
                    "players": [self._name(player, step=True) for player in meeting],
                    "games": len(scores),
                    "score": float(np.mean(scores)),
                    "as_attackers": float(np.mean(scores[::2])),
                    "as_defenders": float(np.mean(scores[1::2])),
                }
                for meeting, scores in matches.items()
            ],
        }

    def _name(self, player: Player, step: bool = False) -> str:
        if isinstance(player, str):
            return player
        name = f"{self.arms[player.arm].name}, seed {self.experiment.seed + player.seed}"
        return f"{name}, step {player.step + 1}" if step else name

    def _arm(self, number: int, ratings: Ratings) -> dict[str, Any]:
        arm, seeds = self.arms[number], range(self.experiment.seeds)
        steps = [[Entrant(number, s, n) for s in seeds] for n in range(self.experiment.checkpoints)]
        gain = ratings.gain(steps[-1], [entrant._replace(arm=0) for entrant in steps[-1]])
        verdict = "stronger" if gain.low > 0 else "weaker" if gain.high < 0 else "undecided"
        curve = [self._spent(step) | ratings.of_seeds(step).to_dict("elo") for step in steps]
        runs = [
            {
                "seed": self.experiment.seed + run[-1].seed,
                **ratings.of(run[-1]).to_dict("elo"),
                "model": self.models[run[-1]].model.relative_to(self.folder.path).as_posix(),
                "curve": [self._spent([kept]) | ratings.of(kept).to_dict("elo") for kept in run],
            }
            for run in zip(*steps, strict=True)
        ]
        return {
            "name": arm.name,
            **ratings.of_seeds(steps[-1]).to_dict("elo"),
            "seeds": len(seeds),
            "gain": gain.to_dict("elo") if number else None,
            "verdict": None if not number else verdict if len(seeds) > 1 else "undecided",
            "curve": curve,
            "runs": runs,
            "agent": arm.agent,
            "recipe": arm.recipe.to_dict(),
        }

    def _spent(self, entrants: Sequence[Entrant]) -> dict[str, Any]:
        """The mean, which for one run stays a whole number."""
        return {key: mean(getattr(self.models[e], key) for e in entrants) for key in _SPENT}


def run_experiment(
    experiment: Source,
    *,
    settings: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> ExperimentResult:
    """Run a file, a built-in experiment, or a dict with a file's keys. The same call resumes.

    `settings` are laid over its keys.
    """
    plan, rules, arms, name = plan_experiment(experiment, settings)
    anchors = {anchor: parse_spec(anchor, rules) for anchor in plan.anchors}
    path = Path(os.path.expanduser(out or Path("experiments", slug(name))))
    trainer = partial(train, workers=workers, ray_address=ray_address, progress=progress)
    nursery = Nursery(rules, path / "runs", plan.budget, plan.checkpoints, trainer)
    with ResultsFolder(path, "experiment", _OUTPUTS) as folder:
        field = _Field(plan, arms, anchors, nursery, folder, progress)
        with interruptible(lambda: None) as interrupts, interrupts.allowed():
            field.train()
            with open_pool(workers, ray_address) as pool:
                data = field.results(field.play(pool))
        texts = json.dumps(data, indent=1) + "\n", report.as_svg(data)
        folder.publish(dict(zip(_OUTPUTS, texts, strict=True)))
        report.write_hparams(data, path / "hparams")
    return ExperimentResult(path, data)
