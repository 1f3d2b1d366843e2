"""The training loop: workers play with a recent network while the learner improves it."""

import dataclasses
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.models import Model, spec_for
from agents.networks.families import family_of
from agents.networks.family import MAX_BONUS, Arrays, Style
from agents.specs import Spec
from training.learning.learner import Learner, LossTerm
from training.learning.replay_buffer import ReplayBuffer
from training.learning.worth import soldier_worths
from training.runs.folder import RunFolder, versions
from training.runs.monitor import Monitor
from training.runs.progress import Limits, Progress, TrainingResult
from training.runs.rating import is_best, rate, stalled_sides
from training.runs.recipe import Recipe
from training.selfplay.games import SelfPlayResult, SelfPlayTask, next_handicap, play_games
from training.selfplay.restarts import Restarts
from training.selfplay.settings import Stage
from training.selfplay.supply import TASKS_PER_WORKER, FreeSupply, Supply
from training.selfplay.variety import Variety
from training.workers.interrupts import Interrupts
from training.workers.pool import Pool, WorkerError
from training.workers.shared import Shared

CHECKPOINT_SECONDS = 30
_WORTH_SAMPLES = 1000
_OWED_ROUNDS = 2  # a learner that is further behind the workers than this skips the older steps


@dataclass(frozen=True)
class Run:
    """All that a call of `train` has settled before its loop starts."""

    variety: Variety
    recipe: Recipe
    seed: int
    folder: RunFolder
    limits: Limits
    opponents: list[Spec]
    start: Arrays | None  # the weights of a new run that starts from a model
    teachers: dict[str, Model]  # as the stages name them
    loss: LossTerm | None
    callback: Callable[[TrainingResult], object] | None
    show: bool


