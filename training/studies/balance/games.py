"""The games of a study, as the workers play them. Each depends on the seed and its number alone."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from tafl_env import Game, Move, Outcome, Rules, Side, engine
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.symmetry import transform_grid
from training.arena.folder import Row
from training.arena.games import Pairing, play_out
from training.arena.handicap import add_attackers, is_open, remove_soldiers
from training.arena.openings import OPENING_NOISE, OPENING_PLIES, Start, opening
from training.workers.shared import Shared

SAMPLE_GAMES = 4  # of each rung, which go into the file of games
KEPT_GAMES = 1000  # of a series, whose moves are kept
# The field that stands in for people: classic searches of so many nodes a move. The forecast is
# fitted to its games, so a change here needs `tafl balance people` and a new configs/forecast.toml.
FIELD = (50, 200, 800, 3200)
FIELD_PLIES = 600
_REPLY_NODES = 1500
_ATTEMPTS = 20


def _digest(*parts: object) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()[:12]


def _row(start: str, moves: Sequence[Move], outcome: Outcome) -> Row:
    """What is stored of a game. `score` is the defenders'."""
    return {
        "score": {Side.DEFENDERS: 1.0, Side.ATTACKERS: 0.0, None: 0.5}[outcome.winner],
        "reason": str(outcome.reason),
        "plies": len(moves),
        "game": _digest(start, *moves),
    }


def _kept(moves: Sequence[Move], number: int = 0) -> Row:
    return {"moves": [str(move) for move in moves]} if number < KEPT_GAMES else {}


@dataclass(frozen=True)
class OpeningTask:
    rules: Rules
    seed: int
    numbers: range


def find_openings(task: OpeningTask) -> list[Row]:
    """Openings that reach the same position, or its mirror image, have the same `group`."""
    rows: list[Row] = []
    for number in task.numbers:
        game = opening(task.rules, task.seed, number).game(task.rules)
        images = (write_position(transform_grid(game.board, s)) for s in task.rules.symmetries)
        rows.append({"moves": [str(move) for move in game.moves], "group": _digest(min(images))})
    return rows


@dataclass(frozen=True)
class MirrorTask:
    """One agent plays both sides, so each opening is played once."""

    pairing: Shared[Pairing]
    numbers: range
    openings: Sequence[Row]


def play_mirror(task: MirrorTask) -> list[Row]:
    rows = []
    with task.pairing.get().seated() as table:
        for number, stored in zip(task.numbers, task.openings, strict=True):
            start = Start(None, tuple(map(Move.parse, stored["moves"])))
            game = table.play(number, start, Side.ATTACKERS)
            row = _row(table.pairing.rules.layout, game.moves, game.outcome)
            row |= _kept(game.moves, number)
            rows.append(row | {"group": stored["group"]})
    return rows


@dataclass(frozen=True)
class FirstMoveTask:
    pairing: Shared[Pairing]
    numbers: range
    moves: Sequence[str]


def play_first_moves(task: FirstMoveTask) -> list[Row]:
    """After each given move a blurred search replies, and then the agent plays both sides."""
    rows = []
    with task.pairing.get().seated() as table:
        rules, seed = table.pairing.rules, table.pairing.seed
        replier = AlphaBeta(rules, nodes=_REPLY_NODES)
        replier.set_noise(OPENING_NOISE)
        for number, move in zip(task.numbers, task.moves, strict=True):
            (begun := Game(rules)).play(move)
            replier.reset(int(np.random.default_rng([seed, number, 7]).integers(2**31)))
            play_out(begun, dict.fromkeys(Side, replier), 2)
            game = table.play(number, Start(None, tuple(begun.moves)), Side.ATTACKERS)
            rows.append(_row(rules.layout, game.moves, game.outcome) | _kept(game.moves))
    return rows


def play_loosely(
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


@dataclass(frozen=True)
class FieldTask:
    rules: Rules
    seed: int
    numbers: range


def field_pairing(number: int) -> tuple[int, int]:
    """The attackers' and the defenders' nodes. Each lap of four games seats every strength."""
    lap, place = divmod(number, len(FIELD))
    return FIELD[place], FIELD[(place + lap) % len(FIELD)]


def play_field(task: FieldTask) -> list[Row]:
    """Every strength of the field meets every other, on both sides."""
    rules, rows = task.rules, []
    seats = {(side, nodes): AlphaBeta(rules, nodes=nodes) for side in Side for nodes in FIELD}
    for number in task.numbers:
        nodes, game = field_pairing(number), Game(rules)
        players = {side: seats[side, own] for side, own in zip(Side, nodes, strict=True)}
        random = np.random.default_rng([task.seed, number, 4])
        outcome = play_loosely(game, players, random, FIELD_PLIES)
        row = _row(rules.layout, game.moves, outcome) | _kept(game.moves, number)
        rows.append(row | {"nodes": list(nodes)})
    return rows


@dataclass(frozen=True)
class Material:
    """The ranges, ends included, from which a game draws its changes to the layout."""

    extra: tuple[int, int]  # attackers added on random free squares; below 0, taken off
    attackers_off: int = 0  # of the layout's own, from 0 up to this
    defenders_off: int = 0


@dataclass(frozen=True)
class MaterialTask:
    rules: Rules
    nodes: int
    seed: int
    max_plies: int
    material: Material
    numbers: range


def play_material(task: MaterialTask) -> list[Row]:
    """The classic search plays both sides of altered starts."""
    rules, material, rows = task.rules, task.material, []
    players = {side: AlphaBeta(rules, nodes=task.nodes) for side in Side}
    for number in task.numbers:
        random = np.random.default_rng([task.seed, number, 2])
        extra = int(random.integers(*material.extra, endpoint=True))
        off = [
            int(random.integers(n + 1)) for n in (material.attackers_off, material.defenders_off)
        ]
        for _ in range(_ATTEMPTS):
            grid = parse_board(rules.layout).copy()
            remove_soldiers(grid, off[0] + max(-extra, 0), off[1], random)
            add_attackers(grid, rules, max(extra, 0), random)
            game = Game(rules, write_position(grid))
            if is_open(engine.position_of(game), rules):
                break
        outcome = play_loosely(game, players, random, task.max_plies)
        row = _row(game.start[0], game.moves, outcome)
        rows.append(row | {"group": row["game"], "extra": extra, "off": off})
    return rows
