"""A point of an explanation: a sentence or two, and a game that shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from tafl_env import GameRecord, Rules
from training.studies.driver import Row
from training.studies.games import record_of


@dataclass(frozen=True)
class Point:
    topic: str  # "wins", "king", "opening", "thought" or "draws"
    text: str
    game: GameRecord | None = None


def typical(rules: Rules, rows: Sequence[Row], *players: str) -> GameRecord | None:
    """The game of middle length, among those whose moves were kept."""
    kept = sorted((row for row in rows if "moves" in row), key=lambda row: row["plies"])
    return record_of(rules, kept[(len(kept) - 1) // 2], *players) if kept else None
