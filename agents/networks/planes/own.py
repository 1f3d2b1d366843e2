"""The family of a user's own network, `python:MODULE:FACTORY`."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agents.base import AgentError
from agents.factories import split_target
from agents.networks.family import (
    Architecture,
    Arrays,
    NetworkSettings,
    Predictor,
    Trained,
    check_board,
)
from agents.networks.planes.family import PlanesFamily
from tafl_env import Rules
from tafl_env.inputs.settings import shorten

if TYPE_CHECKING:
    from agents.networks.planes.module import PlanesNetwork

OWN = "python"


class OwnFamily(PlanesFamily):
    """A file says only "python". Its model cannot run until a spec or a recipe names the code."""

    def __init__(self, target: str | None = None, prefix: str = f"{OWN}:") -> None:
        self.target = None if target is None else ":".join(split_target(target, prefix))
        self.name = f"{OWN}:{self.target}" if self.target else OWN

    @property
    def stored_name(self) -> str:
        return OWN

    def architecture(self, settings: NetworkSettings) -> Architecture:
        return dict(settings.arguments)

    def settings_of(self, architecture: Architecture) -> dict[str, Any]:
        return {"arguments": architecture}

    def is_intact(self, model: Trained) -> bool:
        return all(name.isidentifier() for name in model.architecture)

    def compact(self, weights: Arrays) -> Arrays:
        """A user's numbers may not fit float16."""
        return weights

    def name_with(self, model: Trained, network: str | None) -> str:
        if network is not None or self.target:
            return self.name if network is None else OwnFamily(network, "network=").name
        try:
            said = model.provenance["recipe"]["network"]["family"].partition(":")[2]
            hint = f" It says that it was trained with {shorten(said)}."
        except (KeyError, TypeError, AttributeError):
            hint = ""
        raise AgentError(
            f"the model is of a user's own network, and a model file never imports code.{hint} Name"
            " the network: mcts:model=MODEL,network=MODULE:FACTORY, or --network for tafl export"
        )

    def check(self, rules: Rules, model: Trained) -> None:
        self.restore(model, rules)

    def check_settings(self, rules: Rules, settings: NetworkSettings) -> None:
        self.module([rules], self.architecture(settings))

    def module(self, variants: Sequence[Rules], architecture: Architecture) -> "PlanesNetwork":
        if self.target is None:
            raise AgentError(f'name your own network as network.family = "{OWN}:MODULE:FACTORY"')
        from agents.networks.planes.own_module import build

        return build(self.target, variants[0], architecture)

    def predictor(self, model: Trained, rules: Rules, device: str) -> Predictor:
        from agents.networks.planes.running import plain_predictor

        return plain_predictor(self.restore(model, rules), device)

    def adopt(self, model: Trained, rules: Rules, architecture: Architecture) -> Arrays:
        check_board(model, rules)
        if model.family == OWN:  # other arguments will do, if the tensors fit
            model = dataclasses.replace(model, family=self.name, architecture=architecture)
            self.check(rules, model)
        return super().adopt(model, rules, architecture)
