"""Which run a call means: its recipe, the model that it starts from, and its folder."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeAlias

from agents.models import Model, load_source
from agents.models.identity import model_identity
from agents.networks.families import family_of
from agents.networks.family import NetworkSettings
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import merge, shorten
from tafl_env.rules.symmetry import is_lopsided
from training.runs.folder import Origin, RunFolder, folder_name
from training.runs.recipe import Recipe, default_recipe, make_recipe, read_recipe

_LONGEST_LABEL = 40
_SHAPE = vars(NetworkSettings()).keys() - {"family", "start_from"}

Config: TypeAlias = str | os.PathLike[str] | None


class AnotherRunError(InputError):
    """The folder's network was made in another way than the call asks for."""


@dataclass(frozen=True)
class Settled:
    folder: RunFolder
    recipe: Recipe
    origin: Origin
    parent: Model | None  # the model to start from, unless the run has begun


def mark(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:20]


def model_mark(source: str, rules: Rules) -> str:
    return mark(model_identity(load_source(source, rules)))


def _trained_with(model: Model, table: str) -> dict[str, Any]:
    """A table of the recipe that the model says made it."""
    try:
        return dict(model.provenance["recipe"][table])
    except (KeyError, TypeError, ValueError):
        return {}


def _inheritance(model: Model, recipe: Recipe) -> dict[str, Any]:
    """What a run takes over from the model that it starts from: its shape and its objective."""
    style = vars(model.style)
    if recipe.learner.learned_bonus:  # the parent's may hold one, and this run adds its own
        style = style | _trained_with(model, "style")
    selfplay = {k: v for k, v in _trained_with(model, "selfplay").items() if k == "discount"}
    shape = family_of(model.family).settings_of(model.architecture)
    return {"network": shape, "style": style, "selfplay": selfplay}


def _texts(settings: Any) -> Iterator[Any]:
    if isinstance(settings, Mapping | list | tuple):
        for part in settings.values() if isinstance(settings, Mapping) else settings:
            yield from _texts(part)
    else:
        yield settings


@dataclass(frozen=True)
class Request:
    """What a call asks for. Without a `config`, a folder that holds a run keeps its own."""

    rules: Rules
    config: Config
    settings: Mapping[str, Any]

    def settle(self, out: str | os.PathLike[str] | None, seed: int) -> Settled:
        """Without `out`: the default folder that holds this run, or else one that holds none."""
        if out:
            return self._in(RunFolder(Path(os.path.expanduser(out))))
        plain = Path("runs", f"{folder_name(self.rules.name)}-{seed}")
        start = self._recipe(self._source, {}).network.start_from
        label = f"{self._name}-from-{Path(start).stem}" if start else self._name
        name = f"{plain}-{folder_name(label)[:_LONGEST_LABEL]}"
        others = (Path(name + (f"-{n}" if n > 1 else "")) for n in count(1))
        taken = list(takewhile(os.path.exists, others))
        for folder in map(RunFolder, (plain, *taken)):
            if folder.origin():
                with suppress(AnotherRunError):
                    return self._in(folder)
        free = Path(name + (f"-{len(taken) + 1}" if taken else ""))
        return self._in(RunFolder(free if RunFolder(plain).origin() else plain))

    def begin(self) -> tuple[Recipe, Origin, Model | None]:
        """A new run's recipe and origin, and the model that it starts from."""
        recipe = self._recipe(self._source, {})
        if not (source := recipe.network.start_from):
            return recipe, Origin(self._name), None
        parent = self._parent(recipe)
        inherited = _inheritance(parent, recipe)
        origin = Origin(self._name, source, model_mark(source, self.rules), inherited)
        return self._recipe(self._source, inherited), origin, parent

    @property
    def _source(self) -> str | os.PathLike[str]:
        return self.config or default_recipe(self.rules)

    @property
    def _name(self) -> str:
        return Path(self._source).stem.lower()

    def _parent(self, recipe: Recipe) -> Model:
        model = load_source(recipe.network.start_from, self.rules)
        same = model.family == family_of(recipe.network.family).name
        return model if same else model.for_rules(self.rules)

    def _recipe(self, source: str | os.PathLike[str], inherited: Mapping[str, Any]) -> Recipe:
        """The parent's objective holds where the recipe is silent, and its shape at a default.

        `inherited` may come from a folder, so nothing that could name code is taken from it.
        """
        objective = {key: inherited.get(key, {}) for key in ("style", "selfplay")}
        data = merge(objective, read_recipe(source))
        asked, usual = make_recipe(data, self.settings).network, vars(NetworkSettings())
        shape = {k: v for k, v in inherited.get("network", {}).items() if k in _SHAPE}
        if is_lopsided(self.rules):
            data = merge(data, {"network": {"folded": False}})
            shape.pop("folded", None)
        if family_of(asked.family).keeps_shape:
            return make_recipe(merge(data, {"network": shape}), self.settings)
        shape = {key: value for key, value in shape.items() if vars(asked)[key] == usual[key]}
        return make_recipe(data, merge(self.settings, {"network": shape}))

    def _in(self, folder: RunFolder) -> Settled:
        if not (origin := folder.origin()):
            return Settled(folder, *self.begin())
        data = read_recipe(folder.config)
        stored, recipe = make_recipe(data), None
        if self.config and read_recipe(self.config) != data:
            recipe = self._recipe(self.config, origin.inherited)
            if origin.recipe not in ("", self._name) and recipe != stored:
                self._refuse(folder, f"recipe: {origin.recipe} -> {self._name}")
        recipe = recipe or make_recipe(data, self.settings)
        self._check_start(folder, origin, recipe.network.start_from)
        taught = stored.helpers(before=folder.progress().positions)
        for helper in sorted(taught - recipe.helpers()):
            self._refuse(folder, f"it has learned from {helper}, which this recipe lacks")
        if not self.config:
            self._check_code(folder, recipe)
        waits = recipe.network.start_from and not folder.checkpoint.exists()
        return Settled(folder, recipe, origin, self._parent(recipe) if waits else None)

    def _check_start(self, folder: RunFolder, origin: Origin, source: str) -> None:
        """A model that the call names must be the same one, unless its file has since gone."""
        same, named = source == origin.start_from, self.config or source in _texts(self.settings)
        if source and origin.start_mark and (named or not folder.checkpoint.exists()):
            with suppress(*[InputError] * same):
                same = model_mark(source, self.rules) == origin.start_mark
        if not same:
            now = "other weights" if source == origin.start_from else source or "nothing"
            self._refuse(folder, f"network.start_from: {origin.start_from or 'nothing'} -> {now}")

    def _check_code(self, folder: RunFolder, recipe: Recipe) -> None:
        for code in sorted(recipe.code - set(map(str, _texts(self.settings)))):
            raise InputError(
                f"the run's recipe names code, {shorten(code)}, and a folder never runs code by"
                f" itself. If you trust it, name the recipe: --config {folder.config}"
            )

    def _refuse(self, folder: RunFolder, difference: str) -> None:
        raise AnotherRunError(
            f"{folder.path} holds another run ({difference}); choose another folder. To build on"
            f" its model there, add --set network.start_from={folder.path}"
        )
