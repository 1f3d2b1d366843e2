"""Every switch of the tafl family: one record each, in the order in which to learn them.

A new switch is a record here, and a row in docs/variants.md. Its default must be the classic game,
since stored hashes leave defaults out. Its network inputs take the next free numbers, and are 0 at
the default: their order is part of the general models' file format.
"""

from dataclasses import dataclass, field, fields, replace
from math import inf
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from tafl_env.core import Side
from tafl_env.inputs.settings import CHECKED, printable
from tafl_env.kernels.state import ATTACKERS, DEFENDERS, NOBODY, PLY_LIMIT
from tafl_env.rules.layouts import parse_board, resolve_layout
from tafl_env.rules.switch import Key, Switch, counted, sentence, switch, who
from tafl_env.rules.values import (
    CENTRE,
    CORNERS,
    MAX_CAMPS,
    PIECE_NAMES,
    Count,
    Label,
    Zone,
    choice,
    read_side,
)

Goal: TypeAlias = Literal["corner", "edge"]
KingCapture: TypeAlias = Literal[
    "sandwich", "surround", "surround-with-edge", "surround-near-throne", "surround-on-throne"
]
KingArmed: TypeAlias = Literal["yes", "no", "waiting", "moving"]
MovingIn: TypeAlias = Literal["safe", "forbidden", "captured"]
Shieldwall: TypeAlias = Literal["off", "on", "corners"]
Repetition: TypeAlias = Literal["draw", "attackers-win", "mover-wins", "mover-loses", "ignored"]
NoMove: TypeAlias = Literal["loss", "draw"]

_ON = (True,)
_OFF_ON = {False: "Off", True: "On"}
_YES_NO = {"y": True, "n": False}
_FOUR_SIDES = "king is captured only when attackers close in on all four of his sides"
_KING_CAPTURE = {
    "sandwich": "The king is captured as a soldier is, between two attackers.",
    "surround": f"The {_FOUR_SIDES}, so he is safe on the edge of the board.",
    "surround-with-edge": f"The {_FOUR_SIDES}. The edge of the board counts as one of them.",
    "surround-near-throne": f"On or beside the throne, the {_FOUR_SIDES}. Elsewhere two attackers"
    " capture him like a soldier.",
    "surround-on-throne": f"On the throne, the {_FOUR_SIDES}. Elsewhere two attackers capture him"
    " like a soldier.",
}
_SHIELDWALL = (
    "Shieldwall: a row of two or more enemies along the edge is captured at once when your pieces"
    " face each of them and close both ends.{} A king in the row survives."
)
# In words, and the winner by the side whose move repeated the position.
_REPETITION = {
    "draw": ("the game is drawn", (NOBODY, NOBODY)),
    "attackers-win": ("the attackers win", (ATTACKERS, ATTACKERS)),
    "mover-wins": ("the side that just moved wins", (ATTACKERS, DEFENDERS)),
    "mover-loses": ("the side that just moved loses", (DEFENDERS, ATTACKERS)),
    "ignored": ("", (NOBODY, NOBODY)),
}


def _say_repetition(rules: "Switches") -> str:
    if not (result := _REPETITION[rules.repetition][0]):
        return "Positions may be repeated freely."
    times = "twice" if rules.repetition_count == 2 else f"{rules.repetition_count} times"
    return f"When a position has come up {times} with the same side to move, {result}."


def range_of(rules: "Switches", piece: str) -> int:
    """Its longest move, or 0 if only the board limits it."""
    limit: int = getattr(rules, f"{piece}_range")
    return limit if limit < rules.size - 1 else 0


