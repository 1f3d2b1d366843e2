"""Checks built-in variants against people's games: `python -m tools.people.rules FOLDER`.

For each, it counts the games that its rules contradict, and those that one other switch would.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tafl_env import Game, IllegalMoveError, Rules, Side, variant_names

_WINNERS = {"White": Side.DEFENDERS, "Black": Side.ATTACKERS}
_SWITCHES: dict[str, Sequence[Any]] = {
    "king_capture": ("sandwich", "surround-on-throne", "surround-near-throne", "surround"),
    "king_armed": ("yes", "no"),
    "encirclement": (True, False),
    "repetition": ("attackers-win", "draw"),
}


def contradicts(rules: Rules, row: dict[str, str]) -> bool:
    """A move is illegal or takes other soldiers, or the game has another end or none."""
    game, words = Game(rules), row["moves"].split()
    for move, *taken in (word.split("x") for word in words if "-" in word):
        king = str(game.king)
        try:
            if {*map(str, game.play(move))} - {king} != {*taken} - {king}:
                return True
        except IllegalMoveError:
            return True
    if game.outcome:
        return game.outcome.winner is not _WINNERS.get(row["winner"])
    return row["winner"] in _WINNERS and all("-" in word for word in words)


def _rivals(rules: Rules) -> Iterator[tuple[str, Rules]]:
    for key, values in _SWITCHES.items():
        others = (value for value in values if value != getattr(rules, key))
        yield from ((f"{key}={value}", rules.replace(**{key: value})) for value in others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("variants", nargs="*", help="built-in ones; by default, all")
    parser.add_argument("--games", type=int, help="of each variant at most")
    arguments = parser.parse_args()
    built_in = {r.fingerprint: r for r in map(Rules.load, arguments.variants or variant_names())}
    for path in sorted(arguments.folder.glob("*.toml")):
        if rules := built_in.get(Rules.load(path).fingerprint):
            with path.with_suffix(".csv").open(newline="") as file:
                rows = list(csv.DictReader(file))[: arguments.games]
            tried = {"its rules": rules, **dict(_rivals(rules))}
            counts = {name: sum(contradicts(r, row) for row in rows) for name, r in tried.items()}
            print(f"{rules.name}, {len(rows)} games: {counts}", flush=True)


if __name__ == "__main__":
    main()
