"""Figures and users' names as text: in a sentence, in a table, and as a file's name."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tafl_env import Game, Rules, Square
from tafl_env.inputs.settings import printable

WIDTH = 100  # of a terminal's line


@dataclass(frozen=True)
class Table:
    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # the first columns hold words, and the rest figures

    def __str__(self) -> str:
        lines = [[one_line(cell) for cell in line] for line in (self.heads, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padded = (
            "  ".join(
                cell.ljust(width) if place < self.words else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
            for line in lines
        )
        return "\n".join([one_line(self.title), *(f"  {line}".rstrip() for line in padded)])


def one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


def wrapped(text: str, lead: str = "") -> str:
    return textwrap.TextWrapper(WIDTH, lead, " " * len(lead), break_on_hyphens=False).fill(text)


def label(text: str, longest: int = 70) -> str:
    text = one_line(text)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def slug(name: str, otherwise: str = "unnamed") -> str:
    """A safe file name."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or otherwise


def span(interval: Iterable[float], form: str) -> str:
    return " to ".join(format(end, form) for end in sorted(interval))


def percent(score: float, interval: Iterable[float]) -> str:
    return f"{score:.0%} ({span(interval, '.0%')})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def left_out(forfeits: int) -> list[str]:
    """The sentence that goes beside a figure, if it needs one."""
    games = counted(forfeits, "game")
    return [f"The figures leave out {games} that a failing program forfeited."] if forfeits else []


def changed_squares(rules: Rules, parent: Rules) -> list[str]:
    """Those on which the starts differ. On another board, none is named."""
    if rules.size != parent.size:
        return []
    differs = np.argwhere(Game(rules).board != Game(parent).board).tolist()
    return [str(Square(file, rank)) for rank, file in differs]
