"""Short lessons, drawn from a variant's switches. Each is a move that the engine has checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from play.state import wording
from play.state.coach.staging import Goal, Scene, Stage
from play.state.position import Position, Step, make_step, position_of
from tafl_env import Game, Move, Piece, Reason, Rules, Side, engine


@dataclass(frozen=True)
class Lesson:
    title: str
    rule: str
    task: str
    game: Game
    move: Move  # one that does it
    goal: Goal


_Plan = tuple[str, str, str, Scene]  # the title, the rule, the task, and where it is shown


def _takes(count: int) -> Goal:
    return lambda step, game: (
        len(step.taken) == count and step.move.target not in step.taken and not game.outcome
    )


def _ends(reason: Reason) -> Goal:
    return lambda step, game: game.outcome is not None and game.outcome.reason is reason


def _movement(rules: Rules) -> str:
    ranges = {
        "An attacker": rules.attacker_range,
        "A defender": rules.defender_range,
        "The king": rules.king_range,
    }
    if len(set(ranges.values())) == 1:
        ranges = {"It": rules.king_range}
    limits = [
        f"{who} goes {'one square' if far == 1 else f'up to {far} squares'} at a time."
        for who, far in ranges.items()
        if 0 < far < rules.size - 1
    ]
    return " ".join(["Every piece slides along a row or a column, over empty squares.", *limits])


def _captures(rules: Rules) -> Iterator[_Plan]:
    rule = "Move so that an enemy soldier stands between two of your pieces, and he is taken."
    if rules.moving_in == "forbidden":
        rule += " A soldier may not stop between two enemies."
    yield "Capture", rule, "Trap the dark piece between two pale ones.", Scene("Ttd", _takes(1))
    rule = "One move takes every soldier whom it traps."
    yield "Two at once", rule, "Take two attackers with one move.", Scene("T../t../dtT", _takes(2))
    safe = rules.moving_in == "safe"

    def moved_in(step: Step, game: Game) -> bool:
        before = game.copy()
        before.undo()
        return engine.moves_in(before, step.move) and (step.move.target in step.taken) != safe

    rule = "Only the side that moves can capture, so it is safe to stop between two enemies."
    if not safe:
        rule = "A soldier who stops between two enemies is lost, unless he takes one of them."
    if rules.moving_in != "forbidden":
        yield "Moving in", rule, "Step in between two attackers.", Scene("tdt", moved_in)
    task = "Take the attacker with the king's help."
    if rules.king_armed in ("yes", "moving"):
        rule = "The king can capture by moving, as any other piece does."
        yield "The king fights", rule, task, Scene("Ttk", _takes(1))
    elif rules.king_armed == "waiting":
        rule = "The king cannot capture by moving, but an enemy can be trapped against him."
        yield "The king helps", rule, task, Scene("Ktd", _takes(1))


def _hostile_squares(rules: Rules) -> Iterator[_Plan]:
    kinds = {"corner": [rules.corners], "throne": [rules.throne], "camp": rules.camps.values()}
    for name, zones in kinds.items():
        for victim, picture in (("attacker", "#td"), ("defender", "#Ta")):
            hostile = (zone for zone in zones if victim in zone.hostile_empty)
            if places := {at for zone in hostile for at in zone.locate(rules.size)}:
                rule = f"An empty {name} counts as an enemy of the {victim} beside it."
                task = f"Trap the {victim} against the {name}."
                yield f"The {name}", rule, task, Scene(picture, _takes(1), "#", places)
                break


def _king(rules: Rules, stage: Stage) -> Iterator[_Plan]:
    corner = rules.goal == "corner"
    goals = rules.corners.locate(rules.size) if corner else stage.edge
    rule = f"The defenders win when the king reaches {'a corner' if corner else 'the edge'}."
    rule += " A gold line shows an open road."
    rule += " He takes no part in captures." * (rules.king_armed == "no")
    task = f"{wording.aim(rules, Side.DEFENDERS)}."
    yield "Escape", rule, task, Scene("k", _ends(Reason.KING_ESCAPED), "k", goals)

    taken, kind, task = _ends(Reason.KING_CAPTURED), rules.king_capture, "Capture the king."
    throne, ring = rules.throne.locate(rules.size), ".t./tKa/.t."
    warning = ' "Watch your king" must have been called the move before.' * rules.king_warning
    if kind in ("surround", "surround-with-edge"):
        rule = "The attackers win by closing in on all four of the king's sides."
        rule += " On the edge he is safe." * (kind == "surround" and corner)
        yield "Take the king", rule + warning, task, Scene(ring, taken)
    else:
        where = {"surround-near-throne": "Away from", "surround-on-throne": "Off"}.get(kind)
        rule = f"{where} the throne, two" if where and throne else "Two"
        rule += " attackers take the king as they take a soldier, and win."
        yield "Take the king", rule + warning, task, Scene("tKa", taken)
        if where:
            rule = "On the throne the king falls only to four attackers, one on each side."
            yield "On the throne", rule, task, Scene(ring, taken, "K", throne)
    if kind in ("surround", "surround-with-edge", "surround-near-throne"):
        rule = "Beside the empty throne it takes three attackers: the throne is the fourth."
        yield "By the throne", rule, task, Scene(".#./tKa/.t.", taken, "#", throne)
    if kind == "surround-with-edge":
        rule = "The edge counts as one of the king's four sides, so three attackers take him there."
        yield "On the edge", rule, task, Scene(".t./tKa", taken, edge=True)


def _special_rules(rules: Rules) -> Iterator[_Plan]:
    if rules.shieldwall != "off":
        rule = "A row of enemies on the edge falls at once, when you face each and close both ends."
        rule += " A corner can close one end." * (rules.shieldwall == "corners")
        wall = Scene(".TT./Tttd", _takes(2), edge=True)
        yield "Shieldwall", rule, "Close the open end of the row.", wall
    if rules.linnaean_capture:
        rule = "With three attackers round the throned king, his last guard can be trapped on him."
        scene = Scene(".t../tKTa/.t..", _takes(1), "K", rules.throne.locate(rules.size))
        yield "The last guard", rule, "Take the defender beside the king.", scene
    if rules.exit_fort:
        rule = (
            "The defenders win if the king is on the edge, can move, and has an unbreakable wall."
        )
        fort = Scene(".Td./TK#T", _ends(Reason.EXIT_FORT), edge=True)
        yield "Exit fort", rule, "Close the wall round the king.", fort
    if rules.encirclement:
        rule = "The attackers win by cutting the king and all his defenders off from the edge."
        picture = ".tt./tK#t/tT#a/.tt." if rules.size > 5 else ".t./tKt/t#a/.t."
        throne = rules.throne.locate(rules.size)
        for anchor in ("K", ""):
            ring = Scene(picture, _ends(Reason.ENCIRCLEMENT), anchor, throne, guard=False)
            yield "Encirclement", rule, "Close the ring.", ring
    if rules.lone_king_loses:
        rule = "The attackers also win when the king has no defender left."
        last = Scene("tTa", _ends(Reason.LONE_KING), guard=False)
        yield "The lone king", rule, "Take the last defender.", last
    if few := rules.defenders_win_at:
        rule = f"The defenders also win when the enemy is down to {wording.counted(few, 'piece')}."
        scene = Scene("Ttd", _ends(Reason.FEW_ATTACKERS), attackers=few + 1)
        yield "Too few attackers", rule, "Take one more attacker.", scene


@lru_cache(maxsize=4)
def lessons_for(rules: Rules) -> list[Lesson]:
    """In the order to learn them. One that cannot be shown on this board is left out."""
    stage, start = Stage(rules), Game(rules)
    colour = "dark" if rules.first is Side.ATTACKERS else "pale"
    task = f"The {rules.first} begin. Move any {colour} piece."
    first = Lesson("Move", _movement(rules), task, start, start.legal_moves()[0], lambda *_: True)
    lessons = {first.title: first}
    plans = (*_captures(rules), *_hostile_squares(rules), *_king(rules, stage))
    for title, rule, task, scene in (*plans, *_special_rules(rules)):
        if title not in lessons and (staged := stage.set(scene)):
            lessons[title] = Lesson(title, rule, task, *staged, scene.goal)
    return list(lessons.values())


class Exercise:
    """One go at a lesson. A move that misses its point stays on the board until `retry`."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.done = False
        self.misses = 0
        self.retry()

    @property
    def human_to_move(self) -> bool:
        return not self.position.steps

    def play(self, move: Move) -> None:
        step = make_step(self.game, move)
        self.done = self.lesson.goal(step, self.game)
        self.misses += not self.done
        self.position = self._picture([step])

    def retry(self) -> None:
        self.game, self.done = self.lesson.game.copy(), False
        self.position = self._picture([])

    def _picture(self, steps: list[Step]) -> Position:
        """The king's roads show only where they are the point."""
        position, lesson = position_of(self.game, steps), self.lesson
        escaping = make_step(lesson.game.copy(), lesson.move)
        shown = escaping.piece is Piece.KING and not escaping.taken
        return position if shown else replace(position, roads=[])
