"""The PettingZoo view of the game. Importing it imports pettingzoo."""

from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from tafl_env.core import Side
from tafl_env.encoding import action_count, action_mask, observation
from tafl_env.envs import common
from tafl_env.envs.rendering import RENDER_FPS, RENDER_MODES, Renderer
from tafl_env.game import Game
from tafl_env.rules import Rules


class TaflAECEnv(AECEnv):
    """The agents are "attackers" and "defenders", and both see the same planes."""

    metadata = {  # noqa: RUF012
        "name": "tafl_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }

    def __init__(self, variant: common.Variant, render_mode: str | None) -> None:
        super().__init__()
        self.rules = rules = Rules.load(variant)
        self.game = Game(rules)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.possible_agents = [rules.first.value, rules.first.opponent.value]
        self.state_space = common.planes_space(rules)
        self.action_spaces = {agent: common.actions_space(rules) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=common.planes_space(rules),
                action_mask=spaces.Box(0, 1, (action_count(rules),), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game, with the options of `Tafl-v0`. Nothing in it is left to chance."""
        # PettingZoo's own `api_test` demands that this option be taken.
        self.game = common.new_game(self.rules, None if options == {"options": 1} else options)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._publish()

    def step(self, action: SupportsIndex | None) -> None:
        if self.game.outcome:
            self._was_dead_step(action)
            return
        common.play_action(self.game, action)  # type: ignore[arg-type]
        self._publish()
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, Any]:
        mask = action_mask(self.game)
        if Side(agent) is not self.game.turn and not self.game.outcome:
            mask[:] = 0
        return {"observation": self.state(), "action_mask": mask}

    def state(self) -> Any:
        return observation(self.game)

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()

    def _publish(self) -> None:
        outcome = self.game.outcome
        terminated, truncated = common.ending_flags(outcome)
        self.agent_selection = self.game.turn.value
        self.rewards = {agent: common.reward_for(Side(agent), outcome) for agent in self.agents}
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {agent: common.describe(self.game) for agent in self.agents}
        self._renderer.follow(self.game)
