"""`design_variant`: runs or resumes the search for a fair variant, and writes its candidates."""

import dataclasses
import math
import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.specs import rules_for
from tafl_env import GameRecord, InputError, Rules
from tafl_env.inputs.settings import validate
from tafl_env.rules.variant import diagram
from training.studies import driver
from training.studies.design.beliefs import Choice
from training.studies.design.changes import possible_changes, read_locks
from training.studies.design.fairness import DesignSettings, Figures, Kind, Tally, faults
from training.studies.design.games import FRESH, Players, tally_of
from training.studies.design.report import Candidate, DesignResult
from training.studies.design.search import Batch, Search
from training.studies.driver import Bench, Row
from training.studies.games import finished, record_of
from training.studies.players import in_words, player, warn_of_clocks
from training.studies.text import changed_squares, label, slug

DESIGN = driver.Kind(
    "design", "designs", ("report.html", "*-design-[1-9].toml", "*-design-1[0-9].toml")
)
AGENTS = ("trained:nodes=200", "trained:nodes=2000")
USUAL_MINUTES = 9.0
MAX_MINUTES, MAX_GAMES = 10_000, 500_000
_SEARCH_SHARE = 0.7  # of the budget; the rest confirms the finalists
_LAST_SEARCH = 0.85  # with so much spent on both, the search does not open again
_FINAL_ROUND: dict[Kind, int] = {"strong": 12, "weak": 12, "skill": 4}
_MOST_FRESH = 396  # strong games of a finalist
_MOST_FRESH_ORIGINAL = 48
_LINE_SECONDS = 10


