"""Alpha-beta: the frozen classic search, the learned one, and the levels."""
