"""Makes and measures all that rests on people's games: see docs/people.md."""
