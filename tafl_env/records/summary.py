"""The totals of a file of game records."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tafl_env.records.checking import Reading, without_limits
from tafl_env.rules import Rules

_NOTES = {
    "wrong_captures": "with written captures that the rules do not make",
    "wrong_results": "with a written result that is unreadable, or that the rules contradict",
    "wrong_lines": "with a side line that cannot be played, and is kept as a comment",
    "past_repetition": "played on past a repetition that ends the game",
    "past_quiet_limit": "played on past the quiet limit",
    "other_rules": "checked under the other rules that they carry (--override prevents it)",
}


@dataclass
class Summary:
    """Counts over checked games. All but `games` count the legal ones only."""

    rules: Rules
    games: int = 0
    legal: int = 0
    plies: int = 0
    results: Counter[str] = field(default_factory=Counter)
    endings: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)

    def add(self, reading: Reading, prefix: str = "") -> list[str]:
        """Count a game, and return what is wrong with it, each fault after `prefix`."""
        self.games += 1
        if record := reading.record:
            result = record.result
            self.legal += 1
            self.plies += len(record.moves)
            finished = result is not None and not result.truncated
            self.results[(result.winner or "draws") if result and finished else "unfinished"] += 1
            if result:
                self.endings[result.reason] += 1
            self.notes["wrong_captures"] += bool(reading.wrong_captures)
            self.notes["wrong_results"] += bool(reading.wrong_result)
            self.notes["wrong_lines"] += bool(reading.wrong_lines)
            self.notes["past_repetition"] += reading.past_repetition
            self.notes["past_quiet_limit"] += reading.past_quiet_limit
            if reading.past_repetition or reading.past_quiet_limit:
                other = without_limits(record.rules) != without_limits(self.rules)
            else:
                other = record.rules != self.rules
            self.notes["other_rules"] += other
        found = [f"{prefix}{fault}" for fault in reading.faults]
        self.problems += found
        return found

    @property
    def defenders_score(self) -> float | None:
        """The defenders' share of the finished games, a draw counting half."""
        finished = self.legal - self.results["unfinished"]
        if not finished:
            return None
        return (self.results["defenders"] + self.results["draws"] / 2) / finished

    def to_dict(self) -> dict[str, Any]:
        kinds = ("attackers", "defenders", "draws", "unfinished")
        return {
            "games": self.games,
            "legal": self.legal,
            "results": {kind: self.results[kind] for kind in kinds},
            "defenders_score": self.defenders_score,
            "mean_plies": self.plies / self.legal if self.legal else None,
            "endings": dict(self.endings.most_common()),
            **{note: self.notes[note] for note in _NOTES},
            "problems": self.problems,
        }

    def __str__(self) -> str:
        lines = [f"Games: {self.games}, of which {self.legal} legal"]
        lines += [f"  {self.notes[key]} {text}" for key, text in _NOTES.items() if self.notes[key]]
        if self.legal:
            results = self.to_dict()["results"]
            lines.append(f"Results: {', '.join(f'{kind} {n}' for kind, n in results.items())}")
            lines.append(f"Mean length: {self.plies / self.legal:.1f} plies")
        if self.defenders_score is not None:
            lines.append(f"Defenders' score: {self.defenders_score:.1%}")
        if self.endings:
            endings = (f"{reason} {count}" for reason, count in self.endings.most_common())
            lines.append(f"Endings: {', '.join(endings)}")
        return "\n".join(lines)
