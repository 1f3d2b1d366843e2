"""A variant's ladder: opponents of fixed Elo, each with starts that are even at its strength.

`frozen/` holds the ladders, which `tools/ladder.py` writes. Their models are shipped.
"""

import hashlib
import json
import math
import re
import warnings
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from agents.alphabeta.agent import AlphaBeta
from agents.models import choosing
from agents.search.constants import held_at
from agents.specs import Spec, parse_spec
from tafl_env import Game, Rules
from tafl_env.inputs.settings import check_format, validate
from training.arena.balancing import TRIAL_AGENT, even_level
from training.arena.handicap import count_attackers
from training.arena.ladder.blunders import Blundering

FROZEN = Path(__file__).with_name("frozen")
LADDER_FORMAT = 1
_LEARNED = "trained:"
_LEARNED_TRIAL_AGENT = "trained:nodes=100"
_PROBE = (9, 2), (3, 80)  # to this depth, up to this ply
_BLUNDERING = re.compile(r"(\S+) with (\d+)% random moves")
_HANDICAP_SHARE = 3  # past a third of the attackers, a start is hardly the same game


@dataclass(frozen=True)
class Starts:
    """How the starts of a rung's games are drawn."""

    handicap: float  # extra attackers
    quick: bool  # whether a shallow search is enough to see that a start is undecided
    lean: float = 0.0  # the defenders' lead, in Elo, that the handicap leaves


@dataclass(frozen=True)
class Rung:
    agent: str  # a spec, perhaps "with N% random moves"; `trained:` plays the ladder's network
    elo: float
    starts: Starts | None = None  # a provisional ladder finds them when they are needed
    games: int = 0  # against the rung below, from which its Elo comes; 0 if that is extrapolated

    @property
    def learned(self) -> bool:
        return self.agent.startswith(_LEARNED)


@dataclass(frozen=True)
class Network:
    """All that decides how the learned rungs play, besides their nodes."""

    variant: str  # it was trained for this one, and its file is named after it
    sha256: str  # of that file
    constants: dict[str, int | float]
    probe: str = ""  # what `search_digest` gave when it was frozen

    def spec(self, agent: str) -> Spec:
        held = held_at("alphabeta", self.constants)
        text = ",".join([agent, *(f"{name}={value}" for name, value in held.items())])
        model = {"model": str(model_file(self.variant))}
        spec = parse_spec(text, Rules.load(self.variant), model)
        return replace(spec, text=agent).with_even_draws()

    def search_digest(self) -> str:
        """Of the moves and the node counts in a short game. Any change to the play shows in it."""
        rules, trace = Rules.load(self.variant), []
        game = Game(rules)
        for depth, plies in _PROBE:
            agent = self.spec(f"{_LEARNED}depth={depth}").build(rules, 0)
            assert isinstance(agent, AlphaBeta)
            while game.ply < plies and not game.outcome:
                game.play(move := agent.choose(game))
                trace.append([str(move), int(agent.nodes)])
        return hashlib.sha256(json.dumps(trace).encode()).hexdigest()[:16]


def model_file(variant: str) -> Path:
    return choosing.FROZEN / f"{variant}.safetensors"


@dataclass(frozen=True)
class Ladder:
    name: str
    version: int
    fingerprint: str  # of the rules
    size: int
    rungs: tuple[Rung, ...]  # weakest first
    network: Network | None  # None on a provisional ladder, which plays the shipped model
    moves: str = ""  # a digest of the rungs' starts and play, for a test

    @property
    def frozen(self) -> bool:
        return self.network is not None

    @property
    def id(self) -> str:
        """Two ratings compare only if this is the same."""
        return f"{self.name} v{self.version}"

    def spec(self, rung: Rung, rules: Rules) -> Spec:
        if found := _BLUNDERING.fullmatch(rung.agent):
            spec = parse_spec(found[1], rules)
            return Blundering(rung.agent, spec.kind, spec.options, share=int(found[2]) / 100)
        if rung.learned and self.network:
            return self.network.spec(rung.agent)
        return parse_spec(rung.agent, rules).with_even_draws()

    def is_extrapolated(self, rung: Rung) -> bool:
        return self.frozen and rung.learned and not rung.games

    def starts(self, rung: Rung, rules: Rules) -> Starts:
        return rung.starts or _provisional_starts(rules, rung.learned)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "version": self.version,
            "frozen": self.frozen,
            "rungs": [{"agent": r.agent, "elo": r.elo, "games": r.games} for r in self.rungs],
            "network": self.network and asdict(self.network),
        }


def largest_handicap(rules: Rules) -> int:
    return math.ceil(count_attackers(rules.layout) / _HANDICAP_SHARE)


@lru_cache(maxsize=64)
def _provisional_starts(rules: Rules, learned: bool) -> Starts:
    spec = parse_spec(_LEARNED_TRIAL_AGENT if learned else TRIAL_AGENT, rules)
    return Starts(even_level(rules, spec, limit=largest_handicap(rules)), quick=True)


def read_ladder(path: Path) -> Ladder:
    data = json.loads(path.read_text("utf-8"))
    check_format(data.pop("format"), LADDER_FORMAT, path)
    return validate(Ladder, data)


@cache
def frozen_ladders() -> tuple[Ladder, ...]:
    return tuple(map(read_ladder, sorted(FROZEN.glob("*.json"), key=lambda path: path.stem)))


def _provisional(rules: Rules, lender: Ladder) -> Ladder:
    """The lender's rungs and their Elo, in other rules. Its name changes with all that plays."""
    learned = parse_spec(_LEARNED_TRIAL_AGENT, rules).with_even_draws().identity
    made_of = json.dumps([lender.id, rules.fingerprint, learned], sort_keys=True)
    name = f"provisional-{hashlib.sha256(made_of.encode()).hexdigest()[:8]}"
    rungs = tuple(Rung(rung.agent, rung.elo) for rung in lender.rungs)
    return Ladder(name, lender.version, rules.fingerprint, rules.size, rungs, None)


@lru_cache(maxsize=64)
def ladder_for(rules: Rules) -> Ladder:
    """The frozen ladder of these rules, or else a provisional one, from the nearest board's."""
    ladder = min(
        frozen_ladders(),
        key=lambda one: (one.fingerprint != rules.fingerprint, abs(one.size - rules.size)),
    )
    if ladder.fingerprint != rules.fingerprint:
        return _provisional(rules, ladder)
    if ladder.network and ladder.network.search_digest() == ladder.network.probe:
        return ladder
    warnings.warn(
        f"the ladder {ladder.id} no longer plays as it was frozen, so ratings are provisional."
        " Put a change to the learned search behind a constant that is off at 0",
        stacklevel=2,
    )
    return _provisional(rules, ladder)
