"""A point of an explanation: a sentence or two, and a game that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tafl_env import GameRecord, Move, Outcome, Reason, Rules, Side
from training.arena.folder import Row

WINNERS = {1.0: Side.DEFENDERS, 0.0: Side.ATTACKERS, 0.5: None}  # by a row's score


@dataclass(frozen=True)
class Point:
    topic: str  # "wins", "king", "opening", "thought" or "draws"
    text: str
    game: GameRecord | None = None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def record_of(rules: Rules, row: Row, attackers: str, defenders: str = "") -> GameRecord:
    tags = {"event": "tafl balance", "attackers": attackers, "defenders": defenders or attackers}
    result = Outcome(WINNERS[row["score"]], Reason(row["reason"]))
    return GameRecord(rules, moves=list(map(Move.parse, row["moves"])), tags=tags, result=result)


def typical(rules: Rules, rows: Sequence[Row], *players: str) -> GameRecord | None:
    """The game of middle length, among those whose moves were kept."""
    kept = sorted((row for row in rows if "moves" in row), key=lambda row: row["plies"])
    return record_of(rules, kept[(len(kept) - 1) // 2], *players) if kept else None
