"""Matches: two agents play each of a series of openings from both sides."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from agents.specs import Spec, parse_spec
from tafl_env import InputError, Rules
from tafl_env.records import append_records
from training.arena.balancing import rounds
from training.arena.games import Dealer, MatchGame, MatchTask, Pairing, play_task
from training.arena.results import MatchResult
from training.stats.elo import Scores, counted
from training.stats.sprt import BOUND, Sprt
from training.workers.interrupts import Interrupts
from training.workers.pool import Pool, WorkerError, open_pool

MAX_GAMES = 1_000_000
USUAL_GAMES = 100
SPRT_GAMES = 20_000  # the most to play, by default, in a sequential test
_LINE_SECONDS = 10


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended a match or tournament. `result` is that of its finished games."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result  # None if no game had ended


def check_games(games: int) -> None:
    if not 1 <= games <= MAX_GAMES:
        raise InputError(f"a match has from 1 to {MAX_GAMES:,} games, not {games}")


def open_record_file(path: str | os.PathLike[str] | None) -> Path | None:
    """Refuse a file that games cannot be added to before they are played, and not after."""
    if path is None:
        return None
    path = Path(os.path.expanduser(path))
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.exists(place))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write a file at {path}")
    append_records(path, [])
    return path


@contextmanager
def interruptible(so_far: Callable[[], Any]) -> Iterator[Interrupts]:
    """Turns Ctrl-C and SIGTERM into `Interrupted`, with the result that `so_far` gives."""
    with Interrupts() as interrupts:
        try:
            yield interrupts
        except (KeyboardInterrupt, WorkerError) as error:
            # A SIGTERM to the whole group of processes ends the workers too.
            if isinstance(error, WorkerError) and not interrupts.requested:
                raise
            raise Interrupted(so_far()) from None


def match_games(
    pool: Pool, pairing: Pairing, games: int, balanced: bool = False, known: Scores = ()
) -> Iterator[MatchGame]:
    """A match's games in order, after the first ones, whose scores are `known`."""
    dealer, scores = Dealer(pool), list(known)
    if len(scores) >= games:
        return
    for spec in (pairing.first, pairing.second):
        spec.warm_up(pairing.rules)
    shared, whole = pool.share(pairing), [(range(games), None)]
    for numbers, level in rounds(pairing.rules, games, scores) if balanced else whole:
        missing = range(max(numbers.start, len(scores)), numbers.stop)
        for game in dealer.deal(play_task, partial(MatchTask, shared, level), missing):
            scores.append(game.score)
            yield game


def _status(result: MatchResult) -> str:
    low, high = result.elo_interval
    status = f"Elo {result.elo:+z.0f} ({low:+z.0f} to {high:+z.0f})"
    if result.sprt:
        status += f", LLR {result.sprt.llr:+z.2f} ({-BOUND:+z.2f} to {BOUND:+z.2f})"
    return status


def fill_match(
    pool: Pool,
    pairing: Pairing,
    result: MatchResult,
    games: int,
    progress: bool,
    save: Path | None = None,
    interrupts: Interrupts | None = None,
) -> None:
    """Add games to `result` as they end, until it has `games` or its test has a verdict."""
    source = match_games(pool, pairing, games, result.balanced)
    sprt, interrupts, show_at = result.sprt, interrupts or Interrupts(), 0.0
    total = None if sprt else games
    with tqdm(total=total, unit="game", disable=None if progress else True, leave=False) as bar:
        while len(result.games) < games and not (sprt and sprt.verdict != "undecided"):
            with interrupts.allowed():
                game = next(source)
            result.games.append(game)
            if save:
                append_records(save, [result.record(game)], once=True)
            bar.update()
            if not game.number % 2:
                continue
            if sprt and (pair := counted([result.games[-2].score, game.score])):
                sprt.add(sum(score for _, score in pair))
            if not bar.disable and time.monotonic() >= show_at:
                bar.set_postfix_str(_status(result))
                show_at = time.monotonic() + len(result.games) / 1000  # it reads every game
            elif sprt and progress and time.monotonic() >= show_at:  # for a log file
                print(f"{len(result.games)} games: {_status(result)}", file=sys.stderr, flush=True)
                show_at = time.monotonic() + _LINE_SECONDS


def run_match(
    pool: Pool,
    rules: Rules,
    first: Spec,
    second: Spec,
    games: int,
    seed: int,
    progress: bool,
    balanced: bool = False,
) -> MatchResult:
    """A whole match on a pool that is already open."""
    check_games(games)
    result = MatchResult.begin(pairing := Pairing(rules, first, second, seed), balanced)
    fill_match(pool, pairing, result, games, progress)
    return result


def play_match(
    rules: Rules | str,
    first: str,
    second: str,
    games: int | None = None,
    *,
    balanced: bool = False,
    sprt: Sequence[float] | str | None = None,
    save: str | os.PathLike[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play a match between two agent specs. Without time limits, a seed repeats it exactly.

    `games` is 100 by default. With `sprt=(ELO0, ELO1)` the match stops at that test's verdict, or
    else at `games`, by default 20,000. Each game is added to the `.otg` file `save` as it ends,
    unless it is there already.

    Ctrl-C raises a `KeyboardInterrupt` whose `result` holds the finished games.
    """
    rules = Rules.load(rules)
    test = None if sprt is None else Sprt.between(sprt)
    check_games(games := (SPRT_GAMES if test else USUAL_GAMES) if games is None else games)
    pairing = Pairing(rules, parse_spec(first, rules), parse_spec(second, rules), seed)
    file = open_record_file(save)
    result = MatchResult.begin(pairing, balanced, test)
    with (
        interruptible(lambda: result if result.games else None) as interrupts,
        open_pool(workers, ray_address) as pool,
    ):
        fill_match(pool, pairing, result, games, progress, file, interrupts)
    return result
