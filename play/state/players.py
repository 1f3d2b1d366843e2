"""Who can sit at the board, and which opponent suits a person."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Literal

from tafl_env import InputError, Side

HUMAN = "human"
FRIEND = "friend"
WATCH = "watch"
CLASSIC = ("easy", "normal", "hard")
LEVELS = tuple(f"level:{number}" for number in range(1, 13))
RATINGS = tuple(f"human:elo={rating}" for rating in range(800, 2601, 200))
RUN = 3  # like results in a row, after which another opponent is suggested
_THOUGHT = (0.01, 3600)  # the least and the most seconds for a move
_LIMIT = re.compile(r"(?<=[:,])\s*(?:time|nodes|sims|depth)\s*=[^,]*,?")

Result = Literal["won", "lost", "drawn"]


def is_model(spec: str) -> bool:
    return spec.startswith("trained") or "model=" in spec


def rating_of(spec: str) -> int | None:
    """The rating of a human-like opponent."""
    match = re.fullmatch(r"human:elo=([0-9]{3,4})", spec)
    return int(match[1]) if match else None


def is_built_in(spec: str) -> bool:
    """Whether a file's word is enough to seat it. Another spec may run a program or import code."""
    trained = re.fullmatch(r"trained(:time=[0-9.]+)?", spec)
    return spec in (HUMAN, "random", *CLASSIC, *LEVELS) or bool(trained or rating_of(spec))


def agent_name(spec: str) -> str:
    """A short name for an agent spec."""
    if rating := rating_of(spec):
        return f"Rated {rating}"
    if is_built_in(spec):
        return spec.partition(":time")[0].capitalize().replace(":", " ")
    if model := re.search(r"model=([^,]+)", spec):
        return PureWindowsPath(model[1]).name  # which takes either kind of slash
    outside = spec.startswith(("engine:", "uci:", "bologna:"))
    return PureWindowsPath(spec.partition(":")[2]).name if outside else spec


def has_limit(spec: str) -> bool:
    """Whether a spec says how far its search goes. If not, it spends a clock as it likes."""
    return spec in (*CLASSIC, *LEVELS) or bool(_LIMIT.search(spec))


def thinking_time(spec: str) -> str:
    """The seconds for a move that a spec gives, if it gives any."""
    match = re.search(r"[:,]time=([^,]+)", spec)
    return match[1] if match else ""


def with_thinking_time(spec: str, text: str) -> str:
    """A model's spec with `text` seconds for a move, or with none, in place of any limit."""
    rest = _LIMIT.sub("", spec).rstrip(",:")
    if not text:
        return rest
    match = re.fullmatch(r"([0-9]*[.,]?[0-9]+)\s*(?:s[a-z]*)?", text)
    seconds = float(match[1].replace(",", ".")) if match else 0
    if not _THOUGHT[0] <= seconds <= _THOUGHT[1]:
        raise InputError("Give the seconds for a move, from {} to {}.".format(*_THOUGHT))
    return f"{rest}{',' if ':' in rest else ':'}time={seconds:g}"


def lone_human(players: Mapping[Side, str]) -> Side | None:
    """The side of the person who plays the computer, if that is the kind of game it is."""
    humans = [side for side in Side if players[side] == HUMAN]
    return humans[0] if len(humans) == 1 else None


def player_names(tags: Mapping[str, str]) -> dict[Side, str]:
    """What to call each side's player in a game's tags; nothing where the side's name will do."""
    players = {side: tags.get(side, "") for side in Side}
    person = "You" if lone_human(players) else ""
    return {
        side: tags.get(f"{side}-name", person) if spec == HUMAN else agent_name(spec)
        for side, spec in players.items()
    }


def seating(side: Side, opponent: str) -> dict[Side, str]:
    """A person on `side`, against an agent or `FRIEND`."""
    other = HUMAN if opponent == FRIEND else opponent
    return {seat: HUMAN if seat is side else other for seat in Side}


def ladder_of(spec: str) -> tuple[str, ...]:
    """The opponents of the same kind, weakest first; none for an agent that stands alone."""
    return RATINGS if rating_of(spec) else LEVELS if spec in LEVELS else ()


def suggested_level(opponent: str, games: Sequence[tuple[str, Result]]) -> str | None:
    """The next opponent up or down, if the last of `games` are a run of wins or losses to this."""
    run, ladder = games[-RUN:], ladder_of(opponent)
    if opponent not in ladder or len(run) < RUN or len(set(run)) > 1 or run[0][0] != opponent:
        return None
    place = ladder.index(opponent) + {"won": 1, "lost": -1, "drawn": 0}[run[0][1]]
    return ladder[place] if 0 <= place < len(ladder) and ladder[place] != opponent else None
