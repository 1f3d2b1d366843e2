"""A variant in the making, and the studies of its fairness."""
