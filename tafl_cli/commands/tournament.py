import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.commands.match import caveats
from tafl_cli.options import (
    INTERRUPTED,
    Balanced,
    Changes,
    Json,
    Ray,
    Save,
    Seed,
    Variant,
    Workers,
    load_rules,
    report,
)

if TYPE_CHECKING:
    from training import TournamentResult


def _describe(result: "TournamentResult") -> str:
    rows = dict(result.ratings)
    if rows:
        rows["(the defenders' advantage)"] = result.defenders_advantage
    lines = [f"{'Elo':>6}  {'95% interval':^16}  agent"]
    lines += [
        f"{e.value:+z6.0f}  {e.low:+z6.0f} to {e.high:+z6.0f}  {name}" for name, e in rows.items()
    ]
    lines += ["", "Games, and scores attacking and defending:"]
    for match in result.matches:
        scores = (match.as_side(side)["score"] for side in ("attackers", "defenders"))
        shown = " ".join("   -" if score is None else f"{score:.2f}" for score in scores)
        lines.append(f"{len(match.games):6}  {shown}  {match.first} against {match.second}")
    forfeits = sum((Counter(match.forfeits) for match in result.matches), Counter[str]())
    lifted = any(match.judged_by != match.rules for match in result.matches)
    return "\n".join(lines + caveats(forfeits, lifted))


def tournament(
    variant: Variant,
    agents: Annotated[list[str], typer.Argument(help="Two or more agent specs.")],
    games: Annotated[int, typer.Option(help="The games between each two agents.")] = 40,
    balanced: Balanced = False,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    save: Save = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Rate agents in a round robin, and measure the advantage of one side."""
    from training import play_tournament
    from training.arena.match import Interrupted

    interrupted = False
    try:
        result = play_tournament(
            load_rules(variant, changes),
            agents,
            games,
            balanced=balanced,
            save=save,
            seed=seed,
            workers=workers,
            ray_address=ray,
            progress=True,
        )
    except Interrupted as stop:
        result, interrupted = stop.result, True
        played = sum(len(match.games) for match in result.matches) if result else 0
        print(f"Interrupted after {played} games.", file=sys.stderr)
    if result:
        report(result.to_dict() | {"interrupted": interrupted}, _describe(result), as_json)
    if interrupted:
        raise typer.Exit(INTERRUPTED)
