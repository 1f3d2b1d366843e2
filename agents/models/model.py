"""A trained network, and its file."""

import dataclasses
import os
import warnings
from pathlib import Path

import numpy as np

from agents.base import AgentError
from agents.models.tensors import read_tensors, write_tensors
from agents.networks.families import family_of
from agents.networks.family import Style, Trained, check_board
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import validate

MODEL_FORMAT = 4
BEST_MODEL = "best.safetensors"


class Model(Trained):
    def save(self, path: str | os.PathLike[str]) -> None:
        header = {key: value for key, value in vars(self).items() if key != "weights"}
        header |= {"format": MODEL_FORMAT, "style": dataclasses.asdict(self.style)}
        header["family"] = family_of(self.family).stored_name
        write_tensors(path, self.weights, header)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a model file, or a run folder's best model."""
        path = Path(os.path.expanduser(path))
        if os.path.isdir(path):
            path /= BEST_MODEL
        weights, header = read_tensors(path, MODEL_FORMAT)
        try:
            style = validate(Style, header.pop("style", {}))
            model = cls(weights=weights, style=style, **header)
            intact = model._is_intact()
        except (TypeError, KeyError, AttributeError, InputError):
            intact = False
        if not intact:
            raise AgentError(f"{path} is damaged or no model: its contents do not fit together")
        return model

    def for_rules(self, rules: Rules) -> "Model":
        """Itself, unless it reads the rules: then what it makes of these."""
        family = family_of(self.family)
        if family.specialises_to is None:
            return self
        return dataclasses.replace(
            self,
            family=family.specialises_to,
            size=rules.size,
            fingerprint=rules.fingerprint,
            rules=rules.to_dict(),
            weights=family.specialise(self, rules),
        )

    def with_network(self, network: str | None) -> "Model":
        """Ready to run. A model of a user's own network needs that network's `MODULE:FACTORY`."""
        name = family_of(self.family).name_with(self, network)
        return self if name == self.family else dataclasses.replace(self, family=name)

    def check_rules(self, rules: Rules) -> None:
        """Refuse another board, and warn of other rules on the same one."""
        check_board(self, rules)
        if self.fingerprint != rules.fingerprint:
            name = self.rules.get("name")
            message = f"the model was trained for other rules ({name}), and may play these badly"
            warnings.warn(message, stacklevel=2)

    def _is_intact(self) -> bool:
        numbers = [self.size, *([] if self.family == "python" else self.architecture.values())]
        if not all(type(number) is int for number in numbers) or "layout" not in self.rules:
            return False
        family = family_of(self.family)
        finite = all(np.isfinite(tensor).all() for tensor in self.weights.values())
        known = self.family == family.stored_name and isinstance(self.search, str)
        return known and finite and family.is_intact(self)
