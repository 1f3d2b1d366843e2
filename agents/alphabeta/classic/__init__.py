"""The classic search. It is the yardstick, so what it plays never changes."""
