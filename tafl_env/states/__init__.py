"""Compact batches of games, for planners and for the vector environment."""

from tafl_env.states.batches import States

__all__ = ["States"]