def _range(piece: str, first_input: int) -> Any:
    """The three share OpenTafl's key `spd`, and the table `reach`."""

    def say(rules: "Switches") -> str:
        limit = range_of(rules, piece)
        alike = who(tuple(name for name in PIECE_NAMES if range_of(rules, name) == limit))
        far = "only one square" if limit == 1 else f"at most {limit} squares"
        return sentence(f"{alike} may move {far} at a time") if limit else ""

    return switch(
        0,
        "moves",
        f"Range of {who((piece,))}",
        {0: "Any", 1: "1", 2: "2", 3: "3"},
        say,
        sentence(f"{who((piece,))} may move any distance"),
        Key("spd", "-1", {}),
        inputs={first_input: lambda r: 1 / (range_of(r, piece) or inf), first_input + 3: (1,)},
    )


@dataclass(frozen=True, eq=False, repr=False)
class Switches:
    """The data of a variant."""

    __pydantic_config__ = CHECKED

    name: Label = "custom"
    description: Annotated[str, AfterValidator(printable)] = ""
    layout: Annotated[str, AfterValidator(resolve_layout)] = field(
        default_factory=lambda: resolve_layout("diamond")
    )
    goal: Annotated[Goal, choice(Goal, corners="corner", edges="edge")] = switch(
        "corner",
        "basics",
        "The king's goal",
        {"corner": "A corner", "edge": "The edge"},
        lambda r: (
            "The defenders win when the king reaches"
            f" {'any square on the edge of the board' if r.goal == 'edge' else 'a corner'}."
            " The attackers win by capturing him."
        ),
        opentafl=Key("esc", "c", {"c": "corner", "e": "edge"}),
        table={"edge_goal": ("edge",)},
        inputs={0: ("edge",)},
    )
    first: Annotated[Side, BeforeValidator(read_side)] = switch(
        Side.ATTACKERS,
        "basics",
        "First move",
        {side: side.title() for side in Side},
        lambda r: f"The {r.first} move first. The sides take turns, and nobody may pass.",
        opentafl=Key("atkf", "y", {"y": "attackers", "n": "defenders"}),
    )
    attacker_range: Count = _range("attacker", 9)
    defender_range: Count = _range("defender", 10)
    king_range: Count = _range("king", 11)
    moving_in: Annotated[MovingIn, choice(MovingIn)] = switch(
        "safe",
        "captures",
        "Moving in between two",
        {"safe": "Safe", "forbidden": "Forbidden", "captured": "Captured"},
        {
            "safe": "It is safe to move in between two enemies.",
            "forbidden": "A soldier may not stop between two enemies.",
            "captured": "A soldier who stops between two enemies makes his own captures, and is"
            " then lost if he still stands between them.",
        },
        table={"moving_in": lambda r: get_args(MovingIn).index(r.moving_in)},
        inputs={15: ("forbidden",), 16: ("captured",)},
    )
    shieldwall: Annotated[Shieldwall, choice(Shieldwall, true="on", false="off")] = switch(
        "off",
        "captures",
        "Shieldwall",
        {"off": "Off", "on": "On", "corners": "With corners"},
        {
            "on": _SHIELDWALL.format(""),
            "corners": _SHIELDWALL.format(" An empty corner may close one end."),
        },
        "A row along the edge cannot be captured at once.",
        Key("sw", "n", {"n": "off", "w": "on", "s": "corners"}),
        table={"shieldwall": ("on", "corners"), "shieldwall_corners": ("corners",)},
        inputs={17: ("on", "corners")},
    )
    shieldwall_front: bool = switch(
        False,
        "captures",
        "Shieldwall from the front",
        _OFF_ON,
        {
            False: "The move that completes a shieldwall must close one of its ends.",
            True: "The move that completes a shieldwall may close an end, or face the row.",
        },
        "This needs the shieldwall.",
        Key("swf", "y", {"y": False, "n": True}),
        table={"shieldwall_front": _ON},
        matters=lambda r: r.shieldwall != "off",
    )
    linnaean_capture: bool = switch(
        False,
        "captures",
        "Linnaean capture",
        _OFF_ON,
        lambda r: (
            "When the king is on the throne with attackers on three sides, a defender on the"
            " fourth side can be captured against him."
            if r.linnaean_capture and r.throne.squares
            else ""
        ),
        "No defender is captured against a besieged king.",
        Key("linc", "n", _YES_NO),
        table={"linnaean": _ON},
        inputs={20: _ON},
    )
    king_armed: Annotated[KingArmed, choice(KingArmed, true="yes", false="no")] = switch(
        "yes",
        "king",
        "The king captures",
        {"yes": "Always", "no": "Never", "waiting": "Standing still", "moving": "By moving"},
        {
            "yes": "The king is armed: he captures like any other piece.",
            "no": "The king is unarmed: he takes no part in captures.",
            "waiting": "The king cannot capture by moving, but a defender can trap an enemy"
            " against him.",
            "moving": "The king can capture by moving, but a defender cannot trap an enemy"
            " against him.",
        },
        opentafl=Key("ka", "y", {"y": "yes", "n": "no", "a": "waiting", "h": "moving"}),
        table={"king_strikes": ("yes", "moving"), "king_waits": ("yes", "waiting")},
        inputs={6: ("no", "waiting"), 7: ("no", "moving")},
    )
    king_capture: Annotated[KingCapture, choice(KingCapture)] = switch(
        "surround",
        "king",
        "The king is taken by",
        {
            "sandwich": "Two",
            "surround-on-throne": "Four on the throne",
            "surround-near-throne": "Four near the throne",
            "surround-with-edge": "Four, with the edge",
            "surround": "Four",
        },
        lambda r: _KING_CAPTURE[
            r.king_capture if r.throne.squares or "throne" not in r.king_capture else "sandwich"
        ],
        opentafl=Key(
            "ks",
            "s",
            {"s": "surround", "w": "sandwich", "c": "surround-near-throne"}
            | {"m": "surround-with-edge", "y": "surround", "n": "sandwich"},
        ),
        table={"edge_surrounds": ("surround-with-edge",)},
        inputs={
            1: ("sandwich",),
            2: ("surround-with-edge",),
            3: ("surround-near-throne",),
            4: ("surround-on-throne",),
            5: ("sandwich", "surround-near-throne", "surround-on-throne"),
        },
    )
    king_warning: bool = switch(
        False,
        "king",
        "The king's warning",
        _OFF_ON,
        {
            True: '"Watch your king" is called when a move of the attackers threatens to capture'
            " the king. They can capture him only if it was called on their previous move."
        },
        "The king can be captured without a warning.",
        table={"warning": _ON},
        inputs={8: _ON},
    )
    defenders_win_at: Count = switch(
        0,
        "endings",
        "Attackers lose when down to",
        {0: "None", 1: "1", 2: "2", 3: "3"},
        lambda r: (
            "The defenders also win when their enemy is down to"
            f" {counted(r.defenders_win_at, 'attacker')}."
            if r.defenders_win_at
            else "The defenders also win by capturing every attacker."
        ),
        table={"defenders_win_at": lambda r: r.defenders_win_at},
        inputs={27: lambda r: min(r.defenders_win_at, 6) / 3},
    )
    lone_king_loses: bool = switch(
        False,
        "endings",
        "A lone king loses",
        _OFF_ON,
        {True: "The attackers also win when the king has no defender left."},
        "A king with no defender left plays on.",
        table={"lone_king_loses": _ON},
        inputs={28: _ON},
    )
    exit_fort: bool = switch(
        False,
        "endings",
        "Exit fort",
        _OFF_ON,
        {
            True: "Exit fort: the defenders win when the king is on the edge, can move, and is"
            " walled in by defenders whom the attackers can never capture. An empty square that"
            " the defenders seal off is no danger to the wall, since no attacker can reach it."
        },
        "A fort on the edge does not end the game.",
        Key("efe", "n", _YES_NO),
        table={"exit_fort": _ON},
        inputs={18: _ON},
    )
    encirclement: bool = switch(
        False,
        "endings",
        "Encirclement",
        _OFF_ON,
        {
            True: "Encirclement: the attackers win when they close a ring around the king and all"
            " the defenders, cutting them off from the edge."
        },
        "A ring around the defenders does not end the game.",
        Key("surf", "y", _YES_NO),
        table={"encirclement": _ON},
        inputs={19: _ON},
    )
    repetition: Annotated[Repetition, choice(Repetition, off="ignored")] = switch(
        "draw",
        "endings",
        "Repetition",
        {value: value.replace("-", " ").capitalize() for value in _REPETITION},
        _say_repetition,
        opentafl=Key(
            "tfr", "d", {"d": "draw", "i": "ignored", "w": "mover-wins", "l": "mover-loses"}
        ),
        table={"repetition_winner": lambda r: _REPETITION[r.repetition][1]},
        inputs={
            21: ("attackers-win",),
            22: ("mover-wins",),
            23: ("mover-loses",),
            24: ("ignored",),
        },
    )
    repetition_count: Annotated[int, Field(ge=2, le=PLY_LIMIT)] = switch(
        3,
        "endings",
        "The occurrence that counts",
        {2: "Second", 3: "Third", 4: "Fourth", 5: "Fifth"},
        _say_repetition,
        "Repetition is ignored.",
        table={"repetition_count": lambda r: r.repetition_count * (r.repetition != "ignored")},
        inputs={25: (2,)},
        matters=lambda r: r.repetition != "ignored",
    )
    no_move: Annotated[NoMove, choice(NoMove)] = switch(
        "loss",
        "endings",
        "A side with no move",
        {"loss": "Loses", "draw": "Draws"},
        {
            "loss": "When a side has no legal move, it loses.",
            "draw": "When a side has no legal move, the game is drawn.",
        },
        table={"no_move_loses": ("loss",)},
        inputs={26: ("draw",)},
    )
    quiet_limit: Count = switch(
        100,
        "endings",
        "Quiet moves that draw",
        {0: "Off", 50: "50", 100: "100", 200: "200"},
        lambda r: (
            f"The game is drawn after {counted(r.quiet_limit, 'move')} in a row without a capture,"
            " counting both sides' moves."
            if r.quiet_limit
            else ""
        ),
        "The game may go on for long without a capture.",
        table={"quiet_limit": lambda r: r.quiet_limit},
        inputs={29: (0,)},
    )
    throne: Zone = Zone((CENTRE,), may_stop=("king",), hostile_empty=PIECE_NAMES)
    corners: Zone = Zone((CORNERS,), ("king",), ("king",), hostile_empty=PIECE_NAMES)
    camps: Annotated[dict[Label, Zone], Field(max_length=MAX_CAMPS)] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of squares along a side of the board."""
        return self.layout.count("/") - 1

    @property
    def zones(self) -> dict[str, Zone]:
        """The throne, the corners and the camps, by their keys in a variant file."""
        camps = {f"camps.{name}": zone for name, zone in self.camps.items()}
        return {"throne": self.throne, "corners": self.corners, **camps}


SWITCHES: dict[str, Switch] = {
    each.name: replace(each.metadata["switch"], key=each.name)
    for each in fields(Switches)
    if each.metadata
}


def corners_stay_empty(rules: Switches) -> bool:
    """Whether no piece can stand on a corner while the game goes on."""
    if rules.goal != "corner" or not set(rules.corners.may_stop) <= {"king"}:
        return False
    grid = parse_board(rules.layout)
    return not any(grid[rank, file] for file, rank in rules.corners.locate(rules.size))


def zones_in_play(rules: Switches) -> dict[str, Zone]:
    """The zones, less the hostility of occupied corners where none can be occupied."""
    idle = {"corners": replace(rules.corners, hostile_occupied=())}
    return rules.zones | idle if corners_stay_empty(rules) else rules.zones
