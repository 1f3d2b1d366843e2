"""The opening explorer: what was played in a position, and how it scored. See docs/explorer.md."""
