"""The variant editor."""
