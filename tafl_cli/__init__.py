"""The `tafl` command. It parses, calls and prints."""
