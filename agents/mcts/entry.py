"""MCTS as the registry holds it: its options, its self-play and its batched form."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.alphabeta.agent import AlphaBeta
from agents.alphabeta.entry import AlphaBetaSearch
from agents.mcts.agent import MAX_BATCH, MAX_NODES, VERSION, Mcts, SearchTree, make_runner
from agents.mcts.kernels.batched import advance_games
from agents.mcts.kernels.selfplay import play_by_tree
from agents.mcts.kernels.tree import back_up
from agents.networks.families import family_of
from agents.networks.family import Predictor
from agents.networks.samples import SAMPLE
from agents.search.base import Player, Search, SelfPlay, Table, seed_of
from agents.search.constants import CONSTANTS, constants_for
from agents.search.kind import DEVICE, EVALUATOR, MODEL, Numbers, Options, Replies, seconds, whole
from tafl_env import Rules, engine
from tafl_env.kernels.batch import move_seed
from tafl_env.kernels.encoding import PLANES, action_of
from tafl_env.kernels.state import ONGOING, POSITION

_CAPTURE_LOGITS = 100  # more than any prior or noise


def _new_tree(play: SelfPlay) -> SearchTree:
    stage, settings = play.stage, play.settings
    constants = {key: getattr(settings, key) for key in ("leaf_plies", "leaf_margin", "centring")}
    budget, draw = stage.budget, play.model.style.draw_value if play.model else 0.0
    tree = SearchTree(play.rules, budget, budget, 0, settings.considered, constants, draw)
    tree.state["value_scale"], tree.state["cheap_share"] = settings.value_scale, stage.cheap_share
    tree.state["flattening"] = 1 - 1 / settings.root_temperature
    tree.state["blurring"] = 1 - 1 / settings.sampling_temperature
    tree.state["capture_logits"] = _CAPTURE_LOGITS * settings.captures_first
    tree.state["budgets"] = stage.cheap_budget, budget
    return tree


def _going_on(tables: Sequence[Table], until: int) -> list[Table]:
    return [t for t in tables if t.position["ending"] == ONGOING and t.position["ply"] < until]


def _play_in_turn(tree: SearchTree, leaves: AlphaBeta, tables: Sequence[Table], until: int) -> None:
    """One game at a time, so that the sparse network stays in the cache."""
    for table in _going_on(tables, until):
        tree.state["seed"] = seed_of(table)
        tree.clear()
        game = table.position, engine.tables_of(leaves.rules), table.samples[:until]
        play_by_tree(*tree.parts, *leaves.parts[:2], *game)


def _play_together(play: SelfPlay, predict: Predictor, tables: Sequence[Table], until: int) -> None:
    """A network outside the kernels evaluates a leaf of every game in one batch."""
    tables = _going_on(tables, until)
    count, size, tree = len(tables), play.rules.size, _new_tree(play)
    trees, nodes, edges = (np.zeros((count, *part.shape), part.dtype) for part in tree.parts)
    positions, samples = np.zeros(count, POSITION), np.zeros((count, until), SAMPLE)
    trees[:] = tree.state
    for index, table in enumerate(tables):
        trees["seed"][index], positions[index] = seed_of(table), table.position
        samples[index] = table.samples[:until]
    games, active = (trees, nodes, edges, positions, samples), np.arange(count)
    planes, rules = np.zeros((count, PLANES, size, size), np.float32), engine.tables_of(play.rules)
    answers, first = (
        (np.zeros(0, np.float32), np.zeros((0, 0), np.float32)),
        positions["ply"].copy(),
    )
    while left := advance_games(games, rules, active, *answers, planes):
        active = active[:left]
        few = left <= count * play.settings.straggler_share
        if few and (positions["ply"] - trees["depth"] > first)[active].all():  # each has moved
            break
        answers = predict(planes[:left])
    for index in active[:left].tolist():  # each stands at a leaf of its search
        back_up(trees[index], nodes[index], edges[index], positions[index], rules, 0.0)
    for index, table in enumerate(tables):
        table.position, table.samples[:until] = positions[index], samples[index]


class TreeSearch(Search):
    version = VERSION
    constants = CONSTANTS["mcts"]
    budget, usual_budget = "sims", 200
    limits = ("sims", "time")
    stage_fields = ("cheap_share",)

    def __init__(self) -> None:
        limits = {"sims": whole(MAX_NODES), "time": seconds}
        manner = {"batch": whole(MAX_BATCH), "tactics": whole(1, lowest=0)}
        super().__init__("mcts", Mcts, MODEL | EVALUATOR | DEVICE | limits | manner)

    def depends_on(self, options: Options) -> dict[str, Any]:
        """Alpha-beta's quiescence scores the leaves of a network that it can run."""
        model, leaves = options.get("model"), AlphaBetaSearch()
        if not (model and options.get("tactics", 1) and leaves.runs(family_of(model.family))):
            return {}
        return {"leaves": {"version": leaves.version, "constants": constants_for(leaves.name)}}

    def replies(self, rules: Rules, options: Options, boards: int) -> Replies | None:
        if options.keys() & {"time", "batch"}:
            return None
        model, sims = options.get("model"), options["sims"]
        manner = options.get("constants"), model.style.draw_value if model else 0.0
        trees = [
            SearchTree(rules, sims, sims, 0, 0, *manner, options.get("tactics", 1))
            for _ in range(boards)
        ]
        run = make_runner(model or options["evaluator"], rules, options.get("device", "auto"))

        def reply(positions: NDArray[Any], chosen: Numbers, seeds: Numbers) -> Numbers:
            asked, used = [positions[board] for board in chosen], trees[: len(chosen)]
            for tree, position, seed in zip(used, asked, seeds[chosen], strict=True):
                tree.state["seed"] = move_seed(seed, position)
                tree.clear()
            run(used, asked)
            return np.array([action_of(tree.best()[0], rules.size) for tree in used])

        return reply

    def check_stage(self, stage: Any) -> None:
        if stage.budget < 2:
            raise ValueError("MCTS needs a budget of at least 2")
        if stage.cheap_share and stage.cheap_budget > stage.budget:
            raise ValueError("cheap_share is for MCTS, with a cheap_budget no more than the budget")

    def self_player(self, play: SelfPlay) -> Player:
        predict, model = play.predict, play.model
        if model and not predict:
            predict = family_of(model.family).predictor(model, play.rules, play.device)
        if predict:
            return partial(_play_together, play, predict)
        return partial(_play_in_turn, _new_tree(play), AlphaBeta(play.rules, model=model, depth=1))
