from pathlib import Path
from typing import Annotated, Any

import typer

from tafl_cli.options import (
    Changes,
    Json,
    Ray,
    Seed,
    Spec,
    Variant,
    Workers,
    check_writable,
    load_rules,
    report,
)


def _describe(result: dict[str, Any]) -> str:
    def score(row: dict[str, Any]) -> str:
        if row["score"] is None:
            return "-"
        return "{:.3f}  ({:.3f} to {:.3f})".format(row["score"], *row["interval"])

    first, second = result["agents"]
    lines = [
        f"{first} against {second}: {result['games']} games of {result['variant']}",
        f"{'':14}{'wins':>6}{'draws':>7}{'losses':>8}  score  (95% interval)",
    ]
    sides = {"as attackers": result["as_attackers"], "as defenders": result["as_defenders"]}
    total = {key: sum(row[key] for row in sides.values()) for key in ("wins", "draws", "losses")}
    for label, row in {**sides, "overall": result | total}.items():
        lines.append(f"{label:14}{row['wins']:6}{row['draws']:7}{row['losses']:8}  {score(row)}")
    lines.append(
        f"{result['distinct_games']} distinct games, {result['mean_plies']:.0f} plies long"
    )
    lines += [f"{count:6}  {ending}" for ending, count in result["endings"].items()]
    lines += [f"{count:6}  forfeited: {cause}" for cause, count in result["forfeits"].items()]
    return "\n".join(lines)


def match(
    variant: Variant,
    first: Spec,
    second: Spec,
    games: Annotated[int, typer.Option(help="Each opening is played from both sides.")] = 100,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    save: Annotated[Path | None, typer.Option(help="Write the games to this .otg file.")] = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Play a match between two agents, and score the first."""
    from tafl_env.records import write_records
    from training import play_match

    rules = load_rules(variant, changes)
    if save:
        check_writable(save)
    result = play_match(
        rules, first, second, games, seed=seed, workers=workers, ray_address=ray, progress=True
    )
    summary = result.to_dict()
    report(summary, _describe(summary), as_json)
    if save:
        write_records(save, result.records())
