"""`design_variant`: runs or resumes the search for a fair variant, and writes its candidates."""

import dataclasses
import json
import math
import os
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.specs import parse_spec
from tafl_env import InputError, Rules
from tafl_env.inputs.settings import validate
from training.arena.folder import ResultsFolder, Row, Series
from training.arena.match import interruptible
from training.arena.text import label, slug
from training.runs.folder import versions
from training.studies.design.beliefs import Choice
from training.studies.design.changes import possible_changes, read_locks
from training.studies.design.fairness import DesignSettings, Kind, Tally, faults
from training.studies.design.games import FRESH, Players
from training.studies.design.report import as_html
from training.studies.design.search import Batch, Search
from training.studies.design.variant_files import diagram, variant_file
from training.workers.pool import open_pool

DESIGN_FORMAT = 1
AGENTS = ("trained:nodes=200", "trained:nodes=2000")
USUAL_MINUTES = 9.0
MAX_MINUTES, MAX_GAMES = 10_000, 500_000
_SEARCH_SHARE = 0.7  # of the budget; the rest confirms the finalists
_LAST_SEARCH = 0.85  # with so much spent on both, the search does not open again
_FINAL_ROUND: dict[Kind, int] = {"strong": 12, "weak": 12, "skill": 4}
_MOST_FRESH = 396  # strong games of a finalist
_MOST_FRESH_ORIGINAL = 48
_LINE_SECONDS = 10
_OUTPUTS = ("results.json", "report.html")


@dataclass(frozen=True)
class DesignResult:
    """Plain data, as in `results.json`. docs/design.md lists the keys."""

    folder: Path
    settings: dict[str, Any]
    original: dict[str, Any]
    candidates: list[dict[str, Any]]
    single_changes: list[dict[str, Any]]
    tried: int
    games: int

    def to_dict(self) -> dict[str, Any]:
        data = {key: value for key, value in vars(self).items() if key != "folder"}
        return {"format": DESIGN_FORMAT, "versions": versions(), **data}


@dataclass(frozen=True)
class _Budget:
    """For the whole design, the calls before this one included."""

    seconds: float
    games: float

    def share(self, rounds: Sequence[Row]) -> float:
        seconds, games = (sum(row[key] for row in rounds) for key in ("seconds", "games"))
        return float(max(seconds / self.seconds, games / self.games))


