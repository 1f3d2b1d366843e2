"""OpenTafl rules strings, read and written.

OpenTafl 0.4.8.0b departs from its own specification in places. `parse_rules` and `write_rules`
follow the specification, and the functions that end in `_as_played` follow the program.
"""

import dataclasses
import re
import warnings
from collections import Counter
from typing import Any

from tafl_env.errors import NotationError, RulesError
from tafl_env.inputs.settings import shorten, suggestion
from tafl_env.rules.layouts import parse_board, write_position
from tafl_env.rules.switches import SWITCHES, Switches, corners_stay_empty
from tafl_env.rules.values import CENTRE, CORNERS, PIECE_NAMES, Zone

_MAX_TEXT = 16_000
_DIM = re.compile(r"(^|\s)dim:", re.IGNORECASE)
_LETTERS = dict(zip(PIECE_NAMES, "tTK", strict=True))

# By key, in the order of writing: the switch, OpenTafl's default, and the meaning of each value.
_CHOICES: dict[str, Any] = dict.fromkeys(
    ("esc", "surf", "atkf", "tfr", "ka", "ks", "sw", "swf", "efe")
) | {
    key.name: (switch.key, key.default, key.meanings)
    for switch in SWITCHES.values()
    if (key := switch.opentafl) and key.meanings
}
# The switches that have no key, and what every rules string means by them.
_IMPLIED = {key: s.default for key, s in SWITCHES.items() if not s.opentafl} | {"quiet_limit": 0}
# Zone key: the defaults of its lists of pieces, by suffix. Only the throne has "he".
_ZONES = {
    "cen": {"s": "K", "p": "tTK", "re": "tTK", "h": "t", "he": "tTK"},
    "cor": {"s": "K", "p": "K", "re": "tTK", "h": "tTK"},
    "afor": {"s": "tTK", "p": "tTK", "re": "tTK", "h": "TK"},
    "dfor": {"s": "TK", "p": "TK", "re": "tTK", "h": "t"},
}
_ZONE_LISTS = {
    "s": "may_stop",
    "p": "may_pass",
    "re": "may_enter",
    "h": "hostile_occupied",
    "he": "hostile_empty",
}
_DEFAULT_SQUARES = {"cen": (CENTRE,), "cor": (CORNERS,), "afor": (), "dfor": ()}
_SWAPPED = {"mover-wins": "mover-loses", "mover-loses": "mover-wins"}  # as OpenTafl plays tfr:
OVERLAP = "an overlap of throne, corners or camps"
_UNSUPPORTED = {"kj": "the king's jump", "ber": "berserk moves"}
_KEYS = [
    *("dim", "name", "start", "starti", "spd", "nj", "cj", "mj", "gj"),
    *_CHOICES,
    *_UNSUPPORTED,
    *(key + suffix for key, lists in _ZONES.items() for suffix in ("", *lists)),
]


def strings_in(text: str) -> dict[str, str]:
    """The rules strings in a file's text, by name, or by number if that does not tell them apart.

    Each begins on the line of its `dim:`. A title, and comments after `#`, are left out.
    """
    strings: list[str] = []
    for line in re.sub(r"(?m)(^|\s)#.*", "", text).splitlines():
        if re.match(r"\s*\[|[^:]*=", line):  # TOML
            return {}
        if _DIM.search(line) and not (strings and not _DIM.search(strings[-1])):
            strings.append(line)
        elif strings:
            strings[-1] += f" {line}"
        elif re.match(r"\s*\w+:\S", line):
            strings.append(line)
    names = [(re.findall(r"(?i)(?:^|\s)name:(\S+)", string) or [""])[0] for string in strings]
    counts = Counter(map(str.lower, names))
    return {
        name if counts[name.lower()] == 1 and name and not name.isdigit() else str(number): string
        for number, (name, string) in enumerate(zip(names, strings, strict=True), 1)
        if _DIM.search(string)
    }


