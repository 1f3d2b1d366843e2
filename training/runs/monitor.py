"""What a run shows of itself: the progress bar, TensorBoard's curves, and the log."""

import sys
import time
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from tqdm import tqdm

from agents.specs import without_folders
from tafl_env import Reason, Rules, Side
from tafl_env.core import decode_move
from tafl_env.inputs.settings import printable
from tafl_env.records import GameRecord, write_records
from training.runs.folder import RunFolder
from training.runs.health import Health
from training.runs.progress import Progress
from training.runs.rating import Rating, describe_elo, describe_rating
from training.selfplay.games import PlayedGame

_REPORT_SECONDS = 10
_RECENT_GAMES = 200
_SAVED_GAMES = 8
_BAR = "{percentage:3.0f}%|{bar:12}| {elapsed} {desc}"


def _group(game: PlayedGame) -> str:
    """The curves that count its result. `results` are self-play's, from the true start."""
    if not game.start:
        return "recorded"
    if game.restarted:
        return "restarted"
    return "opposed" if game.side else "handicapped" if game.handicapped else "results"


def _shares(games: Iterable[PlayedGame], group: str) -> dict[str, float]:
    games = [game for game in games if _group(game) == group]
    winners = Counter(game.outcome.winner for game in games)
    names = {Side.ATTACKERS: "attackers_win", Side.DEFENDERS: "defenders_win", None: "draw"}
    return {name: winners[winner] / len(games) for winner, name in names.items() if games}


def _tags(game: PlayedGame) -> dict[str, str]:
    if game.side is None:
        return {"event": "self-play"}
    players = {
        game.side.value: "the network",
        game.side.opponent.value: without_folders(game.rival),
    }
    return {"event": "training", **players}