class _Design:
    """The journal has a row for each round of games, and is all that a design needs to resume."""

    def __init__(
        self, search: Search, journal: Series, budget: _Budget, say: Callable[[str], None]
    ) -> None:
        self._search, self._journal, self._budget, self._say = search, journal, budget, say
        self.fresh: dict[tuple[Choice, Kind], Tally] = defaultdict(Tally)
        self._places = {change.words: place for place, change in enumerate(search.changes)}
        for row in journal.rows:
            self._count(row)
        self._clock, self._said = time.monotonic(), -math.inf

    def run(self, players: Players, wanted: DesignSettings, size: int) -> list[Choice]:
        """Search, and then confirm. Returns the finalists, in the search's order."""
        search, rounds, share = self._search, self._journal.rows, self._budget.share
        while True:
            confirmed = [choice for choice, kind in self.fresh if kind == "strong"]
            failing = {c for c in confirmed if faults(self.figures(c), wanted, size)}
            search.setbacks = {key: tally for key, tally in self.fresh.items() if key[0] in failing}
            searched = share([row for row in rounds if not row["fresh"]])
            searching = searched < _SEARCH_SHARE and share(rounds) < _LAST_SEARCH
            if searching and (batches := search.next_round()):
                self._play(players, batches, fresh=False)
                continue
            # However small the budget, the first finalists and the variant itself get one round.
            if confirmed and share(rounds + rounds[-1:]) > 1:
                return search.ranked(confirmed)
            finalists = search.ranked()[: wanted.finalists]
            due = [c for c in dict.fromkeys([*finalists, ()]) if self._is_due(c, finalists, wanted)]
            if not due:
                return finalists
            batches = [Batch(c, kind, games) for c in due for kind, games in _FINAL_ROUND.items()]
            self._play(players, batches, fresh=True)

    def figures(self, choice: Choice) -> dict[Kind, Any]:
        return {kind: self.fresh[choice, kind].figures(kind == "skill") for kind in _FINAL_ROUND}

    def _is_due(self, choice: Choice, finalists: Sequence[Choice], wanted: DesignSettings) -> bool:
        if (choice, "strong") not in self.fresh:
            return True
        strong = self.fresh[choice, "strong"].figures()
        low, high = strong["interval"]
        most = _MOST_FRESH if choice in finalists else _MOST_FRESH_ORIGINAL
        return bool(strong["games"] < most and max(low - 0.5, 0.5 - high) <= wanted.margin)

    def _play(self, players: Players, batches: Sequence[Batch], fresh: bool) -> None:
        search, orders = self._search, []
        for batch in batches:
            key, rules = (batch.choice, batch.kind), search.rules_of(batch.choice)
            first = FRESH + self.fresh[key].games if fresh else search.games(*key)
            assert rules
            orders.append((rules, batch.kind, range(first, first + batch.games)))
        played = [
            {"changes": search.words(batch.choice), "kind": batch.kind, **vars(tally)}
            for batch, tally in zip(batches, players.play(orders), strict=True)
        ]
        began, self._clock = self._clock, time.monotonic()
        games = sum(batch.games for batch in batches)
        row = {"fresh": fresh, "seconds": self._clock - began, "games": games, "batches": played}
        self._journal.extend([row])
        self._count(row)
        if self._clock - self._said >= _LINE_SECONDS:
            self._said = self._clock
            self._report(batches[0], fresh)

    def _count(self, row: Row) -> None:
        tallies = self.fresh if row["fresh"] else self._search.tallies
        for batch in row["batches"]:
            choice = tuple(self._places[words] for words in batch["changes"])
            tallies[choice, batch["kind"]].add(Tally(batch["scores"], batch["plies"]))

    def _report(self, batch: Batch, fresh: bool) -> None:
        search, rounds = self._search, self._journal.rows
        tally = (self.fresh if fresh else search.tallies)[batch.choice, batch.kind]
        self._say(
            f"{min(self._budget.share(rounds), 1):4.0%}, {len(search.tried)} tried."
            f" {'Confirming' if fresh else 'Trying'}:"
            f" {label('; '.join(search.words(batch.choice)) or 'No change', 90)}"
            f" (defenders {tally.figures()['score']:.0%} in {tally.games} {batch.kind} games)"
        )


def _read_budget(minutes: float | None, games: int | None) -> _Budget:
    if minutes is not None and not 0 < minutes <= MAX_MINUTES:
        raise InputError(f"minutes should be above 0, up to {MAX_MINUTES:,}, not {minutes}")
    if games is not None and not 1 <= games <= MAX_GAMES:
        raise InputError(f"games should be from 1 to {MAX_GAMES:,}, not {games}")
    return _Budget(60 * (minutes or (math.inf if games else USUAL_MINUTES)), games or MAX_GAMES)


def _entry(design: _Design, search: Search, choice: Choice, wanted: DesignSettings) -> Row:
    """A finalist or the variant itself, by its fresh games alone."""
    rules = search.rules_of(choice)
    assert rules
    figures = design.figures(choice)
    found, strong = faults(figures, wanted, rules.size), figures["strong"]
    return {
        "changes": search.words(choice),
        "defenders_score": strong["score"],
        **{key: strong[key] for key in ("interval", "games", "draws", "mean_plies")},
        "weak": figures["weak"],
        "skill": figures["skill"],
        "fair": not found,
        "faults": found,
        "diagram": diagram(rules),
        "fingerprint": rules.fingerprint,
        "rules": rules.to_dict(),
    }


