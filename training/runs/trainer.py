"""The training loop: workers play with a recent network while the learner improves it."""

import dataclasses
import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from agents.base import ForfeitError
from agents.models import Model, spec_for
from agents.networks.encoding import workbench
from agents.networks.families import family_of
from agents.networks.family import MAX_BONUS, Style
from agents.specs import Spec, model_spec
from training.arena.versions import versions
from training.learning.forced import are_forced
from training.learning.learner import Learner, is_reading
from training.learning.replay_buffer import Drawn, ReplayBuffer
from training.learning.worth import soldier_worths
from training.runs.folder import RunFolder
from training.runs.monitor import Monitor
from training.runs.progress import Limits, Progress, TrainingResult
from training.runs.rating import is_best, rate, rate_on_ladder
from training.runs.recipe import Recipe
from training.runs.sources import Source, Task, run_task
from training.selfplay.games import SelfPlayResult, SelfPlayTask
from training.selfplay.restarts import Restarts
from training.selfplay.settings import Stage
from training.selfplay.supply import FreeSupply, Supply
from training.selfplay.variety import Variety
from training.workers.interrupts import Interrupts
from training.workers.pool import Pool, WorkerError
from training.workers.shared import Shared

CHECKPOINT_SECONDS = 30
_WORTH_SAMPLES = 1000


@dataclass(frozen=True)
class Run:
    """All that a call of `train` has settled before its loop starts."""

    variety: Variety
    recipe: Recipe
    seed: int
    folder: RunFolder
    limits: Limits
    learner: Learner
    sources: Mapping[Stage, Source]
    restarts: Restarts
    opponents: list[Spec]  # of the ratings
    changes: list[str]  # since the run's last call
    callback: Callable[[TrainingResult], object] | None
    show: bool


