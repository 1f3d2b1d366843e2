"""The commands that train, or read what training made."""
