"""Finding the right model for a variant."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any

from agents.base import AgentError
from agents.models.model import BEST_MODEL, MODEL_FORMAT, Model
from agents.models.tensors import read_tensors
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import differences

SHIPPED = Path(str(resources.files("agents"))) / "shipped"
FROZEN = SHIPPED / "frozen"  # models that never change: the levels' and the ladders'
GENERAL = "general"  # the shipped models that read the rules are named `general-SIZE`


def _headers(paths: Iterable[Path]) -> Iterator[tuple[Path, dict[str, Any]]]:
    for path in sorted(paths):
        with suppress(InputError):
            yield path, read_tensors(path, MODEL_FORMAT, header_only=True)[1]


def _trained_for(rules: Rules, paths: Iterable[Path]) -> list[Path]:
    return [path for path, head in _headers(paths) if head.get("fingerprint") == rules.fingerprint]


def _specialists(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("*.safetensors") if not p.stem.startswith(GENERAL))


def _general(size: int, folder: Path) -> list[Path]:
    """The general model of the nearest board, and of two such the larger."""
    paths = {int(p.stem.rpartition("-")[2]): p for p in folder.glob(f"{GENERAL}-*.safetensors")}
    return [paths[n] for n in sorted(paths, key=lambda n: (abs(n - size), -n))[:1]]


def _none_shipped(wanted: str) -> AgentError:
    names = ", ".join(path.stem for path in _specialists(SHIPPED))
    return AgentError(
        f"no shipped model has {wanted} (there are models for {names}). Train one with"
        " `tafl train VARIANT`, and name it as `trained:model=RUN_FOLDER`"
    )


def _shipped_for(rules: Rules, folder: Path) -> list[Path]:
    return _trained_for(rules, _specialists(folder)) or _general(rules.size, folder)


def shipped_name(rules: Rules) -> str | None:
    """Which model `trained` plays: "general", or the variant that a specialist is named after."""
    for path in _shipped_for(rules, SHIPPED):
        return GENERAL if path.stem.startswith(GENERAL) else path.stem
    return None


def steady_model(rules: Rules) -> str:
    """The source of the levels' model: a frozen specialist, or else a frozen general model."""
    return str(_shipped_for(rules, FROZEN)[0])


def nearest_shipped(rules: Rules) -> str:
    """The source of the specialist for this board and goal whose rules differ least, if any."""
    own = rules.to_dict()
    distances = {
        str(path): len(differences(head["rules"], own))
        for path, head in _headers(_specialists(SHIPPED))
        if head["size"] == rules.size and head["rules"]["goal"] == rules.goal
    }
    return min(distances, key=distances.__getitem__, default="shipped")


def load_source(source: str, rules: Rules) -> Model:
    """The file that `source` names: itself, a run folder, or `shipped` with perhaps `:NAME`."""
    word, _, name = source.partition(":")
    if word.lower() != "shipped":
        return Model.load(source)
    general = name.strip().lower() == GENERAL
    if name and not general:
        rules = Rules.load(name)
    for path in _general(rules.size, SHIPPED) if general else _shipped_for(rules, SHIPPED):
        return Model.load(path)
    raise _none_shipped(f"the rules of {rules.name} as given")


def find_model(source: str, rules: Rules) -> Model:
    """The model that `source` names, ready to play `rules`."""
    return load_source(source, rules).for_rules(rules)


def find_runs(rules: Rules, folder: Path = Path("runs")) -> list[Path]:
    """The run folders in `folder` whose best model was trained for these rules."""
    return [path.parent for path in _trained_for(rules, folder.glob(f"*/{BEST_MODEL}"))]


def spec_for(path: str | os.PathLike[str], network: str | None = None) -> str:
    """The agent spec that plays a model file or a run folder at its best."""
    return f"trained:model={os.fspath(path)}" + (f",network={network}" if network else "")
