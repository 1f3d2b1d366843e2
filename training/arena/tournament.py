"""Round-robin tournaments, rated by one fit to all their matches."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from agents.specs import parse_spec
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import InputError, Rules, Side
from training.arena.games import Pairing
from training.arena.match import check_games, fill_match, interruptible, open_record_file
from training.arena.results import MatchResult
from training.stats.elo import ELO_PER_LOGIT, fit_ratings, lead
from training.stats.intervals import Estimate
from training.stats.logistic import fit_logistic
from training.workers.pool import open_pool

MAX_ENTRANTS = 64


@dataclass(frozen=True)
class TournamentResult:
    """Ratings are in Elo, and their mean is 0. An agent with no game that counts has none."""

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


def defenders_advantage(matches: Sequence[MatchResult]) -> Estimate:
    """The defenders' lead between equal agents, from a logistic fit with a term for each agent."""
    agents = list(dict.fromkeys(name for match in matches for name in (match.first, match.second)))
    *units, defending = np.eye(len(agents) + 1)
    unit = dict(zip(agents, units, strict=True))
    rows = [
        (unit[match.first] - unit[match.second] + sign * defending, score, f"{index} {pair}")
        for index, match in enumerate(matches)
        for side, sign in ((Side.ATTACKERS, -1), (Side.DEFENDERS, 1))
        for pair, score in match.counted_as(side)
    ]
    if not rows:
        return lead([])
    design, scores, groups = map(np.array, zip(*rows, strict=True))
    return fit_logistic(design, scores, groups).estimate(ELO_PER_LOGIT * defending)


def _rate(matches: Sequence[MatchResult]) -> TournamentResult | None:
    """Rate the agents that have played."""
    if not (matches := [match for match in matches if match.games]):
        return None
    ratings = fit_ratings({(match.first, match.second): match.scores for match in matches})
    ranked = sorted(ratings.items(), key=lambda entry: -entry[1].value)
    return TournamentResult(dict(ranked), defenders_advantage(matches), matches)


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
            pairing = Pairing(rules, first, second, seed)
            matches.append(MatchResult.begin(pairing, balanced))
            fill_match(pool, pairing, matches[-1], games, progress, file, interrupts)
    result = _rate(matches)
    assert result
    return result
