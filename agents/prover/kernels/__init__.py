"""The proof search, compiled."""
