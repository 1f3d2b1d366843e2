"""Measures one variant: each rung of its ladder, its material, its forecast, and why."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from agents.specs import Spec, model_spec
from tafl_env import GameRecord
from training.arena.folder import ResultsFolder, Row, Series
from training.arena.games import Dealer, Pairing
from training.arena.text import slug
from training.runs.progress import TrainingResult
from training.stats.intervals import score_interval
from training.studies.balance import games, ladder
from training.studies.balance.comparisons import Finding
from training.studies.balance.forecast import forecast
from training.studies.balance.games import Material
from training.studies.balance.material import measure_material
from training.studies.balance.plan import Study, Subject
from training.studies.balance.reports.verdict import percent, verdict
from training.studies.balance.trainees import load_trained, trained_model
from training.studies.balance.why import endings, first_moves
from training.studies.balance.why.points import Point, record_of
from training.studies.balance.why.thought import thought
from training.workers.pool import Pool


@dataclasses.dataclass
class Bench:
    """What the variants of a study share."""

    study: Study
    folder: ResultsFolder
    pool: Pool
    train: Callable[..., TrainingResult]
    bar: "tqdm[Any]"
    talks: bool


class _Played(NamedTuple):
    rung: ladder.Rung
    rows: list[Row]
    spec: Spec  # of a trained rung, the first seed's


class Measurement:
    def __init__(self, bench: Bench, subject: Subject, specs: Sequence[Spec]) -> None:
        self._bench, self._subject, self._specs = bench, subject, specs
        self._study, self._rules = bench.study, subject.rules
        self._openings = self._series("openings")
        self._stem = f"{slug(self._rules.name)}-{self._rules.fingerprint[:6]}"
        self._samples: list[GameRecord] = []
        self.files: dict[str, list[GameRecord]] = {f"games/{self._stem}.otg": self._samples}

    def finding(self) -> Finding:
        study, rules, subject = self._study, self._rules, self._subject
        played = [self._rung(spec) for spec in self._specs]
        played += [self._trained_rung(minutes) for minutes in study.trained.minutes]
        rungs, field = [each.rung for each in played], self._field()
        handicap = worth = None
        if count := study.games if study.handicap.games is None else study.handicap.games:
            self._begin("handicap")
            handicap, worth = measure_material(rules, count, self._play_material)
        finding = {
            "variant": rules.name,
            "fingerprint": rules.fingerprint,
            "rules": rules.to_dict(),
            "base": subject.base,
            "swept": subject.swept,
            "human": subject.human,
            "rungs": rungs,
            "settled": ladder.has_settled(rungs),
            "handicap": handicap,
            "defender_worth": worth,
            "forecast": forecast(rules, [row["score"] for row in field]) if field else None,
            "why": self._why(next(p for p in played if p.rung is ladder.climb(rungs)[-1]), field),
            "samples": next(iter(self.files)),
        }
        return finding | {"verdict": verdict(finding)}

    def _series(self, kind: str, **key: Any) -> Series:
        rules, seed = self._rules.fingerprint, self._study.seed
        return self._bench.folder.series({"kind": kind, "rules": rules, "seed": seed, **key})

    def _first(
        self,
        series: Series,
        count: int,
        play: Callable[[Any], list[Row]],
        task: Callable[[range], Any],
        added: Callable[[], object] = lambda: None,
    ) -> list[Row]:
        """The first `count` rows, each with its `number`. Those that are missing are played."""
        missing = range(len(series.rows), count)
        series.extend(Dealer(self._bench.pool).deal(play, task, missing), added)
        return [row | {"number": number} for number, row in enumerate(series.rows[:count])]

    def _begin(self, what: str) -> None:
        self._bench.bar.set_description_str(f"{self._rules.name[:40]}, {what[:40]}")

    def _rung(self, spec: Spec) -> _Played:
        bench, study, rules = self._bench, self._study, self._rules
        self._begin(spec.text)
        spec.warm_up(rules)
        series = self._series("mirror", agent=spec.identity, max_plies=study.max_plies)

        pairing = bench.pool.share(Pairing(rules, spec, spec, study.seed, study.max_plies))
        before = bench.bar.n

        def play(count: int) -> list[Row]:
            opening_task = partial(games.OpeningTask, rules, study.seed)
            openings = self._first(self._openings, count, games.find_openings, opening_task)

            def task(numbers: range) -> games.MirrorTask:
                return games.MirrorTask(pairing, numbers, openings[numbers.start : numbers.stop])

            return self._first(series, count, games.play_mirror, task, bench.bar.update)

        rows = ladder.play_to_precision(play, study.games, study.precision)
        bench.bar.update(before + study.games - bench.bar.n)
        rung = {"variant": rules.name, "agent": spec.text, **ladder.summarise(rows)}
        if "model" in spec.options:
            rung["model"] = spec.identity["model"]
        if bench.talks:
            bench.bar.write(f"{rules.name}, {spec.text}: defenders {percent(rung)}", sys.stderr)
        self._samples += [record_of(rules, row, spec.text) for row in rows[: games.SAMPLE_GAMES]]
        return _Played(rung, rows, spec)

    def _trained_rung(self, minutes: float) -> _Played:
        bench, settings, rules = self._bench, self._study.trained, self._rules
        name, specs, home = f"trained {minutes:g} min", [], bench.folder.path / "agents"
        for seed in range(self._study.seed, self._study.seed + settings.seeds):
            self._begin(f"training seed {seed}")
            path = trained_model(rules, settings, minutes, seed, home, bench.train)
            model = load_trained(path, settings)
            specs.append(model_spec(f"{name}, seed {seed}", model, settings.nodes))
        seeds, each, _ = zip(*map(self._rung, specs), strict=True)
        for seed_rung, spec in zip(seeds, specs, strict=True):
            seed_rung["training_positions"] = spec.options["model"].provenance["positions"]
        rung = ladder.pool_seeds(seeds, rows := [row for own in each for row in own])
        if self._specs and settings.check_games and minutes == settings.minutes[-1]:
            rung["check"] = self._check(specs, self._specs[-1])
        return _Played({"variant": rules.name, "agent": name, **rung}, rows, specs[0])

    def _check(self, trainees: Sequence[Spec], opponent: Spec) -> dict[str, Any]:
        """A match against the top given rung, which shows whether the ladder really rises."""
        self._begin(f"trained against {opponent.text}")
        count, seed = self._study.trained.check_games, self._study.seed

        def play(spec: Spec) -> list[float]:
            series = self._series("check", agent=spec.identity, opponent=opponent.identity)
            return series.match(self._bench.pool, Pairing(self._rules, spec, opponent, seed), count)

        scores = [(n // 2, score) for spec in trainees for n, score in enumerate(play(spec))]
        return {
            "opponent": opponent.text,
            "games": len(scores),
            "score": float(np.mean([score for _, score in scores])),
            "interval": list(score_interval(scores)),
        }

    def _field(self) -> list[Row]:
        self._begin("forecast")
        series = self._series("field", nodes=games.FIELD)
        task, count = (
            partial(games.FieldTask, self._rules, self._study.seed),
            self._study.forecast_games,
        )
        before = self._bench.bar.n
        rows = self._first(series, count, games.play_field, task, self._bench.bar.update)
        self._bench.bar.update(before + count - self._bench.bar.n)
        return rows

    def _first_moves(self, spec: Spec, agent: str) -> tuple[dict[str, Any], Point]:
        self._begin("first moves")
        study, rules, count = self._study, self._rules, self._study.first_move_games
        series = self._series(
            "first moves", agent=spec.identity, max_plies=study.max_plies, games=count
        )
        pairing = self._bench.pool.share(Pairing(rules, spec, spec, study.seed, study.max_plies))

        def play(moves: Sequence[str]) -> list[Row]:
            def task(numbers: range) -> games.FirstMoveTask:
                return games.FirstMoveTask(pairing, numbers, moves[numbers.start : numbers.stop])

            return self._first(series, len(moves), games.play_first_moves, task)

        found, fresh = first_moves.race(rules, count, study.seed, play)
        self._bench.bar.update(count)
        return found, first_moves.in_words(rules, found, fresh, agent)

    def _why(self, top: _Played, field: Sequence[Row]) -> dict[str, Any]:
        rules, rows, agent = self._rules, top.rows, top.rung["agent"]
        why = {"agent": agent, "games": len(rows), "first_moves": None, "thought": None}
        why["king"], king_points = endings.king(rules, rows, agent)
        points = [*endings.wins(rules, rows, agent), *king_points]
        if self._study.first_move_games:
            why["first_moves"], point = self._first_moves(top.spec, agent)
            points.append(point)
        if field:
            why["thought"], point = thought(rules, field)
            points.append(point)
        points += endings.draws(rules, rows, agent)
        shown = []
        for number, point in enumerate(points, 1):
            file = None
            if point.game:
                point.game.comments[0] = point.text
                self.files[file := f"why/{self._stem}/{number}-{point.topic}.otg"] = [point.game]
            shown.append({"topic": point.topic, "text": point.text, "game": file})
        return why | {"points": shown}

    def _play_material(self, material: Material, count: int) -> list[Row]:
        study = self._study
        settings = {"nodes": study.handicap.nodes, "max_plies": study.max_plies}
        return self._first(
            self._series("material", material=dataclasses.asdict(material), **settings),
            count,
            games.play_material,
            lambda numbers: games.MaterialTask(
                self._rules, seed=study.seed, material=material, numbers=numbers, **settings
            ),
        )
