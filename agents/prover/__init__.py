"""Proofs of forced wins, and their check."""
