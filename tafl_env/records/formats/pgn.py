"""Portable Game Notation, as tafl sites use it. White is the defenders, whoever moves first."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tafl_env.inputs.settings import shorten
from tafl_env.records.formats.tags import TAG_NAME, all_tags, escape, tree_to_write, unescape
from tafl_env.records.record import GameRecord
from tafl_env.records.remarks import MARKS, split_mark
from tafl_env.records.transcript import FIRST_TURN, MOVE_LIKE, Line, Transcript, Word, words_of
from tafl_env.records.tree import Node
from tafl_env.rules import variant_names

_RESULTS = {"-1": "1-0", "1": "0-1", "0": "1/2-1/2", "?": "*"}  # by OpenTafl's codes
_CODES = {result: code for code, result in _RESULTS.items()}
_UNKNOWN = {"event": "?", "site": "?", "date": "????.??.??", "round": "?"}
_UNKNOWN |= {"defenders": "?", "attackers": "?", "result": "*"}  # every game has these seven
_NAMES = {"defenders": "White", "attackers": "Black"}
_NAMES |= {f"{side}-elo": f"{colour}Elo" for side, colour in _NAMES.items()}
_KEYS = {name.lower(): key for key, name in _NAMES.items()}
_VERBATIM = "X_"  # before a tag's name that would not come back as it was

_TAG = (
    r"\[ *+(?P<name>[\w-]++)\s*+"
    r'(?:"(?P<value>(?:[^"\\\n]|\\.)*+)" *+\]|["\u201c](?P<loose>[^\[\]\n]*)["\u201d] *+\])'
)
_RESULT = r"(?<![\w/-])(?:1[-\u2013]0|0[-\u2013]1|1/2[-\u2013]1/2|\*)(?![\w/-])"
_TOKEN = re.compile(
    rf"{_TAG}|\{{(?P<comment>[^}}]*+)\}}|;(?P<rest>[^\n]*+)|^(?:[%#]|```)[^\n]*+"
    rf"|\$(?P<glyph>[0-9]{{1,3}})|(?P<result>{_RESULT})|(?P<sign>[()])|(?P<open>\{{[^}}]*+|\[.*+)"
    rf"|(?P<words>(?:(?!{_RESULT})[^\s\[{{;()$]++ *+|\$(?![0-9])| )++)",
    re.MULTILINE,
)
_FIRST_BRACKET = re.compile(r"^[^\S\n]*+(?=\[)", re.MULTILINE)
_BARE_GAME = re.compile(r"\(\s*+[0-9]++\.++\s*+[kt]?[a-z][0-9]|[0-9] \$[0-9]", re.IGNORECASE)


def has_tags(text: str) -> bool:
    """Whether the first line that opens a bracket is one of PGN's tags."""
    first = _FIRST_BRACKET.search(text)
    return bool(first and re.compile(_TAG).match(text, first.end()))


def recognises(text: str) -> bool:
    """Whether a list of moves has PGN's side lines or marks."""
    return bool(_BARE_GAME.search(text))


def _key_of(name: str) -> str:
    if name.startswith(_VERBATIM):
        return name.removeprefix(_VERBATIM)
    return _KEYS.get(name.lower()) or re.sub("(?<=[a-z])(?=[A-Z])", "-", name).lower()


def _name_of(key: str) -> str:
    name = _NAMES.get(key) or key.title().replace("-", "")
    return name if _key_of(name) == key else _VERBATIM + key


def _add_tag(game: Transcript, key: str, value: str) -> None:
    if key == "result":
        game.tags[key] = _CODES.get(value.replace("\u2013", "-"), value)
    elif TAG_NAME.fullmatch(key) and value != _UNKNOWN.get(key):
        game.tags[key] = unescape(re.sub(r'\\([\\"])', r"\1", value))
        if key == "variant" and value.lower() in variant_names():
            game.variant = value.lower()


def _add_glyph(line: Line, number: int) -> None:
    if 1 <= number <= len(MARKS) and line.moves and len(line.moves) not in line.marks:
        line.marks[len(line.moves)] = MARKS[number - 1]
    else:
        line.add_comment(f"${number}")


