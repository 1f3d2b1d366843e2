"""Ratings on frozen ladders of opponents."""
