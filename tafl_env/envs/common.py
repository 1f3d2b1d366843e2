"""What every environment means by a space, a start, an action and a reward."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, SupportsIndex, TypeAlias

import cloudpickle
import numpy as np
from gymnasium import spaces

from tafl_env import engine
from tafl_env.core import SIDES, Outcome, Reason, Side
from tafl_env.encoding import OutcomeCode, SideCode, action_count, action_to_move, observation_shape
from tafl_env.envs.opponents import SEEDS
from tafl_env.errors import IllegalMoveError, InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten, suggestion
from tafl_env.rules import Rules

Variant: TypeAlias = str | PathLike[str] | Rules

DEFAULT_VARIANT = "hnefatafl"
START_OPTIONS = ("position", "turn")


class Picklable:
    """Pickles an environment with any opponent, a lambda too, which its `spec` holds as well."""

    def __getstate__(self) -> bytes:
        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, saved: bytes) -> None:
        vars(self).update(cloudpickle.loads(saved))


def planes_space(rules: Rules) -> spaces.Space[Any]:
    return spaces.Box(0, 1, observation_shape(rules), np.float32)


def actions_space(rules: Rules) -> "spaces.Discrete[np.int64]":
    return spaces.Discrete(action_count(rules))


def parse_side(side: Side | str | None, rules: Rules) -> Side | None:
    """The caller's side, or None for one drawn afresh in each episode."""
    if side is None:
        return rules.first
    if str(side).strip().lower() == "random":
        return None
    try:
        return Side(side)
    except InputError:
        raise InputError(
            f"side is 'attackers', 'defenders' or 'random', not {shorten(side)}"
        ) from None


def draw_episode(chance: np.random.Generator, side: Side | None) -> tuple[int, Side]:
    """The opponent's seed for an episode, and the caller's side."""
    return int(chance.integers(SEEDS)), side or SIDES[chance.integers(len(SIDES))]


def checked_options(options: Any, known: tuple[str, ...] = START_OPTIONS) -> Mapping[str, Any]:
    if not isinstance(options, Mapping | None):
        raise InputError(f"the options of reset are a dict, not {shorten(options)}")
    for key in (key for key in options or () if key not in known):
        raise InputError(f"reset has no option {shorten(key)}; {suggestion(str(key), known)}")
    return options or {}


def unfinished(game: Game) -> Game:
    if game.outcome:
        raise InputError(f"an episode cannot start from a finished game: {game.outcome}")
    return game


def new_game(rules: Rules, options: Mapping[str, Any] | None) -> Game:
    """The game that the options of `reset` ask for."""
    return unfinished(Game(rules, **checked_options(options)))


def play_action(game: Game, action: SupportsIndex) -> None:
    """Make the action's move in an unfinished game. An illegal one forfeits the game."""
    try:
        game.play(action_to_move(action, game.rules))
    except IllegalMoveError:
        engine.declare(game, Outcome(game.turn.opponent, Reason.FORFEIT))


def reward_for(side: Side, outcome: Outcome | None) -> float:
    if outcome is None or outcome.winner is None:
        return 0.0
    return 1.0 if outcome.winner is side else -1.0


def ending_flags(outcome: Outcome | None) -> tuple[bool, bool]:
    """Whether the episode is terminated, and whether it is truncated."""
    return (False, False) if outcome is None else (not outcome.truncated, outcome.truncated)


def describe(game: Game) -> dict[str, Any]:
    """The entries of `info` other than the mask."""
    info: dict[str, Any] = {"turn": SideCode(SIDES.index(game.turn))}
    return info | {"outcome": OutcomeCode.of(game.outcome)} if game.outcome else info
