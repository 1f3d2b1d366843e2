"""What a page or a picture says of a game."""

from tafl_env.core import Side
from tafl_env.records import GameRecord, without_folders


def players_of(record: GameRecord) -> dict[Side, str]:
    return {side: without_folders(str(record.tags.get(side, ""))) for side in Side}


def pairing_of(record: GameRecord) -> str:
    """The players, attackers first, or else the variant."""
    players = players_of(record)
    names = (name or f"the {side}" for side, name in players.items())
    return " against ".join(names) if any(players.values()) else record.rules.name


def ending_of(record: GameRecord) -> str:
    return str(record.result or "unfinished").capitalize()
