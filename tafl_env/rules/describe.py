"""A variant's rules in plain words, generated from its switches."""

from collections.abc import Iterator

from tafl_env.rules.switch import Topic, counted, listed, sentence, who
from tafl_env.rules.switches import SWITCHES, range_of, zones_in_play
from tafl_env.rules.values import CENTRE, CORNERS, PIECE_NAMES, Zone
from tafl_env.rules.variant import Rules


def _zone(zone: Zone, title: str, passable: bool) -> str:
    """What is special about a zone, or nothing if its squares are ordinary."""
    parts: list[str] = []
    limits = {"stop on": zone.may_stop, "pass over": zone.may_pass if passable else PIECE_NAMES}
    for allowed in dict.fromkeys(limits.values()):
        if allowed != PIECE_NAMES:
            verbs = listed((verb for verb in limits if limits[verb] == allowed), "or")
            whom = f"only {who(allowed)}" if allowed else "no piece"
            parts.append(f"{whom} may {verbs} {'it' if parts else title}")
    if zone.may_enter != PIECE_NAMES:
        whom = f"only {who(zone.may_enter)}" if zone.may_enter else "no piece"
        parts.append(f"{whom} may enter {'it' if parts else title} from outside")
    if passable and zone.may_pass == PIECE_NAMES == zone.may_enter and parts:
        parts.append("any piece may pass over it")
    states = {"When empty, ": zone.hostile_empty, "When occupied, ": zone.hostile_occupied}
    if zone.hostile_empty == zone.hostile_occupied:
        states = {"Empty or not, ": zone.hostile_empty}
    for state, victims in states.items():
        if victims:
            parts.append(f"{state}{'it' if parts else title} is hostile to {who(victims)}")
    return " ".join(map(sentence, parts))


def _special_squares(rules: Rules) -> Iterator[str]:
    if any(z.squares and (z.hostile_empty or z.hostile_occupied) for z in rules.zones.values()):
        yield "A square that is hostile to a piece counts as an enemy when that piece is trapped."
    for key, zone in zones_in_play(rules).items():
        if not zone.squares:
            continue
        where = ", ".join(map(str, zone.locate(rules.size)))
        if key == "throne":
            title = f"the throne ({'the centre' if zone.squares == (CENTRE,) else where})"
        elif key == "corners":
            title = "a corner" if zone.squares == (CORNERS,) else f"a corner square ({where})"
        else:
            title = f'the camp "{key.partition(".")[2]}" ({where})'
        if text := _zone(zone, title, passable=title != "a corner"):
            yield text
        elif key != "corners" or zone.squares != (CORNERS,):
            yield sentence(f"any piece may stop on {title}, and it is hostile to none")


def describe_rules(rules: Rules) -> list[str]:
    """The whole rules for a beginner, one short paragraph each, in the order to learn them."""

    def about(*topics: Topic) -> list[str]:
        return [switch.paragraph(rules) for switch in SWITCHES.values() if switch.topic in topics]

    attackers, defenders = (rules.layout.count(letter) for letter in "tT")
    guard = f"and {counted(defenders, 'defender')} face" if defenders else "faces"
    limited = any(range_of(rules, piece) for piece in PIECE_NAMES)
    paragraphs = [
        f"On a board of {rules.size}x{rules.size} squares, the king {guard}"
        f" {counted(attackers, 'attacker')}. Every piece but the king is called a soldier.",
        *about("basics"),
        "A piece moves in a straight line along a row or a column, over empty squares"
        + ("." if limited else ", as far as it likes."),
        *about("moves"),
        "To capture an enemy soldier, move a piece next to him so that he stands between it and"
        " another of your pieces, in a row or a column. One move can capture several.",
        *about("captures", "king"),
        *_special_squares(rules),
        *about("endings"),
    ]
    return list(dict.fromkeys(filter(None, paragraphs)))  # some switches share a paragraph
