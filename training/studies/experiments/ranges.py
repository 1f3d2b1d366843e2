"""The values that a tuner may give a constant, as a user writes them."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tafl_env import InputError
from tafl_env.inputs.settings import shorten

_LOG_RATIO = 10  # a range this wide is searched by ratios
_DIGITS = 4


def _tidy(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")


@dataclass(frozen=True)
class Span:
    """Both ends are included."""

    low: float
    high: float
    whole: bool

    def samples(self) -> list[Any]:
        """Values that show whether all of them are allowed."""
        return [self.low, self.high, *([self.low + 1] if self.whole else [])]

    def suggest(self, trial: Any, name: str) -> Any:
        log = 0 < _LOG_RATIO * self.low <= self.high
        if self.whole:
            return trial.suggest_int(name, self.low, self.high, log=log)
        value = _tidy(trial.suggest_float(name, self.low, self.high, log=log))
        return min(max(value, self.low), self.high)

    def middle(self, values: Sequence[Any]) -> Any:
        return statistics.median_low(values)


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    def samples(self) -> list[Any]:
        return list(self.values)

    def suggest(self, trial: Any, name: str) -> Any:
        return trial.suggest_categorical(name, self.values)

    def middle(self, values: Sequence[Any]) -> Any:
        return statistics.mode(values)


def _number(text: str, whole: bool) -> float:
    value = float(text)
    if not math.isfinite(value) or (whole and value % 1):
        raise ValueError
    return int(value) if whole else value


def read_range(name: str, text: str, usual: Any) -> Span | Choice:
    """`LOW..HIGH` or `A,B,C`, for a constant whose value is `usual`."""
    numeric, whole = type(usual) in (int, float), type(usual) is int
    try:
        if numeric and ".." in text:
            low, high = (_number(end, whole) for end in text.split(".."))
            if low < high:
                return Span(low, high, whole)
        else:
            words = (word.strip() for word in text.split(","))
            values = tuple(dict.fromkeys(_number(w, whole) if numeric else w for w in words))
            if len(values) > 1:
                return Choice(values)
    except ValueError:
        pass
    kind = f"LOW..HIGH or A,B,C, in {'whole ' * whole}numbers" if numeric else "A,B"
    raise InputError(f"{name}={shorten(text)} should be a range to try: {kind}")
