import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.commands.match import caveats
from tafl_cli.options import (
    INTERRUPTED,
    Changes,
    Json,
    Ray,
    Seed,
    Variant,
    Workers,
    load_rules,
    report,
)

if TYPE_CHECKING:
    from training import RatingResult


def _shown(elo: float, interval: tuple[float, float]) -> str:
    return f"{elo:z5.0f} ({interval[0]:z.0f} to {interval[1]:z.0f})".ljust(22)


def _describe(result: "RatingResult") -> str:
    ladder, top = result.ladder, result.ladder.rungs[-1]
    lines = [
        f"Elo in {result.rules.name} on the ladder {ladder.id}, with 95% intervals."
        f" It runs from random at 0 to {top.elo:.0f}.",
        f"{'  Both sides':22}{'  As attackers':22}{'  As defenders':22}{'games':>6}  agent",
    ]
    for rating in result.agents:
        sides = (_shown(side.value, side.interval) for side in (rating.attackers, rating.defenders))
        figures = _shown(rating.elo, rating.interval) + "".join(sides) if rating.games else "    -"
        lines.append(f"{figures:66}{rating.games:6}  {rating.agent}")
        lines += caveats(rating.forfeits, rating.quiet_limit_lifted)
    guessed = {rung.agent for rung in ladder.rungs if ladder.is_extrapolated(rung)}
    if any(met.agent in guessed for rating in result.agents for met in rating.opponents):
        measured = max(rung.elo for rung in ladder.rungs if rung.agent not in guessed)
        lines.append(f"The Elo of the rungs above {measured:.0f} is extrapolated.")
    if not ladder.frozen:
        lines.append(
            "The ladder is provisional: its rungs' Elo is borrowed, and was not measured here."
            " Compare only ratings on a ladder of the same name."
        )
    return "\n".join(lines)


def rate(
    variant: Variant,
    agents: Annotated[list[str], typer.Argument(help="One or more agent specs.")],
    games: Annotated[
        int, typer.Option(help="For each agent. A quarter of the games doubles the interval.")
    ] = 500,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Rate agents on the variant's frozen ladder, where random has 0 Elo."""
    import training
    from training.arena.match import Interrupted

    rules, interrupted = load_rules(variant, changes), False
    try:
        result = training.rate(
            rules, agents, games, seed=seed, workers=workers, ray_address=ray, progress=True
        )
    except Interrupted as stop:
        result, interrupted = stop.result, True
        print(f"Interrupted after {len(result.agents) if result else 0} agents.", file=sys.stderr)
    if result:
        report(result.to_dict() | {"interrupted": interrupted}, _describe(result), as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)