class Design:
    """Its journal has a row for each round of games, and is all that it needs to resume."""

    def __init__(
        self,
        rules: Rules,
        wanted: DesignSettings,
        minutes: float | None = None,
        games: int | None = None,
        lock: Sequence[str] = (),
        agents: Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        """Checks all that it is given, and plays nothing."""
        if minutes is not None and not 0 < minutes <= MAX_MINUTES:
            raise InputError(f"minutes should be above 0, up to {MAX_MINUTES:,}, not {minutes}")
        if games is not None and not 1 <= games <= MAX_GAMES:
            raise InputError(f"games should be from 1 to {MAX_GAMES:,}, not {games}")
        if agents and wanted.rating:
            raise InputError("a design for a rating chooses its own agents; give one or the other")
        agents = agents or [f"human:elo={elo}" for elo in wanted.ratings.values()] or AGENTS
        if isinstance(agents, str) or len(agents) != 2 or agents[0] == agents[1]:
            raise InputError("a design takes two agents: a weak one, and then a strong one")
        self._seconds = 60 * (minutes or (math.inf if games else USUAL_MINUTES))
        self._games, self._locks = games or MAX_GAMES, read_locks(lock)
        self._rules, self._wanted, self._agents, self._seed = rules, wanted, list(agents), seed
        self._specs = [player(agent, rules, compares=True) for agent in agents]
        warn_of_clocks(self._specs)
        self._search = search = Search(rules, possible_changes(rules, self._locks), wanted, seed)
        if not any(search.rules_of((place,)) for place in range(len(search.changes))):
            raise InputError(f"nothing of {rules.name} can change with these locks; take one away")
        self._places = {change.words: place for place, change in enumerate(search.changes)}
        self._fresh: dict[tuple[Choice, Kind], Tally] = defaultdict(Tally)
        self.samples: dict[str, list[GameRecord]] = defaultdict(list)  # by the rules' fingerprint

    def run(self, bench: Bench) -> DesignResult:
        """Fresh games only move a finalist behind those with fewer faults: to order the rest by
        them would put luck back into the winner's figure.
        """
        rules, wanted, search = self._rules, self._wanted, self._search
        shortest, longest = wanted.lengths(rules.size)
        journal = bench.series(
            "design",
            rules=rules.fingerprint,
            agents=[spec.identity for spec in self._specs],
            changes=list(self._places),
            longest=longest,
            max_changes=wanted.max_changes,
            seed=self._seed,
            **{"people": True} if wanted.rating else {},
        )
        finalists = list(map(self._candidate, self._find(bench, journal)))
        finalists.sort(key=lambda candidate: len(candidate.faults))
        candidates = []
        for number, found in enumerate(finalists[: wanted.finalists], 1):
            name = f"{slug(rules.name, 'variant')}-design-{number}"
            file, named = str(bench.path / f"{name}.toml"), found.rules | {"name": name}
            candidates.append(dataclasses.replace(found, name=name, file=file, rules=named))
        settings: dict[str, Any] = {"variant": rules.name, "agents": self._agents}
        settings |= {"lock": self._locks, "seed": self._seed, **vars(wanted)}
        return DesignResult(
            bench.path,
            settings | {"shortest": shortest, "longest": longest},
            self._candidate(()),
            candidates,
            search.single_changes(),
            len(search.tried),
            sum(row["games"] for row in journal.rows),
            sum(tally.forfeits for tally in (*search.tallies.values(), *self._fresh.values())),
        )

    def _find(self, bench: Bench, journal: driver.Series) -> list[Choice]:
        """Search, and then confirm. Returns the finalists, in the search's order."""
        search, wanted, rounds = self._search, self._wanted, journal.rows
        for row in rounds:
            self._count(row)
        for spec in self._specs:
            spec.warm_up(self._rules)
        players = Players(bench.pool, self._agents, wanted, self._seed)
        clock, said = time.monotonic(), -math.inf
        while True:
            confirmed = [choice for choice, kind in self._fresh if kind == "strong"]
            failing = {c for c in confirmed if faults(self._figures(c), wanted, self._rules.size)}
            search.setbacks = {key: own for key, own in self._fresh.items() if key[0] in failing}
            searched = self._spent([row for row in rounds if not row["fresh"]])
            searching = searched < _SEARCH_SHARE and self._spent(rounds) < _LAST_SEARCH
            if fresh := not (batches := search.next_round() if searching else []):
                # However small the budget, the first finalists and the variant get one round.
                if confirmed and self._spent(rounds + rounds[-1:]) > 1:
                    return search.ranked(confirmed)
                finalists = search.ranked()[: wanted.finalists]
                due = [c for c in dict.fromkeys([*finalists, ()]) if self._is_due(c, finalists)]
                if not due:
                    return finalists
                batches = [Batch(c, *each) for c in due for each in _FINAL_ROUND.items()]
            row = self._play(players, batches, fresh)
            began, clock = clock, time.monotonic()
            journal.extend([row | {"seconds": clock - began}])
            self._count(row)
            bench.reach(self._spent(rounds))
            if clock - said >= _LINE_SECONDS:
                said, words = clock, "; ".join(search.words(batches[0].choice)) or "No change"
                doing = "Confirming" if fresh else "Trying"
                bench.say(f"{len(search.tried)} tried. {doing}: {label(words, 90)}")

    def _spent(self, rounds: Sequence[Row]) -> float:
        """As a share of the budget, which is for the whole design, earlier calls included."""
        seconds, games = (sum(row[key] for row in rounds) for key in ("seconds", "games"))
        return float(max(seconds / self._seconds, games / self._games))

    def _figures(self, choice: Choice) -> dict[Kind, Figures]:
        return {k: self._fresh[choice, k].figures(k, self._wanted) for k in _FINAL_ROUND}

    def _is_due(self, choice: Choice, finalists: Sequence[Choice]) -> bool:
        if (choice, "strong") not in self._fresh:
            return True
        strong = self._figures(choice)["strong"]
        low, high = strong.interval
        most = _MOST_FRESH if choice in finalists else _MOST_FRESH_ORIGINAL
        return strong.games < most and max(low - 0.5, 0.5 - high) <= self._wanted.margin

    def _changed(self, choice: Choice) -> Rules:
        rules = self._search.rules_of(choice)
        assert rules
        return rules

    def _play(self, players: Players, batches: Sequence[Batch], fresh: bool) -> Row:
        orders = []
        for batch in batches:
            tallies = self._fresh if fresh else self._search.tallies
            so_far = tallies.get((batch.choice, batch.kind), Tally())
            first = FRESH * fresh + so_far.games + so_far.forfeits
            orders.append(
                (self._changed(batch.choice), batch.kind, range(first, first + batch.games))
            )
        played = [
            {
                "changes": self._search.words(batch.choice),
                "kind": batch.kind,
                **vars(tally_of(batch.kind, rows)),
                "samples": [row for row in finished(rows) if "moves" in row],
            }
            for batch, rows in zip(batches, players.play(orders), strict=True)
        ]
        return {"fresh": fresh, "games": sum(batch.games for batch in batches), "batches": played}

    def _count(self, row: Row) -> None:
        tallies = self._fresh if row["fresh"] else self._search.tallies
        for batch in row["batches"]:
            choice = tuple(self._places[words] for words in batch["changes"])
            tally = Tally(batch["scores"], batch["plies"], batch.get("forfeits", 0))
            tallies[choice, batch["kind"]].add(tally)
            for game in batch.get("samples", ()):
                rules = self._changed(choice)
                who = in_words(self._agents[1], rules, compares=True)
                record = record_of(rules_for(rules, self._specs[1:]), game, who)
                self.samples[rules.fingerprint].append(record)

    def _candidate(self, choice: Choice) -> Candidate:
        rules, figures = self._changed(choice), self._figures(choice)
        figures |= {kind: figures[kind].as_forecast() for kind in self._wanted.ratings}
        found, strong = faults(figures, self._wanted, rules.size), dict(figures["strong"])
        return Candidate(
            changes=self._search.words(choice),
            changed_squares=changed_squares(rules, self._rules),
            defenders_score=strong.pop("score"),
            **strong,
            weak=figures["weak"],
            skill=figures["skill"],
            fair=not found,
            faults=found,
            diagram=diagram(rules),
            fingerprint=rules.fingerprint,
            rules=rules.to_dict(),
        )


def design_variant(
    variant: str | os.PathLike[str] | Rules,
    *,
    minutes: float | None = None,
    games: int | None = None,
    lock: Sequence[str] = (),
    agents: Sequence[str] | None = None,
    rating: int | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    out: driver.Folder = None,
    workers: int | None = None,
    ray_address: str | None = None,
    progress: driver.Progress = False,
) -> DesignResult:
    """Search for the smallest change that makes a variant fair. The same call again resumes.

    `minutes` and `games` are totals over all calls, and the first to run out ends the design.
    `agents` are a weak and a strong one; with a `rating`, it aims at people of that strength
    instead. `lock` names what must not change.
    """
    rules, aim = Rules.load(variant), {} if rating is None else {"rating": rating}
    wanted = validate(DesignSettings, {**(settings or {}), **aim})
    locks = [lock] if isinstance(lock, str) else lock
    design = Design(rules, wanted, minutes, games, locks, agents, seed)
    path = DESIGN.folder(out, rules.name)
    from training.studies.pages.pictures import fill  # matplotlib is slow, and may be missing

    with driver.open_bench(DESIGN, path, workers, ray_address, progress) as bench:
        result, files = design.run(bench), {}
        for found in result.candidates:
            words = " ".join(f"{change}." for change in found.changes) or "Nothing is changed."
            described = found.rules | {"description": f"Designed from {rules.name}. {words}"}
            files[f"{found.name}.toml"] = Rules.from_dict(described).to_toml(rules)
        page = fill(Path(__file__).with_name("report.html"), design=result, samples=design.samples)
        bench.publish(result, files | {"report.html": page})
    return result
