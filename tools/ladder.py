"""Freezes a ladder for `tafl rate`: `python -m tools.ladder VARIANT...`.

A ladder that exists gets a new version, on which all ratings must be measured again. No change to
the searches or to the shipped models calls for that.
"""

import argparse
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, replace

import numpy as np

from agents.search.constants import constants_for
from tafl_env import Rules, Side
from tafl_env.inputs.files import write_atomically
from training.arena.balancing import even_level, new_staircase
from training.arena.games import play_out
from training.arena.ladder.rating import Challenger
from training.arena.ladder.rungs import (
    FROZEN,
    LADDER_FORMAT,
    Ladder,
    Network,
    Rung,
    Starts,
    frozen_ladders,
    largest_handicap,
    model_file,
)
from training.arena.openings import OPENING_PLIES, handicapped_opening
from training.arena.results import MatchResult
from training.arena.tournament import defenders_advantage
from training.stats.elo import lead
from training.workers.pool import Pool, open_pool

# Each ladder's model. The two Irish games share one, which plays both about equally well.
MODELS = {
    "brandubh": "brandubh",
    "brandubh-2": "brandubh",
    "tablut": "tablut",
    "copenhagen": "copenhagen",
    "hnefatafl": "hnefatafl",
}
CLASSIC = [
    "random",
    *(f"level:1 with {percent}% random moves" for percent in (80, 50)),
    *(f"level:{number}" for number in range(1, 8)),
]
LEARNED = [f"trained:nodes={100 * 4**power}" for power in range(10)]
_MEASURED = 6, 5  # of those, up to 7x7 and on larger boards. The others cost hours
_DIMINISHING = 0.85  # an extrapolated lead, as a share of the one before
_DEEP_NODES = 1000  # from here on, a rung's starts are judged by a deeper search
_MEETING_NODES = 300_000  # games times nodes a move, between two rungs
_MEETING_GAMES = 32, 200  # the fewest and the most
_TRIALS = 80  # games that give a series of rungs its first handicap
_FADING = 0.6  # what a result says of the next rung's handicap
_FIRST_SEED = 1_000_000  # apart from the seeds that ratings use
_PINNED_PLIES, _PINNED_NODES = 8, 10_000

Evidence = list[tuple[float, float, float]]  # a handicap, the attackers' score, and its weight


def _nodes(ladder: Ladder, rung: Rung, rules: Rules) -> int:
    return int(ladder.spec(rung, rules).options.get("nodes", 1))


def moves_of(ladder: Ladder, rules: Rules) -> str:
    """A digest of a start of each quick rung, and of how it plays on from there."""
    digest = hashlib.sha256()
    for number, rung in enumerate(ladder.rungs):
        spec, starts = ladder.spec(rung, rules), ladder.starts(rung, rules)
        if spec.options.get("nodes", 1) > _PINNED_NODES:
            break
        game = handicapped_opening(rules, 0, number, starts.handicap, starts.quick).game(rules)
        with closing(spec.build(rules, 0)) as agent:
            play_out(game, dict.fromkeys(Side, agent), OPENING_PLIES + _PINNED_PLIES)
        digest.update(" ".join([game.start[0], *map(str, game.moves)]).encode())
    return digest.hexdigest()[:16]


