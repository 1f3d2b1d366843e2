"""Varied starts that leave the game undecided: the variant's own, or with a handicap."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from tafl_env import Game, Move, Rules, engine
from tafl_env.rules.layouts import write_position
from training.arena.handicap import handicapped_grid

OPENING_PLIES = 4
OPENING_NOISE = 20.0
_ATTEMPTS = 12
_CHOICE_NODES = 1500
_CHECK_NODES = 20_000
_TOLERANCE = 0.15  # in values from -1 to 1; an attacker is worth about 0.25
_CANDIDATES = 3  # for a start with a handicap, each with a share of those nodes
_QUICK_SHARE = 15  # for the starts of a calibration, whose games are quick too


@dataclass(frozen=True)
class Start:
    position: str | None  # None for the variant's own
    moves: tuple[Move, ...]

    def game(self, rules: Rules) -> Game:
        game = Game(rules, self.position)
        for move in self.moves:
            game.play(move)
        return game


class _Opener:
    """Plays plausible first moves, and values what comes of them with a deeper search."""

    def __init__(self, rules: Rules, share: int = 1) -> None:
        self._chooser = AlphaBeta(rules, nodes=_CHOICE_NODES // share)
        self._chooser.set_noise(OPENING_NOISE)
        self._judge = AlphaBeta(rules, nodes=_CHECK_NODES // share)

    def open(self, game: Game, random: np.random.Generator) -> None:
        self._chooser.reset(int(random.integers(2**62)))
        while game.ply < OPENING_PLIES and not game.outcome:
            game.play(self._chooser.choose(game))

    def value(self, game: Game) -> float:
        """For the side to move: 1 or -1 if a win is found, and infinite if the game is over."""
        if game.outcome:
            return math.inf
        self._judge.reset(0)
        return self._judge.search(engine.position_of(game))[1]


@lru_cache(maxsize=64)
def _par(rules: Rules) -> float:
    return _Opener(rules).value(Game(rules))


@lru_cache(maxsize=4096)
def opening(rules: Rules, seed: int, number: int) -> Start:
    """A numbered opening from the variant's own start, after which its value has hardly changed."""
    opener, random = _Opener(rules), np.random.default_rng([seed, number])
    best: list[Move] = []
    smallest = math.inf
    for _ in range(_ATTEMPTS):
        opener.open(game := Game(rules), random)
        change = abs(opener.value(game) - _par(rules))
        if change < smallest:
            best, smallest = game.moves, change
        if smallest <= _TOLERANCE:
            break
    return Start(None, tuple(best))


@lru_cache(maxsize=4096)
def handicapped_opening(
    rules: Rules, seed: int, number: int, level: float, quick: bool = False
) -> Start:
    """A numbered opening with `level` extra attackers on average, on random squares.

    Of a few in which the search finds no win, it is the one of middle value, since pieces that
    fall at random may help much or not at all.
    """
    opener = _Opener(rules, _QUICK_SHARE if quick else _CANDIDATES)
    random = np.random.default_rng([seed, number, 3])
    undecided: list[tuple[float, Start]] = []
    fallback = Start(None, ())
    for _ in range(_ATTEMPTS):
        extra = math.floor(level + random.random())
        grid = handicapped_grid(rules, extra, random)
        position = write_position(grid) if extra else None
        if (game := Game(rules, position)).outcome:
            continue
        opener.open(game, random)
        fallback = Start(position, ())
        if abs(value := opener.value(game)) < 1:
            undecided.append((value, Start(position, tuple(game.moves))))
        if len(undecided) == _CANDIDATES:
            break
    undecided.sort(key=lambda candidate: candidate[0])
    return undecided[len(undecided) // 2][1] if undecided else fallback
