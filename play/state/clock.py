"""`Clock`: the time that each side has left."""

import math
import re
from collections.abc import Mapping

from tafl_env import InputError, Side

# Minutes for the game, and seconds added for each move.
TIME_CONTROLS = ("3+2", "5+3", "10+5", "20+10")
CONTROL_PATTERN = r"([1-9][0-9]{0,2})\+([0-9]{1,3})"


def read_control(text: str) -> str:
    """A time control as a person types it, in its stored form; nothing for no clock."""
    if text.lower() in ("", "0", "off", "none"):
        return ""
    match = re.fullmatch(r"0*([0-9]+) ?(?:m[a-z]*)?(?: ?[+|/ ] ?0*([0-9]+) ?(?:s[a-z]*)?)?", text)
    control = f"{match[1]}+{match[2] or 0}" if match else ""
    if not re.fullmatch(CONTROL_PATTERN, control):
        raise InputError("Write whole minutes+seconds, such as 15+10, each up to 999.")
    return control


class Clock:
    """A side's first move at a sitting is free, so that loading an agent costs it nothing."""

    def __init__(self, control: str) -> None:
        if not (match := re.fullmatch(CONTROL_PATTERN, control)):
            raise InputError("a clock is written as minutes+seconds, such as 5+3")
        self.control = control
        self.left = dict.fromkeys(Side, 60.0 * int(match[1]))
        self.started: set[Side] = set()
        self.increment = int(match[2])

    @classmethod
    def from_tags(cls, tags: Mapping[str, str]) -> "Clock | None":
        """The inverse of `tags`."""
        if "clock" not in tags:
            return None
        clock = cls(tags["clock"])
        clock.left = dict(zip(Side, map(float, tags["clock-left"].split()), strict=True))
        if not all(map(math.isfinite, clock.left.values())):
            raise InputError("its clock shows no time")
        return clock

    def tags(self) -> dict[str, str]:
        tags = {"clock": self.control, "clock-left": " ".join(f"{self.left[s]:.1f}" for s in Side)}
        return tags | ({"termination": "out of time"} if self.fallen else {})

    @property
    def fallen(self) -> bool:
        """Whether a side has run out of time."""
        return min(self.left.values()) <= 0

    def spend(self, side: Side, seconds: float) -> None:
        if side in self.started:
            self.left[side] = max(self.left[side] - seconds, 0)

    def press(self, side: Side) -> None:
        """`side` has moved."""
        self.left[side] += self.increment * (side in self.started)
        self.started.add(side)

    def face(self, side: Side) -> str:
        minutes, seconds = divmod(math.ceil(self.left[side]), 60)
        return f"{minutes}:{seconds:02}"
