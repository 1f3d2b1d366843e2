"""Balance studies: how fair a variant is, at each strength of play."""
