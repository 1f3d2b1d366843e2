"""How much of a saved game OpenTafl 0.4.8.0b replays as it was played."""

import dataclasses
from functools import lru_cache
from typing import Any, NamedTuple

from tafl_env.core import Move, Outcome, Piece, Reason, Side
from tafl_env.errors import IllegalMoveError
from tafl_env.game import Game
from tafl_env.records.record import GameRecord
from tafl_env.rules import Rules, opentafl

# These only end a game that OpenTafl would let go on, and the result tag then gives the winner.
_HARMLESS = ("quiet_limit", "defenders_win_at", "lone_king_loses")


class Crossing(NamedTuple):
    rules_string: str
    lost: list[str]  # the switches that OpenTafl plays otherwise
    sure_moves: int  # how many moves go as they did all the same


@lru_cache(maxsize=64)
def _as_played(rules: Rules, name: str, *changes: Any) -> tuple[str, list[str], Rules | None]:
    """The rules string, what it loses, and then the rules that OpenTafl is sure to play."""
    layout, first, repetition = changes
    # OpenTafl reads no tag for the start, so its rules string starts from there too.
    meant = dataclasses.replace(rules, layout=layout, first=first, repetition=repetition)
    text, lost = opentafl.write_as_played(meant)
    # A game that repetition won for the attackers comes with the mover's rule that fits it.
    harmless = _HARMLESS + ("repetition",) * (repetition == "attackers-win")
    if not (lost := [switch for switch in lost if switch not in harmless]):
        return text, lost, None
    sure = opentafl.parse_as_played(text)
    sure |= {"layout": rules.layout, "first": rules.first}
    sure |= {"shieldwall": "off", "encirclement": False, "exit_fort": False}
    sure["linnaean_capture"] &= "linnaean_capture" not in lost
    if sure["repetition"] == "ignored":
        sure["repetition"] = "draw"
    return text, lost, Rules.from_dict(sure)


def _may_pass_for_a_fort(game: Game) -> bool:
    """OpenTafl may give the game to a king whose room reaches the edge and meets no attacker."""
    if not game.king:
        return False
    board, last = game.board.tolist(), game.rules.size - 1
    room = [(game.king.rank, game.king.file)]
    for rank, file in room:
        for r, f in ((rank - 1, file), (rank + 1, file), (rank, file - 1), (rank, file + 1)):
            if 0 <= r <= last and 0 <= f <= last:
                if board[r][f] == Piece.ATTACKER:
                    return False
                if board[r][f] == Piece.EMPTY:
                    board[r][f] = Piece.KING
                    room.append((r, f))
    return any(0 in square or last in square for square in room)


def _goes_alike(ours: Game, theirs: Game, move: Move) -> bool:
    try:
        if ours.play(move) != theirs.play(move):
            return False
    except IllegalMoveError:
        return False
    if theirs.outcome:
        return ours.outcome is not None and ours.outcome.winner == theirs.outcome.winner
    return bool(ours.outcome) or not (ours.rules.exit_fort and _may_pass_for_a_fort(ours))


def cross(record: GameRecord, position: str, turn: Side) -> Crossing:
    """What becomes of a legal record, which starts from `position` with `turn` to move."""
    rules, repetition = record.rules, record.rules.repetition
    won_by_repetition = record.result == Outcome(Side.ATTACKERS, Reason.REPETITION)
    if repetition == "attackers-win" and won_by_repetition:
        attackers_moved_last = (turn is Side.ATTACKERS) == (len(record.moves) % 2 == 1)
        repetition = "mover-wins" if attackers_moved_last else "mover-loses"
    text, lost, sure = _as_played(rules, rules.name, position, turn, repetition)
    if opentafl.OVERLAP in lost:  # our engine cannot play as OpenTafl then does
        return Crossing(text, lost, 0)
    if sure:
        ours, theirs = Game(rules, position, turn), Game(sure, position, turn)
        for ply, move in enumerate(record.moves):
            if not _goes_alike(ours, theirs, move):
                return Crossing(text, lost, ply)
    return Crossing(text, lost, len(record.moves))
