"""Measures the tables of docs/ratings.md again, in place: `python -m tools.ratings_table TABLE...`.

A table stands between the comments `<!-- NAME -->` and `<!-- end -->`.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from agents.models import Model
from agents.registry import search_of
from tafl_env.inputs.files import write_atomically
from tools.ladder import MODELS
from training import Rating, rate, train
from training.arena.ladder.rungs import Ladder, frozen_ladders

PAGE = Path(__file__).parents[1] / "docs" / "ratings.md"
SHIPPED = {  # each spec's games, the cheapest first
    "policy": 60,
    "level:8": 60,
    "level:9": 40,
    "level:10": 40,
    "trained:nodes=1000": 60,
    "trained:model=shipped:general,nodes=1000": 40,
    "level:11": 24,
    "level:12": 20,
}
CLASSIC = {"easy": 60, "normal": 60}
RECIPE_VARIANT, RECIPE_GAMES, RECIPE_BUDGET = "brandubh-2", 60, 100
RECIPES = {  # each one's positions of self-play
    "smoke": 20_000,
    "cpu-small": 20_000,
    "cpu-small-long": 20_000,
    "cpu-small-wide": 20_000,
    "cpu-large": 20_000,
    "cpu-large-long": 20_000,
    "long": 20_000,
    "from-zero": 20_000,
    "cpu-residual": 5_000,
}
Rows = Iterator[Sequence[str]]  # the heads first


def _ladders() -> list[Ladder]:
    return sorted(frozen_ladders(), key=lambda ladder: list(MODELS).index(ladder.name))


def _heads(*first: str) -> list[str]:
    return [*first, *(f"`{ladder.name}` v{ladder.version}" for ladder in _ladders())]


def _cell(rating: Rating) -> str:
    return f"{rating.elo:z.0f} ({rating.interval[0]:z.0f} to {rating.interval[1]:z.0f})"


def rungs() -> Rows:
    yield _heads("Rung")
    columns = [
        {r.agent: f"{r.elo:.0f}{'*' * ladder.is_extrapolated(r)}" for r in ladder.rungs}
        for ladder in _ladders()
    ]
    for agent in max(columns, key=len):
        yield [f"`{agent}`", *(column.get(agent, "") for column in columns)]


def agents(specs: dict[str, int], effort: float, workers: int | None) -> Rows:
    yield _heads("Agent", "Games")
    for spec, usual in specs.items():
        games = 2 * max(round(effort * usual / 2), 1)
        results = (rate(ladder.name, spec, games, workers=workers) for ladder in _ladders())
        yield [f"`{spec}`", str(games), *(_cell(result.agents[0]) for result in results)]


def recipes(budgets: dict[str, int], workers: int | None) -> Rows:
    """One worker trains, so that the seed repeats the run."""
    yield ["Recipe", "Positions", "By its policy alone", "With its search"]
    for recipe, positions in budgets.items():
        with tempfile.TemporaryDirectory() as folder:
            run = train(
                RECIPE_VARIANT,
                config=recipe,
                settings={"rating": {"games": 0}},
                positions=positions,
                out=folder,
                workers=1,
            )
            budget = search_of(Model.load(run.model).search).budget
            specs = [f"policy:model={run.model}", f"{run.agent},{budget}={RECIPE_BUDGET}"]
            rated = rate(RECIPE_VARIANT, specs, RECIPE_GAMES, workers=workers).agents
        yield [f"`{recipe}`", f"{positions:,}", *map(_cell, rated)]


def _rewrite(name: str, rows: Rows) -> None:
    """Each row takes the place of the one with its first cell, as soon as it is measured."""
    heads = next(rows)
    for row in rows:
        print(line := f"| {' | '.join(row)} |", flush=True)
        before, mark, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->")
        old, end, after = rest.partition("<!-- end -->")
        body = {text.split(" | ")[0]: text for text in [*old.strip().splitlines()[2:], line]}
        table = ["", f"| {' | '.join(heads)} |", "|" + "---|" * len(heads), *body.values(), "", ""]
        write_atomically(PAGE, before + mark + "\n".join(table) + end + after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=["rungs", "classic", "shipped", "recipes"])
    parser.add_argument("--only", nargs="+", choices=[*CLASSIC, *SHIPPED, *RECIPES], help="rows")
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the agents' games")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()

    def chosen(rows: dict[str, int]) -> dict[str, int]:
        return {name: rows[name] for name in rows if name in (arguments.only or rows)}

    tables = {
        "rungs": rungs(),
        "classic": agents(chosen(CLASSIC), arguments.effort, arguments.workers),
        "shipped": agents(chosen(SHIPPED), arguments.effort, arguments.workers),
        "recipes": recipes(chosen(RECIPES), arguments.workers),
    }
    for name in arguments.tables:
        _rewrite(name, tables[name])


if __name__ == "__main__":
    main()