class Trainer:
    def __init__(self, run: Run, pool: Pool) -> None:
        self._run, self._recipe, self._folder, self._pool = run, run.recipe, run.folder, pool
        self._variants = run.variety.variants
        self._learner = Learner(self._variants, run.recipe, run.seed, run.loss)
        if run.folder.checkpoint.exists():
            self.progress, state, self._buffer = run.folder.load(run.recipe.learner.buffer)
            self._learner.load_state(state)
        else:
            self.progress, self._buffer = Progress(), ReplayBuffer(run.recipe.learner.buffer)
            if run.start:
                self._learner.start_from(run.start)
        self._teachers = {name: pool.share(model) for name, model in run.teachers.items()}
        self._restarts = Restarts(self._variants[0], run.recipe.selfplay)
        self._interrupts, self._next_game = Interrupts(), self.progress.games
        # A run against the clock cannot repeat exactly anyway, so its workers need never wait.
        timed = run.limits.seconds < math.inf
        self._free = timed and pool.workers > 1 and not run.recipe.learner.lockstep

    def train(self) -> TrainingResult:
        self._publish()
        self._warm_up()
        self._monitor = Monitor(self._folder, self.progress, self._run.show)
        supply = (FreeSupply if self._free else Supply)(self._pool, play_games, self._next_task)
        with closing(supply), closing(self._monitor), self._interrupts:
            self._monitor.say(
                f"{'Resuming' if self.progress.games else 'Starting'} {self._variants[0].name} in"
                f" {self._folder.path}: {self._pool.workers} playing,"
                f" {self._recipe.network.family} network on {self._learner.device}"
            )
            try:
                self._play_and_learn(supply)
                supply.stop()
                self._rate()
            except KeyboardInterrupt:
                self._interrupts.requested = True
                self._monitor.say("Interrupted; saving")
            except WorkerError:
                self._save()
                if not self._interrupts.requested:
                    raise
            self._save()
        return self._result()

    def _play_and_learn(self, supply: Supply[SelfPlayResult]) -> None:
        progress, limits = self.progress, self._run.limits
        began = last = self._saved_at = time.monotonic()
        unpublished = 0
        while limits.share_done(progress, last - began) < 1:
            with self._interrupts.allowed():
                results = supply.take()
            for result in results:
                self._take_in(result)
            self._learner.share_done = limits.share_done(progress, last - began)
            losses = self._learn()
            unpublished += len(results)
            if unpublished >= self._pool.workers / 2:
                self._publish()
                unpublished = 0

            now = time.monotonic()
            progress.seconds, last = progress.seconds + now - last, now
            games = [game for result in results for game in result.games]
            self._monitor.add(games, losses, limits.share_done(progress, now - began))
            if progress.positions - progress.rated >= self._recipe.rating.every:
                self._rate()
            if now - self._saved_at >= CHECKPOINT_SECONDS:
                self._save()

    def _next_task(self) -> SelfPlayTask | None:
        count = math.ceil(self._recipe.selfplay.task_positions / self.progress.mean_plies)
        games = range(self._next_game, int(min(self._next_game + count, self._run.limits.games)))
        if not games:
            return None
        self._next_game = games.stop
        return self._task(games, self._recipe.stage_at(self.progress.positions))

    def _task(self, games: range, stage: Stage) -> SelfPlayTask:
        recipe, random = self._recipe, np.random.default_rng([self._run.seed, games.start, 4])
        variant = self._run.variety.draw(recipe.variety.mutant_share, random)
        return SelfPlayTask(
            self._variants[variant],
            self._published if stage.is_self_play else self._teachers.get(stage.teacher),
            stage,
            recipe.selfplay,
            self._run.seed,
            games,
            self.progress.handicap_of(variant),
            recipe.learner.device,
            variant,
            {n: line for n in games if (line := self._restarts.draw(variant, random))},
        )

    def _take_in(self, result: SelfPlayResult) -> None:
        progress, recipe, variant = self.progress, self._recipe, result.games[0].variant
        self._buffer.add(result.samples)
        self._restarts.note(result.games)
        progress.games += len(result.games)
        progress.positions += len(result.samples)
        progress.owed += len(result.samples) * recipe.learner.reuse
        progress.mean_plies += (len(result.samples) / len(result.games) - progress.mean_plies) / 8
        level = next_handicap(
            self._variants[variant],
            progress.handicap_of(variant),
            result.games,
            recipe.selfplay.handicap_rate,
            recipe.style.draw_value,
            self._pool.workers / len(self._variants),
        )
        progress.set_handicap(variant, level)

    def _learn(self) -> list[dict[str, float]]:
        progress, settings, losses = self.progress, self._recipe.learner, []
        if self._free:
            out = self._recipe.selfplay.task_positions * TASKS_PER_WORKER * self._pool.workers
            most = max(_OWED_ROUNDS * out * settings.reuse, settings.batch_size)
            progress.owed = min(progress.owed, most)

        def draw(step: int) -> tuple[NDArray[Any], np.random.Generator]:
            random = np.random.default_rng([self._run.seed, step, 2])
            return self._buffer.draw(settings.batch_size, settings.window, random), random

        due = range(progress.steps, progress.steps + int(progress.owed // settings.batch_size))
        threaded = self._pool.workers > 1
        with closing(self._learner.steps(draw, due, progress.positions, threaded)) as steps:
            for loss in steps:
                losses.append(loss)
                progress.steps += 1
                progress.owed -= settings.batch_size
                if self._interrupts.requested:
                    break
        return losses

    def _publish(self) -> None:
        """New tasks play with this version, whose weights travel once to each machine."""
        self._published: Shared[Model] = self._pool.share(self._learner.model({}))

    def _rate(self) -> None:
        progress, settings, rules = self.progress, self._recipe.rating, self._variants[0]
        if not settings.games or progress.positions == progress.rated:
            return
        self._save()
        model, opponents = self._model(), self._run.opponents
        with self._interrupts.allowed():
            rating = rate(self._pool, rules, model, opponents, settings, self._run.seed)
        model.provenance["rating"] = rating
        self._folder.keep_snapshot(model, progress.positions, settings.keep)
        if is_best(rating, progress.ratings):
            model.save(self._folder.best)
            progress.best = len(progress.ratings)
        progress.ratings.append(rating)
        self._monitor.add_rating(rating)
        for side in stalled_sides(progress.ratings):
            self._monitor.warn(
                f"the {side} have stopped learning: they lose to the fixed opponents, and are not"
                " improving. The variant may be one-sided; docs/training.md lists what to try"
            )
        self._save()

    def _save(self) -> None:
        if self.progress.best is not None and not self._recipe.rating.games:
            self._folder.set_best_aside(self.progress.ratings[self.progress.best]["positions"])
            self.progress.best = None
        self._folder.save(self.progress, self._learner.state(), self._buffer)
        model = self._model()
        model.save(self._folder.latest)
        if self.progress.best is None or not self._folder.best.exists():
            model.save(self._folder.best)
        self._monitor.report()
        self._monitor.save_games(self._variants)
        self._saved_at = time.monotonic()
        if self._run.callback and not self._interrupts.requested:
            self._run.callback(self._result())

    def _model(self) -> Model:
        """The network as it plays now, with where it comes from."""
        counts = {name: getattr(self.progress, name) for name in ("games", "positions", "steps")}
        made_by = {"recipe": self._recipe.to_dict(), "versions": versions()}
        model = self._learner.model({"seed": self._run.seed, **counts, **made_by})
        return dataclasses.replace(model, style=self._style_of(model))

    def _style_of(self, model: Model) -> Style:
        """The recipe's, with any learned bonus. Self-play never sees that."""
        style, share = model.style, self._recipe.learner.learned_bonus
        if not (share and len(self._buffer) and "alphabeta" in family_of(model.family).searches):
            return style
        random = np.random.default_rng([self._run.seed, 5])
        samples = self._buffer.draw(_WORTH_SAMPLES, self._recipe.learner.window, random)
        worths = soldier_worths(model, self._variants[0], samples, random)
        given = np.array([style.attacker_bonus, style.defender_bonus])
        bonuses = (given + share * np.maximum(worths, 0)).round().clip(max=MAX_BONUS)
        return Style(style.draw_value, *map(int, bonuses))

    def _result(self) -> TrainingResult:
        progress = self.progress
        return TrainingResult(
            self._folder.path,
            self._folder.best,
            progress.games,
            progress.positions,
            progress.seconds / 60,
            progress.handicap,
            None if progress.best is None else progress.ratings[progress.best],
            self._interrupts.requested,
            spec_for(self._folder.path, family_of(self._recipe.network.family).target),
        )

    def _warm_up(self) -> None:
        """Compile here, once, and start the workers, before the clock runs."""
        brief = dataclasses.replace(self._recipe.selfplay, max_plies=2)
        for search, teacher in sorted({(s.search, s.teacher) for s in self._recipe.stages}):
            stage = Stage(search, 2, teacher=teacher)
            task = dataclasses.replace(self._task(range(1), stage), settings=brief)
            samples = play_games(task).samples
        self._learner.warm_up(samples)
        list(self._pool.map(play_games, [task] * self._pool.workers))
