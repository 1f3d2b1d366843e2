"""The commands that read games and positions."""
