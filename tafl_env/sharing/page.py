"""Games that replay in a browser. The engine plays them here; the script only moves pieces."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from tafl_env.core import Square
from tafl_env.records import GameRecord, Node
from tafl_env.records.tree import play_through
from tafl_env.sharing.captions import ending_of, pairing_of, players_of
from tafl_env.sharing.diagram import PIECES, SQUARE, board_svg, framed


@cache
def _macros() -> Any:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("web")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages.get_template("replay.html").module


def _row(node: Node, taken: list[Square]) -> list[object]:
    """A move for the script. Its parent is the latest with a lower ply. Empty ends are cut."""
    mark = node.mark or node.review_mark
    row = [node.ply, str(node.move), " ".join(map(str, taken)), mark, node.comment, node.note]
    while not row[-1]:
        row.pop()
    return row


def _data(record: GameRecord, board: int) -> dict[str, Any]:
    game, root = record.to_start(), record.tree()
    grid = game.board
    facts = (record.rules.name, *(record.tags.get(key) for key in ("event", "site", "date")))
    return {
        "board": board,
        "size": record.rules.size,
        "pieces": {str(Square(f, r)): int(grid[r, f]) for r, f in np.argwhere(grid).tolist()},
        "turn": game.turn,
        "pairing": pairing_of(record),
        "players": players_of(record),
        "ratings": {side: record.tags.get(f"{side}-elo", "") for side in players_of(record)},
        "facts": " \u00b7 ".join(map(str, filter(None, facts))),
        "ending": ending_of(record),
        "plies": len(record.moves),
        "comment": root.comment,
        "moves": [_row(node, taken) for node, taken, _ in play_through(root, game)],
    }


def listed(records: GameRecord | Iterable[GameRecord]) -> list[GameRecord]:
    return [records] if isinstance(records, GameRecord) else list(records)


def replay_assets() -> Markup:
    """The style and the script that `replay_html` needs, once anywhere in its page."""
    return Markup(_macros().assets({int(k): Markup(v) for k, v in PIECES.items()}, SQUARE))


def replay_html(records: GameRecord | Iterable[GameRecord], title: str = "") -> Markup:
    """A board that replays a game, or a choice of games, with its lines and comments."""
    records = listed(records)
    boards = list(dict.fromkeys(record.rules for record in records))
    games = [_data(record, boards.index(record.rules)) for record in records]
    return Markup(_macros().replay(games, [framed(rules) for rules in boards], title))


def replay_page(records: GameRecord | Iterable[GameRecord], title: str = "") -> str:
    """A whole page that needs no other file. Without scripts it shows the first game's end."""
    first, *others = records = listed(records)
    title = title or (f"{len(records):,} games" if others else pairing_of(first))
    still = board_svg(first.to_game()), " ".join(map(str, first.moves)), ending_of(first)
    return str(_macros().page(title, replay_assets(), replay_html(records), *still))
