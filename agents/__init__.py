"""Players: the classic search, learned agents, and the specs that name them."""
