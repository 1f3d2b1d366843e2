"""`Habits`: how people play a position, which tells a natural mistake from a strange one."""

from dataclasses import dataclass

from agents.human import HIGHEST_ELO, LOWEST_ELO, USUAL_ELO, Predictor
from tafl_env import Game, Move

_NATURAL, _RARE, _USUAL = 0.15, 0.02, 0.5  # shares of players


@dataclass(frozen=True)
class Habits:
    """The shares of players of one rating who would make two moves, by the model of people."""

    elo: int
    played: float
    best: float

    @classmethod
    def of(
        cls, people: Predictor, game: Game, moves: tuple[Move, Move], elo: float | None
    ) -> "Habits":
        """For the move that was played and the best one."""
        rating = round(min(max(elo or USUAL_ELO, LOWEST_ELO), HIGHEST_ELO))
        shares = people.likelihoods(game, rating)
        return cls(rating, shares[moves[0]], shares[moves[1]])

    def remark(self, best: Move) -> str:
        """On a mistake. Nothing if neither move stands out."""
        players, remarks = f"players rated {self.elo}", []
        if self.played >= _NATURAL:
            remarks.append(f"A natural mistake: {self.played:.0%} of {players} would make it.")
            players = "of them"
        if self.best < _RARE:
            remarks.append(f"Hardly any {players} would find {best}.")
        elif self.best >= _USUAL:
            remarks.append(f"Most {players} would find {best}.")
        return " ".join(remarks)
