"""Why a variant goes as it does: its endings, its first moves, and the worth of thought."""
