"""Turns a search's value into the score that people make from such positions."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from agents.models import Model, checksum
from tafl_env import GameRecord, Rules, Side
from tafl_env.inputs.settings import check_format

CALIBRATION_FORMAT = 2
CALIBRATION_FILE = Path(__file__).with_name("calibration.json")
SUREST = 0.99  # only a proof goes beyond it
_LARGEST_VALUE = math.tanh(10)
_MIDDLE_ELO, _ELO_SCALE = 1750, 300
_MOST_SKILL, _WIDEST_GAP = 2, 3  # in those units: the games say little of players beyond these

Ratings: TypeAlias = Sequence[float]  # the attackers', then the defenders'


def _within(number: float, reach: float) -> float:
    return min(max(number, -reach), reach)


def _value_of(odds: float) -> float:
    return _within(math.tanh(odds / 2), 2 * SUREST - 1)


def lead_of(value: float) -> float:
    """A value from -1 to 1 on the scale in which people's log-odds grow about evenly."""
    return math.asinh(math.atanh(_within(value, _LARGEST_VALUE)))


def ratings_of(record: GameRecord) -> Ratings | None:
    """From the tags `attackers-elo` and `defenders-elo`, if both hold a rating."""
    try:
        ratings = [float(record.tags.get(f"{side}-elo", "")) for side in Side]
    except ValueError:
        return None
    return ratings if all(0 < rating < math.inf for rating in ratings) else None


def rating_terms(value: float, ratings: Ratings) -> tuple[float, ...]:
    """The defenders' log-odds are a weighted sum of these. `value` is theirs, ratings aside."""
    odds, gap = 2 * math.atanh(value), _within((ratings[1] - ratings[0]) / _ELO_SCALE, _WIDEST_GAP)
    skill = _within((sum(ratings) / 2 - _MIDDLE_ELO) / _ELO_SCALE, _MOST_SKILL)
    return odds, odds * skill, gap, skill, 1.0


@dataclass(frozen=True)
class Calibration:
    """The defenders' log-odds are `offset + slope * lead_of(their value)`."""

    slope: float
    offset: float = 0.0

    def value(self, searched: float, side: Side) -> float:
        """From a search's value for `side` to twice its chance less one."""
        offset = self.offset if side is Side.DEFENDERS else -self.offset
        return _value_of(offset + self.slope * lead_of(searched))


def _kind(model: Model | None) -> str:
    return "learned" if model else "classic"


def calibration_keys(rules: Rules, model: Model | None) -> tuple[str, str]:
    """The name of the fit for these very rules and evaluation, and of the one for its kind."""
    fingerprint = rules.replace(first=Side.ATTACKERS).fingerprint
    return f"{fingerprint} {checksum(model.weights) if model else 'classic'}", _kind(model)


@cache
def _fitted() -> Any:
    data = json.loads(CALIBRATION_FILE.read_text("utf-8"))
    check_format(data["format"], CALIBRATION_FORMAT, CALIBRATION_FILE)
    return data


def calibration_for(rules: Rules, model: Model | None) -> Calibration:
    fits, (own, shared) = _fitted()["fits"], calibration_keys(rules, model)
    fit = fits.get(own) or fits[shared]
    return Calibration(fit["slope"], fit["offset"])


def between(ratings: Ratings, value: float, side: Side, model: Model | None) -> float:
    """A calibrated value for `side`, between players of these ratings. Proofs and draws stay."""
    if abs(value) in (0, 1):
        return value
    sign = 1 if side is Side.DEFENDERS else -1
    pairs = zip(
        _fitted()["ratings"][_kind(model)], rating_terms(sign * value, ratings), strict=True
    )
    return sign * _value_of(sum(weight * term for weight, term in pairs))