def _meet(
    pool: Pool, rules: Rules, ladder: Ladder, one: Rung, host: Rung, games: int, seed: int
) -> MatchResult:
    """`one` plays `host` as an agent that is being rated would, on the host's starts."""
    challenger = Challenger(pool, rules, ladder, ladder.spec(one, rules), seed)
    played = list(challenger.play(host, games // 2))
    return MatchResult(rules, one.agent, host.agent, seed, rules, games=played)


def _starts(rules: Rules, evidence: Evidence, nodes: int) -> Starts:
    staircase = new_staircase(rules, largest_handicap(rules))
    for result in evidence:
        staircase.observe(*result)
    return Starts(staircase.level(), quick=nodes < _DEEP_NODES)


def _evidence(match: MatchResult, starts: Starts) -> tuple[float, float, float]:
    """Where one agent wins on both sides, the games say little of which side is better off."""
    weight = len(match.games) * 4 * match.score * (1 - match.score)
    return starts.handicap, match.attackers_score, weight


def add_rungs(
    pool: Pool, rules: Rules, ladder: Ladder, agents: Sequence[str], effort: float
) -> Ladder:
    """Each rung's Elo is that of the one below, and its lead over it.

    Half of their games are on the lower one's starts. Those, and the games before them, set the
    handicap of the upper one's starts, on which the other half are played.
    """
    rungs, hosted = list(ladder.rungs), defaultdict[int, list[MatchResult]](list)
    first, trials = ladder.spec(Rung(agents[0], 0), rules), math.ceil(effort * _TRIALS)
    evidence = [(even_level(rules, first, trials, largest_handicap(rules)), 0.5, trials / 2)]
    for agent in agents:
        nodes = _nodes(ladder, Rung(agent, 0), rules)
        if not rungs:
            rungs.append(Rung(agent, 0, _starts(rules, evidence, nodes)))
            continue
        lower, seed = rungs[-1], _FIRST_SEED + 2 * len(rungs)
        due = np.clip(2 * _MEETING_NODES / (nodes + _nodes(ladder, lower, rules)), *_MEETING_GAMES)
        half = 2 * math.ceil(effort * due / 4)
        away = _meet(pool, rules, ladder, Rung(agent, 0), lower, half, seed)
        if lower.agent in agents:
            evidence.append(_evidence(away, ladder.starts(lower, rules)))
        upper = Rung(agent, 0, starts := _starts(rules, evidence, nodes))
        home = _meet(pool, rules, ladder, lower, upper, half, seed + 1)
        evidence.append(_evidence(home, starts))
        evidence = [(level, score, _FADING * weight) for level, score, weight in evidence]
        gap = lead(away.scores + [None if s is None else 1 - s for s in home.scores])
        print(
            f"{rules.name}, {agent}: {gap.value:+.0f} ({gap.low:+.0f} to {gap.high:+.0f}) in"
            f" {2 * half} games; the attackers score {home.attackers_score:.2f} with"
            f" {starts.handicap:+.1f}{'' if round(gap.value) > 0 else '; left out'}",
            flush=True,
        )
        if round(gap.value) > 0:
            hosted[len(rungs) - 1].append(away)
            hosted[len(rungs)].append(home)
            rungs.append(Rung(agent, lower.elo + round(gap.value), starts, 2 * half))
    for place in range(len(ladder.rungs), len(rungs)):  # one rung's games are too few for a lean
        around = range(max(place - 1, len(ladder.rungs)), place + 2)
        lean = defenders_advantage([match for near in around for match in hosted[near]]).value
        starts = replace(ladder.starts(rungs[place], rules), lean=round(lean))
        rungs[place] = replace(rungs[place], starts=starts)
    return replace(ladder, rungs=tuple(rungs))


def extrapolate(ladder: Ladder, agents: Sequence[str]) -> Ladder:
    """Rungs that carry on from the mean of the last three leads, each with a smaller one."""
    rungs = list(ladder.rungs)
    gap = _DIMINISHING * (rungs[-1].elo - rungs[-4].elo) / 3
    for agent in agents:
        gap *= _DIMINISHING
        rungs.append(Rung(agent, rungs[-1].elo + math.ceil(gap), rungs[-1].starts))
    return replace(ladder, rungs=tuple(rungs))


def calibrate(
    pool: Pool, name: str, version: int, constants: dict[str, float], effort: float = 1.0
) -> Ladder:
    rules, model = Rules.load(name), MODELS[name]
    network = Network(model, hashlib.sha256(model_file(model).read_bytes()).hexdigest(), constants)
    network = replace(network, probe=network.search_digest())
    ladder = Ladder(name, version, rules.fingerprint, rules.size, (), network)
    measured = _MEASURED[rules.size > 7]
    for agents in (CLASSIC, LEARNED[:measured]):
        ladder = add_rungs(pool, rules, ladder, agents, effort)
    return replace(extrapolate(ladder, LEARNED[measured:]), moves=moves_of(ladder, rules))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="+", metavar="VARIANT", choices=MODELS)
    parser.add_argument("--new-search", action="store_true", help="with today's constants")
    parser.add_argument("--effort", type=float, default=1.0, help="multiplies the games")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    versions = {ladder.name: ladder.version for ladder in frozen_ladders()}
    old = None if arguments.new_search else frozen_ladders()[0].network
    constants = old.constants if old else constants_for("alphabeta")
    with open_pool(arguments.workers) as pool:
        for name in arguments.variants:
            ladder = calibrate(pool, name, versions.get(name, 0) + 1, constants, arguments.effort)
            data = {"format": LADDER_FORMAT, **asdict(ladder)}
            write_atomically(FROZEN / f"{name}.json", json.dumps(data, indent=1) + "\n")


if __name__ == "__main__":
    main()
