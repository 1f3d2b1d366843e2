"""Games and positions as files for other people. See docs/sharing.md."""

from tafl_env.sharing.diagram import board_svg
from tafl_env.sharing.page import replay_assets, replay_html, replay_page
from tafl_env.sharing.targets import save_as

__all__ = ["board_svg", "replay_assets", "replay_html", "replay_page", "save_as"]
