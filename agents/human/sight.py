"""`Sight`: the kernels' view of one variant, for playing and for training alike."""

import zlib

from agents.human.kernels.glance import glance
from agents.human.kernels.look import WIN, look, take_back
from agents.human.kernels.state import MIND
from agents.human.kernels.study import budget_for, study
from agents.human.weights import guide_for
from agents.networks.family import Arrays
from agents.networks.sparse.compiled import compile_network
from tafl_env import Rules, engine
from tafl_env.kernels.play import play_move
from tafl_env.kernels.state import Position, new_record


def book_salt(rules: Rules) -> int:
    """Variants that agree in these rules share their openings."""
    return zlib.crc32(f"{rules.size} {rules.goal} {rules.king_capture} {rules.king_armed}".encode())


class Sight:
    """It describes unfinished positions in `mind`, and leaves them as they were."""

    def __init__(self, rules: Rules) -> None:
        self.tables, self.mind = engine.tables_of(rules), new_record(MIND)
        self._guide = compile_network(guide_for(rules))
        self.mind["salt"], self._budget = book_salt(rules), budget_for(rules.size)

    def glance(self, position: Position, weights: Arrays) -> int:
        """The number of legal moves."""
        return glance(self.mind, self._guide, position, self.tables, weights["book"])

    def study(self, position: Position, weights: Arrays) -> int:
        """After `glance`, the length of the shortlist."""
        table, head = weights["glance_table"], weights["glance_head"]
        return study(self.mind, self._guide, position, self.tables, table, head)

    def value(self, position: Position, move: int, effort: float) -> float:
        """After `glance`, the logit of a move's value, by `effort` times the search of `study`."""
        budget = effort * self._budget
        play_move(position, self.tables, move)
        found = look(self.mind, self._guide, position, self.tables, budget, -WIN, WIN, 0)
        take_back(position, self.tables)
        return -found