def _read_entries(text: str) -> dict[str, str]:
    if len(text) > _MAX_TEXT:
        raise RulesError(f"a rules string is limited to {_MAX_TEXT:,} characters")
    entries: dict[str, str] = {}
    for entry in text.lstrip("\ufeff").split():
        key, colon, value = entry.partition(":")
        key = key.lower()
        if not colon:
            raise RulesError(f"{shorten(entry)} in the rules string is not KEY:VALUE")
        if key not in _KEYS:
            raise RulesError(f"unknown rules-string key {shorten(key)}; {suggestion(key, _KEYS)}")
        if entries.setdefault(key, value) != value:
            raise RulesError(f"the rules string gives {key}: twice")
    return entries


def _read_layout(entries: dict[str, str]) -> str:
    if "dim" not in entries or ("start" in entries) == ("starti" in entries):
        raise RulesError("a rules string needs dim: and one of start: and starti:")
    try:
        grid = parse_board(entries.get("start") or entries.get("starti", ""))
    except NotationError as error:
        raise RulesError(f"start: {error}") from None
    if entries["dim"] != str(len(grid)):
        raise RulesError(f"dim is {shorten(entries['dim'])}, but the start has {len(grid)} ranks")
    return write_position(grid[::-1] if "starti" in entries else grid)


def _read_ranges(text: str) -> dict[str, int]:
    items = text.rstrip(",").split(",")
    count = len(items)
    if count not in (1, 2, 8, 10, 12) or not all(re.fullmatch("-1|[1-9][0-9]?", i) for i in items):
        raise RulesError(f"spd:{shorten(text)} should be 1, 2, 8, 10 or 12 ranges, -1 for no limit")
    half = count // 2
    places = (0, half, half + 3 if count > 2 else half)
    return {f"{n}_range": max(0, int(items[i])) for n, i in zip(PIECE_NAMES, places, strict=True)}


def _read_zone(entries: dict[str, str], key: str) -> dict[str, Any]:
    listed = entries.get(key, "default")
    zone: dict[str, Any] = {"squares": _DEFAULT_SQUARES[key] if listed == "default" else listed}
    for suffix, default in _ZONES[key].items():
        letters = entries.get(key + suffix, default)
        if not re.fullmatch("[tcnkmgTCNKMG]*,?", letters):
            raise RulesError(f"{key}{suffix}:{shorten(letters)} should list pieces, like tTK")
        zone[_ZONE_LISTS[suffix]] = [name for name in PIECE_NAMES if _LETTERS[name] in letters]
    return {"hostile_empty": zone["hostile_occupied"]} | zone


def parse_rules(text: str) -> dict[str, Any]:
    """The switches that a rules string sets, for `Rules.from_dict` to check."""
    entries = _read_entries(text)
    data: dict[str, Any] = {"name": entries.get("name", "").replace("_", " ") or "custom"}
    data |= _IMPLIED | _read_ranges(entries.get("spd", "-1"))
    data["layout"] = _read_layout(entries)
    for key, rule in _UNSUPPORTED.items():
        if entries.get(key, "n").lower() != "n":
            raise RulesError(f"{key}: turns on {rule}, which tafl-rl does not play")
    for key, (switch, default, meanings) in _CHOICES.items():
        value = entries.get(key, default).lower()
        if value not in meanings:
            raise RulesError(f"{key}:{shorten(value)} should be one of {', '.join(meanings)}")
        data[switch] = meanings[value]
    data["throne"], data["corners"] = _read_zone(entries, "cen"), _read_zone(entries, "cor")
    camps = {"attackers": _read_zone(entries, "afor"), "defenders": _read_zone(entries, "dfor")}
    data["camps"] = {name: zone for name, zone in camps.items() if zone["squares"]}
    return data


def _with_the_defenders(names: Any) -> list[str]:
    """To OpenTafl a square is hostile to the king exactly when it is to his soldiers."""
    return [name for name in names if name != "king"] + ["king"] * ("defender" in names)


