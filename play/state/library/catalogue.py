"""Finding the things to choose from: variants, agents and files."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from agents import models
from agents.alphabeta import levels
from agents.specs import parse_spec, without_folders
from play.state import wording
from play.state.players import CLASSIC, FRIEND, LEVELS, WATCH, is_model, rating_of
from play.state.store import Store
from tafl_env import InputError, Rules, variant_names
from tafl_env.inputs.files import CONFIGS
from tafl_env.inputs.settings import merge, read_toml, validate
from tafl_env.rules.switches import Switches
from tafl_env.rules.variant import VARIANT_FORMAT


def _switches(name: str) -> dict[str, Any]:
    data = read_toml(CONFIGS / "variants" / f"{name}.toml", VARIANT_FORMAT)
    base = _switches(data.pop("extends")) if "extends" in data else Rules().to_dict()
    return merge(base | {"name": name, "description": ""}, data)


@cache
def built_in(name: str) -> Rules:
    """A built-in variant. `Rules.load` would try its start position, which waits for a kernel."""
    return Rules(**vars(validate(Switches, _switches(name))))


def variants(store: Store) -> dict[str, Rules]:
    """The user's own variants and then the built-in ones, by the names that load them."""
    own = [*store.settings.variant_files, *map(str, sorted(store.variants.glob("*.toml")))]
    found = {}
    for source in filter(os.path.isfile, own):
        try:
            found[source] = Rules.load(source)
        except InputError as error:
            store.notices.append(str(error))
    return found | {name: built_in(name) for name in variant_names()}


@lru_cache(maxsize=64)
def shipped_model(rules: Rules) -> str:
    """Which of the models that come with the game plays this variant; nothing if none does."""
    name = models.shipped_name(rules)
    if name in (None, "general"):
        return "the general model" if name else ""
    return f"the {wording.title(str(name))} model"


def describe_opponent(spec: str, rules: Rules) -> str:
    """A line on an opponent, which names the model that plays if one does."""
    model = shipped_model(rules)
    if spec in LEVELS:
        learned = model and levels.LEVELS[LEVELS.index(spec) + 1].learned
        return f"{wording.level_note(spec)}, with {model if learned else 'the classic search'}."
    if rating_of(spec):
        return f"{wording.level_note(spec)}. It plays as people of that rating do."
    if spec.partition(":time")[0] == "trained" and model:
        return f"Full strength, with {model}."
    others = dict.fromkeys((FRIEND, WATCH), "The game is saved, and is not scored.")
    classic = "The classic search, with no model."
    return others.get(spec, classic if spec in CLASSIC else without_folders(spec))


def trained_agents(rules: Rules) -> dict[str, str]:
    """A description of each trained agent that there is for `rules`, by its spec."""
    model = shipped_model(rules)
    shipped = {"trained": f"Full strength, with {model}"} if model else {}
    return shipped | {
        models.spec_for(run.absolute()): "Your run" for run in models.find_runs(rules)
    }


def check_players(specs: Iterable[str], rules: Rules) -> None:
    """Raise an `InputError` for a model that cannot play on this board."""
    for spec in filter(is_model, specs):
        parse_spec(spec, rules)


def folder_entries(folder: Path, suffixes: tuple[str, ...]) -> dict[Path, bool]:
    """The files of those kinds, newest first, and then the subfolders; True marks a folder."""

    def visible() -> Iterator[os.DirEntry[str]]:
        return (entry for entry in os.scandir(folder) if not entry.name.startswith("."))

    files = [e for e in visible() if e.name.lower().endswith(suffixes) and e.is_file()]
    files.sort(key=lambda entry: -entry.stat().st_mtime)
    folders = sorted((e for e in visible() if e.is_dir()), key=lambda entry: entry.name.lower())
    return {Path(entry): entry.is_dir() for entry in [*files, *folders]}
