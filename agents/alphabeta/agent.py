"""The alpha-beta agent, with the classic evaluation or a sparse network."""

import copy
import math
from collections.abc import Collection, Mapping
from time import monotonic
from typing import Any, Self

import numpy as np

from agents.alphabeta.either import Judge, best_value, prepare_root, search_root
from agents.alphabeta.helpers import MAX_THREADS, helped_by
from agents.alphabeta.kernels.state import DECIDED, MAX_DEPTH, SCORE_SCALE, SEARCH, Search
from agents.alphabeta.kernels.table import ENTRY, probe
from agents.alphabeta.learned.leaves import threat_to, win_in_one
from agents.alphabeta.learned.root import list_candidates
from agents.base import Agent, AgentError, Candidate, share_of_clock
from agents.models import Model
from agents.networks.sparse.compiled import compile_network
from agents.search.clock import interrupt_after
from agents.search.constants import constants_for
from agents.tactics.evaluation import CLASSIC
from agents.tactics.weights import configure_classic
from tafl_env import Game, Move, Rules, engine
from tafl_env.core import decode_move
from tafl_env.kernels.movegen import is_legal
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import MOVE_LIST, Position, copy_record, new_record

VERSION = 2  # of the learned search: it rises whenever that plays otherwise
_LEARNED_NOISE = 2.0  # a network seldom rates two moves alike, so near ties go by the seed
_TABLE_BITS = range(12, 23)
_NODES_PER_SECOND = 2_000_000  # only sizes the table
_UNLIMITED = 2**62
_SPELLS = (0.25, 0.45, 0.7, 1.2)  # of a move's usual share of the clock
_LEAST_FOR_SPELLS = 0.02  # seconds: in less, starting and stopping would take most of them
_FEWEST_TO_GO = 4  # a move in doubt may spend as if only so many were left
_SWING = 0.05  # of the value
_RECORDS = ("_search", "_judge", "_table", "_helpers", "parts")
_MEMORIES = ("move_history", "target_history", "counters")


