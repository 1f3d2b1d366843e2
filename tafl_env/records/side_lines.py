"""Reads the moves of a transcript's lines, and plays its side lines into a tree."""

import re
from functools import lru_cache
from typing import NamedTuple

from tafl_env.core import Move, encode_move
from tafl_env.errors import InputError, NotationError
from tafl_env.game import Game
from tafl_env.kernels.state import NO_MOVE
from tafl_env.records.record import GameRecord
from tafl_env.records.remarks import joined
from tafl_env.records.transcript import Line, Transcript
from tafl_env.records.tree import Node

_COUNTED = re.compile(r"(?<=[0-9])x([0-9]{1,2})[+#]*+$|#$")  # as PGN ends a move


class Written(NamedTuple):
    move: Move
    code: int
    mark: str
    squares: frozenset[str]  # those that it claims to take
    total: int | None  # or how many


@lru_cache(maxsize=1 << 16)
def parse_word(text: str) -> Written | None:
    mark = text[len(bare := text.rstrip("!?")) :]
    counted = _COUNTED.search(bare := bare.lower())
    try:
        move = Move.parse(bare[: counted.start() if counted else None] + mark)
    except NotationError:
        return None
    code = encode_move(move) if move.origin.fits() and move.target.fits() else NO_MOVE
    squares = frozenset(re.findall("[a-z][0-9]+", bare.partition("x")[2]))
    total = int(counted[1]) if counted and counted[1] else None
    return Written(move, code, mark, squares, total)


def texts_of(line: Line, moves: list[Written]) -> dict[int, str]:
    """Each comment with the mark of its move in front."""
    marks = line.marks | {ply: move.mark for ply, move in enumerate(moves, 1) if move.mark}
    plies = sorted({*marks, *line.comments})
    return {ply: joined(marks.get(ply, ""), line.comments.get(ply, "")) for ply in plies}


def _in_words(line: Line, first: int) -> str:
    """A side line after its `first` moves, with its comments and its own side lines."""
    words: list[str] = []
    stack = [(line, first)]
    while stack:
        line, first = stack.pop()
        words += ["or" if words else "", "" if first else line.comments.get(0, "")]
        for ply, move in enumerate(line.moves[first:], first + 1):
            words += [move.text + line.marks.get(ply, ""), line.comments.get(ply, "")]
        stack += [(branch, 0) for after, branch in line.branches if after > first or not first]
    return joined(*words)


class SideLines:
    """Plays a game's side lines into its tree. What cannot be played is kept as a comment."""

    def __init__(self, record: GameRecord, transcript: Transcript, game: Game) -> None:
        self.root, self.fault = record.tree(), ""
        self._game, self._line = game, transcript.line  # the game stands at its end
        self._waiting: list[tuple[Line, Node]] = []
        *_, last = main = [self.root, *self.root.main_line()]
        self._branch(transcript, main)
        while self._waiting:
            self._play(*self._waiting.pop())
        for twin in last.parent.children[1:] if last.parent and last.result else ():
            if twin.move == last.move and not twin.text:  # see `tree_to_write`
                twin.delete()
                last.children += twin.children
                for child in twin.children:
                    child.parent = last

    def _branch(self, line: Line, nodes: list[Node]) -> None:
        """The latest branch is played first, so that the game only ever has to go back."""
        latest_first = sorted(line.branches, key=lambda pair: -pair[0])
        for after, branch in reversed(latest_first):
            if 0 <= after < len(nodes):
                self._waiting.append((branch, nodes[after]))
            elif not 0 <= after <= len(line.moves):
                self._keep(branch, 0, nodes[-1], "it stands in place of no move")

    def _play(self, line: Line, start: Node) -> None:
        for _ in range(self._game.ply - start.ply):
            self._game.undo()
        nodes, moves, cause = [start], [], ""
        try:
            for text, _ in line.moves:
                self._game.play(move.move if (move := parse_word(text)) else text)
                assert move
                moves.append(move)
                nodes.append(Node(nodes[-1], move.move))
        except InputError as error:
            cause = str(error)
        texts = texts_of(line, moves)
        for ply, node in enumerate(nodes[1:], 1):
            node.text = texts.get(ply, "")
        if texts.get(0) and (moves or not cause):
            first = nodes[bool(moves)]
            first.comment = joined(texts[0], first.comment)
        if cause:
            self._keep(line, len(moves), nodes[-1], cause)
        if moves or not cause:
            self._branch(line, nodes)

    def _keep(self, line: Line, first: int, node: Node, cause: str) -> None:
        number = line.moves[first].line if line.moves else self._line
        self.fault = self.fault or f"line {number}: a side line cannot be played: {cause}"
        node.text = joined(node.text, f"Unplayable line: {_in_words(line, first)}")
