"""`Solver`: proves forced wins. It shares its effort among the questions that might find one."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from agents.prover.kernels.table import MAX_PLIES
from agents.prover.prover import UNLIMITED, Prover
from agents.prover.verifier import verify_win
from tafl_env import Game, InputError, Move, Rules, Side, engine

DEFAULT_SECONDS = 10.0
MAX_MEGABYTES = 32_768
_FIRST_EFFORT = 2000  # nodes for each question; it grows from round to round
_GROWTH = 1.5
_FAR = 40  # plies: the first horizon of a search for long wins, and its step
_NEARER = 16  # the same for wins by repetition
_MINOR_SHARE = 0.15  # of a round's effort, for each question but the likeliest long win
_SHORTENING_NODES = 2_000_000  # the least that is spent on a quicker win, limits allowing


def wins_in(plies: int | None) -> int | None:
    """The winner's own moves in a win of so many plies."""
    return None if plies is None else (plies + 1) // 2


def as_it_stands(game: Game, rules: Rules) -> Game:
    """A copy of the game without its resignation or agreed draw."""
    if game.rules != rules:
        raise InputError(f"this was made for {rules!r}, and the game is one of {game.rules!r}")
    game = game.copy()
    if engine.declared(game):
        game.undo()
    return game


@dataclass(frozen=True)
class Proof:
    winner: Side | None  # None where no win is proved
    plies: int | None  # the game ends within so many, against any defence
    line: tuple[Move, ...] = ()  # legal play to the end of the game
    shortest: bool = False  # it is proved that no win is quicker
    no_win_within: dict[Side, int] = field(default_factory=dict)  # plies; proved too
    nodes: int = 0
    seconds: float = 0.0  # of processor time

    @property
    def wins_in(self) -> int | None:
        return wins_in(self.plies)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"line": [str(move) for move in self.line]}


@dataclass
class _Question:
    """Does `side` win within `plies`? After a no, it is asked again with `step` more."""

    side: Side
    by_repetition: bool  # see `Prover.aim`
    plies: int
    step: int
    cost: float = math.inf  # of a long win, as last expected; infinite for the other questions


