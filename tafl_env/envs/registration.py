"""Registers `Tafl-v0`, and offers `aec_env`. Each environment is imported on first use."""

from typing import Any

import gymnasium

from tafl_env.envs.common import DEFAULT_VARIANT, Variant

gymnasium.register(
    "Tafl-v0",
    entry_point="tafl_env.envs.single:TaflEnv",
    vector_entry_point="tafl_env.envs.vector:make_vector_env",
)


def aec_env(variant: Variant = DEFAULT_VARIANT, render_mode: str | None = None) -> Any:
    """A PettingZoo `AECEnv` whose agents are "attackers" and "defenders"."""
    # Importing pettingzoo changes SDL's audio driver, which would silence the client.
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from tafl_env.envs.aec import TaflAECEnv

    return OrderEnforcingWrapper(TaflAECEnv(variant, render_mode))
