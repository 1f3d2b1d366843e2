"""`Game`: a position with its history. It checks all input before it reaches a kernel."""

from typing import Any

import numpy as np

from tafl_env.core import (
    REASONS,
    SIDES,
    WINNERS,
    Move,
    Outcome,
    Piece,
    Reason,
    Side,
    Square,
    decode_move,
    decode_square,
    encode_move,
)
from tafl_env.errors import IllegalMoveError, InputError, NotationError
from tafl_env.inputs.settings import shorten
from tafl_env.kernels import movegen, play, state, threats
from tafl_env.rules import Rules
from tafl_env.rules.layouts import Grid, parse_board, write_position
from tafl_env.rules.tables import as_grid
from tafl_env.rules.variant import diagram

MAX_PERFT_DEPTH = 32


class Game:
    """A game under `rules`, from their start or from a position record or diagram."""

    def __init__(
        self, rules: Rules, position: str | None = None, turn: Side | str | None = None
    ) -> None:
        self._rules = rules = Rules.load(rules)
        self._tables = rules._tables
        self._declared: Outcome | None = None
        self._first = rules.first if turn is None else Side(turn)
        if position is None and self._first is rules.first:
            self._start = rules.layout
            self._state = state.copy_record(rules._start)
            return
        if not isinstance(position, str | None):
            raise NotationError(f"a position is a record or a diagram, not {shorten(position)}")
        grid = parse_board(rules.layout if position is None else position)
        if len(grid) != rules.size:
            raise NotationError(f"the position has {len(grid)} ranks; the rules need {rules.size}")
        if Piece.KING not in grid and (turn is None or self._first is Side.ATTACKERS):
            raise NotationError("the position has no king")
        self._start = write_position(grid)
        self._state = state.new_record(state.POSITION)
        play.set_up(self._state, self._tables, grid, SIDES.index(self._first))

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def turn(self) -> Side:
        return SIDES[self._state["turn"]]

    @property
    def ply(self) -> int:
        """The number of moves played."""
        return int(self._state["ply"])

    @property
    def board(self) -> Grid:
        """A fresh `[rank, file]` array of `Piece` values, counted from a1."""
        return np.array(as_grid(self._state["board"], self._rules.size))

    @property
    def position(self) -> str:
        """The OpenTafl position record."""
        return write_position(self.board)

    @property
    def start(self) -> tuple[str, Side]:
        """The position record and the side to move with which this game began."""
        return self._start, self._first

    @property
    def moves(self) -> list[Move]:
        """The moves played so far."""
        return [decode_move(code) for code in self._state["history"]["move"][: self.ply].tolist()]

    @property
    def outcome(self) -> Outcome | None:
        reason = REASONS[self._state["ending"]]
        if reason is None:
            return self._declared
        return Outcome(WINNERS[self._state["winner"]], reason)

    @property
    def king(self) -> Square | None:
        """The king's square, or None once he is captured."""
        return decode_square(int(self._state["king"])) if self._state["king"] else None

    def legal_moves(self) -> list[Move]:
        return [] if self.outcome else [decode_move(code) for code in self._move_codes()]

    def play(self, move: Move | str) -> list[Square]:
        """Make a move, and return the squares of the pieces that it captured."""
        code = self._check(move)
        fallen = int(self._state["fallen"])
        play.play_move(self._state, self._tables, code)
        return self._fallen_since(fallen)

    def undo(self) -> None:
        """Take back the last move or, if one ended the game, the resignation or agreed draw."""
        if self._declared:
            self._declared = None
        elif self.ply:
            play.unmake_move(self._state, self._tables)
        else:
            raise IllegalMoveError("there is no move to undo")

    def resign(self, side: Side | str | None = None) -> None:
        """End the game as a loss for `side`, by default the side to move."""
        self._declare(Outcome(Side(side or self.turn).opponent, Reason.RESIGNATION))

    def agree_draw(self) -> None:
        self._declare(Outcome(None, Reason.AGREEMENT))

    def open_roads(self) -> list[list[Square]]:
        """The king's free roads, whoever's turn it is: each from beside him up to the goal."""
        if self.outcome:
            return []
        king = int(self._state["king"])
        return [
            [decode_square(square) for square in range(king + step, end + step, step)]
            for direction, step in enumerate(state.STEPS)
            if (end := threats.road_end(self._state, self._tables, king, direction))
        ]

    def king_in_danger(self) -> bool:
        """Whether the attackers could take the king if they moved now."""
        return not self.outcome and threats.king_capture(self._state, self._tables) != 0

    def pieces_in_danger(self, side: Side | str | None = None) -> list[Square]:
        """The pieces that their enemy could take if it moved now: `side`'s, or both sides'."""
        if self.outcome:
            return []
        danger: set[Square] = set()
        for victim in SIDES if side is None else [Side(side)]:
            trial = self.copy()
            if trial.turn is victim:
                play.make_pass(trial._state, self._tables)
            fallen = int(trial._state["fallen"])
            for code in trial._move_codes():
                play.make_move(trial._state, self._tables, code)
                danger.update(set(trial._fallen_since(fallen)) - {decode_move(code).target})
                play.unmake_move(trial._state, self._tables)
        return sorted(danger)

    @property
    def warned(self) -> bool:
        """Whether "watch your king" stands called, in a variant that has the king's warning."""
        return bool(self._state["warned"])

    def perft(self, depth: int) -> int:
        """Count move sequences of `depth` plies, ignoring repetition and the quiet limit."""
        if not 0 <= depth <= MAX_PERFT_DEPTH:
            raise InputError(f"the perft depth must be from 0 to {MAX_PERFT_DEPTH}, not {depth}")
        if depth == 0:
            return 1
        if self._declared or state.ONGOING < self._state["ending"] < state.REPETITION:
            return 0
        position = state.copy_record(self._state)
        position["ending"] = state.ONGOING
        return play.perft(position, self._tables, np.zeros(depth, state.MOVE_LIST), int(depth))

    def copy(self) -> "Game":
        """An independent game with the same history."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _state=state.copy_record(self._state))
        return twin

    __copy__ = copy

    def __getstate__(self) -> tuple[Any, ...]:
        return self._rules, self.start, self.moves, self._declared

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        rules, start, moves, declared = saved
        Game.__init__(self, rules, *start)
        for move in moves:
            self.play(move)
        self._declared = declared

    def __str__(self) -> str:
        return diagram(self._rules, self.board)

    def __repr__(self) -> str:
        return f"<Game {self._rules.name!r} {self.position} {self.outcome or self.turn}>"

    def _move_codes(self) -> list[int]:
        found = state.new_record(state.MOVE_LIST)
        return list(
            found["moves"][: movegen.generate_moves(self._state, self._tables, found)].tolist()
        )

    def _fallen_since(self, count: int) -> list[Square]:
        codes = self._state["fallen_squares"][count : self._state["fallen"]].tolist()
        return sorted(decode_square(code) for code in codes)

    def _declare(self, outcome: Outcome) -> None:
        if self.outcome:
            raise IllegalMoveError(f"the game is over: {self.outcome}")
        self._declared = outcome

    def _check(self, move: Move | str) -> int:
        """The code of a legal move, or an error that says why it is not one."""
        if isinstance(move, str):
            move = Move.parse(move)
        elif not (isinstance(move, Move) and all(isinstance(end, Square) for end in move)):
            raise NotationError(f"expected a Move or its text, got {shorten(move)}")
        size = self._rules.size
        if self.outcome:
            fault = f"the game is over: {self.outcome}"
        elif not (move.origin.fits(size) and move.target.fits(size)):
            fault = f"it is off the {size}x{size} board"
        elif movegen.is_legal(self._state, self._tables, code := encode_move(move)):
            return code
        elif not (piece := self.board[move.origin.rank, move.origin.file]):
            fault = f"there is no piece on {move.origin}"
        elif (piece == Piece.ATTACKER) != (self.turn is Side.ATTACKERS):
            fault = f"it is the {self.turn}' turn"
        elif (move.origin.file == move.target.file) == (move.origin.rank == move.target.rank):
            fault = "a piece moves along a rank or a file"
        else:
            fault = f"the way to {move.target} is blocked, too long, or barred to that piece"
        raise IllegalMoveError(f"{move} is illegal: {fault}")
