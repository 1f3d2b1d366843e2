"""Positions in which one move, and no other, wins in time or holds. See docs/puzzles.md."""

from agents.analysis.puzzles.examiner import Examiner
from agents.analysis.puzzles.finding import find_puzzles
from agents.analysis.puzzles.puzzle import THEMES, Puzzle, Verdict, themes_of

__all__ = ["THEMES", "Examiner", "Puzzle", "Verdict", "find_puzzles", "themes_of"]