def parse_as_played(text: str) -> dict[str, Any]:
    """The switches under which OpenTafl played a game that it saved with this string."""
    data = parse_rules(text)
    data["repetition"] = _SWAPPED.get(data["repetition"], data["repetition"])
    if "defenders" in data["camps"] and "dforp" not in _read_entries(text):
        data["camps"]["defenders"]["may_pass"] = list(PIECE_NAMES)
    for zone in (data["throne"], data["corners"], *data["camps"].values()):
        for key in ("hostile_empty", "hostile_occupied"):
            zone[key] = _with_the_defenders(zone[key])
    return data


def _write_zone(key: str, zone: Zone, size: int, limits_entry: bool) -> list[str]:
    """OpenTafl reads every `*re` key if `cenre` is there, and else none; and its `dforp` is tTK."""
    entries = []
    if zone.locate(size) != Zone(_DEFAULT_SQUARES[key]).locate(size):
        entries.append(f"{key}:{''.join(f'{square},' for square in zone.locate(size))}")
    for suffix, default in _ZONES[key].items():
        names = getattr(
            zone, _ZONE_LISTS[suffix] if key == "cen" or suffix != "h" else "hostile_empty"
        )
        letters = "".join(_LETTERS[name] for name in names)
        needed = limits_entry and suffix == "re" and (zone.squares or key == "cen")
        if needed or (zone.squares and (letters != default or key + suffix == "dforp")):
            entries.append(f"{key}{suffix}:{letters}")
    return entries


def write_rules_nearly(rules: Switches) -> tuple[str, list[str]]:
    """The nearest rules string, and the switches whose values it fails to express."""
    lost = [k for k, v in _IMPLIED.items() if getattr(rules, k) != v and SWITCHES[k].matters(rules)]
    name = re.sub(r"[^A-Za-z0-9().-]+", "_", rules.name)
    entries = [f"dim:{rules.size}", f"name:{name}"]
    for key, (switch, default, meanings) in _CHOICES.items():
        value = next(
            (v for v, meaning in meanings.items() if meaning == getattr(rules, switch)), ""
        )
        if not value:
            lost.append(switch)
        elif value != default:
            entries.append(f"{key}:{value}")
    attacker, defender, king = (getattr(rules, f"{name}_range") for name in PIECE_NAMES)
    if attacker or defender or king:
        ranges = [attacker] * 6 + [defender] * 3 + [king] + [defender] * 2
        entries.append("spd:" + ",".join(str(min(n, rules.size) or -1) for n in ranges))
    camps = [zone for _, zone in sorted(rules.camps.items()) if zone.squares]
    if len(camps) > 2:
        lost.append("more than two camps")
        camps = []
    keys = ["dfor"] if list(rules.camps) == ["defenders"] else ["afor", "dfor"]
    zones = {"cen": rules.throne, "cor": rules.corners} | dict(zip(keys, camps, strict=False))
    limits_entry = any(zone.squares and zone.may_enter != PIECE_NAMES for zone in zones.values())
    for key, zone in zones.items():
        entries += _write_zone(key, zone, rules.size, limits_entry)
        differs = zone.squares and zone.hostile_empty != zone.hostile_occupied
        if differs and key != "cen" and not (key == "cor" and corners_stay_empty(rules)):
            lost.append(f"{'corners' if key == 'cor' else 'camps'}.hostile_occupied")
    squares = [square for zone in zones.values() for square in zone.locate(rules.size)]
    if len(set(squares)) < len(squares):  # OpenTafl gives a square one kind only
        lost.append(OVERLAP)
    return " ".join([*entries, f"start:{rules.layout}"]), lost


