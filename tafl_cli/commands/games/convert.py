"""`tafl convert`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import Changes, Json, Variant, check_writable, load_rules, report
from tafl_cli.subjects import Turn, legal_games

if TYPE_CHECKING:
    from tafl_env import GameRecord, Rules


def _position_in(source: str, rules: "Rules", turn: str | None) -> "GameRecord | None":
    """The position that `source` is, or that its file holds. None for a file of games."""
    from tafl_env import Game, GameRecord, NotationError
    from tafl_env.inputs.files import read_text
    from tafl_env.records.files import MAX_RECORD_BYTES
    from tafl_env.rules.layouts import parse_board

    is_typed = not os.path.exists(source) and "." not in source and source.count("/") > 3
    if not is_typed:
        try:
            parse_board(source := read_text(source, MAX_RECORD_BYTES))
        except NotationError:
            return None
    return GameRecord.from_game(Game(rules, source, turn))


def convert(
    variant: Variant,
    source: Annotated[
        str, typer.Argument(help="A file of games in any format, or a position such as /3t3/.../.")
    ],
    target: Annotated[
        Path,
        typer.Argument(help="Its suffix is the format: .otg .pgn .csv .html .gif .svg .png"),
    ],
    game: Annotated[
        list[int] | None,
        typer.Option(min=1, help="Only this game of the file, counted from 1. May be repeated."),
    ] = None,
    ply: Annotated[
        int | None, typer.Option(min=0, help="End a picture after so many moves. Default: all.")
    ] = None,
    turn: Turn = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace an existing file.")] = False,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Turn games into another format, a web page or a GIF, or a position into a picture."""
    import dataclasses

    from tafl_env import InputError
    from tafl_env.sharing.targets import PICTURES, save_as, suffix_of

    rules, is_picture = load_rules(variant, changes), suffix_of(target) in PICTURES
    check_writable(target)
    if target.is_file() and os.path.exists(source) and target.samefile(source):
        raise InputError(f"{target} is the source itself; give the new file another name")
    if target.is_file() and not replace:
        raise InputError(f"{target} exists already; give it another name, or add --replace")
    if ply is not None and not is_picture:
        raise InputError(f"--ply is for a picture: {', '.join(PICTURES)}")
    if is_picture and len(game or ()) > 1:
        raise InputError("a picture shows one game; give --game once")
    position = _position_in(source, rules, turn)
    if game if position else turn:
        raise InputError("--game is for a file of games, and --turn for a position")
    games = {1: position} if position else legal_games(Path(source), rules, bool(changes), game)
    records, number = list(games.values()), min(games)
    if ply is not None and ply != (plies := len(records[0].moves)):
        if ply > plies:
            raise InputError(f"game {number} has {plies} plies, so --ply cannot be {ply}")
        records[0] = dataclasses.replace(records[0], moves=records[0].moves[:ply], result=None)
    count = save_as(target, records)
    text = f"{target}: {'a position' if position else f'{count:,} game' + 's' * (count > 1)}"
    if count < len(games):
        text = f"{target}: game {number} of {len(games):,}; --game chooses another"
    report({"games": count, "file": str(target)}, text, as_json)
