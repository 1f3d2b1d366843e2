"""Why a set of rules cannot be played, in a designer's words. The engine is the judge."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from play.state import wording
from play.state.position import piece_on, position_of
from tafl_env import Game, InputError, Piece, Rules, Side, Square
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.values import PIECE_NAMES


class Check(NamedTuple):
    rules: Rules | None  # if they can be played
    note: str  # why not; or else what is odd about them, if anything


@lru_cache(maxsize=32)
def _king_can_escape(look: Rules, start: Square) -> bool:
    """Whether he could reach his goal if nobody stood in his way."""
    rules = look.replace(
        layout=_alone(look, Square(look.size // 2, look.size // 2)),
        first="defenders",
        defenders_win_at=0,
        lone_king_loses=False,
        no_move="draw",
    )
    seen, waiting = {start}, [start]
    while waiting:
        game = Game(rules, _alone(rules, waiting.pop()), Side.DEFENDERS)
        if game.open_roads():
            return True
        onward = {move.target for move in game.legal_moves()} - seen
        seen |= onward
        waiting += onward
    return False


def _alone(rules: Rules, king: Square) -> str:
    """The king, and the one attacker without whom the game would be over."""
    board = np.zeros((rules.size, rules.size), np.uint8)
    board[0, 1 if king != (1, 0) else 2] = Piece.ATTACKER
    board[king.rank, king.file] = Piece.KING
    return write_position(board)


def _missing(layout: str, look: Rules) -> str:
    attackers = layout.count("t")
    if "K" not in layout:
        return "There is no king. Put him on the board."
    if not attackers:
        return "There are no attackers. Put some on the board."
    if attackers <= look.defenders_win_at:
        left = wording.counted(look.defenders_win_at, "attacker")
        return f"The defenders win at {left} left, and there are only {attackers}. Add some."
    if look.lone_king_loses and "T" not in layout:
        return "A lone king loses, and he has no defender. Add one, or change that rule."
    if look.goal == "corner" and not look.corners.squares:
        return "The king's goal is a corner, and there is none. Paint one, or make it the edge."
    return ""


def _no_game(rules: Rules, look: Rules) -> str:
    game = Game(rules)
    for move in game.legal_moves():
        game.play(move)
        if game.outcome and game.outcome.winner is rules.first:
            ending = wording.reason(position_of(game, []))
            return f"The {rules.first} win with their first move, {move}. {ending}"
        game.undo()
    assert game.king
    try:
        stuck = not _king_can_escape(look, game.king)
    except InputError:  # he cannot even be tried alone on the centre, which says nothing
        stuck = False
    if stuck:
        return "The king can never reach his goal: squares that he may not use bar every way."
    return ""


def _oddity(rules: Rules) -> str:
    board = parse_board(rules.layout)
    for zone in rules.zones.values():
        for square in zone.locate(rules.size):
            piece = piece_on(board, square)
            if piece in (Piece.ATTACKER, Piece.DEFENDER):
                name = PIECE_NAMES[piece - 1]
                if name not in zone.may_stop:
                    return f"The {name} on {square} starts on a square where he may not stop."
    if rules.layout.count("t") < (4 if rules.king_capture == "surround" else 2):
        return "There are hardly enough attackers to capture the king."
    if Game(rules).open_roads():
        return "The king has an open road at the start, which the attackers must block at once."
    return ""


def check(data: Mapping[str, Any], look: Rules) -> Check:
    """`data` are a variant's switches, and `look` the same, unchecked, with only a king."""
    if fault := _missing(data["layout"], look):
        return Check(None, fault)
    try:
        rules = Rules.from_dict(data)
    except InputError as error:
        return Check(None, f"{str(error)[0].upper()}{str(error)[1:]}.")
    fault = _no_game(rules, look)
    return Check(None, fault) if fault else Check(rules, _oddity(rules))
