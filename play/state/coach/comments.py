"""What the coach says of a line, a move, a player's game and a puzzle."""

from collections import Counter

from agents.analysis import MARK_NAMES, Line, MoveReview, Puzzle
from play.state import wording
from play.state.coach.report import Report
from tafl_env import Side


def percent(chance: float) -> str:
    """0% and 100% are kept for what is proved."""
    share = round(100 * chance)
    return f"{min(max(share, 1), 99) if 0 < chance < 1 else share}%"


def proof(line: Line, viewer: Side | None = None) -> str:
    """Such as "You win in 3", if that is proved."""
    if not line.winner:
        return ""
    return f"{'You' if line.winner is viewer else f'The {line.winner}'} win in {line.wins_in}"


def standing(defenders_chance: float, viewer: Side | None) -> str:
    """The chances of the person who played, or else of the side that is ahead."""
    side = viewer or (Side.DEFENDERS if defenders_chance >= 0.5 else Side.ATTACKERS)
    chance = defenders_chance if side is Side.DEFENDERS else 1 - defenders_chance
    whose = "Your" if viewer else f"The {side}'"
    return f"{whose} chances are {percent(chance)}."


def mistake(report: Report, review: MoveReview, viewer: Side | None) -> tuple[str, str]:
    """A headline and an explanation, for the position before a bad move."""
    move = f"{wording.move_number(review.ply + 1)}. {review.move}{review.mark}"
    if report.lost_by(review):
        headline = f"{move} lost the game"
    elif review.mark in ("?", "??") and review is report.turning_point():
        headline = f"{move} turned the game"
    elif review.mark:
        headline = f"{move} is a {MARK_NAMES[review.mark]}"
    elif review is report.last_chance():
        headline = f"{move} missed the last chance"
    else:
        headline = f"{move} cost the most"
    whose = "Your" if review.side is viewer else f"The {review.side}'"
    text = f"{whose} chances fell from {percent(review.chance)} to {percent(review.chance_after)}"
    reply = report.at(review.ply + 1)
    if reply and reply.line.winner is reply.side and (won := proof(reply.line, viewer)):
        text += f": {won[0].lower()}{won[1:]}"
    text += f". Better was {review.best}"
    wins = review.line.winner is review.side
    text += f", which wins in {review.line.wins_in}." if wins else ", in green."
    return headline, text


def prospects(review: MoveReview, viewer: Side | None) -> str:
    """How things stood before a move that needs no warning."""
    if won := proof(review.line, viewer):
        return f"{won}, starting with {review.best}." if review.line.value > 0 else f"{won}."
    chance = review.chance if review.side is Side.DEFENDERS else 1 - review.chance
    return f"{standing(chance, viewer)} The best move is {review.best}."


def summary(marks: Counter[str]) -> str:
    """The worst two kinds of a player's marks."""
    kinds = [wording.counted(marks[m], MARK_NAMES[m]) for m in ("??", "?", "?!") if marks[m]]
    return ", ".join(kinds[:2]) or "no mistakes"


def grade(puzzle: Puzzle) -> str:
    rated = f"half of those rated {puzzle.rating} find it" if puzzle.rating else "few would find it"
    return f"Difficulty {puzzle.difficulty} of 5 · {rated}"


def trap(puzzle: Puzzle) -> str:
    """On the wrong first move that people are likeliest to try."""
    return f"The tempting move was {puzzle.trap.line[0]}. {puzzle.trap.text}" if puzzle.trap else ""
