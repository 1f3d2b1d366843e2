"""What the board shows of a position and of the move that led to it. No display is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tafl_env import Game, Move, Outcome, Piece, Side, Square, engine
from tafl_env.rules.layouts import Grid

WARNING = "Watch your king!"
MOVING_IN = "Gwrheill!"


def side_of(piece: Piece) -> Side | None:
    if piece is Piece.EMPTY:
        return None
    return Side.ATTACKERS if piece is Piece.ATTACKER else Side.DEFENDERS


def piece_on(board: Grid, square: Square) -> Piece:
    return Piece(board[square.rank, square.file])


@dataclass(frozen=True)
class Step:
    """A move that was made, with what it took and what was called."""

    move: Move
    piece: Piece
    taken: dict[Square, Piece]
    call: str

    def __str__(self) -> str:
        king = "K" if self.piece is Piece.KING else ""
        return f"{king}{self.move}" + "".join(f" \u00d7{square}" for square in self.taken)


@dataclass(frozen=True, eq=False)
class Position:
    """A still picture of a game. A new one means that something has changed."""

    board: Grid
    turn: Side
    outcome: Outcome | None
    king: Square | None
    roads: list[list[Square]]
    king_in_danger: bool
    steps: tuple[Step, ...]

    @property
    def last(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    def captures(self, side: Side) -> int:
        """How many enemies `side` has taken."""
        lost = (piece for step in self.steps for piece in step.taken.values())
        return sum(side_of(piece) is not side for piece in lost)


def make_step(game: Game, move: Move) -> Step:
    """Play `move`, and describe it."""
    moved_in = engine.moves_in(game, move)
    board, mover = game.board, game.turn
    piece = piece_on(board, move.origin)
    taken = {square: piece_on(board, square) or piece for square in game.play(move)}
    call = ""
    if game.rules.king_warning and not game.outcome:
        if mover is Side.ATTACKERS and game.warned:
            call = WARNING
        elif mover is Side.DEFENDERS and moved_in:
            call = MOVING_IN
    return Step(move, piece, taken, call)


def steps_of(game: Game) -> list[Step]:
    replay = Game(game.rules, *game.start)
    return [make_step(replay, move) for move in game.moves]


def game_at(game: Game, ply: int) -> Game:
    """A copy of `game` as it stood after `ply` moves, before any resignation."""
    earlier = game.copy()
    while earlier.ply > ply or engine.declared(earlier):
        earlier.undo()
    return earlier


def position_of(game: Game, steps: Sequence[Step]) -> Position:
    danger = bool(game.king_in_danger())
    roads = game.open_roads()
    return Position(game.board, game.turn, game.outcome, game.king, roads, danger, tuple(steps))


def risks(game: Game, origin: Square) -> Iterator[tuple[Square, bool]]:
    """Each square that a piece can reach, nearest first, and whether it could be taken there."""
    moves = [move for move in game.legal_moves() if move.origin == origin]
    moves.sort(key=lambda m: abs(m.target.file - origin.file) + abs(m.target.rank - origin.rank))
    for move in moves:
        trial = game.copy()
        lost = move.target in trial.play(move)
        yield move.target, lost or move.target in trial.pieces_in_danger(game.turn)
