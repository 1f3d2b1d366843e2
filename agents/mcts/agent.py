"""The MCTS agent, and the trees that it and self-play search."""

import copy
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta.agent import AlphaBeta
from agents.alphabeta.kernels.state import INFINITY
from agents.base import Agent, Candidate
from agents.mcts.kernels import leaf_batches, leaves, tree
from agents.models import Model
from agents.networks.families import family_of
from agents.networks.family import Predictor
from agents.networks.planes.evaluators import load_evaluator
from agents.search.clock import interrupt_after
from agents.search.constants import constants_for
from agents.search.judge import Judge
from tafl_env import Game, Move, Rules, engine
from tafl_env.core import decode_move, encode_move
from tafl_env.kernels.encoding import PLANES
from tafl_env.kernels.state import MAX_MOVES, Position, new_record

VERSION = 1  # raised whenever the same network and constants would play otherwise
MAX_NODES = 2_000_000
MAX_EDGES = 24_000_000
MAX_BATCH = 256
_USUAL_BATCH = 16
# The tree has room for about this many searches, and starts afresh when it is half full.
_REUSE_ROOM = 16
_STALE_VALUE = 0.4  # a tree whose root has drifted so far from its centre is not kept either
_SIMULATIONS_PER_SECOND = 125_000  # only sizes the tree


