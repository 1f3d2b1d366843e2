"""Where puzzles come from: recorded games, new ones, and composed positions."""

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from random import Random
from typing import NamedTuple, TypeAlias

from agents.analysis.puzzles.composing import COMPOSED, Composer
from agents.analysis.puzzles.examiner import Examiner
from agents.analysis.puzzles.puzzle import THEMES, Puzzle, themes_of
from agents.analysis.threads import in_order
from agents.human import Human
from tafl_env import Game, GameRecord, InputError, Move, Rules, Side
from tafl_env.inputs.settings import shorten, suggestion

# The sides take turns, and each goes round those of its themes that are wanted.
_ROUNDS = {
    Side.DEFENDERS: ("escape", "defence", "fort", "escape", "shieldwall"),
    Side.ATTACKERS: ("capture", "encirclement", "capture", "defence"),
}
_RARE = ("fort", "encirclement", "shieldwall")
_PLAYED_SQUARES, _MORE_GAMES = 500, 12  # a try at a theme has 22 games on 7x7, and 16 on 11x11
_BARREN_TRIES = 4  # in a row, after which a side's theme is given up
_COMPOSED_A_GAME = 25

# In new games the side that is to win plays well, and the errors of the other make the puzzles.
_STRONG_ELO, _WEAK_ELO = 2000, 1200
_OPENING_PLIES, _GAME_PLIES, _LAST_PLIES = 4, 200, 60


class _Place(NamedTuple):
    position: str
    turn: Side
    played: Move | None = None


class _Aim(NamedTuple):
    side: Side
    theme: str


_Search: TypeAlias = tuple[Iterable[_Place], list[str]]  # where to look, and for which themes


def _aims(themes: Collection[str]) -> Iterator[_Aim]:
    rounds = [[_Aim(side, t) for t in round_ if t in themes] for side, round_ in _ROUNDS.items()]
    return itertools.chain.from_iterable(
        zip(*map(itertools.cycle, filter(None, rounds)), strict=False)
    )


def _places_in(record: GameRecord) -> Iterator[_Place]:
    game = record.to_start()
    for move in record.moves:
        yield _Place(game.position, game.turn, move)
        game.play(move)
    yield _Place(game.position, game.turn)


def _new_game(rules: Rules, favourite: Side, random: Random, plies: int) -> Game:
    game = Game(rules)
    elos = {favourite: _STRONG_ELO, favourite.opponent: _WEAK_ELO}
    players = {side: Human(rules, random.getrandbits(62), elo=elo) for side, elo in elos.items()}
    while not game.outcome and game.ply < plies:
        opens = game.ply < _OPENING_PLIES
        game.play(random.choice(game.legal_moves()) if opens else players[game.turn].choose(game))
    return game


def _played_places(rules: Rules, aim: _Aim, random: Random) -> Iterator[_Place]:
    """The late positions of a new game, and beside each one to which a careless move would lead."""
    side, places = aim.side, []
    game = _new_game(rules, side.opponent if aim.theme == "defence" else side, random, _GAME_PLIES)
    for _ in range(min(game.ply - _OPENING_PLIES, _LAST_PLIES)):
        if game.turn is side:
            places.append(_Place(game.position, side))
            game.undo()
            moves, king = game.legal_moves(), game.king
            royal = [move for move in moves if move.origin == king]
            game.play(random.choice(royal if royal and random.random() < 0.5 else moves))
            places.append(_Place(game.position, side))
        game.undo()
    yield from random.sample(places, len(places))


