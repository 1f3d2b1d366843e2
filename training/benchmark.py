"""`tafl bench`: the speed of each part, on one core unless a figure says otherwise."""

import pickle
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from agents.alphabeta.agent import AlphaBeta
from agents.mcts.agent import Mcts, SearchTree, make_runner
from agents.models import Model, find_model
from agents.networks.base import torch_threads
from tafl_env import Game, Rules, engine
from tafl_env.envs.benchmark import environment_speeds
from training.learning.learner import Learner
from training.learning.replay_buffer import Drawn, ReplayBuffer
from training.runs.recipe import Recipe, default_recipe, make_recipe, read_recipe
from training.runs.train import train
from training.selfplay.games import SelfPlayTask, play_games

# Each figure's key, and what it counts in a second unless it says otherwise.
FIGURES = {
    "perft": "Perft, moves made and unmade",
    "alphabeta_classic": "Alpha-beta nodes, classic evaluation",
    "alphabeta_sparse": "Alpha-beta nodes, sparse network",
    "mcts_sparse": "MCTS simulations, sparse network",
    "mcts_residual": "MCTS simulations, cpu-residual network, 64 games",
    "learner_sparse": "Learner samples, sparse network",
    "learner_sparse_threads": "Learner samples, the same on two threads",
    "learner_residual": "Learner samples, cpu-residual network",
    "env_single": "Environment steps, one board",
    "env_sync_vector": "Environment steps, SyncVectorEnv of 256",
    "env_compiled_vector": "Environment steps, compiled vector of 256",
    "env_vector_random": "Environment steps, the same against random",
    "env_vector_easy": "Environment steps, the same against easy",
    "env_wide_vector": "Environment steps, compiled vector of 2,048",
    "env_states": "States picked, stepped and observed, 2,048",
    "env_state_bytes": "Bytes that a state takes",
    "selfplay": "Self-play positions",
    "bytes_per_game": "Bytes to and from a worker, a game",
    "training_one_worker": "Training positions, one worker",
    "training_all_workers": "Training positions, all workers",
}
_PLIES = (4, 9, 14, 19)  # of one seeded game; the searches start from these positions
_NODES, _SIMULATIONS = 50_000, 10_000
_BATCHED_GAMES, _BATCHED_SIMULATIONS = 64, 8
_STEPS = 12
_PERFT_MOVES = 200_000  # a perft is deepened until it makes at least so many
_TRAINING_SHARE = 10  # a training run lasts this many times as long as another measurement


def _rate(work: Callable[[], float], seconds: float) -> float:
    """`work` returns how much it did. Its first call, which may compile, is not timed."""
    work()
    done, began = 0.0, time.perf_counter()
    while not done or time.perf_counter() - began < seconds:
        done += work()
    return done / (time.perf_counter() - began)


def _positions(rules: Rules) -> list[Game]:
    game, agent = Game(rules), AlphaBeta(rules, nodes=2000)
    games = []
    while not game.outcome and game.ply <= _PLIES[-1]:
        if game.ply in _PLIES:
            games.append(game.copy())
        game.play(agent.choose(game))
    return games or [Game(rules)]


def _perft(rules: Rules) -> Callable[[], float]:
    game = Game(rules)
    depth = next((d for d in range(1, 8) if game.perft(d) >= _PERFT_MOVES), 8)
    moves = sum(game.perft(d) for d in range(1, depth + 1))

    def work() -> float:
        game.perft(depth)
        return moves

    return work


def _search(agent: AlphaBeta | Mcts, games: Sequence[Game]) -> Callable[[], float]:
    def work() -> float:
        done = 0
        for game in games:
            agent.reset(0)
            agent.choose(game)
            done += agent.simulations if isinstance(agent, Mcts) else agent.nodes
        return done

    return work


