"""Recorded games as samples."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.networks.samples import SAMPLE, record
from tafl_env import Game, GameRecord, InputError, Outcome, Reason, Rules, engine
from tafl_env.core import REASONS, SIDES, encode_move
from tafl_env.records import check_records

UNFINISHED = Outcome(None, Reason.PLY_LIMIT)


def read_games(path: str | os.PathLike[str], rules: Rules | str | None) -> dict[int, GameRecord]:
    """A file's legal games, by their number in it. `rules` serve those that carry none."""
    readings = list(check_records(path, rules))
    games = {number: r.record for number, r in enumerate(readings) if r.record}
    if errors := [reading.error for reading in readings if reading.error]:
        if not games:
            raise InputError(f"{path}, {errors[0]}")
        message = f"{len(errors):,} of {len(readings):,} games are left out; the first: {errors[0]}"
        warnings.warn(f"{path}: {message}", stacklevel=2)
    return games


def samples_of(saved: GameRecord) -> tuple[NDArray[Any], Outcome]:
    """Nothing searched them, so the policy is the move played, and the value the result or NaN."""
    game, samples = (
        Game(saved.rules, saved.position, saved.turn),
        np.zeros(len(saved.moves), SAMPLE),
    )
    for sample, move in zip(samples, saved.moves, strict=True):
        record(sample, engine.position_of(game), encode_move(move), 0.0)
        game.play(move)
    outcome = game.outcome or saved.result or UNFINISHED
    if outcome.winner:
        samples["result"] = np.where(samples["turn"] == SIDES.index(outcome.winner), 1, -1)
    samples["value"] = np.nan if outcome.truncated else samples["result"]
    samples["ending"] = REASONS.index(outcome.reason)
    return samples, outcome


def _endless(rules: Rules) -> Rules:
    """People play on past repetitions and the quiet limit, and their records' rules say so."""
    return rules.replace(repetition="ignored", quiet_limit=0)


def lessons(
    path: str, variants: Sequence[Rules], discount: float, draw_value: float
) -> list[tuple[NDArray[Any], Outcome]]:
    """The finished games of a file that are of these variants, with a run's value targets."""
    games, found, others = read_games(os.path.expanduser(path), variants[0]), [], 0
    places = {_endless(rules): place for place, rules in reversed(list(enumerate(variants)))}
    places = {r: places.get(_endless(r), -1) for r in {game.rules for game in games.values()}}
    places |= {rules: place for place, rules in enumerate(variants)}
    for saved in games.values():
        if (place := places[saved.rules]) < 0:
            others += 1
            continue
        samples, outcome = samples_of(saved)
        if len(samples) and outcome.reason not in (Reason.PLY_LIMIT, Reason.FORFEIT):
            if outcome.winner is None:
                samples["value"] = np.where(samples["turn"] == 0, draw_value, -draw_value)
            samples["value"] *= discount ** np.arange(len(samples))[::-1]
            samples["variant"] = place
            found.append((samples, outcome))
    left_out = f"{others:,} of other rules, and {len(games) - len(found) - others:,} with no result"
    if not found:
        raise InputError(f"{path} holds no finished game of {variants[0].name}: it has {left_out}")
    if len(found) < len(games):
        warnings.warn(f"{path}: of {len(games):,} games, {left_out} are left out", stacklevel=2)
    return found
