"""Fits `calibration.json` to people's games: `python -m tools.calibrate FILE...`.

Each file is named after its variant, as `brandubh.csv` is. Its finished games are dealt in turn
to two halves. One half is fitted, and the other is used only to score the result.
With `--score SPEC`, nothing is fitted, and that agent's chances are scored.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from agents.analysis import chances
from agents.analysis.analyst import REVIEW_NODES, Analyst, default_spec, without_bonuses
from agents.analysis.chances import Calibration, calibration_keys, lead_of
from agents.specs import Spec, parse_spec
from tafl_env import GameRecord, Rules, Side, read_records
from tafl_env.inputs.files import write_atomically

CLASSIC = f"alphabeta:nodes={REVIEW_NODES}"
GENERAL = f"trained:model=shipped:general,nodes={REVIEW_NODES}"
SAMPLES = 900  # positions to fit for each variant, or one a game if that is more
SCORED_AT = 2 / 3  # of the way through a game
_SCORES = {Side.DEFENDERS: 1.0, None: 0.5, Side.ATTACKERS: 0.0}
_RESAMPLES = 2000


def halves(path: Path, rules: Rules) -> tuple[list[GameRecord], list[GameRecord]]:
    """The games to fit, and the games to score."""
    finished = [record for record in read_records(path, rules) if record.result and record.moves]
    return finished[::2], finished[1::2]


def _score(record: GameRecord) -> float:
    assert record.result is not None
    return _SCORES[record.result.winner]


def sample(spec: Spec, records: Sequence[GameRecord]) -> list[tuple[float, float]]:
    """The defenders' lead at random moments of the games, each with their score in the end."""
    agents = {rules: without_bonuses(spec).build(rules, 0) for rules in {r.rules for r in records}}
    random, samples = Random(0), []
    for record in list(records) * max(SAMPLES // len(records), 1):
        game = record.to_game(random.randrange(len(record.moves)))
        lead = lead_of(agents[record.rules].analyse(game, 1)[0].value)
        samples.append((lead if game.turn is Side.DEFENDERS else -lead, _score(record)))
    return samples


def fit(samples: Sequence[tuple[float, float]], with_offset: bool = True) -> Calibration:
    """A logistic regression."""
    leads, scores = np.array(samples).T

    def loss(terms: Any) -> float:
        odds = terms[0] * leads + terms[1] * with_offset
        return float(-np.mean(scores * log_expit(odds) + (1 - scores) * log_expit(-odds)))

    slope, offset = minimize(loss, [1.0, 0.0]).x.round(3).tolist()
    return Calibration(slope, offset)


def brier_ratio(
    records: Sequence[GameRecord], agent: str | None = None
) -> tuple[float, float, float]:
    """The analyst's Brier score over that of the best constant, and a 95% interval for it."""
    analysts = {rules: Analyst(rules, agent) for rules in {record.rules for record in records}}
    forecasts = []
    for record in records:
        game = record.to_game(int(len(record.moves) * SCORED_AT))
        chance = analysts[record.rules].assess(game).chance
        forecasts.append(chance if game.turn is Side.DEFENDERS else 1 - chance)
    scores = np.array([_score(record) for record in records])
    errors = (np.array(forecasts) - scores) ** 2
    drawn = np.random.default_rng(0).integers(len(scores), size=(_RESAMPLES, len(scores)))
    low, high = np.quantile(errors[drawn].mean(1) / scores[drawn].var(1), (0.025, 0.975))
    return float(errors.mean() / scores.var()), float(low), float(high)


def fit_shared(samples: Sequence[tuple[float, float]]) -> Calibration:
    """Halfway between the fits with and without an offset: other variants share only some of it."""
    leaning, even = fit(samples), fit(samples, with_offset=False)
    return Calibration(round((leaning.slope + even.slope) / 2, 3), round(leaning.offset / 2, 3))


def refit(games: dict[Rules, list[GameRecord]]) -> None:
    fits: dict[str, dict[str, Any]] = {}
    classic, general = [], []
    for rules, seen in games.items():
        general += sample(parse_spec(GENERAL, rules), seen)
        for spec in (default_spec(rules, REVIEW_NODES), parse_spec(CLASSIC, rules)):
            own, kind = calibration_keys(rules, spec.options.get("model"))
            samples = sample(spec, seen)
            fits[own] = {"for": f"{rules.name}, {kind}", **vars(fit(samples))}
            classic += samples if kind == "classic" else []
    fits["learned"] = vars(fit_shared(general))
    # The classic evaluation makes every variant's start even, so no offset carries over.
    fits["classic"] = vars(fit(classic, with_offset=False))
    data = {"format": chances.CALIBRATION_FORMAT, "fits": fits}
    write_atomically(chances.CALIBRATION_FILE, json.dumps(data, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--score", action="append", metavar="SPEC")
    arguments = parser.parse_args()
    paths = {Rules.load(path.stem): path for path in arguments.files}
    games = {rules: halves(path, rules) for rules, path in paths.items()}
    if not arguments.score:
        refit({rules: seen for rules, (seen, _) in games.items()})
    for agent in arguments.score or (f"trained:nodes={REVIEW_NODES}", CLASSIC):
        for rules, (_, unseen) in games.items():
            ratio = "{:.3f} ({:.3f} to {:.3f})".format(*brier_ratio(unseen, agent))
            print(f"{rules.name}, {agent}: {ratio} on {len(unseen)} unseen games", flush=True)


if __name__ == "__main__":
    main()
