"""`tafl explore`."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import Changes, Json, Variant, load_rules, report
from tafl_cli.subjects import Position, Turn, files_in, legal_games

if TYPE_CHECKING:
    from agents.analysis import Exploration, Explorer
    from tafl_env import Game, GameRecord, Rules

_Games = list[tuple[Path, int, "GameRecord"]]  # each with its file, and its number there


def _read(files: list[Path], rules: "Rules", override: bool) -> _Games:
    from agents.analysis import Explorer
    from tafl_env import InputError

    games = [
        (file, number, record)
        for file in files_in(files)
        for number, record in legal_games(file, rules, override).items()
    ]
    if others := [record for *_, record in games if not Explorer.suits(rules, record)]:
        example = f"such as {others[0].rules.name}"
        if len(others) == len(games):
            raise InputError(f"no game is of {rules.name}: they carry other rules, {example}")
        warnings.warn(f"left out {len(others)} games under other rules, {example}", stacklevel=1)
    return games


def _shipped(rules: "Rules") -> "Explorer":
    from agents.analysis import Explorer
    from agents.analysis.openings.counts import counts_for
    from tafl_env import InputError, Rules, variant_names

    if explorer := Explorer.shipped(rules):
        return explorer
    known = ", ".join(name for name in variant_names() if counts_for(Rules.load(name)))
    raise InputError(
        f"no counts come with {rules.name}; name a file of its games, or one of {known}"
    )


def _percent(score: float | None) -> str:
    return "-" if score is None else f"{score:.0%}"


def _describe(game: "Game", found: "Exploration", credit: str) -> list[str]:
    from agents.analysis.openings.counts import FEWEST_GAMES

    rows = [str(game), f"The game is over: {game.outcome}." if game.outcome else ""]
    rows[1] = rows[1] or f"The {game.turn} move."
    if not found.games:
        few = f"Fewer than {FEWEST_GAMES} games" if credit else "No game"
        return [*rows, f"{few} reached this position.", credit]
    score = _percent(found.defenders_score)
    rows.append(f"Games that reached this position: {found.games:,}. Defenders' score: {score}")
    if found.moves:
        rows.append(f"{'move':9}{'games':>7}{'share':>7}  defenders' score")
    for each in found.moves:
        share, score = each.games / found.games, _percent(each.defenders_score)
        rows.append(f"{each.move!s:9}{each.games:7,}{share:7.0%}{score:>18}")
    return [*rows, credit]


def explore(
    variant: Variant,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="Files of games, or folders. Default: the shipped counts of people's games.",
        ),
    ] = None,
    moves: Annotated[str, typer.Option(help='Play these first, such as "d1-d3 e5-e2".')] = "",
    position: Position = None,
    turn: Turn = None,
    games: Annotated[
        int, typer.Option(min=0, help="List so many of the files' games that reached it.")
    ] = 10,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Show what was played in a position, and how it scored."""
    from agents.analysis import Explorer
    from tafl_env import Game
    from tafl_env.records.transcript import words_of
    from tafl_env.sharing.captions import pairing_of

    game = Game(rules := load_rules(variant, changes), position, turn)
    for move in words_of(moves):
        game.play(move)
    read = _read(files, rules, bool(changes)) if files else []
    explorer = Explorer.from_records(rules, (g[2] for g in read)) if files else _shipped(rules)
    found = explorer.ask(game)
    rows, reached = _describe(game, found, explorer.credit), []
    for index, ply in found.reached:
        file, number, record = read[index]
        reached.append({"file": str(file), "game": number, "ply": ply})
        if len(reached) <= games:
            facts = f"{pairing_of(record)}, {record.result or 'unfinished'}".replace("\n", " ")
            rows.append(f"{file}, game {number}, after {ply} plies: {facts}")
    if len(reached) > games > 0:
        rows.append(f"... and {len(reached) - games:,} more, which --games or --json lists")
    data = found.to_dict() | {"reached": reached, "credit": explorer.credit}
    report(data, "\n".join(rows).rstrip(), as_json)
