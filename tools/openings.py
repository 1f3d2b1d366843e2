"""Counts the openings of people's games, for the explorer to ship.

    python -m tools.openings FOLDER

FOLDER has NAME.csv and NAME.toml for each variant. No game is stored, and no position that fewer
than `FEWEST_GAMES` reached.
"""

import dataclasses
import json
import sys
from pathlib import Path

import numpy as np

from agents.analysis import Explorer
from agents.analysis.openings import counts
from agents.analysis.openings.visits import Visits
from tafl_env import Rules, read_records

FEWEST_IN_A_VARIANT = 200


def tally(visits: Visits) -> Visits:
    """A row for each position, move and result. Of mirrored moves it keeps the commonest."""
    _, place, reached = np.unique(visits["key"], return_inverse=True, return_counts=True)
    rows = visits[reached[place] >= counts.FEWEST_GAMES]
    tallied = []
    for group in _runs(np.sort(rows, order=["key", "next", "halves"]), "key", "next"):
        moves, often = np.unique(group["move"], return_counts=True)
        for alike in _runs(group, "halves"):
            alike["move"], alike["count"] = moves[often.argmax()], len(alike)
            tallied.append(alike[:1])
    return np.concatenate(tallied)


def _runs(rows: Visits, *columns: str) -> list[Visits]:
    changes = np.any([np.diff(rows[column]) for column in columns], axis=0)
    return np.split(rows, np.flatnonzero(changes) + 1)


def main(folder: Path) -> None:
    index = []
    for path in sorted(folder.glob("*.toml")):
        rules = Rules.load(path)
        if len(records := read_records(path.with_suffix(".csv"), rules)) < FEWEST_IN_A_VARIANT:
            continue
        table = tally(Explorer.from_records(rules, records).visits)
        columns = {column: table[column] for column in counts.COLUMNS}
        np.savez_compressed(counts.FOLDER / f"{path.stem}.npz", **columns)
        endings = {key: getattr(rules, key) for key in counts.ENDINGS}
        family = counts.family_of(rules)
        index.append(counts.Counts(path.stem, rules.description, len(records), family, endings))
        print(f"{path.stem}: {len(records):,} games, {len(np.unique(table['key'])):,} positions")
    data = {"format": counts.COUNTS_FORMAT, "counts": [*map(dataclasses.asdict, index)]}
    counts.INDEX.write_text(json.dumps(data, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
