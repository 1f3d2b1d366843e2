"""The sparse network, compiled."""
