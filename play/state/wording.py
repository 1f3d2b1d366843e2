"""What the client says about players, positions and results."""

import re

from play.state.players import LEVELS, RUN, ladder_of, rating_of
from play.state.position import MOVING_IN, Position, side_of
from tafl_env import Outcome, Reason, Rules, Side

_REASONS = {
    Reason.KING_ESCAPED: "The king has escaped.",
    Reason.KING_CAPTURED: "The king was captured.",
    Reason.FEW_ATTACKERS: "Too few attackers are left to hold the king.",
    Reason.LONE_KING: "The king has lost all his defenders.",
    Reason.EXIT_FORT: "The king has a fort on the edge that cannot be broken.",
    Reason.ENCIRCLEMENT: "The king and all his defenders are encircled.",
    Reason.REPETITION: "The same position came up too often.",
    Reason.NO_LEGAL_MOVE: "The {loser} have no legal move.",
    Reason.QUIET_LIMIT: "Too many moves went by without a capture.",
    Reason.PLY_LIMIT: "It reached the limit on a game's length.",
    Reason.RESIGNATION: "The {loser} resigned.",
    Reason.AGREEMENT: "Both players agreed to it.",
    Reason.FORFEIT: "The {loser} forfeited the game.",
}

_LEVEL_NOTES = (
    "For a first game",
    *["For a beginner"] * 2,
    *["For a casual player"] * 3,
    *["For a practised player"] * 3,
    *["For a strong player"] * 2,
    "The strongest level",
)

_RATING_NOTES = {
    1000: "For a first game",
    1400: "For a beginner",
    1800: "For a casual player",
    2200: "For a practised player",
}

HISTORY = (
    "Tafl games were played across the Viking world, from Ireland to the rivers of Russia, until "
    "chess took their place. Boards and pieces turn up in graves and ship burials, and the sagas "
    "mention the game, but nobody then wrote down its rules.",
    "In 1732 the botanist Linnaeus watched the Sámi play tablut and made notes. Most rules in "
    "use today are rebuilt from those notes, which is why there are so many variants.",
)
TIPS = {
    Side.DEFENDERS: (
        "Move your own men out of the king's way early, before the net closes.",
        "One open road can be blocked. Look for a square that gives the king two at once.",
        "A defender is worth about two attackers. Do not trade evenly.",
    ),
    Side.ATTACKERS: (
        "Close the ways out first, and hunt the king later.",
        "When a gold line appears, block it or capture the king at once.",
        "Keep your men in touch with each other, and tighten the ring slowly.",
    ),
}
CONTROLS = {
    "Click, tap or drag": "Lift a piece and put it down",
    "Arrows or W A S D": "Pick a square or a button",
    "Enter or Space": "Lift, place, or press the button",
    "Esc": "Put the piece back, or go back",
    "Tab": "Go from the board to the buttons",
    "Comma, full stop": "Step back and on through the moves",
    "Left, Right, Home, End": "The same, in a review",
    "R, N, P": "Review, next mistake, play from here",
    "E, O": "The best lines, the openings",
    "C, K, L": "Comment, mark, the next side line",
    "T, Delete": "Promote a line, delete from this move",
    "F2, Ctrl+E": "Name the game, share it",
    "Ctrl+Z": "Undo",
    "Ctrl+S, Ctrl+O": "Save, open a game",
    "Ctrl+C, Ctrl+Shift+C, Ctrl+V": "Copy the position, copy the game, paste either",
    "H, M, F11": "Help, sound, full screen",
}


def title(name: str) -> str:
    """Any changes to a variant, which follow its name in brackets, stay as they are."""
    name, bracket, changes = name.partition(" (")
    words = (word[:1].upper() + word[1:] for word in re.split("[-_ ]", name))
    return " ".join(words) + bracket + changes


def variant_title(rules: Rules) -> str:
    return title(rules.name)


def board_size(rules: Rules) -> str:
    return f"{rules.size}\u00d7{rules.size}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def move_number(plies: int) -> int:
    """The number of the move that ends the first `plies`. A move is a turn for each side."""
    return (plies + 1) // 2


def length(plies: int) -> str:
    return counted(move_number(plies), "move")


def tally(results: tuple[int, ...]) -> str:
    won, lost, drawn = results
    return f"{won} won · {lost} lost" + f" · {drawn} drawn" * bool(drawn)


def level_note(spec: str) -> str:
    """Whom a level or a rating suits; nothing for another kind of agent."""
    if rating := rating_of(spec):
        notes = (note for below, note in _RATING_NOTES.items() if rating < below)
        return next(notes, "For a strong player")
    return _LEVEL_NOTES[LEVELS.index(spec)] if spec in LEVELS else ""


def run_of_results(level: str, suggested: str) -> str:
    up = ladder_of(level).index(suggested) > ladder_of(level).index(level)
    return f"{RUN} wins in a row. Ready for more?" if up else f"{RUN} losses in a row. Ease off?"


def last_move(position: Position, names: dict[Side, str]) -> str:
    if not (step := position.last) or not (side := side_of(step.piece)):
        return ""
    taken = sum(side_of(piece) is not side for piece in step.taken.values())
    took = f" and took {counted(taken, 'piece')}" * bool(taken)
    return f"{names[side] or f'The {side}'} played {step.move}{took}."


def aim(rules: Rules, side: Side) -> str:
    if side is Side.ATTACKERS:
        return "Capture the king"
    return "Get the king to " + ("a corner" if rules.goal == "corner" else "the edge")


def verdict(outcome: Outcome, viewer: Side | None = None) -> str:
    """Who won, for a person who played `viewer` or for an onlooker."""
    if not outcome.winner:
        return "Game cut off" if outcome.truncated else "A draw"
    return "You win!" if outcome.winner is viewer else f"The {outcome.winner} win"


def reason(position: Position, out_of_time: bool = False) -> str:
    assert position.outcome
    winner = position.outcome.winner
    sentence = "The {loser} ran out of time." if out_of_time else _REASONS[position.outcome.reason]
    return sentence.format(loser=winner.opponent if winner else position.turn)


def alert(position: Position) -> str:
    """The signals on the board in words, if there are any."""
    defending, parts = position.turn is Side.DEFENDERS, []
    if position.last and (call := position.last.call):
        parts.append(f"{call} A defender steps between two." if call == MOVING_IN else call)
    if position.roads:
        roads = "an open road" if len(position.roads) == 1 else f"{len(position.roads)} open roads"
        parts.append(
            f"The king has {roads}" + (": he can escape now." if defending else ". Stop him!")
        )
    if position.king_in_danger:
        parts.append(f"The king can be captured {'next move' if defending else 'now'}.")
    return " ".join(parts)
