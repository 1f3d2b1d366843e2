"""`PuzzleSource` finds puzzles in the background, and an `Attempt` is one go at one of them."""

import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from agents.analysis import Examiner, Puzzle, Verdict, find_puzzles
from play.state.position import Step, make_step, position_of
from play.state.store import PuzzleEvent
from play.state.thinker import Thinker
from tafl_env import Game, InputError, Move, Rules, Square

_CHOICES = 4  # how many puzzles may be found in the search for one of the right difficulty
_SOLVED_PER_GRADE = 3
_SAME_THEME = 3  # the grades of difficulty that a change of theme is worth


def difficulty_for(streak: int) -> int:
    return 1 + streak // _SOLVED_PER_GRADE


class _Finder:
    def __init__(self, rules: Rules, theme: str) -> None:
        self._stopped = threading.Event()
        seed, themes = secrets.randbits(31), [theme] if theme else None
        self._puzzles = find_puzzles(rules, themes=themes, seed=seed, stop=self._stopped)
        self._spare: list[Puzzle] = []
        self._mixed, self._last_theme = not theme, ""

    def find(self, difficulty: int) -> Puzzle:
        def distance(puzzle: Puzzle) -> tuple[int, int]:
            stale = self._mixed and puzzle.theme == self._last_theme
            return abs(puzzle.difficulty - difficulty) + _SAME_THEME * stale, puzzle.plies

        choices = _CHOICES if self._last_theme else 2  # the player waits for the first
        while len(self._spare) < choices and all(distance(p)[0] for p in self._spare):
            if not (puzzle := next(self._puzzles, None)):
                break
            self._spare.append(puzzle)
        if not self._spare:
            raise InputError("No puzzle was found for these rules.")
        self._spare.sort(key=distance)
        chosen, self._spare = self._spare[0], self._spare[1 : _CHOICES - 1]
        self._last_theme = chosen.theme
        return chosen

    def stop(self) -> None:
        self._stopped.set()

    close = stop


class PuzzleSource:
    """Keeps the next puzzle ready, and judges moves that are not the stored solution's."""

    def __init__(self, rules: Rules, streak: int, theme: str = "") -> None:
        self.theme = theme
        self._finder = Thinker(partial(_Finder, rules, theme))
        self._judge = Thinker(partial(Examiner, rules))
        self._next = self._find(streak)

    def take(self, streak: int) -> Puzzle | None:
        """The next puzzle if it is ready. It raises whatever kept one from being found."""
        if not self._next.done():
            return None
        puzzle, self._next = self._next.result(), self._find(streak + 1)
        return puzzle

    def judge(self, puzzle: Puzzle, game: Game, move: Move) -> Future[Verdict]:
        copy = game.copy()
        return self._judge.ask(lambda examiner: examiner.judge(puzzle, copy, move))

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
        self.refutation: Verdict | None = None  # of the last move tried, until `retry`
        self.hint: Square | None = None
        self.failed = self.helped = self.revealed = False
        self._solution = puzzle.solution
        self._line = puzzle.solution  # what is being played out, which may be a refutation
        self._steps: list[Step] = []
        self._tried_at = 0  # the ply at which the last move was tried
        self._verdict: Future[Verdict] | None = None
        self.position = position_of(self.game, self._steps)

    @property
    def played_out(self) -> bool:
        return self.game.ply >= len(self._line) and not self._verdict

    @property
    def won(self) -> bool:
        return self.played_out and not self.refutation

    @property
    def human_to_move(self) -> bool:
        busy = self.played_out or self._verdict or self.refutation or self.revealed
        return not busy and self.game.turn is self.puzzle.turn

    @property
    def moves_left(self) -> int:
        """How many more moves of one's own the solution has."""
        return (len(self._solution) - self.game.ply + 1) // 2

    def play(self, move: Move) -> None:
        self.hint, self._tried_at = None, self.game.ply
        if move != self._line[self.game.ply]:
            self._verdict = self._source.judge(self.puzzle, self.game, move)
        self._make(move)

    def advance(self) -> None:
        """Hear the verdict on a move, or make the next of the reply, refutation or solution."""
        if self._verdict and self._verdict.done():
            verdict, self._verdict = self._verdict.result(), None
            self._line = (*self.game.moves[:-1], *verdict.line)
            if verdict.right:
                self._solution = self._line
            else:
                self.refutation = verdict
                self._fail()
            self._changed()
        elif not (self._verdict or self.played_out or self.human_to_move):
            self._make(self._line[self.game.ply])

    def retry(self) -> None:
        """Take back a wrong move and its refutation."""
        if self.refutation:
            while self.game.ply > self._tried_at:
                self.game.undo()
                self._steps.pop()
            self._line, self.refutation = self._solution, None
            self._changed()

    def show_hint(self) -> None:
        self.retry()
        self.hint, self.helped = self._line[self.game.ply].origin, True

    def reveal(self) -> None:
        self.retry()
        self.hint, self.revealed = None, True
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