class Solver:
    """Proves wins under one variant, in a table of a fixed size. Only `stop` may cross threads."""

    def __init__(self, rules: Rules | str, megabytes: int = 64) -> None:
        if not 1 <= megabytes <= MAX_MEGABYTES:
            raise InputError(f"the table takes 1 to {MAX_MEGABYTES:,} megabytes, not {megabytes}")
        self.rules = Rules.load(rules)
        self._prover, self._megabytes = Prover(self.rules, megabytes), megabytes
        self._stopped = threading.Event()
        self._floors: dict[Side, int] = {}
        self._last_node = 0

    def solve(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        nodes: int | None = None,
        plies: int | None = None,
        side: Side | str | None = None,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Proof:
        """Look for a forced win within `plies`, for `side` or for either, until the first limit.

        With no limit at all it takes `DEFAULT_SECONDS`. With `plies` alone it ends only when it
        knows the quickest win, or that there is none so quick.
        """
        for name, limit in (("seconds", seconds), ("nodes", nodes), ("plies", plies)):
            if limit is not None and not 0 < limit < math.inf:
                raise InputError(f"{name} should be a number above 0, not {limit}")
        if plies and plies > MAX_PLIES:
            raise InputError(f"a proof can be {MAX_PLIES} plies long at most, not {plies}")
        game, prover = as_it_stands(game, self.rules), self._prover
        sides = [game.turn, game.turn.opponent] if side is None else [Side(side)]
        if outcome := game.outcome:
            won = outcome.winner in sides
            return Proof(outcome.winner, 0, shortest=True) if won else Proof(None, None)

        self._stopped.clear()
        deadline = time.monotonic() + (seconds or (math.inf if nodes or plies else DEFAULT_SECONDS))
        prover.should_stop = lambda: (
            self._stopped.is_set() or should_stop() or time.monotonic() > deadline
        )
        prover.make_room()
        began, first_node = time.thread_time(), prover.nodes
        self._last_node = first_node + (nodes or UNLIMITED)
        self._floors = dict.fromkeys(sides, 0)
        line: tuple[Move, ...] = ()
        winner, length, shortest = None, None, False
        if found := self._find(game, plies or MAX_PLIES):
            if seconds or nodes or not plies:
                effort = max((prover.nodes - first_node) // 4, _SHORTENING_NODES)
                self._last_node = min(self._last_node, prover.nodes + effort)
            winner, length = found.side, self._shorten(game, found)
            shortest = self._floors[winner] == length - 1
            line = prover.line(length, shortest)
        spent = prover.nodes - first_node, time.thread_time() - began
        return Proof(winner, length, line, shortest, self._floors, *spent)

    def answer(self, game: Game, move: Move | str, plies: int) -> tuple[Move, ...] | None:
        """If `move` wins within `plies`, itself included: the line from it to the game's end."""
        after = as_it_stands(game, self.rules)
        after.play(move)
        if plies < 1 or (plies == 1 and not after.outcome):
            return None
        proof = self.solve(after, plies=max(plies - 1, 1), side=game.turn)
        return (after.moves[-1], *proof.line) if proof.winner else None

    def verify(self, game: Game, proof: Proof) -> int:
        """Replay every defence to a proof, and count the positions, or raise `ProofError`."""
        if proof.winner is None or proof.plies is None:
            raise InputError("nothing was proved, so there is nothing to verify")
        game, prover = as_it_stands(game, self.rules), self._prover
        prover.should_stop = lambda: False
        prover.aim(game, proof.winner, by_repetition=False)
        historic = not game.outcome and prover.repetition_favours(proof.winner)
        if historic := historic and not prover.ask(proof.plies, proof.nodes + _FIRST_EFFORT).won:
            prover.aim(game, proof.winner)
        return verify_win(game, proof.winner, proof.plies, prover, historic, self._megabytes)

    def stop(self) -> None:
        """Make a `solve` that is under way return what it has proved so far."""
        self._stopped.set()

    def _questions(self, game: Game, most: int) -> list[_Question]:
        questions = []
        for side in self._floors:
            first = 1 if side is game.turn else 2
            questions.append(_Question(side, True, min(first, most), 2))
            questions.append(_Question(side, False, min(first + _FAR, most), _FAR, 0.0))
            if self._prover.repetition_favours(side):
                questions.append(_Question(side, True, min(first + _NEARER, most), 8))
        return questions

    def _find(self, game: Game, most: int) -> _Question | None:
        """Take the questions in turn until one is answered yes. Its `plies` are then the win's."""
        prover, questions, effort = self._prover, self._questions(game, most), _FIRST_EFFORT
        while questions and prover.nodes < self._last_node and not prover.should_stop():
            least = min(question.cost for question in questions)
            for question in list(questions):
                prover.aim(game, question.side, question.by_repetition)
                share = 1 if question.cost == least else _MINOR_SHARE
                last = min(prover.nodes + int(effort * share), self._last_node)
                while question in questions:
                    answer = prover.ask(question.plies, last - prover.nodes)
                    if answer.won:
                        question.plies = answer.plies
                        return question
                    if not answer.failed:
                        question.cost = math.inf if question.by_repetition else answer.cost
                        break
                    self._rule_out(question.side, question.by_repetition, question.plies)
                    if question.plies == most:
                        questions.remove(question)
                    question.plies = min(question.plies + question.step, most)
            effort = int(effort * _GROWTH)
        return None

    def _shorten(self, game: Game, win: _Question) -> int:
        """Ask for ever quicker wins, and leave the prover aimed as it was for the quickest."""
        prover = self._prover
        for by_repetition in (False, True):
            prover.aim(game, win.side, by_repetition)
            while win.plies - 1 > self._floors[win.side]:
                answer = prover.ask(win.plies - 1, self._last_node - prover.nodes)
                if answer.failed:
                    self._rule_out(win.side, by_repetition, win.plies - 1)
                if not answer.won:
                    break
                win.plies, win.by_repetition = answer.plies, by_repetition
        prover.aim(game, win.side, win.by_repetition)
        return win.plies

    def _rule_out(self, side: Side, by_repetition: bool, plies: int) -> None:
        if by_repetition or not self._prover.repetition_favours(side):
            self._floors[side] = max(self._floors[side], plies)