class SearchTree:
    """The memory of one search. With `considered` moves, its root uses Gumbel sampling."""

    def __init__(
        self,
        rules: Rules,
        simulations: int,
        room: int,
        seed: int,
        considered: int = 0,
        constants: Mapping[str, float] | None = None,
        draw_value: float = 0.0,
        tactics: int = 1,
    ) -> None:
        self.state = state = new_record(tree.TREE)
        for name, value in constants_for("mcts", constants).items():
            state[name] = value
        state["simulations"], state["considered"], state["seed"] = simulations, considered, seed
        state["draw_logit"], state["plain"] = math.atanh(draw_value), not tactics
        self.nodes = np.zeros(min(room + 4, MAX_NODES), tree.NODE)
        edges = min(len(self.nodes) * 2 * rules.size**2, MAX_EDGES)
        self.edges = np.zeros(edges + 4 * MAX_MOVES, tree.EDGE)
        self.parts = (state, self.nodes, self.edges)
        self.clear()

    def clear(self) -> None:
        tree.plant(self.state, self.nodes)

    def follow(self, codes: Sequence[int]) -> bool:
        """Keep the subtree after these moves, if it exists and there is room to search on."""
        used = max(
            self.state["node_count"] / len(self.nodes), self.state["edge_count"] / len(self.edges)
        )
        if used >= 0.5 or not all(tree.follow(*self.parts, code) for code in codes):
            return False
        root = self.nodes[self.state["root"]]
        drift = abs(root["total"]) / root["visits"] * self.state["centring"]
        return bool(root["proof"] or drift < _STALE_VALUE)

    def start_among(
        self, value: float, codes: NDArray[np.int32], logits: NDArray[np.float32]
    ) -> None:
        """Start afresh from a root of this value that has these moves alone."""
        self.clear()
        order = np.argsort(-logits)
        weights = np.exp(np.maximum(logits[order] - logits.max(), -20))
        edges, root = self.edges[: len(codes)], self.nodes[self.state["root"]]
        edges["move"], edges["child"], edges["prior"] = codes[order], 0, weights / weights.sum()
        root["first_edge"], root["edge_count"], root["best_score"] = 0, len(codes), -INFINITY
        root["visits"], root["total"] = 1, value
        self.state["edge_count"], self.state["done"], self.state["centre"] = len(codes), 1, 0

    def line(self, edge: int) -> tuple[Move, ...]:
        """An edge's move, and below it the most visited ones. A proven win comes first."""
        codes = [self.edges[edge]["move"]]
        while child := self.edges[edge]["child"]:
            first, count = self.nodes[child][["first_edge", "edge_count"]].item()
            children = self.edges["child"][first : first + count]
            if not children.any():
                break
            below = self.nodes[children]
            edge = first + np.lexsort((below["visits"], below["proof"] == tree.LOST))[-1]
            codes.append(self.edges[edge]["move"])
        return tuple(decode_move(int(code)) for code in codes)

    def best(self) -> tuple[int, float]:
        """The code and the value of the move to play."""
        edge = tree.choose_edge(*self.parts)
        return int(self.edges[edge]["move"]), tree.edge_value(*self.parts, edge)

    def ratings(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """After `best`: the root's move codes, and how much each is preferred, as logits."""
        count = self.state["found"]["count"]
        return self.state["found"]["moves"][:count], self.state["logits"][:count]


# Runs each tree's search, from the position beside it, to its end.
Runner: TypeAlias = Callable[[Sequence[SearchTree], Sequence[Position]], None]


def make_runner(model: Model | str, rules: Rules, device: str = "auto", batch: int = 1) -> Runner:
    """A text names a user's evaluator. A network gets a leaf of each tree, or `batch` of each."""
    if isinstance(model, str):
        predict = load_evaluator(model, rules)
    elif not (predict := family_of(model.family).predictor(model, rules, device)):  # type: ignore[assignment]
        return _in_kernels(model, rules)
    return _across_trees(predict, rules) if batch == 1 else _within_trees(predict, rules, batch)


def _in_kernels(model: Model, rules: Rules) -> Runner:
    tables = engine.tables_of(rules)
    search, network = AlphaBeta(rules, model=model, depth=1).parts[:2]

    def run(trees: Sequence[SearchTree], positions: Sequence[Position]) -> None:
        for grown, position in zip(trees, positions, strict=True):
            leaves.run_sparse(*grown.parts, search, network, position, tables)

    return run


def _within_trees(predict: Predictor, rules: Rules, batch: int) -> Runner:
    tables, descents = engine.tables_of(rules), np.zeros(2 * batch, leaf_batches.DESCENT)
    planes = np.zeros((batch, PLANES, rules.size, rules.size), np.float32)

    def run(trees: Sequence[SearchTree], positions: Sequence[Position]) -> None:
        for grown, position in zip(trees, positions, strict=True):
            search = *grown.parts, position, tables
            made, rows = leaf_batches.gather_leaves(*search, descents, planes)
            while rows:
                leaf_batches.answer_leaves(*search, descents[:made], *predict(planes[:rows]))
                made, rows = leaf_batches.gather_leaves(*search, descents, planes)

    return run


def _across_trees(predict: Predictor, rules: Rules) -> Runner:
    tables = engine.tables_of(rules)

    def run(trees: Sequence[SearchTree], positions: Sequence[Position]) -> None:
        planes = np.zeros((len(trees), PLANES, rules.size, rules.size), np.float32)
        active = [(*t.parts, p, tables) for t, p in zip(trees, positions, strict=True)]
        while True:
            waiting: list[tuple[Any, Any, Any, Position, Any]] = []
            for search in active:
                if leaves.observe_leaf(*search, planes[len(waiting)]):
                    waiting.append(search)
            if not waiting:
                return
            values, policies = predict(planes[: len(waiting)])
            for search, value, policy in zip(waiting, values.tolist(), policies, strict=True):
                leaves.answer_leaf(*search, policy, value)
            active = waiting

    return run


class Mcts(Agent):
    """PUCT search until the first of its limits. It keeps its tree from move to move.

    A copy, or an unpickled one, has the same settings and seed, and has forgotten that tree.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int = 0,
        *,
        model: Model | None = None,
        evaluator: str = "",
        batch: int = _USUAL_BATCH,
        sims: int | None = None,
        time: float | None = None,
        tactics: int = 1,
        device: str = "auto",
        constants: Mapping[str, float] | None = None,
    ) -> None:
        super().__init__(rules)
        self.seconds = time
        self._model, self._batch, self._tactics = model or evaluator, batch, tactics
        self._sims, self._constants = min(sims or MAX_NODES, MAX_NODES), constants
        self._device = device
        self._build(seed)

    def _build(self, seed: int) -> None:
        rules, model, sims = self.rules, self._model, self._sims
        self._run = make_runner(model, rules, self._device, self._batch)
        draw_value = model.style.draw_value if isinstance(model, Model) else 0.0
        room = _REUSE_ROOM * min(sims, int((self.seconds or 1e9) * _SIMULATIONS_PER_SECOND) + 100)
        self._tree = SearchTree(
            rules, sims, room, seed, 0, self._constants, draw_value, self._tactics
        )
        self._root: tuple[Any, list[int]] | None = None  # the start, and the moves up to the root

    def __getstate__(self) -> tuple[dict[str, Any], int]:
        """An unpickled NumPy record would drop every write, so the records stay behind."""
        kept = {k: v for k, v in vars(self).items() if k not in ("_run", "_tree", "_root")}
        return kept, int(self._tree.state["seed"])

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        vars(self).update(state[0])
        self._build(state[1])

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)  # it builds its own records, and the rest never changes

    @property
    def simulations(self) -> int:
        """How many simulations the last search ran."""
        return int(self._tree.state["done"])

    def choose(self, game: Game) -> Move:
        self._search(game)
        return decode_move(self._tree.best()[0])

    def choose_among(self, game: Game, moves: Collection[Move]) -> Move:
        self._check(game)
        search, position, self._root = self._tree, engine.position_of(game), None
        (root,) = Judge(self.rules, self._model, self._device)([position])
        allowed = np.isin(root.codes, [encode_move(move) for move in moves])
        search.start_among(root.value, root.codes[allowed], root.logits[allowed])
        with interrupt_after(search.state, self.seconds):
            self._run([search], [position])
        return decode_move(search.best()[0])

    def analyse(self, game: Game, count: int = 3) -> list[Candidate]:
        self._search(game)
        return self._candidates(count)

    def expectation(self, game: Game) -> Candidate:
        return self._candidates(1)[0]

    def _candidates(self, count: int) -> list[Candidate]:
        search = self._tree
        search.best()
        first = int(search.nodes[search.state["root"]]["first_edge"])
        found = []
        for edge in (first + np.argsort(-search.ratings()[1], kind="stable")[:count]).tolist():
            line, value = search.line(edge), tree.edge_value(*search.parts, edge)
            visits = int(search.nodes[search.edges[edge]["child"]]["visits"])
            found.append(Candidate(line[0], value, line, visits))
        return found

    def stop(self) -> None:
        self._tree.state["interrupt"] = 1

    def reset(self, seed: int) -> None:
        self._tree.state["seed"] = seed
        self._root = None

    def _search(self, game: Game) -> None:
        self._check(game)
        codes = engine.move_codes(game)
        start, known = self._root or (None, [])
        goes_on = start == game.start and len(known) < len(codes) and codes[: len(known)] == known
        if not (goes_on and self._tree.follow(codes[len(known) :])):
            self._tree.clear()
        self._root = None
        with interrupt_after(self._tree.state, self.seconds):
            self._run([self._tree], [engine.position_of(game)])
        self._root = game.start, codes
