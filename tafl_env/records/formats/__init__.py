"""A module for each format of games. Each reader yields a `Transcript` for every game."""
