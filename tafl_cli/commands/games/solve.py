"""`tafl solve`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import INTERRUPTED, Changes, Json, Variant, load_rules, report
from tafl_cli.subjects import Position, Turn

if TYPE_CHECKING:
    from agents.analysis import Proof


def _describe(proof: "Proof", checked: int | None) -> str:
    if proof.winner:
        plies = "1 ply" if proof.plies == 1 else f"{proof.plies} plies"
        lines = [f"The {proof.winner} win within {plies}, against any defence."]
        lines.append("No win is quicker." if proof.shortest else "A quicker win may exist.")
        lines.append(f"Line: {' '.join(map(str, proof.line))}")
    else:
        lines = ["No forced win was proved."]
        lines += [
            f"The {side} cannot force one within {plies} plies."
            for side, plies in proof.no_win_within.items()
            if plies > 1
        ]
    lines.append(f"Searched {proof.nodes:,} nodes in {proof.seconds:.1f} s of processor time.")
    if checked:
        lines.append(f"Verified: {checked:,} positions replayed.")
    return "\n".join(lines)


def solve(
    variant: Variant,
    position: Position = None,
    turn: Turn = None,
    seconds: Annotated[
        float | None, typer.Option(help="Give up after this time. Default: 10, if no limit is set.")
    ] = None,
    nodes: Annotated[int | None, typer.Option(help="Give up after so many positions.")] = None,
    plies: Annotated[int | None, typer.Option(help="Look only for wins this quick.")] = None,
    side: Annotated[str | None, typer.Option(help="Look only for a win by this side.")] = None,
    memory: Annotated[int, typer.Option(help="The size of the table, in megabytes.")] = 256,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the proof by replaying every defence.")
    ] = False,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Prove a forced win. Ctrl-C reports what is proved so far."""
    from agents.analysis import Solver
    from tafl_env import Game
    from training.workers.interrupts import Interrupts

    game = Game(load_rules(variant, changes), position, turn)
    solver = Solver(game.rules, memory)
    checked = None
    with Interrupts() as interrupts:
        proof = solver.solve(
            game,
            seconds=seconds,
            nodes=nodes,
            plies=plies,
            side=side,
            should_stop=lambda: interrupts.requested,
        )
        if verify and proof.winner:
            with suppress(KeyboardInterrupt), interrupts.allowed():
                checked = solver.verify(game, proof)
    text = _describe(proof, checked) if not game.outcome else f"The game is over: {game.outcome}."
    report(proof.to_dict() | {"verified": checked}, text, as_json)
    if interrupts.requested:
        raise typer.Exit(INTERRUPTED)
