"""`Analyst`: an agent's search, the solver's proofs and the calibration, put together."""

import dataclasses
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Self

from agents.analysis.chances import SUREST, Ratings, between, calibration_for, ratings_of
from agents.analysis.habits import Habits
from agents.analysis.results import MARK_LOSSES, Line, MoveReview
from agents.analysis.threads import in_order
from agents.base import Agent, AgentError, Candidate
from agents.human import Predictor
from agents.models import Style
from agents.prover.solver import Solver, as_it_stands
from agents.specs import SEED_MASK, Spec, parse_spec
from tafl_env import Game, GameRecord, InputError, Move, Rules, Side, variant_names
from tafl_env.records import without_limits

# Nodes for the default agent, and for the solver: for each line of a position, and in a review.
LINE_NODES, LINE_PROOF_NODES = 250_000, 150_000
REVIEW_NODES, REVIEW_PROOF_NODES = 25_000, 25_000
MAX_LINES = 100
_PROMISING = 0.4  # from this value on, the solver looks for a win
_TABLE_MEGABYTES = 8
_ALL_BUT_LOST = 1 - 2 * SUREST


def default_spec(rules: Rules, nodes: int) -> Spec:
    with suppress(AgentError):
        return parse_spec(f"trained:nodes={nodes}", rules)
    return parse_spec(f"alphabeta:nodes={nodes}", rules)


def without_bonuses(spec: Spec) -> Spec:
    """The same search, with no bonus for material and no liking or dislike of a draw."""
    if model := spec.options.get("model"):
        plain = dataclasses.replace(model, style=Style())
        return dataclasses.replace(spec, options=spec.options | {"model": plain})
    return spec


def _home_rules(rules: Rules) -> Rules:
    """A record that goes on past a repetition or the quiet limit still is of its variant."""
    named = Rules.load(rules.name) if rules.name in variant_names() else rules
    return named if without_limits(named) == without_limits(rules) else rules


@dataclasses.dataclass
class _Step:
    """A move of a game under review."""

    game: Game  # before it
    played: Line
    best: Line
    lost: bool  # it is proved that every move loses
    compared: bool = False


