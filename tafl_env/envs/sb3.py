"""The vector environment as Stable-Baselines3 wants it. Importing this imports that, and torch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from tafl_env.encoding import OutcomeCode
from tafl_env.envs.vector import make_vector_env
from tafl_env.errors import InputError


class TaflVecEnv(VecEnv):  # type: ignore[misc, unused-ignore]
    def __init__(self, env: Any) -> None:
        self.env = env
        self._actions: Any = None
        self._masks: Any = None  # as of the last step, so that asking for them costs nothing
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def reset(self) -> Any:
        observations, infos = self.env.reset(seed=self._seeds, options=self._options)
        self._reset_seeds()
        self._reset_options()
        self._masks = infos["action_mask"]
        self.reset_infos = _by_board(infos)
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, infos = self.env.step(self._actions)
        self._masks = infos["action_mask"]
        rows, done = _by_board(infos), terminated | truncated
        for board in np.flatnonzero(done).tolist():
            self.reset_infos[board] = rows[board]
            rows[board] = _of_board(infos["final_info"], board) | {
                "outcome": OutcomeCode(infos["final_info"]["outcome"][board]),
                "terminal_observation": infos["final_obs"][board].copy(),
                "TimeLimit.truncated": bool(truncated[board] and not terminated[board]),
            }
        return observations, rewards.astype(np.float32), done, rows

    def env_method(self, name: str, *arguments: Any, indices: Any = None, **keywords: Any) -> Any:
        if name == "action_masks" and self._masks is not None:
            return [self._masks[board] for board in self._get_indices(indices)]
        return [method(*arguments, **keywords) for method in self.get_attr(name, indices)]

    def get_attr(self, name: str, indices: Any = None) -> list[Any]:
        views = (self.env.envs[board] for board in self._get_indices(indices))
        return [getattr(view.unwrapped, name) for view in views]

    def set_attr(self, name: str, value: Any, indices: Any = None) -> None:
        for board in self._get_indices(indices):
            setattr(self.env.envs[board].unwrapped, name, value)
        self._masks = None  # a board may have a new game

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return list(self.env.render())

    def close(self) -> None:
        self.env.close()


_PER_BOARD = ("action_mask", "turn", "opponent")


def _of_board(infos: dict[str, Any], board: int) -> dict[str, Any]:
    return {k: infos[k][board] for k in _PER_BOARD if k in infos and infos[f"_{k}"][board]}


def _by_board(infos: dict[str, Any]) -> list[dict[str, Any]]:
    keys = [key for key in _PER_BOARD if key in infos]
    return [dict(zip(keys, row, strict=True)) for row in zip(*map(infos.get, keys), strict=True)]


def make_sb3_env(num_envs: int, **settings: Any) -> VecEnv:
    """`VecMonitor` gives SB3's logs and `evaluate_policy` the episodes' rewards and lengths."""
    if "autoreset_mode" in settings:
        raise InputError("Stable-Baselines3 restarts a board at once; leave autoreset_mode out")
    env = make_vector_env(num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
    return VecMonitor(TaflVecEnv(env))
