"""OpenTafl's game notation, `.otg`."""

import re
import warnings
from collections.abc import Iterator
from itertools import groupby

from tafl_env.core import Square
from tafl_env.inputs.settings import shorten
from tafl_env.records.formats.crossing import cross
from tafl_env.records.formats.tags import (
    DIFFERS_TAG,
    OWN_TAG,
    all_tags,
    escape,
    tree_to_write,
    unescape,
)
from tafl_env.records.record import GameRecord
from tafl_env.records.remarks import joined
from tafl_env.records.transcript import (
    FIRST_TURN,
    MOVE_LIKE,
    Line,
    Transcript,
    Word,
    continues_game,
    words_of,
)
from tafl_env.records.tree import Node, play_through

MAX_LISTED_CAPTURES = 4  # OpenTafl cannot read a move that lists more

_HEADER_TAGS = {OWN_TAG, "event", "site", "date", "round", "result", "rules", "compiler", "variant"}

_TAG = re.compile(r"\s*([A-Za-z][\w-]{0,63}) ?:(.*)", re.DOTALL)
_BRACKETS = re.compile(
    r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"  # whole, and perhaps with brackets inside
    r"|\[(?:[^\]\n]|\n(?!\[))*+\]?"  # or else up to the next line that opens one
    r"|[^\[\n]+"
)
# "3b.2.4a." is the fourth turn of the second line that stands in place of move 3b.
_VARIATION = re.compile(
    r"\s*+((?:[0-9]{1,6}[a-z]\.[0-9]{1,6}\.)++)[0-9]++[a-z]\.?(?=\s)", re.IGNORECASE
)
# OpenTafl takes the first "1. " in a file, wherever it stands, for the first turn.
_SPECIAL = r"[\[\]|]|(?<=1)\.(?= )"


def recognises(text: str) -> bool:
    """Whether the text has tags or comments in brackets."""
    return bool(re.search(r"^[ \t\ufeff]*+(?:[0-9]++\. .*)?\[", text, re.MULTILINE))


def names_its_game(text: str) -> bool:
    """Whether the text has one of the usual tags, and so is in this format for certain."""
    tag = rf"^[ \t\ufeff]*+\[ ?(?:{'|'.join(_HEADER_TAGS)}) ?:"
    return bool(re.search(tag, text, re.MULTILINE | re.IGNORECASE))


def scan(text: str) -> Iterator[Transcript]:
    games = _scan_notation(text.replace("\n\ufeff", "\n"))
    return (game for game in games if game.moves or game.tags.keys() & _HEADER_TAGS or game.fault)


class _Variations:
    """The side lines of one game, by their addresses."""

    def __init__(self, game: Transcript) -> None:
        self._game = game
        self._lines: dict[str, tuple[Line, int]] = {"": (game, 0)}  # with the half it begins on

    def find(self, address: str, skips_half: bool) -> Line:
        """The line of an address such as "3b.2.", which is begun if need be.

        Inside a side line, OpenTafl names the move that a line follows, and not the one that it
        replaces. The half of the turn on which the line begins tells the two apart.
        """
        if address not in self._lines:
            *outer, move, _, _ = address.split(".")
            named = ord(move[-1]) - ord("a")
            half = int(skips_half) if outer or skips_half else named
            parent, first_half = self._lines.get("".join(f"{o}." for o in outer), (self._game, 0))
            after = 2 * (int(move[:-1]) - 1) + named - first_half + (half != named)
            if (outer and parent is self._game) or named > 1:
                after = -1  # no such move
            self._lines[address] = parent.branch(after), half
        return self._lines[address][0]


def _add_comments(line: Line, plies: range, piece: str, below: bool) -> None:
    """Comments on the moves `plies`. Beside the moves, a single one is on the last."""
    parts = [unescape(part) for part in piece[1:].removesuffix("]").split("|")]
    plies = plies if len(parts) > 1 or below else plies[-1:]
    parts[len(plies) - 1 :] = [joined(*parts[len(plies) - 1 :])]
    for ply, part in zip(plies, parts, strict=False):
        if part:
            line.comments[ply] = part


