"""The tree search, compiled."""
