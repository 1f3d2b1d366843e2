"""`Book`: games in which to look up what was played, and `Openings`: its answer for a board."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial

from agents.analysis import Exploration, Explorer
from play.state import wording
from play.state.library import games
from play.state.position import Position
from play.state.store import Store
from play.state.tasks import in_background
from tafl_env import Game, GameRecord, InputError, Rules

_ELSEWHERE = "For a file, Your games can find the rules that were played."

Numbered = list[tuple[int, GameRecord]]  # by their places in a file


@dataclass(frozen=True)
class Book:
    name: str
    contents: Future[tuple[Explorer, Numbered]]  # the shipped counts come without their games


def _tried(explorer: Explorer) -> Explorer:
    """The first question may compile kernels, which the window must not wait for."""
    explorer.ask(Game(explorer.rules))
    return explorer


def _book(name: str, rules: Rules, read: Callable[[], Iterable[GameRecord | None]]) -> Book:
    def load() -> tuple[Explorer, Numbered]:
        numbered = enumerate(read(), 1)
        found = [(n, game) for n, game in numbered if game and Explorer.suits(rules, game)]
        if not found:
            raise InputError(f"None of these games fits this board's rules. {_ELSEWHERE}")
        return _tried(Explorer.from_records(rules, [record for _, record in found])), found

    return Book(name, in_background(load))


def people_book(rules: Rules) -> Book:
    def load() -> tuple[Explorer, Numbered]:
        if not (explorer := Explorer.shipped(rules)):
            raise InputError(
                "Counts come with the boards that people play most, such as Brandubh and"
                " Copenhagen. Source reads your own games, or any file of them."
            )
        return _tried(explorer), []

    return Book("People", in_background(load))


def own_book(rules: Rules, store: Store) -> Book:
    """A copy or an analysis of a game is not another game."""
    return _book(
        "Your games", rules, lambda: (e.record for e in games.history(store)[0] if e.original)
    )


def file_book(rules: Rules, name: str, source: games.Source) -> Book:
    return _book(name, rules, lambda: (reading.record for reading in source(rules)))


class Openings:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.found: Exploration | None = None
        self.note = "Reading…"  # why there are no moves
        self.credit = ""
        self._position: Position | None = None

    def follow(self, game: Game, position: Position) -> bool:
        """Keep up with `position`, and say whether there is anything new to show."""
        if position is self._position or not self.book.contents.done():
            return False
        self._position = position
        if error := self.book.contents.exception():
            self.note = str(error)
            return True
        explorer, records = self.book.contents.result()
        self.found, self.credit = explorer.ask(game), explorer.credit
        self.note = "The games end here." if self.found.games else "No game reached this position."
        if not records:
            self.note = "The counts go no further. They hold the openings that were played often."
        return True

    @property
    def summary(self) -> str:
        """How the games that came here ended."""
        if not self.found or (score := self.found.defenders_score) is None:
            return ""
        return f"The defenders scored {score:.0%} in {wording.counted(self.found.games, 'game')}."

    def reached(self) -> Callable[[], list[tuple[games.Entry, int]]] | None:
        """What lists the games that came here, each with its ply there, if the book has them."""
        if not (self.found and self.found.games and not self.credit):
            return None
        return partial(_entries, self.book.contents.result()[1], self.found)


def _entries(records: Numbered, found: Exploration) -> list[tuple[games.Entry, int]]:
    reached = found.reached[: games.MAX_GAMES]
    return [(games.numbered(*records[index]), ply) for index, ply in reached]
