"""Experiments and tuning: whether a change to a recipe or a search helps, and which does."""
