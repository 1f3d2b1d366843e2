"""`Node`: a move in a tree of lines. Nothing here recurses, since a line may be 4,000 deep."""

from collections.abc import Iterator

from tafl_env.core import Move, Outcome, Square
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.inputs.settings import shorten
from tafl_env.records.remarks import MARKS, Remarks, joined


class Node:
    """A move with its remarks, or at the root the start. The first child goes on with its line."""

    def __init__(self, parent: "Node | None" = None, move: Move | None = None, text: str = ""):
        self.parent, self.move = parent, move
        self.text = text  # the mark, the comment and the note, as a record holds them
        self.ply: int = parent.ply + 1 if parent else 0
        self.children: list[Node] = []
        self.result: Outcome | None = None  # where the game ended; what follows is analysis
        if parent:
            parent.children.append(self)

    @property
    def _remarks(self) -> Remarks:
        return Remarks.parse(self.text) if self.parent else Remarks(comment=self.text)

    @property
    def comment(self) -> str:
        """The user's own words."""
        return self._remarks.comment

    @comment.setter
    def comment(self, comment: str) -> None:
        self.text = str(self._remarks._replace(comment=comment))

    @property
    def mark(self) -> str:
        """The user's own mark."""
        return self._remarks.mark

    @mark.setter
    def mark(self, mark: str) -> None:
        if mark and mark not in MARKS:
            raise InputError(f"a mark is one of {' '.join(MARKS)}, not {shorten(mark)}")
        if mark and not self.parent:
            raise InputError("only a move can have a mark, and this is the start")
        self.text = str(self._remarks._replace(mark=mark))

    @property
    def note(self) -> str:
        """What a review said."""
        return self._remarks.note

    @property
    def review_mark(self) -> str:
        return self._remarks.review_mark

    @property
    def moves(self) -> list[Move]:
        """From the start to here."""
        return [node.move for node in self._upwards() if node.move][::-1]

    @property
    def following(self) -> "Node | None":
        """The next move of the same line."""
        return self.children[0] if self.children and not (self.result and self.parent) else None

    @property
    def is_main(self) -> bool:
        return not self._forks()

    def main_line(self) -> list["Node"]:
        """The rest of this node's line."""
        line, node = [], self
        while following := node.following:
            line.append(node := following)
        return line

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, depth first, and so its own line first."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)

    def add(self, move: Move | str) -> "Node":
        """The child with this move, which is made if need be. It is not checked to be legal."""
        move = Move.parse(move) if isinstance(move, str) else move
        return next((child for child in self.children if child.move == move), None) or Node(
            self, move
        )

    def promote(self) -> None:
        """Let this line take the place of the one from which it branches."""
        for fork in self._forks()[:1]:
            fork._take_over()

    def make_main(self) -> None:
        for fork in self._forks():
            fork._take_over()

    def delete(self) -> "Node":
        """Remove this move and all that follows it. Returns the move before."""
        if not self.parent:
            raise InputError("the start of a game cannot be deleted")
        self.parent.children.remove(self)
        return self.parent

    def text_with_result(self) -> str:
        """Only the main line has a result, so one that has left it is kept in words."""
        return joined(self.text, f"The game ended here: {self.result}." if self.result else "")

    def _upwards(self) -> Iterator["Node"]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def _forks(self) -> list["Node"]:
        """The first moves of the side lines that lead here, the nearest first."""
        return [n for n in self._upwards() if n.parent and n.parent.following is not n]

    def _take_over(self) -> None:
        parent = self.delete()
        parent.children.insert(0, self)
        parent.text, parent.result = parent.text_with_result(), None


def play_through(root: Node, game: Game) -> Iterator[tuple[Node, list[Square], Square | None]]:
    """Play every move of a tree in `game`, which stands at its root and then after each move.

    With each come the squares that it takes, and the king's square before it.
    """
    for node in root.walk():
        if node.move:
            for _ in range(game.ply - node.ply + 1):
                game.undo()
            king = game.king
            yield node, game.play(node.move), king
