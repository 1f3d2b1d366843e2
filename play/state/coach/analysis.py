"""`Analysis`: the best lines in the position on the board."""

from concurrent.futures import Future
from functools import partial

from agents.analysis import Analyst, Line
from play.state.position import Position
from play.state.thinker import Thinker
from tafl_env import Game, Side, engine
from tafl_env.inputs.missing import describe

LINES = 3


class Analysis:
    """`spec` names the agent that judges; None is the variant's usual one."""

    def __init__(self, spec: str | None = None) -> None:
        self.spec = spec
        self.lines: list[Line] = []
        self.note = ""  # why there are no lines
        self._position: Position | None = None
        self._thinker: Thinker[Analyst] | None = None
        self._answer: Future[list[Line]] | None = None

    def for_defenders(self, line: Line) -> float:
        """The defenders' chance in a line, from 0 to 1."""
        defending = self._position and self._position.turn is Side.DEFENDERS
        return line.chance if defending else 1 - line.chance

    def follow(self, game: Game, position: Position) -> bool:
        """Keep up with `position`, and say whether there is anything new to show."""
        if position is not self._position:
            self._position, self.lines, self._answer = position, [], None
            self._thinker = self._thinker or Thinker(partial(Analyst, game.rules, self.spec))
            self._thinker.withdraw()
            if position.outcome and not engine.declared(game):
                self.note = "The game is over."
            else:
                self.note, copy = "Thinking…", game.copy()
                self._answer = self._thinker.ask(lambda analyst: analyst.lines(copy, LINES))
            return True
        if not (self._answer and self._answer.done()):
            return False
        answer, self._answer = self._answer, None
        if error := answer.exception():
            self.note = f"It failed: {describe(error)}"
        else:
            self.lines = answer.result()
            self.note = "" if self.lines else "This agent gives no evaluation."
        return True

    def close(self) -> None:
        if self._thinker:
            self._thinker.close()
        self._thinker = self._position = self._answer = None
        self.lines = []
