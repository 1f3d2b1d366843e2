"""The compiled parts of the human model: what it sees of a move, and its short look ahead."""