def _two_camps(rules: Switches) -> dict[str, Zone]:
    """At most two camps that capture as these do, if they can, and bar no move that these allow."""
    own = {*rules.throne.locate(rules.size), *rules.corners.locate(rules.size)}
    covering: dict[str, list[Zone]] = {}
    for camp in rules.camps.values():
        for square in {*camp.locate(rules.size)} - own:
            covering.setdefault(str(square), []).append(camp)
    kinds: dict[tuple[str, ...], list[str]] = {}
    for name, camps in sorted(covering.items()):
        victims = tuple(n for n in PIECE_NAMES if any(n in camp.hostile_empty for camp in camps))
        kinds.setdefault(victims, []).append(name)
    merged = {}
    ranked = sorted(kinds.items(), key=lambda kind: (not kind[0], -len(kind[1])))
    for side, (victims, names) in zip(("attackers", "defenders"), ranked, strict=False):
        stop, cross = (
            tuple(
                piece
                for piece in PIECE_NAMES
                if any(all(piece in getattr(c, key) for c in covering[name]) for name in names)
            )
            for key in ("may_stop", "may_pass")
        )
        merged[side] = Zone(tuple(names), stop, cross, PIECE_NAMES, victims, victims)
    return merged


def _misplayed(rules: Switches) -> list[str]:
    """What a string says rightly by the specification, and OpenTafl plays otherwise."""
    found = ["repetition"] * (rules.repetition in (*_SWAPPED, "ignored"))
    for key, zone in rules.zones.items():
        if not zone.squares:
            continue
        if any(
            {*v} != {*_with_the_defenders(v)} for v in (zone.hostile_empty, zone.hostile_occupied)
        ):
            found.append(f"the hostility of {key} to the king")
        if not {*zone.may_stop} <= {*zone.may_pass}:
            found.append(f"{key}.may_pass")
    centre = Zone((CENTRE,)).locate(rules.size)
    if rules.throne.locate(rules.size) != centre:
        found += ["linnaean_capture"] * rules.linnaean_capture
        found += ["a corner in the centre"] * (centre[0] in rules.corners.locate(rules.size))
    return found


def write_as_played(rules: Switches) -> tuple[str, list[str]]:
    """The string under which OpenTafl itself comes nearest to these rules, and where it differs.

    Where it cannot be exact it allows more, so that a saved game's moves stay legal there.
    """

    def passable(zone: Zone) -> Zone:  # OpenTafl lets a piece stop only where it may also pass
        crossing = tuple(n for n in PIECE_NAMES if n in zone.may_pass or n in zone.may_stop)
        return dataclasses.replace(zone, may_pass=crossing)

    lost = write_rules_nearly(rules)[1] + _misplayed(rules)
    if rules.repetition in _SWAPPED:
        lost.remove("repetition")
    if rules.corners.squares == (CORNERS,) and "corners.may_pass" in lost:
        lost.remove("corners.may_pass")  # no move can pass a true corner
    lost += ["shieldwall"] * (rules.shieldwall != "off") + ["exit_fort"] * rules.exit_fort
    crowded = len(rules.camps) > 2 or OVERLAP in lost
    if {*rules.throne.locate(rules.size)} & {*rules.corners.locate(rules.size)}:
        lost.append(OVERLAP)
    near_throne = rules.king_capture == "surround-on-throne"
    nearest = dataclasses.replace(
        rules,
        repetition=(_SWAPPED | {"attackers-win": "mover-wins"}).get(
            rules.repetition, rules.repetition
        ),  # type: ignore[arg-type]
        king_capture="surround-near-throne" if near_throne else rules.king_capture,
        throne=passable(rules.throne),
        corners=passable(rules.corners),
        camps={k: passable(z) for k, z in (_two_camps(rules) if crowded else rules.camps).items()},
    )
    return write_rules_nearly(nearest)[0], list(dict.fromkeys(lost))


def write_rules(rules: Switches) -> str:
    text, lost = write_rules_nearly(rules)
    if lost:
        values = (f"{k} = {getattr(rules, k)}".lower() if k in vars(rules) else k for k in lost)
        raise RulesError(
            f"{rules.name} has no OpenTafl rules string, because of {', '.join(values)}"
        )
    if misplayed := _misplayed(rules):
        warnings.warn(
            f"OpenTafl 0.4.8.0b departs from this rules string in {', '.join(misplayed)}",
            stacklevel=3,
        )
    return text
