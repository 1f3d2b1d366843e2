"""Compiled helpers that record positions and turn them into batches. Internal."""
