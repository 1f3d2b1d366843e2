"""Self-play training, matches, ratings and balance studies."""

from training.arena.match import play_match
from training.arena.results import MatchResult
from training.arena.tournament import TournamentResult, play_tournament
from training.data.exporting import ExportResult, export
from training.data.sources import load_samples
from training.data.stream import self_play
from training.runs.train import TrainingResult, train
from training.studies.balance.forecast import forecast_people
from training.studies.balance.studies import StudyResult, explain_variant, study_balance
from training.studies.design.designs import DesignResult, design_variant
from training.studies.experiments.experiment import ExperimentResult, run_experiment
from training.studies.experiments.tuning import TuningResult, tune

__all__ = [
    "DesignResult",
    "ExperimentResult",
    "ExportResult",
    "MatchResult",
    "StudyResult",
    "TournamentResult",
    "TrainingResult",
    "TuningResult",
    "design_variant",
    "explain_variant",
    "export",
    "forecast_people",
    "load_samples",
    "play_match",
    "play_tournament",
    "run_experiment",
    "self_play",
    "study_balance",
    "train",
    "tune",
]
