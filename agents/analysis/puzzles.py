"""Puzzles: positions in which one move, and no other, wins within so many plies."""

import itertools
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from random import Random
from typing import Any, TypeAlias

from agents.alphabeta.agent import AlphaBeta
from agents.analysis.threads import in_order
from agents.prover.prover import Prover
from tafl_env import Game, GameRecord, Move, Rules, Side

GRADES = ("easy", "fair", "hard", "harder", "hardest")
LONGEST = 11  # plies
MAX_BARREN_GAMES = 200  # after so many new games without a puzzle, the variant seems to have none

_SPOTTING_NODES = 3000  # to see a win in a position of a game
_WINNING_NODES = 60_000  # to see it afresh
_RIVALS = ((4, 20_000), (30, 400_000))  # plies more, and nodes, to see a slower win by another move
_PROOF_NODES = 1_500_000  # to prove that no other move is as quick
_TABLE_MEGABYTES = 8

_Place: TypeAlias = tuple[str, Side, Move | None]  # a position, who moves, and what was played

# New games are between weak players, whose errors make the puzzles.
_PLAYER_NODES, _PLAYER_NOISE = 1000, 15.0
_OPENING_PLIES, _GAME_PLIES = 4, 200


@dataclass(frozen=True)
class Puzzle:
    position: str
    turn: Side
    solution: tuple[Move, ...]  # with the longest defence, to the end of the game
    difficulty: int  # from 1 to 5
    game: int = 0  # the one it comes from, counted from 1
    played: Move | None = None  # what was played there, in a record that goes on

    @property
    def plies(self) -> int:
        return len(self.solution)

    @property
    def wins_in(self) -> int:
        return (self.plies + 1) // 2

    @property
    def grade(self) -> str:
        return GRADES[self.difficulty - 1]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "solution": [str(move) for move in self.solution],
            "played": self.played and str(self.played),
            "plies": self.plies,
            "grade": self.grade,
        }


def _difficulty(game: Game, solution: tuple[Move, ...]) -> int:
    """1 for a win in two, one more for each further move, and one for a quiet first move."""
    after = game.copy()
    captures = after.play(solution[0])
    threatens = after.open_roads() if game.turn is Side.DEFENDERS else after.king_in_danger()
    return min(len(solution) // 2 + (not captures and not threatens), len(GRADES))


def _puzzle_at(prover: Prover, game: Game) -> Puzzle | None:
    prover.aim(game, game.turn, by_repetition=False)
    win = prover.ask(LONGEST, _WINNING_NODES)
    if not win.won or len(game.legal_moves()) == 1:
        return None
    if any(prover.ask(win.plies + more, nodes, win.move).won for more, nodes in _RIVALS):
        return None
    prover.aim(game, game.turn)
    plies, last = win.plies, prover.nodes + _PROOF_NODES
    while plies > 1 and (quicker := prover.ask(plies - 1, last - prover.nodes)).won:
        if quicker.move != win.move:
            return None
        plies = quicker.plies
    if plies == 1 or plies % 2 == 0 or not quicker.failed:
        return None
    if not prover.ask(plies, last - prover.nodes, win.move).failed:
        return None
    solution = prover.line(plies, shortest=True)
    return Puzzle(game.position, game.turn, solution, _difficulty(game, solution))


def _places_in(record: GameRecord) -> Iterator[_Place]:
    game = record.to_game(0)
    for move in record.moves:
        yield game.position, game.turn, move
        game.play(move)
    yield game.position, game.turn, None


def _new_places(rules: Rules, random: Random, stopped: Callable[[], bool]) -> Iterator[_Place]:
    """The positions of a new game, and beside each the one to which a careless move would lead."""
    game, player = Game(rules), AlphaBeta(rules, random.getrandbits(62), nodes=_PLAYER_NODES)
    player.set_noise(_PLAYER_NOISE)
    while not game.outcome and game.ply < _GAME_PLIES and not stopped():
        game.play(random.choice(game.legal_moves()))
        yield game.position, game.turn, None
        if game.ply > _OPENING_PLIES:
            game.undo()
            game.play(player.choose(game))
            yield game.position, game.turn, None


def _puzzle_among(
    rules: Rules, places: list[_Place], random: Random, stopped: Callable[[], bool]
) -> Puzzle | None:
    """Each position is judged without its history, as whoever solves it will be given it."""
    prover = Prover(rules, _TABLE_MEGABYTES)
    prover.should_stop = stopped
    random.shuffle(places)
    for position, turn, played in places:
        if "K" not in position or stopped() or (game := Game(rules, position, turn)).outcome:
            continue
        prover.aim(game, turn, by_repetition=False)
        if prover.ask(LONGEST, _SPOTTING_NODES).plies > 1 and (puzzle := _puzzle_at(prover, game)):
            return replace(puzzle, played=played)
    return None


def find_puzzles(
    rules: Rules | str,
    records: Iterable[GameRecord] | None = None,
    *,
    seed: int = 0,
    workers: int = 1,
    stop: threading.Event | None = None,
) -> Generator[Puzzle, None, None]:
    """Puzzles as they are found, at most one from each game: of `records`, or of new games.

    Games on another board are passed over. It ends with the records, when `stop` is set, or after
    `MAX_BARREN_GAMES` new games in a row without a new puzzle.
    """
    variant, done = Rules.load(rules), threading.Event()

    def stopped() -> bool:
        return done.is_set() or (stop is not None and stop.is_set())

    def search(item: tuple[int, GameRecord | None]) -> Puzzle | None:
        number, record = item
        if record and record.rules.size != variant.size:
            return None
        random = Random(f"{seed} {number}")
        places = _places_in(record) if record else _new_places(variant, random, stopped)
        puzzle = _puzzle_among(variant, list(places), random, stopped)
        return puzzle and replace(puzzle, game=number)

    games: Iterable[GameRecord | None] = itertools.repeat(None) if records is None else records
    seen, barren = set(), 0
    with closing(in_order(search, enumerate(games, 1), workers, done)) as found:
        for puzzle in found:
            barren += 1
            if puzzle and (puzzle.position, puzzle.turn) not in seen:
                seen.add((puzzle.position, puzzle.turn))
                barren = 0
                yield puzzle
            if stopped() or (records is None and barren >= MAX_BARREN_GAMES):
                return
