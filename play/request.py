"""`Request`: what the command line asked for. It imports nothing slow."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from play.state.invent.study import Study


class Studies(NamedTuple):
    """What answers "Is it fair?" and "Make it fair". The client cannot import them itself."""

    judge: "Study"
    mend: "Study"


@dataclass(frozen=True)
class Request:
    """With an `opponent`, the game starts at once."""

    variant: str | None = None
    changes: Sequence[str] = ()
    opponent: str | None = None
    side: str | None = None
    record: Path | None = None
    studies: Studies | None = None
