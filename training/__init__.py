"""Self-play training, matches, ratings and balance studies."""
