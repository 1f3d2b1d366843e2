"""Setting a small scene on any board, so that the engine itself shows a rule at work."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from play.state.position import Step, make_step, side_of
from tafl_env import Game, Move, Piece, Rules, Square
from tafl_env.rules.layouts import write_position
from tafl_env.rules.symmetry import transform_square

# Whether a step, which led to this game, did what was asked.
Goal = Callable[[Step, Game], bool]

_STANDING = {"t": Piece.ATTACKER, "T": Piece.DEFENDER, "K": Piece.KING}
_ARRIVING = {"a": Piece.ATTACKER, "d": Piece.DEFENDER, "k": Piece.KING}
_WAYS = ((0, 1), (1, 0), (-1, 0), (0, -1))
_MOST_TRIES = 150


@dataclass(frozen=True)
class Scene:
    """`picture` has rows from the top, parted by slashes. `t`, `T` and `K` stand there, and `a`,
    `d` or `k` is where an attacker, a defender or the king is to arrive. `#` stays empty.

    The letter `anchor` lies on one of `places`, and all else on ordinary squares.
    """

    picture: str
    goal: Goal
    anchor: str = ""
    places: Collection[Square] = ()
    edge: bool = False  # whether the bottom row is the edge; without it no row need be
    attackers: int = 0  # how many the board has; by default, enough for the game to go on
    guard: bool = True  # whether a defender may stand by, so that the king is not alone


def _distance(one: Square, other: Square) -> int:
    return abs(one.file - other.file) + abs(one.rank - other.rank)


class Stage:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.size = rules, rules.size
        self.squares = [Square(*at) for at in product(range(self.size), repeat=2)]
        self.edge = {at for at in self.squares if {0, self.size - 1} & set(at)}
        self._special = {at for zone in rules.zones.values() for at in zone.locate(self.size)}
        self._near_special = {
            Square(at.file + across, at.rank + up) for at in self._special for across, up in _WAYS
        }
        self._centre = Square(self.size // 2, self.size // 2)

    def set(self, scene: Scene) -> tuple[Game, Move] | None:
        """A position and a move in it that meets the scene's goal, if the rules allow one."""
        tries = (
            trial for letters in self._placings(scene) for trial in self._approaches(scene, letters)
        )
        for game, move in islice(tries, _MOST_TRIES):
            if move in game.legal_moves():
                after = game.copy()
                if scene.goal(make_step(after, move), after):
                    return game, move
        return None

    def _placings(self, scene: Scene) -> Iterator[dict[Square, str]]:
        """The picture in each place that suits it, from the middle outwards, and then turned."""
        rows = scene.picture.split("/")[::-1]
        cells = {(x, y): c for y, row in enumerate(rows) for x, c in enumerate(row) if c != "."}
        width, height = max(map(len, rows)), len(rows)
        corners = [
            at
            for at in self.squares
            if at.file + width <= self.size and at.rank + height <= self.size
            if at.rank == 0 or not scene.edge
        ]
        middle = Square((self.size - width) // 2, (self.size - height) // 2)

        def crowding(at: Square) -> tuple[bool, int]:
            """A special square beside the scene would seem to have a part in it."""
            squares = (Square(at.file + x, at.rank + y) for x, y in cells)
            return not self._near_special.isdisjoint(squares), _distance(at, middle)

        corners.sort(key=crowding)
        for symmetry, (file, rank) in product(range(8), corners):
            letters = {
                transform_square(Square(file + x, rank + y), symmetry, self.size): letter
                for (x, y), letter in cells.items()
            }
            if all(
                at in scene.places if letter == scene.anchor else at not in self._special
                for at, letter in letters.items()
            ):
                yield letters

    def _approaches(self, scene: Scene, letters: dict[Square, str]) -> Iterator[tuple[Game, Move]]:
        """The piece that is to arrive, a short way off in each direction."""
        target, mover = next((at, _ARRIVING[c]) for at, c in letters.items() if c in _ARRIVING)
        for length, (across, up) in product((2, 1), _WAYS):
            way = [Square(target.file + n * across, target.rank + n * up) for n in (length, 1)]
            origin = way[0]
            if origin.fits(self.size) and origin not in self._special and not letters.keys() & way:
                pieces = {at: _STANDING[c] for at, c in letters.items() if c in _STANDING}
                pieces[origin] = mover
                board = np.zeros((self.size, self.size), np.uint8)
                for at, piece in (pieces | self._extras(scene, pieces, letters, way)).items():
                    board[at.rank, at.file] = piece
                if Piece.KING in board:
                    game = Game(self.rules, write_position(board), side_of(mover))
                    yield game, Move(origin, target)

    def _extras(
        self,
        scene: Scene,
        pieces: dict[Square, Piece],
        picture: Collection[Square],
        way: Collection[Square],
    ) -> dict[Square, Piece]:
        """The pieces that a game needs and the scene lacks, as far from all else as they can be."""
        cast, used, extras = list(pieces.values()), {*picture, *way}, {}
        attackers, least = cast.count(Piece.ATTACKER), self.rules.defenders_win_at
        enough = cast[-1] is Piece.ATTACKER and attackers > least
        spare = [Piece.KING] * (Piece.KING not in cast)
        spare += [Piece.DEFENDER] * (scene.guard and self.rules.lone_king_loses)
        spare += [Piece.ATTACKER] * (
            0 if enough else (scene.attackers or least + attackers + 1) - attackers
        )
        aloof = self._centre not in way and all(_distance(self._centre, at) > 1 for at in picture)
        for piece in spare:
            barred = self._special | used | (self.edge if piece is Piece.KING else set())
            free = [at for at in self.squares if at not in barred]
            if piece is Piece.KING and aloof:
                free = [self._centre]
            if free:
                at = max(free, key=lambda at: min(_distance(at, other) for other in used))
                extras[at] = piece
                used.add(at)
        return extras
