"""A stage's opponents, the table of how the network fares against each, and whom it plays next."""

import dataclasses
from collections.abc import Iterable, Mapping
from statistics import fmean

import numpy as np

from agents.models import Model
from agents.networks.families import family_of
from agents.specs import Spec, model_spec
from tafl_env import Rules, Side
from training.runs.folder import RunFolder
from training.runs.progress import Progress
from training.runs.recipe import Recipe
from training.selfplay.games import PlayedGame
from training.selfplay.settings import Stage
from training.workers.pool import Pool
from training.workers.shared import Shared

_LEAST_LOSS = 0.05  # so that an opponent that always loses is still met now and then
_MEMORY = 0.5  # what a game counts for, for each period that has passed since
_PERIODS = 8  # that count


class League:
    """Time runs in periods of `league.every` positions. In each, the network of then joins."""

    def __init__(
        self,
        stage: Stage,
        recipe: Recipe,
        rules: Rules,
        fixed: Mapping[str, Spec],
        folder: RunFolder,
        pool: Pool,
        progress: Progress,
    ) -> None:
        self._stage, self._recipe, self._settings = stage, recipe, recipe.league
        self._rules, self._folder, self._pool, self._progress = rules, folder, pool, progress
        self._fixed = {name: self._share(spec) for name, spec in fixed.items()}
        self._past: dict[str, Shared[Spec]] = {}
        self._weigh()

    def draw(self, random: np.random.Generator) -> tuple[str, Shared[Spec]] | None:
        members, weights = self._odds  # one read, since another thread replaces it
        return members[random.choice(len(members), p=weights)] if members else None

    def note(self, name: str, games: Iterable[PlayedGame]) -> None:
        row = self._progress.payoffs.setdefault(str(self._period), {}).setdefault(name, {})
        for game in games:
            tally = row.setdefault(str(game.side), [0.0, 0])
            tally[0] += game.score
            tally[1] += 1

    def admit(self, network: Shared[Model]) -> None:
        """The network joins, unless it has in this period. The newest `league.keep` stay."""
        if self._stage.league and not self._past:  # an earlier call or stage may have left some
            target = family_of(self._recipe.network.family).target
            for path in self._folder.league_models():
                if int(path.stem) <= self._period:  # a later one is of work that a kill lost
                    self._seat(int(path.stem), Model.load(path).with_network(target))
        if self._stage.league and _name(self._period) not in self._past:
            self._folder.keep_league_model(network.get(), self._period, self._settings.keep)
            self._seat(self._period, network.get())
        self._weigh()

    def score(self, name: str) -> float:
        """The network's recent score, the sides counting alike. With no games it is a half."""
        scores, recent = [], list(self._progress.payoffs.items())[-_PERIODS:]
        for side in Side if self._stage.side == "both" else [self._stage.side]:
            tally = np.array([0.5, 1.0])
            for start, row in recent:
                weight = _MEMORY ** ((self._period - int(start)) / self._settings.every)
                tally += weight * np.array(row.get(name, {}).get(str(side), (0, 0)))
            scores.append(tally[0] / tally[1])
        return fmean(scores)

    def figures(self) -> dict[str, float]:
        figures = {f"league/score_vs_{name}": self.score(name) for name in self._fixed}
        if past := [self.score(name) for name in self._past]:
            figures |= {"league/score_vs_past": fmean(past), "league/worst_vs_past": min(past)}
        return figures

    @property
    def _period(self) -> int:
        """The positions at which it began."""
        return self._progress.positions // self._settings.every * self._settings.every

    def _share(self, spec: Spec) -> Shared[Spec]:
        return self._pool.share(spec.on_device(self._recipe.learner.device))

    def _seat(self, period: int, model: Model) -> None:
        player = dataclasses.replace(model.for_rules(self._rules), search=self._stage.search)
        spec = model_spec(_name(period), player, self._stage.budget)
        past = [*self._past.items(), (spec.text, self._share(spec))]
        self._past = dict(past[-self._settings.keep :])

    def _weigh(self) -> None:
        members = [*self._fixed.items(), *self._past.items()]
        losses = np.array([max(1 - self.score(name), _LEAST_LOSS) for name, _ in members])
        weights = losses**self._settings.priority
        self._odds = members, weights / weights.sum()


def _name(period: int) -> str:
    return f"self at {period}"
