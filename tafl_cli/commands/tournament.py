from typing import Annotated

import typer

from tafl_cli.options import Changes, Json, Ray, Seed, Variant, Workers, load_rules, report


def tournament(
    variant: Variant,
    agents: Annotated[list[str], typer.Argument(help="Two or more agent specs.")],
    games: Annotated[int, typer.Option(help="The games between each two agents.")] = 40,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Rate agents in a round robin, allowing for the advantage of one side."""
    from training import play_tournament

    rules = load_rules(variant, changes)
    result = play_tournament(
        rules, agents, games, seed=seed, workers=workers, ray_address=ray, progress=True
    )
    rows = {**result.ratings, "(the defenders' advantage)": result.defenders_advantage}
    lines = [f"{'Elo':>6}  {'95% interval':^16}  agent"]
    lines += [
        f"{e.value:+6.0f}  {e.low:+6.0f} to {e.high:+6.0f}  {name}" for name, e in rows.items()
    ]
    lines += ["", "Scores attacking and defending:"]
    for match in result.matches:
        scores = (match.as_side(side)["score"] for side in ("attackers", "defenders"))
        shown = " ".join("   -" if score is None else f"{score:.2f}" for score in scores)
        lines.append(f"  {shown}  {match.first} against {match.second}")
    report(result.to_dict(), "\n".join(lines), as_json)
