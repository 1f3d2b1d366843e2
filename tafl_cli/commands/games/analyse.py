"""`tafl analyse`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tafl_cli.options import (
    INTERRUPTED,
    Changes,
    Json,
    Seed,
    Variant,
    check_writable,
    load_rules,
    report,
)
from tafl_cli.subjects import Position, Threads, Turn, count_threads, legal_games

if TYPE_CHECKING:
    from agents.analysis import Line, MoveReview
    from tafl_env import Game, GameRecord

_DEFAULT_LINES = 3


def _describe_lines(game: "Game", lines: list["Line"]) -> str:
    if game.outcome:
        return f"{game}\nThe game is over: {game.outcome}."
    rows = [str(game), f"The {game.turn} move. Their chances:"]
    for line in lines:
        proved = f"  (proved: the {line.winner} win in {line.wins_in})" if line.winner else ""
        rows.append(f"{line.chance:5.0%}  {' '.join(map(str, line.moves))}{proved}")
    return "\n".join(rows)


def _describe_game(number: int, record: "GameRecord", reviews: list["MoveReview"]) -> str:
    from agents.analysis import MARK_NAMES
    from tafl_env import Side

    rows = [f"Game {number}: {record.result or 'unfinished'}"]
    rows.append(f"{'turn':>4}  {'side':11}{'move':11}mover's chance")
    for review in reviews:
        chances = f"{review.chance:4.0%} to {review.chance_after:4.0%}"
        move = f"{review.move}{review.mark}"
        rows.append(f"{review.ply // 2 + 1:4}  {review.side:11}{move:11}{chances}  {review.advice}")
        rows += [f"{'':42}{review.insight}"] if review.insight else []
    marks = Counter((review.side, review.mark) for review in reviews)
    for side in Side:
        counts = (f"{name}s {marks[side, mark]}" for mark, name in MARK_NAMES.items())
        rows.append(f"The {side}: {', '.join(counts)}")
    return "\n".join(row.rstrip() for row in rows) + "\n"


@contextmanager
def _claimed(path: Path | None) -> Iterator[None]:
    """Make the file before the work, so that of two runs with one name the second is refused."""
    from tafl_env import InputError

    if path:
        check_writable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise InputError(
                f"{path} exists already; give --save a new name, or remove the file"
            ) from None
    try:
        yield
    finally:
        if path and path.is_file() and not path.stat().st_size:
            path.unlink()


def _analyse_games(
    games: dict[int, "GameRecord"],
    agent: str | None,
    save: Path | None,
    seed: int,
    workers: int,
    as_json: bool,
) -> None:
    """Each game is printed and saved when it is done, so that Ctrl-C loses none."""
    from tqdm import tqdm

    from agents.analysis import annotate, review_games
    from tafl_env.records import append_records
    from training.workers.interrupts import Interrupts

    results = []
    reviewed = review_games(games.values(), agent, seed=seed, workers=workers)
    shown = tqdm(total=len(games), leave=False, disable=None if as_json else True)
    with Interrupts() as interrupts, closing(reviewed), shown, suppress(KeyboardInterrupt):
        for number, record in games.items():
            with interrupts.allowed():
                reviews = next(reviewed)
            if save:
                append_records(save, [annotate(record, reviews)])
            results.append({"game": number, "moves": [review.to_dict() for review in reviews]})
            shown.update()
            if not as_json:
                print(_describe_game(number, record, reviews), flush=True)
    saved = f", and saved as {save}" if save and results else ""
    report({"games": results}, f"Games analysed: {len(results)}{saved}", as_json)
    if interrupts.requested:
        raise typer.Exit(INTERRUPTED)


def analyse(
    variant: Variant,
    file: Annotated[
        Path | None, typer.Argument(help="Games to annotate. Default: analyse a position.")
    ] = None,
    position: Position = None,
    turn: Turn = None,
    lines: Annotated[
        int | None, typer.Option(help=f"How many lines for a position. Default: {_DEFAULT_LINES}.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="The search's spec. Default: a short one by `trained`.")
    ] = None,
    game: Annotated[
        list[int] | None,
        typer.Option(min=1, help="Only this game of the file, counted from 1. May be repeated."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(help="Write the games to this new .otg file.")
    ] = None,
    seed: Seed = 0,
    workers: Threads = None,
    changes: Changes = None,
    as_json: Json = False,
) -> None:
    """Give a position's best lines, or mark the mistakes in a file of games."""
    from agents.analysis import Analyst
    from tafl_env import Game, InputError

    rules = load_rules(variant, changes)
    if file is None:
        if save or game:
            raise InputError("--save and --game are for a file of games; name it after the variant")
        start = Game(rules, position, turn)
        with Analyst(rules, agent, seed) as analyst:
            found = analyst.lines(start, _DEFAULT_LINES if lines is None else lines)
        data = {"turn": start.turn, "lines": [line.to_dict() for line in found]}
        return report(data, _describe_lines(start, found), as_json)
    if (position, turn, lines) != (None, None, None):
        raise InputError("--position, --turn and --lines are for a position; leave out the file")
    with _claimed(save):
        games = legal_games(file, rules, override=bool(changes), only=game)
        _analyse_games(games, agent, save, seed, count_threads(workers), as_json)
