"""The two network families. Only `compiled` can be imported without torch."""
