"""The engine explains: best lines, reviews, proofs, puzzles, openings. See docs/analysis.md."""

from agents.analysis.analyst import Analyst, review_games
from agents.analysis.openings.explorer import Exploration, Explorer
from agents.analysis.puzzles import THEMES, Examiner, Puzzle, Verdict, find_puzzles, themes_of
from agents.analysis.results import Line, MoveReview, annotate
from agents.prover.solver import Proof, Solver
from agents.prover.verifier import ProofError
from tafl_env.records.remarks import MARK_NAMES

__all__ = [
    "MARK_NAMES",
    "THEMES",
    "Analyst",
    "Examiner",
    "Exploration",
    "Explorer",
    "Line",
    "MoveReview",
    "Proof",
    "ProofError",
    "Puzzle",
    "Solver",
    "Verdict",
    "annotate",
    "find_puzzles",
    "review_games",
    "themes_of",
]
