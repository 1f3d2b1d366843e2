"""The board, drawn in code. The environments' render modes and the client share it."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

from tafl_env.drawing.window import BoardWindow, render_rgb

__all__ = ["BoardWindow", "render_rgb"]
