"""The counts of people's openings that come with tafl-rl. `tools/openings.py` makes them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from agents.analysis.openings.visits import VISIT, Visits
from tafl_env import Rules
from tafl_env.inputs.settings import check_format
from tafl_env.records import without_limits

COUNTS_FORMAT = 1
FOLDER = Path(__file__).with_name("shipped")
INDEX = FOLDER / "index.json"
COLUMNS = ("key", "next", "move", "halves", "count")
FEWEST_GAMES = 5  # that reach a position which is counted
# These end a game, but change no move in it. Counts serve rules that differ in them, and say so.
ENDINGS = ("encirclement", "repetition")
_CREDIT = "played at aagenielsen.dk and collected by NeuroTafl/OpenTafl-Python"


def family_of(rules: Rules) -> str:
    return without_limits(rules).replace(encirclement=False).fingerprint


@dataclass(frozen=True)
class Counts:
    name: str  # of its file
    title: str  # the site's name for the variant
    games: int
    family: str
    endings: dict[str, object]

    def differences(self, rules: Rules) -> list[str]:
        return [key for key, value in self.endings.items() if getattr(rules, key) != value]

    def credit(self, rules: Rules) -> str:
        differences = " and ".join(self.differences(rules))
        caveat = differences and f" Its rules differ from these in {differences}."
        return f"{self.games:,} games of {self.title}, {_CREDIT}.{caveat}"

    def visits(self) -> Visits:
        with np.load(FOLDER / f"{self.name}.npz") as stored:
            table = np.zeros(len(stored["key"]), VISIT)
            for column in COLUMNS:
                table[column] = stored[column]
        return table


@cache
def _shipped() -> list[Counts]:
    index = json.loads(INDEX.read_text("utf-8"))
    check_format(index["format"], COUNTS_FORMAT, INDEX)
    return [Counts(**counts) for counts in index["counts"]]


def counts_for(rules: Rules) -> Counts | None:
    family = family_of(rules)
    fitting = (counts for counts in _shipped() if counts.family == family)
    return min(fitting, key=lambda counts: len(counts.differences(rules)), default=None)
