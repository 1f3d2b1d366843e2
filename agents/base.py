"""What every agent can do."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

from tafl_env import Game, IllegalMoveError, InputError, Move, Rules

_MOVES_TO_GO = 30
_MOST_OF_CLOCK = 0.5
_RESERVE = 0.2  # seconds: on a busy machine a search stops some hundredths late


class AgentError(InputError):
    """An agent's spec or model is wrong, or the agent misbehaved."""


class ForfeitError(AgentError):
    """An outside program hung, died or moved illegally, which ends the game."""


@dataclass(frozen=True)
class Candidate:
    """A move that an agent considered."""

    move: Move
    value: float  # the expected result for the side to move, from -1 (loses) to 1 (wins)
    line: tuple[Move, ...] = ()  # the play that it expects, beginning with `move`, if it says
    visits: int | None = None  # the simulations that a tree search gave the move


def share_of_clock(remaining: float, increment: float, moves_to_go: int | None) -> float:
    """The seconds for one move. It never takes more than half of what is left, or the reserve."""
    even = remaining / min(moves_to_go or _MOVES_TO_GO, _MOVES_TO_GO) + increment
    return max(min(even, _MOST_OF_CLOCK * remaining, remaining - _RESERVE), 0.001)


class Agent(ABC):
    """A player for one variant. It serves one thread at a time; only `stop` may cross threads."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.seconds: float | None = None  # the time for one answer, if the agent minds a clock

    @abstractmethod
    def choose(self, game: Game) -> Move:
        """A legal move. The game is left unchanged."""

    def choose_on_clock(
        self, game: Game, remaining: float, increment: float = 0.0, moves_to_go: int | None = None
    ) -> Move:
        """A move for a side with `remaining` seconds, which gains `increment` after each move.

        The clock is filled again after `moves_to_go`. The agent's own limits still hold.
        """
        own, share = self.seconds, share_of_clock(remaining, increment, moves_to_go)
        self.seconds = min(own or share, share)
        try:
            return self.choose(game)
        finally:
            self.seconds = own

    def choose_among(self, game: Game, moves: Collection[Move]) -> Move:
        """The best of some legal moves. This form takes the first of them in its analysis."""
        liked = [found.move for found in self.analyse(game, len(game.legal_moves()))]
        return next(move for move in (*(liked or [self.choose(game)]), *moves) if move in moves)

    def expectation(self, game: Game) -> Candidate | None:
        """What it thinks of the move that it has just chosen in `game`, if it says."""
        return None

    def analyse(self, game: Game, count: int = 3) -> list[Candidate]:
        """Up to `count` of the best moves, best first; none if the agent has no opinion."""
        return []

    def stop(self) -> None:  # noqa: B027
        """Make a `choose` or `analyse` that is under way return its best answer so far."""

    def reset(self, seed: int) -> None:  # noqa: B027
        """Forget earlier games, and play as an agent newly loaded with `seed` would."""

    def close(self) -> None:  # noqa: B027
        """Release whatever the agent holds outside this process."""

    def _check(self, game: Game) -> None:
        if game.rules != self.rules:
            raise AgentError(f"this agent was loaded for {self.rules!r}, not {game.rules!r}")
        if game.outcome:
            raise IllegalMoveError(f"there is no move to choose: {game.outcome}")
