"""How fast the environments step."""

import time
import tracemalloc
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from tafl_env.kernels.history import NODE
from tafl_env.rules import Rules
from tafl_env.states import States

_WIDE = 2048


def random_actions(masks: Any, chance: np.random.Generator) -> Any:
    """A uniform choice among the legal actions of each row, or 0 where there is none."""
    boards, actions = np.divmod(np.flatnonzero(masks != 0), masks.shape[1])
    counts = np.bincount(boards, minlength=len(masks))
    picks = counts.cumsum() - counts + (chance.random(len(masks)) * counts).astype(int)
    return np.where(counts > 0, np.append(actions, 0)[picks], 0)


def _speed(env: Any, seconds: float) -> float:
    """Steps a second of CPU time, over about `seconds` in all. Only `step` and `reset` count."""
    single = isinstance(env, gymnasium.Env)
    chance = np.random.default_rng(0)

    def timed_step(info: dict[str, Any]) -> tuple[dict[str, Any], float]:
        actions = random_actions(np.atleast_2d(info["action_mask"]), chance)
        start = time.process_time()
        info = env.step(actions[0] if single else actions)[-1]
        if single and "outcome" in info:
            info = env.reset()[-1]
        return info, time.process_time() - start

    with closing(env):
        info, _ = timed_step(env.reset(seed=0)[-1])  # loads or compiles the kernels
        times: list[float] = []
        deadline = time.perf_counter() + seconds
        while not any(times) or time.perf_counter() < deadline:
            info, spent = timed_step(info)
            times.append(spent)
    return len(times) * (1 if single else env.num_envs) / sum(times)


def states_speed(rules: Rules, count: int, seconds: float) -> float:
    """States a second of CPU time that are picked at random, stepped, observed and masked."""
    chance, states = np.random.default_rng(0), States.start(rules, count)
    first, masks = states[0], states.masks()
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not any(times[1:]) or time.perf_counter() < deadline:  # the first may compile
        picks = chance.permutation(count)
        actions = random_actions(masks, chance)[picks]
        start = time.process_time()
        states = states[picks].step(actions)
        states[states.finished] = first
        _, masks = states.observations(), states.masks()
        times.append(time.process_time() - start)
    return count * len(times[1:]) / sum(times[1:])


def state_bytes(rules: Rules, count: int) -> float:
    """The memory that each new state takes, with its own last ply but no history that it shares."""
    first = States.start(rules, 1)
    actions = random_actions(first.masks().repeat(count, axis=0), np.random.default_rng(0))
    first[np.zeros(count, int)].step(actions)  # so that neither kernels nor the forest grow below
    tracemalloc.start()
    children = first[np.zeros(count, int)].step(actions)
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    return size / len(children) + NODE.itemsize


def environment_speeds(rules: Rules, boards: int = 256, seconds: float = 1.0) -> dict[str, float]:
    """Board steps a second under random legal actions, each measured for about `seconds`.

    The keys are `single`, `sync_vector` (Gymnasium's `SyncVectorEnv`), `compiled_vector`, and the
    same against an opponent, where a step is two moves: `vector_random` and `vector_easy`.
    `states` is for a `States` of 2,048, and `wide_vector` for as many compiled boards.
    `state_bytes` is no speed: see the function of that name.
    """
    compiled = partial(gymnasium.make_vec, "Tafl-v0", boards, variant=rules)
    return {
        "single": _speed(gymnasium.make("Tafl-v0", variant=rules), seconds),
        "sync_vector": _speed(
            gymnasium.make_vec("Tafl-v0", boards, "sync", variant=rules), seconds
        ),
        "compiled_vector": _speed(compiled(), seconds),
        "vector_random": _speed(compiled(opponent="random", side="random"), seconds),
        "vector_easy": _speed(compiled(opponent="easy", side="random"), seconds),
        "wide_vector": _speed(gymnasium.make_vec("Tafl-v0", _WIDE, variant=rules), seconds),
        "states": states_speed(rules, _WIDE, seconds),
        "state_bytes": state_bytes(rules, _WIDE),
    }
