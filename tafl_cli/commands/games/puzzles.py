"""`tafl puzzles`."""

import sys
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import INTERRUPTED, Changes, Json, Seed, Variant, load_rules, report
from tafl_cli.subjects import Threads, count_threads, legal_games

if TYPE_CHECKING:
    from agents.analysis import Puzzle
    from tafl_env import Rules


def _describe(number: int, puzzle: "Puzzle", rules: "Rules", origin: str) -> str:
    from tafl_env import Game

    rated = f", rated {puzzle.rating}" if puzzle.rating else ""
    trap = f"Not {puzzle.trap.line[0]}: {puzzle.trap.text}\n" if puzzle.trap else ""
    return (
        f"Puzzle {number} ({puzzle.grade}{rated}): the {puzzle.turn} move, and {puzzle.task}\n"
        f"{Game(rules, puzzle.position, puzzle.turn)}\n"
        f"Position: {puzzle.position}{origin}\n"
        f"Theme: {puzzle.theme}\n"
        f"Solution: {' '.join(map(str, puzzle.solution))}\n{trap}"
    )


def puzzles(
    variant: Variant,
    file: Annotated[
        Path | None, typer.Argument(help="Games to search. Default: play new ones.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=100_000, help="How many to find.")] = 10,
    themes: Annotated[
        list[str] | None,
        typer.Option(
            "--theme",
            help="escape, capture, defence, shieldwall, fort or encirclement. May be repeated.",
        ),
    ] = None,
    seed: Seed = 0,
    workers: Threads = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Find positions in which exactly one move wins in time, or holds."""
    from contextlib import closing, suppress
    from dataclasses import replace

    from tqdm import tqdm

    from agents.analysis import find_puzzles
    from tafl_env import InputError
    from training.workers.interrupts import Interrupts

    rules = load_rules(variant, changes)
    games = legal_games(file, rules, override=bool(changes)) if file else {}
    if file and all(game.rules.size != rules.size for game in games.values()):
        raise InputError(f"{file} holds no game on the board of {rules.name}; name its variant")
    numbers, found, finished = list(games), [], False
    records, threads = games.values() if file else None, count_threads(workers)
    search = find_puzzles(rules, records, themes=themes, seed=seed, workers=threads)
    shown = tqdm(islice(search, count), total=count, leave=False, disable=None if as_json else True)
    with Interrupts() as stop, closing(search), suppress(KeyboardInterrupt), stop.allowed():
        for puzzle in shown:
            found.append(replace(puzzle, game=numbers[puzzle.game - 1]) if file else puzzle)
            if not as_json:
                origin = f", from game {found[-1].game}" if file else ""
                print(_describe(len(found), puzzle, rules, origin), flush=True)
        finished = True
    if finished and len(found) < count:
        source = f"{file} holds" if file else "many new games gave"
        print(f"tafl: found {len(found)} of {count} puzzles: {source} no more", file=sys.stderr)
    if as_json:
        report({"puzzles": [puzzle.to_dict() for puzzle in found]}, "", as_json)
    if not finished:
        raise typer.Exit(INTERRUPTED)