def _finished(game: Transcript, lines: list[Line], number: int) -> Transcript:
    if len(lines) > 1:
        game.fail("a side line has no closing parenthesis", number)
    return game


def scan(text: str) -> Iterator[Transcript]:
    text = text.replace("\ufeff", "")
    game, number, end = Transcript(1), 1, 0
    lines: list[Line] = [game]  # the open side lines, above the main one
    named: set[str] = set()
    for token in _TOKEN.finditer(text):
        number, end = number + text.count("\n", end, token.start()), token.start()
        kind, words, key = token.lastgroup, token["words"], _key_of(token["name"] or "")
        has_moves = bool(words and (MOVE_LIKE.search(words) or FIRST_TURN.match(words)))
        begun, ended = bool(named or game.moves), bool(game.results)
        restarts = len(game.moves) > 1 and len(lines) == 1 and FIRST_TURN.match(words or "")
        if (key and (game.moves or ended or key in named)) or (has_moves and (ended or restarts)):
            yield _finished(game, lines, number)
            game, named = Transcript(number), set()
            lines = [game]
        elif not begun:
            game.line = number
        if key:
            named.add(key)
            _add_tag(game, key, token["value"] or token["loose"] or "")
        elif kind in ("comment", "rest"):
            lines[-1].add_comment(unescape(token[kind]))
        elif kind == "glyph":
            _add_glyph(lines[-1], int(token[kind]))
        elif kind == "result" and begun and len(lines) == 1:
            game.results.append(_CODES[token[0].replace("\u2013", "-")])
        elif kind == "open":
            game.fail(f"{shorten(token[0])} is no whole tag or comment", number)
        elif token[0] == "(" and game.moves and not ended:
            lines.append(lines[-1].branch(len(lines[-1].moves) - 1))
        elif token[0] == ")" and len(lines) > 1:
            lines.pop()
        elif words and len(lines) > 1:
            lines[-1].moves += [Word(word, number) for word in words_of(words)]
        elif words and (has_moves or (game.moves and not ended)):  # anything else is a title
            game.add_moves(words, number)
    if named or game.moves:
        yield _finished(game, lines, number)


def _comment(text: str) -> list[str]:
    return ["{" + escape(text, r"[{}]|(?<=\n)[\[%]") + "}"] if text else []


def _movetext(root: Node) -> list[str]:
    words, numbered = _comment(root.text), False
    stack: list[Node | str] = list(root.children[:1])
    while stack:
        if isinstance(node := stack.pop(), str):
            words.append(node)
            numbered = False
            continue
        if node.ply % 2 or not numbered:
            words.append(f"{(node.ply + 1) // 2}{'.' if node.ply % 2 else '...'}")
        mark, comment = split_mark(node.text)
        words.append(str(node.move).replace("-", ""))
        words += [f"${MARKS.index(mark) + 1}"] if mark else []
        words += _comment(comment)
        numbered = not comment
        stack += node.children[:1]
        if node.parent and node is node.parent.children[0]:
            for other in reversed(node.parent.children[1:]):
                stack += [")", other, "("]
    return words


def format_pgn(record: GameRecord) -> str:
    """One game. hnefatafl.org reads one line of bare moves, so the result stands below it."""
    record.with_tree(root := tree_to_write(record))  # refuses an illegal move
    tags = dict(_UNKNOWN)
    for key, value in all_tags(record):
        special = r"\n|\A\?" if value == _UNKNOWN.get(key) else r"\n"
        tags[key] = _RESULTS[value] if key == "result" else escape(value, special)
    rows = (
        '[{} "{}"]'.format(_name_of(key), re.sub(r'([\\"])', r"\\\1", value))
        for key, value in tags.items()
    )
    words = ["", *_movetext(root)]
    moves = "".join(
        word if word == ")" or before in ("", "(") else f" {word}"
        for before, word in pairwise(words)
    )
    return "\n".join([*rows, "", *filter(None, [moves]), tags["result"], ""])