class Trainer:
    def __init__(self, run: Run, pool: Pool) -> None:
        self._run, self._recipe, self._folder, self._pool = run, run.recipe, run.folder, pool
        self._variants, self._learner = run.variety.variants, run.learner
        if run.folder.checkpoint.exists():
            self.progress, state, self._buffer = run.folder.load(run.recipe.learner.buffer)
            self._learner.load_state(state)
        else:
            self.progress, self._buffer = Progress(), ReplayBuffer(run.recipe.learner.buffer)
        for source in run.sources.values():
            source.open(pool, self.progress)
        self._are_forced = partial(are_forced, workbench(self._variants))
        self._interrupts, self._next_game = Interrupts(), self.progress.games
        self._record, self._examine_next = run.folder.record(), False

    def train(self) -> TrainingResult:
        run, settings = self._run, self._recipe.learner
        self._publish()
        self._warm_up()
        self._monitor = Monitor(self._folder, self.progress, settings.batch_size, run.show)
        # A run against the clock cannot repeat exactly anyway, so its workers may run ahead.
        free = run.limits.seconds < math.inf and self._pool.workers > 1 and not settings.lockstep
        with closing(self._monitor), self._interrupts:
            self._greet()
            try:
                if not self.progress.positions:
                    self._place_on_ladder()
                kind = FreeSupply if free else Supply
                with closing(kind(self._pool, run_task, self._next_task)) as supply:
                    self._play_and_learn(supply)
                    supply.stop()
                    self._rate()
            except KeyboardInterrupt:
                self._interrupts.requested = True
                self._monitor.say("Interrupted; saving")
            except (WorkerError, ForfeitError):
                self._save()
                if not self._interrupts.requested:
                    raise
            self._save()
        return self._result()

    def _greet(self) -> None:
        self._monitor.say(
            f"{'Resuming' if self.progress.games else 'Starting'} {self._variants[0].name} in"
            f" {self._folder.path}: {self._pool.workers} playing,"
            f" {self._recipe.network.family} network on {self._learner.device}"
        )
        if self._run.changes:
            self._monitor.say(f"Changed since the last call: {'; '.join(self._run.changes)}")
        if self._folder.damage:
            self._monitor.warn("buffer", self._folder.damage)

    def _play_and_learn(self, supply: Supply[tuple[Stage, SelfPlayResult]]) -> None:
        progress, limits = self.progress, self._run.limits
        began = last = self._saved_at = time.monotonic()
        unpublished = 0
        while limits.share_done(progress, last - began) < 1:
            with self._interrupts.allowed():
                results = supply.take()
            for stage, result in results:
                self._take_in(self._run.sources[stage], result)
            self._learner.share_done = limits.share_done(progress, last - began)
            self._learn()
            unpublished += len(results)
            if unpublished >= self._pool.workers / 2:
                self._publish()
                unpublished = 0

            now = time.monotonic()
            progress.seconds, last = progress.seconds + now - last, now
            games = [game for _, result in results for game in result.games]
            self._monitor.add(games, limits.share_done(progress, now - began))
            if progress.positions - progress.rated >= self._recipe.rating.every:
                self._rate()
            if now - self._saved_at >= CHECKPOINT_SECONDS:
                self._save()

    def _next_task(self) -> Task | None:
        count = math.ceil(self._recipe.selfplay.task_positions / self.progress.mean_plies)
        games = range(self._next_game, int(min(self._next_game + count, self._run.limits.games)))
        if not games:
            return None
        self._next_game = games.stop
        return self._task(games, self._recipe.stage_at(self.progress.positions))

    def _task(self, games: range, stage: Stage, brief: bool = False) -> Task:
        recipe, random = self._recipe, np.random.default_rng([self._run.seed, games.start, 4])
        variant = self._run.variety.draw(recipe.variety.mutant_share, random)
        usual = SelfPlayTask(
            self._variants[variant],
            self._published,
            dataclasses.replace(stage, budget=2, cheap_budget=2) if brief else stage,
            dataclasses.replace(recipe.selfplay, max_plies=2) if brief else recipe.selfplay,
            self._run.seed,
            games,
            self.progress.handicap_of(variant),
            recipe.learner.device,
            variant,
            {n: line for n in games if (line := self._run.restarts.draw(variant, random))},
            workers=1 if brief else self._pool.workers,
        )
        return self._run.sources[stage].task(usual, random)

    def _take_in(self, source: Source, result: SelfPlayResult) -> None:
        progress = self.progress
        if self._examine_next:
            self._examine(source, result)
        self._buffer.add(result.samples)
        self._run.restarts.note(result.games)
        progress.games += len(result.games)
        progress.positions += len(result.samples)
        progress.owed += len(result.samples) * self._recipe.learner.reuse
        progress.mean_plies += (len(result.samples) / len(result.games) - progress.mean_plies) / 8
        source.hear(result, self._published)
        self._monitor.note(source.figures())

    def _examine(self, source: Source, result: SelfPlayResult) -> None:
        """Try the network on samples that it learns from, and on some that it has not met."""
        settings, random = self._recipe.learner, np.random.default_rng(self.progress.steps)
        window = self._recipe.window_at(self.progress.positions)
        batches = {"seen": self._buffer.draw(settings.batch_size, window, random)}
        self._monitor.note(
            {"learner/age": float(self._buffer.end - batches["seen"].numbers.mean())}
        )
        if len(unseen := source.unseen(result)):
            batches["unseen"] = Drawn.of(random.choice(unseen, settings.batch_size))
        for group, drawn in batches.items():
            figures = self._learner.examine(drawn, random)
            self._monitor.note({f"{group}/{name}": figure for name, figure in figures.items()})
        self._monitor.check()
        self._examine_next = False

    def _learn(self) -> None:
        """Every step that is owed, so that `learner.reuse` holds however fast the workers are."""
        progress, settings = self.progress, self._recipe.learner

        def draw(step: int) -> tuple[Drawn, np.random.Generator]:
            random = np.random.default_rng([self._run.seed, step, 2])
            return self._draw(settings.batch_size, random), random

        due = range(progress.steps, progress.steps + int(progress.owed // settings.batch_size))
        threaded = self._pool.workers > 1
        with closing(self._learner.steps(draw, due, progress.positions, threaded)) as steps:
            for figures in steps:
                self._monitor.note(figures)
                self._examine_next |= is_reading(progress.steps)
                progress.steps += 1
                progress.owed -= settings.batch_size
                if self._interrupts.requested:
                    break

    def _publish(self) -> None:
        """New tasks play with this version, whose weights travel once to each machine."""
        self._published: Shared[Model] = self._pool.share(self._playing({}))

    def _playing(self, provenance: dict[str, Any]) -> Model:
        style = self._recipe.style_at(self.progress.positions)
        return dataclasses.replace(self._learner.model(provenance), style=style)

    def _draw(self, count: int, random: np.random.Generator) -> Drawn:
        window = self._recipe.window_at(self.progress.positions)
        shun = self._are_forced if self._recipe.learner.shun_forced else None
        return self._buffer.draw(count, window, random, shun)

    def _rate(self) -> None:
        progress, settings, rules = self.progress, self._recipe.rating, self._variants[0]
        if not settings.games or progress.positions == progress.rated:
            return
        self._save()
        model, device = self._model(), self._recipe.learner.device
        players = self._player(model), [spec.on_device(device) for spec in self._run.opponents]
        with self._interrupts.allowed():
            rating = rate(self._pool, rules, *players, settings, self._run.seed, progress.positions)
        model.provenance["rating"] = rating
        self._folder.keep_snapshot(model, progress.positions, settings.keep)
        if is_best(rating, progress.ratings):
            model.save(self._folder.best)
            progress.best = len(progress.ratings)
        progress.ratings.append(rating)
        self._monitor.add_rating(rating)
        self._monitor.check()
        self._place_on_ladder()
        self._save()

    def _place_on_ladder(self) -> None:
        progress, settings, seed = self.progress, self._recipe.rating, self._run.seed
        placed = progress.elos and progress.elos[-1]["positions"] == progress.positions
        if settings.games and settings.ladder and not placed:
            player = self._player(self._model())
            with self._interrupts.allowed():
                point = rate_on_ladder(
                    self._pool, self._variants[0], player, settings, seed, progress
                )
            progress.elos.append(point)
            self._monitor.add_elo(point)

    def _player(self, model: Model) -> Spec:
        model, recipe = model.for_rules(self._variants[0]), self._recipe
        return model_spec("checkpoint", model, recipe.rating.budget).on_device(
            recipe.learner.device
        )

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
        self._folder.write_payoffs(self.progress)
        self._saved_at = time.monotonic()
        if self._run.callback and not self._interrupts.requested:
            self._run.callback(self._result())

    def _model(self) -> Model:
        """The network as it plays now, with where it comes from."""
        counts = {name: getattr(self.progress, name) for name in ("games", "positions", "steps")}
        made_by = {"recipe": self._recipe.to_dict(), "versions": versions()}
        made_by |= {
            "start": self._record["origin"]["start_mark"],
            "history": self._record["history"],
        }
        model = self._playing({"seed": self._run.seed, **counts, **made_by})
        return dataclasses.replace(model, style=self._style_of(model))

    def _style_of(self, model: Model) -> Style:
        """The recipe's, with any learned bonus. Self-play never sees that."""
        style, share = model.style, self._recipe.learner.learned_bonus
        if not (share and len(self._buffer) and family_of(model.family).compiled):
            return style
        random = np.random.default_rng([self._run.seed, 5])
        samples = self._draw(_WORTH_SAMPLES, random).samples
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
            list(progress.elos),
            dict(self._monitor.warnings),
        )

    def _warm_up(self) -> None:
        """Compile here, once, and start the workers, before the clock runs."""
        tasks = [self._task(range(1), stage, brief=True) for stage in self._run.sources]
        results = [task.run() for task in tasks]
        self._learner.warm_up(results[-1].samples)
        self._are_forced(results[-1].samples)
        list(self._pool.map(run_task, tasks[-1:] * self._pool.workers))
