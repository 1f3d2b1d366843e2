"""`Tafl-v0`: one board, played from both sides or against an opponent."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from tafl_env.core import Side
from tafl_env.encoding import action_mask, action_to_move, observation
from tafl_env.envs import common
from tafl_env.envs.boards import Boards
from tafl_env.envs.opponents import OpponentSource, make_opponent
from tafl_env.envs.rendering import RENDER_FPS, RENDER_MODES, Renderer
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.rules import Rules

_THE_BOARD = np.zeros(1, np.int64)


class TaflEnv(common.Picklable, gymnasium.Env[NDArray[np.float32], SupportsIndex]):
    """Without an `opponent` the caller moves for both sides, and each reward is the mover's.

    With one, the caller plays `side`, and a step is the caller's move and the reply.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        variant: common.Variant = common.DEFAULT_VARIANT,
        opponent: OpponentSource | None = None,
        side: Side | str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.metadata = dict(self.metadata)  # an older SyncVectorEnv writes its own mode into it
        self.rules = Rules.load(variant)
        self.game = Game(self.rules)
        self.observation_space = common.planes_space(self.rules)
        self.action_space = common.actions_space(self.rules)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._side = common.parse_side(side, self.rules)
        self._opponent = (
            None if opponent is None else make_opponent(opponent, self.rules, 1, alone=True)
        )
        self._callers_turn = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start a game. The options `position` and `turn` are those of `Game`."""
        super().reset(seed=seed)
        self.game = common.new_game(self.rules, options)
        self._callers_turn = False
        self._renderer.follow(self.game)
        if self._opponent:
            opponent_seed, side = common.draw_episode(self.np_random, self._side)
            self._opponent.start(_THE_BOARD, np.array([opponent_seed]))
            if self.game.turn is not side:
                self._reply()
            if self.game.outcome:
                raise InputError(f"the opponent's first move ends the game: {self.game.outcome}")
        self._callers_turn = True
        return observation(self.game), self._info()

    def step(
        self, action: SupportsIndex
    ) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        if not self._callers_turn:
            raise ResetNeeded("no episode is under way: call reset() first")
        mover = self.game.turn
        common.play_action(self.game, action)
        self._callers_turn = False  # and it stays so if the opponent fails
        self._renderer.follow(self.game)
        self._reply()
        outcome = self.game.outcome
        self._callers_turn = outcome is None
        reward = common.reward_for(mover, outcome)
        return observation(self.game), reward, *common.ending_flags(outcome), self._info()

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each legal action. sb3-contrib looks for a method of this name."""
        return action_mask(self.game)

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()
        if self._opponent:
            self._opponent.close()

    def _reply(self) -> None:
        if self._opponent and not self.game.outcome:
            (action,) = self._opponent.choose(Boards.from_games([self.game]), _THE_BOARD)
            self.game.play(action_to_move(action, self.rules))
            self._renderer.follow(self.game)

    def _info(self) -> dict[str, Any]:
        info = {"action_mask": self.action_masks(), **common.describe(self.game)}
        more = self._opponent.describe() if self._opponent else {}
        return info | {key: values[0] for key, values in more.items()}
