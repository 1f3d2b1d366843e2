"""The games of a study, as the workers play them. Each depends on the seed and its number alone."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from tafl_env import Game, GameRecord, Move, Outcome, Reason, Rules, Side, engine
from tafl_env.rules.layouts import write_position
from tafl_env.rules.symmetry import transform_grid
from training.arena.games import Pairing, play_out
from training.arena.handicap import handicapped_grid, is_open, remove_soldiers
from training.arena.openings import OPENING_NOISE, OPENING_PLIES, Start
from training.studies.driver import Row
from training.workers.shared import Shared

Opener: TypeAlias = Callable[[Rules, int, int], Start]  # from a seed and a number

WINNERS = {1.0: Side.DEFENDERS, 0.0: Side.ATTACKERS, 0.5: None}  # by a row's score
FIELD = (50, 200, 800, 3200)  # the nodes of the classic searches that show what thought is worth
_FIELD_PLIES = 600
_KEPT = range(1000)  # the games of a series whose moves are kept
_QUICK_NODES, _REPLY_NODES = 200, 1500
_ATTEMPTS = 20


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:12]


def _row(start: str, moves: Sequence[Move], outcome: Outcome, keep: bool) -> Row:
    """What is stored of a game. `score` is the defenders'."""
    return {
        "score": next(score for score, side in WINNERS.items() if side is outcome.winner),
        "reason": str(outcome.reason),
        "plies": len(moves),
        "game": _digest(start, *moves),
        **({"moves": [str(move) for move in moves]} if keep else {}),
    }


def finished(rows: Sequence[Row]) -> list[Row]:
    """A forfeit says nothing of the rules."""
    return [row for row in rows if "forfeit" not in row]


def record_of(rules: Rules, row: Row, attackers: str, defenders: str = "") -> GameRecord:
    tags = {"attackers": attackers, "defenders": defenders or attackers}
    result = Outcome(WINNERS[row["score"]], Reason(row["reason"]))
    return GameRecord(rules, moves=list(map(Move.parse, row["moves"])), tags=tags, result=result)


def _blurred(game: Game, nodes: int, plies: int, *seed: int) -> Start:
    agent = AlphaBeta(game.rules, int(np.random.default_rng(seed).integers(2**31)), nodes=nodes)
    agent.set_noise(OPENING_NOISE)
    play_out(game, dict.fromkeys(Side, agent), plies)
    return Start(None, tuple(game.moves))


def quick_opening(rules: Rules, seed: int, number: int) -> Start:
    """Unchecked, since a match's check of an opening costs as much as a weak game."""
    return _blurred(Game(rules), _QUICK_NODES, OPENING_PLIES, seed, number, 5)


def first_move(moves: Sequence[str], rules: Rules, seed: int, number: int) -> Start:
    """The numbered one of `moves`, and a blurred search's reply."""
    (game := Game(rules)).play(moves[number])
    return _blurred(game, _REPLY_NODES, 2, seed, number, 7)


def play_games(
    pairing: Shared[Pairing],
    opener: Opener | None,
    numbers: range,
    first_plays: Sequence[Side] = (Side.ATTACKERS,),
    kept: range = _KEPT,
) -> list[Row]:
    """Each opening is played once for each side in `first_plays`.

    Openings that reach the same position, or its mirror image, have the same `group`.
    """
    rows, rules, seed = [], pairing.get().rules, pairing.get().seed
    with pairing.get().seated() as seats:
        for number in numbers:
            draw, turn = divmod(number, len(first_plays))
            start = opener(rules, seed, draw) if opener else Start(None, ())
            board, game = start.game(rules).board, seats.play(number, start, first_plays[turn])
            row = _row(rules.layout, game.moves, game.outcome, number in kept)
            images = (write_position(transform_grid(board, s)) for s in rules.symmetries)
            row["group"] = _digest(min(images))
            rows.append(row | {"forfeit": game.note} if game.score is None else row)
    return rows


def _play_loosely(
    game: Game, players: Mapping[Side, AlphaBeta], random: np.random.Generator, max_plies: int
) -> Outcome:
    """Play to the end. The first moves are blurred, which varies the games at no cost."""
    for agent in players.values():
        agent.reset(int(random.integers(2**31)))
        agent.set_noise(OPENING_NOISE)
    play_out(game, players, OPENING_PLIES)
    for agent in players.values():
        agent.set_noise(0)
    return play_out(game, players, max_plies)[0]


def field_pairing(number: int) -> tuple[int, int]:
    """The attackers' and the defenders' nodes. Each lap of four games seats every strength."""
    lap, place = divmod(number, len(FIELD))
    return FIELD[place], FIELD[(place + lap) % len(FIELD)]


def play_field(rules: Rules, seed: int, numbers: range) -> list[Row]:
    """Every strength of the field meets every other, on both sides."""
    rows, seats = [], {(side, n): AlphaBeta(rules, nodes=n) for side in Side for n in FIELD}
    for number in numbers:
        nodes, game = field_pairing(number), Game(rules)
        players = {side: seats[side, own] for side, own in zip(Side, nodes, strict=True)}
        random = np.random.default_rng([seed, number, 4])
        outcome = _play_loosely(game, players, random, _FIELD_PLIES)
        row = _row(rules.layout, game.moves, outcome, number in _KEPT)
        rows.append(row | {"nodes": list(nodes)})
    return rows


def play_material(
    rules: Rules,
    seed: int,
    numbers: range,
    *,
    nodes: int,
    max_plies: int,
    extra: int,
    most_off: Sequence[int],
) -> list[Row]:
    """The classic search on both sides, with `extra` attackers and then some soldiers taken off.

    A game loses up to `most_off` attackers and defenders, and its row says how many.
    """
    rows, players = [], {side: AlphaBeta(rules, nodes=nodes) for side in Side}
    for number in numbers:
        random = np.random.default_rng([seed, number, 2, extra % 2**16, *most_off])
        attackers, defenders = (int(random.integers(most + 1)) for most in most_off)
        for _ in range(_ATTEMPTS):
            grid = handicapped_grid(rules, extra, random)
            remove_soldiers(grid, attackers, defenders, random)
            if is_open(engine.position_of(game := Game(rules, write_position(grid))), rules):
                break
        outcome = _play_loosely(game, players, random, max_plies)
        row = _row(game.start[0], game.moves, outcome, keep=False)
        rows.append(row | {"off": [attackers, defenders]})
    return rows
