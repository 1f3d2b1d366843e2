"""`Notebook`: a game with its side lines, comments and marks, and a place in them."""

from dataclasses import replace

from play.state.position import Step, make_step, position_of
from play.state.session import TITLE
from tafl_env import Game, GameRecord, Move
from tafl_env.records import Node


def path_to(node: Node) -> list[Node]:
    """The moves that lead to `node`, from the first."""
    path = []
    while node.parent:
        path.append(node)
        node = node.parent
    return path[::-1]


class Notebook:
    """`played` is the game that is reviewed: the main line, without moves tried after its end."""

    def __init__(self, record: GameRecord) -> None:
        self._record, self.root = record, record.tree()
        self.title = record.tags.get(TITLE, "")
        self.played = self.root.main_line()
        self.steps: dict[Node, Step] = {}
        self.version = 0  # rises with each change
        self.grown = self.written = False  # whether there are unsaved moves, and other changes
        self._describe()
        self._show(self.root)

    @property
    def ply(self) -> int:
        return self.node.ply

    @property
    def human_to_move(self) -> bool:
        return not self.game.outcome

    @property
    def branch(self) -> int | None:
        """Away from the game that was played: how many of its moves lead here."""
        shared = sum(a is b for a, b in zip(path_to(self.node), self.played, strict=False))
        return None if shared == self.ply else shared

    @property
    def line(self) -> list[Node]:
        """From the start, through this place, to the end of its line."""
        if self.branch is None and self.played:
            return [self.root, *self.played]
        line = [self.root, *path_to(self.node)]
        while line[-1].children:
            line.append(line[-1].children[0])
        return line

    def record(self) -> GameRecord:
        tags = {key: text for key, text in self._record.tags.items() if key != TITLE}
        tags |= {TITLE: self.title} if self.title else {}
        return replace(self._record, tags=tags).with_tree(self.root)

    def go_to(self, ply: int) -> None:
        """Go along this line. Past the end of the game lie any moves that were tried there."""
        line = self.line
        if ply == len(line) == self.ply + 1 and self.node.children:
            line.append(self.node.children[0])
        self.visit(line[min(max(ply, 0), len(line) - 1)])

    def go_to_game(self, ply: int) -> None:
        """Leave any side line for a place in the game itself."""
        self.visit([self.root, *self.played][min(max(ply, 0), len(self.played))])

    def visit(self, node: Node) -> None:
        if node is not self.node:
            self._show(node)

    def other_line(self) -> None:
        """Go to the next of the moves that were tried instead of this one, or else of the next."""
        node, parent = self.node, self.node.parent
        if parent and len(parent.children) > 1:
            self.visit(parent.children[(parent.children.index(node) + 1) % len(parent.children)])
        elif len(node.children) > 1:
            self.visit(node.children[1])

    def play(self, move: Move) -> None:
        """Step on if `move` has been tried here, and else add it."""
        step = make_step(self.game.copy(), move)
        node = self.node.add(move)
        if node not in self.steps:
            self.steps[node], self.grown, self.version = step, True, self.version + 1
        self._show(node)

    def write(self, comment: str) -> None:
        if comment != self.node.comment:
            self.node.comment = comment
            self._changed()

    def mark(self, mark: str) -> None:
        self.node.mark = mark
        self._changed()

    def rename(self, title: str) -> None:
        self.title = title
        self._changed()

    def promote(self, to_the_top: bool = False) -> None:
        (self.node.make_main if to_the_top else self.node.promote)()
        self._changed()

    def delete(self) -> None:
        """Drop this move, and all that follows it."""
        self._show(self.node.delete())
        self._changed()

    def _changed(self) -> None:
        self.written, self.version, main = True, self.version + 1, self.root.main_line()
        if main[: len(self.played)] != self.played:
            self.played = main

    def _start(self) -> Game:
        return Game(self._record.rules, self._record.position, self._record.turn)

    def _describe(self) -> None:
        game = self._start()
        for node in self.root.walk():
            if node.move:
                while game.ply >= node.ply:
                    game.undo()
                self.steps[node] = make_step(game, node.move)

    def _show(self, node: Node) -> None:
        # A resignation is left out, so that the position can be explored and played on.
        self.node, self.game = node, self._start()
        for move in node.moves:
            self.game.play(move)
        self.position = position_of(self.game, [self.steps[n] for n in path_to(node)])
