"""The residual family. Its network is in `lines_module`, or without `lines` `residual_module`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agents.networks.family import (
    MAX_BLOCKS,
    MAX_CHANNELS,
    Architecture,
    NetworkSettings,
    Predictor,
    Trained,
)
from agents.networks.planes.family import PlanesFamily
from tafl_env import Rules

if TYPE_CHECKING:
    from agents.networks.planes.module import PlanesNetwork


class ResidualFamily(PlanesFamily):
    name = "residual"
    keeps_shape = True

    def architecture(self, settings: NetworkSettings) -> Architecture:
        switches = {"lines": settings.lines, "folded": settings.lines and settings.folded}
        shape = {"blocks": settings.blocks, "channels": settings.channels}
        return shape | {name: 1 for name, on in switches.items() if on}

    def settings_of(self, architecture: Architecture) -> dict[str, Any]:
        return {"lines": False, "folded": False} | architecture

    def is_intact(self, model: Trained) -> bool:
        """Its tensors are checked when torch loads them."""
        switches = dict(model.architecture)
        return (
            all(type(number) is int for number in switches.values())
            and 0 < switches.pop("blocks") <= MAX_BLOCKS
            and 0 < switches.pop("channels") <= MAX_CHANNELS
            and switches in ({}, {"lines": 1}, {"lines": 1, "folded": 1})
        )

    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PlanesNetwork":
        from agents.networks.planes.lines_module import LinesNetwork
        from agents.networks.planes.residual_module import ResidualNetwork

        shape = variants[0].size, architecture["blocks"], architecture["channels"]
        if "lines" in architecture:
            return LinesNetwork(*shape, folded="folded" in architecture)
        return ResidualNetwork(*shape)

    def predictor(self, model: Trained, rules: Rules, device: str) -> Predictor:
        from agents.networks.planes.running import make_predictor

        shape = rules.size, *sorted(model.architecture.items())
        return make_predictor(self.restore(model, rules), device, shape)