def _batched_search(rules: Rules, model: Model, games: Sequence[Game]) -> Callable[[], float]:
    run, budget = make_runner(model, rules, "cpu"), _BATCHED_SIMULATIONS
    trees = [SearchTree(rules, budget, budget, seed) for seed in range(_BATCHED_GAMES)]
    positions = [engine.position_of(games[i % len(games)]) for i in range(len(trees))]

    def work() -> float:
        for tree in trees:
            tree.clear()
        run(trees, positions)
        return sum(int(tree.state["done"]) for tree in trees)

    return work


def _learning(
    learner: Learner, recipe: Recipe, samples: Any, steps: int = 1
) -> Callable[[], float]:
    """Several steps at a time have a second thread, as in a run with several workers."""
    random, size = np.random.default_rng(0), recipe.learner.batch_size
    buffer = ReplayBuffer(len(samples))
    buffer.add(samples)

    def draw(step: int) -> tuple[Drawn, np.random.Generator]:
        return buffer.draw(size, 1, random), random

    return lambda: size * len(list(learner.steps(draw, range(steps), 0, threaded=True)))


def _training(rules: Rules, recipe: Recipe, seconds: float, **pool: Any) -> float:
    """The default recipe's last stage, with the learner at work."""
    settings = {"stages": recipe.to_dict()["stages"][-1:], "rating": {"games": 0}}
    settings["network"] = {"start_from": "shipped"}
    with tempfile.TemporaryDirectory() as folder:
        result = train(rules, settings=settings, out=folder, minutes=seconds / 60, **pool)
    if result.interrupted:
        raise KeyboardInterrupt
    return result.positions / (60 * result.minutes)


def measure_speeds(
    rules: Rules, seconds: float, workers: int | None = None, ray_address: str | None = None
) -> Iterator[tuple[str, float]]:
    """Each of `FIGURES` in turn. The sparse network is the shipped one."""
    on_cpu = {"learner": {"device": "cpu"}}
    recipe = make_recipe(read_recipe(default_recipe(rules)), on_cpu)
    deep = make_recipe(read_recipe("cpu-residual"), on_cpu)
    games = _positions(rules)
    with torch_threads(1):
        learner, deep_learner = Learner(rules, recipe, 0), Learner(rules, deep, 0)
        model = find_model("shipped", rules)
        works = {
            "perft": _perft(rules),
            "alphabeta_classic": _search(AlphaBeta(rules, nodes=_NODES), games),
            "alphabeta_sparse": _search(AlphaBeta(rules, model=model, nodes=_NODES), games),
            "mcts_sparse": _search(Mcts(rules, model=model, sims=_SIMULATIONS), games),
            "mcts_residual": _batched_search(rules, deep_learner.model({}), games),
        }
        count = max(1, round(recipe.selfplay.task_positions / rules.size**2))
        stage, settings = recipe.stages[-1], recipe.selfplay
        task = SelfPlayTask(rules, model, stage, settings, 0, range(count), 0.0, "cpu")
        played = play_games(task)
        works["learner_sparse"] = _learning(learner, recipe, played.samples)
        works["learner_sparse_threads"] = _learning(learner, recipe, played.samples, _STEPS)
        works["learner_residual"] = _learning(deep_learner, deep, played.samples)
        for name, work in works.items():
            yield name, _rate(work, seconds)
    for name, speed in environment_speeds(rules, seconds=seconds).items():
        yield f"env_{name}", speed
    yield "selfplay", _rate(lambda: len(play_games(task).samples), seconds)
    # A run sizes its tasks in positions, and each task carries the model.
    tasks_per_game = len(played.samples) / count / settings.task_positions
    yield (
        "bytes_per_game",
        len(pickle.dumps(task)) * tasks_per_game + len(pickle.dumps(played)) / count,
    )
    for name, size in (("training_one_worker", 1), ("training_all_workers", workers)):
        duration = _TRAINING_SHARE * seconds
        yield name, _training(rules, recipe, duration, workers=size, ray_address=ray_address)
