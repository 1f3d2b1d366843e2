"""`save_model`: weights that were trained elsewhere, as a model file."""

import copy
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from agents.models import Model, Style
from agents.networks.family import NetworkSettings
from agents.networks.planes.own import OWN
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import validate
from training.arena.versions import versions

if TYPE_CHECKING:
    from torch import nn


def save_model(
    network: "nn.Module",
    rules: Rules | str,
    path: str | os.PathLike[str],
    *,
    arguments: Mapping[str, Any] | None = None,
    draw_value: float = 0.0,
) -> None:
    """Write a module as a model file, which `network=MODULE:FACTORY` plays and a run starts from.

    `arguments` are those that the factory needs, besides the rules, to build the module again.
    """
    from torch import nn

    from agents.networks.planes.own_module import checked

    if not isinstance(network, nn.Module):
        raise InputError(
            f"save_model takes a torch.nn.Module, and not a {type(network).__name__}. Load a"
            " state_dict into its module first, with load_state_dict"
        )
    rules, style = Rules.load(rules), validate(Style, {"draw_value": draw_value})
    shape = validate(NetworkSettings, {"arguments": dict(arguments or {})}).arguments
    outputs = [v for m in network.modules() for v in vars(m).values() if getattr(v, "grad_fn", 0)]
    twin = copy.deepcopy(network, dict.fromkeys(map(id, outputs)))  # torch cannot copy an output
    weights = checked(twin, rules, "the module").export_weights()
    about = rules.size, rules.fingerprint, rules.to_dict(), "mcts"
    made = {"imported": type(network).__name__, "versions": versions()}
    Model(OWN, shape, *about, weights, made, style).save(os.path.expanduser(path))
