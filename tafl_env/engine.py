"""What searches, trainers and the client need of `Rules` and `Game` beyond their public face.

The records are those of `tafl_env.kernels.state`. This is no part of the public interface.
"""

from tafl_env.core import Move, Outcome, decode_move, encode_square
from tafl_env.game import Game
from tafl_env.kernels.board import between_enemies
from tafl_env.kernels.state import Position, Tables, copy_record
from tafl_env.rules import Rules


def tables_of(rules: Rules) -> Tables:
    """The variant as kernels read it. It is shared, so never write to it."""
    return rules._tables


def start_of(rules: Rules) -> Position:
    """A fresh copy of the first position."""
    return copy_record(rules._start)


def position_of(game: Game) -> Position:
    """A fresh copy of the game's position, with its history."""
    return copy_record(game._state)


def move_codes(game: Game) -> list[int]:
    """The moves played so far."""
    return list(game._state["history"]["move"][: game.ply].tolist())


def check_move(game: Game, move: Move | str) -> int:
    """The code of a legal move, or an error that says why it is not one."""
    return game._check(move)


def moves_in(game: Game, move: Move | str) -> bool:
    """Whether a legal move puts a soldier between two enemies: a defender's "gwrheill"."""
    origin, target = map(encode_square, decode_move(game._check(move)))
    position = game._state
    return bool(
        origin != position["king"]
        and between_enemies(position, game._tables, target, int(position["turn"]))
    )


def declare(game: Game, outcome: Outcome) -> None:
    """End a game for a reason that the board does not show, such as a forfeit."""
    game._declare(outcome)


def declared(game: Game) -> Outcome | None:
    """The outcome, if it came by resignation, agreement or `declare`."""
    return game._declared


def game_at(start: Game, position: Position) -> Game:
    """The game that kernels played on from the unmoved `start` to `position`, as a fresh copy."""
    game = object.__new__(Game)
    vars(game).update(vars(start), _state=copy_record(position))
    return game
