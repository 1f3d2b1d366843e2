"""Prints rows for docs/ratings.md: `python -m tools.ratings_table [SPEC...]`.

Each spec is rated on each ladder, and `{}` in it stands for the variant's name. Without a spec, the
rows are the ladders' own rungs.
"""

import argparse
from collections.abc import Iterable

from tools.ladder import MODELS
from training import Rating, rate
from training.arena.ladder.rating import USUAL_GAMES
from training.arena.ladder.rungs import frozen_ladders


def _print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def _cell(rating: Rating) -> str:
    both = "{:z.0f} ({:z.0f} to {:z.0f})".format(rating.elo, *rating.interval)
    return f"{both}; {rating.attackers.value:z.0f} / {rating.defenders.value:z.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", metavar="SPEC")
    parser.add_argument("--variant", action="append", choices=MODELS, help="default: all")
    parser.add_argument("--games", type=int, default=USUAL_GAMES)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    names, games = arguments.variant or list(MODELS), arguments.games
    ladders = [next(one for one in frozen_ladders() if one.name == name) for name in names]
    heads = ["Agent", "Games"] if arguments.specs else ["Rung"]
    _print_row([*heads, *(f"`{ladder.name}` v{ladder.version}" for ladder in ladders)])
    print("|" + "---|" * (len(heads) + len(ladders)))
    for spec in arguments.specs:
        results = (rate(n, spec.replace("{}", n), games, workers=arguments.workers) for n in names)
        _print_row([f"`{spec}`", str(games), *(_cell(result.agents[0]) for result in results)])
    if not arguments.specs:
        columns = [{rung.agent: f"{rung.elo:.0f}" for rung in one.rungs} for one in ladders]
        for agent in max(columns, key=len):
            _print_row([f"`{agent}`", *(column.get(agent, "") for column in columns)])


if __name__ == "__main__":
    main()