def _conclude(
    design: _Design, search: Search, finalists: Sequence[Choice], wanted: DesignSettings, path: Path
) -> tuple[Row, list[Row], dict[str, str]]:
    """The variant's own entry, the candidates, and their files.

    Fresh games only move a finalist behind those with fewer faults: to order the rest by them
    would put luck back into the winner's figure.
    """
    original, files = _entry(design, search, (), wanted), {}
    entries = [_entry(design, search, choice, wanted) for choice in finalists]
    entries.sort(key=lambda entry: len(entry["faults"]))
    del entries[wanted.finalists :]
    base = Rules.from_dict(original["rules"])
    for number, entry in enumerate(entries, 1):
        name = f"{slug(base.name, 'variant')}-design-{number}"
        rules = Rules.from_dict(entry["rules"] | {"name": name})
        files[f"{name}.toml"] = variant_file(rules, base, entry["changes"])
        entry |= {"name": name, "file": str(path / f"{name}.toml"), "rules": rules.to_dict()}
    return original, entries, files


def design_variant(
    variant: str | os.PathLike[str] | Rules,
    *,
    minutes: float | None = None,
    games: int | None = None,
    lock: Sequence[str] = (),
    agents: Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: bool = False,
) -> DesignResult:
    """Search for the smallest change that makes a variant fair. The same call again resumes.

    `minutes` and `games` are totals over all calls, and the first to run out ends the design.
    `agents` are a weak and a strong one, and `lock` names what must not change.
    """
    rules, budget = Rules.load(variant), _read_budget(minutes, games)
    wanted, agents = validate(DesignSettings, settings or {}), agents or AGENTS
    locks = read_locks([lock] if isinstance(lock, str) else lock)
    if isinstance(agents, str) or len(agents) != 2 or agents[0] == agents[1]:
        raise InputError("a design takes two agents: a weak one, and then a strong one")
    specs = [parse_spec(agent, rules) for agent in agents]
    if timed := [spec.text for spec in specs if "time" in spec.options]:
        message = f"{', '.join(timed)}: games on a clock are slow and do not repeat; give nodes="
        warnings.warn(message, stacklevel=2)
    search = Search(rules, possible_changes(rules, locks), wanted, seed)
    if not any(search.rules_of((place,)) for place in range(len(search.changes))):
        raise InputError(f"nothing of {rules.name} can change with these locks; take one away")
    path = Path(os.path.expanduser(out or Path("designs", slug(rules.name, "variant"))))
    given = {"variant": rules.name, "agents": list(agents), "lock": locks, "seed": seed}
    key = {
        "kind": "design",
        "rules": rules.fingerprint,
        "agents": [spec.identity for spec in specs],
        "changes": [change.words for change in search.changes],
        "longest": (longest := wanted.lengths(rules.size)[1]),
        "max_changes": wanted.max_changes,
        "seed": seed,
    }

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr, flush=True)

    with ResultsFolder(path, "design", _OUTPUTS) as folder:
        with (
            interruptible(lambda: None) as interrupts,
            open_pool(workers, ray_address) as pool,
            interrupts.allowed(),
        ):
            for spec in specs:
                spec.warm_up(rules)
            design = _Design(search, journal := folder.series(key), budget, say)
            finalists = design.run(Players(pool, agents, seed, longest), wanted, rules.size)
        original, candidates, files = _conclude(design, search, finalists, wanted, path)
        lengths = dict(zip(("shortest", "longest"), wanted.lengths(rules.size), strict=True))
        result = DesignResult(
            path,
            given | dataclasses.asdict(wanted) | lengths,
            original,
            candidates,
            search.single_changes(),
            len(search.tried),
            sum(row["games"] for row in journal.rows),
        )
        texts = json.dumps(data := result.to_dict(), indent=1) + "\n", as_html(data)
        folder.publish(files | dict(zip(_OUTPUTS, texts, strict=True)))
    return result
