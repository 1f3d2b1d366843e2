"""Self-play training, matches, ratings and balance studies."""

from training.balance.studies import StudyResult, study_balance
from training.match import MatchResult, play_match
from training.runs import TrainingResult, train
from training.tournament import TournamentResult, play_tournament

__all__ = [
    "MatchResult",
    "StudyResult",
    "TournamentResult",
    "TrainingResult",
    "play_match",
    "play_tournament",
    "study_balance",
    "train",
]