class AlphaBeta(Agent):
    """Searches until the first of its limits. Of several threads, each may visit `nodes`.

    A copy, or an unpickled one, has the same settings and seed, and has forgotten earlier searches.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int = 0,
        *,
        model: Model | None = None,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | None = None,
        threads: int = 1,
        breadth: int = 0,
        constants: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(rules)
        if constants and not model:
            raise AgentError("the classic search is fixed; its constants change only with a model")
        if not 1 <= threads <= MAX_THREADS:
            raise AgentError(f"a search has from 1 to {MAX_THREADS} threads, not {threads}")
        self.seconds, self._open_ended = time, not (depth or nodes)
        self._model, self._threads = model, threads
        settings: dict[str, float] = {
            **(constants_for("alphabeta", constants) if model else {}),
            "shared": threads > 1,
            "max_depth": depth or MAX_DEPTH,
            "max_nodes": nodes or _UNLIMITED,
            "seed": seed,
            "breadth": breadth,
            "noise": _LEARNED_NOISE if model else 0.0,
        }
        if model:
            settings["draw_score"] = round(math.atanh(model.style.draw_value) * SCORE_SCALE)
        expected = min(nodes or _UNLIMITED, 8 ** (depth or 20), (time or 1e9) * _NODES_PER_SECOND)
        bits = int(2 * expected * threads).bit_length()
        self._table_bits = min(max(bits, _TABLE_BITS[0]), _TABLE_BITS[-1])
        self._build(settings)

    def _build(self, settings: dict[str, float]) -> None:
        """Make the records that the kernels write to. `settings` are fields of the search's."""
        self._stopped, self._setting_names = False, tuple(settings)
        self._search, self._judge = self._thread_records(settings)
        self._helpers = [self._thread_records(settings) for _ in range(self._threads - 1)]
        self._table = np.zeros(1 << self._table_bits, ENTRY)
        self.parts = (self._search, self._judge, self._table)  # as the kernels take them

    def _thread_records(self, settings: dict[str, float]) -> tuple[Search, Judge]:
        search = new_record(SEARCH)
        for name, value in settings.items():
            search[name] = value
        if self._model:
            return search, compile_network(self._model)
        configure_classic(weights := new_record(CLASSIC), self.rules)
        return search, weights

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, float]]:
        """An unpickled NumPy record would drop every write, so the records stay behind."""
        kept = {name: value for name, value in vars(self).items() if name not in _RECORDS}
        return kept, {name: self._search[name].item() for name in self._setting_names}

    def __setstate__(self, state: tuple[dict[str, Any], dict[str, float]]) -> None:
        vars(self).update(state[0])
        self._build(state[1])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo |= {id(self._model): self._model, id(self.rules): self.rules}  # they never change
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin

    @property
    def nodes(self) -> int:
        """How many positions the last search visited, in all its threads."""
        return int(self._search["nodes"])

    def set_noise(self, scale: float) -> None:
        """Blur the choice: each root move gets a Gumbel bonus of this scale, in score units."""
        self._search["noise"] = scale

    def choose(self, game: Game) -> Move:
        self._check(game)
        return decode_move(self.search(engine.position_of(game))[0])

    def choose_among(self, game: Game, moves: Collection[Move]) -> Move:
        self._check(game)
        position, codes = engine.position_of(game), {engine.check_move(game, m) for m in moves}
        self._prepare(position)
        found = self._search["frames"][0]["found"]
        kept = [code for code in found["moves"][: found["count"]].tolist() if code in codes]
        found["moves"][: len(kept)], found["count"] = kept, len(kept)
        return decode_move(self._best_from(position, 0, self.seconds)[0])

    def expectation(self, game: Game) -> Candidate:
        position = engine.position_of(game)
        value = best_value(self._search, self._judge, position)
        return Candidate(decode_move(int(self._search["best_move"])), value, self.line(position))

    def choose_on_clock(
        self, game: Game, remaining: float, increment: float = 0.0, moves_to_go: int | None = None
    ) -> Move:
        """Think in spells: few while the best move and its value hold, and more otherwise."""
        usual = share_of_clock(remaining, increment, moves_to_go)
        if not self._open_ended or usual < _LEAST_FOR_SPELLS:
            return super().choose_on_clock(game, remaining, increment, moves_to_go)
        most = max(usual, share_of_clock(remaining, 0, _FEWEST_TO_GO))
        most = min(self.seconds or math.inf, most)
        deadline = monotonic() + most
        self._check(game)
        self._stopped, position = False, engine.position_of(game)
        self._prepare(position)
        tables, found = engine.tables_of(self.rules), new_record(MOVE_LIST)
        forced = list_candidates(self._search, position, tables, found) == 1
        code, value = self._best_from(position, 0, min(usual * _SPELLS[0], most))
        for spell in _SPELLS[1:]:
            left = deadline - monotonic()
            if forced or left <= 0 or self._stopped or abs(self._search["best_score"]) >= DECIDED:
                break
            last_code, last_value = code, value
            code, value = self._best_from(position, 0, min(usual * spell, left))
            if code == last_code and value > last_value - _SWING:
                break
        return decode_move(code)

    def search(self, position: Position) -> tuple[int, float]:
        """The code and the value of the best move in an unfinished kernel position."""
        self._prepare(position)
        return self._best_from(position, 0, self.seconds)

    def analyse(self, game: Game, count: int = 3) -> list[Candidate]:
        self._check(game)
        self._stopped = False
        position = engine.position_of(game)
        count = min(count, self._prepare(position))
        found = []
        for place in range(count):
            code, value = self._best_from(position, place, self.seconds and self.seconds / count)
            found.append(Candidate(decode_move(code), value, self.line(position)))
            if self._stopped:
                break
        return sorted(found, key=lambda candidate: -candidate.value)

    def line(self, position: Position) -> tuple[Move, ...]:
        """The play that the last search, of this position, expects: as far as its table says."""
        position, tables = copy_record(position), engine.tables_of(self.rules)
        code, line, seen = int(self._search["best_move"]), [], set()
        decided, found = abs(self._search["best_score"]) >= DECIDED, new_record(MOVE_LIST)
        while code and is_legal(position, tables, code):
            seen.add(int(position["key"]))
            line.append(decode_move(code))
            play_move(position, tables, code)
            key = int(position["key"])
            if position["ending"] or key in seen:
                break
            stored = probe(self._table, key, 0)[3] if len(line) < self._search["depth"] else 0
            code = win_in_one(self._search, position, tables) or stored
            if not code and decided and threat_to(self._search, position, tables):
                list_candidates(self._search, position, tables, found)  # every one of them loses
                code = int(found["moves"][0])
        return tuple(line)

    def stop(self) -> None:
        self._stopped = True
        self._search["interrupt"] = 1

    def reset(self, seed: int) -> None:
        self._table.view(np.uint8)[:] = 0
        self._search["seed"] = seed
        for search, _ in (self.parts[:2], *self._helpers):
            for name in _MEMORIES:
                search[name] = 0
            search["frames"]["killers"] = 0

    def _prepare(self, position: Position) -> int:
        """List the moves to search, and count them."""
        return prepare_root(self._search, self._judge, position, engine.tables_of(self.rules))

    def _best_from(self, position: Position, place: int, time: float | None) -> tuple[int, float]:
        search, root = self._search, (position, engine.tables_of(self.rules), place)
        with interrupt_after(search, time), helped_by(self._helpers, search, self._table, *root):
            search_root(*self.parts, *root)
        return int(search["best_move"]), best_value(search, self._judge, position)


class Easy(AlphaBeta):
    """Looks one or two plies ahead, and now and then plays a loose move."""

    LOOSE_SHARE = 0.25
    LOOSE_NOISE = 120.0

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        super().__init__(rules, depth=2)
        self.reset(seed)

    def choose(self, game: Game) -> Move:
        loose = self._random.random() < self.LOOSE_SHARE
        self._search["max_depth"] = 1 if loose else self._random.integers(1, 3)
        self.set_noise(self.LOOSE_NOISE if loose else 0.0)
        return super().choose(game)

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self._random = np.random.default_rng(seed)