class Monitor:
    """Curves are plotted against positions played.

    Events are written from this thread, so that a full disk is an error here and now.
    """

    def __init__(self, folder: RunFolder, progress: Progress, batch: int, show: bool) -> None:
        self._folder, self._progress, self._batch, self._show = folder, progress, batch, show
        self._games: list[PlayedGame] = []
        self._recent: deque[PlayedGame] = deque(maxlen=_RECENT_GAMES)
        self._figures = defaultdict[str, list[float]](list)  # since the last report
        self._health = Health()
        self.warnings: dict[str, str] = {}  # of this call, by the fault
        self._reported = (progress.seconds, progress.positions, progress.steps)
        self._bar = tqdm(total=1.0, bar_format=_BAR, disable=None if show else True)
        folder.curves.mkdir(exist_ok=True)
        # Unbuffered, so that a killed run's curves are whole up to its last report.
        name = f"events.out.tfevents.{time.time_ns()}"
        self._events = RecordWriter((folder.curves / name).open("wb", buffering=0))
        self._write(file_version="brain.Event:2")
        # TensorBoard drops what a killed run wrote after its last checkpoint.
        self._write(step=progress.positions + 1, session_log=SessionLog(status=SessionLog.START))

    def say(self, message: str) -> None:
        self._folder.log(message)
        if self._show:
            self._bar.write(printable(message), file=sys.stderr)

    def warn(self, fault: str, message: str) -> None:
        """Once a call for each fault."""
        if fault not in self.warnings:
            self.warnings[fault] = message
            self._folder.log(f"warning: {message}")
            self._bar.write(f"warning: {printable(message)}", file=sys.stderr)

    def note(self, figures: Mapping[str, float]) -> None:
        """Each curve's next point is the mean of its figures."""
        self._health.add(figures)
        for tag, figure in figures.items():
            self._figures[tag].append(figure)

    def check(self) -> None:
        for fault, message in self._health.faults(self._progress).items():
            self.warn(fault, message)

    def add(self, games: list[PlayedGame], done: float) -> None:
        self._games += games
        self._recent.extend(games)
        self._bar.set_description_str(self._status(), refresh=False)
        self._bar.update(min(done, 1.0) - self._bar.n)
        if self._progress.seconds - self._reported[0] >= _REPORT_SECONDS:
            self.report()

    def report(self) -> None:
        """Plot what happened since the last report."""
        progress, games = self._progress, self._games
        if not games:
            return
        seconds, positions, steps = self._reported
        elapsed = max(progress.seconds - seconds, 1e-9)
        scalars = {
            "throughput/games_per_second": len(games) / elapsed,
            "throughput/positions_per_second": (progress.positions - positions) / elapsed,
            "throughput/steps_per_second": (progress.steps - steps) / elapsed,
            "selfplay/handicap": progress.handicap,
            "learner/reuse": (progress.steps - steps)
            * self._batch
            / (progress.positions - positions),
        }
        for group in set(map(_group, games)):
            scalars |= {f"{group}/{name}": share for name, share in _shares(games, group).items()}
        if whole := [game for game in games if not game.restarted]:
            scalars["selfplay/game_length"] = float(np.mean([len(game.moves) for game in whole]))
            endings = Counter(game.outcome.reason for game in whole)
            for reason in list(Reason)[: list(Reason).index(Reason.RESIGNATION)]:
                scalars[f"endings/{reason.name.lower()}"] = endings[reason] / len(whole)
        scalars |= {tag: float(np.mean(figures)) for tag, figures in self._figures.items()}
        self._plot(scalars)
        shown = ("selfplay/game_length", "loss/value_error", "loss/policy")
        line = ", ".join(
            [self._status(), *(f"{k} {scalars[k]:.3g}" for k in shown if k in scalars)]
        )
        self._folder.log(line)
        if self._show and self._bar.disable:
            print(line, file=sys.stderr, flush=True)
        self._games = []
        self._figures.clear()
        self._reported = (progress.seconds, progress.positions, progress.steps)

    def add_rating(self, rating: Rating) -> None:
        scalars = {"rating/score": rating["score"]}
        for side in Side:
            scalars |= {f"rating/{side}_vs_{name}": score for name, score in rating[side].items()}
        self._plot(scalars)
        self.say(f"At {rating['positions']:,} positions: {describe_rating(rating)}")

    def add_elo(self, point: dict[str, Any]) -> None:
        low, high = point["interval"]
        curves = {"": point["elo"], "_low": low, "_high": high}
        curves |= {f"_{side}": point[side] for side in Side}
        self._plot({f"rating/elo{suffix}": elo for suffix, elo in curves.items()})
        self.say(f"At {point['positions']:,} positions: {describe_elo(point)}")

    def save_games(self, variants: Sequence[Rules]) -> None:
        """Keep a few of the latest games, for the client to show."""
        records = [
            GameRecord(
                variants[game.variant],
                game.start,
                moves=[decode_move(code) for code in game.moves.tolist()],
                tags=_tags(game),
                result=game.outcome,
            )
            for game in list(self._recent)[-_SAVED_GAMES:]
            if game.start  # one from a file has none
        ]
        if records:
            # These are for our own client, so it is no news that OpenTafl lacks some rule.
            with warnings.catch_warnings(action="ignore"):
                write_records(self._folder.games, records)

    def close(self) -> None:
        self._bar.close()
        self._events.close()

    def _status(self) -> str:
        progress = self._progress
        status = f"{progress.games:,} games, {progress.positions:,} positions"
        if shares := _shares(self._recent, "results"):
            status += ", attackers {:.0%} defenders {:.0%} draws {:.0%}".format(*shares.values())
        if met := [g for g in self._recent if _group(g) == "opposed" and not g.handicapped]:
            status += f", score {np.mean([game.score for game in met]):.2f}"
        return f"{status}, handicap {progress.handicap:+.1f}"

    def _plot(self, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(step=self._progress.positions, summary=Summary(value=values))

    def _write(self, **fields: Any) -> None:
        self._events.write(Event(wall_time=time.time(), **fields).SerializeToString())
