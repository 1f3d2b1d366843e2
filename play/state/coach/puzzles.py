"""`PuzzleSource` finds puzzles in the background, and an `Attempt` is one go at one of them."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from agents.analysis import Puzzle, Solver, find_puzzles
from play.state.position import Step, make_step, position_of
from play.state.store import PuzzleEvent
from play.state.thinker import Thinker
from tafl_env import Game, InputError, Move, Rules, Square

_CHOICES = 4  # how many puzzles may be found in the search for one of the right difficulty
_SOLVED_PER_GRADE = 3
_SOLVER_MEGABYTES = 8


def difficulty_for(streak: int) -> int:
    return 1 + streak // _SOLVED_PER_GRADE


class _Finder:
    def __init__(self, rules: Rules) -> None:
        self._stopped = threading.Event()
        self._puzzles = find_puzzles(rules, seed=secrets.randbits(31), stop=self._stopped)
        self._spare: list[Puzzle] = []

    def find(self, difficulty: int) -> Puzzle:
        def distance(puzzle: Puzzle) -> tuple[int, int]:
            return abs(puzzle.difficulty - difficulty), puzzle.plies

        while len(self._spare) < _CHOICES and all(distance(p)[0] for p in self._spare):
            if not (puzzle := next(self._puzzles, None)):
                break
            self._spare.append(puzzle)
        if not self._spare:
            raise InputError("No puzzle was found for these rules.")
        self._spare.sort(key=distance)
        chosen, self._spare = self._spare[0], self._spare[1 : _CHOICES - 1]
        return chosen

    def stop(self) -> None:
        self._stopped.set()

    close = stop


class _Judge(Solver):
    def close(self) -> None:
        """A solver holds nothing but memory."""


class PuzzleSource:
    """Keeps the next puzzle ready, and judges moves that are not the stored solution's."""

    def __init__(self, rules: Rules, streak: int) -> None:
        self._finder = Thinker(partial(_Finder, rules))
        self._judge = Thinker(partial(_Judge, rules, _SOLVER_MEGABYTES))
        self._next = self._find(streak)

    def take(self, streak: int) -> Puzzle | None:
        """The next puzzle if it is ready. It raises whatever kept one from being found."""
        if not self._next.done():
            return None
        puzzle, self._next = self._next.result(), self._find(streak + 1)
        return puzzle

    def judge(self, game: Game, move: Move, plies: int) -> Future[tuple[Move, ...] | None]:
        copy = game.copy()
        return self._judge.ask(lambda solver: solver.answer(copy, move, plies))

    def close(self) -> None:
        self._finder.close()
        self._judge.close()

    def _find(self, streak: int) -> Future[Puzzle]:
        return self._finder.ask(lambda finder: finder.find(difficulty_for(streak)))


class Attempt:
    """`count` hears of the first wrong move, and of the win unless the solution was shown."""

    def __init__(
        self,
        rules: Rules,
        puzzle: Puzzle,
        source: PuzzleSource,
        count: Callable[[PuzzleEvent], object],
    ) -> None:
        self.puzzle, self._source, self._count = puzzle, source, count
        self.game = Game(rules, puzzle.position, puzzle.turn)
        self.wrong: Move | None = None  # the last move tried, if it was taken back
        self.hint: Square | None = None
        self.failed = self.helped = self.revealed = False
        self._line = puzzle.solution  # the whole way to the win
        self._steps: list[Step] = []
        self._verdict: Future[tuple[Move, ...] | None] | None = None
        self.position = position_of(self.game, self._steps)

    @property
    def won(self) -> bool:
        return bool(self.game.outcome) and not self._verdict

    @property
    def human_to_move(self) -> bool:
        busy = self.game.outcome or self._verdict or self.revealed
        return not busy and self.game.turn is self.puzzle.turn

    @property
    def moves_left(self) -> int:
        """How many more moves of one's own the win may take."""
        return (self.puzzle.plies - self.game.ply + 1) // 2

    def play(self, move: Move) -> None:
        self.wrong = self.hint = None
        if move != self._line[self.game.ply]:
            self._verdict = self._source.judge(self.game, move, self.puzzle.plies - self.game.ply)
        self._make(move)

    def advance(self) -> None:
        """Take back a wrong move, or make the defence's reply or the solution's next move."""
        if self._verdict and self._verdict.done():
            line, self._verdict = self._verdict.result(), None
            if line:
                self._line = (*self.game.moves[:-1], *line)
                self._changed()
            else:
                self.wrong = self._steps.pop().move
                self.game.undo()
                self._fail()
                self._changed()
        elif not (self._verdict or self.game.outcome or self.human_to_move):
            self._make(self._line[self.game.ply])

    def show_hint(self) -> None:
        self.wrong, self.hint, self.helped = None, self._line[self.game.ply].origin, True

    def reveal(self) -> None:
        self.wrong, self.hint, self.revealed = None, None, True
        self._fail()

    def _fail(self) -> None:
        if not self.failed:
            self.failed = True
            self._count("failed")

    def _make(self, move: Move) -> None:
        self._steps.append(make_step(self.game, move))
        self._changed()

    def _changed(self) -> None:
        self.position = position_of(self.game, self._steps)
        if self.won and not self.revealed:
            self._count("solved" if self.failed or self.helped else "clean")
