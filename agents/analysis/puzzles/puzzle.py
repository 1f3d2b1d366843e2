"""`Puzzle`, and its themes."""

from dataclasses import dataclass
from typing import Any

from agents.prover.solver import wins_in
from tafl_env import Game, Move, Reason, Rules, Side

GRADES = ("easy", "fair", "hard", "harder", "hardest")
THEMES = {
    "escape": "The king's escape",
    "capture": "Capturing the king",
    "defence": "The only defence",
    "shieldwall": "A shieldwall",
    "fort": "An exit fort",
    "encirclement": "Encirclement",
}
_BY_ENDING = {
    Reason.KING_ESCAPED: "escape",
    Reason.KING_CAPTURED: "capture",
    Reason.EXIT_FORT: "fort",
    Reason.ENCIRCLEMENT: "encirclement",
}


def themes_of(rules: Rules | str) -> list[str]:
    """The keys of `THEMES` that these rules allow."""
    rules = Rules.load(rules)
    switches = {"shieldwall": rules.shieldwall != "off", "fort": rules.exit_fort}
    switches["encirclement"] = rules.encirclement
    return [theme for theme in THEMES if switches.get(theme, True)]


def theme_of_win(game: Game, line: tuple[Move, ...]) -> str:
    """Nothing for a line that ends in some other way, such as by the count of pieces."""
    game, walled = game.copy(), False
    for ply, move in enumerate(line):
        file, rank = move.target  # only a shieldwall takes a piece that the mover does not touch
        far = [at for at in game.play(move) if abs(at.file - file) + abs(at.rank - rank) > 1]
        walled |= bool(far) and ply % 2 == 0
    return (
        "shieldwall" if walled else _BY_ENDING.get(game.outcome.reason, "") if game.outcome else ""
    )


@dataclass(frozen=True)
class Verdict:
    """On a move in a puzzle."""

    right: bool
    line: tuple[Move, ...]  # the move, and then the rest of the solution, or its refutation
    text: str = ""  # why it is wrong


@dataclass(frozen=True)
class Puzzle:
    position: str
    turn: Side
    solution: tuple[Move, ...]  # a win, against the most testing defence; or the one defence
    difficulty: int  # from 1 to 5
    game: int = 0  # the one it comes from, counted from 1
    played: Move | None = None  # what was played there, in a record that goes on
    theme: str = ""  # a key of `THEMES`; by default the side's plain way to win
    rating: int | None = None  # from which people solve it half the time, if any do
    trap: Verdict | None = None  # on the wrong first move that people are likeliest to try

    def __post_init__(self) -> None:
        plain = "escape" if self.turn == Side.DEFENDERS else "capture"
        object.__setattr__(self, "theme", self.theme or plain)

    @property
    def plies(self) -> int:
        return len(self.solution)

    @property
    def wins_in(self) -> int | None:
        return None if self.theme == "defence" else wins_in(self.plies)

    @property
    def task(self) -> str:
        return f"win in {self.wins_in}" if self.wins_in else "find the only defence"

    @property
    def grade(self) -> str:
        return GRADES[self.difficulty - 1]

    def to_dict(self) -> dict[str, Any]:
        trap = self.trap
        return vars(self) | {
            "solution": [*map(str, self.solution)],
            "played": self.played and str(self.played),
            "trap": trap and {"line": [*map(str, trap.line)], "text": trap.text},
            "plies": self.plies,
            "grade": self.grade,
        }
