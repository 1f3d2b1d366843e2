"""Plays the fields that the forecast is fitted to: `python -m tools.people.forecast FOLDER CORE`.

CORE is the model that `tools.people.train` fitted to the most played variants alone.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from agents.human.weights import read_arrays
from tafl_env.inputs.files import write_atomically
from tools.people.games import Site, families_of, read_site
from training.studies.balance import forecast
from training.studies.balance.forecast import Lean, field_of, lean_of, play_people

GAMES = 180
_HEAD = f"""\
# What the forecast is fitted to, as `python -m tools.people.forecast` writes it. `people` is
# counted from games played at aagenielsen.dk and collected by NeuroTafl/OpenTafl-Python. Both it
# and `field` hold: {", ".join(Lean._fields)}.
format = {forecast.FORECAST_FORMAT}
"""


def write_known(site: Site, fields: dict[str, Lean], seen: Sequence[str]) -> None:
    tables = [_HEAD]
    for family, names in enumerate(families_of(site)):
        for name in names:
            rules, games = site[name][0].rules, site[name]
            ratings = [(game.elo(0) + game.elo(1)) / 2 for game in games]
            people = lean_of(ratings, [game.score or 0.0 for game in games])
            entry = {
                "name": name,
                "fingerprint": rules.fingerprint,
                "family": family,
                "seen": name in seen,
                "people": [round(figure, 4) for figure in people],
                "field": [round(figure, 4) for figure in fields[name]],
            }
            lines = (f"{key} = {json.dumps(value)}\n" for key, value in entry.items())
            tables.append("".join(["[[known]]\n", *lines]))
    write_atomically(forecast.FORECAST_FILE, "\n".join(tables))


def report() -> None:
    for known, found in forecast.held_out():
        figures = known.people.score, found.defenders_score, *found.interval, known.field.score
        cells = "{:.0f} | {:.0f} ({:.0f} to {:.0f}) | {:.0f}".format(*(100 * f for f in figures))
        print(f"| {known.name} | {known.people.games:,} | {cells} |")
    even = fmean(abs(known.people.score - 0.5) for known, _ in forecast.held_out())
    print(forecast.track_record(), f"A guess of one half misses by {even:.3f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the games, with their index.csv")
    parser.add_argument("core", type=Path)
    parser.add_argument("--games", type=int, default=GAMES, help="of each field")
    arguments = parser.parse_args()
    site, numbers = read_site(arguments.folder), range(arguments.games)
    fields = {
        name: field_of(play_people(games[0].rules, 0, numbers, arguments.core))
        for name, games in site.items()
    }
    write_known(site, fields, read_arrays(arguments.core)[1]["variants"])
    report()


if __name__ == "__main__":
    main()
