"""Many boards of `Tafl-v0`, stepped by compiled calls. `gymnasium.make_vec` leads here."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tafl_env.core import SIDES, Side
from tafl_env.encoding import action_count, observation_shape
from tafl_env.envs import common
from tafl_env.envs.boards import Boards, Numbers
from tafl_env.envs.opponents import Opponent, OpponentSource, make_opponent, own_copy
from tafl_env.envs.rendering import RENDER_FPS, Renderer
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten
from tafl_env.kernels import state
from tafl_env.rules import Rules
from tafl_env.states.batches import States, checked_actions

MAX_BOARDS = 16384  # against a search, each reserves about 100 kB

_RENDER_MODES = ["ansi", "rgb_array"]  # the others must see every move as it is made
_OPTIONS = (*common.START_OPTIONS, "states", "reset_mask")
_FIXED = ("rules", "render_mode", "observation_space", "action_space")


def _unfinished(states: States, rules: Rules) -> States:
    if states.rules != rules:
        raise InputError(f"the boards play {rules.name}, not {states.rules.name}")
    for row in np.flatnonzero(states.finished).tolist():
        common.unfinished(states.game(row))
    return states


class _Episodes(NamedTuple):
    """What the environment shares with its views, which cannot be pickled if they refer to it."""

    boards: Boards
    sides: Numbers  # the caller's, against an opponent
    steps: Numbers

    def take_over(self, chosen: Numbers, games: Sequence[Game]) -> None:
        """These boards go on from copies of these games, with the caller as the side to move."""
        states = _unfinished(States.from_games(games), self.boards.rules)
        self.boards[chosen], self.sides[chosen], self.steps[chosen] = states, states.turns, 0


class BoardView:
    """One board, with the attributes of `Tafl-v0` that `call` and `get_attr` reach."""

    def __init__(self, env: "TaflVectorEnv", episodes: _Episodes, number: int) -> None:
        self._episodes, self._boards, self._number = episodes, episodes.boards, number
        self.rules, self.render_mode, self.metadata = env.rules, env.render_mode, env.metadata
        self.observation_space = env.single_observation_space
        self.action_space = env.single_action_space
        self._chance: np.random.Generator | None = None
        self._seed: int | None = None

    @property
    def unwrapped(self) -> "BoardView":
        return self

    @property
    def np_random(self) -> np.random.Generator:
        if self._chance is None:
            self._chance, self._seed = seeding.np_random(self._seed)
        return self._chance

    @property
    def game(self) -> Game:
        """A copy of the game. A move made in it changes no board."""
        return self._boards.game(self._number)

    @game.setter
    def game(self, game: Game) -> None:
        self._episodes.take_over(np.array([self._number]), [game])

    def action_masks(self) -> NDArray[np.int8]:
        return self._boards.observe(np.array([self._number]))[1].reshape(-1)

    def render(self) -> Any:
        return Renderer(self.render_mode).render(self.game)

    def reseed(self, seed: int) -> None:
        self._chance, self._seed = None, seed


class TaflVectorEnv(common.Picklable, VectorEnv[Any, Any, Any]):
    """Each board behaves as `Tafl-v0` does, with or without an opponent."""

    _opponent: Opponent | None = None  # Gymnasium 1.1 also closes one whose settings were refused

    def __init__(
        self,
        num_envs: int,
        rules: Rules,
        step_limit: int,
        autoreset_mode: AutoresetMode,
        opponent: OpponentSource | None = None,
        side: Side | str | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.num_envs, self.rules = num_envs, rules
        self.autoreset_mode, self.render_mode = autoreset_mode, render_mode
        self.metadata = {
            "render_modes": _RENDER_MODES,
            "render_fps": RENDER_FPS,
            "autoreset_mode": autoreset_mode,
        }
        self.single_observation_space = common.planes_space(rules)
        self.single_action_space = common.actions_space(rules)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._side = common.parse_side(side, rules)
        if opponent is not None:
            self._opponent = make_opponent(opponent, rules, num_envs, alone=False)
        self._step_limit, self._usual_start = step_limit, States.start(rules, 1)
        self._all = np.arange(num_envs)
        self._episodes = _Episodes(
            Boards.start(rules, num_envs), *np.zeros((2, num_envs), np.int64)
        )
        self._boards, self._sides, self._steps = self._episodes
        self._started = False
        self.envs = [BoardView(self, self._episodes, number) for number in range(num_envs)]

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: Any = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Start every game, or those that the option `reset_mask` marks."""
        if isinstance(options, list | tuple):
            each = [common.checked_options(own) for own in options]
            options = {key: [own.get(key) for own in each] for key in common.START_OPTIONS}
        options = common.checked_options(options, _OPTIONS)
        marked = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if marked.shape != (self.num_envs,) or marked.dtype != bool:
            raise InputError(f"reset_mask is {self.num_envs} booleans, not {shorten(marked)}")
        if not (self._started or marked.all()):
            raise ResetNeeded("the first reset() must start every board")
        chosen = np.flatnonzero(marked)
        start, seeds = self._starts(options, chosen), self._seeds(seed)
        super().reset(seed=seeds[0])
        for board in chosen.tolist():
            if (own := seeds[board]) is not None:
                self.envs[board].reseed(own)
        self._started = False  # and it stays so if the opponent fails
        self._restart(chosen, start)
        self._started = True
        return self._observe()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._require_start()
        boards, actions = self._boards, checked_actions(actions, self.num_envs, self.rules)
        over, self._started = boards.finished, False
        boards.play(self._all, actions)
        rewards = boards.rewards.astype(float)
        if len(replied := self._reply()):
            rewards[replied] -= boards.rewards[replied]
        self._steps += 1
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and over.any():
            self._restart(np.flatnonzero(over), self._usual_start)
        if self._step_limit < state.PLY_LIMIT:
            boards.truncate(self._steps >= self._step_limit)
        ended, truncated, finals = boards.finished, boards.truncated, {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            finals = self._finals(ended)
            self._restart(np.flatnonzero(ended), self._usual_start)
        self._started = True
        observations, infos = self._observe()
        return observations, rewards, ended & ~truncated, truncated, infos | finals

    @property
    def states(self) -> States:
        """A copy of the boards as they stand, to plan from."""
        return States.concatenate([self._boards])

    def action_masks(self) -> NDArray[np.int8]:
        """A row for each board, with 1 for each legal action."""
        self._require_start()
        return self._boards.masks()

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Each board's attribute `name`, called with these arguments if it is a method."""
        found = [getattr(view, name) for view in self.envs]
        return tuple(item(*arguments, **keywords) if callable(item) else item for item in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every board: to one value, or from a list with one for each."""
        values = self._for_each(name, values)
        if name in _FIXED:
            raise InputError(f"{name} cannot change; make a new environment")
        if name == "game":  # all or none
            self._require_start()
            return self._episodes.take_over(self._all, values)
        for view, value in zip(self.envs, values, strict=True):
            setattr(view, name, value)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def close_extras(self, **options: Any) -> None:
        if self._opponent:
            self._opponent.close()

    def _require_start(self) -> None:
        if not self._started:
            raise ResetNeeded("no episode is under way: call reset() first")

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        """A seed for each board. As in Gymnasium, one number gives them it and those after it."""
        if seed is None:
            return [None] * self.num_envs
        seeds = (
            [int(seed) + n for n in range(self.num_envs)] if isinstance(seed, Integral) else seed
        )
        if np.shape(seeds) != (self.num_envs,) or not all(
            each is None or (isinstance(each, Integral) and int(each) >= 0) for each in seeds
        ):
            raise InputError(
                f"seed is a whole number from 0 up, or {self.num_envs} such, not {shorten(seed)}"
            )
        return [None if each is None else int(each) for each in seeds]

    def _for_each(self, name: str, values: Any) -> list[Any]:
        """A list has a value for each board, and anything else is the value of all."""
        if not isinstance(values, list | tuple):
            return [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(f"expected {self.num_envs} values for {name}, got {len(values)}")
        return list(values)

    def _starts(self, options: Mapping[str, Any], chosen: Numbers) -> States:
        """Where the options of `reset` ask these boards to start."""
        given = options.keys() & common.START_OPTIONS
        if (states := options.get("states")) is not None:
            if given or not (isinstance(states, States) and len(states) == self.num_envs):
                raise InputError(f"states is a States of {self.num_envs}, with no position or turn")
            return _unfinished(states[chosen], self.rules)
        if not (given and len(chosen)):
            return self._usual_start
        wanted = {key: options.get(key) for key in common.START_OPTIONS}
        positions, turns = (
            self._for_each(key, value.tolist() if isinstance(value, np.ndarray) else value)
            for key, value in wanted.items()
        )
        games = (Game(self.rules, positions[board], turns[board]) for board in chosen.tolist())
        if not any(isinstance(value, list | tuple | np.ndarray) for value in wanted.values()):
            return _unfinished(States.from_games([next(games)]), self.rules)
        one_by_one = (States.from_games([game]) for game in games)  # a game takes 100 kB
        return _unfinished(States.concatenate(one_by_one), self.rules)

    def _restart(self, chosen: Numbers, start: States) -> None:
        self._boards[chosen] = start
        self._steps[chosen] = 0
        if self._opponent and len(chosen):
            draws = [common.draw_episode(self.envs[b].np_random, self._side) for b in chosen]
            self._sides[chosen] = [SIDES.index(side) for _, side in draws]
            self._opponent.start(chosen, np.array([seed for seed, _ in draws]))
            self._reply()
            for board in chosen[self._boards.finished[chosen]]:
                outcome = self._boards.game(board).outcome
                raise InputError(f"the opponent's first move ends the game: {outcome}")

    def _reply(self) -> Numbers:
        """The opponent moves wherever it is to move. Returns those boards."""
        if not self._opponent:
            return self._all[:0]
        waiting = np.flatnonzero((self._boards.turns != self._sides) & ~self._boards.finished)
        if len(waiting):
            self._boards.play(waiting, self._opponent.choose(self._boards, waiting))
        return waiting

    def _observe(self) -> tuple[NDArray[np.float32], dict[str, Any]]:
        observations, masks = self._boards.observe(self._all)
        return observations, self._infos(masks, np.ones(self.num_envs, bool))

    def _infos(self, masks: NDArray[np.int8], present: NDArray[np.bool_]) -> dict[str, Any]:
        infos: dict[str, Any] = {"action_mask": masks, "turn": self._boards.turns}
        infos |= self._opponent.describe() if self._opponent else {}
        # Gymnasium pairs each entry with one that says which boards have it.
        infos |= {f"_{key}": present.copy() for key in infos}
        if (ended := self._boards.finished).any():
            infos |= {"outcome": self._boards.outcomes, "_outcome": ended}
        return infos

    def _finals(self, ended: NDArray[np.bool_]) -> dict[str, Any]:
        """What Gymnasium keeps of the games that `SAME_STEP` is about to restart."""
        last = np.zeros((self.num_envs, *observation_shape(self.rules)), np.float32)
        masks = np.zeros((self.num_envs, action_count(self.rules)), np.int8)
        last[ended], masks[ended] = self._boards.observe(np.flatnonzero(ended))
        return {
            "final_obs": last,
            "_final_obs": ended.copy(),
            "final_info": self._infos(masks, ended),
            "_final_info": ended.copy(),
        }


class _OneByOne(common.Picklable, SyncVectorEnv):
    """For the render modes that follow every move."""

    def action_masks(self) -> NDArray[np.int8]:
        return np.stack(self.call("action_masks"))


def make_vector_env(
    num_envs: int = 1,
    variant: common.Variant = common.DEFAULT_VARIANT,
    opponent: OpponentSource | None = None,
    side: Side | str | None = None,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    disable_env_checker: bool | None = None,
) -> VectorEnv[Any, Any, Any]:
    """It takes what `gymnasium.make` does. The compiled environment has no checker to disable."""
    rules = Rules.load(variant)
    modes = {mode.value.lower(): mode for mode in AutoresetMode}
    word = str(getattr(autoreset_mode, "value", autoreset_mode)).lower().replace("_", "")
    if (mode := modes.get(word)) is None:
        raise InputError(f"autoreset_mode is an AutoresetMode, not {shorten(autoreset_mode)}")
    limit = state.PLY_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
    if not (isinstance(num_envs, Integral) and 1 <= num_envs <= MAX_BOARDS):
        raise InputError(f"num_envs must be from 1 to {MAX_BOARDS}, not {shorten(num_envs)}")
    if not (isinstance(limit, Integral) and limit >= 1):
        raise InputError(f"max_episode_steps must be 1 or more, not {shorten(limit)}")
    if render_mode is None or render_mode in _RENDER_MODES:
        steps = min(int(limit), state.PLY_LIMIT)
        return TaflVectorEnv(int(num_envs), rules, steps, mode, opponent, side, render_mode)

    def make_one() -> gymnasium.Env[Any, Any]:
        return gymnasium.make(
            "Tafl-v0",
            max_episode_steps,
            disable_env_checker,
            variant=rules,
            opponent=own_copy(opponent),
            side=side,
            render_mode=render_mode,
        )

    return _OneByOne([make_one] * num_envs, autoreset_mode=mode)
