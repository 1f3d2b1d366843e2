"""A model of the moves that people of a rating make, and the agent that plays by it."""

from agents.human.agent import Human
from agents.human.predictor import HIGHEST_ELO, LOWEST_ELO, USUAL_ELO, Predictor

__all__ = ["HIGHEST_ELO", "LOWEST_ELO", "USUAL_ELO", "Human", "Predictor"]
