"""A study as words, tables and a page."""