class Analyst:
    """Analyses positions and games of one variant. Only `stop` may cross threads."""

    def __init__(self, rules: Rules | str, agent: str | None = None, seed: int = 0) -> None:
        self.rules = rules = Rules.load(rules)
        home = _home_rules(rules)
        spec = default_spec(home, REVIEW_NODES) if agent is None else parse_spec(agent, home)
        self._calibration = calibration_for(home, spec.options.get("model"))
        self._spec, self._seed = without_bonuses(spec), seed & SEED_MASK
        self._quick = self._spec.build(rules, self._seed)
        self._deep = None if agent is None else self._quick
        self._solver = Solver(rules, _TABLE_MEGABYTES)
        self._stopped = threading.Event()

    def lines(self, game: Game, count: int = 3) -> list[Line]:
        """Up to `count` lines, best first. A game that was resigned is taken as it stands."""
        if not 1 <= count <= MAX_LINES:
            raise InputError(f"the number of lines should be from 1 to {MAX_LINES}, not {count}")
        self._stopped.clear()
        game = as_it_stands(game, self.rules)
        if game.outcome:
            return []
        if self._deep is None:
            deeper = self._spec.options | {"nodes": LINE_NODES}
            self._deep = dataclasses.replace(self._spec, options=deeper).build(
                self.rules, self._seed
            )
        found = [self._proved_after(game, line) for line in self._search(self._deep, game, count)]
        best = self._proved(game, max(found, key=_rank), LINE_PROOF_NODES)
        found = [best, *(line for line in found if line.moves[0] != best.moves[0])]
        return sorted(found, key=_rank, reverse=True)[:count]

    def assess(self, game: Game) -> Line:
        """The best line of an unfinished game, after as short a look as a review takes."""
        return self._proved(game, self._search(self._quick, game, 1)[0], REVIEW_PROOF_NODES)

    def review(self, game: Game, ratings: Ratings | None = None) -> Iterator[MoveReview]:
        """A review of each move, in order, as soon as it is ready.

        With the attackers' and the defenders' `ratings`, the chances are those between such
        players. The marks stay the same.
        """
        self._stopped.clear()
        reviews = self._review(as_it_stands(game, self.rules), ratings)
        return (self._rated(review, ratings) for review in reviews) if ratings else reviews

    def stop(self) -> None:
        """End a review, or make `lines` return what it has."""
        self._stopped.set()
        for worker in (self._quick, self._deep, self._solver):
            if worker:
                worker.stop()

    def close(self) -> None:
        self._quick.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _search(self, agent: Agent, game: Game, count: int) -> list[Line]:
        candidates = agent.analyse(game, count)
        if not candidates:
            raise AgentError(
                f"{self._spec.text} gives no values, so it cannot analyse; use a search,"
                " such as trained or alphabeta:time=0.1"
            )
        return [self._calibrated(game, candidate) for candidate in candidates]

    def _calibrated(self, game: Game, candidate: Candidate) -> Line:
        moves, end = candidate.line or (candidate.move,), game.copy()
        for move in moves:
            end.play(move)
        if end.outcome and not end.outcome.winner and candidate.value == 0:
            return Line(moves, 0.0)  # a draw is half a point for people too
        return Line(moves, self._calibration.value(candidate.value, game.turn))

    def _rated(self, review: MoveReview, ratings: Ratings) -> MoveReview:
        before, after = (
            between(ratings, value, review.side, self._spec.options.get("model"))
            for value in (review.value, review.after)
        )
        line = dataclasses.replace(review.line, value=before)
        loss = review.chance - review.chance_after
        return dataclasses.replace(review, line=line, after=after, unrated_loss=loss)

    def _proved(self, game: Game, line: Line, nodes: int) -> Line:
        """A proof in place of the position's best line, if the solver finds one."""
        if abs(line.value) >= _PROMISING and not self._stopped.is_set():
            side = game.turn if line.value > 0 else game.turn.opponent
            proof = self._solver.solve(game, nodes=nodes, side=side)
            if proof.plies and not (line.winner and (line.plies or 0) <= proof.plies):
                return Line(proof.line, 1.0 if side is game.turn else -1.0, side, proof.plies)
        return line

    def _proved_after(self, game: Game, line: Line) -> Line:
        """The same for any line: its first move stays."""
        after = game.copy()
        after.play(line.moves[0])
        if after.outcome:
            return _led_by(line.moves[0], game.turn, after, None)
        rest = self._proved(after, Line(line.moves[1:], -line.value), LINE_PROOF_NODES)
        return _led_by(line.moves[0], game.turn, after, rest)

    def _after(self, game: Game, move: Move) -> tuple[Line, Line | None]:
        """The line that begins with `move`, and the best line of the position that it leads to."""
        after = game.copy()
        after.play(move)
        rest = None if after.outcome else self.assess(after)
        return _led_by(move, game.turn, after, rest), rest

    def _weigh(self, step: _Step) -> None:
        """Settle a step's best line, in the light of the move that was played."""
        best, played, move = step.best, step.played, step.played.moves[0]
        if step.lost:
            holds_out = played.winner and _rank(played) >= _rank(best)
            step.best = played if holds_out else best
            return
        falls_short = best.chance - played.chance >= min(MARK_LOSSES.values())
        if falls_short and not best.winner and not step.compared:
            # The move has been seen deeper than its rivals, so the best of them gets another look.
            rival = (self.assess(step.game) if best.moves[0] == move else best).moves[0]
            best = played if rival == move else self._after(step.game, rival)[0]
            step.compared = True
        same = best.moves[0] == move and not best.winner
        best = played if same or _rank(played) >= _rank(best) else best
        if best.winner is step.game.turn.opponent:
            best = Line(best.moves, _ALL_BUT_LOST)  # one move's loss proves nothing of the others
        step.best = best

    def _steps(self, whole: Game) -> Iterator[_Step]:
        game, best = Game(self.rules, *whole.start), None
        for move in whole.moves:
            best = best or self.assess(game)
            played, following = self._after(game, move)
            step = _Step(game.copy(), played, best, best.winner is game.turn.opponent)
            self._weigh(step)
            yield step
            game.play(move)
            best = following

    def _review(self, whole: Game, ratings: Ratings | None) -> Iterator[MoveReview]:
        """Each move waits for the reply to it, which often shows what the search had missed."""
        self._quick.reset(self._seed)
        self._solver = Solver(self.rules, _TABLE_MEGABYTES)
        people, elos = Predictor(self.rules), dict(zip(Side, ratings or (), strict=False))
        for step, reply in pairwise(chain(self._steps(whole), [None])):
            assert step is not None
            game, move = step.game, step.played.moves[0]
            if reply and not self._stopped.is_set():
                step.played = _led_by(move, game.turn, reply.game, reply.best)
                self._weigh(step)
            if self._stopped.is_set():
                return
            proved = step.best.winner and (step.lost or step.best.moves[0] == move)
            after = step.best.value if proved else step.played.value
            review = MoveReview(game.ply, game.turn, move, after, step.best)
            if review.mark:
                habits = Habits.of(people, game, (move, review.best), elos.get(game.turn))
                review = dataclasses.replace(review, habits=habits)
            yield review


def _rank(line: Line) -> tuple[float, float]:
    """Of two wins the quicker is the better, and of two losses the slower."""
    return line.value, -line.value * (line.plies or 0)


def _led_by(move: Move, mover: Side, after: Game, rest: Line | None) -> Line:
    """A move and the line after it, as one line. With no `rest`, the move has ended the game."""
    if rest:
        return Line((move, *rest.moves), 0 - rest.value, rest.winner, rest.plies and rest.plies + 1)
    if not (after.outcome and (winner := after.outcome.winner)):
        return Line((move,), 0.0)
    return Line((move,), 1.0 if winner is mover else -1.0, winner, 1)


def review_games(
    records: Iterable[GameRecord], agent: str | None = None, *, seed: int = 0, workers: int = 1
) -> Generator[list[MoveReview], None, None]:
    """The review of each game under its own rules, in order, made on `workers` threads."""
    analysts: dict[tuple[int, Rules], Analyst] = {}
    stop = threading.Event()

    def review(record: GameRecord) -> list[MoveReview]:
        key = threading.get_ident(), record.rules
        if key not in analysts:
            analysts[key] = Analyst(record.rules, agent, seed)
        reviews = []
        for found in analysts[key].review(record.to_game(), ratings_of(record)):
            if stop.is_set():
                break
            reviews.append(found)
        return reviews

    try:
        yield from in_order(review, records, workers, stop)
    finally:
        for analyst in analysts.values():
            analyst.close()
