"""What decides a network's play, as plain data. Stored results are filed under it."""

from dataclasses import asdict
from typing import Any

from agents.factories import data_of, load_code
from agents.models.model import Model
from agents.models.tensors import checksum
from agents.networks.families import family_of


def code_identity(target: str, with_data: bool = True) -> dict[str, Any]:
    """Of `MODULE:FACTORY`: its file, and the user's modules that it imports, however deep.

    `with_data` adds the weights and settings that they name, which a network does not need, since
    its model holds them. It imports the module, and again if its files were edited.
    """
    code = {"target": target, "source": load_code(target)}
    return code | {"data": data_of(target)} if with_data else code


def model_identity(model: Model, code: dict[str, Any] | None = None) -> dict[str, Any]:
    """Of its weights, shape and style. Its file's name is no part.

    A user's own network adds its `code`, which is read now unless it is given.
    """
    identity = {
        "model": checksum(model.weights),
        "family": model.family,
        "architecture": model.architecture,
        "style": asdict(model.style),
    }
    if target := family_of(model.family).target:
        identity["code"] = code or code_identity(target, with_data=False)
    return identity