def _composed_places(examiner: Examiner, aim: _Aim, random: Random) -> Iterator[_Place]:
    rules, composer = examiner.rules, Composer(examiner, aim.theme, aim.side, random)
    game = _new_game(rules, aim.side, random, random.randrange(2 * rules.size, 4 * rules.size))
    for _ in range(game.ply // 3 * bool(game.outcome)):
        game.undo()
    for _ in range(_COMPOSED_A_GAME):
        yield from (_Place(position, aim.side) for position in composer.positions(game.board))


def _new_searches(examiner: Examiner, aim: _Aim, random: Random) -> Iterator[_Search]:
    """Games come first, where the theme is common in them. On a large board they cost more."""
    is_composed = aim.theme in COMPOSED and aim != (Side.ATTACKERS, "defence")
    played = 0 if aim.theme in _RARE else _PLAYED_SQUARES // examiner.rules.size**2
    for number in range(played + _MORE_GAMES):
        if is_composed and number >= played:
            yield _composed_places(examiner, aim, random), [aim.theme]
        else:
            yield _played_places(examiner.rules, aim, random), [aim.theme]


def _first_among(
    examiner: Examiner,
    places: Iterable[_Place],
    themes: Collection[str],
    stopped: Callable[[], bool],
) -> Puzzle | None:
    """Each position is judged without its history, as whoever solves it will be given it."""
    wins = set(themes) - {"defence"}
    with suppress(InterruptedError):
        for position, turn, played in itertools.takewhile(lambda _: not stopped(), places):
            playable = (
                "K" in position and not (game := Game(examiner.rules, position, turn)).outcome
            )
            puzzle = playable and (
                examiner.win_at(game, wins) if wins else examiner.defence_at(game)
            )
            if puzzle:
                return replace(puzzle, played=played)
    return None


def _searches_in(
    record: GameRecord, aim: _Aim, themes: list[str], random: Random
) -> Iterator[_Search]:
    """All the wins and defences of a recorded game, from those that are most like the aim."""
    places = list(_places_in(record))
    random.shuffle(places)
    kinds = [[t for t in themes if t != "defence"], [t for t in themes if t == "defence"]]
    for kind in filter(None, kinds[:: -1 if aim.theme == "defence" else 1]):
        yield sorted(places, key=lambda place: place.turn is not aim.side), kind


def _checked(themes: Iterable[str] | str | None, rules: Rules) -> list[str]:
    allowed = themes_of(rules)
    wanted = [
        theme.strip().lower() for theme in ([themes] if isinstance(themes, str) else themes or ())
    ]
    for theme in wanted:
        if theme not in THEMES:
            raise InputError(f"no theme {shorten(theme)}; {suggestion(theme, allowed)}")
        if theme not in allowed:
            raise InputError(f"{rules.name} has no {theme}; choose from {', '.join(allowed)}")
    return wanted or allowed


def find_puzzles(
    rules: Rules | str,
    records: Iterable[GameRecord] | None = None,
    *,
    themes: Iterable[str] | str | None = None,
    seed: int = 0,
    workers: int = 1,
    stop: threading.Event | None = None,
) -> Generator[Puzzle, None, None]:
    """Puzzles as they are found, at most one from each game: of `records`, or of new games.

    Sides and `themes` take turns. Games on another board are passed over. It ends with the
    records, when `stop` is set, or when new games give no new puzzle of any of the themes.
    """
    variant, done = Rules.load(rules), threading.Event()
    wanted, barren = _checked(themes, variant), Counter[_Aim]()

    def stopped() -> bool:
        return done.is_set() or (stop is not None and stop.is_set())

    def search(job: tuple[int, _Aim, GameRecord | None]) -> tuple[_Aim, Puzzle | None]:
        number, aim, record = job
        if barren[aim] >= _BARREN_TRIES or (record and record.rules.size != variant.size):
            return aim, None
        random, examiner = Random(f"{seed} {number}"), Examiner(variant, stopped)
        searches = record and _searches_in(record, aim, wanted, random)
        for places, kind in searches or _new_searches(examiner, aim, random):
            if not stopped() and (puzzle := _first_among(examiner, places, kind, stopped)):
                return aim, replace(puzzle, game=number)
        return aim, None

    games = itertools.repeat(None) if records is None else records
    jobs, seen = zip(itertools.count(1), _aims(wanted), games, strict=False), set()
    hopeful = set(itertools.islice(_aims(wanted), 4 * len(THEMES)))
    with closing(in_order(search, jobs, workers, done)) as found:
        for aim, puzzle in found:
            if aim in hopeful and puzzle and (puzzle.position, puzzle.turn) not in seen:
                seen.add((puzzle.position, puzzle.turn))
                barren[aim] = 0
                yield puzzle
            elif records is None:
                barren[aim] += 1
                hopeful -= {aim} if barren[aim] >= _BARREN_TRIES else set()
            if stopped() or not hopeful:
                return
