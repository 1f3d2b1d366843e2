"""The learned search: alpha-beta with a sparse network's value and policy."""
