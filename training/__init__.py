"""Self-play training, matches, ratings and balance studies."""

from training.match import MatchResult, play_match
from training.runs import TrainingResult, train

__all__ = ["MatchResult", "TrainingResult", "play_match", "train"]
