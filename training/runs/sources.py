"""Where a stage's samples come from. A new kind of source is a class here."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from agents.models import Model, load_source
from agents.networks.families import family_of
from agents.specs import parse_spec
from tafl_env import InputError, Rules, Side
from training.runs.folder import RunFolder
from training.runs.league import League
from training.runs.progress import Progress
from training.runs.recipe import Recipe
from training.selfplay.games import PlayedGame, Rival, SelfPlayResult, SelfPlayTask, next_handicap
from training.selfplay.recorded import lessons
from training.selfplay.settings import Stage
from training.workers.pool import Pool
from training.workers.shared import Shared

_HELD_OUT = 20  # one recorded game in so many


class Task(Protocol):
    """A batch of games that a worker can make."""

    @property
    def stage(self) -> Stage: ...
    def run(self) -> SelfPlayResult: ...


def run_task(task: Task) -> tuple[Stage, SelfPlayResult]:
    return task.stage, task.run()


class Source:
    """The network plays itself. Each other source changes a part of that."""

    def __init__(self, stage: Stage, recipe: Recipe, variants: Sequence[Rules]) -> None:
        self._stage, self._recipe, self._variants = stage, recipe, variants

    def open(self, pool: Pool, progress: Progress) -> None:
        self._pool, self._progress = pool, progress

    def task(self, usual: SelfPlayTask, random: np.random.Generator) -> Task:
        """What makes the games that `usual` numbers. Another thread may call this."""
        return usual

    def hear(self, result: SelfPlayResult, network: Shared[Model]) -> None:
        """A batch has come back, and the run's network is now this one."""
        self._steer(result.games)

    def unseen(self, result: SelfPlayResult) -> NDArray[Any]:
        """Samples that the learner has not met, when it is about to get `result`."""
        return result.samples[result.samples["aside"] == 0]

    def figures(self) -> dict[str, float]:
        """Curves of its own."""
        return {}

    def _steer(self, games: Sequence[PlayedGame], side: Side | None = None) -> None:
        """Move the handicap towards an even score. Against a rival, each `side` has its own."""
        progress, recipe, variant = self._progress, self._recipe, games[0].variant
        level = next_handicap(
            self._variants[variant],
            progress.handicap_of(variant, side),
            games,
            recipe.selfplay.handicap_rate,
            recipe.style.draw_value,
            self._pool.workers / len(self._variants),
        )
        progress.set_handicap(variant, level, side)


class Watched(Source):
    """A teacher plays itself, or else the search does without a network."""

    def __init__(self, stage: Stage, recipe: Recipe, variants: Sequence[Rules]) -> None:
        super().__init__(stage, recipe, variants)
        self._teacher = teacher = load_source(stage.teacher, variants[0]) if stage.teacher else None
        if teacher and not stage.player.runs(family_of(teacher.for_rules(variants[0]).family)):
            raise InputError(
                f"{stage.search} cannot run the teacher {stage.teacher}: it runs"
                f" {stage.player.networks} only"
            )

    def open(self, pool: Pool, progress: Progress) -> None:
        super().open(pool, progress)
        self._shared = self._teacher and pool.share(self._teacher)

    def task(self, usual: SelfPlayTask, random: np.random.Generator) -> Task:
        return dataclasses.replace(usual, model=self._shared)


@dataclass(frozen=True)
class _Ready:
    stage: Stage
    result: SelfPlayResult

    def run(self) -> SelfPlayResult:
        return self.result


class Recorded(Source):
    """A file's games, shuffled, and round again as often as the stage lasts."""

    def __init__(self, stage: Stage, recipe: Recipe, variants: Sequence[Rules], seed: int) -> None:
        super().__init__(stage, recipe, variants)
        games = lessons(stage.games, variants, recipe.selfplay.discount, recipe.style.draw_value)
        games = [games[i] for i in np.random.default_rng([seed, 6]).permutation(len(games))]
        held = len(games) // _HELD_OUT
        self._games = games[held:]
        self._held = np.concatenate([games[0][0][:0], *(samples for samples, _ in games[:held])])

    def task(self, usual: SelfPlayTask, random: np.random.Generator) -> Task:
        chosen = [self._games[number % len(self._games)] for number in usual.games]
        samples = np.concatenate([samples for samples, _ in chosen])
        samples["game"] = np.repeat(usual.games, [len(samples) for samples, _ in chosen])
        games = [PlayedGame("", s["played"], end, False, int(s["variant"][0])) for s, end in chosen]
        return _Ready(self._stage, SelfPlayResult(games, samples))

    def hear(self, result: SelfPlayResult, network: Shared[Model]) -> None:
        """Nothing steers a game that is over."""

    def unseen(self, result: SelfPlayResult) -> NDArray[Any]:
        return self._held


class Rivals(Source):
    """The network plays fixed opponents or its own past, and above all those that beat it."""

    def __init__(
        self, stage: Stage, recipe: Recipe, variants: Sequence[Rules], folder: RunFolder
    ) -> None:
        super().__init__(stage, recipe, variants)
        self._folder = folder
        self._fixed = {text: parse_spec(text, variants[0]) for text in stage.opponents}

    def open(self, pool: Pool, progress: Progress) -> None:
        super().open(pool, progress)
        fixed = {text: spec.with_even_draws() for text, spec in self._fixed.items()}
        about = self._stage, self._recipe, self._variants[0]
        self._league = League(*about, fixed, self._folder, pool, progress)

    def task(self, usual: SelfPlayTask, random: np.random.Generator) -> Task:
        drawn = self._league.draw(random)
        if not drawn or usual.variant or random.random() < self._stage.self_share:
            return usual
        name, spec = drawn
        # Its past is about as strong as it is, so those games take self-play's handicap.
        levels = {
            s: self._progress.handicap_of(0, s if name in self._fixed else None) for s in Side
        }
        return dataclasses.replace(usual, rival=Rival(name, spec, levels))

    def hear(self, result: SelfPlayResult, network: Shared[Model]) -> None:
        games, name = result.games, result.games[0].rival
        if name in self._fixed:
            for side in Side:
                if own := [game for game in games if game.side is side]:
                    self._steer(own, side)
            games = [game for game in games if not game.handicapped]  # the others are held level
        else:
            self._steer(games)
        if name:
            self._league.note(name, [game for game in games if not game.restarted])
        self._league.admit(network)

    def figures(self) -> dict[str, float]:
        return self._league.figures()


def make_sources(
    recipe: Recipe, variants: Sequence[Rules], folder: RunFolder, seed: int
) -> dict[Stage, Source]:
    """One for each stage. They read the recipe's files now, so that a fault there costs nothing."""

    def source_of(stage: Stage) -> Source:
        if stage.games:
            return Recorded(stage, recipe, variants, seed)
        if stage.opponents or stage.league:
            return Rivals(stage, recipe, variants, folder)
        return (Watched if stage.is_watched else Source)(stage, recipe, variants)

    return {stage: source_of(stage) for stage in recipe.played_stages}
