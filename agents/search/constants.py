"""The searches' named constants. A spec overrides one by name: `trained:futility_margin=100`."""

from collections.abc import Mapping
from dataclasses import dataclass

from agents.base import AgentError
from tafl_env.inputs.settings import shorten, suggestion


@dataclass(frozen=True)
class Constant:
    """It takes whole numbers only if its default is an `int`."""

    default: float
    low: float  # the range that a spec may set and a tuner explores, both ends included
    high: float
    meaning: str

    @property
    def whole(self) -> bool:
        return isinstance(self.default, int)

    def read(self, name: str, value: float | str) -> float:
        try:
            number = float(value)
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (self.whole and number % 1):
            raise AgentError(
                f"{name}={shorten(value)} should be a {'whole ' * self.whole}number"
                f" from {self.low} to {self.high}"
            )
        return int(number) if self.whole else number


# By the kind of search. Margins are in score units, of which 400 make one logit of the value.
CONSTANTS = {
    "alphabeta": {
        "futility_margin": Constant(
            125, 20, 400, "The margin a ply, below alpha, past which quiet moves are skipped"
        ),
        "standing_margin": Constant(
            55, 20, 400, "The margin a ply, above beta, past which a node is not searched"
        ),
        "move_budget": Constant(8, 1, 30, "Quiet moves tried at depth 1; it grows with the depth"),
        "principal_budget": Constant(12, 2, 60, "The same, on the principal line"),
        "unhinted_depth": Constant(
            3, 2, 12, "From this depth on, a node without a move in the table loses a ply"
        ),
        "reduction": Constant(
            70, 10, 150, "Late moves lose this many hundredths of log(depth) * log(moves) plies"
        ),
        "policy_depth": Constant(1, 1, 6, "From this depth on, the policy orders the moves"),
        "extension_plies": Constant(
            2, 0, 12, "Threats are extended this far past the nominal depth"
        ),
        "pruning_depth": Constant(5, 1, 12, "Margins and move budgets apply up to this depth"),
        # At 0, each of the rest is off.
        "table_leaves": Constant(1, 0, 1, "Whether leaves are kept in the table"),
        "table_standing": Constant(1, 0, 1, "Whether a stored score stands in for the evaluation"),
        "capture_margin": Constant(500, 0, 1000, "A leaf this far below alpha tries no captures"),
        "razor_depth": Constant(1, 0, 3, "Up to this depth, a node far below alpha is a leaf"),
        "policy_reduction": Constant(
            45, 0, 100, "Hundredths of a ply lost for each logit below the best move"
        ),
        "policy_window": Constant(
            210, 0, 1000, "Quiet moves this many hundredths of a logit below the best are skipped"
        ),
        "cut_reduction": Constant(
            60, 0, 200, "Hundredths of a ply that late moves lose where a cutoff is expected"
        ),
        "sharp_reduction": Constant(
            1, 0, 1, "Whether late threats and replies to threats are reduced too"
        ),
        "history_discount": Constant(
            13, 0, 16, "Sixteenths taken off the weight of a move's history"
        ),
        "enclosures": Constant(1, 0, 1, "Whether it sees forts, rings and shieldwalls coming"),
        "aspiration": Constant(
            45, 0, 400, "The root's first move is searched this near its last score, at first"
        ),
        "root_gap": Constant(
            120, 0, 400, "Hundredths of a ply that a root move loses for each 100 that it trailed"
        ),
        "gap_reduction": Constant(
            45, 0, 200, "The same for late moves, by how far their node stands below alpha"
        ),
        "singular_depth": Constant(
            5, 0, 12, "From this depth on, a move that alone holds the score gains a ply"
        ),
        "road_bonus": Constant(
            60, 0, 400, "Opening one road is not forcing, but adds this many hundredths of a logit"
        ),
    },
    "mcts": {
        "exploration": Constant(1.25, 0.1, 5.0, "The weight of the policy against the values"),
        "urgency": Constant(0.03, 0.0, 1.0, "How far below its parent an untried move is valued"),
        "centring": Constant(
            1.0, 0.0, 1.0, "The share of the root's logit from which values are measured"
        ),
        "leaf_margin": Constant(
            40, 0, 30_000, "A leaf that is this much worse than the best beside it is left at that"
        ),
        "leaf_plies": Constant(
            8, 0, 8, "How far a sparse network's leaves follow captures and threats"
        ),
    },
}


def read_constant(search: str, name: str, value: float | str) -> float:
    """A checked value for one constant of the search "alphabeta" or "mcts"."""
    known = CONSTANTS[search]
    if name not in known:
        raise AgentError(f"{search} has no constant {shorten(name)}; {suggestion(name, known)}")
    return known[name].read(name, value)


def held_at(search: str, values: Mapping[str, float]) -> dict[str, float]:
    """Constants that play as `values` once did: whatever the search has gained since is off."""
    known = CONSTANTS[search]
    off: dict[str, float] = {name: 0 for name, constant in known.items() if constant.low == 0}
    return off | {name: value for name, value in values.items() if name in known}


def constants_for(search: str, changes: Mapping[str, float] | None = None) -> dict[str, float]:
    """All of a search's constants: the defaults, with `changes` checked and applied."""
    defaults = {name: constant.default for name, constant in CONSTANTS[search].items()}
    return defaults | {k: read_constant(search, k, v) for k, v in (changes or {}).items()}
