"""`GameRecord`: a game as it is saved, whatever the format of its file."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from tafl_env.core import Move, Outcome, Side
from tafl_env.engine import declare
from tafl_env.errors import InputError
from tafl_env.game import Game
from tafl_env.records.remarks import joined, split_mark
from tafl_env.records.tree import Node, play_through
from tafl_env.rules import Rules


class SideMove(NamedTuple):
    """A move off the main line. It follows the latest move with a `ply` of one less."""

    ply: int
    move: Move
    text: str


@dataclass
class GameRecord:
    """A game as it is saved. `position` and `turn` are its start; by default, the rules' own."""

    rules: Rules
    position: str | None = None
    turn: Side | None = None
    moves: list[Move] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)
    comments: dict[int, str] = field(default_factory=dict)  # by the number of moves before it
    result: Outcome | None = None
    side_moves: list[SideMove] = field(default_factory=list)  # depth first; see `tree`

    def __post_init__(self) -> None:
        self.position = self.position or self.rules.layout
        self.turn = Side(self.turn or self.rules.first)

    @classmethod
    def from_game(cls, game: Game, /, **tags: object) -> "GameRecord":
        """The record of `game` so far. `_` in the name of a tag is written `-`."""
        named = {key.lower().replace("_", "-"): str(value) for key, value in tags.items()}
        return cls(game.rules, *game.start, game.moves, named, result=game.outcome)

    def to_game(self, plies: int | None = None) -> Game:
        """The game after its first `plies` moves or, by default, at its end with its result."""
        game = self.to_start()
        for move in self.moves[:plies]:
            game.play(move)
        if self.result and not game.outcome and game.ply == len(self.moves):
            declare(game, self.result)
        return game

    def tree(self) -> Node:
        """The root of a fresh tree of all the lines. `with_tree` takes it back once edited."""
        path = [Node(text=self.comments.get(0, ""))]
        for ply, move in enumerate(self.moves, 1):
            path.append(Node(path[-1], move, self.comments.get(ply, "")))
        path[-1].result = self.result
        for ply, move, text in self.side_moves:
            if ply <= len(path):  # or else `moves` has been cut short before this line
                path[ply:] = [Node(path[ply - 1], move, text)]
        return path[0]

    def with_tree(self, root: Node) -> "GameRecord":
        """A copy with the lines of this tree, which must all be legal."""
        deque(play_through(root, self.to_start()), maxlen=0)
        *before, last = root, *root.main_line()
        texts = [*(node.text_with_result() for node in before), last.text]
        others = islice(root.walk(), len(texts), None)
        return replace(
            self,
            moves=last.moves,
            tags=dict(self.tags),
            comments={ply: text for ply, text in enumerate(texts) if text},
            result=last.result or self.game_at(last).outcome,
            side_moves=[SideMove(n.ply, n.move, n.text_with_result()) for n in others if n.move],
        )

    def to_start(self) -> Game:
        """The game before its first move, and without its result."""
        return Game(self.rules, self.position, self.turn)

    def game_at(self, node: Node) -> Game:
        """The game after a move of this record's tree."""
        game = self.to_start()
        for move in node.moves:
            game.play(move)
        return game

    @property
    def marks(self) -> dict[int, str]:
        """The marks such as "??" with which comments begin, by the number of their move."""
        found = {ply: split_mark(comment)[0] for ply, comment in self.comments.items() if ply}
        return {ply: mark for ply, mark in found.items() if mark}

    def annotate(self, ply: int, comment: str = "", mark: str = "") -> None:
        """Add to the comment on move `ply`, counted from 1. A mark replaces an earlier one."""
        if not 1 <= ply <= len(self.moves):
            raise InputError(f"the game has moves 1 to {len(self.moves)}, not {ply}")
        node = Node(Node(), self.moves[ply - 1], self.comments.get(ply, ""))
        node.mark = mark or node.mark
        node.comment = joined(node.comment, comment)
        if node.text:
            self.comments[ply] = node.text
