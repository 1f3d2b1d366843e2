"""The lists that the user chooses from: variants, agents and files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from play.screens.base import Host
from play.screens.menus.dialogs import Waiting, closing
from play.screens.menus.picker import Item, Picker, Preview
from play.state import wording
from play.state.library import catalogue
from play.state.players import LEVELS, RATINGS, agent_name
from play.ui.controls import Action
from tafl_env import Rules, variant_names

_CLASSIC = {
    "easy": "The classic search, a move or two ahead",
    "normal": "The classic search, a sound player",
    "hard": "The classic search, for a second",
}


def variant_item(rules: Rules, detail: str, action: Action, chosen: bool = False) -> Item:
    title = wording.variant_title(rules)
    preview = partial(Preview, rules, rules.layout, title, rules.description)
    detail = f"{wording.board_size(rules)} · {detail}"
    return Item(title, detail, action, chosen, preview, keywords=f"{rules.size}x{rules.size}")


def choose_variant(
    app: Host, then: Callable[[str, Rules], None], open_file: Callable[[Path], None]
) -> None:
    def show(found: dict[str, Rules]) -> None:
        built_in = variant_names()
        items = [
            variant_item(
                rules,
                f"{rules.goal} goal" if source in built_in else "your own",
                closing(app, partial(then, source, rules)),
                source == app.settings.variant,
            )
            for source, rules in found.items()
        ]
        browse = partial(choose_file, app, "Open a variant", Path.cwd(), (".toml",), open_file)
        note = f"Variants of your own are listed too, if you put them in {app.store.variants}"
        extras = {"Open a variant file": closing(app, browse)}
        app.push(Picker(app, "Choose a board", note, items, extras, across=3, rows=10))

    app.push(Waiting(app, lambda: catalogue.variants(app.store), show))


def choose_agent(
    app: Host, rules: Rules, current: str, then: Callable[[str], None], levels: bool = False
) -> None:
    """A trained agent or a classic one and, with `levels`, a level or a human-like one."""

    def show(trained: dict[str, str]) -> None:
        graded = {level: wording.level_note(level) for level in (*RATINGS, *LEVELS) if levels}
        items = [
            Item(
                agent_name(spec),
                detail,
                closing(app, partial(then, spec)),
                spec == current,
                aside=wording.tally(tally) if any(tally := app.store.tally(rules, spec)) else "",
            )
            for spec, detail in (trained | _CLASSIC | graded).items()
        ]
        name = rules.name if rules.name in variant_names() else "VARIANT"
        note = f'"tafl train {name}" trains one of your own, listed from {Path("runs").absolute()}'
        app.push(Picker(app, "Choose an agent", note, items))

    app.push(Waiting(app, lambda: catalogue.trained_agents(rules), show))


def choose_file(
    app: Host, title: str, folder: Path, suffixes: tuple[str, ...], then: Callable[[Path], None]
) -> None:
    def picker(place: Path, entries: dict[Path, bool]) -> Picker:
        items = [
            Item(f"{path.name}/", "Folder", partial(go_to, path))
            if is_folder
            else Item(path.name, "", closing(app, partial(then, path)))
            for path, is_folder in entries.items()
        ]
        places = {"Up one folder": place.parent, "Current folder": Path.cwd(), "Home": Path.home()}
        extras: dict[str, Action] = {name: partial(go_to, to) for name, to in places.items()}
        return Picker(app, title, str(place), items, extras)

    def go_to(place: Path, show: Callable[[Picker], None] = app.swap) -> None:
        work = partial(catalogue.folder_entries, place, suffixes)
        app.push(Waiting(app, work, lambda entries: show(picker(place, entries))))

    go_to(folder, app.push)
