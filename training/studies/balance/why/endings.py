"""How games end: each side's ways of winning, the king's last square, and the draws."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from tafl_env import Game, Piece, Reason, Rules, Side, Square
from tafl_env.rules.symmetry import transform_square
from training.studies.balance.why.points import Point, typical
from training.studies.driver import Row
from training.studies.games import WINNERS, record_of
from training.studies.text import counted

_WAYS = {
    Reason.KING_ESCAPED: "by the king's escape",
    Reason.KING_CAPTURED: "by taking the king",
    Reason.FEW_ATTACKERS: "by taking enough attackers",
    Reason.LONE_KING: "by taking every defender",
    Reason.EXIT_FORT: "by building an exit fort",
    Reason.ENCIRCLEMENT: "by closing a ring around the defenders",
    Reason.REPETITION: "by the rule on repetition",
    Reason.NO_LEGAL_MOVE: "by leaving the other side no move",
}
_CYCLE = 4  # plies: the shortest repetition
_ESCAPE, _HUNT, _IDLE = (
    "the king threatens to escape again and again, and the attackers can only block",
    "the attackers threaten the king again and again, and cannot take him",
    "both sides shuffle without a threat, since neither sees a way forward",
)


def _grouped(rows: Sequence[Row], score: float) -> list[tuple[Reason, list[Row]]]:
    """The games with one result, by their ending, the commonest first."""
    groups = defaultdict(list)
    for row in rows:
        if row["score"] == score:
            groups[Reason(row["reason"])].append(row)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _replayed(rules: Rules, rows: Sequence[Row]) -> Iterator[tuple[Row, Game]]:
    return ((row, record_of(rules, row, "").to_game()) for row in rows if "moves" in row)


def _images(rules: Rules, square: Square) -> set[Square]:
    return {transform_square(square, symmetry, rules.size) for symmetry in rules.symmetries}


def wins(rules: Rules, rows: Sequence[Row], agent: str) -> Iterator[Point]:
    for score in (1.0, 0.0):
        side, groups = WINNERS[score], _grouped(rows, score)
        if not groups:
            yield Point("wins", f"The {side} win none of the {counted(len(rows), 'game')}.")
        for place, (reason, own) in enumerate(groups):
            count = f"They win {len(own)} more"
            if not place:
                count = f"The {side} win {len(own)} of the {counted(len(rows), 'game')}"
            plies = median(row["plies"] for row in own)
            text = f"{count} {_WAYS[reason]}, typically after {plies:.0f} moves."
            yield Point("wins", text, typical(rules, own, agent))


def king(
    rules: Rules, rows: Sequence[Row], agent: str
) -> tuple[dict[str, dict[str, int]], list[Point]]:
    """How often he escapes and falls on each square, and the commonest in words."""
    maps, points = {}, []
    for verb, reason in (("escapes", Reason.KING_ESCAPED), ("falls", Reason.KING_CAPTURED)):
        squares: Counter[str] = Counter()
        alike: dict[Square, list[Row]] = defaultdict(list)  # by the lowest of their mirror images
        for row, game in _replayed(rules, [row for row in rows if row["reason"] == reason]):
            last = game.moves[-1]
            game.undo()
            # A corner says nothing, so there an escape counts where the last run began.
            ran = last.origin if rules.goal == "corner" else last.target
            square = ran if reason is Reason.KING_ESCAPED else game.king
            assert square
            squares[str(square)] += 1
            alike[min(_images(rules, square))].append(row)
        maps[verb] = dict(squares.most_common())
        if alike:
            square, own = max(alike.items(), key=lambda item: len(item[1]))
            runs = verb == "escapes" and rules.goal == "corner"
            text = (
                f"The king most often {'runs to a corner from' if runs else f'{verb} on'} {square}"
                f"{' or one of its mirror images' if len(_images(rules, square)) > 1 else ''}:"
                f" {len(own)} of {counted(squares.total(), 'time')}."
            )
            points.append(Point("king", text, typical(rules, own, agent)))
    return maps, points


def _cycle(game: Game) -> str:
    """What the players were doing as they repeated."""
    escapes = hunts = False
    for _ in range(min(_CYCLE, game.ply)):
        game.undo()
        escapes |= game.turn is Side.ATTACKERS and bool(game.open_roads())
        hunts |= game.turn is Side.DEFENDERS and game.king_in_danger()
    return _ESCAPE if escapes else _HUNT if hunts else _IDLE


def _left(rules: Rules, rows: Sequence[Row]) -> str:
    boards = [game.board for _, game in _replayed(rules, rows)]
    if not boards:
        return ""
    attackers, defenders = (
        fmean(int((board == piece).sum()) for board in boards)
        for piece in (Piece.ATTACKER, Piece.DEFENDER)
    )
    return (
        f" The king is neither caught nor free, with about {attackers:.0f} of the"
        f" {rules.layout.count('t')} attackers and {defenders:.0f} of the"
        f" {rules.layout.count('T')} defenders left."
    )


def draws(rules: Rules, rows: Sequence[Row], agent: str) -> Iterator[Point]:
    groups = _grouped(rows, 0.5)
    if not groups:
        yield Point("draws", f"None of the {counted(len(rows), 'game')} is drawn.")
    for reason, own in groups:
        causes: dict[str, list[Row]] = defaultdict(list)
        if reason is Reason.REPETITION:
            known = {row["game"]: f": {_cycle(game)}" for row, game in _replayed(rules, own)}
            for row in own:
                causes[f"drawn by repetition{known.get(row['game'], '')}."].append(row)
        elif reason is Reason.QUIET_LIMIT:
            causes[f"drawn by {rules.quiet_limit} moves with no capture.{_left(rules, own)}"] = own
        elif reason is Reason.PLY_LIMIT:
            causes[f"cut off as too long.{_left(rules, own)}"] = own
        else:
            causes["drawn because a side has no move."] = own
        for cause, some in sorted(causes.items(), key=lambda item: -len(item[1])):
            text = f"{counted(len(some), 'game')} {'is' if len(some) == 1 else 'are'} {cause}"
            yield Point("draws", text, typical(rules, some, agent))
