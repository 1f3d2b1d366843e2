"""A position as SVG. It has no ids and no styles, so any number may stand in one page."""

from collections.abc import Iterable

import numpy as np
from markupsafe import Markup

from tafl_env.core import Piece, Square
from tafl_env.game import Game
from tafl_env.rules import Rules

SQUARE = 40  # units; the field runs from 0, 0 at the top left
_FRAME = 26
PIECES = {
    Piece.ATTACKER: '<circle r="15" fill="#36221c" stroke="#160d0a"/><circle r="3" fill="#85817f"/>'
    '<circle r="10.5" fill="none" stroke="#b08458" stroke-dasharray="3 2.5"/>',
    Piece.DEFENDER: '<circle r="15" fill="#f7efda" stroke="#4a2c16"/>'
    '<g fill="none" stroke="#b99c72"><circle r="10.5"/><circle r="4.5"/></g>',
    Piece.KING: '<g stroke="#683e10" fill="#f0ba42" stroke-linejoin="round"><circle r="18"/>'
    '<circle r="13.5" fill="#fdf7e6"/><path d="M-7 6-9-5-4-1 0-8 4-1 9-5 7 6z"/></g>',
}


def _corners(squares: Iterable[Square], size: int) -> list[tuple[int, int]]:
    return [(file * SQUARE, (size - 1 - rank) * SQUARE) for file, rank in squares]


def _squares(squares: Iterable[Square], size: int, paint: str) -> str:
    path = "".join(f"M{x} {y}h{SQUARE}v{SQUARE}h-{SQUARE}z" for x, y in _corners(squares, size))
    return path and f'<path d="{path}" {paint}/>'


def _field(rules: Rules) -> str:
    size, side = rules.size, rules.size * SQUARE
    parts = [f'<path d="M0 0h{side}v{side}H0z" fill="#c99c62"/>']
    if rules.goal == "edge":
        half, inner = SQUARE // 2, side - SQUARE
        rim = f"M{half} {half}h{inner}v{inner}h-{inner}z"
        parts.append(f'<path d="{rim}" fill="none" stroke="#dcb574" stroke-width="{SQUARE}"/>')
    parts += [_squares(zone.locate(size), size, 'fill="#96693c"') for zone in rules.camps.values()]
    parts.append(_squares(rules.throne.locate(size), size, 'fill="#33566c"'))
    parts.append(_squares(corners := rules.corners.locate(size), size, 'fill="#666c70"'))
    if rules.goal == "corner":
        goals = "".join(f"M{x + 20} {y + 9}l11 11-11 11-11-11z" for x, y in _corners(corners, size))
        parts.append(f'<path d="{goals}" fill="none" stroke="#f0cc78" stroke-width="2"/>')
    lines = "".join(f"M{at} 0v{side}M0 {at}h{side}" for at in range(SQUARE, side, SQUARE))
    parts.append(f'<path d="{lines}" stroke="#4a2c16" stroke-opacity=".6"/>')
    parts.append(f'<g fill="#ecd3a4" font-size="{min(size + 5, 18)}" text-anchor="middle">')
    for index, at in enumerate(range(SQUARE // 2, side, SQUARE)):
        parts.append(f'<text x="{at}" y="{side + 18}">{chr(ord("a") + index)}</text>')
        parts.append(f'<text x="-13" y="{at + 5}">{size - index}</text>')
    return "".join([*parts, "</g>"])


def framed(rules: Rules, content: str = "", label: str = "") -> Markup:
    """The empty board with coordinates, and `content` on it."""
    side = rules.size * SQUARE + 2 * _FRAME
    return Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-{0} -{0} {1} {1}" role="img"'
        ' aria-label="{2}" font-family="sans-serif">'
        '<rect x="-{0}" y="-{0}" width="{1}" height="{1}" rx="6" fill="#3f2617"/>{3}</svg>'
    ).format(_FRAME, side, label or "The board", Markup(_field(rules) + content))


def board_svg(game: Game, marked: Iterable[Square] = ()) -> Markup:
    """The position with its last move lit, and a frame round each `marked` square."""
    board, size = game.board, game.rules.size
    parts = [_squares(move, size, 'fill="#fff4c8" opacity=".45"') for move in game.moves[-1:]]
    for rank, file in np.argwhere(board).tolist():
        ((x, y),) = _corners([Square(file, rank)], size)
        place = f"translate({x + SQUARE // 2} {y + SQUARE // 2})"
        parts.append(f'<g transform="{place}">{PIECES[board[rank, file]]}</g>')
    parts.append(_squares(marked, size, 'fill="none" stroke="#19e0ff" stroke-width="4"'))
    state = game.outcome or f"{game.turn} to move"
    return framed(game.rules, "".join(parts), f"Position {game.position}, {state}")
