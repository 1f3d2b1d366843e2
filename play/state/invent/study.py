"""`Running`: a study of a variant in a process of its own, so that it can be given up at once."""

import multiprocessing
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from play.state.tasks import give_way
from tafl_env import Rules
from tafl_env.inputs.missing import describe


@dataclass(frozen=True)
class Finding:
    """What a study says of a variant or, with a `proposal`, of that."""

    headline: str
    words: str
    fair: bool | None  # None if it is too close to call
    defenders_score: float
    interval: Sequence[float]
    games: int
    proposal: Rules | None = None
    changes: Sequence[str] = ()


# It tells its second argument how far it has come, from 0 to 1. Its name must be importable.
Study = Callable[[Rules, Callable[[float], None]], Finding]


def _work(study: Study, rules: Rules, folder: str, pipe: "Connection[Any, Any]") -> None:
    give_way()
    tempfile.tempdir = folder
    try:
        pipe.send(study(rules, lambda share: pipe.send(float(share))))
    except (BrokenPipeError, KeyboardInterrupt):  # the window has gone
        pass
    except Exception as error:
        pipe.send(describe(error))


class Running:
    def __init__(self, study: Study, rules: Rules) -> None:
        self.rules, self.share = rules, 0.0
        self.finding: Finding | None = None
        self.failure = ""
        context = multiprocessing.get_context("spawn")
        self._folder = tempfile.TemporaryDirectory(prefix="tafl-", ignore_cleanup_errors=True)
        self._pipe, other_end = context.Pipe(duplex=False)
        arguments = study, rules, self._folder.name, other_end
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        self._process.start()
        other_end.close()

    def follow(self) -> bool:
        """Take in what the study has sent, and say whether there was anything."""
        news = False
        while not (self.finding or self.failure) and self._pipe.poll():
            try:
                message = self._pipe.recv()
            except EOFError:
                message = "It stopped without an answer."
            if isinstance(message, float):
                self.share = message
            elif isinstance(message, str):
                self.failure = message
            else:
                self.finding = message
            news = True
        return news

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._folder.cleanup()
