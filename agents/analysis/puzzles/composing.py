"""Composes positions for themes that games seldom reach. They are only candidates for a proof.

A finished fort, ring, net or shieldwall is put into a position from a game, and the composer works
backwards: it takes a move of the winner back, and changes the board until no reply holds.
"""

from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import TypeAlias

import numpy as np

from agents.analysis.puzzles.examiner import Examiner
from tafl_env import Game, Move, Piece, Side, Square
from tafl_env.rules.layouts import Grid, write_position
from tafl_env.rules.symmetry import transform_square

_Pattern: TypeAlias = dict[Square, Piece]  # along the first rank, where it needs an edge
_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
_REPAIRS = 12  # for each move that is taken back
_RETREATS = 4  # how many ways to take the first move back are offered


def _around(squares: Iterable[Square], size: int) -> list[Square]:
    inside = set(squares)
    beside = {Square(file + x, rank + y) for file, rank in inside for x, y in _STEPS}
    return sorted(square for square in beside - inside if square.fits(size))


def _room(king: Square, squares: int, size: int, random: Random) -> _Pattern:
    room = {king: Piece.KING}
    while len(room) < squares:
        room[random.choice(_around(room, size))] = Piece.EMPTY
    return room


def _fort(size: int, random: Random) -> tuple[_Pattern, list[Square]]:
    """With the corners barred, on a board that has room for it, or the king would run instead."""
    bar = [Square(0, 2), Square(1, 1), Square(2, 0)] * (size > 9)
    bars = {transform_square(square, symmetry, size) for square in bar for symmetry in range(4)}
    room = _room(Square(size // 2 + random.randint(-1, 1), 0), random.randint(2, 4), size, random)
    wall = _around(room, size)
    pattern = dict.fromkeys(sorted(bars), Piece.ATTACKER) | dict.fromkeys(wall, Piece.DEFENDER)
    return pattern | room, wall


def _net(size: int, random: Random) -> tuple[_Pattern, list[Square]]:
    king = Square(random.randrange(1, size - 1), random.randrange(1, size // 2))
    net = _around([king], size)
    return {king: Piece.KING} | dict.fromkeys(net, Piece.ATTACKER), net


def _ring(size: int, random: Random) -> tuple[_Pattern, list[Square]]:
    king = Square(*(size // 2 + random.randint(-1, 1) for _ in range(2)))
    room = _room(king, random.randint(size // 2 + 1, 2 * size - 4), size, random)
    guards = random.sample([*room][1:], len(room) // 3)
    ring = _around(room, size)
    return room | dict.fromkeys(guards, Piece.DEFENDER) | dict.fromkeys(ring, Piece.ATTACKER), ring


def _shieldwall(size: int, random: Random) -> tuple[_Pattern, list[Square]]:
    """The defenders' wall, with the king close by."""
    first = random.randint(1, 2)
    end = min(first + random.randint(2, 3), size - 2)
    pattern = {Square(file, 0): Piece.ATTACKER for file in range(first, end)}
    pattern |= {Square(file, 1): Piece.DEFENDER for file in range(first, end)}
    pattern |= {Square(file, 0): Piece.DEFENDER for file in (first - 1, end) if file}
    king = Square(random.randrange(1, size // 2 + 1), random.randrange(size // 2))
    if pattern.get(king) is Piece.ATTACKER or random.random() < 0.3:
        king = Square(end, 0)
    return pattern | {king: Piece.KING}, [Square(end, 0)]


# Each gives its pieces, and those of them that may have come last.
_PATTERNS: dict[str, Callable[[int, Random], tuple[_Pattern, list[Square]]]] = {
    "capture": _net,
    "defence": _net,
    "fort": _fort,
    "encirclement": _ring,
    "shieldwall": _shieldwall,
}
COMPOSED = tuple(_PATTERNS)


def _squares_of(board: Grid, piece: Piece) -> list[Square]:
    return [Square(file, rank) for rank, file in np.argwhere(board == piece).tolist()]


def _distance(one: Square, other: Square) -> int:
    return abs(one.file - other.file) + abs(one.rank - other.rank)


def _moved(board: Grid, origin: Square, target: Square) -> Grid:
    board = board.copy()
    board[origin[::-1]], board[target[::-1]] = Piece.EMPTY, board[origin[::-1]]
    return board


class Composer:
    def __init__(self, examiner: Examiner, theme: str, side: Side, random: Random) -> None:
        self._examiner, self._theme, self._random = examiner, theme, random
        self._winner = side.opponent if theme == "defence" else side
        self._rules, self._layout = examiner.rules, Game(examiner.rules).board

    def positions(self, board: Grid) -> Iterator[str]:
        """Position records made from the pieces on `board`, with none added."""
        if not (planted := self._plant(board.copy())):
            return
        board, loose = planted
        if self._theme == "shieldwall":  # its capture begins the solution, and does not end it
            boards = [self._retreat(board, loose)]
        elif not (tried := self._repair(self._retreat(board, loose), 2)):
            return
        elif self._theme == "defence":
            boards = self._repair(self._retreat(tried[-1], loose), 4)[-2:-1]
        else:
            if self._random.random() < 0.5:  # one move longer
                tried = self._repair(self._retreat(tried[-1], loose), 4) or tried
            boards = [self._retreat(tried[-1], loose) for _ in range(_RETREATS)]
        yield from dict.fromkeys(map(write_position, filter(self._is_lawful, boards)))

    def _plant(self, board: Grid) -> tuple[Grid, list[Square]] | None:
        """The pattern takes the nearest pieces. None if there are too few."""
        size, symmetry = len(board), self._random.randrange(8)
        pattern, loose = _PATTERNS[self._theme](size, self._random)
        pattern = {transform_square(at, symmetry, size): piece for at, piece in pattern.items()}
        for piece in (Piece.ATTACKER, Piece.DEFENDER, Piece.KING):
            own, places = _squares_of(board, piece), [at for at in pattern if pattern[at] is piece]
            if len(own) < len(places):
                return None
            for place in places:
                own.remove(min(own, key=lambda at: _distance(at, place)))
            board[board == piece] = Piece.EMPTY
            for square in () if (self._theme, piece) == ("encirclement", Piece.DEFENDER) else own:
                board[square[::-1]] = piece
        for square, piece in pattern.items():
            board[square[::-1]] = piece
        return board, [transform_square(square, symmetry, size) for square in loose]

    def _retreat(self, board: Grid, loose: list[Square]) -> Grid:
        """One of the pieces on these squares slides away."""
        moves = []
        for origin in (square for square in loose if board[square[::-1]]):
            for x, y in _STEPS:
                end = Square(origin.file + x, origin.rank + y)
                while end.fits(len(board)) and not board[end[::-1]]:
                    moves.append(Move(origin, end))
                    end = Square(end.file + x, end.rank + y)
        return _moved(board, *self._random.choice(moves)) if moves else board

    def _repair(self, board: Grid, plies: int) -> list[Grid]:
        """The boards on the way to one where the loser, to move, loses within `plies`; or none.

        A soldier who can hold is put elsewhere. Where the king can flee to, an attacker comes near.
        """
        boards = [board]
        for _ in range(_REPAIRS):
            game = Game(self._rules, write_position(board), self._winner.opponent)
            if game.outcome or (answer := self._examiner.threat_to(game, plies)).won:
                return [] if game.outcome else boards
            if not answer.move:
                break
            (origin, target), free = answer.move, _squares_of(board, Piece.EMPTY)
            if origin == game.king:
                origin = max(
                    _squares_of(board, Piece.ATTACKER), key=lambda at: _distance(at, target)
                )
                free = [at for at in _around([target], len(board)) if at in free] or [target]
            boards.append(board := _moved(board, origin, self._random.choice(free)))
        return []

    def _is_lawful(self, board: Grid) -> bool:
        """Whether every piece stands where it began, or where it may go."""
        return all(
            not (piece := Piece(board[rank, file]))
            or piece == self._layout[rank, file]
            or piece.name.lower() in {*zone.may_stop} & {*zone.may_enter}
            for zone in self._rules.zones.values()
            for file, rank in zone.locate(len(board))
        )
