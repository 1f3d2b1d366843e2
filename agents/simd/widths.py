"""The widths that the vector code can run a layer at."""

BLOCK = 64  # a layer's width is a multiple of this
MAX_WIDTH = 512
