"""Fits a review's chances to people's games: `python -m tools.people.chances FOLDER [FILE...]`.

Run it whenever the shipped models or the searches change. It rewrites `calibration.json`, and
prints how the fit does on games, and on variants, that were left out of it.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from agents.analysis import chances
from agents.analysis.analyst import default_spec, without_bonuses
from agents.base import Agent
from agents.specs import Spec, parse_spec
from tafl_env import Game, Rules, Side
from tafl_env.core import decode_move
from tafl_env.inputs.files import write_atomically
from tools.people.games import Played, families_of, read_games, read_site
from training.stats.logistic import fit_logistic

NODES = 10_000
GAMES = 500  # of each variant at most; each gives one position
_FOLDS, _RESAMPLES = 5, 1000
_SHARED_SPREAD, _OWN_SLOPE_SPREAD, _OWN_OFFSET_SPREAD = 6.0, 0.6, 0.5  # of the priors
_SAMPLE = np.dtype(
    [
        ("key", "U60"),  # of its own curve
        ("name", "U60"),
        ("family", "i8"),
        ("lead", "f8"),  # the defenders', as is the score
        ("score", "f8"),
        ("ratings", "f8", 2),  # 0 for none
    ]
)
Curves = dict[str, chances.Calibration]


def _lead(agent: Agent, game: Game) -> float:
    lead = chances.lead_of(agent.analyse(game, 1)[0].value)
    return lead if game.turn is Side.DEFENDERS else -lead


def _searches(rules: Rules) -> Iterator[tuple[str, str, Spec, Rules]]:
    """The classic search, and the default one with either side first, each once, with its keys."""
    twins = [rules, rules.replace(first=Side(rules.first).opponent)]
    specs = [(default_spec(twin, NODES), twin) for twin in twins]
    specs.append((parse_spec(f"alphabeta:nodes={NODES}", rules), rules))
    keyed = {
        chances.calibration_keys(twin, spec.options.get("model")): (without_bonuses(spec), twin)
        for spec, twin in reversed(specs)
    }
    return ((*keys, *search) for keys, search in keyed.items())


def _samples(games: Sequence[Played], agent: Agent, count: int) -> Iterator[tuple[Any, ...]]:
    """A random moment of each of some games. A loss on time says little of the position."""
    random, games = Random(0), [g for g in games if g.moves and g.score is not None]
    games = [game for game in games if not game.on_time]
    for played in random.sample(games, min(count, len(games))):
        game = Game(agent.rules, turn=played.rules.first)
        for code in played.moves[: random.randrange(len(played.moves))]:
            if not game.outcome:
                game.play(decode_move(code))
        if not game.outcome:
            yield _lead(agent, game), played.score, [rating or 0 for rating in played.ratings]


def _regress(design: NDArray[Any], samples: NDArray[Any], spreads: Any) -> NDArray[Any]:
    groups = np.zeros(len(samples))
    fit = fit_logistic(design * spreads, samples["score"], groups, prior_logits=1)
    return np.round(fit.coefficients * spreads, 3)  # type: ignore[no-any-return, unused-ignore]


def fit_curves(samples: NDArray[Any]) -> Curves:
    """The shared curve, under "", and one for each key that is drawn toward it."""
    keys, owners = np.unique(samples["key"], return_inverse=True)
    terms = np.column_stack([samples["lead"], np.ones(len(samples))])
    own = (np.eye(len(keys))[owners, :, None] * terms[:, None]).reshape(len(samples), -1)
    spreads = [_SHARED_SPREAD] * 2 + [_OWN_SLOPE_SPREAD, _OWN_OFFSET_SPREAD] * len(keys)
    shared, *extras = _regress(np.hstack([terms, own]), samples, spreads).reshape(-1, 2)
    pairs = zip(["", *keys.tolist()], [0, *extras], strict=True)
    return {key: chances.Calibration(*(shared + extra).round(3).tolist()) for key, extra in pairs}


def _values(curves: Curves, samples: NDArray[Any]) -> NDArray[Any]:
    pairs = zip(samples["key"].tolist(), np.tanh(np.sinh(samples["lead"])), strict=True)
    return np.array([curves.get(key, curves[""]).value(v, Side.DEFENDERS) for key, v in pairs])


def _rating_terms(curves: Curves, rated: NDArray[Any]) -> NDArray[Any]:
    pairs = zip(_values(curves, rated), rated["ratings"], strict=True)
    return np.array([chances.rating_terms(value, ratings) for value, ratings in pairs])


def fit_ratings(curves: Curves, samples: NDArray[Any]) -> NDArray[Any]:
    rated = samples[samples["ratings"].all(axis=1)]
    return _regress(_rating_terms(curves, rated), rated, _SHARED_SPREAD)


def _brier(forecasts: NDArray[Any], scores: NDArray[Any]) -> str:
    """As a share of the best constant's, with a 95% interval."""
    errors = (forecasts - scores) ** 2
    drawn = np.random.default_rng(0).integers(len(scores), size=(_RESAMPLES, len(scores)))
    low, high = np.quantile(errors[drawn].mean(1) / scores[drawn].var(1), (0.025, 0.975))
    return f"{errors.mean() / scores.var():.3f} ({low:.3f} to {high:.3f}) on {len(scores)}"


def report(kind: str, samples: NDArray[Any]) -> None:
    new_variant, new_game, with_ratings = np.zeros((3, len(samples)))
    rated, scores = samples["ratings"].all(axis=1), samples["score"]
    for family in set(samples["family"]):
        out = samples["family"] == family
        new_variant[out] = _values(fit_curves(samples[~out]), samples[out])
    for fold in range(_FOLDS):
        out = np.arange(len(samples)) % _FOLDS == fold
        curves = fit_curves(samples[~out])
        new_game[out] = _values(curves, samples[out])
        weights = fit_ratings(curves, samples[~out])
        with_ratings[out & rated] = expit(_rating_terms(curves, samples[out & rated]) @ weights)
    print(f"{kind}, variants left out: {_brier((new_variant + 1) / 2, scores)}")
    print(f"{kind}, games left out: {_brier((new_game + 1) / 2, scores)}")
    print(f"{kind}, games left out, with ratings: {_brier(with_ratings[rated], scores[rated])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the games, with their index.csv")
    parser.add_argument("files", nargs="*", type=Path, help="more, each named after its variant")
    parser.add_argument("--games", type=int, default=GAMES, help="of each variant at most")
    arguments = parser.parse_args()
    site = read_site(arguments.folder) | {path.stem: read_games(path) for path in arguments.files}
    rows: dict[str, list[tuple[Any, ...]]] = {"learned": [], "classic": []}
    for family, names in enumerate(families_of(site)):
        for name in names:
            for key, kind, spec, rules in _searches(site[name][0].rules):
                found = _samples(site[name], spec.build(rules, 0), arguments.games)
                rows[kind] += [(key, name, family, *sample) for sample in found]
    fits: dict[str, Any] = {}
    ratings = {}
    for kind, found_rows in rows.items():
        report(kind, samples := np.array(found_rows, _SAMPLE))
        curves, names_by_key = fit_curves(samples), dict(samples[["key", "name"]].tolist())
        ratings[kind] = fit_ratings(curves, samples).tolist()
        for key, curve in curves.items():
            fits[key or kind] = {"for": names_by_key.get(key, "any other"), **vars(curve)}
    data = {"format": chances.CALIBRATION_FORMAT, "ratings": ratings, "fits": fits}
    write_atomically(chances.CALIBRATION_FILE, json.dumps(data, indent=1) + "\n")


if __name__ == "__main__":
    main()
