"""Alpha-beta as the registry holds it: its options, its self-play and its batched form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta.agent import VERSION, AlphaBeta, Easy
from agents.alphabeta.helpers import MAX_THREADS
from agents.alphabeta.kernels.state import MAX_DEPTH, SEARCH
from agents.alphabeta.levels import Careless
from agents.alphabeta.replies import search_replies
from agents.alphabeta.selfplay import play_on
from agents.base import AgentError
from agents.networks.family import Family
from agents.search.base import Player, Search, SelfPlay, Table, seed_of
from agents.search.constants import CONSTANTS
from agents.search.kind import MODEL, Kind, Numbers, Options, Replies, seconds, whole
from agents.tactics.weights import CLASSIC_VERSION
from tafl_env import Rules, engine

MAX_NODES = 10**12


def _replies(agent: AlphaBeta, loose_share: float = 0.0, loose_noise: float = 0.0) -> Replies:
    search, judge, table = agent.parts
    words = search.base.view(np.int64)[: SEARCH.fields["frames"][1] // 8]  # type: ignore[index]
    memory, tables = (words, words.copy(), table.view(np.int64)), engine.tables_of(agent.rules)

    def reply(positions: NDArray[Any], chosen: Numbers, seeds: Numbers) -> Numbers:
        actions = np.empty_like(chosen)
        boards = positions, chosen, seeds, actions
        search_replies(search, judge, table, memory, loose_share, loose_noise, tables, *boards)
        return actions

    return reply


class AlphaBetaSearch(Search):
    """The learned search, and without a model the classic one."""

    version = VERSION
    constants = CONSTANTS["alphabeta"]
    limits = ("depth", "nodes", "time")
    stage_fields = ("breadth", "defender_noise")
    needs_network, networks = False, "sparse models"

    def __init__(self) -> None:
        limits = {"depth": whole(MAX_DEPTH), "nodes": whole(MAX_NODES), "time": seconds}
        super().__init__("alphabeta", AlphaBeta, MODEL | limits | {"threads": whole(MAX_THREADS)})

    def runs(self, family: Family) -> bool:
        return self.name in family.searches

    def prepare(self, options: Options, rules: Rules) -> Options:
        for key in () if "model" in options else options.get("constants", ()):
            raise AgentError(f"the classic search is fixed; {key}= needs model=, or use `trained:`")
        return super().prepare(options, rules)

    def version_of(self, options: Options) -> int:
        return self.version if "model" in options else CLASSIC_VERSION

    def replies(self, rules: Rules, options: Options, boards: int) -> Replies | None:
        needs_threads = options.keys() & {"time", "threads"}
        return None if needs_threads else _replies(AlphaBeta(rules, **options))

    def self_player(self, play: SelfPlay) -> Player:
        rules, settings, stage = play.rules, play.settings, play.stage
        agent = AlphaBeta(rules, model=play.model, nodes=stage.budget, breadth=stage.breadth)
        blurs = float(settings.policy_temperature), float(stage.defender_noise)

        def play_tables(tables: Sequence[Table], until: int) -> None:
            opening = settings.opening_noise, min(settings.opening_plies, until)
            for table in tables:
                agent.reset(seed_of(table))
                for noise, end in (opening, (settings.noise, until)):
                    agent.set_noise(noise)
                    game = table.position, engine.tables_of(rules), table.samples[:end]
                    play_on(*agent.parts, *game, *blurs)

        return play_tables


class EasyKind(Kind):
    version = CLASSIC_VERSION

    def __init__(self) -> None:
        super().__init__("easy", Easy)

    def replies(self, rules: Rules, options: Options, boards: int) -> Replies:
        return _replies(Easy(rules), Easy.LOOSE_SHARE, Easy.LOOSE_NOISE)


class CarelessKind(Kind):
    """What the lower levels play. No spec names it."""

    version = CLASSIC_VERSION

    def __init__(self) -> None:
        super().__init__("careless", Careless)
