"""Short answers for a person who waits: is this variant fair, and what would make it so?"""

from dataclasses import dataclass

from tafl_env import Rules
from training.studies.balance import verdict
from training.studies.balance.measurement import Measurement
from training.studies.balance.plan import plan_study
from training.studies.design.designs import Design
from training.studies.design.fairness import DesignSettings
from training.studies.driver import Progress, scratch_bench
from training.studies.players import player

_AGENTS = ("trained:nodes=200", "trained:nodes=1000")
_GAMES = 120
_REPAIR_GAMES = 150_000  # over the number of squares, since a large board's games take longer


@dataclass(frozen=True)
class Verdict:
    headline: str
    words: str
    fair: bool | None  # None if these games cannot tell
    defenders_score: float
    interval: list[float]
    games: int


@dataclass(frozen=True)
class Repair:
    rules: Rules | None  # None if it is fair as it stands, or nothing better was found
    changes: list[str]
    words: str
    fair: bool
    defenders_score: float
    interval: list[float]
    games: int


def quick_verdict(rules: Rules, progress: Progress = False, games: int = _GAMES) -> Verdict:
    """A small study on one core, which leaves no file. The general model plays, so that verdicts
    on a variant and on a change to it compare.
    """
    skipped = {key: {"games": 0} for key in ("handicap", "first_moves", "thought")}
    study, (subject,), _ = plan_study([rules], {"agents": _AGENTS, "games": games, **skipped}, {})
    specs = [player(agent, rules, compares=True) for agent in _AGENTS]
    with scratch_bench(1, progress) as bench:
        bench.planned = study.planned_games
        found = Measurement(bench, study, subject, compares=True).finding(specs, None)
    top, people = found.top, [verdict.describe_forecast(found.forecast)] if found.forecast else []
    headline, words = verdict.leaning(top), found.verdict.partition(": ")[2]
    words = " ".join([words[0].upper() + words[1:], *people])
    fair = None if headline == verdict.UNCLEAR else headline == verdict.EVEN
    return Verdict(headline, words, fair, top.defenders_score, top.interval, top.games)


def quick_repair(rules: Rules, progress: Progress = False, games: int | None = None) -> Repair:
    """A short design on one core, which leaves no file. A busy machine gives the same answer."""
    wanted = DesignSettings(finalists=2, max_changes=2)
    design = Design(rules, wanted, games=games or _REPAIR_GAMES // rules.size**2, agents=_AGENTS)
    with scratch_bench(1, progress) as bench:
        result = design.run(bench)
    best, original = result.candidates[0], result.original
    nearer = abs(best.defenders_score - 0.5) < abs(original.defenders_score - 0.5)
    changed, words = None, result.summary
    if best.changes and (best.fair or nearer):
        switches = {key: best.rules[key] for key in best.rules.keys() - {"name", "description"}}
        changed = rules.replace(**switches)
        if not best.fair:
            words += f" The nearest gives the defenders {best.score}, but {best.faults[0]}."
    shown = best if changed or best.fair else original
    figures = shown.defenders_score, shown.interval, shown.games
    return Repair(changed, shown.changes, words, shown.fair, *figures)
