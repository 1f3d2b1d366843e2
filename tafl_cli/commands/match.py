import sys
from typing import Annotated, Any

import typer

from tafl_cli.options import (
    INTERRUPTED,
    Balanced,
    Changes,
    Json,
    Ray,
    Save,
    Seed,
    Spec,
    Variant,
    Workers,
    load_rules,
    report,
)


def _describe_test(test: dict[str, Any]) -> str:
    low, high = test["elo"]
    meaning = {
        "H1": f"H1 is accepted: the first agent leads by more than {low:g} Elo",
        "H0": f"H0 is accepted: the first agent leads by less than {high:g} Elo",
        "undecided": "undecided: it needs more games",
    }[test["verdict"]]
    bounds = "{:+z.2f} to {:+z.2f}".format(*test["bounds"])
    return f"Sequential test: LLR {test['llr']:+z.2f} ({bounds}), {meaning}"


def caveats(forfeits: dict[str, int], quiet_limit_lifted: bool) -> list[str]:
    """What stands beside the figures of a match, a tournament or a rating."""
    lines = [f"{count:6}  {cause}" for cause, count in forfeits.items()]
    if lines:
        lines.insert(0, "Forfeits. They and the other games from their starts count in no figure:")
    if quiet_limit_lifted:
        lines.append("An outside engine cannot be told of the quiet limit, so its games had none.")
    return lines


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
    if result["counted_games"]:
        lines.append(
            "Elo {:+z.0f} ({:+z.0f} to {:+z.0f})".format(result["elo"], *result["elo_interval"])
        )
    lines += caveats(result["forfeits"], result["quiet_limit_lifted"])
    if "sprt" in result:
        lines.append(_describe_test(result["sprt"]))
    if result["balanced"] and result["counted_games"]:
        lines.append(
            f"Balanced starts: {result['handicap']:+z.1f} attackers on average,"
            f" and the attackers score {result['attackers_score']:.2f}"
        )
    lines.append(
        f"{result['distinct_games']} distinct games, {result['mean_plies']:.0f} plies long"
    )
    lines += [f"{count:6}  {ending}" for ending, count in result["endings"].items()]
    return "\n".join(lines)


def match(
    variant: Variant,
    first: Spec,
    second: Spec,
    games: Annotated[
        int | None,
        typer.Option(
            help="Each opening is played from both sides. Default: 100, or with --sprt up to 20000."
        ),
    ] = None,
    balanced: Balanced = False,
    sprt: Annotated[
        str | None,
        typer.Option(
            metavar="ELO0,ELO1", help="Stop once the games show which of these leads is the truer."
        ),
    ] = None,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    save: Save = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Play a match between two agents, and score the first."""
    from training import play_match
    from training.arena.match import Interrupted

    interrupted = False
    try:
        result = play_match(
            load_rules(variant, changes),
            first,
            second,
            games,
            balanced=balanced,
            sprt=sprt,
            save=save,
            seed=seed,
            workers=workers,
            ray_address=ray,
            progress=True,
        )
    except Interrupted as stop:
        result, interrupted = stop.result, True
        print(f"Interrupted after {len(result.games) if result else 0} games.", file=sys.stderr)
    if result:
        summary = result.to_dict() | {"interrupted": interrupted}
        report(summary, _describe(summary), as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)
