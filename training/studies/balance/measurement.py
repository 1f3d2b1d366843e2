"""Measures one variant: each rung of its ladder, its material, its forecast, and why."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from agents.models import checksum
from agents.specs import Spec, model_spec
from tafl_env import GameRecord, InputError
from training.arena.games import Pairing
from training.arena.openings import opening
from training.stats.elo import counted
from training.studies import games
from training.studies.balance import ladder
from training.studies.balance.comparisons import Finding, Remark, Why
from training.studies.balance.forecast import Forecast, measure_forecast
from training.studies.balance.ladder import Check, Rung
from training.studies.balance.material import measure_material
from training.studies.balance.plan import Study, Subject
from training.studies.balance.verdict import verdict
from training.studies.balance.why import endings, first_moves
from training.studies.balance.why.thought import thought
from training.studies.driver import Bench, Row, Series
from training.studies.games import finished, record_of
from training.studies.players import in_words
from training.studies.text import changed_squares, percent, slug
from training.studies.trainees import Arm, Trainee
from training.workers.shared import Shared

_SAMPLE_GAMES = 4  # of each rung, which go into the file of games


class _Played(NamedTuple):
    rung: Rung
    rows: list[Row]
    spec: Spec  # of a trained rung, the first seed's


class Measurement:
    def __init__(self, bench: Bench, study: Study, subject: Subject, compares: bool) -> None:
        self._bench, self._study, self._subject, self._compares = bench, study, subject, compares
        self._rules = rules = subject.rules
        self._stem = f"{slug(rules.name)}-{rules.fingerprint[:6]}"
        self._samples: list[GameRecord] = []
        self.files: dict[str, list[GameRecord]] = {f"games/{self._stem}.otg": self._samples}

    def finding(self, specs: Sequence[Spec], arm: Arm | None) -> Finding:
        """`specs` are the given agents, and `arm` trains the others."""
        study, rules, subject = self._study, self._rules, self._subject
        played = [self._rung(spec, in_words(spec.text, rules, self._compares)) for spec in specs]
        if arm:
            played += [self._trained_rung(arm, minutes, specs) for minutes in study.trained.minutes]
        rungs, handicap, worth = [each.rung for each in played], None, None
        if study.handicap_games:
            handicap, worth = measure_material(rules, study.handicap_games, self._material)
        return Finding(
            variant=rules.name,
            fingerprint=rules.fingerprint,
            rules=rules.to_dict(),
            changed_squares=changed_squares(rules, subject.parent),
            base=subject.base,
            swept=subject.swept,
            human=subject.human,
            rungs=rungs,
            verdict=verdict(rungs, handicap, worth),
            settled=ladder.has_settled(rungs),
            handicap=handicap,
            defender_worth=worth,
            forecast=self._forecast(),
            why=self._why(next(p for p in played if p.rung is ladder.climb(rungs)[-1])),
            samples=next(iter(self.files)),
        )

    def _series(self, kind: str, doing: str, **key: Any) -> Series:
        self._bench.begin(f"{self._rules.name[:40]}: {doing}")
        return self._bench.series(kind, rules=self._rules.fingerprint, seed=self._study.seed, **key)

    def _mirrored(self, spec: Spec) -> Shared[Pairing]:
        spec.warm_up(self._rules)
        pairing = Pairing(self._rules, spec, spec, self._study.seed, self._study.max_plies)
        return self._bench.pool.share(pairing)

    def _rung(self, spec: Spec, player: str) -> _Played:
        study, rules = self._study, self._rules
        series = self._series("mirror", player, agent=spec.identity, max_plies=study.max_plies)
        first = partial(series.first, play=partial(games.play_games, self._mirrored(spec), opening))
        rows = ladder.play_to_precision(first, study.games, study.precision)
        if not (kept := finished(rows)):
            series.discard()
            raise InputError(f"{spec.text} forfeited every game: {rows[0]['forfeit']}")
        model = checksum(spec.model.weights) if spec.model else None
        rung = ladder.summarise(
            rows, variant=rules.name, agent=spec.text, player=player, model=model
        )
        shown = percent(rung.defenders_score, rung.interval)
        self._bench.say(f"{rules.name}. {player}: defenders {shown}")
        samples = [record_of(rules, row, player) for row in kept[:_SAMPLE_GAMES] if "moves" in row]
        self._samples[:0] = samples  # the strongest first
        return _Played(rung, rows, spec)

    def _trained_rung(self, arm: Arm, minutes: float, given: Sequence[Spec]) -> _Played:
        study, rules, played = self._study, self._rules, []
        name, player = f"trained {minutes:g} min", f"Trained for {minutes:g} min"
        for seed in range(study.seed, study.seed + study.trained.seeds):
            kept = (trainee := Trainee(self._bench, rules, arm, seed)).after(minutes)
            model = trainee.spec(kept).model
            assert model
            spec = model_spec(f"{name}, seed {seed}", model, study.trained.nodes).with_even_draws()
            rung, rows, _ = self._rung(spec, f"{player}, seed {seed}")
            rung = dataclasses.replace(rung, training_positions=kept.positions)
            played.append(_Played(rung, rows, spec))
        seeds, each, specs = zip(*played, strict=True)
        rows, check = [row for own in each for row in own], None
        if given and study.trained.check_games and minutes == study.trained.minutes[-1]:
            check = self._check(specs, given[-1])
        pooled = ladder.summarise(rows, variant=rules.name, agent=name, player=player, check=check)
        return _Played(ladder.pool_seeds(seeds, pooled), rows, specs[0])

    def _check(self, trainees: Sequence[Spec], opponent: Spec) -> Check | None:
        """A match against the top given rung, which shows whether the ladder really rises."""
        count, seed = self._study.trained.check_games, self._study.seed
        play = partial(self._bench.match, self._rules, seed=seed, games=count, balanced=False)
        scores = [game for spec in trainees for game in counted(play(spec, opponent))]
        forfeits = count * len(trainees) - len(scores)
        return Check.of(scores, opponent=opponent.text, forfeits=forfeits) if scores else None

    def _material(self, count: int, extra: int, most_off: tuple[int, int]) -> list[Row]:
        study = self._study
        key: dict[str, Any] = {"extra": extra, "most_off": most_off}
        key |= {"nodes": study.handicap.nodes, "max_plies": study.max_plies}
        play = partial(games.play_material, self._rules, study.seed, **key)
        return self._series("material", "handicap", **key).first(count, play)

    def _field(self) -> list[Row]:
        series = self._series("field", "thinking longer", nodes=games.FIELD)
        play = partial(games.play_field, self._rules, self._study.seed)
        return series.first(self._study.thought_games, play)

    def _forecast(self) -> Forecast | None:
        self._bench.begin(f"{self._rules.name[:40]}: forecast")
        count = self._study.forecast_games
        return (
            measure_forecast(self._bench, self._rules, count, self._study.seed) if count else None
        )

    def _race(self, spec: Spec) -> tuple[first_moves.FirstMoves, list[Row]] | None:
        study, count = self._study, self._study.first_move_games
        key = {"agent": spec.identity, "max_plies": study.max_plies, "games": count}
        series = self._series("first moves", "first moves", **key)
        pairing = self._mirrored(spec)

        def play(moves: Sequence[str]) -> list[Row]:
            opener = partial(games.first_move, moves)
            return series.first(len(moves), partial(games.play_games, pairing, opener))

        return first_moves.race(self._rules, count, study.seed, play)

    def _why(self, top: _Played) -> Why:
        rules, rows, player = self._rules, finished(top.rows), top.rung.player
        king, king_points = endings.king(rules, rows, player)
        points = [*endings.wins(rules, rows, player), *king_points]
        openings = gains = None
        if self._study.first_move_games and (raced := self._race(top.spec)):
            openings = raced[0]
            points.append(first_moves.in_words(rules, *raced, player))
        if field := self._field():
            gains, point = thought(rules, field)
            points.append(point)
        remarks = []
        for number, point in enumerate([*points, *endings.draws(rules, rows, player)], 1):
            file = None
            if point.game:
                point.game.comments[0] = point.text
                self.files[file := f"why/{self._stem}/{number}-{point.topic}.otg"] = [point.game]
            remarks.append(Remark(topic=point.topic, text=point.text, game=file))
        return Why(
            agent=top.rung.agent,
            games=len(rows),
            points=remarks,
            king=king,
            first_moves=openings,
            thought=gains,
        )
