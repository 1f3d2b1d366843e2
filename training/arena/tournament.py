"""Round-robin tournaments, rated by a Bradley-Terry model with an advantage for one side."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.specs import parse_spec
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import InputError, Rules, Side
from training.arena.games import Pairing
from training.arena.match import check_games, fill_match, interruptible, open_record_file
from training.arena.results import MatchResult
from training.stats.intervals import ELO_PER_LOGIT, Estimate
from training.stats.logistic import fit_logistic
from training.workers.pool import open_pool

MAX_ENTRANTS = 64


@dataclass(frozen=True)
class TournamentResult:
    """Ratings are in Elo, and their mean is 0."""

    ratings: dict[str, Estimate]  # by spec, best first
    defenders_advantage: Estimate
    matches: list[MatchResult]

    def to_dict(self) -> dict[str, Any]:
        rules = self.matches[0].rules
        return {
            "variant": rules.name,
            "fingerprint": rules.fingerprint,
            "classic_version": CLASSIC_VERSION,
            "ratings": [
                {"agent": spec, **elo.to_dict("elo")} for spec, elo in self.ratings.items()
            ],
            "defenders_advantage": self.defenders_advantage.to_dict("elo"),
            "matches": [match.to_dict() for match in self.matches],
        }


def fit_ratings(
    entrants: int, seats: NDArray[np.int64], scores: NDArray[np.float64], groups: NDArray[np.int64]
) -> tuple[list[Estimate], Estimate]:
    """Each entrant's rating, and the defenders' advantage.

    A game has `seats` (its attackers and its defenders), the defenders' score, and a group of
    related games.
    """
    players = np.eye(entrants)
    design = np.column_stack([players[seats[:, 1]] - players[seats[:, 0]], np.ones(len(seats))])
    fit = fit_logistic(design, scores, groups)
    centred = np.column_stack([players - 1 / entrants, np.zeros(entrants)])
    *ratings, advantage = (
        fit.estimate(ELO_PER_LOGIT * weights) for weights in [*centred, np.eye(entrants + 1)[-1]]
    )
    return ratings, advantage


def _rate(matches: Sequence[MatchResult]) -> TournamentResult | None:
    """Rate the agents that have played."""
    if not (matches := [match for match in matches if match.games]):
        return None
    agents = list(dict.fromkeys(name for match in matches for name in (match.first, match.second)))
    seats, scores, groups = [], [], []
    for index, match in enumerate(matches):
        pair = agents.index(match.first), agents.index(match.second)
        for game in match.games:
            defends = game.side is Side.DEFENDERS
            seats.append(pair[::-1] if defends else pair)
            scores.append(game.score if defends else 1 - game.score)
            groups.append(game.number // 2 * len(matches) + index)
    ratings, advantage = fit_ratings(len(agents), *map(np.array, (seats, scores, groups)))
    ranked = sorted(zip(agents, ratings, strict=True), key=lambda entry: -entry[1].value)
    return TournamentResult(dict(ranked), advantage, matches)


def play_tournament(
    rules: Rules | str,
    agents: Sequence[str],
    games: int = 40,
    *,
    balanced: bool = False,
    save: str | os.PathLike[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Every two of the agent specs play a match of `games`, as `play_match` would."""
    rules = Rules.load(rules)
    if not 2 <= len(agents) <= MAX_ENTRANTS or len(set(agents)) < len(agents):
        raise InputError(f"a tournament needs from 2 to {MAX_ENTRANTS} agents, each named once")
    check_games(games)
    specs = [parse_spec(agent, rules) for agent in agents]
    file = open_record_file(save)
    matches: list[MatchResult] = []
    with (
        interruptible(lambda: _rate(matches)) as interrupts,
        open_pool(workers, ray_address) as pool,
    ):
        for first, second in itertools.combinations(specs, 2):
            matches.append(MatchResult(rules, first.text, second.text, seed, [], balanced))
            pairing = Pairing(rules, first, second, seed)
            fill_match(pool, pairing, matches[-1], games, progress, file, interrupts)
    result = _rate(matches)
    assert result
    return result