def _scan_notation(text: str) -> Iterator[Transcript]:
    game: Transcript | None = None
    number, end = 1, 0
    line, commentable = Line(), None  # the moves of the row above, and whose they are
    for match in _BRACKETS.finditer(text):
        if not (piece := match[0]).strip():
            continue
        gap = text.count("\n", end, match.start())
        number += gap
        tag = _TAG.match(piece[1:].removesuffix("]")) if piece[0] == "[" else None
        key = tag[1].lower() if tag else ""
        if commentable is not None and ("|" in piece or (gap < 2 and key not in _HEADER_TAGS)):
            tag = None
        restarts = game and game.moves and FIRST_TURN.match(piece)
        if game is None or restarts or (tag and _starts_game(game, key, gap)):
            if game:
                yield game
            game = Transcript(number)
            variations = _Variations(game)
        if piece[0] == "[":
            if not piece.endswith("]"):
                game.fail(f"{shorten(piece)} has no closing bracket", number)
            if tag:
                game.tags[key] = unescape(tag[2])
            elif commentable:
                _add_comments(line, commentable, piece, below=gap > 0)
            commentable = None
        elif address := _VARIATION.match(piece):
            rest = piece[address.end() :]
            line = variations.find(address[1].lower(), rest.lstrip().startswith(("..", "\u2026")))
            before = len(line.moves)
            line.moves += [Word(word, number) for word in words_of(rest)]
            commentable = range(before + 1, len(line.moves) + 1)
        elif _has_moves(piece, game):
            line, before = game, len(game.moves)
            if not piece.lstrip().startswith("#"):
                game.add_moves(piece, number)
            commentable = range(before + 1, len(game.moves) + 1)
        else:
            commentable = None  # a title
        number, end = number + piece.count("\n"), match.end()
    if game:
        yield game


def _has_moves(row: str, game: Transcript) -> bool:
    found = MOVE_LIKE.search(row) or FIRST_TURN.match(row)
    return bool(found or (game.moves and continues_game(row.strip())))


def _starts_game(game: Transcript, key: str, gap: int) -> bool:
    """Whether a tag, `gap` lines below what came before, belongs to the game after `game`."""
    if game.moves or game.closing:
        return key in _HEADER_TAGS or gap > 1
    return key in game.tags or ("rules" in game.tags and gap > 1 and key in _HEADER_TAGS)


def _header(record: GameRecord) -> Iterator[tuple[str, str]]:
    yield from all_tags(record)
    if record.comments.get(0):
        yield "start-comment", record.comments[0]
    text, lost, sure_until = cross(record, *record.to_start().start)
    if sure_until < len(record.moves):
        name, cause = record.rules.name, f"it differs in {', '.join(lost)}"
        yield DIFFERS_TAG, f"from move {sure_until + 1}, because {cause}"
        warnings.warn(f"OpenTafl may misplay a saved game of {name}: {cause}", stacklevel=1)
    yield "rules", text


def _written(node: Node, taken: list[Square], king: Square | None) -> str:
    names = [f"K{square}" if square == king else str(square) for square in taken]
    captures = "x" + "/".join(names[:MAX_LISTED_CAPTURES]) if taken else ""
    return f"{'K' if node.move and node.move.origin == king else ''}{node.move}{captures}"


def _off_the_clock(comment: str, record: GameRecord) -> str:
    """OpenTafl takes a comment's leading digits for a clock, but not after a no-break space."""
    is_clock = "time-control" in record.tags and re.match("[0-9]+ [0-9]+/[0-9]+", comment)
    return f"\u00a0{comment}" if comment[:1].isdigit() and not is_clock else comment


def _turns(root: Node) -> Iterator[tuple[str, list[Node]]]:
    """Each turn's number or address, and its moves: the main line's, then the side lines'."""
    stack = [("", root.main_line())]
    while stack:
        (prefix, nodes), branches, before = stack.pop(), [], ""
        for turn, (_, group) in enumerate(groupby(nodes, lambda node: (node.ply - 1) // 2), 1):
            yield f"{prefix}{turn}{'a' if prefix else ''}.", (moves := list(group))
            for node in moves:
                own = f"{prefix}{turn}{'ba'[node.ply % 2]}"
                move, before = before if prefix else own, own  # see `_Variations.find`
                if node.parent and node is node.parent.children[0]:
                    for count, other in enumerate(node.parent.children[1:], 1):
                        branches.append((f"{move}.{count}.", [other, *other.main_line()]))
        stack += reversed(branches)


def format_record(record: GameRecord) -> str:
    """One game in OpenTafl's notation."""
    root, rows = tree_to_write(record), []
    words = {step[0]: _written(*step) for step in play_through(root, record.to_start())}
    for key, value in _header(record):
        text = escape(value, _SPECIAL).replace("\n", "\n" if key == "start-comment" else "&#10;")
        rows.append(f"[{key}:{text}]")
    for address, nodes in _turns(root):
        if rows[-1].endswith("]") or address.endswith(".1a."):
            rows.append("")
        skipped = "" if nodes[0].ply % 2 else "....."
        rows.append(joined(address, skipped, *(words[node] for node in nodes)))
        if any(node.text for node in nodes):
            comments = [_off_the_clock(escape(node.text, _SPECIAL), record) for node in nodes]
            rows.append(f"[{'|'.join([*comments, ''][:2])}]")
    return "\n".join(rows) + "\n"
